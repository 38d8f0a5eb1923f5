//! Type constraints, as a `variable` block declares them.

use super::render::{self, is_identifier};
use super::{OptionalValue, Term, Type};
use crate::error::Problem;

/// No real type is this deep; one that contains itself is.
const MAX_TYPE_DEPTH: usize = 64;

/// A type, described at run time. Its parts are functions, since a Rust type may contain itself.
#[allow(missing_docs)]
pub enum Constraint {
    String,
    Number,
    Bool,
    Any,
    /// An object type of some bindings, whose attributes are not known at run time.
    Generated,
    /// A string with a fixed choice of values.
    OneOf(&'static [&'static str]),
    List(fn() -> Constraint),
    Set(fn() -> Constraint),
    Map(fn() -> Constraint),
    Tuple(Vec<fn() -> Constraint>),
    Object(Vec<Field>),
}

/// An attribute of an object type.
pub struct Field {
    pub(crate) name: &'static str,
    pub(crate) constraint: fn() -> Constraint,
    optional: bool,
    default: Option<Term>,
}

impl Field {
    /// The attribute for a Rust field of type `T`.
    pub fn of<T: OptionalValue>(name: &'static str, default: Option<Term>) -> Self {
        Self {
            name,
            constraint: T::Ty::constraint,
            optional: T::OPTIONAL || default.is_some(),
            default,
        }
    }
}

impl Constraint {
    pub(crate) fn is_primitive_or_any(&self) -> bool {
        matches!(self, Self::String | Self::Number | Self::Bool | Self::OneOf(_) | Self::Any)
    }

    /// The constraint in Terraform's syntax.
    pub(crate) fn to_code(&self) -> Result<String, Problem> {
        self.code_at(0)
    }

    fn code_at(&self, depth: usize) -> Result<String, Problem> {
        if depth > MAX_TYPE_DEPTH {
            return Err(Problem::new(
                format!(
                    "the type contains itself, or is deeper than the limit of {MAX_TYPE_DEPTH} levels"
                ),
                "Terraform has no recursive types: make the inner field an `Expr<Dynamic>`",
            ));
        }
        let inner = |constraint: &fn() -> Self| constraint().code_at(depth + 1);
        let field = |field: &Field| {
            let (name, code) = (field.name, inner(&field.constraint)?);
            if !is_identifier(name) {
                return Err(Problem::new(
                    format!("{name:?} cannot name an attribute in a variable's type"),
                    "use letters, digits, `_` and `-`, or a map",
                ));
            }
            Ok(match &field.default {
                Some(default) => {
                    format!("{name} = optional({code}, {})", render::constant(default)?)
                }
                None if field.optional => format!("{name} = optional({code})"),
                None => format!("{name} = {code}"),
            })
        };
        Ok(match self {
            Self::String | Self::OneOf(_) => "string".into(),
            Self::Number => "number".into(),
            Self::Bool => "bool".into(),
            Self::Any | Self::Generated => "any".into(),
            Self::List(item) => format!("list({})", inner(item)?),
            Self::Set(item) => format!("set({})", inner(item)?),
            Self::Map(item) => format!("map({})", inner(item)?),
            Self::Tuple(items) => {
                format!(
                    "tuple([{}])",
                    items.iter().map(inner).collect::<Result<Vec<_>, _>>()?.join(", ")
                )
            }
            Self::Object(fields) if fields.is_empty() => "object({})".into(),
            Self::Object(fields) => {
                let mut fields: Vec<&Field> = fields.iter().collect();
                // A leading `for` would start a `for` expression.
                fields.sort_by_key(|field| field.name == "for");
                format!(
                    "object({{ {} }})",
                    fields.into_iter().map(field).collect::<Result<Vec<_>, _>>()?.join(", ")
                )
            }
        })
    }
}
