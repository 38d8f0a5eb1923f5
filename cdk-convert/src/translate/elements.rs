//! Resources, data sources, ephemeral resources, actions, module calls and provider configurations.

use cdk_gen::model::{self, Docs, Field, Kind, Presence, Shape};
use cdk_hcl::constant::integer;
use cdk_hcl::syntax::{self, Entry, Expr};
use cdk_hcl::{BUILT_IN_PROVIDER, Checked, Item, ItemKind};

use super::body::{BUILDER, Target, missing};
use super::loops::collection_name;
use super::references::suggestion;
use super::types::{Members, Schema, Type};
use super::value::Value;
use super::{Bound, Translator};
use crate::code::Code;
use crate::names::{is_kept_as_id, noun};

/// What the bindings have for one type of element.
pub(super) struct Bindings<'a> {
    pub builder: Code,
    /// Its arguments, unless it is untyped.
    pub arguments: Option<Schema<'a>>,
    pub handle: Type<'a>,
}

impl Bindings<'_> {
    fn untyped(function: &str, handle: &str, arguments: &[&str]) -> Self {
        Self {
            builder: Code::call(
                &format!("cdk_core::untyped::{function}"),
                arguments.iter().map(|text| Code::string(text)),
            ),
            arguments: None,
            handle: Type::object(format!("cdk_core::untyped::{handle}"), Members::Unknown),
        }
    }
}

/// The schema of `terraform_data`.
pub fn built_in_shape() -> Shape {
    let field = |(name, ty, presence): (&str, _, _)| Field {
        name: name.into(),
        ty,
        form: model::Form::Value,
        presence,
        sensitive: false,
        write_only: false,
        setter: (presence == Presence::Optional).then(|| name.into()),
        getter: Some(name.into()),
        docs: Docs::default(),
    };
    let fields = [
        ("id", model::Type::String, Presence::Computed),
        ("input", model::Type::Dynamic, Presence::Optional),
        ("output", model::Type::Dynamic, Presence::Computed),
        ("triggers_replace", model::Type::Dynamic, Presence::Optional),
    ];
    Shape { fields: fields.map(field).into(), writable: true }
}

/// Whether Terraform reads this entry itself, in a block of the kind `kind`.
fn is_meta(kind: ItemKind, entry: &Entry) -> bool {
    match (kind, entry) {
        (_, Entry::Attribute(attribute)) if ["count", "for_each"].contains(&&*attribute.name) => {
            true
        }
        (ItemKind::Module, Entry::Attribute(attribute)) => {
            ["source", "providers", "depends_on"].contains(&&*attribute.name)
        }
        (ItemKind::Action, _) => ["provider", "config"].contains(&entry.name()),
        (_, Entry::Attribute(attribute)) => ["provider", "depends_on"].contains(&&*attribute.name),
        (ItemKind::Resource, Entry::Block(block)) => {
            ["lifecycle", "provisioner", "connection"].contains(&&*block.keyword)
        }
        (ItemKind::Data | ItemKind::Ephemeral, Entry::Block(block)) => block.keyword == "lifecycle",
        _ => false,
    }
}

impl<'a> Translator<'a> {
    /// A Rust module of a provider's crate.
    pub(super) fn module_of(&self, provider: &'a model::Provider, module: String) -> Schema<'a> {
        Schema { shape: self.input.built_in, shapes: Some(provider), module }
    }

    fn generated(
        &mut self,
        provider: &'a model::Provider,
        element: &'a model::Element,
    ) -> Bindings<'a> {
        self.note_deprecation(&element.docs, &element.type_name);
        let module =
            Vec::from_iter([&*provider.crate_ident()].into_iter().chain(element.kind.module()))
                .join("::");
        let home = self.module_of(provider, module);
        let handle = home.handle(&element.names, &element.shape);
        let builder = format!("{}::builder()", handle.name()).into();
        Bindings { builder, arguments: Some(home.of(&element.names, &element.shape)), handle }
    }

