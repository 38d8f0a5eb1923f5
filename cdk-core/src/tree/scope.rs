//! Scopes: the places in the construct tree to which things are added.

use std::panic::Location;
use std::rc::Rc;

use cdk_project::manifest::Level;

use super::element::{Definition, ElementData, ElementKind, Source, kind};
use super::{
    Annotation, Dependable, Element, Former, Reference, SharedTree, Stack, path_component,
};
use crate::blocks::{Output, Variable};
use crate::builder::body::Body;
use crate::error::Problem;
use crate::expr::term::Kind;
use crate::expr::{Ref, Term, Type, Value};

/// How deep scopes may nest.
const MAX_DEPTH: u32 = 1000;

/// A place in the construct tree. Its path, and nothing else, decides the addresses of what is
/// added to it.
///
/// A reusable construct is a function that takes a `&Scope`, and calls [`scope`](Self::scope) on it
/// first.
#[derive(Clone)]
pub struct Scope {
    pub(crate) tree: SharedTree,
    pub(crate) index: u32,
}

impl Scope {
    /// The scope `id` inside this one. The same id gives the same scope.
    #[track_caller]
    pub fn scope(&self, id: impl AsRef<str>) -> Scope {
        let mut tree = self.tree.borrow_mut();
        if tree.scopes[self.index as usize].depth == MAX_DEPTH {
            let cause = format!("scopes are nested deeper than the limit of {MAX_DEPTH} levels");
            let fault =
                Problem::new(cause, "add them side by side").at(id.as_ref(), Location::caller());
            tree.faults.push(fault);
            return self.clone();
        }
        let index = tree.scope(Some(self.index), path_component(id.as_ref()));
        Scope { tree: self.tree.clone(), index }
    }

    /// The construct path, such as `default/services/front`.
    pub fn path(&self) -> String {
        self.tree.borrow().scope_path(self.index)
    }

    /// The stack that this scope is in.
    pub fn stack(&self) -> Stack {
        let index =
            self.tree.borrow().ancestors(self.index).last().map_or(self.index, |(root, _)| root);
        Stack(Scope { tree: self.tree.clone(), index })
    }

    /// Adds a local value, which Terraform computes once.
    #[track_caller]
    pub fn local<V: Value>(&self, id: impl AsRef<str>, value: V) -> <V::Ty as Type>::Ref {
        let mut body = Body::default();
        body.set("value", Some(value.to_term()), Location::caller());
        Ref::from_term(self.add(ElementKind::Local, Source::Language, id.as_ref(), body))
    }

    /// Adds a required input variable of the type `T`. [`Variable`] has the other options.
    #[track_caller]
    pub fn variable<T: Value>(&self, name: impl AsRef<str>) -> <T::Ty as Type>::Ref {
        Variable::<T>::builder().add_to(self, name)
    }

    /// Adds an output, which is marked sensitive if it holds a secret. [`Output`] has the other
    /// options.
    #[track_caller]
    pub fn output(&self, name: impl AsRef<str>, value: impl Value) {
        Output::builder(value).add_to(self, name);
    }

    /// Makes everything in this scope wait for an element, for everything in a scope, or for
    /// another stack.
    #[track_caller]
    pub fn depends_on(&self, other: &impl Dependable) -> &Self {
        let dependency = (Dependable::dependency(other), Location::caller());
        self.tree.borrow_mut().scopes[self.index as usize].depends_on.push(dependency);
        self
    }

    /// Makes `provider` the default configuration of its provider for everything in this scope.
    #[track_caller]
    pub fn use_provider(&self, provider: &impl Element<Kind = kind::Provider>) -> &Self {
        self.tree.borrow_mut().scopes[self.index as usize]
            .providers
            .push((provider.to_term(), Location::caller()));
        self
    }

    /// Keeps the objects of everything in this scope, which had another id or path; see [`Former`].
    /// Several calls list several earlier names, oldest first. On a stack it names an earlier
    /// stack, whose state `cargo cdktf deploy` moves to this one.
    #[track_caller]
    pub fn moved_from(&self, former: impl Into<Former>) -> &Self {
        self.tree.borrow_mut().scopes[self.index as usize]
            .former
            .push((former.into(), Location::caller()));
        self
    }

    /// Attaches a message, which synthesis prints.
    #[track_caller]
    pub fn info(&self, message: impl Into<String>) {
        self.annotate(Level::Info, message.into());
    }

    /// Attaches a warning, which synthesis prints.
    #[track_caller]
    pub fn warn(&self, message: impl Into<String>) {
        self.annotate(Level::Warning, message.into());
    }

    /// Attaches an error, which makes synthesis fail.
    #[track_caller]
    pub fn error(&self, message: impl Into<String>) {
        self.annotate(Level::Error, message.into());
    }

    #[track_caller]
    fn annotate(&self, level: Level, message: String) {
        let (stack, construct_path) = (self.stack_index(), self.path());
        let annotation =
            Annotation { stack, construct_path, level, message, at: Location::caller() };
        self.tree.borrow_mut().annotations.push(annotation);
    }

    pub(crate) fn stack_index(&self) -> u32 {
        self.tree.borrow().scopes[self.index as usize].stack
    }

    #[track_caller]
    pub(crate) fn add_element<E: Element>(&self, id: &str, body: Body) -> Term {
        self.add_defined(<E::Kind as kind::Kind>::KIND, E::DEFINITION, id, body)
    }

    #[track_caller]
    pub(crate) fn add_defined(
        &self,
        kind: ElementKind,
        definition: Definition,
        id: &str,
        mut body: Body,
    ) -> Term {
        let source = match definition {
            Definition::Provided(schema) => Source::Schema(schema),
            Definition::Module(schema) => Source::Module(schema),
            Definition::Untyped => body.meta_mut().source.take().unwrap_or(Source::Language),
        };
        self.add(kind, source, id, body)
    }

    /// Adds an element, and returns a reference to it.
    #[track_caller]
    pub(crate) fn add(&self, kind: ElementKind, source: Source, id: &str, body: Body) -> Term {
        let (scope, at) = (self.index, Location::caller());
        // Variables and outputs keep their name as written, so a `/` in one must not be mended.
        let id = if matches!(kind, ElementKind::Variable | ElementKind::Output) {
            id.into()
        } else {
            path_component(id)
        };
        let mut element = ElementData { kind, source, scope, id, at, body };
        if kind == ElementKind::Provider {
            element.id = path_component(element.type_name());
        }
        let elements = &mut self.tree.borrow_mut().elements;
        elements.push(element);
        Term::new(Kind::Reference(Reference {
            tree: Rc::downgrade(&self.tree),
            element: elements.len() as u32 - 1,
        }))
    }
}
