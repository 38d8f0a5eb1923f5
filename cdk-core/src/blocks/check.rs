//! `check`

use std::panic::Location;

use crate::builder::{Builder, IsGiven, body_of};
use crate::construct::{Element, Scope, kind};
use crate::expr::{IntoExpr, Ref};
use crate::model::body::Body;
use crate::model::element::{ElementKind, Source};
use crate::model::ids::ElementId;
use crate::model::nested::Instance;

/// A `check` block, from [`Scope::check`]. Its assertions warn, and never stop a run.
#[must_use = "a check needs at least one `assert`"]
pub struct Check {
    scope: Scope,
    element: ElementId,
}

impl Scope {
    /// Adds a `check` block.
    #[track_caller]
    pub fn check(&self, id: impl AsRef<str>) -> Check {
        let element = self.tree.borrow().elements.next_id();
        self.add(ElementKind::Check, Source::Language, id.as_ref(), Body::default());
        Check { scope: self.clone(), element }
    }
}

impl Check {
    /// Warns with `message` unless `holds` is true.
    #[track_caller]
    pub fn assert(&self, holds: impl IntoExpr<bool>, message: impl IntoExpr<String>) -> &Self {
        let assertion = Instance::condition(holds, message, Location::caller());
        self.scope.tree.borrow_mut().elements[self.element].body.push_block("assert", assertion);
        self
    }

    /// Adds the check's own data source, whose failure is only a warning. Nothing outside the check
    /// can read it.
    #[track_caller]
    pub fn data<B>(&self, builder: B, id: impl AsRef<str>) -> B::Target
    where
        B: Builder<Target: Element<Kind = kind::DataSource>, State: IsGiven>,
    {
        let mut body = body_of(builder);
        body.meta_mut().check = Some(self.element);
        Ref::from_term(self.scope.add_element::<B::Target>(id.as_ref(), body))
    }
}
