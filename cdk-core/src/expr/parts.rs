//! A `list!` or a `map!` in the making, and the type that its items have in common.

use std::marker::PhantomData;

use super::{Expr, IntoExpr, List, Map, Number, Type, Unchecked, Value, convert};
use crate::model::term::Term;

/// The items so far, which have the type `T`. `Key` is `()` in a list.
pub struct Parts<T, Key>(Vec<(Key, Term)>, PhantomData<T>);

impl<T: Type, Key> Parts<T, Key> {
    /// Starts with the type of the first item.
    pub fn new(key: Key, first: impl Value<Ty = T>) -> Self {
        Self(vec![(key, first.to_term())], PhantomData)
    }

    /// Adds an item, converted to the type of the others.
    pub fn push(&mut self, key: Key, item: impl IntoExpr<T>) {
        self.0.push((key, item.into_expr().term));
    }
}

impl<T> Parts<T, ()> {
    /// The result of `list!`.
    pub fn into_list(self) -> Expr<List<T>> {
        Expr::wrap(list(self.0))
    }
}

fn list(items: Vec<((), Term)>) -> Term {
    Term::list(items.into_iter().map(|((), item)| item).collect())
}

impl<T> Parts<T, Term> {
    /// The result of `map!`.
    pub fn into_map(self) -> Expr<Map<T>> {
        Expr::wrap(Term::object(self.0))
    }
}

/// [`Parts::push`] for a chain of calls. Numbers and booleans have a `with` of their own, which the
/// compiler prefers to this one.
pub trait Extend<T, Key> {
    /// The same parts, with one more.
    fn with(self, key: Key, item: impl IntoExpr<T>) -> Self;
}

impl<T: Type, Key> Extend<T, Key> for Parts<T, Key> {
    fn with(mut self, key: Key, item: impl IntoExpr<T>) -> Self {
        self.push(key, item);
        self
    }
}

/// A type that can follow items of the type `First`.
#[diagnostic::on_unimplemented(
    message = "a Terraform `{Self}` cannot follow a `{First}` in `list!` or `map!`",
    note = "`object!` mixes types"
)]
pub trait Follows<First> {
    /// The type that they all have then.
    type Common: Type;
}

macro_rules! widening {
    ($($first:ty),*) => {$(
        impl Follows<$first> for $first {
            type Common = Self;
        }

        impl Follows<$first> for Unchecked {
            type Common = $first;
        }

        impl Follows<$first> for String {
            type Common = Self;
        }

        impl<Key> Parts<$first, Key> {
            /// The same parts, with one more. If that is text, they all become text.
            pub fn with<Common, V>(mut self, key: Key, item: V) -> Parts<Common, Key>
            where
                V: Value<Ty: Follows<$first, Common = Common>>,
                $first: super::Fits<Common>,
            {
                if <$first as super::Fits<Common>>::CONVERT.is_some() {
                    for (_, term) in &mut self.0 {
                        if !matches!(term, Term::Null) {
                            *term = convert::<$first, Common>(term.clone());
                        }
                    }
                }
                self.0.push((key, item.to_term()));
                Parts(self.0, PhantomData)
            }
        }
    )*};
}

widening!(Number, bool);
