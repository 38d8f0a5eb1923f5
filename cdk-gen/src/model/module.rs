//! A Terraform module as Rust sees it.

use std::ops::Index;
use std::path::Path;

use cdk_hcl::syntax::{self, Expr};
use cdk_hcl::{Checked, Constraint, Dialect, Item, ItemKind, ObjectAttribute, constant};
use cdk_project::ModuleRequest;

use super::lower::{Shapes, collect, field, name_fields, name_objects};
use super::names::{self, TypeNames};
use super::{Docs, Field, Form, Kind, LONGEST_TUPLE, Mode, Presence, Shape, ShapeId, Type};

/// The one type of a module's generated crate.
#[derive(Debug)]
pub struct Module {
    /// The entry of `cdktf.json` that asked for it.
    pub request: ModuleRequest,
    /// Its Rust names, at the root of the crate.
    pub names: TypeNames,
    /// Its variables, which have setters. An ephemeral one is [`Field::write_only`].
    pub inputs: Shape,
    /// Its outputs, which have getters. One that declares no `type` is [`Type::Dynamic`].
    pub outputs: Shape,
    /// The provider configurations that a call must pass, such as `aws.replica`.
    pub provider_aliases: Vec<String>,
    /// If it has a map of strings called `tags`, the entries of that variable's default.
    pub default_tags: Option<Vec<(String, String)>>,
    shapes: Vec<Shape>,
}

impl Module {
    /// Reads the module in `folder`, which `request` stands for. It starts no engine.
    ///
    /// ```no_run
    /// use cdk_gen::model::Module;
    ///
    /// let module = Module::read(&"./modules/vpc".parse()?, "modules/vpc".as_ref())?;
    /// assert_eq!((&*module.crate_ident(), &*module.names.handle), ("vpc", "Vpc"));
    /// let setter = module.inputs.field("type").and_then(|input| input.setter.as_deref());
    /// assert_eq!(setter, Some("type_"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn read(request: &ModuleRequest, folder: &Path) -> crate::Result<Self> {
        // Both engines must be able to run a call of the module.
        let files = cdk_hcl::read_folder(folder, Dialect::Either)?;
        let interface = cdk_hcl::Module::parse_interface(&files).and_then(|interface| {
            Self::of_interface(request, &interface).map_err(|fault| fault.locate(&files))
        });
        Ok(interface.map_err(cdk_project::Error::from)?)
    }

    fn of_interface(request: &ModuleRequest, interface: &cdk_hcl::Module) -> Checked<Self> {
        let aliases = interface.requirements()?.into_values().flat_map(|needed| needed.aliases);
        let mut provider_aliases = Vec::from_iter(aliases.map(|alias| alias.names.join(".")));
        provider_aliases.sort();
        provider_aliases.dedup();
        let mut shapes = Shapes::default();
        let mut inputs = declared(&mut shapes, interface.of_kind(ItemKind::Variable), true)?;
        let mut outputs = declared(&mut shapes, interface.of_kind(ItemKind::Output), false)?;
        inputs.fields.iter_mut().for_each(|input| input.getter = None);
        // An input and an output may share a name, and their types share a module.
        let of_inputs = inputs.fields.iter_mut().map(|input| (input.name.clone(), &mut input.ty));
        let of_outputs = outputs
            .fields
            .iter_mut()
            .map(|output| (format!("{}_output", output.name), &mut output.ty));
        name_objects(of_inputs.chain(of_outputs), &[]);
        let is_map = |tags: &&Field| tags.ty == Type::Map(Box::new(Type::String));
        let variable = interface.of_kind(ItemKind::Variable).find(|item| item.name() == "tags");
        let default_tags =
            inputs.field("tags").filter(is_map).and(variable).and_then(default_entries);
        Ok(Self {
            request: request.clone(),
            default_tags,
            names: names::types(&[&request.name], &["missing"]).remove(0),
            inputs,
            outputs,
            provider_aliases,
            shapes: shapes.named,
        })
    }

    /// The crate's name as Rust code spells it, such as `security_group`.
    pub fn crate_ident(&self) -> String {
        names::package(&self.request.name).replace('-', "_")
    }
}

impl Index<ShapeId> for Module {
    type Output = Shape;

    fn index(&self, id: ShapeId) -> &Shape {
        &self.shapes[id.0]
    }
}

