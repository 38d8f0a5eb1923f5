//! The features that older engines lack, and what in a program needs each. The versions are those
//! in the engines' changelogs.

use cdk_project::schema_table::covers;

use super::short_circuit;
use crate::address::parse_address;
use crate::backend_config::known::recent_settings;
use crate::model::body::Body;
use crate::model::element::{ElementData, ElementKind, Source};
use crate::model::term::{Call, Kind, Term};
use crate::schema::BUILT_IN;

/// Something that Terraform 1.6 or OpenTofu 1.8 lacks.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Feature {
    pub name: &'static str,
    /// For Terraform and for OpenTofu, the first release 1.x that has it.
    pub since: [Option<u8>; 2],
}

const fn feature(name: &'static str, terraform: Option<u8>, tofu: Option<u8>) -> Option<Feature> {
    Some(Feature { name, since: [terraform, tofu] })
}

impl Feature {
    /// What one operation needs, apart from its operands.
    pub fn of_operation(kind: &Kind) -> Option<Self> {
        match kind {
            Kind::Call(call) => Self::of_call(call),
            Kind::Binary("&&" | "||", operands)
                if short_circuit::guards(&operands[0], &operands[1]) =>
            {
                feature("&& or || that skips its right side", Some(12), Some(10))
            }
            _ => None,
        }
    }

    fn of_call(call: &Call) -> Option<Self> {
        match (call.provider, &*call.function) {
            (provider, name)
                if provider.is_some_and(|provider| std::ptr::eq(provider, &BUILT_IN))
                    || name.starts_with("provider::terraform::") =>
            {
                feature("the built-in provider's functions", Some(8), Some(10))
            }
            (provider, name) if provider.is_some() || name.starts_with("provider::") => {
                feature("provider functions", Some(8), Some(7))
            }
            (_, "element") if call.arguments.get(1).is_some_and(is_negative) => {
                feature("element() with a negative index", Some(10), Some(10))
            }
            (_, "issensitive") => feature("issensitive()", Some(8), Some(7)),
            (_, "templatestring") => feature("templatestring()", Some(9), Some(7)),
            (_, "ephemeralasnull") => feature("ephemeralasnull()", Some(10), Some(11)),
            (_, "convert") => feature("convert()", Some(15), None),
            (_, "base64gunzip") => feature("base64gunzip()", None, Some(7)),
            (_, "cidrcontains") => feature("cidrcontains()", None, Some(7)),
            (_, "urldecode") => feature("urldecode()", None, Some(7)),
            _ => None,
        }
    }

    pub fn of_element(data: &ElementData, refers_to_others: bool) -> Option<Self> {
        let has = |name| data.body.entry(name).is_some();
        match data.kind {
            ElementKind::Action => feature("actions", Some(14), None),
            ElementKind::Ephemeral => feature("ephemeral resources", Some(10), Some(11)),
            ElementKind::Variable if has("ephemeral") => {
                feature("ephemeral variables", Some(10), Some(11))
            }
            ElementKind::Variable if refers_to_others => {
                feature("validations that read other values", Some(9), Some(9))
            }
            ElementKind::Output if has("ephemeral") => {
                feature("ephemeral outputs", Some(10), Some(11))
            }
            ElementKind::Moved => Self::of_move(&data.body),
            ElementKind::Import if has("identity") => {
                feature("import by identity", Some(12), Some(12))
            }
            ElementKind::Import if data.body.repetition().is_some() => {
                feature("import with for_each", Some(7), Some(7))
            }
            ElementKind::Removed if has("provisioner") => {
                feature("provisioners in removed blocks", Some(9), Some(10))
            }
            // OpenTofu had the block earlier, but without `lifecycle`.
            ElementKind::Removed => feature("removed blocks", Some(7), Some(10)),
            ElementKind::Resource if sets_write_only(data) => {
                feature("write-only arguments", Some(11), Some(11))
            }
            _ => None,
        }
    }

    /// What the `moved` block with this body needs.
    pub fn of_move(body: &Body) -> Option<Self> {
        let type_of = |end| match body.value(end)?.kind()? {
            Kind::Symbol(address) => parse_address(address)?.into_iter().nth_back(1),
            _ => None,
        };
        match (type_of("from")?, type_of("to")?) {
            (from, to) if from == to => None,
            (_, "terraform_data") => feature("a move to terraform_data", Some(9), Some(10)),
            _ => feature("a move to another resource type", Some(8), Some(10)),
        }
    }

    /// What a backend needs, in a `backend` block or in a remote state. `has` says whether it is
    /// given a setting.
    pub fn of_backend(kind: &str, has: impl Fn(&str) -> bool) -> impl Iterator<Item = Self> {
        let settings = recent_settings(kind).filter(move |setting| has(setting.name));
        let whole = feature("the oci backend", Some(12), None).filter(|_| kind == "oci");
        settings.map(|setting| Self { name: setting.name, since: setting.since }).chain(whole)
    }

    /// What the `terraform_remote_state` with this body needs.
    pub fn of_remote_state(body: &Body) -> Vec<Self> {
        let kind = body.value("backend").and_then(Term::as_text).unwrap_or_default();
        let Some(Kind::Object(config)) = body.value("config").and_then(Term::kind) else {
            return Vec::new();
        };
        Self::of_backend(kind, |name| config.iter().any(|(key, _)| key.as_text() == Some(name)))
            .collect()
    }
}

/// Whether `index` is written with a minus sign. A computed one is taken not to be negative.
fn is_negative(index: &Term) -> bool {
    match (index, index.kind()) {
        (_, Some(Kind::Number(digits))) => digits.starts_with('-'),
        (Term::Int(..0), _) | (_, Some(Kind::Unary("-", _))) => true,
        _ => false,
    }
}

fn sets_write_only(data: &ElementData) -> bool {
    let mut found = false;
    if let Source::Schema(schema) = data.source
        && !schema.write_only.is_empty()
    {
        data.body.for_each_argument(&mut Vec::new(), &mut |names, _, _| {
            found |= covers(schema.write_only, names)
        });
    }
    found
}
