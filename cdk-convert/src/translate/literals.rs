//! Numbers, lists and objects.

use cdk_hcl::constant::integer;
use cdk_hcl::syntax::{Expr, Kind};
use cdk_hcl::{Checked, Location};

use super::Translator;
use super::types::{Place, Type};
use super::value::{Form, Value};
use crate::code::{Code, row};

/// A float holds any number of this many digits exactly enough to print it again.
const FLOAT_DIGITS: usize = 15;

/// An item of a list, with its comments.
pub(super) type Item<'a> = (Value<'a>, Vec<String>);

impl<'a> Translator<'a> {
    pub(super) fn number(&mut self, digits: &str, at: Location) -> Checked<Value<'a>> {
        let mantissa = digits.split(['e', 'E']).next().unwrap_or(digits).replace(['-', '.'], "");
        let is_exact = |float: &f64| {
            let is_short = mantissa.trim_matches('0').len() <= FLOAT_DIGITS;
            float.to_string() == digits
                || is_short && (float.is_normal() || mantissa.trim_matches('0').is_empty())
        };
        let code = match (digits.parse::<i128>(), digits.parse().ok().filter(is_exact)) {
            (Ok(whole), _) if i32::try_from(whole).is_ok() => whole.to_string(),
            (Ok(whole), _) => {
                format!("{whole}_{}", if i64::try_from(whole).is_ok() { "i64" } else { "i128" })
            }
            (_, Some(float)) => format!("{float:?}"),
            _ if self.in_constant => {
                return at.refuse(format!("Rust has no number type that holds {digits} exactly"));
            }
            _ => return Ok(self.raw(digits, &Type::Number)),
        };
        Ok(Value::new(code, Type::Number, Form::Plain))
    }

    /// `wanted` is the type of each item, if the list goes where that is known.
    pub(super) fn items(
        &mut self,
        items: &[Expr],
        at: Location,
        wanted: Option<&Type<'a>>,
    ) -> Checked<Vec<Item<'a>>> {
        let values = items.iter().map(|item| Ok((self.expr(item)?, self.comments(item.at, at))));
        Ok(fit(values.collect::<Checked<_>>()?, wanted))
    }

    pub(super) fn tuple(
        &mut self,
        items: &[Expr],
        at: Location,
        wanted: Option<&Type<'a>>,
    ) -> Checked<Value<'a>> {
        let values = self.items(items, at, wanted)?;
        // The items of a Rust array have one Rust type.
        let is_small =
            |item: &Expr| integer(item).is_some_and(|number| i32::try_from(number).is_ok());
        let is_text = |item: &Expr| matches!(item.kind, Kind::Text(_));
        let is_array =
            !items.is_empty() && (items.iter().all(is_small) || items.iter().all(is_text));
        if is_array && values.iter().all(|(value, _)| value.is_plain()) {
            let ty = values[0].0.ty.clone().list();
            return Ok(Value::new(
                list_code("[", &values, |value| value.code.clone()),
                ty,
                Form::Plain,
            ));
        }
        Ok(list(&values, is_typed))
    }

    pub(super) fn object(
        &mut self,
        entries: &[(Expr, Expr)],
        at: Location,
        wanted: Option<&Type<'a>>,
    ) -> Checked<Value<'a>> {
        let (mut keys, mut values) = (Vec::new(), Vec::new());
        for (key, value) in entries {
            keys.push(self.typed(key, &Type::String, Place::Operand)?.code);
            values.push((
                self.expr(value)?,
                self.comments(Location { last_line: value.at.last_line, ..key.at }, at),
            ));
        }
        let values = fit(values, wanted);
        let entries = |open, separator, code: fn(&Value<'a>) -> Code| {
            let entry = |(key, (value, comments)): (&Code, &Item<'a>)| {
                row![key.clone(), separator, code(value)].with_comments(comments.clone())
            };
            Code::list(open, keys.iter().zip(&values).map(entry), " }")
        };
        let content = entries("{ ", ": ", Value::content);
        Ok(match common_type(&values).filter(is_typed) {
            Some(item) => {
                let code = entries("map! { ", " => ", |value| value.code.clone());
                Value { in_object: Some(content), ..Value::call(code, item.map()) }
            }
            None => Value::object(content),
        })
    }
}

/// Casts the items to `wanted`, unless they have one type that does as well.
fn fit<'a>(items: Vec<Item<'a>>, wanted: Option<&Type<'a>>) -> Vec<Item<'a>> {
    let has_own_type =
        |wanted: &&Type<'a>| common_type(&items).is_some_and(|ty| ty.fits(wanted, Place::Argument));
    let is_castable = |wanted: &&Type<'a>| {
        items.iter().all(|(value, _)| value.ty == **wanted || !value.is_plain())
    };
    match wanted.filter(|wanted| !has_own_type(wanted)).filter(is_castable) {
        Some(wanted) => {
            items.into_iter().map(|(value, comments)| (value.cast_to(wanted), comments)).collect()
        }
        None => items,
    }
}

/// Whether a collection of this type is clearer in `list!` or `map!` than in `object!`.
fn is_typed(item: &Type<'_>) -> bool {
    match item {
        Type::Dynamic | Type::Map(_) => false,
        Type::List(inner) | Type::Set(inner) => is_typed(inner),
        _ => true,
    }
}

/// The type of the first item, if the others fit it as they are.
fn common_type<'a>(items: &[Item<'a>]) -> Option<Type<'a>> {
    let first = items.first().map_or(Type::Unchecked, |(value, _)| value.ty.clone());
    items.iter().all(|(value, _)| value.ty.fits(&first, Place::Operand)).then_some(first)
}

fn list_code<'a>(open: &str, items: &[Item<'a>], code: impl Fn(&Value<'a>) -> Code) -> Code {
    Code::list(
        open,
        items.iter().map(|(value, comments)| code(value).with_comments(comments.clone())),
        "]",
    )
}

/// A `list!` if the items have one type that `accepts`, and otherwise a dynamic list.
pub(super) fn list<'a>(items: &[Item<'a>], accepts: impl FnOnce(&Type<'a>) -> bool) -> Value<'a> {
    let content = list_code("[", items, Value::content);
    match common_type(items).filter(|ty| *ty != Type::Dynamic).filter(accepts) {
        Some(item) => {
            let code = list_code("list![", items, |value| value.code.clone());
            Value { in_object: Some(content), ..Value::call(code, item.list()) }
        }
        None => Value::object(content),
    }
}