    pub(super) fn bindings(&mut self, item: &Item) -> Checked<Bindings<'a>> {
        let kind = match item.kind {
            ItemKind::Module => return self.module_bindings(item),
            ItemKind::Resource => Kind::Resource,
            ItemKind::Data => Kind::DataSource,
            ItemKind::Ephemeral => Kind::Ephemeral,
            _ => Kind::Action,
        };
        let (name, type_name) = (item.provider_name()?, &*item.labels[0]);
        match (name, kind, type_name) {
            (BUILT_IN_PROVIDER, Kind::Resource, "terraform_data") => {
                let schema =
                    Schema { shape: self.input.built_in, shapes: None, module: String::new() };
                let handle = Type::object("TerraformData", Members::Generated(schema.clone()));
                return Ok(Bindings {
                    builder: "TerraformData::builder()".into(),
                    arguments: Some(schema),
                    handle,
                });
            }
            (BUILT_IN_PROVIDER, Kind::DataSource, "terraform_remote_state") => {
                return Ok(Bindings::untyped("data_source", "DataSource", &[type_name]));
            }
            _ => {}
        }
        let provider = self.input.bindings.providers.get(name);
        match provider.and_then(|provider| Some((provider, provider.element(kind, type_name)?))) {
            Some((provider, element)) => Ok(self.generated(provider, element)),
            None => {
                let meant = suggestion(
                    type_name,
                    self.input.bindings.type_names.iter().map(String::as_str),
                );
                let meant = if meant.contains(&format!("`{type_name}`")) { "" } else { &meant };
                item.at.refuse(format!(
                    "the provider `{name}` has no {} `{type_name}`{meant}",
                    kind.noun()
                ))
            }
        }
    }

    fn module_bindings(&mut self, call: &Item) -> Checked<Bindings<'a>> {
        let source = call.required("source")?.constant_text()?;
        let Some(module) = self.input.bindings.modules.get(&call.labels[0]) else {
            return Ok(Bindings::untyped("module", "Module", &[source]));
        };
        let home =
            Schema { shape: &module.inputs, shapes: Some(&**module), module: module.crate_ident() };
        let handle = home.handle(&module.names, &module.outputs);
        let builder = format!("{}::builder()", handle.name()).into();
        Ok(Bindings { builder, arguments: Some(home.of(&module.names, &module.inputs)), handle })
    }

    pub(super) fn element(&mut self, item: &Item) -> Checked<()> {
        let bindings = self.bindings(item)?;
        let name = item.name();
        let (start, handle) = (bindings.builder.clone(), bindings.handle.clone());
        let repeat = |method, over: Code, (body, parameter): (Code, String)| {
            start.method(method, [over, Code::closure(format!("{BUILDER}, {parameter}"), body)])
        };
        let (builder, ty) = match (item.attribute("count"), item.attribute("for_each")) {
            (Some(count), Some(_)) => {
                return count.at.refuse("a block takes `count` or `for_each`, but not both");
            }
            (None, None) => (self.configure(start.clone(), item, &bindings)?, handle),
            (Some(count), None)
                if let Some(condition) = self.condition_of_count(item, count)? =>
            {
                let build =
                    Code::closure(BUILDER, self.configure(BUILDER.into(), item, &bindings)?);
                (start.method("only_if", [condition, build]), handle.list())
            }
            (Some(count), None) => {
                let count = self.argument(count, &Type::Number)?;
                let body = self.with_name(&["index", "count_index"], |this, index| {
                    let bound =
                        Bound::members("count", vec![("index", Value::named(index, Type::Number))]);
                    let (body, is_used) = this
                        .binding(bound, |this| this.configure(BUILDER.into(), item, &bindings))?;
                    Ok((body, if is_used { index } else { "_" }.into()))
                })?;
                (repeat("count", count, body), handle.list())
            }
            (None, Some(collection)) => {
                let module = self.input.module;
                if let Some(data) = module
                    .target(collection)
                    .filter(|data| self.input.loops.data(&module.items()[*data]).is_some())
                {
                    return self.native_loop(item, data, &bindings);
                }
                let is_keyed =
                    |ty: &Type<'a>| matches!(ty, Type::Map(_)) || *ty == Type::String.set();
                let over = self.expr(collection)?.or_dynamic(is_keyed);
                let body = self.each_parameter("each", &over.ty, |this| {
                    let subject = collection_name(collection).unwrap_or_else(|| noun(item));
                    this.viewing_item(item.at, subject, |this| {
                        this.configure(BUILDER.into(), item, &bindings)
                    })
                })?;
                (repeat("for_each", over.argument(), body), handle.map())
            }
        };
        let builder = match self.input.import_ids.get(&item.labels) {
            Some(id) => builder.method("import_from", [Code::string(id)]),
            None => builder,
        };
        self.define(builder.method("add_to", [self.stack(), Code::string(name)]), ty);
        Ok(())
    }

    /// The condition in a `count` that is one or zero, unless `item` reads its index.
    fn condition_of_count(&mut self, item: &Item, count: &Expr) -> Checked<Option<Code>> {
        let mut reads_index = false;
        item.walk(&mut |expr| {
            reads_index |= matches!(&expr.kind, syntax::Kind::Reference(root, _) if root == "count")
        });
        if reads_index {
            return Ok(None);
        }
        self.condition_for_one(count, |number| integer(number)?.try_into().ok())
    }

    /// Calls the setters and the meta-arguments of one instance.
    pub(super) fn configure(
        &mut self,
        builder: Code,
        item: &Item,
        bindings: &Bindings<'a>,
    ) -> Checked<Code> {
        // The bindings of a module have its version.
        let is_version = |entry: &Entry| item.kind == ItemKind::Module && entry.name() == "version";
        let entries =
            item.body.iter().filter(|entry| !(is_version(entry) && bindings.arguments.is_some()));
        let (meta, mut own): (Vec<&Entry>, Vec<&Entry>) =
            entries.partition(|entry| is_meta(item.kind, entry));
        if item.kind == ItemKind::Action {
            own.first().map_or(Ok(()), |entry| Err(entry.unexpected("action")))?;
            own.extend(item.blocks("config").flat_map(|config| &config.body));
        }
        let name = if item.kind == ItemKind::Module { &item.to_string() } else { &item.labels[0] };
        let mut builder = self.fill(
            builder,
            &own,
            Target { name, schema: bindings.arguments.as_ref(), at: item.at },
        )?;

        for entry in meta {
            builder = self.meta_argument(builder, entry, item, &bindings.handle)?;
        }
        let name = item.name();
        if !is_kept_as_id(name) {
            builder = builder.method("logical_id", [Code::string(name)]);
        }
        Ok(builder)
    }

    pub(super) fn provider(&mut self, item: &Item) -> Checked<()> {
        let name = &item.labels[0];
        let provider = self.input.bindings.providers.get(name);
        let Some((provider, element)) =
            provider.and_then(|found| Some((found, found.element(Kind::Provider, name)?)))
        else {
            return match item.body.first() {
                None if name == BUILT_IN_PROVIDER => Ok(()),
                _ => item.at.refuse(format!("the provider `{name}` cannot be configured")),
            };
        };
        let own = Vec::from_iter(
            item.body.iter().filter(|entry| !["alias", "version"].contains(&entry.name())),
        );
        let mut bindings = self.generated(provider, element);
        // A module leaves the required arguments to its caller, and the typed builder would insist
        // on them.
        if bindings.arguments.as_ref().is_some_and(|schema| missing(schema, &own).is_some()) {
            let version = provider.version.as_deref().unwrap_or_default();
            bindings = Bindings::untyped(
                "provider",
                "Provider",
                &[name, &provider.request.source, version],
            );
        }
        let mut builder = bindings.builder;
        if let Some(alias) = item.attribute("alias") {
            builder = builder.method("alias", [Code::string(alias.constant_text()?)]);
        }
        let builder = self.fill(
            builder,
            &own,
            Target { name, schema: bindings.arguments.as_ref(), at: item.at },
        )?;
        self.has_read_secret = false;
        self.define(builder.method("add_to", [self.stack()]), bindings.handle);
        Ok(())
    }
}
