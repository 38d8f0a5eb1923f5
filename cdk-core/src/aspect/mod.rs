//! Code that synthesis runs on every element of a scope: aspects change elements, and policies
//! and validations check them.

mod argument;
mod node;

use std::cell::RefCell;
use std::panic::Location;
use std::rc::Rc;

pub use argument::Argument;
use cdk_project::Problem;
pub use node::{AnyElement, Node, Selector};

use crate::app::App;
use crate::construct::Scope;
use crate::error::Locate;
use crate::expr::{IntoExpr, Map};
use crate::model::ids::{ElementId, ScopeId};
use crate::model::tree::{Phase, SharedTree, Visitor};

/// Where a visitor applies: in a scope, or with `None` in the whole app.
struct Area<'a>(&'a SharedTree, Option<ScopeId>);

impl Area<'_> {
    #[track_caller]
    fn add<E: Selector>(self, phase: Phase, run: impl FnMut(&SharedTree, &[ElementId]) + 'static) {
        let (run, at) = (Rc::new(RefCell::new(run)), Location::caller());
        self.0.borrow_mut().visitors.push(Visitor {
            phase,
            scope: self.1,
            selects: E::selects,
            run,
            seen: 0,
            at,
        });
    }

    #[track_caller]
    fn each<E: Selector>(self, phase: Phase, mut visit: impl FnMut(&mut Node<E>) + 'static) {
        self.add::<E>(phase, move |tree, elements| {
            elements.iter().for_each(|element| visit(&mut Node::new(tree, *element)));
        });
    }

    #[track_caller]
    fn validate<E: Selector>(
        self,
        mut check: impl FnMut(&[Node<E>]) -> Result<(), String> + 'static,
    ) {
        let (scope, at) = (self.1, Location::caller());
        self.add::<E>(Phase::Validation, move |tree, elements| {
            let nodes: Vec<_> = elements.iter().map(|element| Node::new(tree, *element)).collect();
            if let Err(message) = check(&nodes) {
                let tree = &mut *tree.borrow_mut();
                let path = scope.map_or_else(|| "the app".into(), |scope| tree.scope_path(scope));
                tree.faults.push(Problem::new(message, "").at(path, at));
            }
        });
    }

    #[track_caller]
    fn tag_all(self, tags: impl IntoExpr<Map<String>>) {
        let tags = tags.into_expr();
        self.each(Phase::Aspect, move |node: &mut Node| node.merge_tags(&tags));
    }
}

macro_rules! visitor_methods {
    ($($owner:ident, $place:literal, |$this:ident| $scope:expr;)*) => {$(
        impl $owner {
            #[doc = concat!(
                "Lets `visit` change each element in ",
                $place,
                ", whenever it was added."
            )]
            ///
            /// The closure's parameter chooses the elements: `&mut Node<S3Bucket>` for one type,
            /// `&mut Node` for all. Synthesis runs it once on each, however often the app is
            /// synthesized. The aspects of inner scopes run first.
            #[track_caller]
            pub fn aspect<E: Selector>(&self, visit: impl FnMut(&mut Node<E>) + 'static) -> &Self {
                self.area().each(Phase::Aspect, visit);
                self
            }

            #[doc = concat!(
                "Lets `check` read each element in ",
                $place,
                " after all aspects, at every synthesis."
            )]
            ///
            /// It refuses an element with [`Node::error`].
            #[track_caller]
            pub fn policy<E: Selector>(&self, mut check: impl FnMut(&Node<E>) + 'static) -> &Self {
                self.area().each(Phase::Policy, move |node| check(node));
                self
            }

            #[doc = concat!(
                "Lets `check` read the elements in ",
                $place,
                " all at once, even if there are none."
            )]
            ///
            /// It runs after all aspects, at every synthesis. An `Err` is a fault.
            #[track_caller]
            pub fn validate<E: Selector>(
                &self,
                check: impl FnMut(&[Node<E>]) -> Result<(), String> + 'static,
            ) -> &Self {
                self.area().validate(check);
                self
            }

            #[doc = concat!(
                "Adds `tags` to each resource and module call in ",
                $place,
                " whose schema has a map of them."
            )]
            ///
            /// A resource's own tags win over these, and so do those of an inner scope.
            #[track_caller]
            pub fn tag_all(&self, tags: impl IntoExpr<Map<String>>) -> &Self {
                self.area().tag_all(tags);
                self
            }

            fn area(&self) -> Area<'_> {
                let $this = self;
                Area(&self.tree, $scope)
            }
        }
    )*};
}

visitor_methods! {
    Scope, "this scope", |scope| Some(scope.id);
    App, "every stack", |_app| None;
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::rc::Rc;

    use crate::prelude::*;
    use crate::testing;
    use crate::testing::support::{assert_mentions, faults};

    #[test]
    fn each_of_many_scopes_visits_only_its_own() {
        let (stack, visits) = (testing::stack(), Rc::new(Cell::new(0)));
        for index in 0..5000 {
            let (scope, counter) = (stack.scope(index.to_string()), visits.clone());
            scope.aspect(move |_: &mut Node| counter.set(counter.get() + 1));
            scope.validate(
                |nodes: &[Node]| if nodes.len() == 1 { Ok(()) } else { Err("not one".into()) },
            );
            scope.scope("below").local("value", index);
        }
        testing::synth(&stack);
        assert_eq!(visits.get(), 5000);
    }

    #[test]
    fn an_aspect_that_feeds_on_itself_is_stopped() {
        fn again(node: &mut Node) {
            node.scope().aspect(again);
        }
        let multiplies = faults(|stack| {
            stack.aspect(|node: &mut Node| {
                (0..10).for_each(|id| drop(node.scope().scope(node.id()).local(id.to_string(), 1)))
            });
            stack.local("seed", 1);
        });
        let recurs = faults(|stack| drop(stack.aspect(again).local("seed", 1)));
        for error in [multiplies, recurs] {
            assert_mentions(&error, &["1 fault ", "keeps adding", file!()]);
        }
    }
}
