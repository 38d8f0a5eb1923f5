//! Type constraints, such as `list(object({ port = optional(number, 80) }))`.

use cdk_project::Problem;

use crate::syntax::{Expr, Kind};
use crate::{Checked, Fault, Location};

/// The `type` of a variable or an output.
#[derive(Debug, Clone)]
#[allow(missing_docs, reason = "each is the type of that name")]
pub enum Constraint<'a> {
    String,
    Number,
    Bool,
    Any,
    List(Box<Self>),
    Set(Box<Self>),
    Map(Box<Self>),
    /// The items, and where their brackets are.
    Tuple(Vec<Self>, Location),
    /// The attributes in the order in which they are written, and where their braces are.
    Object(Vec<ObjectAttribute<'a>>, Location),
}

/// One attribute of an object type.
#[derive(Debug, Clone)]
pub struct ObjectAttribute<'a> {
    /// Its name.
    pub name: &'a str,
    /// Its type.
    pub constraint: Constraint<'a>,
    /// Whether it is declared with `optional(..)`.
    pub is_optional: bool,
    /// Its value when it is left out, unless that is null.
    pub default: Option<&'a Expr>,
    /// Where it is declared.
    pub at: Location,
}

impl<'a> Constraint<'a> {
    /// The constraint that `code` spells.
    pub fn parse(code: &'a Expr) -> Checked<Self> {
        let boxed = |item| Self::parse(item).map(Box::new);
        Ok(match as_call(code) {
            ("string", []) => Self::String,
            ("number", []) => Self::Number,
            ("bool", []) => Self::Bool,
            ("any", []) => Self::Any,
            ("list", []) => Self::List(Box::new(Self::Any)),
            ("map", []) => Self::Map(Box::new(Self::Any)),
            ("list", [item]) => Self::List(boxed(item)?),
            ("set", [item]) => Self::Set(boxed(item)?),
            ("map", [item]) => Self::Map(boxed(item)?),
            ("tuple", [Expr { kind: Kind::Tuple(items), at }]) => {
                Self::Tuple(items.iter().map(Self::parse).collect::<Checked<_>>()?, *at)
            }
            ("object", [Expr { kind: Kind::Object(entries), at }]) => {
                Self::Object(entries.iter().map(attribute).collect::<Checked<_>>()?, *at)
            }
            _ => {
                let fix = "write `string`, `number`, `bool`, `any`, `list(..)`, `set(..)`, \
                           `map(..)`, `tuple([..])` or `object({..})`";
                let problem = Problem::new(format!("`{code}` is not a type constraint"), fix);
                return Err(Fault { at: code.at, problem });
            }
        })
    }
}

fn attribute((key, code): &(Expr, Expr)) -> Checked<ObjectAttribute<'_>> {
    let name = key.as_keyword().ok_or_else(|| key.at.fault("an attribute needs a bare name"))?;
    let (inner, is_optional, default) = match as_call(code) {
        ("optional", [inner] | [inner, Expr { kind: Kind::Null, .. }]) => (inner, true, None),
        ("optional", [inner, default]) => (inner, true, Some(default)),
        _ => (code, false, None),
    };
    let at = Location { last_line: code.at.last_line, ..key.at };
    Ok(ObjectAttribute { name, constraint: Constraint::parse(inner)?, is_optional, default, at })
}

/// A keyword, or a call and its arguments.
fn as_call(expr: &Expr) -> (&str, &[Expr]) {
    match &expr.kind {
        Kind::Reference(keyword, steps) if steps.is_empty() => (keyword, &[]),
        Kind::Call(call) => (&call.name, &call.arguments),
        _ => ("", &[]),
    }
}
