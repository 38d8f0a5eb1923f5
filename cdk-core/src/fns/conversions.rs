//! Functions that change a value's type or its marks, or catch its failure.

use super::{Mapping, Sequence, fixed, variadic};
use crate::expr::{Dynamic, Expr, List, Map, Number, Set, Type, Value, with_typed_nulls};
use crate::model::term::{Kind, Term};

functions! {
    /// Whether the expression can be evaluated without an error.
    can(expression: Dynamic) -> bool;
    /// Whether the value is marked as sensitive.
    issensitive(value: Dynamic) -> bool;
    /// The strings `"true"` and `"false"` as booleans.
    tobool(value: Dynamic) -> bool;
    /// A string of digits as a number.
    tonumber(value: Dynamic) -> Number;
    /// A number or a boolean as a string.
    tostring(value: Dynamic) -> String;
}

/// The items as a list.
pub fn tolist<S: Sequence>(items: impl Value<Ty = S>) -> Expr<List<S::Item>> {
    fixed("tolist", [with_typed_nulls(items)])
}

/// The distinct items.
pub fn toset<S: Sequence>(items: impl Value<Ty = S>) -> Expr<Set<S::Item>> {
    fixed("toset", [with_typed_nulls(items)])
}

/// The entries as a map, whose items all get one type.
pub fn tomap<M: Mapping>(entries: impl Value<Ty = M>) -> Expr<Map<M::Item>> {
    fixed("tomap", [with_typed_nulls(entries)])
}

/// The value, checked against the type `T` and converted to it, as a variable's would be. Terraform
/// only.
pub fn convert<T: Value>(value: impl Value) -> <T::Ty as Type>::Ref {
    let constraint = T::Ty::constraint().to_code();
    let constraint =
        constraint.map_or_else(|problem| Term::new(Kind::Invalid(Box::new(problem))), Term::symbol);
    fixed("convert", [value.to_term(), constraint])
}

/// The value, hidden in plans and outputs.
pub fn sensitive<T: Type>(value: impl Value<Ty = T>) -> T::Ref {
    fixed("sensitive", [value.to_term()])
}

/// The value, no longer hidden.
pub fn nonsensitive<T: Type>(value: impl Value<Ty = T>) -> T::Ref {
    fixed("nonsensitive", [value.to_term()])
}

/// The value, with null in place of each ephemeral part.
pub fn ephemeralasnull<T: Type>(value: impl Value<Ty = T>) -> T::Ref {
    fixed("ephemeralasnull", [value.to_term()])
}

/// `try`: the first of `attempts` that can be evaluated without an error. For two, there is
/// [`Expr::or_on_error`].
pub fn try_<S: Sequence>(attempts: impl Value<Ty = S>) -> <S::Item as Type>::Ref {
    let attempts = attempts.to_term();
    if matches!(attempts.kind(), Some(Kind::List(_))) {
        return variadic("try", attempts);
    }
    let cause = "`try_` was given one list, which fails as a whole if any attempt in it does";
    fixed(
        "try",
        [Term::invalid(cause, "write the attempts out: `fns::try_(list![first, second])`")],
    )
}
