//! Making lists and maps, and taking items out of them.

use super::{Expr, IntoExpr, List, Map, Number, Ref, Set, Type, Value, with_typed_nulls};
use crate::model::term::Term;

/// A list of literals and expressions. The first item sets the type, and the others convert to it.
///
/// ```
/// # use cdk_core::prelude::*;
/// let names: Expr<List<String>> = list!["web", workspace()];
/// ```
#[macro_export]
macro_rules! list {
    () => { $crate::Expr::<$crate::List<$crate::Unchecked>>::list([$crate::Null; 0]) };
    ($first:expr $(, $rest:expr)* $(,)?) => {{
        let first = $crate::Expr::new(&$first);
        $crate::Expr::list([
            ::core::clone::Clone::clone(&first) $(, $crate::binding::like(&first, &$rest))*
        ])
    }};
}

/// A map of literals and expressions. The first value sets the type, and the others convert to it.
///
/// ```
/// # use cdk_core::prelude::*;
/// let tags: Expr<Map<String>> = map! { "Team" => "web", "Workspace" => workspace() };
/// ```
#[macro_export]
macro_rules! map {
    () => { $crate::Expr::<$crate::Map<$crate::Unchecked>>::from_entries([("", $crate::Null); 0]) };
    ($first_key:expr => $first:expr $(, $key:expr => $value:expr)* $(,)?) => {{
        let first = $crate::Expr::new(&$first);
        let entries = ::std::vec![
            ($crate::binding::text(&$first_key), $crate::Value::to_term(&first))
            $(, (
                $crate::binding::text(&$key),
                $crate::Value::to_term(&$crate::binding::like(&first, &$value)),
            ))*
        ];
        $crate::binding::map_like(&first, entries)
    }};
}

impl<T: Type> Expr<List<T>> {
    /// A list of the items of a Rust iterator.
    pub fn list(items: impl IntoIterator<Item: Value<Ty = T>>) -> Self {
        Self::wrap(Term::list(items.into_iter().map(|item| item.to_term()).collect()))
    }

    /// The item at `index`, counted from 0.
    pub fn at(&self, index: impl IntoExpr<Number>) -> T::Ref {
        Ref::from_term(self.term.index(index.to_term()))
    }

    /// The items for which `keep` is true.
    pub fn filter<B: IntoExpr<bool>>(&self, keep: impl FnOnce(T::Ref) -> B) -> Self {
        self.entries().filter(|each| keep(each.value)).to_list(|each| each.value)
    }

    /// The distinct items.
    pub fn to_set(&self) -> Expr<Set<T>> {
        Expr::wrap(with_typed_nulls(self).converted("toset"))
    }
}

impl<T: Type> Expr<Set<T>> {
    /// The item at `index` in Terraform's order for sets, which sorts strings and numbers.
    pub fn at(&self, index: impl IntoExpr<Number>) -> T::Ref {
        self.to_list().at(index)
    }

    /// The items for which `keep` is true.
    pub fn filter<B: IntoExpr<bool>>(&self, keep: impl FnOnce(T::Ref) -> B) -> Self {
        self.entries().filter(|each| keep(each.value)).to_list(|each| each.value).to_set()
    }

    /// The items in Terraform's order for sets.
    pub fn to_list(&self) -> Expr<List<T>> {
        Expr::wrap(self.term.clone().converted("tolist"))
    }
}

impl<T: Type> Expr<Map<T>> {
    /// A map of the pairs of a Rust iterator.
    pub fn from_entries(
        entries: impl IntoIterator<Item = (impl IntoExpr<String>, impl Value<Ty = T>)>,
    ) -> Self {
        Self::wrap(Term::object(
            entries
                .into_iter()
                .map(|(key, value)| (key.into_expr().term, value.to_term()))
                .collect(),
        ))
    }

    /// The item under `key`, which must be there.
    pub fn at(&self, key: impl IntoExpr<String>) -> T::Ref {
        Ref::from_term(self.term.index(key.into_expr().term))
    }

    /// The entries whose item makes `keep` true.
    pub fn filter<B: IntoExpr<bool>>(&self, keep: impl FnOnce(T::Ref) -> B) -> Self {
        self.entries().filter(|each| keep(each.value)).to_map(|each| (each.key, each.value))
    }

    /// A map with the same keys and new items.
    pub fn map_values<V: Value>(&self, item: impl FnOnce(T::Ref) -> V) -> Expr<Map<V::Ty>> {
        self.entries().to_map(|each| (each.key, item(each.value)))
    }
}
