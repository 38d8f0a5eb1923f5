//! Makes an engine that lacks a feature of a stack say so, at `init`.
//!
//! An engine checks `required_version` before it reads anything else, and prints the line that it
//! fails on, comment included. OpenTofu counts its versions in its own way, and reads a `.tofu`
//! file in place of the `.tf` file of the same name.

use std::collections::BTreeMap;
use std::fmt::Write;

use cdk_project::manifest::ENGINE_REQUIREMENTS;

use super::program::Program;
use super::secrets::is_listed;
use crate::expr::term::Call;
use crate::tree::element::{ElementData, ElementKind, Source};

/// How each of the files starts, without its spaces.
pub(super) const OPENING: &str = "#Writtenbysynthesis";

/// An engine's name, and the newest release 1.x whose features are known here.
const ENGINES: [(&str, u8); 2] = [("Terraform", 15), ("OpenTofu", 11)];

/// Something that Terraform 1.6 or OpenTofu 1.8 lacks.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Feature {
    name: &'static str,
    /// For each of [`ENGINES`], the first release 1.x that has it.
    since: [Option<u8>; 2],
}

const fn feature(name: &'static str, terraform: Option<u8>, tofu: Option<u8>) -> Option<Feature> {
    Some(Feature { name, since: [terraform, tofu] })
}

impl Feature {
    pub fn of_call(call: &Call) -> Option<Self> {
        match (call.provider, &*call.function) {
            (Some(provider), _) if std::ptr::eq(provider, &crate::blocks::BUILT_IN) => {
                feature("the built-in provider's functions", Some(8), Some(10))
            }
            (provider, name) if provider.is_some() || name.starts_with("provider::") => {
                feature("provider functions", Some(8), Some(7))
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

    fn of_element(data: &ElementData, refers_to_others: bool) -> Option<Self> {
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
            ElementKind::Import if has("identity") => feature("import by identity", Some(12), None),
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
}

fn sets_write_only(data: &ElementData) -> bool {
    let mut found = false;
    if let Source::Schema(schema) = data.source
        && !schema.write_only.is_empty()
    {
        data.body.for_each_argument(&mut Vec::new(), &mut |names, _, _| {
            found |= is_listed(schema.write_only, names)
        });
    }
    found
}

/// The name and the text of each engine's file. A stack that needs no recent feature has no text.
pub(super) fn requirements(
    linked: &super::Linked<'_>,
    stack: u32,
) -> [(&'static str, Option<String>); 2] {
    let program = linked.program;
    let mut used = linked.graph.needs[stack as usize].features.clone();
    for &element in &program.members[stack as usize] {
        // A shared expression among the edges may hold only constants, so it does not count.
        let edges = &linked.graph.vertices[element as usize].edges;
        let refers_to_others =
            edges.iter().any(|(to, _)| (*to as usize) < program.tree.elements.len());
        if let Some(feature) = Feature::of_element(program.tree.element(element), refers_to_others)
        {
            used.entry(feature).or_insert(element);
        }
    }
    [0, 1].map(|engine| {
        (ENGINE_REQUIREMENTS[engine], (!used.is_empty()).then(|| text(program, &used, engine)))
    })
}

fn text(program: &Program<'_>, used: &BTreeMap<Feature, u32>, engine: usize) -> String {
    let (engine_name, newest) = ENGINES[engine];
    let mut text = format!("# Written by synthesis: what this stack needs of {engine_name}.\n");
    for (Feature { name, since }, user) in used {
        let user = program.address(*user);
        // A release that is not known here gets its chance.
        let (minor, reason) = match since[engine] {
            Some(minor) => (minor, format!("needed for {name}, in {user}")),
            None => {
                (newest + 1, format!("{engine_name} up to 1.{newest} lacks {name}, used in {user}"))
            }
        };
        let _ =
            write!(text, "\nterraform {{\n  required_version = \">= 1.{minor}\" # {reason}\n}}\n");
    }
    text
}
