//! The items that generated bindings and this crate's macros use. It changes together with the
//! generator, so programs do not use it.

pub use core::primitive::bool;
pub use std::string::String;

pub use crate::builder::{Block, Builder, Draft, Given, IsGiven, Textual};
pub use crate::construct::{Definition, Element, kind};
pub use crate::expr::{
    Constraint, Dynamic, Expr, Field, IntoExpr, IntoOptional, List, Map, Number, ObjectType, Set,
};
use crate::expr::{Fits, OptionalValue, Ref, Value};
pub use crate::model::term::Term;
use crate::model::term::{Call, Kind};

pub use crate::model::nested::Mode;
pub use crate::schema::{ModuleSchema, ProviderSchema, Schema};

/// Stops the build of bindings that were generated for another version of this module.
#[doc(hidden)]
#[macro_export]
macro_rules! bindings_format {
    (1) => {};
    ($other:tt) => {
        ::core::compile_error!(
            "these bindings were generated for another version of cdk-core: run `cargo cdktf get`"
        );
    };
}

/// Makes `struct Name(Term)` an object type.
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
        impl $crate::binding::ObjectType for $name {
            const WRAP: fn($crate::binding::Term) -> Self = Self;
        }
    };
}

/// Makes `struct Builder<S>(Draft<S>)` the builder of `Target`.
#[doc(hidden)]
#[macro_export]
macro_rules! builder_type {
    ($builder:ident, $target:ty) => {
        impl<S> $crate::Builder for $builder<S> {
            type Target = $target;
            type State = S;
            const FROM_DRAFT: fn($crate::binding::Draft<S>) -> Self = Self;
            fn into_draft(this: Self) -> $crate::binding::Draft<S> {
                this.0
            }
        }
    };
}

/// Makes an object type a resource, or another top-level block of a provider.
#[doc(hidden)]
#[macro_export]
macro_rules! element_type {
    ($name:ty, $builder:ty, $kind:ident, $schema:expr) => {
        impl $crate::Element for $name {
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
    ($name:ty, $builder:ty, $schema:expr) => {
        impl $crate::Element for $name {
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
    B::FROM_DRAFT(Draft::EMPTY)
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
pub fn dynamic(term: Term) -> Expr<Dynamic> {
    Expr::wrap(term)
}

/// A value in `object!`.
pub fn nullable(value: &impl OptionalValue) -> Term {
    field(value, None)
}

/// A field of a struct that derives `Value`.
pub fn field(value: &impl OptionalValue, default: Option<Term>) -> Term {
    value.to_optional_term().or(default).unwrap_or(Term::Null)
}

/// A list in `object!`.
pub fn list(items: Vec<Term>) -> Term {
    Term::list(items)
}

/// An object in `object!`, or a struct.
pub fn entries(entries: Vec<(Term, Term)>) -> Term {
    Term::object(entries)
}

/// An item of `list!` or `map!`, converted to the type of the first.
pub fn like<T>(_first: &Expr<T>, item: impl IntoExpr<T>) -> Expr<T> {
    item.into_expr()
}

/// The result of `map!`.
pub fn map_like<T>(_first: &Expr<T>, entries: Vec<(Term, Term)>) -> Expr<Map<T>> {
    Expr::wrap(Term::object(entries))
}
