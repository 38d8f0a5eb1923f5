//! The types that the compiler will give the program's values.

use std::ops::Index;
use std::rc::Rc;

use cdk_gen::model::names::TypeNames;
use cdk_gen::model::{self, Shape, ShapeId};
use cdk_hcl::syntax::Expr;

#[derive(Clone, PartialEq)]
pub enum Type<'a> {
    String,
    Number,
    Bool,
    Dynamic,
    /// The type of `Null`, and of the items of an empty collection.
    Unchecked,
    List(Rc<Self>),
    Set(Rc<Self>),
    Map(Rc<Self>),
    Tuple(Vec<Self>),
    Object(Rc<Object<'a>>),
}

pub struct Object<'a> {
    pub path: String,
    pub members: Members<'a>,
}

pub enum Members<'a> {
    Generated(Schema<'a>),
    /// The fields of one of the program's structs.
    Declared(Vec<Member<'a>>),
    /// An element without bindings has no known members.
    Unknown,
}

impl PartialEq for Object<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.path == other.path
    }
}

/// The fields of a generated type.
#[derive(Clone)]
pub struct Schema<'a> {
    pub shape: &'a Shape,
    /// Where its nested shapes are, unless it has none.
    pub shapes: Option<&'a dyn Index<ShapeId, Output = Shape>>,
    /// The Rust module of its nested types.
    pub module: String,
}

#[derive(Clone)]
pub struct Member<'a> {
    pub name: String,
    pub getter: String,
    pub ty: Type<'a>,
    /// Whether the field is an `Option`.
    pub is_option: bool,
    /// Its value when it is left out, as plain data.
    pub default: Option<Expr>,
}

/// Whether a place converts what it is given by itself. Elsewhere, `cdk-core` would spell the
/// conversion out.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Argument,
    Operand,
}

impl<'a> Schema<'a> {
    /// The schema of the type called `names` in this one's module.
    pub fn of(&self, names: &TypeNames, shape: &'a Shape) -> Self {
        Self { shape, shapes: self.shapes, module: format!("{}::{}", self.module, names.module) }
    }

    /// The type of the handle called `names` in this one's module.
    pub fn handle(&self, names: &TypeNames, shape: &'a Shape) -> Type<'a> {
        Type::object(
            format!("{}::{}", self.module, names.handle),
            Members::Generated(self.of(names, shape)),
        )
    }

    pub fn nested(&self, object: &model::Object) -> Option<Self> {
        Some(self.of(&object.names, &self.shapes?[object.shape]))
    }

    pub fn convert(&self, ty: &model::Type) -> Type<'a> {
        match ty {
            model::Type::String => Type::String,
            model::Type::Number => Type::Number,
            model::Type::Bool => Type::Bool,
            model::Type::Dynamic => Type::Dynamic,
            model::Type::List(item) => self.convert(item).list(),
            model::Type::Set(item) => self.convert(item).set(),
            model::Type::Map(item) => self.convert(item).map(),
            model::Type::Tuple(items) => {
                Type::Tuple(items.iter().map(|item| self.convert(item)).collect())
            }
            model::Type::Object(object) => self
                .shapes
                .map_or(Type::Dynamic, |shapes| self.handle(&object.names, &shapes[object.shape])),
        }
    }

    fn holds_secret(&self) -> bool {
        let mut nested = self.shape.objects().into_iter().filter_map(|object| self.nested(object));
        self.shape.fields.iter().any(|field| field.sensitive)
            || nested.any(|inner| inner.holds_secret())
    }
}

impl<'a> Type<'a> {
    pub fn object(path: impl Into<String>, members: Members<'a>) -> Self {
        Self::Object(Rc::new(Object { path: path.into(), members }))
    }

    pub fn list(self) -> Self {
        Self::List(Rc::new(self))
    }

    pub fn set(self) -> Self {
        Self::Set(Rc::new(self))
    }

    pub fn map(self) -> Self {
        Self::Map(Rc::new(self))
    }

    pub fn is_primitive(&self) -> bool {
        matches!(self, Self::String | Self::Number | Self::Bool)
    }

    /// Whether no struct and no generated type is in it.
    pub fn has_only_built_in_parts(&self) -> bool {
        match self {
            Self::List(item) | Self::Set(item) | Self::Map(item) => item.has_only_built_in_parts(),
            Self::Object(_) | Self::Tuple(_) | Self::Unchecked => false,
            _ => true,
        }
    }

    /// Whether it may be an object, and says nothing of its attributes one by one.
    pub fn has_untyped_attributes(&self) -> bool {
        matches!(self, Self::Dynamic)
            || matches!(self, Self::Map(item) if item.is_primitive() || **item == Self::Dynamic)
    }

