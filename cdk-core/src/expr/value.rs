//! Rust values as Terraform values.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::{Dynamic, Expr, Fits, List, Map, Number, Set, Type, Unchecked, Value, convert};
use crate::model::term::{Kind, MAX_DEPTH, Term};
use crate::render;

/// A literal or an expression that can be used where Terraform wants a `T`.
///
/// A construct takes `impl IntoExpr<String>` to accept both.
#[diagnostic::on_unimplemented(
    message = "expected a Terraform `{T}`, found `{Self}`",
    label = "this does not convert to `{T}`",
    note = "if it is a handle, pass one of its attributes, such as `.id()`",
    note = "an iterator becomes a list with `Expr::list(..)`, and a map with `Expr::from_entries(..)`",
    note = "only optional arguments take an `Option`"
)]
pub trait IntoExpr<T>: Value<Ty: Fits<T>> + Sized {
    /// The value as an expression of exactly the type `T`.
    fn into_expr(self) -> Expr<T> {
        Expr::wrap(convert::<Self::Ty, T>(self.to_term()))
    }
}

impl<T, V: Value<Ty: Fits<T>>> IntoExpr<T> for V {}

/// A [`Value`], or an `Option` of one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a Terraform value",
    note = "an iterator becomes one with `Expr::list(..)`, and a struct or an enum with \
            `#[derive(Value)]`"
)]
pub trait OptionalValue {
    /// The Terraform type of the value, if there is one.
    type Ty: Type;

    #[doc(hidden)]
    const OPTIONAL: bool;

    #[doc(hidden)]
    fn to_optional_term(&self) -> Option<Term>;
}

#[diagnostic::do_not_recommend]
impl<V: Value> OptionalValue for V {
    type Ty = V::Ty;
    const OPTIONAL: bool = false;

    fn to_optional_term(&self) -> Option<Term> {
        Some(self.to_term())
    }
}

macro_rules! options {
    ($($option:ty),*) => {$(
        impl<V: Value> OptionalValue for $option {
            type Ty = V::Ty;
            const OPTIONAL: bool = true;

            fn to_optional_term(&self) -> Option<Term> {
                self.as_ref().map(V::to_term)
            }
        }
    )*};
}

options!(Option<V>, &Option<V>);

/// What an optional argument takes: all that [`IntoExpr`] does, or an `Option` of it. `None` leaves
/// the argument out.
#[diagnostic::on_unimplemented(
    message = "expected a Terraform `{T}`, found `{Self}`",
    label = "this does not convert to `{T}`",
    note = "if it is a handle, pass one of its attributes, such as `.id()`",
    note = "an iterator becomes a list with `Expr::list(..)`, and a map with `Expr::from_entries(..)`",
    note = "a map is written `map! {{ key => value }}`"
)]
pub trait IntoOptional<T>: OptionalValue<Ty: Fits<T>> {}

impl<T, V: OptionalValue<Ty: Fits<T>>> IntoOptional<T> for V {}

/// Terraform's `null`, which fits every type.
#[derive(Debug, Clone, Copy)]
pub struct Null;

mod sealed {
    pub trait Numeric {
        fn to_number(&self) -> super::Term;
    }

    /// Implemented for `(N,)` where `N` is numeric. Unlike `Numeric`, no other crate could
    /// implement it for a reference, which proves that the impls of `Value` for numbers and for
    /// references do not overlap.
    pub trait NumericTuple {}
}

// One impl for all numbers lets the compiler see that the literal `5` is a `Number` before it has
// chosen between `i32` and `u8`, so that `stack.local("n", 5).gt(3)` compiles.
#[diagnostic::do_not_recommend]
impl<N: sealed::Numeric> Value for N
where
    (N,): sealed::NumericTuple,
{
    type Ty = Number;

    fn to_term(&self) -> Term {
        self.to_number()
    }
}

macro_rules! numbers {
    ($($($number:ty)* => |$value:ident| $term:expr;)*) => {$($(
        impl sealed::NumericTuple for ($number,) {}

        impl sealed::Numeric for $number {
            fn to_number(&self) -> Term {
                let $value = *self;
                $term
            }
        }
    )*)*};
}

