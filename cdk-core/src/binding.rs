//! The items that generated bindings and this crate's macros use. It changes together with the
//! generator, so programs do not use it.

pub use core::primitive::bool;
pub use std::string::String;

pub use cdk_macros::{list_of, map_of};

pub use crate::builder::{Block, Builder, Draft, Given, IsGiven, Textual};
pub use crate::construct::{Definition, Digest, Element, kind};
pub use crate::expr::{
    Constraint, Dynamic, Expr, Field, IntoExpr, IntoOptional, List, Map, Number, ObjectType, Set,
};
pub use crate::expr::{Extend, OnlyBlock, Parts};
use crate::expr::{Fits, OptionalValue, Ref, Value};
pub use crate::model::term::Term;
use crate::model::term::{Call, Kind};

pub use crate::model::nested::Mode;
pub use crate::schema::{Library, ModuleSchema, ProviderSchema, Schema};

/// Stops the build of bindings that were generated for another version of this module.
#[doc(hidden)]
#[macro_export]
macro_rules! bindings_format {
    (2) => {};
    ($other:tt) => {
        ::core::compile_error!(
            "these bindings were generated for another version of cdk-core: run `cargo cdktf get`"
        );
    };
}

/// Makes `struct Name(Term)` an object type. The struct must have no other field.
#[doc(hidden)]
#[macro_export]
macro_rules! object_type {
    ($name:ident) => {
        impl ::core::clone::Clone for $name {
            #[inline]
            fn clone(&self) -> Self {
                Self(self.0.clone())
            }
        }
        impl $crate::Value for $name {
            type Ty = Self;
            #[inline]
            fn to_term(&self) -> $crate::binding::Term {
                self.0.clone()
            }
        }
        unsafe impl $crate::binding::ObjectType for $name {}
    };
}

/// Makes `struct Builder<S>(Draft<S>)` the builder of `Target`. The struct must have no other
/// field.
#[doc(hidden)]
#[macro_export]
macro_rules! builder_type {
    ($builder:ident, $target:ty) => {
        unsafe impl<S> $crate::BuilderType for $builder<S> {
            type Target = $target;
            type State = S;
        }
    };
}

/// Makes an object type a resource, or another top-level block of a provider. Types with the
/// same `identity` convert to each other.
#[doc(hidden)]
#[macro_export]
macro_rules! element_type {
    ($name:ty, $builder:ty, $kind:ident, $schema:expr $(,)?) => {
        $crate::element_type!($name, $builder, $kind, $schema, Self);
    };
    ($name:ty, $builder:ty, $kind:ident, $schema:expr, $identity:ty) => {
        impl $crate::Element for $name {
            type Identity = $identity;
            type Kind = $crate::binding::kind::$kind;
            type Builder = $builder;
            const DEFINITION: $crate::binding::Definition =
                $crate::binding::Definition::Provided(&$schema);
        }
    };
}

/// Makes an object type a module.
#[doc(hidden)]
#[macro_export]
macro_rules! module_type {
    ($name:ty, $builder:ty, $schema:expr, $identity:ty) => {
        impl $crate::Element for $name {
            type Identity = $identity;
            type Kind = $crate::binding::kind::Module;
            type Builder = $builder;
            const DEFINITION: $crate::binding::Definition =
                $crate::binding::Definition::Module(&$schema);
        }
    };
}

/// An empty builder.
#[inline]
pub fn builder<B: Builder>() -> B {
    crate::builder::builder_of(crate::model::body::Body::EMPTY)
}

/// A value for a place that converts it to `T` by itself.
#[inline]
pub fn argument<T>(value: impl IntoExpr<T>) -> Term {
    value.to_term()
}

/// A call of a provider's function.
pub fn call<R: Ref>(
    provider: &'static ProviderSchema,
    function: &'static str,
    arguments: impl IntoIterator<Item = Term>,
) -> R {
    let arguments = arguments.into_iter().collect();
    let call =
        Call { provider: Some(provider), function: function.into(), arguments, spread: false };
    R::from_term(Term::new(Kind::Call(Box::new(call))))
}

/// A part of a template, or a key.
pub fn text(value: impl IntoExpr<String>) -> Term {
    value.into_expr().term
}

/// [`text`] for a macro that borrows its argument. It takes only a reference, because otherwise
/// Clippy would tell the user that the borrow is needless.
pub fn text_at(value: &(impl Value<Ty: Fits<String>> + ?Sized)) -> Term {
    text(value)
}

/// The result of `template!`.
pub fn template(parts: Vec<Term>) -> Expr<String> {
    Expr::wrap(Term::template(parts))
}

/// The result of `object!`.
pub fn dynamic(value: &impl OptionalValue) -> Expr<Dynamic> {
    Expr::wrap(field(value, None))
}

/// Adds an item to a list in `object!`.
pub fn add_any(items: &mut Vec<Term>, value: &impl OptionalValue) {
    items.push(field(value, None));
}

/// Adds a field to an object in `object!`.
pub fn add_field(
    fields: &mut Vec<(Term, Term)>,
    key: &(impl Value<Ty: Fits<String>> + ?Sized),
    value: &impl OptionalValue,
) {
    fields.push((text(key), field(value, None)));
}

/// A list in `object!`.
pub fn any_list(items: Vec<Term>) -> Expr<Dynamic> {
    Expr::wrap(Term::list(items))
}

/// An object in `object!`.
pub fn any_object(fields: Vec<(Term, Term)>) -> Expr<Dynamic> {
    Expr::wrap(Term::object(fields))
}

/// A field of a struct that derives `Value`.
pub fn field(value: &impl OptionalValue, default: Option<Term>) -> Term {
    value.to_optional_term().or(default).unwrap_or(Term::Null)
}

/// The fields of a struct.
pub fn entries(entries: Vec<(Term, Term)>) -> Term {
    Term::object(entries)
}
