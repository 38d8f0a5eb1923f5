//! Scopes: the places in the construct tree to which things are added.

use std::panic::Location;

use cdk_project::Problem;
use cdk_project::manifest::Level;

use super::{Definition, Dependable, Element, kind};
use crate::error::Locate;
use crate::expr::{Ref, Type, Value};
use crate::model::body::Body;
use crate::model::element::{ElementData, ElementKind, Source};
use crate::model::former::Former;
use crate::model::ids::{ScopeId, StackId};
use crate::model::term::{Kind, Term};
use crate::model::tree::{Annotation, Dependency, Reference, SharedTree, Target, path_component};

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
    pub(crate) id: ScopeId,
}

impl Scope {
    /// The scope `id` inside this one. The same id gives the same scope.
    #[track_caller]
    pub fn scope(&self, id: impl AsRef<str>) -> Scope {
        let mut tree = self.tree.borrow_mut();
        if tree.scopes[self.id].depth == MAX_DEPTH {
            let cause = format!("scopes are nested deeper than the limit of {MAX_DEPTH} levels");
            let fault =
                Problem::new(cause, "add them side by side").at(id.as_ref(), Location::caller());
            tree.faults.push(fault);
            return self.clone();
        }
        let id = tree.scope(Some(self.id), path_component(id.as_ref()));
        Scope { tree: self.tree.clone(), id }
    }

    /// The construct path, such as `default/services/front`.
    pub fn path(&self) -> String {
        self.tree.borrow().scope_path(self.id)
    }

    /// Adds a local value, which Terraform computes once.
    #[track_caller]
    pub fn local<V: Value>(&self, id: impl AsRef<str>, value: V) -> <V::Ty as Type>::Ref {
        let mut body = Body::default();
        body.set("value", Some(value.to_term()), Location::caller());
        Ref::from_term(self.add(ElementKind::Local, Source::Language, id.as_ref(), body))
    }

    /// Makes everything in this scope wait for an element, for everything in a scope, or for
    /// another stack.
    #[track_caller]
    pub fn depends_on(&self, other: &impl Dependable) -> &Self {
        let dependency = (Dependable::dependency(other), Location::caller());
        self.tree.borrow_mut().scopes[self.id].depends_on.push(dependency);
        self
    }

    /// Makes `provider` the default configuration of its provider for everything in this scope.
    #[track_caller]
    pub fn use_provider(&self, provider: &impl Element<Kind = kind::Provider>) -> &Self {
        self.tree.borrow_mut().scopes[self.id]
            .providers
            .push((provider.to_term(), Location::caller()));
        self
    }

    /// Keeps the objects of everything in this scope, which had another id or path; see [`Former`].
    /// Several calls list several earlier names, oldest first. On a stack it names an earlier
    /// stack, whose state `cargo cdktf deploy` moves to this one.
    #[track_caller]
    pub fn moved_from(&self, former: impl Into<Former>) -> &Self {
        self.tree.borrow_mut().scopes[self.id].former.push((former.into(), Location::caller()));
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
        let (stack, construct_path) = (self.stack_id(), self.path());
        let annotation =
            Annotation { stack, construct_path, level, message, at: Location::caller() };
        self.tree.borrow_mut().annotations.push(annotation);
    }

    pub(crate) fn stack_id(&self) -> StackId {
        self.tree.borrow().scopes[self.id].stack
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
        let (scope, at) = (self.id, Location::caller());
        // Variables and outputs keep their name as written, so a `/` in one is not replaced.
        let id = if matches!(kind, ElementKind::Variable | ElementKind::Output) {
            id.into()
        } else {
            path_component(id)
        };
        let mut element = ElementData { kind, source, scope, id, at, body };
        if kind == ElementKind::Provider {
            element.id = path_component(element.type_name());
        }
        let id = self.tree.borrow_mut().elements.push(element);
        Term::new(Kind::Reference(Reference::new(&self.tree, id)))
    }
}

impl Dependable for Scope {
    fn dependency(this: &Self) -> Dependency {
        Dependency(Target::Scope(Reference::new(&this.tree, this.id)))
    }
}
