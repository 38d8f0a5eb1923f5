//! A provider as Rust sees it: every type, field and function with its Rust name, in a fixed order.
//!
//! A name depends on the schema alone, never on `include`.

pub(crate) mod documents;
mod enums;
mod include;
mod lower;
mod module;
pub mod names;
pub(crate) mod values;

use std::collections::BTreeSet;
use std::ops::Index;

use cdk_project::ProviderRequest;

use crate::Result;
use crate::schema::Schema;
pub use crate::schema::allowed::{Allowed, Numbers};
pub use module::Module;
use names::TypeNames;
use values::{ValueTable, ValuesId};

/// The longest tuple that `cdk-core` has a type for.
pub const LONGEST_TUPLE: usize = 8;

/// The types and functions of one generated crate.
#[derive(Debug)]
pub struct Provider {
    /// The entry of `cdktf.json` that asked for it.
    pub request: ProviderRequest,
    /// The version whose schema this is, where known.
    pub version: Option<String>,
    /// The configuration and the included types, ordered by kind and then by name.
    pub elements: Vec<Element>,
    /// The provider's functions, by name. They live in the module `functions`.
    pub functions: Vec<Function>,
    pub(crate) values: ValueTable,
    shapes: Vec<Shape>,
}

impl Provider {
    /// Lowers the types of `schema` that `request` includes. A glob that matches nothing is an
    /// error.
    pub fn new(request: &ProviderRequest, schema: &Schema) -> Result<Self> {
        include::Include::new(request)?.check(schema)?;
        Self::matching(request, schema)
    }

    /// Like [`Provider::new`], for a version that may lack some of the included types.
    pub(crate) fn matching(request: &ProviderRequest, schema: &Schema) -> Result<Self> {
        let include = include::Include::new(request)?;
        Self::with_types(request, schema, |name| include.matches(name))
    }

    /// Lowers only the types of `schema` whose Terraform name is `wanted`.
    pub fn with_types(
        request: &ProviderRequest,
        schema: &Schema,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<Self> {
        lower::provider(request, schema, wanted)
    }

    /// The shapes of the blocks that may be there only once. One that is also in a longer list
    /// somewhere is not among them, since reading its first item unasked would hide the others.
    pub(crate) fn only_blocks(&self) -> BTreeSet<ShapeId> {
        let shapes = self.shapes.iter().chain(self.elements.iter().map(|element| &element.shape));
        let (mut single, mut repeated) = (BTreeSet::new(), BTreeSet::new());
        for field in shapes.flat_map(|shape| &shape.fields) {
            if let Type::List(item) = &field.ty
                && let Type::Object(object) = &**item
            {
                let is_single = matches!(field.form, Form::Block { max: 1, .. });
                if is_single { &mut single } else { &mut repeated }.insert(object.shape);
            }
        }
        &single - &repeated
    }

    /// The crate's name as Rust code spells it, such as `google_beta`.
    pub fn crate_ident(&self) -> String {
        names::package(&self.request.name).replace('-', "_")
    }

    /// The included type with this Terraform name. That of [`Kind::Provider`] is the provider's
    /// name.
    pub fn element(&self, kind: Kind, type_name: &str) -> Option<&Element> {
        let found = self
            .elements
            .binary_search_by_key(&(kind, type_name), |element| (element.kind, &element.type_name));
        found.ok().map(|index| &self.elements[index])
    }

    /// What the provider allows for the argument of `element` at `path`, as in
    /// `["rule", "action"]`.
    pub fn allowed(&self, element: &Element, path: &[&str]) -> Option<&Allowed> {
        let (name, blocks) = path.split_last()?;
        let inside = |values, block: &&str| self.values[values].nested.get(*block).copied();
        self.values[blocks.iter().try_fold(element.values, inside)?].arguments.get(*name)
    }
}

impl Index<ShapeId> for Provider {
    type Output = Shape;

    fn index(&self, id: ShapeId) -> &Shape {
        &self.shapes[id.0]
    }
}

/// What a top-level type is to Terraform. The names are those of `cdk_core::binding`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// The provider's own configuration.
    Provider,
    /// A managed resource.
    Resource,
    /// A data source.
    DataSource,
    /// An ephemeral resource.
    Ephemeral,
    /// An action.
    Action,
}

impl Kind {
    /// The module of the generated crate that holds this kind, unless it is the root.
    pub fn module(self) -> Option<&'static str> {
        match self {
            Self::Provider | Self::Resource => None,
            Self::DataSource => Some("data"),
            Self::Ephemeral => Some("ephemeral"),
            Self::Action => Some("action"),
        }
    }

    /// What Terraform's manual calls it, such as `data source`.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Provider => "provider",
            Self::Resource => "resource",
            Self::DataSource => "data source",
            Self::Ephemeral => "ephemeral resource",
            Self::Action => "action",
        }
    }
}

/// A top-level type.
#[derive(Debug)]
pub struct Element {
    /// What it is to Terraform.
    pub kind: Kind,
    /// Its Terraform name, such as `aws_instance`.
    pub type_name: String,
    /// Its Rust names, inside [`Kind::module`].
    pub names: TypeNames,
    /// Its arguments, blocks and attributes.
    pub shape: Shape,
    /// What the schema says of it.
    pub docs: Docs,
    pub(crate) values: ValuesId,
}

impl Element {
    /// The handle's path below the crate, such as `data::Ami`.
    pub fn path(&self) -> String {
        self.kind.module().map_or_else(
            || self.names.handle.clone(),
            |module| format!("{module}::{}", self.names.handle),
        )
    }
}

