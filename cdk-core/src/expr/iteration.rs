//! `for` expressions and splats.

use super::{Dynamic, Expr, IntoExpr, List, Map, Number, Ref, Set, Type, Value};
use crate::model::term::{Binder, For, ForResult, Kind, Term};

/// A type that Terraform can loop over.
#[diagnostic::on_unimplemented(message = "Terraform cannot loop over a `{Self}`")]
pub trait Collection: Type {
    /// A list's index, a map's key, or a set's item once more.
    type Key: Type;
    /// The items.
    type Item: Type;
}

impl<T: Type> Collection for List<T> {
    type Key = Number;
    type Item = T;
}

impl<T: Type> Collection for Set<T> {
    type Key = T;
    type Item = T;
}

impl<T: Type> Collection for Map<T> {
    type Key = String;
    type Item = T;
}

impl Collection for Dynamic {
    type Key = Dynamic;
    type Item = Dynamic;
}

type Item<C> = <<C as Collection>::Item as Type>::Ref;

/// The variables of a loop that Terraform runs over a `C`. They are valid only inside that loop.
pub struct Each<C: Collection> {
    /// A list's index, a map's key, or a set's item once more.
    pub key: <C::Key as Type>::Ref,
    /// The item.
    pub value: Item<C>,
}

impl<C: Collection> Each<C> {
    pub(crate) fn of(binder: &Binder) -> Self {
        Self { key: Ref::from_term(binder.key()), value: Ref::from_term(binder.value()) }
    }
}

/// A `for` expression in the making, from [`Expr::entries`].
#[must_use = "finish it with `to_list`, `to_map` or `to_groups`"]
pub struct Entries<C> {
    collection: Expr<C>,
    binder: Binder,
    filter: Option<Expr<bool>>,
}

impl<C: Collection> Entries<C> {
    /// Keeps the entries for which `keep` is true. It sees only those that earlier filters kept.
    pub fn filter<B: IntoExpr<bool>>(mut self, keep: impl FnOnce(Each<C>) -> B) -> Self {
        let keep = keep(Each::of(&self.binder)).into_expr();
        self.filter = Some(match self.filter {
            Some(earlier) => earlier.then_else(keep, false),
            None => keep,
        });
        self
    }

    /// `[for key, value in collection : item]`
    pub fn to_list<V: Value>(self, item: impl FnOnce(Each<C>) -> V) -> Expr<List<V::Ty>> {
        let value = item(Each::of(&self.binder)).to_term();
        self.finish(ForResult::List, value)
    }

    /// `{for key, value in collection : new_key => item}`. Two items with one key are an error.
    pub fn to_map<K: IntoExpr<String>, V: Value>(
        self,
        entry: impl FnOnce(Each<C>) -> (K, V),
    ) -> Expr<Map<V::Ty>> {
        let (key, value) = entry(Each::of(&self.binder));
        self.finish(ForResult::Map(key.to_term()), value.to_term())
    }

    /// `{for key, value in collection : new_key => item...}`, which lists the items of each key.
    pub fn to_groups<K: IntoExpr<String>, V: Value>(
        self,
        entry: impl FnOnce(Each<C>) -> (K, V),
    ) -> Expr<Map<List<V::Ty>>> {
        let (key, value) = entry(Each::of(&self.binder));
        self.finish(ForResult::Groups(key.to_term()), value.to_term())
    }

    fn finish<R>(self, result: ForResult, value: Term) -> Expr<R> {
        let Self { collection, binder, filter } = self;
        let each = For {
            binder,
            collection: collection.term,
            result,
            value,
            filter: filter.map(|filter| filter.term),
        };
        Expr::wrap(Term::new(Kind::For(Box::new(each))))
    }
}

impl<C: Collection> Expr<C> {
    /// Starts a `for` expression that sees keys as well as items.
    pub fn entries(&self) -> Entries<C> {
        Entries { collection: self.clone(), binder: Binder::default(), filter: None }
    }

    /// A list with one result for each item.
    pub fn map<V: Value>(&self, item: impl FnOnce(Item<C>) -> V) -> Expr<List<V::Ty>> {
        self.entries().to_list(|each| item(each.value))
    }

    /// The items under keys of your choice, as `for_each` needs them.
    pub fn key_by<K: IntoExpr<String>>(
        &self,
        key: impl FnOnce(Item<C>) -> K,
    ) -> Expr<Map<C::Item>> {
        self.entries().to_map(|each| (key(each.value.clone()), each.value))
    }

    /// The items that share each key.
    pub fn group_by<K: IntoExpr<String>>(
        &self,
        key: impl FnOnce(Item<C>) -> K,
    ) -> Expr<Map<List<C::Item>>> {
        self.entries().to_groups(|each| (key(each.value.clone()), each.value))
    }

    /// The text of each entry, one after another, as `%{ for }` gives in a template.
    pub fn text_for<S: IntoExpr<String>>(&self, text: impl FnOnce(Each<C>) -> S) -> Expr<String> {
        Expr::wrap(Term::call("join", [Term::text(""), self.entries().to_list(text).term]))
    }
}

macro_rules! splats {
    ($([$($generics:tt)*] $collection:ty => $item:ty;)*) => {$(
        impl<$($generics)*> Expr<$collection> {
            /// `self[*].attribute`. Unlike [`map`](Self::map), it turns null into an empty list if
            /// the value is dynamic, and a single dynamic value into a list of one.
            pub fn splat<V: Value>(
                &self,
                attribute: impl FnOnce(<$item as Type>::Ref) -> V,
            ) -> Expr<List<V::Ty>> {
                Expr::wrap(splat(&self.term, |item| attribute(Ref::from_term(item)).to_term()))
            }
        }
    )*};
}

splats! {
    [T: Type] List<T> => T;
    [T: Type] Set<T> => T;
    [] Dynamic => Dynamic;
}

fn splat(collection: &Term, attribute: impl FnOnce(Term) -> Term) -> Term {
    let binder = Binder::default();
    let value = attribute(binder.value());
    let (collection, result) = match value.is_path_below(&binder) {
        true => (collection.clone(), ForResult::Splat),
        false => (collection.for_each(|item| (ForResult::Splat, item.value())), ForResult::List),
    };
    Term::new(Kind::For(Box::new(For { binder, collection, result, value, filter: None })))
}
