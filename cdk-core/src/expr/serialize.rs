//! Any `Serialize` value as an expression, with expressions inside it.

use std::cell::Cell;

use serde::ser::{self, Error as _, Serialize};
use serde_json::Error;

use super::{Dynamic, Expr, Value};
use crate::model::term::{Kind, MAX_DEPTH, Term};

/// The name of the newtype as which an expression presents itself to a serializer.
const MARKER: &str = "$cdk_core::Expr";

/// How `serde_json` presents a number once any crate of the program asks it for arbitrary
/// precision.
const JSON_NUMBER: &str = "$serde_json::private::Number";

thread_local! {
    /// Serde can pass only plain data, which would lose what an expression refers to. So the
    /// expression is handed over here. The slot is open, `Some(None)`, only while our serializer is
    /// inside [`MARKER`].
    static HAND_OFF: Cell<Option<Option<Term>>> = const { Cell::new(None) };
}

impl Expr<Dynamic> {
    /// A value in the shape that `serde_json` would give it. It may hold expressions.
    ///
    /// ```
    /// # use cdk_core::prelude::*;
    /// let labels = std::collections::BTreeMap::from([("workspace", workspace())]);
    /// let yaml = fns::yamlencode(Expr::from_serialize(&labels));
    /// ```
    pub fn from_serialize(value: &(impl Serialize + ?Sized)) -> Self {
        Self::wrap(value.serialize(TermSerializer { depth: 0 }).unwrap_or_else(|error| {
            Term::invalid(
                format!("a value cannot be serialized: {error}"),
                "mend it, or write it with `object!`",
            )
        }))
    }
}

/// Works only in [`Expr::from_serialize`]. Any other serializer gets an error.
impl<T> Serialize for Expr<T> {
    fn serialize<S: ser::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_newtype_struct(MARKER, &Payload(&self.term))
    }
}

struct Payload<'a>(&'a Term);

impl Serialize for Payload<'_> {
    fn serialize<S: ser::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if HAND_OFF.take().is_none() {
            return Err(S::Error::custom(
                "an `Expr` is known only when Terraform runs, so it cannot be serialized now: \
                 build the value with `object!` or `Expr::from_serialize`, and pass that to \
                 `fns::jsonencode`",
            ));
        }
        HAND_OFF.set(Some(Some(self.0.clone())));
        serializer.serialize_unit()
    }
}

#[derive(Clone, Copy)]
struct TermSerializer {
    depth: u16,
}

impl TermSerializer {
    fn open(self, variant: Option<&'static str>) -> Result<Compound, Error> {
        if self.depth >= MAX_DEPTH {
            return Err(Error::custom(format!(
                "it is nested deeper than the limit of {MAX_DEPTH} levels"
            )));
        }
        let inner = Self { depth: self.depth + 1 };
        Ok(Compound { inner, variant, keys: Vec::new(), values: Vec::new() })
    }
}

macro_rules! scalars {
    ($($method:ident $ty:ty,)*) => {$(
        fn $method(self, value: $ty) -> Result<Term, Error> {
            Ok(value.to_term())
        }
    )*};
}

