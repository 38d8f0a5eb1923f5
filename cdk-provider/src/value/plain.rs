//! Rust types that a resource can hold.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::Hash;

use cdk_core::binding::{Mode, Term};
use cdk_core::{List, Map, Number, Set};

use super::data::composed;
use super::{Data, Field, Shape};
use crate::{Error, Result};

/// The type of a field: a Terraform value that holds no expression.
///
/// That is a `String`, a `bool`, a number, a type that derives
/// [`PlainValue`](macro@crate::PlainValue), or an `Option`, a `Vec`, a set, or a map with `String`
/// keys of any of these.
#[diagnostic::on_unimplemented(
    message = "a resource cannot hold a `{Self}`",
    note = "a struct or an enum needs `#[derive(PlainValue)]`, in the place of `#[derive(Value)]`",
    note = "otherwise use `String`, `bool`, a number, `Option`, `Vec`, a set or a map"
)]
pub trait PlainValue: Sized {
    /// Its Terraform type.
    type Ty: cdk_core::Type;

    #[doc(hidden)]
    const SHAPE: Shape;

    /// An error never quotes the value, which may be a secret.
    #[doc(hidden)]
    fn from_data(data: &Data) -> Result<Self>;

    #[doc(hidden)]
    fn to_data(&self) -> Data;
}

/// A struct with one of this crate's derives.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a struct with a derive of `cdk_provider`",
    note = "outputs are `()`, or a struct with `#[derive(PlainValue)]` in the place of \
            `#[derive(Value)]`"
)]
pub trait Fields: Sized + 'static {
    /// Its fields, in order.
    const FIELDS: &'static [Field];

    /// Reads its fields from `object`, which may have others too.
    fn from_object(object: &Data) -> Result<Self>;

    /// Its fields, as an object.
    fn to_object(&self) -> Data;
}

/// What a resource or a data source returns.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the outputs of a resource or a data source",
    note = "outputs are `()`, or a struct with `#[derive(PlainValue)]` in the place of \
            `#[derive(Value)]`"
)]
pub trait Outputs: Fields {
    /// The type with a getter for each output, to which the handle derefs.
    type Getters;

    /// The getters of the element that `handle` refers to.
    fn getters(handle: &Term) -> &Self::Getters;
}

impl Fields for () {
    const FIELDS: &'static [Field] = &[];

    fn from_object(_: &Data) -> Result<Self> {
        Ok(())
    }

    fn to_object(&self) -> Data {
        Data::object([])
    }
}

impl Outputs for () {
    type Getters = ();

    fn getters(_: &Term) -> &() {
        &()
    }
}

/// The type of a field whose setter takes a closure.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` cannot be `nested`",
    note = "that needs a struct with `#[derive(PlainValue)]`, or a `Vec`, a set or a map of one"
)]
pub trait Nested {
    /// What the closure builds.
    type Handle;
    /// What the closure gets.
    type Builder;
    /// How the results are collected.
    const MODE: Mode;
}

macro_rules! nested {
    ($([$($bound:tt)*] $collection:ty => $mode:expr;)*) => {$(
        impl<T: Nested $($bound)*> Nested for $collection {
            type Handle = T::Handle;
            type Builder = T::Builder;
            const MODE: Mode = $mode;
        }
    )*};
}

nested! {
    [] Option<T> => T::MODE;
    [+ Outputs] Vec<T> => Mode::List;
    [+ Outputs] BTreeSet<T> => Mode::Set;
    [+ Outputs] HashSet<T> => Mode::Set;
    [+ Outputs] BTreeMap<String, T> => Mode::Map;
    [+ Outputs] HashMap<String, T> => Mode::Map;
}

impl Data {
    /// The error for a value that is not `what`.
    pub fn expected(&self, what: impl std::fmt::Display) -> Error {
        let found = if self.is_null() { ", but it has no value" } else { "" };
        Error::own(format_args!("expected {what}{found}"))
    }
}

impl PlainValue for bool {
    type Ty = Self;
    const SHAPE: Shape = Shape::Bool;

    fn from_data(data: &Data) -> Result<Self> {
        if let Data::Bool(flag) = data { Ok(*flag) } else { Err(data.expected("true or false")) }
    }

    fn to_data(&self) -> Data {
        Data::Bool(*self)
    }
}

impl PlainValue for String {
    type Ty = Self;
    const SHAPE: Shape = Shape::Text;

    fn from_data(data: &Data) -> Result<Self> {
        if let Data::Text(text) = data { Ok(text.clone()) } else { Err(data.expected("a string")) }
    }

    fn to_data(&self) -> Data {
        Data::Text(composed(self))
    }
}

macro_rules! numbers {
    ($($($number:ty)* => $is_valid:expr, $what:literal;)*) => {$($(
        impl PlainValue for $number {
            type Ty = Number;
            const SHAPE: Shape = Shape::Number;

            fn from_data(data: &Data) -> Result<Self> {
                let is_valid: fn(&Self) -> bool = $is_valid;
                let number = match data {
                    Data::Number(digits) => digits.parse().ok(),
                    _ => None,
                };
                number.filter(is_valid).ok_or_else(|| {
                    data.expected(format_args!("{} from {:?} to {:?}", $what, Self::MIN, Self::MAX))
                })
            }

            fn to_data(&self) -> Data {
                // Adding zero makes a float's negative zero the one that Terraform has.
                Data::Number((*self + Self::default()).to_string())
            }
        }
    )*)*};
}

numbers! {
    i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize => |_| true, "a whole number";
    f32 f64 => |number| number.is_finite(), "a number";
}

impl<T: PlainValue> PlainValue for Option<T> {
    type Ty = T::Ty;
    const SHAPE: Shape = T::SHAPE;

    fn from_data(data: &Data) -> Result<Self> {
        (!data.is_null()).then(|| T::from_data(data)).transpose()
    }

    fn to_data(&self) -> Data {
        self.as_ref().map_or(Data::Null, T::to_data)
    }
}

macro_rules! sequences {
    ($([$($bound:tt)*] $sequence:ty => $kind:ident, $what:literal;)*) => {$(
        impl<T: PlainValue $($bound)*> PlainValue for $sequence {
            type Ty = $kind<T::Ty>;
            const SHAPE: Shape = Shape::$kind(&T::SHAPE);

            fn from_data(data: &Data) -> Result<Self> {
                let Data::List(items) = data else { return Err(data.expected($what)) };
                items.iter().map(T::from_data).collect()
            }

            fn to_data(&self) -> Data {
                Data::List(self.iter().map(T::to_data).collect())
            }
        }
    )*};
}

sequences! {
    [] Vec<T> => List, "a list";
    [+ Ord] BTreeSet<T> => Set, "a set";
    [+ Eq + Hash] HashSet<T> => Set, "a set";
}

macro_rules! maps {
    ($($map:ident)*) => {$(
        impl<T: PlainValue> PlainValue for $map<String, T> {
            type Ty = Map<T::Ty>;
            const SHAPE: Shape = Shape::Map(&T::SHAPE);

            fn from_data(data: &Data) -> Result<Self> {
                let Data::Map(entries) = data else { return Err(data.expected("a map")) };
                entries.iter().map(|(key, item)| Ok((key.clone(), T::from_data(item)?))).collect()
            }

            fn to_data(&self) -> Data {
                Data::Map(self.iter().map(|(key, item)| (composed(key), item.to_data())).collect())
            }
        }
    )*};
}

maps!(BTreeMap HashMap);
