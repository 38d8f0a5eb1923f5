//! A Terraform module as Rust sees it.

use std::collections::BTreeMap;
use std::ops::Index;
use std::path::Path;

use cdk_project::ModuleRequest;
use hcl::{Expression, ObjectKey};

use super::lower::{LONGEST_TUPLE, Shapes, collect, field, name_fields, name_objects};
use super::names::{self, TypeNames};
use super::{Docs, Field, Form, Kind, Mode, Presence, Shape, ShapeId, Type};
use crate::schema::module::{Declaration, Interface};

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
        let Interface { variables, outputs, provider_aliases } = Interface::read(folder)?;
        let mut shapes = Shapes::default();
        let mut inputs = declared(&mut shapes, &variables, true)?;
        let mut outputs = declared(&mut shapes, &outputs, false)?;
        inputs.fields.iter_mut().for_each(|input| input.getter = None);
        // An input and an output may share a name, and their types share a module.
        let of_inputs = inputs.fields.iter_mut().map(|input| (input.name.clone(), &mut input.ty));
        let of_outputs = outputs
            .fields
            .iter_mut()
            .map(|output| (format!("{}_output", output.name), &mut output.ty));
        name_objects(of_inputs.chain(of_outputs), &[]);
        Ok(Self {
            request: request.clone(),
            names: names::types(&[&request.name], &["missing"]).remove(0),
            inputs,
            outputs,
            provider_aliases: provider_aliases.into_iter().collect(),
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

fn declared(
    shapes: &mut Shapes,
    declarations: &BTreeMap<String, Declaration>,
    writable: bool,
) -> crate::Result<Shape> {
    let mut fields = Vec::new();
    for (name, declaration) in declarations {
        let constraint =
            declaration.arguments.get("type").map_or(Ok(Constraint::ANY), Constraint::parse);
        let constraint = constraint.map_err(|cause| {
            cdk_project::Error::invalid(
                &declaration.file,
                format!("in the type of `{name}`, {cause}"),
            )
        })?;
        let description = declaration.text("description").unwrap_or_default();
        let default = declaration.arguments.get("default");
        let plain = constraint.field(shapes, name, default, writable);
        fields.push(Field {
            sensitive: declaration.flag("sensitive"),
            write_only: writable && declaration.flag("ephemeral"),
            docs: Docs {
                description: with_default(
                    description,
                    default.filter(|_| !declaration.flag("sensitive")),
                ),
                deprecation: declaration.text("deprecated"),
            },
            ..plain
        });
    }
    let mut shape = Shape { fields, writable };
    // A module call has the same methods of `cdk-core` as a data source.
    name_fields(&mut shape, Some(Kind::DataSource));
    Ok(shape)
}

/// `description`, and then the default if that fits on a line.
fn with_default(description: String, default: Option<&Expression>) -> String {
    let code = default.filter(|default| **default != Expression::Null).map(Expression::to_string);
    let code = code.map(|code| Vec::from_iter(code.lines().map(str::trim)).join(" "));
    match code.filter(|code| code.len() <= 80 && !code.contains('`')) {
        Some(code) => format!("{}\n\nDefault: `{code}`", description.trim_end()),
        None => description,
    }
}

/// A type constraint.
enum Constraint<'a> {
    Plain(Type),
    Collection(Mode, Box<Self>),
    Tuple(Vec<Self>),
    /// Each attribute has a default, null unless it is given, if it is `optional`.
    Object(BTreeMap<&'a str, (Self, Option<&'a Expression>)>),
}

impl<'a> Constraint<'a> {
    const ANY: Self = Self::Plain(Type::Dynamic);