macro_rules! openers {
    ($($method:ident($($ignored:ty),* $(; $variant:ident)?),)*) => {$(
        fn $method(self, $(_: $ignored,)* $($variant: &'static str, _: usize)?)
            -> Result<Compound, Error> {
            self.open(None$(.or(Some($variant)))?)
        }
    )*};
}

impl ser::Serializer for TermSerializer {
    type Ok = Term;
    type Error = Error;
    type SerializeSeq = Compound;
    type SerializeTuple = Compound;
    type SerializeTupleStruct = Compound;
    type SerializeTupleVariant = Compound;
    type SerializeMap = Compound;
    type SerializeStruct = Compound;
    type SerializeStructVariant = Compound;

    scalars! {
        serialize_bool bool, serialize_char char, serialize_str &str, serialize_bytes &[u8],
        serialize_i8 i8, serialize_i16 i16, serialize_i32 i32, serialize_i64 i64,
        serialize_u8 u8, serialize_u16 u16, serialize_u32 u32, serialize_u64 u64,
        serialize_i128 i128, serialize_u128 u128, serialize_f32 f32, serialize_f64 f64,
    }

    openers! {
        serialize_seq(Option<usize>),
        serialize_tuple(usize),
        serialize_tuple_struct(&'static str, usize),
        serialize_tuple_variant(&'static str, u32; variant),
        serialize_map(Option<usize>),
        serialize_struct(&'static str, usize),
        serialize_struct_variant(&'static str, u32; variant),
    }

    fn serialize_none(self) -> Result<Term, Error> {
        Ok(Term::Null)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<Term, Error> {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Result<Term, Error> {
        Ok(Term::Null)
    }

    fn serialize_unit_struct(self, _: &'static str) -> Result<Term, Error> {
        Ok(Term::Null)
    }

    fn serialize_unit_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
    ) -> Result<Term, Error> {
        Ok(Term::text(variant))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        value: &T,
    ) -> Result<Term, Error> {
        if name != MARKER {
            return value.serialize(self);
        }
        HAND_OFF.set(Some(None));
        let plain = value.serialize(self);
        HAND_OFF.take().flatten().map_or(plain, Ok)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Result<Term, Error> {
        let mut object = self.open(None)?;
        object.field(variant, value)?;
        Ok(object.into_object())
    }
}

/// A list or an object in the making.
struct Compound {
    inner: TermSerializer,
    /// The name of the enum's variant whose content this is.
    variant: Option<&'static str>,
    keys: Vec<Term>,
    values: Vec<Term>,
}

impl Compound {
    fn item<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        self.values.push(value.serialize(self.inner)?);
        Ok(())
    }

    fn field<T: Serialize + ?Sized>(&mut self, name: &str, value: &T) -> Result<(), Error> {
        self.keys.push(Term::text(name));
        self.item(value)
    }

    fn into_list(self) -> Term {
        tagged(self.variant, Term::list(self.values))
    }

    fn into_object(self) -> Term {
        if let ([Term::Text(key)], [Term::Text(digits)]) = (&self.keys[..], &self.values[..])
            && **key == *JSON_NUMBER
            && digits.parse::<serde_json::Number>().is_ok()
        {
            return Term::new(Kind::Number(Box::from(&**digits)));
        }
        tagged(self.variant, Term::object(self.keys.into_iter().zip(self.values).collect()))
    }
}

fn tagged(variant: Option<&str>, content: Term) -> Term {
    match variant {
        Some(name) => Term::object(vec![(Term::text(name), content)]),
        None => content,
    }
}

macro_rules! compounds {
    ($($name:ident $method:ident($($key:ident)?) => $add:ident $finish:ident,)*) => {$(
        impl ser::$name for Compound {
            type Ok = Term;
            type Error = Error;

            fn $method<T: Serialize + ?Sized>(&mut self, $($key: &'static str,)? value: &T)
                -> Result<(), Error> {
                self.$add($($key,)? value)
            }

            fn end(self) -> Result<Term, Error> {
                Ok(self.$finish())
            }
        }
    )*};
}

compounds! {
    SerializeSeq serialize_element() => item into_list,
    SerializeTuple serialize_element() => item into_list,
    SerializeTupleStruct serialize_field() => item into_list,
    SerializeTupleVariant serialize_field() => item into_list,
    SerializeStruct serialize_field(name) => field into_object,
    SerializeStructVariant serialize_field(name) => field into_object,
}

impl ser::SerializeMap for Compound {
    type Ok = Term;
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Error> {
        let key = key.serialize(self.inner)?;
        if matches!(
            (&key, key.kind()),
            (Term::Null, _) | (_, Some(Kind::List(_) | Kind::Object(_)))
        ) {
            return Err(Error::custom("the key of a map must be text, a number or a boolean"));
        }
        self.keys.push(if key.as_text().is_some() { key } else { key.converted("tostring") });
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        self.item(value)
    }

    fn end(self) -> Result<Term, Error> {
        Ok(self.into_object())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use serde::Serialize;

    use crate::prelude::*;
    use crate::testing::support::{assert_mentions, faults};

    #[test]
    fn only_our_serializer_takes_an_expression() {
        struct Encoded(Expr<String>);
        impl Serialize for Encoded {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serde_json::to_string(&self.0)
                    .map_err(serde::ser::Error::custom)?
                    .serialize(serializer)
            }
        }
        let message = faults(|stack| {
            stack.output("inside", Expr::from_serialize(&(workspace(), Encoded(workspace()))));
            stack.output("key", Expr::from_serialize(&BTreeMap::from([([1], 1)])));
        });
        assert_mentions(
            &message,
            &["known only when Terraform runs", "the key of a map must be text"],
        );
        assert_mentions(
            &serde_json::to_string(&[workspace()]).unwrap_err().to_string(),
            &["`object!`"],
        );
    }
}
