//! What can be done with an element after it was added.

use std::panic::Location;
use std::rc::{Rc, Weak};

use super::{Element, Reference, Scope, Stack};
use crate::builder::{Builder, body_of, builder_of};
use crate::error::Problem;
use crate::expr::{Expr, List, Map, Ref, Term};

/// What `add_to` returns: one element, or the instances of one with `for_each` or `count`.
pub trait Handle: Ref {
    /// The type of the element.
    type Element: Element;

    /// Changes the element, with the builder that made it. A nested block's setter adds another block.
    #[track_caller]
    fn edit<R: Builder<Target = Self::Element>>(&self, change: impl FnOnce(<Self::Element as Element>::Builder) -> R) {
        let term = self.to_term();
        // Without its app, nothing is left that a change could affect.
        let Some((reference, tree)) = term.root().as_reference().and_then(|r| Some((r, r.tree.upgrade()?))) else {
            return;
        };
        let index = reference.element as usize;
        if term.as_reference().is_none() || tree.borrow().elements[index].kind != kind_of::<Self::Element>() {
            let mut tree = tree.borrow_mut();
            let problem = Problem::new(
                "`edit` was called on one instance of an element, or on a value that only stands for one",
                "call it on what `add_to` returned",
            );
            let fault = problem.at(tree.element_path(reference.element), Location::caller());
            return tree.faults.push(fault);
        }
        // The tree is not borrowed while `change` runs, since it may add elements.
        let body = std::mem::take(&mut tree.borrow_mut().elements[index].body);
        let body = body_of(change(builder_of(body)));
        tree.borrow_mut().elements[index].body = body;
    }
}

fn kind_of<E: Element>() -> super::element::ElementKind {
    <E::Kind as super::element::kind::Kind>::KIND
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

/// Something to wait for.
#[derive(Clone)]
pub struct Dependency(pub(crate) Target);

#[derive(Clone)]
pub(crate) enum Target {
    /// The element that this value is, or is a part of.
    Value(Term),
    /// Everything in a scope. The reference holds the scope's index.
    Scope(Reference),
}

/// What `depends_on` takes: a handle, a variable, a local, a [`Scope`] or a [`Stack`].
#[diagnostic::on_unimplemented(message = "nothing can depend on a `{Self}`", note = "pass a handle or a `Scope`")]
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

impl Dependable for Scope {
    fn dependency(this: &Self) -> Dependency {
        let tree: Weak<_> = Rc::downgrade(&this.tree);
        Dependency(Target::Scope(Reference { tree, element: this.index }))
    }
}

impl Dependable for Stack {
    fn dependency(this: &Self) -> Dependency {
        Scope::dependency(this)
    }
}
