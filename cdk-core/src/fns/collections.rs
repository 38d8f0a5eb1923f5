//! Functions of lists, sets and maps.

use super::kinds::{each_indexed, indexed};
use super::{Factors, HasLength, Mapping, Sequence, fixed, variadic};
use crate::expr::{
    Collection, Expr, Fits, IntoExpr, List, Map, Number, Set, Type, Value, comparable,
    with_typed_nulls,
};
use crate::model::term::Term;

/// One item of the collection `C`.
type Item<C> = <<C as Collection>::Item as Type>::Ref;

/// The type of the items of the items of `C`.
type Inner<C> = <<C as Collection>::Item as Collection>::Item;

functions! {
    /// Whether no item is false.
    alltrue(list: List<bool>) -> bool;
    /// Whether some item is true.
    anytrue(list: List<bool>) -> bool;
    /// The items that are neither empty nor null.
    compact(list: List<String>) -> List<String>;
    /// The items in the order of their code points.
    sort(list: List<String>) -> List<String>;
    /// For each string in the map's lists, the keys under which it is listed.
    transpose(map: Map<List<String>>) -> Map<List<String>>;
}

/// The number of items, or of the characters of a string.
pub fn length(value: impl Value<Ty: HasLength>) -> Expr<Number> {
    fixed("length", [value.to_term()])
}

/// The items in runs of `size`. The last run may be shorter.
pub fn chunklist<S: Sequence>(
    list: impl Value<Ty = S>,
    size: impl IntoExpr<Number>,
) -> Expr<List<List<S::Item>>> {
    fixed("chunklist", [with_typed_nulls(list), size.to_term()])
}

/// The first of `values` that is neither null nor an empty string.
pub fn coalesce<S: Sequence>(values: impl Value<Ty = S>) -> Item<S> {
    variadic("coalesce", with_typed_nulls(values))
}

/// The first of `lists` that is not empty.
pub fn coalescelist<S: Sequence<Item: Sequence>>(
    lists: impl Value<Ty = S>,
) -> Expr<List<Inner<S>>> {
    variadic("coalescelist", each_indexed::<S::Item>(lists.to_term()))
}

/// The items of all `lists`, in order.
pub fn concat<S: Sequence<Item: Sequence>>(lists: impl Value<Ty = S>) -> Expr<List<Inner<S>>> {
    variadic("concat", each_indexed::<S::Item>(lists.to_term()))
}

/// Whether an item equals `value`, as [`Expr::eq`] sees it.
pub fn contains<S: Sequence>(
    list: impl Value<Ty = S>,
    value: impl IntoExpr<S::Item>,
) -> Expr<bool> {
    fixed("contains", search::<S::Item>(list.to_term(), value.into_expr().term))
}

/// The index of the first item that equals `value`, as [`Expr::eq`] sees it. There must be one.
pub fn index<S: Sequence>(list: impl Value<Ty = S>, value: impl IntoExpr<S::Item>) -> Expr<Number> {
    fixed("index", search::<S::Item>(indexed::<S>(list.to_term()), value.into_expr().term))
}

fn search<T: Type>(list: Term, value: Term) -> [Term; 2] {
    match comparable::<T>() {
        Some(convert) => [list.map_items(convert), convert(value)],
        None => [list, value],
    }
}

/// The first of each group of equal items.
pub fn distinct<S: Sequence>(list: impl Value<Ty = S>) -> Expr<List<S::Item>> {
    fixed("distinct", [with_typed_nulls(list)])
}

/// The item at `index`, which wraps around at the end.
pub fn element<S: Sequence>(list: impl Value<Ty = S>, index: impl IntoExpr<Number>) -> Item<S> {
    fixed("element", [indexed::<S>(list.to_term()), index.to_term()])
}

/// The items, with each list, set or tuple among them replaced by its own items, at any depth.
pub fn flatten<S: Sequence>(list: impl Value<Ty = S>) -> Expr<List<S::Leaf>> {
    fixed("flatten", [list.to_term()])
}

/// The keys, sorted.
pub fn keys(map: impl Value<Ty: Mapping>) -> Expr<List<String>> {
    fixed("keys", [map.to_term()])
}

/// The items, in the order of their keys.
pub fn values<M: Mapping>(map: impl Value<Ty = M>) -> Expr<List<M::Item>> {
    fixed("values", [map.to_term()])
}

/// The item under `key`, or `default` if there is none.
pub fn lookup<M: Mapping>(
    map: impl Value<Ty = M>,
    key: impl IntoExpr<String>,
    default: impl IntoExpr<M::Item>,
) -> Item<M> {
    fixed("lookup", [map.to_term(), key.into_expr().term, default.into_expr().term])
}

/// Each of `values` whose counterpart in `keys` is in `wanted`.
pub fn matchkeys<S: Sequence, K: Sequence>(
    values: impl Value<Ty = S>,
    keys: impl Value<Ty = K>,
    wanted: impl Value<Ty: Sequence<Item: Fits<K::Item>>>,
) -> Expr<List<S::Item>> {
    fixed("matchkeys", [with_typed_nulls(values), keys.to_term(), wanted.to_term()])
}

/// The entries of all `maps`. Where a key repeats, the last one wins.
pub fn merge<S: Sequence<Item: Mapping>>(maps: impl Value<Ty = S>) -> Expr<Map<Inner<S>>> {
    variadic("merge", maps.to_term())
}

/// The only item, or null if there is none.
pub fn one<S: Sequence>(list: impl Value<Ty = S>) -> Item<S> {
    fixed("one", [list.to_term()])
}

/// The items, last first.
pub fn reverse<S: Sequence>(list: impl Value<Ty = S>) -> Expr<List<S::Item>> {
    fixed("reverse", [list.to_term()])
}

/// The items that are in all of `sets`.
pub fn setintersection<S: Sequence<Item: Sequence>>(
    sets: impl Value<Ty = S>,
) -> Expr<Set<Inner<S>>> {
    variadic("setintersection", with_typed_nulls(sets))
}

/// The items that are in any of `sets`.
pub fn setunion<S: Sequence<Item: Sequence>>(sets: impl Value<Ty = S>) -> Expr<Set<Inner<S>>> {
    variadic("setunion", with_typed_nulls(sets))
}

/// The items of `set` that are not in `unwanted`.
pub fn setsubtract<S: Sequence>(
    set: impl Value<Ty = S>,
    unwanted: impl Value<Ty: Sequence<Item = S::Item>>,
) -> Expr<Set<S::Item>> {
    fixed("setsubtract", [with_typed_nulls(set), with_typed_nulls(unwanted)])
}

/// Every way to take one item from each of `factors`. A tuple of factors gives tuples.
pub fn setproduct<F: Factors>(factors: impl Value<Ty = F>) -> Expr<List<F::Combination>> {
    variadic("setproduct", F::each_indexed(factors.to_term()))
}

/// The items from the index `start` up to, and without, the index `end`.
pub fn slice<S: Sequence>(
    list: impl Value<Ty = S>,
    start: impl IntoExpr<Number>,
    end: impl IntoExpr<Number>,
) -> Expr<List<S::Item>> {
    fixed("slice", [indexed::<S>(list.to_term()), start.to_term(), end.to_term()])
}

/// A map of each key to the value at the same index.
pub fn zipmap<S: Sequence>(
    keys: impl IntoExpr<List<String>>,
    values: impl Value<Ty = S>,
) -> Expr<Map<S::Item>> {
    fixed("zipmap", [keys.into_expr().term, indexed::<S>(values.to_term())])
}
