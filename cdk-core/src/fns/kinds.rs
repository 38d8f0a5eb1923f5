//! The families of types that generic functions take.

use crate::expr::{Collection, Dynamic, List, Map, Set, Type};
use crate::model::term::Term;

/// A list, a set or a dynamic value.
#[diagnostic::on_unimplemented(message = "expected a Terraform list or set, found a `{Self}`")]
pub trait Sequence: Collection {
    /// The value as something with indexes, which a set lacks.
    #[doc(hidden)]
    const TO_INDEXED: Option<fn(Term) -> Term> = None;
}

impl<T: Type> Sequence for List<T> {}
impl Sequence for Dynamic {}

impl<T: Type> Sequence for Set<T> {
    const TO_INDEXED: Option<fn(Term) -> Term> = Some(|set| set.converted("tolist"));
}

pub(super) fn indexed<S: Sequence>(sequence: Term) -> Term {
    S::TO_INDEXED.unwrap_or(std::convert::identity)(sequence)
}

/// Makes each item of `sequences`, which are of the type `S`, [`indexed`].
pub(super) fn each_indexed<S: Sequence>(sequences: Term) -> Term {
    match S::TO_INDEXED {
        Some(convert) => sequences.map_items(convert),
        None => sequences,
    }
}

/// A map or a dynamic value.
#[diagnostic::on_unimplemented(
    message = "expected a Terraform map, found a `{Self}`",
    note = "an object is taken as a dynamic value: `.to_expr().dynamic()`"
)]
pub trait Mapping: Collection {}

impl<T: Type> Mapping for Map<T> {}
impl Mapping for Dynamic {}

/// A string or a collection.
#[diagnostic::on_unimplemented(message = "a Terraform `{Self}` has no length")]
pub trait HasLength: Type {}

impl HasLength for String {}
impl HasLength for Dynamic {}
impl<T: Type> HasLength for List<T> {}
impl<T: Type> HasLength for Set<T> {}
impl<T: Type> HasLength for Map<T> {}

/// Any number of arguments: a list, a tuple, or a dynamic value that holds either.
#[diagnostic::on_unimplemented(
    message = "expected a list or a tuple of arguments, found a `{Self}`",
    note = "one argument is written `[argument]`"
)]
pub trait Arguments: Type {}

impl<T: Type> Arguments for List<T> {}
impl Arguments for Dynamic {}

/// What [`setproduct`](super::setproduct) multiplies: a tuple or a list of lists or sets.
#[diagnostic::on_unimplemented(
    message = "expected a tuple or a list of lists or sets, found a `{Self}`"
)]
pub trait Factors: Type {
    /// One item of each.
    type Combination: Type;

    #[doc(hidden)]
    fn each_indexed(factors: Term) -> Term;
}

impl<S: Sequence> Factors for List<S> {
    type Combination = List<S::Item>;

    fn each_indexed(factors: Term) -> Term {
        each_indexed::<S>(factors)
    }
}

impl Factors for Dynamic {
    type Combination = Dynamic;

    fn each_indexed(factors: Term) -> Term {
        factors
    }
}

macro_rules! tuples {
    ($(($($item:ident $index:literal),+))*) => {$(
        impl<$($item: Type),+> Arguments for ($($item,)+) {}

        impl<$($item: Sequence),+> Factors for ($($item,)+) {
            type Combination = ($($item::Item,)+);

            fn each_indexed(factors: Term) -> Term {
                Term::list(vec![$(indexed::<$item>(factors.part($index))),+])
            }
        }
    )*};
}

crate::expr::for_all_tuples!(tuples);
