//! Type constraints, as a `variable` block declares them.

use cdk_project::Problem;

use super::{Constraint, Field, OptionalValue, Type};
use crate::address::is_identifier;
use crate::model::term::Term;
use crate::render;

/// No real type is this deep; one that contains itself is.
const MAX_TYPE_DEPTH: usize = 64;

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
                    "the type contains itself, or is deeper than the limit of {MAX_TYPE_DEPTH} \
                     levels"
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
                let is_for = |field: &Field| field.name == "for";
                cdk_project::ordered::sort_by(&mut fields, |a, b| is_for(a).cmp(&is_for(b)));
                format!(
                    "object({{ {} }})",
                    fields.into_iter().map(field).collect::<Result<Vec<_>, _>>()?.join(", ")
                )
            }
        })
    }
}
