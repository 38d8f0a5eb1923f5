//! Which Terraform types may stand for which, and tuples.

use super::{
    Constraint, Dynamic, Expr, List, Map, Number, ObjectType, Ref, Set, Type, Unchecked, Value,
};
use crate::model::term::{ForResult, Kind, Term};

/// A type that Terraform converts to `T` without loss: a number to a string, a list to a set,
/// anything to [`Dynamic`].
#[diagnostic::on_unimplemented(
    message = "expected a Terraform `{T}`, found a `{Self}`",
    label = "this does not convert to `{T}`",
    note = "if it is a handle, pass one of its attributes, such as `.id()`"
)]
pub trait Fits<T> {
    /// Writes the conversion out. Arguments convert by themselves; `==` and `contains` do not.
    #[doc(hidden)]
    const CONVERT: Option<fn(Term) -> Term> = None;
}

pub(crate) fn convert<From: Fits<To> + ?Sized, To>(term: Term) -> Term {
    match From::CONVERT {
        Some(convert) => convert(term),
        None => term,
    }
}

fn convert_items<From: Fits<To>, To>(term: Term) -> Term {
    match From::CONVERT {
        Some(convert) => term.map_items(convert),
        None => term,
    }
}

fn convert_values<From: Fits<To>, To>(term: Term) -> Term {
    match term.kind() {
        Some(Kind::Object(entries)) => Term::object(
            entries
                .iter()
                .map(|(key, value)| (key.clone(), convert::<From, To>(value.clone())))
                .collect(),
        ),
        _ => term.for_each(|item| (ForResult::Map(item.key()), convert::<From, To>(item.value()))),
    }
}

impl Fits<String> for String {}
impl Fits<Number> for Number {}
impl Fits<bool> for bool {}
impl<T> Fits<T> for Unchecked {}

impl Fits<String> for Number {
    const CONVERT: Option<fn(Term) -> Term> = Some(|term| term.converted("tostring"));
}

impl Fits<String> for bool {
    const CONVERT: Option<fn(Term) -> Term> = <Number as Fits<String>>::CONVERT;
}

impl<A: Fits<B>, B> Fits<List<B>> for List<A> {
    const CONVERT: Option<fn(Term) -> Term> =
        if A::CONVERT.is_some() { Some(convert_items::<A, B>) } else { None };
}

impl<A: Fits<B>, B> Fits<Map<B>> for Map<A> {
    const CONVERT: Option<fn(Term) -> Term> =
        if A::CONVERT.is_some() { Some(convert_values::<A, B>) } else { None };
}

impl<A: Fits<B>, B> Fits<Set<B>> for Set<A> {
    const CONVERT: Option<fn(Term) -> Term> =
        if A::CONVERT.is_some() { <List<A> as Fits<Set<B>>>::CONVERT } else { None };
}

impl<A: Fits<B>, B> Fits<Set<B>> for List<A> {
    const CONVERT: Option<fn(Term) -> Term> =
        Some(|term| convert_items::<A, B>(term).converted("toset"));
}

impl<A: Fits<B>, B> Fits<List<B>> for Set<A> {
    const CONVERT: Option<fn(Term) -> Term> =
        Some(|term| convert_items::<A, B>(term.converted("tolist")));
}

#[diagnostic::do_not_recommend]
impl<T: ObjectType> Fits<T> for T {}
#[diagnostic::do_not_recommend]
impl<T: ObjectType> Fits<Dynamic> for T {}
impl Fits<Dynamic> for String {}
impl Fits<Dynamic> for Number {}
impl Fits<Dynamic> for bool {}
impl<T> Fits<Dynamic> for List<T> {}
impl<T> Fits<Dynamic> for Set<T> {}
impl<T> Fits<Dynamic> for Map<T> {}

// A dynamic value fits a collection whose items have no type either, such as `list(map(any))`.
impl<T: sealed::Untyped> Fits<T> for Dynamic {}

mod sealed {
    use super::{Dynamic, List, Map, Set};

    #[diagnostic::on_unimplemented(
        message = "this value is dynamic, so the compiler does not know that it is a `{Self}`",
        label = "say so with `.cast::<..>()`, or convert it with a function such as `fns::tostring`"
    )]
    pub trait Untyped {}

    impl Untyped for Dynamic {}
    impl<T: Untyped> Untyped for List<T> {}
    impl<T: Untyped> Untyped for Set<T> {}
    impl<T: Untyped> Untyped for Map<T> {}
}

macro_rules! tuples {
    ($(($($item:ident $index:tt),+))*) => {$(
        impl<$($item: Type),+> Type for ($($item,)+) {
            type Ref = Expr<Self>;
            type Leaf = Dynamic;

            fn constraint() -> Constraint {
                Constraint::Tuple(vec![$($item::constraint),+])
            }
        }

        impl<$($item: Value),+> Value for ($($item,)+) {
            type Ty = ($($item::Ty,)+);

            fn to_term(&self) -> Term {
                Term::list(vec![$(self.$index.to_term()),+])
            }
        }

        impl<$($item),+> Fits<($($item,)+)> for ($($item,)+) {}
        impl<$($item),+> Fits<Dynamic> for ($($item,)+) {}

        impl<$($item: Type),+> Expr<($($item,)+)> {
            /// The items of the tuple.
            pub fn parts(&self) -> ($($item::Ref,)+) {
                ($(Ref::from_term(self.term.part($index)),)+)
            }
        }
    )*};
}

/// Calls a macro with the items of each size of tuple that is a Terraform value.
macro_rules! for_all_tuples {
    ($each:ident) => {
        $each! {
            (A 0)
            (A 0, B 1)
            (A 0, B 1, C 2)
            (A 0, B 1, C 2, D 3)
            (A 0, B 1, C 2, D 3, E 4)
            (A 0, B 1, C 2, D 3, E 4, F 5)
            (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
            (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
        }
    };
}
pub(crate) use for_all_tuples;

for_all_tuples!(tuples);