    /// Whether it is the type of `[]` or `{}`.
    pub fn is_empty_collection(&self) -> bool {
        matches!(self, Self::List(item) | Self::Map(item) if **item == Self::Unchecked)
    }

    /// Whether it is dynamic, or a collection of nothing but dynamic values.
    fn is_untyped(&self) -> bool {
        match self {
            Self::List(item) | Self::Set(item) | Self::Map(item) => item.is_untyped(),
            _ => *self == Self::Dynamic,
        }
    }

    /// The type of each item, which for anything but a collection only Terraform knows.
    pub fn item(&self) -> Self {
        match self {
            Self::List(item) | Self::Set(item) | Self::Map(item) => Self::clone(item),
            _ => Self::Dynamic,
        }
    }

    /// The type of the key in a loop over this type.
    pub fn key(&self) -> Self {
        match self {
            Self::List(_) => Self::Number,
            Self::Map(_) => Self::String,
            _ => self.item(),
        }
    }

    /// The fields, if it is one of the program's structs.
    pub fn fields(&self) -> &[Member<'a>] {
        match self {
            Self::Object(object) if let Members::Declared(members) = &object.members => members,
            _ => &[],
        }
    }

    /// What `flatten` leaves of it.
    pub fn leaf(&self) -> Self {
        match self {
            Self::List(item) | Self::Set(item) => item.leaf(),
            Self::Tuple(_) => Self::Dynamic,
            other => other.clone(),
        }
    }

    /// Whether `place` takes this type for `wanted`, and leaves the expression as it is.
    pub fn fits(&self, wanted: &Self, place: Place) -> bool {
        match (self, wanted) {
            (Self::Unchecked, _) | (_, Self::Dynamic) => true,
            (Self::Dynamic, _) => place == Place::Argument && wanted.is_untyped(),
            (Self::Number | Self::Bool, Self::String) => place == Place::Argument,
            (Self::List(item), Self::List(other))
            | (Self::Set(item), Self::Set(other))
            | (Self::Map(item), Self::Map(other)) => item.fits(other, place),
            (Self::List(item), Self::Set(other)) | (Self::Set(item), Self::List(other)) => {
                place == Place::Argument && item.fits(other, place)
            }
            _ => self == wanted,
        }
    }

    pub fn holds_secret(&self) -> bool {
        match self {
            Self::List(item) | Self::Set(item) | Self::Map(item) => item.holds_secret(),
            Self::Object(object) => {
                matches!(&object.members, Members::Generated(schema) if schema.holds_secret())
            }
            _ => false,
        }
    }

    /// As a type argument, such as `List<Number>`.
    pub fn name(&self) -> String {
        match self {
            Self::String => "String".into(),
            Self::Number => "Number".into(),
            Self::Bool => "bool".into(),
            Self::Dynamic => "Dynamic".into(),
            Self::Unchecked => "cdk_core::Unchecked".into(),
            Self::List(item) => format!("List<{}>", item.name()),
            Self::Set(item) => format!("Set<{}>", item.name()),
            Self::Map(item) => format!("Map<{}>", item.name()),
            Self::Tuple(items) => tuple(items.iter().map(Self::name).collect()),
            Self::Object(object) => object.path.clone(),
        }
    }

    /// The type of a value that only Terraform knows, such as `Expr<List<Number>>`.
    pub fn handle_name(&self) -> String {
        match self {
            Self::Object(object) if matches!(object.members, Members::Declared(_)) => {
                format!("{}Ref", object.path)
            }
            Self::Object(object) => object.path.clone(),
            _ => format!("Expr<{}>", self.name()),
        }
    }

    /// As the field of a struct, such as `Vec<f64>`.
    pub fn field_name(&self) -> String {
        match self {
            Self::Number => "f64".into(),
            Self::Dynamic => self.handle_name(),
            Self::List(item) => format!("Vec<{}>", item.field_name()),
            Self::Set(item) => format!("BTreeSet<{}>", item.field_name()),
            Self::Map(item) => format!("BTreeMap<String, {}>", item.field_name()),
            Self::Tuple(items) => tuple(items.iter().map(Self::field_name).collect()),
            _ => self.name(),
        }
    }

    /// Like [`field_name`](Self::field_name), in an `Option` if it `may_be_null`.
    pub fn spelling(&self, may_be_null: bool) -> String {
        if may_be_null { format!("Option<{}>", self.field_name()) } else { self.field_name() }
    }

    /// Whether a cast can name it.
    pub fn is_castable(&self) -> bool {
        match self {
            Self::Unchecked => false,
            Self::List(item) | Self::Set(item) | Self::Map(item) => item.is_castable(),
            _ => true,
        }
    }
}

fn tuple(items: Vec<String>) -> String {
    format!("({}{})", items.join(", "), if items.len() == 1 { "," } else { "" })
}
