//! Types and fields. They are constants, so that the compiler can check them and write their
//! tables.

use cdk_core::binding::Mode;

use super::Data;
use crate::{Error, PlainValue, Result};

/// A Terraform type.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Shape {
    Bool,
    Number,
    Text,
    List(&'static Shape),
    Set(&'static Shape),
    Map(&'static Shape),
    Object(&'static [Field]),
}

/// An attribute. Most of these are the options of `derive(Resource)`.
#[allow(missing_docs)]
pub struct Field {
    pub name: &'static str,
    pub description: &'static str,
    pub shape: Shape,
    pub presence: Presence,
    pub sensitive: bool,
    pub write_only: bool,
    pub replace: bool,
    /// The arguments whose update can change this output. `None` stands for all of them.
    pub changes_with: Option<&'static [&'static str]>,
    /// Whether a known value that is not null fits the Rust type, and passes `validate`.
    pub check: fn(&Data) -> Result<()>,
}

/// What it means to leave a field out.
pub enum Presence {
    /// An error.
    Required,
    /// Null.
    Optional,
    /// This value.
    Default(fn() -> Data),
}

impl Shape {
    /// The fields of an object or of a collection of objects. Only those are attributes of their
    /// own to the engine. Of an object that lies deeper, it knows nothing but the type.
    pub(crate) const fn nesting(self) -> Option<(Mode, &'static [Field])> {
        match self {
            Self::Object(fields) => Some((Mode::Single, fields)),
            Self::List(&Self::Object(fields)) => Some((Mode::List, fields)),
            Self::Set(&Self::Object(fields)) => Some((Mode::Set, fields)),
            Self::Map(&Self::Object(fields)) => Some((Mode::Map, fields)),
            _ => None,
        }
    }

    /// Whether a field at any depth is sensitive.
    pub(crate) const fn has_secrets(self) -> bool {
        match self {
            Self::List(item) | Self::Set(item) | Self::Map(item) => item.has_secrets(),
            Self::Object([first, rest @ ..]) => {
                first.sensitive || first.shape.has_secrets() || Self::Object(rest).has_secrets()
            }
            _ => false,
        }
    }

    /// Whether a field at any depth has `replace`.
    fn can_replace(self) -> bool {
        match self {
            Self::List(item) | Self::Set(item) | Self::Map(item) => item.can_replace(),
            Self::Object(fields) => fields.iter().any(|it| it.replace || it.shape.can_replace()),
            _ => false,
        }
    }

    /// `value` with only the fields that `keep` accepts, and with its sets in order. An attribute
    /// that it lacks is null.
    fn select(self, value: &Data, keep: &dyn Fn(&Field, &Data) -> Option<Data>) -> Data {
        match (self, value) {
            (Self::Object(fields), Data::Map(_)) => Data::object(
                fields.iter().filter_map(|it| Some((it.name, keep(it, value.get(it.name))?))),
            ),
            (Self::Set(item), Data::List(items)) => {
                let mut items = Vec::from_iter(items.iter().map(|it| item.select(it, keep)));
                items.sort();
                // Two unknown items may well turn out to differ.
                items.dedup_by(|a, b| a == b && a.is_wholly_known());
                Data::List(items)
            }
            (Self::List(item) | Self::Set(item) | Self::Map(item), _) => {
                value.map_items(|it| item.select(it, keep))
            }
            _ => value.clone(),
        }
    }

    /// The one way to write `value`, in which each object has exactly the fields of its type.
    pub(crate) fn canonical(self, value: &Data) -> Data {
        self.select(value, &|field, value| Some(field.shape.canonical(value)))
    }

    /// The parts of `value` whose change replaces the resource.
    fn identity(self, value: &Data) -> Data {
        self.select(value, &Field::identity)
    }

    /// `value` with the default of each attribute that it leaves out.
    pub(crate) fn with_defaults(self, value: &Data) -> Data {
        let Some((mode, fields)) = self.nesting() else { return value.clone() };
        let fill = |object: &Data| {
            let mut filled = object.clone();
            for field in fields {
                filled.set(field.name, field.shape.with_defaults(&field.or_default(object)));
            }
            filled
        };
        if mode == Mode::Single { fill(value) } else { value.map_items(fill) }
    }

    /// The path of an attribute that has a value in `value`, but no field in this type.
    pub(crate) fn unknown_attribute(self, value: &Data) -> Option<String> {
        match (self, value) {
            (Self::Object(fields), Data::Map(entries)) => {
                entries.iter().find_map(|(name, value)| {
                    match fields.iter().find(|field| field.name == name) {
                        Some(field) => {
                            Some(format!("{name}.{}", field.shape.unknown_attribute(value)?))
                        }
                        None => (!value.is_null()).then(|| name.clone()),
                    }
                })
            }
            (Self::List(item) | Self::Set(item) | Self::Map(item), _) => {
                value.items().find_map(|it| item.unknown_attribute(it))
            }
            _ => None,
        }
    }

    /// What is wrong with the known parts of `value`.
    pub(crate) fn problems(self, value: &Data) -> Vec<Error> {
        match (self, value) {
            (Self::Object(fields), Data::Map(_)) => {
                let of_field = |field: &'static Field| {
                    let problems = field.problems(value.get(field.name));
                    problems.into_iter().map(|problem| problem.in_argument(field.name))
                };
                fields.iter().flat_map(of_field).collect()
            }
            (Self::List(item) | Self::Set(item) | Self::Map(item), _) => {
                value.items().flat_map(|it| item.problems(it)).collect()
            }
            _ => Vec::new(),
        }
    }
}

impl Field {
    /// The value of this field in `object`.
    pub fn read<T: PlainValue>(&self, object: &Data) -> Result<T> {
        T::from_data(&self.or_default(object)).map_err(|error| error.in_argument(self.name))
    }

    fn or_default<'a>(&self, object: &'a Data) -> std::borrow::Cow<'a, Data> {
        match (object.get(self.name), &self.presence) {
            (Data::Null, Presence::Default(default)) => std::borrow::Cow::Owned(default()),
            (value, _) => std::borrow::Cow::Borrowed(value),
        }
    }

    /// Whether the engine must hide all of it, and not only some attributes inside.
    pub(crate) const fn is_wholly_sensitive(&self) -> bool {
        self.sensitive || self.shape.nesting().is_none() && self.shape.has_secrets()
    }

    /// Whether it may differ between two objects.
    pub(crate) fn differs(&self, before: &Data, after: &Data) -> bool {
        let (before, after) = (before.get(self.name), after.get(self.name));
        before != after && self.shape.canonical(before) != self.shape.canonical(after)
    }

    /// Whether it may differ between two objects in a way that no update can bring about.
    pub(crate) fn forces_replacement(&self, before: &Data, after: &Data) -> bool {
        self.identity(before.get(self.name)) != self.identity(after.get(self.name))
    }

    fn identity(&self, value: &Data) -> Option<Data> {
        if self.replace {
            Some(self.shape.canonical(value))
        } else {
            self.shape.can_replace().then(|| self.shape.identity(value))
        }
    }

    fn problems(&self, value: &Data) -> Vec<Error> {
        let inner = self.shape.problems(value);
        let is_left_out = value.is_null() && !matches!(self.presence, Presence::Required);
        if !inner.is_empty() || is_left_out || !value.is_wholly_known() {
            return inner;
        }
        Vec::from_iter((self.check)(value).err())
    }
}
