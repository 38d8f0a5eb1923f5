//! Gives the nulls in a literal their type, where Terraform needs one type for several values.
//!
//! Terraform finds no common type for `{ ports = null }` and `{ ports = [80] }`, so a conditional
//! or a set of two values of one Rust struct would fail. A null beside a string, a number or a
//! boolean does no harm.

use super::{Constraint, Type, Value};
use crate::model::term::{Kind, Term};

/// Deeper than this, the type contains itself, or is too large to be worth writing out.
const MAX_SAMPLE_DEPTH: u8 = 8;

/// `value`, with a type for each null in it that stands for a collection or an object.
pub(crate) fn with_typed_nulls<T: Type>(value: impl Value<Ty = T>) -> Term {
    let term = value.to_term();
    retyped(&term, &T::constraint()).unwrap_or(term)
}

/// `None` if nothing inside `term` changes.
fn retyped(term: &Term, constraint: &Constraint) -> Option<Term> {
    let mut changed = false;
    let mut part = |term: &Term, constraint: Option<fn() -> Constraint>| {
        let new = constraint.map(|of| of()).filter(|of| !of.is_primitive_or_any()).and_then(|of| {
            match term {
                Term::Null => {
                    Some(Term::conditional(Term::Bool(true), Term::Null, sample(&of, 0)?))
                }
                _ => retyped(term, &of),
            }
        });
        changed |= new.is_some();
        new.unwrap_or_else(|| term.clone())
    };
    let kind = match (term.kind()?, constraint) {
        (Kind::List(items), Constraint::List(item)) => {
            Kind::List(items.iter().map(|it| part(it, Some(*item))).collect())
        }
        (Kind::List(items), Constraint::Tuple(types)) => Kind::List(
            items
                .iter()
                .enumerate()
                .map(|(index, it)| part(it, types.get(index).copied()))
                .collect(),
        ),
        (Kind::Object(entries), _) => {
            let type_under = |key: &Term| match constraint {
                Constraint::Map(item) => Some(*item),
                Constraint::Object(fields) => {
                    Some(fields.iter().find(|it| Some(it.name) == key.as_text())?.constraint)
                }
                _ => None,
            };
            Kind::Object(
                entries
                    .iter()
                    .map(|(key, value)| (key.clone(), part(value, type_under(key))))
                    .collect(),
            )
        }
        _ => return None,
    };
    changed.then(|| Term::new(kind))
}

/// Some value of exactly this type, if the type is fully known.
fn sample(constraint: &Constraint, depth: u8) -> Option<Term> {
    let inner =
        |of: fn() -> Constraint| (depth < MAX_SAMPLE_DEPTH).then(|| sample(&of(), depth + 1))?;
    Some(match constraint {
        Constraint::String | Constraint::OneOf(_) => Term::text(""),
        Constraint::Number => Term::Int(0),
        Constraint::Bool => Term::Bool(false),
        Constraint::Any | Constraint::Generated => return None,
        Constraint::List(item) => Term::list(vec![inner(*item)?]).converted("tolist"),
        Constraint::Set(item) => Term::list(vec![inner(*item)?]).converted("toset"),
        Constraint::Map(item) => {
            Term::object(vec![(Term::text("key"), inner(*item)?)]).converted("tomap")
        }
        Constraint::Tuple(items) => {
            Term::list(items.iter().map(|item| inner(*item)).collect::<Option<_>>()?)
        }
        Constraint::Object(fields) => Term::object(
            fields
                .iter()
                .map(|field| Some((Term::text(field.name), inner(field.constraint)?)))
                .collect::<Option<_>>()?,
        ),
    })
}