/// A nested [`Shape`], looked up by indexing the [`Provider`]. Objects with one id are one Rust
/// type.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ShapeId(usize);

/// The fields of an element, a block or an object.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Shape {
    /// In order of their Terraform names.
    pub fields: Vec<Field>,
    /// Whether it has a builder.
    pub writable: bool,
}

impl Shape {
    /// The field with this Terraform name.
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields
            .binary_search_by_key(&name, |field| &field.name)
            .ok()
            .map(|index| &self.fields[index])
    }

    /// The objects that the fields hold. Their types are in the module named after this shape's own
    /// type.
    pub fn objects(&self) -> Vec<&Object> {
        self.fields.iter().flat_map(|field| field.ty.objects()).collect()
    }
}

/// An argument, attribute or nested block.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Field {
    /// Its Terraform name.
    pub name: String,
    /// The type that reading it gives.
    pub ty: Type,
    /// How its setter is called.
    pub form: Form,
    /// Whether it must or may be set.
    pub presence: Presence,
    /// Whether Terraform hides its value.
    pub sensitive: bool,
    /// Whether it is never stored, and so cannot be read.
    pub write_only: bool,
    /// The builder's method, unless it cannot be set.
    pub setter: Option<String>,
    /// The handle's method, unless it cannot be read.
    pub getter: Option<String>,
    /// What the schema says of it.
    pub docs: Docs,
}

/// Whether a field is set by the user.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Presence {
    /// It must be set.
    Required,
    /// It may be set.
    Optional,
    /// Only the provider sets it.
    Computed,
}

/// How a field is set.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Form {
    /// With a value or an expression.
    Value,
    /// With a closure, once for each nested block.
    Block {
        /// How the blocks are collected.
        mode: Mode,
        /// The fewest blocks allowed.
        min: u32,
        /// The most blocks allowed; 0 is no limit.
        max: u32,
    },
    /// With a closure, once for each object of an attribute.
    Object {
        /// How the objects are collected.
        mode: Mode,
        /// Whether Terraform wants every field spelt out, as null if need be.
        needs_all_fields: bool,
    },
}

/// How nested blocks or objects are collected. The names are those of `cdk_core::binding::Mode`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Mode {
    /// There is one.
    Single,
    /// In order.
    List,
    /// In no order.
    Set,
    /// Each under a key.
    Map,
}

/// A Terraform type.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Type {
    /// `string`.
    String,
    /// `number`.
    Number,
    /// `bool`.
    Bool,
    /// Any type. Also stands for a tuple of no items or of more than eight.
    Dynamic,
    /// `list(T)`.
    List(Box<Type>),
    /// `set(T)`.
    Set(Box<Type>),
    /// `map(T)`.
    Map(Box<Type>),
    /// A tuple of one to eight items.
    Tuple(Vec<Type>),
    /// A block or an object.
    Object(Object),
}

impl Type {
    /// What a [`Form::Value`] setter or a function takes for this type. Objects there have no
    /// builder and are written with `object!`, so a type that holds any is [`Type::Dynamic`].
    pub fn as_input(&self) -> &Self {
        if self.objects().is_empty() { self } else { &Self::Dynamic }
    }

    /// The objects in this type, not counting those inside them. Only a tuple holds more than one.
    pub fn objects(&self) -> Vec<&Object> {
        match self {
            Self::String | Self::Number | Self::Bool | Self::Dynamic => Vec::new(),
            Self::List(item) | Self::Set(item) | Self::Map(item) => item.objects(),
            Self::Tuple(items) => items.iter().flat_map(Self::objects).collect(),
            Self::Object(object) => vec![object],
        }
    }
}

/// Terraform's notation, without the fields of objects: `list(object)`.
impl std::fmt::Display for Type {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::String => f.write_str("string"),
            Self::Number => f.write_str("number"),
            Self::Bool => f.write_str("bool"),
            Self::Dynamic => f.write_str("any"),
            Self::List(item) => write!(f, "list({item})"),
            Self::Set(item) => write!(f, "set({item})"),
            Self::Map(item) => write!(f, "map({item})"),
            Self::Tuple(items) => write!(
                f,
                "tuple([{}])",
                Vec::from_iter(items.iter().map(Self::to_string)).join(",")
            ),
            Self::Object(_) => f.write_str("object"),
        }
    }
}

/// One use of a nested shape.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Object {
    /// Its fields.
    pub shape: ShapeId,
    /// Its Rust names, inside the module of the type that holds it.
    pub names: TypeNames,
}

/// A provider-defined function.
#[derive(Debug)]
pub struct Function {
    /// Its Terraform name.
    pub name: String,
    /// Its Rust name.
    pub ident: String,
    /// Its parameters, in order.
    pub parameters: Vec<Parameter>,
    /// What it returns. Its objects are beside it in `functions`.
    pub returns: Type,
    /// What the schema says of it.
    pub docs: Docs,
}

/// A parameter of a [`Function`].
#[derive(Debug)]
pub struct Parameter {
    /// Its Rust name.
    pub ident: String,
    /// What it takes ([`Type::as_input`]), or what each item is if it is variadic.
    pub ty: Type,
    /// Whether it takes an iterator of all remaining arguments.
    pub variadic: bool,
    /// What the schema says of it.
    pub description: String,
}

/// What the schema says of a type, a field or a function.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Docs {
    /// Plain text or Markdown; often empty.
    pub description: String,
    /// Present if it is deprecated, though the message may be empty.
    pub deprecation: Option<String>,
}
