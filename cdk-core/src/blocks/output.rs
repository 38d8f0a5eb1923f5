//! `output`

use crate::builder::{Draft, body_of, plain_builder, update};
use crate::construct::{Dependable, Scope};
use crate::expr::{IntoExpr, Value};
use crate::model::body::Context;
use crate::model::element::{ElementKind, Source};
use crate::model::nested::Instance;
use crate::model::term::Term;

/// The builder of an output that needs more than [`Scope::output`] gives.
#[must_use = "call `add_to`"]
pub struct Output(Draft<()>);

plain_builder!(Output => Output);

impl Output {
    /// An output of `value`.
    #[track_caller]
    pub fn builder(value: impl Value) -> Self {
        update(Self(Draft::EMPTY), |body, at| body.set("value", Some(value.to_term()), at))
    }

    /// What the output is for.
    #[track_caller]
    pub fn description(self, text: impl AsRef<str>) -> Self {
        update(self, |body, at| {
            body.set_in(Context::Literal, "description", Some(Term::text(text.as_ref())), at)
        })
    }

    /// Says whether the value is hidden, in place of what synthesis finds. Terraform refuses to
    /// show a secret; to show one on purpose, wrap it in `fns::nonsensitive`.
    #[track_caller]
    pub fn sensitive(self, enabled: bool) -> Self {
        update(self, |body, at| body.set("sensitive", Some(Term::Bool(enabled)), at))
    }

    /// Lets the output hold an ephemeral value. Terraform allows this only in a stack that is
    /// [exported as a module](crate::Stack::export_as_module).
    #[track_caller]
    pub fn ephemeral(self, enabled: bool) -> Self {
        update(self, |body, at| body.set("ephemeral", Some(Term::Bool(enabled)), at))
    }

    /// Waits for an element, or for everything in a scope.
    #[track_caller]
    pub fn depends_on(self, other: &impl Dependable) -> Self {
        update(self, |body, at| {
            body.meta_mut().depends_on.push((Dependable::dependency(other), at))
        })
    }

    /// Stops Terraform with `message` unless `holds` is true.
    #[track_caller]
    pub fn precondition(self, holds: impl IntoExpr<bool>, message: impl IntoExpr<String>) -> Self {
        update(self, |body, at| {
            body.push_block("precondition", Instance::condition(holds, message, at))
        })
    }

    /// Adds the output to the stack of `scope`. It keeps its name, whichever scope that is.
    #[track_caller]
    pub fn add_to(self, scope: &Scope, name: impl AsRef<str>) {
        scope.add(ElementKind::Output, Source::Language, name.as_ref(), body_of(self));
    }
}

impl Scope {
    /// Adds an output, which is marked sensitive if it holds a secret. [`Output`] has the other
    /// options.
    #[track_caller]
    pub fn output(&self, name: impl AsRef<str>, value: impl Value) {
        Output::builder(value).add_to(self, name);
    }
}