/// The shape of a module's variables, which are `writable`, or of its outputs.
fn declared<'a>(
    shapes: &mut Shapes,
    items: impl Iterator<Item = &'a Item>,
    writable: bool,
) -> Checked<Shape> {
    let mut items = Vec::from_iter(items);
    items.sort_by_key(|item| item.name());
    let mut fields = Vec::new();
    for item in items {
        let constraint = item.attribute("type").map_or(Ok(Constraint::Any), Constraint::parse)?;
        let flag = |name| matches!(text(item, name).as_deref(), Some("true" | "1"));
        let (description, default) = (text(item, "description"), item.attribute("default"));
        let shown_default = default.filter(|_| !flag("sensitive"));
        fields.push(Field {
            sensitive: flag("sensitive"),
            write_only: writable && flag("ephemeral"),
            docs: Docs {
                description: with_default(description.unwrap_or_default(), shown_default),
                deprecation: text(item, "deprecated"),
            },
            ..Lowering { shapes, writable }.field(item.name(), &constraint, default.is_some())
        });
    }
    let mut shape = Shape { fields, writable };
    // A module call has the same methods of `cdk-core` as a data source.
    name_fields(&mut shape, Some(Kind::DataSource));
    Ok(shape)
}

/// A constant argument as text.
fn text(item: &Item, name: &str) -> Option<String> {
    as_text(&constant::evaluate(item.attribute(name)?, &cdk_hcl::Module::default())?)
}

/// Terraform converts any primitive to text.
fn as_text(value: &Expr) -> Option<String> {
    match &value.kind {
        syntax::Kind::Text(text) => Some(text.clone()),
        syntax::Kind::Null => None,
        _ => Some(value.to_string()),
    }
}

/// The entries of the default of a map of strings, unless they cannot be read.
fn default_entries(variable: &Item) -> Option<Vec<(String, String)>> {
    let Some(default) = variable.attribute("default") else { return Some(Vec::new()) };
    match constant::evaluate(default, &cdk_hcl::Module::default())?.kind {
        syntax::Kind::Null => Some(Vec::new()),
        syntax::Kind::Object(entries) => {
            entries.iter().map(|(key, value)| as_text(key).zip(as_text(value))).collect()
        }
        _ => None,
    }
}

/// `description`, and then the default if that fits on a line.
fn with_default(description: String, default: Option<&Expr>) -> String {
    let code = default.filter(|it| !matches!(it.kind, syntax::Kind::Null)).map(Expr::to_string);
    match code.filter(|code| code.len() <= 80 && !code.contains('`')) {
        Some(code) => format!("{}\n\nDefault: `{code}`", description.trim_end()),
        None => description,
    }
}

/// Turns type constraints into the model's types.
struct Lowering<'a> {
    shapes: &'a mut Shapes,
    writable: bool,
}

impl Lowering<'_> {
    fn field(&mut self, name: &str, constraint: &Constraint<'_>, is_optional: bool) -> Field {
        let presence = match (self.writable, is_optional) {
            (false, _) => Presence::Computed,
            (true, false) => Presence::Required,
            (true, true) => Presence::Optional,
        };
        let (mode, item) = match constraint {
            Constraint::List(item) => (Mode::List, &**item),
            Constraint::Set(item) => (Mode::Set, &**item),
            Constraint::Map(item) => (Mode::Map, &**item),
            single => (Mode::Single, single),
        };
        let (ty, form) = match item {
            Constraint::Object(attributes, _) if self.writable => (
                collect(mode, self.object(attributes)),
                Form::Object { mode, needs_all_fields: false },
            ),
            _ => (self.ty(constraint), Form::Value),
        };
        field(name.into(), ty, form, presence)
    }

    /// The type of a field that has no builder. If it is written, its objects are dynamic, so that
    /// `object!` fits.
    fn ty(&mut self, constraint: &Constraint<'_>) -> Type {
        match constraint {
            Constraint::String => Type::String,
            Constraint::Number => Type::Number,
            Constraint::Bool => Type::Bool,
            Constraint::List(item) => collect(Mode::List, self.ty(item)),
            Constraint::Set(item) => collect(Mode::Set, self.ty(item)),
            Constraint::Map(item) => collect(Mode::Map, self.ty(item)),
            Constraint::Object(attributes, _) if !self.writable => self.object(attributes),
            Constraint::Tuple(items, _) if (1..=LONGEST_TUPLE).contains(&items.len()) => {
                let items = Vec::from_iter(items.iter().map(|item| self.ty(item)));
                // A tuple fits only a tuple of the very same types.
                let is_primitive =
                    |item: &Type| matches!(item, Type::String | Type::Number | Type::Bool);
                if !self.writable || items.iter().all(is_primitive) {
                    Type::Tuple(items)
                } else {
                    Type::Dynamic
                }
            }
            Constraint::Any | Constraint::Object(..) | Constraint::Tuple(..) => Type::Dynamic,
        }
    }

    fn object(&mut self, attributes: &[ObjectAttribute<'_>]) -> Type {
        let mut attributes = Vec::from_iter(attributes);
        attributes.sort_by_key(|attribute| attribute.name);
        let fields = attributes.into_iter().map(|attribute| Field {
            docs: Docs {
                description: with_default(String::new(), attribute.default),
                deprecation: None,
            },
            ..self.field(attribute.name, &attribute.constraint, attribute.is_optional)
        });
        let shape = Shape { fields: fields.collect(), writable: self.writable };
        self.shapes.object(shape)
    }
}