    fn parse(code: &'a Expression) -> Result<Self, String> {
        let collection = |mode, item| Ok(Self::Collection(mode, Box::new(item)));
        match call(code) {
            ("string", []) => Ok(Self::Plain(Type::String)),
            ("number", []) => Ok(Self::Plain(Type::Number)),
            ("bool", []) => Ok(Self::Plain(Type::Bool)),
            ("any", []) => Ok(Self::ANY),
            ("list", []) => collection(Mode::List, Self::ANY),
            ("map", []) => collection(Mode::Map, Self::ANY),
            ("list", [item]) => collection(Mode::List, Self::parse(item)?),
            ("set", [item]) => collection(Mode::Set, Self::parse(item)?),
            ("map", [item]) => collection(Mode::Map, Self::parse(item)?),
            ("tuple", [Expression::Array(items)]) => {
                items.iter().map(Self::parse).collect::<Result<_, _>>().map(Self::Tuple)
            }
            ("object", [Expression::Object(attributes)]) => attributes
                .iter()
                .map(|(key, ty)| Self::attribute(key, ty))
                .collect::<Result<_, _>>()
                .map(Self::Object),
            _ => Err(format!(
                "`{code}` is not a type constraint\n  \
                 fix: write `string`, `number`, `bool`, `any`, `list(..)`, `set(..)`, `map(..)`, `tuple([..])` or `object({{..}})`"
            )),
        }
    }

    fn attribute(
        key: &'a ObjectKey,
        code: &'a Expression,
    ) -> Result<(&'a str, (Self, Option<&'a Expression>)), String> {
        let name = match key {
            ObjectKey::Identifier(name) => name.as_str(),
            ObjectKey::Expression(Expression::Variable(name)) => name.as_str(),
            // These are names too, though they parse as values.
            ObjectKey::Expression(Expression::Null) => "null",
            ObjectKey::Expression(Expression::Bool(true)) => "true",
            ObjectKey::Expression(Expression::Bool(false)) => "false",
            _ => return Err("each attribute of an object needs a bare name".into()),
        };
        let (ty, default) = match call(code) {
            ("optional", [ty]) => (ty, Some(&Expression::Null)),
            ("optional", [ty, default]) => (ty, Some(default)),
            _ => (code, None),
        };
        Ok((name, (Self::parse(ty)?, default)))
    }

    fn field(
        &self,
        shapes: &mut Shapes,
        name: &str,
        default: Option<&Expression>,
        writable: bool,
    ) -> Field {
        let presence = match (writable, default) {
            (false, _) => Presence::Computed,
            (true, None) => Presence::Required,
            (true, Some(_)) => Presence::Optional,
        };
        let (mode, item) = match self {
            Self::Collection(mode, item) => (*mode, &**item),
            single => (Mode::Single, single),
        };
        let (ty, form) = match item {
            Self::Object(attributes) if writable => (
                collect(mode, Self::object(shapes, attributes, true)),
                Form::Object { mode, needs_all_fields: false },
            ),
            _ => (self.ty(shapes, writable), Form::Value),
        };
        field(name.into(), ty, form, presence)
    }

    /// The type of a field that has no builder. If it is written, its objects are dynamic, so that
    /// `object!` fits.
    fn ty(&self, shapes: &mut Shapes, writable: bool) -> Type {
        match self {
            Self::Plain(ty) => ty.clone(),
            Self::Collection(mode, item) => collect(*mode, item.ty(shapes, writable)),
            Self::Object(attributes) if !writable => Self::object(shapes, attributes, false),
            Self::Tuple(items) if (1..=LONGEST_TUPLE).contains(&items.len()) => {
                let items = Vec::from_iter(items.iter().map(|item| item.ty(shapes, writable)));
                // A tuple fits only a tuple of the very same types.
                let is_primitive =
                    |item: &Type| matches!(item, Type::String | Type::Number | Type::Bool);
                if !writable || items.iter().all(is_primitive) {
                    Type::Tuple(items)
                } else {
                    Type::Dynamic
                }
            }
            Self::Object(_) | Self::Tuple(_) => Type::Dynamic,
        }
    }

    fn object(
        shapes: &mut Shapes,
        attributes: &BTreeMap<&str, (Self, Option<&Expression>)>,
        writable: bool,
    ) -> Type {
        let fields = attributes.iter().map(|(name, (constraint, default))| Field {
            docs: Docs { description: with_default(String::new(), *default), deprecation: None },
            ..constraint.field(shapes, name, *default, writable)
        });
        let shape = Shape { fields: fields.collect(), writable };
        shapes.object(shape)
    }
}

/// A keyword, or a call and its arguments.
fn call(code: &Expression) -> (&str, &[Expression]) {
    match code {
        Expression::Variable(keyword) => (keyword.as_str(), &[]),
        Expression::FuncCall(call) => (call.name.name.as_str(), &call.args),
        Expression::Parenthesis(inner) => call(inner),
        _ => ("", &[]),
    }
}
