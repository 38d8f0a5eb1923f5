//! Typed expressions: values that only Terraform knows.

mod collections;
mod constraint;
mod fits;
mod iteration;
mod nulls;
mod operators;
mod parts;
pub mod path;
mod serialize;
mod types;
mod value;

use std::fmt;

pub use fits::Fits;
pub(crate) use fits::{convert, for_all_tuples};
pub use iteration::{Collection, Each, Entries};
pub(crate) use nulls::with_typed_nulls;
pub(crate) use operators::comparable;
pub use parts::{Extend, Parts};
pub use types::{
    Constraint, Dynamic, Expr, Field, List, Map, Number, ObjectType, OnlyBlock, Ref, Set, Type,
    Unchecked, Value,
};
pub use value::{IntoExpr, IntoOptional, Null, OptionalValue};

use crate::model::term::{Kind, Term};

/// `terraform.workspace`: the name of the workspace in which Terraform runs.
pub fn workspace() -> Expr<String> {
    Expr::wrap(Term::workspace())
}

impl<T> Expr<T> {
    /// The same value, taken to have the type `U`. Nothing is checked or converted; for that, see
    /// `fns::tostring` and its like.
    pub fn cast<U: Value>(&self) -> <U::Ty as Type>::Ref {
        Ref::from_term(self.term.clone())
    }

    /// The same value, with its type forgotten.
    pub fn dynamic(&self) -> Expr<Dynamic> {
        Expr::wrap(self.term.clone())
    }

    /// Whether the value is null.
    pub fn is_null(&self) -> Expr<bool> {
        Expr::wrap(self.term.is_null())
    }

    /// Whether the value is not null.
    pub fn is_not_null(&self) -> Expr<bool> {
        Expr::wrap(Term::binary("!=", self.term.clone(), Term::Null))
    }
}

impl<T: Type> Expr<T> {
    /// A Rust value as an expression, to call methods on.
    pub fn new(value: impl Value<Ty = T>) -> Self {
        Self::wrap(value.to_term())
    }

    /// A null of this type.
    pub fn null() -> Self {
        Self::wrap(Term::Null)
    }

    /// The same value with its getters, if it is an object.
    pub fn fields(&self) -> T::Ref {
        Ref::from_term(self.term.clone())
    }

    /// This attribute, or `fallback` if its object has no such attribute, as `lookup` gives it. A
    /// null that is there stays null.
    pub fn or_if_missing(&self, fallback: impl IntoExpr<T>) -> T::Ref {
        let fallback = fallback.into_expr().term;
        Ref::from_term(match self.term.kind() {
            Some(Kind::Attribute(object, name)) => {
                Term::call("lookup", [object.clone(), Term::text(name), fallback])
            }
            _ => Term::invalid(
                "`or_if_missing` was called on a value that is not an attribute",
                "call it on the result of a getter or of `attr`, or use `lookup` or `or_on_error`",
            ),
        })
    }

    /// This value, or `fallback` if it is null.
    pub fn or_if_null(&self, fallback: impl IntoExpr<T>) -> T::Ref {
        Ref::from_term(Term::conditional(
            self.term.is_null(),
            fallback.into_expr().term,
            self.term.clone(),
        ))
    }
}

impl Expr<Unchecked> {
    /// Terraform code, without the `${}`. It is the only way for text to become code.
    ///
    /// Synthesis does not look inside, so it follows neither references nor secrets through it.
    pub fn raw(code: impl AsRef<str>) -> Self {
        Self::wrap(Term::new(Kind::Raw(code.as_ref().into())))
    }
}

impl Expr<Dynamic> {
    /// The item at an index or under a key.
    pub fn at(&self, key: impl Value) -> Self {
        Self::wrap(self.term.index(key.to_term()))
    }
}

mod sealed {
    #[diagnostic::on_unimplemented(
        message = "this `Expr<{Self}>` is known only when Terraform runs, so Rust cannot format it",
        label = "use `template!` instead of `format!`",
        note = "`template!(\"arn={{}}\", bucket.arn())` makes text that Terraform fills in"
    )]
    pub trait KnownNow {}
}

/// No type meets this bound. The impl exists so that the compiler's error points to `template!`,
/// and not to `{:?}`.
impl<T: sealed::KnownNow> fmt::Display for Expr<T> {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        Err(fmt::Error)
    }
}
