//! What can be done with an element after it was added.

use std::panic::Location;

use cdk_project::Problem;
use cdk_project::manifest::Level;

use super::{Element, SameAs, kind};
use crate::builder::{Builder, body_of, builder_of};
use crate::error::Locate;
use crate::expr::{Expr, List, Map, Ref, Value};
use crate::model::element::ElementKind;
use crate::model::term::Term;
use crate::model::tree::{Dependency, Target};

/// What `add_to` returns: one element, or the instances of one with `for_each` or `count`.
pub trait Handle: Ref {
    /// The type of the element.
    type Element: Element;

    /// Changes the element, with the builder that made it. A nested block's setter adds another
    /// block.
    #[track_caller]
    fn edit<R: Builder<Target = Self::Element>>(
        &self,
        change: impl FnOnce(<Self::Element as Element>::Builder) -> R,
    ) {
        let term = self.to_term();
        // If the app has been dropped, there is nothing to change.
        let Some((reference, tree)) =
            term.root().as_reference().and_then(|r| Some((r, r.tree.upgrade()?)))
        else {
            return;
        };
        let id = reference.id;
        if term.as_reference().is_none()
            || tree.borrow().elements[id].kind != kind_of::<Self::Element>()
        {
            let mut tree = tree.borrow_mut();
            let problem = Problem::new(
                "`edit` was called on one instance of an element, or on a value that only stands \
                 for one",
                "call it on what `add_to` returned",
            );
            let fault = problem.at(tree.element_path(reference.id), Location::caller());
            return tree.faults.push(fault);
        }
        // The tree is not borrowed while `change` runs, since it may add elements.
        let body = std::mem::take(&mut tree.borrow_mut().elements[id].body);
        let body = body_of(change(builder_of(body)));
        tree.borrow_mut().elements[id].body = body;
    }

    /// The same element as a handle of other bindings, such as a library's.
    fn rebind<T: Element>(&self) -> T
    where
        Self: SameAs<T>,
    {
        T::from_term(self.to_term())
    }

    /// Attaches a message to the element, which synthesis prints.
    #[track_caller]
    fn info(&self, message: impl Into<String>) {
        annotate(&self.to_term(), Level::Info, message.into());
    }

    /// Attaches a warning to the element, which synthesis prints.
    #[track_caller]
    fn warn(&self, message: impl Into<String>) {
        annotate(&self.to_term(), Level::Warning, message.into());
    }

    /// Attaches an error to the element, which makes synthesis fail.
    #[track_caller]
    fn error(&self, message: impl Into<String>) {
        annotate(&self.to_term(), Level::Error, message.into());
    }
}

/// Annotates the first element that `handle` refers to. A handle may be computed, such as the
/// result of a conditional, and an error on it must not be lost.
#[track_caller]
fn annotate(handle: &Term, level: Level, message: String) {
    let mut pending = vec![handle];
    while let Some(term) = pending.pop() {
        if let Some((reference, tree)) =
            term.as_reference().and_then(|r| Some((r, r.tree.upgrade()?)))
        {
            return tree.borrow_mut().annotate_element(
                reference.id,
                level,
                message,
                Location::caller(),
            );
        }
        let start = pending.len();
        term.kind()
            .into_iter()
            .for_each(|kind| kind.for_each_child(&mut |child, _| pending.push(child)));
        pending[start..].reverse();
    }
}

fn kind_of<E: Element>() -> ElementKind {
    <E::Kind as kind::Kind>::KIND
}

impl<E: Element> Handle for E {
    type Element = E;
}

impl<E: Element> Handle for Expr<List<E>> {
    type Element = E;
}

impl<E: Element> Handle for Expr<Map<E>> {
    type Element = E;
}

/// What `depends_on` takes: a handle, a variable, a local, an array or a `Vec` of those, a
/// [`Scope`](crate::Scope) or a [`Stack`](crate::Stack).
#[diagnostic::on_unimplemented(
    message = "nothing can depend on a `{Self}`",
    note = "pass a handle or a `Scope`"
)]
pub trait Dependable {
    #[doc(hidden)]
    fn dependency(this: &Self) -> Dependency;
}

#[diagnostic::do_not_recommend]
impl<R: Ref> Dependable for R {
    fn dependency(this: &Self) -> Dependency {
        Dependency(Target::Value(this.to_term()))
    }
}

#[diagnostic::do_not_recommend]
impl<V: Value, const N: usize> Dependable for [V; N] {
    fn dependency(this: &Self) -> Dependency {
        Dependency(Target::Value(this.to_term()))
    }
}

#[diagnostic::do_not_recommend]
impl<V: Value> Dependable for Vec<V> {
    fn dependency(this: &Self) -> Dependency {
        Dependency(Target::Value(this.to_term()))
    }
}
