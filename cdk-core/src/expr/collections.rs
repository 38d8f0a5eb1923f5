//! Making lists and maps, and taking items out of them.

use super::{Expr, IntoExpr, List, Map, Number, Ref, Set, Type, Value, with_typed_nulls};
use crate::model::term::Term;

/// A list of literals and expressions. The first item sets the type, and the others convert to it.
/// Among the first 32, text makes a run of numbers, or one of booleans, before it text too.
///
/// ```
/// # use cdk_core::prelude::*;
/// let names: Expr<List<String>> = list!["web", workspace()];
/// ```
#[macro_export]
macro_rules! list {
    () => { $crate::Expr::<$crate::List<$crate::Unchecked>>::list([$crate::Null; 0]) };
    ($($item:expr),+ $(,)?) => { $crate::binding::list_of!(($crate::binding) $(($item))+) };
}

/// A map of literals and expressions. Its values get their type as those of [`list!`] do.
///
/// ```
/// # use cdk_core::prelude::*;
/// let tags: Expr<Map<String>> = map! { "Team" => "web", "Workspace" => workspace() };
/// ```
#[macro_export]
macro_rules! map {
    () => { $crate::Expr::<$crate::Map<$crate::Unchecked>>::from_entries([("", $crate::Null); 0]) };
    ($($key:expr => $value:expr),+ $(,)?) => {
        $crate::binding::map_of!(($crate::binding) $((($key) ($value)))+)
    };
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::prelude::*;
    use crate::testing;

    #[test]
    fn text_makes_the_numbers_before_it_text_and_a_long_list_keeps_its_order() {
        let (stack, size) = (testing::stack(), String::from("512Mi"));
        let limits: Expr<Map<String>> =
            map! { "cpu" => 1, "gpu" => Null, "memory" => size, "pods" => 2 };
        stack.output("limits", limits);
        stack.output("flags", list![true, "auto"]);
        #[rustfmt::skip]
        stack.output("long", list![
            "0", 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23,
            24, 25, 26, 27, 28, 29, 30, 31, 32, 33,
        ]);
        let synthesized = testing::synth(&stack);
        let value = |name: &str| &synthesized.json()["output"][name]["value"];
        assert_eq!(
            *value("limits"),
            json!({ "cpu": "1", "gpu": null, "memory": "512Mi", "pods": "2" })
        );
        assert_eq!(*value("flags"), json!(["true", "auto"]));
        assert_eq!(*value("long"), json!(Vec::from_iter((0..34).map(|n| n.to_string()))));
    }

    #[test]
    fn a_number_literal_keeps_its_value() {
        let (stack, parts) = (testing::stack(), 7_u8);
        stack.output("list", list![-16, 1.5, 5_000_000_000, 0x10, 1e3, 2_u8, parts]);
        stack.output("map", map! { "a" => [80, 443], "b" => [1, parts] });
        stack.output("object", object!({ "a": [-1, { "b": parts }], "c": u64::MAX, "d": [] }));
        let synthesized = testing::synth(&stack);
        let value = |name: &str| &synthesized.json()["output"][name]["value"];
        assert_eq!(*value("list"), json!([-16, 1.5, 5_000_000_000_i64, 16, 1000, 2, 7]));
        assert_eq!(*value("map"), json!({ "a": [80, 443], "b": [1, 7] }));
        assert_eq!(*value("object"), json!({ "a": [-1, { "b": 7 }], "c": u64::MAX, "d": [] }));
    }
}
