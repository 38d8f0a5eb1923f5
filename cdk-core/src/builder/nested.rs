//! The typed side of nested blocks.

use std::marker::PhantomData;

use crate::error::At;
use crate::expr::{IntoExpr, Ref};
use crate::model::body::Body;
use crate::model::nested::{Instance, Origin};
use crate::model::term::Binder;

/// Any number of nested blocks of type `T`, from [`Builder::repeat`](super::Builder::repeat) and
/// its like.
#[must_use = "return it from the closure of a nested block"]
pub struct Blocks<T>(pub(crate) Vec<Instance>, pub(crate) PhantomData<fn() -> T>);

/// What the closure of a nested block returns: a builder with all its required arguments, an
/// `Option` of one, or the result of [`repeat`](super::Builder::repeat) or
/// [`for_each`](super::Builder::for_each).
///
/// A function that builds a block returns `impl Block<BootDisk>`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a finished `{T}` block",
    note = "the closure must return the builder that it was given"
)]
pub trait Block<T> {
    #[doc(hidden)]
    fn into_blocks(this: Self, at: At) -> Blocks<T>;
}

impl<T> Block<T> for Blocks<T> {
    fn into_blocks(this: Self, _: At) -> Self {
        this
    }
}

impl<T, B: Block<T>> Block<T> for Option<B> {
    fn into_blocks(this: Self, at: At) -> Blocks<T> {
        this.map_or(Blocks(Vec::new(), PhantomData), |block| B::into_blocks(block, at))
    }
}

impl Instance {
    /// A block that can refer to the element that it is in.
    pub(crate) fn with_self<R: Ref>(build: impl FnOnce(R) -> Self) -> Self {
        let binder = Binder::default();
        let instance = build(R::from_term(binder.value()));
        Self { origin: Origin::WithSelf(binder), ..instance }
    }

    /// A `precondition`, `postcondition`, `validation` or `assert` block.
    pub(crate) fn condition(
        holds: impl IntoExpr<bool>,
        message: impl IntoExpr<String>,
        at: At,
    ) -> Self {
        let mut body = Body::default();
        body.set("condition", Some(holds.to_term()), at);
        body.set("error_message", Some(message.into_expr().term), at);
        Self::once(body, at)
    }

    /// A [`condition`](Self::condition) on the element that it is in.
    pub(crate) fn condition_on_self<R: Ref, C: IntoExpr<bool>, M: IntoExpr<String>>(
        check: impl FnOnce(R) -> (C, M),
        at: At,
    ) -> Self {
        Self::with_self(|this| {
            let (holds, message) = check(this);
            Self::condition(holds, message, at)
        })
    }
}