numbers! {
    i8 i16 i32 u8 u16 u32 => |number| Term::Int(number.into());
    i64 => |number| Term::Int(number);
    isize usize u64 i128 u128 =>
        |number| number.try_into().map_or_else(|_| digits(number), Term::Int);
    f32 f64 => |number| if number.is_finite() {
        digits(number)
    } else {
        let cause = format!("{number} is not a number that Terraform can hold");
        Term::invalid(cause, "pass a finite number")
    };
}

fn digits(number: impl ToString) -> Term {
    Term::new(Kind::Number(number.to_string().into()))
}

macro_rules! values {
    ($([$($generics:tt)*] $rust:ty => $terraform:ty, |$value:pat_param| $term:expr;)*) => {$(
        impl<$($generics)*> Value for $rust {
            type Ty = $terraform;

            fn to_term(&self) -> Term {
                let $value = self;
                $term
            }
        }
    )*};
}

values! {
    [] Null => Unchecked, |_| Term::Null;
    [] bool => bool, |flag| Term::Bool(*flag);
    [] str => String, |text| Term::text(text);
    [] String => String, |text| Term::text(text);
    [] Cow<'_, str> => String, |text| Term::text(text);
    [] char => String, |letter| Term::text(&letter.to_string());
    [] IpAddr => String, |address| Term::text(&address.to_string());
    [] Ipv4Addr => String, |address| Term::text(&address.to_string());
    [] Ipv6Addr => String, |address| Term::text(&address.to_string());
    [] serde_json::Value => Dynamic, |json| from_json(json, 0);
    [T: Type] Expr<T> => T, |expr| expr.term.clone();
    [V: Value + ?Sized] &V => V::Ty, |value| V::to_term(value);
    [V: Value] [V] => List<V::Ty>, |items| Term::list(items.iter().map(V::to_term).collect());
    [V: Value, const N: usize] [V; N] => List<V::Ty>, |items| items.as_slice().to_term();
    [V: Value] Vec<V> => List<V::Ty>, |items| items.as_slice().to_term();
    [V: Value] BTreeSet<V> => Set<V::Ty>, |items| set(items.iter().map(V::to_term).collect());
    [V: Value, S] HashSet<V, S> => Set<V::Ty>, |items| set(items.iter().map(V::to_term).collect());
    [K: IntoExpr<String>, V: Value] BTreeMap<K, V> => Map<V::Ty>,
        |entries| Expr::from_entries(entries).term;
    [K: IntoExpr<String>, V: Value, S] HashMap<K, V, S> => Map<V::Ty>,
        |entries| Expr::from_entries(entries).term;
}

/// Sorted, because the order of a `HashSet` changes from run to run.
fn set(items: Vec<Term>) -> Term {
    let mut items = Vec::from_iter(items.into_iter().map(|it| (render::constant(&it).ok(), it)));
    cdk_project::ordered::sort_by(&mut items, |a, b| a.0.cmp(&b.0));
    Term::list(items.into_iter().map(|(_, item)| item).collect()).converted("toset")
}

fn from_json(json: &serde_json::Value, depth: u16) -> Term {
    use serde_json::Value as Json;
    // What lies deeper is refused anyway, by the levels above it.
    let inner = |json| if depth > MAX_DEPTH { Term::Null } else { from_json(json, depth + 1) };
    match json {
        Json::Null => Term::Null,
        Json::Bool(flag) => Term::Bool(*flag),
        Json::Number(number) => number.as_i64().map_or_else(|| digits(number), Term::Int),
        Json::String(text) => Term::text(text),
        Json::Array(items) => Term::list(items.iter().map(inner).collect()),
        Json::Object(entries) => Term::object(
            entries.iter().map(|(key, value)| (Term::text(key), inner(value))).collect(),
        ),
    }
}

#[cfg(test)]
mod tests {
    use crate::prelude::*;
    use crate::testing::support::{assert_mentions, faults};

    #[test]
    fn what_terraform_cannot_hold_is_a_fault() {
        let message = faults(|stack| {
            stack.output("nan", f64::NAN);
            stack.output("twice", map! { "a" => 1, "a" => 2 });
            crate::untyped::module("git::https://example.com/${x}").add_to(stack, "module");
        });
        assert_mentions(
            &message,
            &["3 faults", "NaN is not a number", "the key \"a\" twice", "one engine reads as text"],
        );
    }
}
