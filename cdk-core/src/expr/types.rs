//! Terraform's types, and which of them may stand for which.

use std::convert::Infallible;
use std::marker::PhantomData;

use super::term::{ForResult, Kind};
use super::{Constraint, Expr, Term, Value};

/// A Terraform type: `String`, [`Number`], `bool`, [`List`], [`Set`], [`Map`], a tuple,
/// [`Dynamic`], a generated object type, or a type that derives [`Value`](macro@crate::Value).
pub trait Type: 'static {
    /// What a getter of this type returns: a struct with getters for an object, and otherwise
    /// [`Expr`].
    type Ref: Ref<Ty = Self>;

    /// What `flatten` leaves of it.
    #[doc(hidden)]
    type Leaf: Type;

    #[doc(hidden)]
    fn constraint() -> Constraint;
}

/// A value that only Terraform knows: an [`Expr`], or the handle of a resource or another object.
pub trait Ref: Value + Clone {
    #[doc(hidden)]
    fn from_term(term: Term) -> Self;

    /// The same value as an [`Expr`], which has comparisons and casts.
    fn to_expr(&self) -> Expr<Self::Ty> {
        Expr::from_term(self.to_term())
    }

    /// An attribute that has no getter.
    fn attr(&self, name: impl Into<String>) -> Expr<Dynamic> {
        Expr::from_term(self.to_term().attribute(name.into()))
    }
}

/// A generated object type, which is its own [`Ref`].
pub trait ObjectType: Value<Ty = Self> + Clone + 'static {
    /// The type's constructor. Thousands of types define it, and a constant costs the compiler less
    /// than a function.
    const WRAP: fn(Term) -> Self;

    /// Wraps an expression of this type.
    fn wrap(term: Term) -> Self {
        Self::WRAP(term)
    }
}

#[diagnostic::do_not_recommend]
impl<T: ObjectType> Type for T {
    type Ref = T;
    type Leaf = T;

    fn constraint() -> Constraint {
        Constraint::Generated
    }
}

#[diagnostic::do_not_recommend]
impl<T: ObjectType> Ref for T {
    fn from_term(term: Term) -> Self {
        T::wrap(term)
    }
}

/// Terraform's one number type, which is exact.
pub enum Number {}

/// A value of any type. [`Expr::cast`] names the type.
pub enum Dynamic {}

/// The type of [`Null`](super::Null), of empty `list![]` and `map!{}`, and of [`Expr::raw`]. It
/// fits everywhere.
pub enum Unchecked {}

/// Items in order.
pub struct List<T>(Infallible, PhantomData<T>);

/// Distinct items in no order of their own.
pub struct Set<T>(Infallible, PhantomData<T>);

/// Items under string keys.
pub struct Map<T>(Infallible, PhantomData<T>);

macro_rules! types {
    ($($(<$item:ident>)? $name:ident => $constraint:expr, $leaf:ty;)*) => {$(
        impl$(<$item: Type>)? Type for $name$(<$item>)? {
            type Ref = Expr<Self>;
            type Leaf = $leaf;

            fn constraint() -> Constraint {
                $constraint
            }
        }
    )*};
}

types! {
    String => Constraint::String, Self;
    bool => Constraint::Bool, Self;
    Number => Constraint::Number, Self;
    Dynamic => Constraint::Any, Self;
    Unchecked => Constraint::Any, Self;
    <T> List => Constraint::List(T::constraint), T::Leaf;
    <T> Set => Constraint::Set(T::constraint), T::Leaf;
    <T> Map => Constraint::Map(T::constraint), Self;
}

// The markers have no values. They are `Value`s so that a variable's type can be written either
// way: `Vec<u16>` or `List<Number>`.
macro_rules! markers {
    ($($(<$item:ident>)? $name:ident: $marker:ident => $never:expr,)*) => {$(
        impl$(<$item: Value>)? Value for $name$(<$item>)? {
            type Ty = $name$(<$item::Ty>)?;

            fn to_term(&self) -> Term {
                let $marker = self;
                match $never {}
            }
        }
    )*};
}

markers! {
    Number: marker => *marker,
    Dynamic: marker => *marker,
    <T> List: marker => marker.0,
    <T> Set: marker => marker.0,
    <T> Map: marker => marker.0,
}

/// A type that Terraform converts to `T` without loss: a number to a string, a list to a set,
/// anything to [`Dynamic`].
#[diagnostic::on_unimplemented(message = "expected a Terraform `{T}`, found a `{Self}`")]
pub trait Fits<T> {
    /// Spells the conversion out. Arguments convert by themselves; `==` and `contains` do not.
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
impl Fits<Dynamic> for Dynamic {}
impl<T> Fits<Dynamic> for List<T> {}
impl<T> Fits<Dynamic> for Set<T> {}
impl<T> Fits<Dynamic> for Map<T> {}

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
