//! Stacks: the units that Terraform plans and applies.

use std::ops::Deref;
use std::panic::Location;

use super::{Dependable, Scope};
use crate::builder::{UntypedBlock, body_of, builder_of};
use crate::expr::Value;
use crate::model::body::{Context, Override};
use crate::model::element::{ElementKind, Source};
use crate::model::term::Term;
use crate::model::tree::{Dependency, StackData};

/// One Terraform root module, with its own folder and state. It is the outermost [`Scope`] of what
/// is in it.
#[derive(Clone)]
pub struct Stack(pub(crate) Scope);

impl Deref for Stack {
    type Target = Scope;

    fn deref(&self) -> &Scope {
        &self.0
    }
}

impl Stack {
    /// The stack's name.
    pub fn name(&self) -> String {
        self.path()
    }

    /// Sets the versions of the engine that may run this stack, such as `">= 1.9"`.
    #[track_caller]
    pub fn required_version(&self, constraint: impl AsRef<str>) -> &Self {
        let (constraint, at) = (Some(Term::text(constraint.as_ref())), Location::caller());
        self.change(|stack| {
            stack.settings.set_in(Context::Literal, "required_version", constraint, at)
        })
    }

    /// Says that the backend has changed on purpose. `cargo cdktf deploy` then moves the state from
    /// the earlier backend, which it knows from `cdktf.stacks/`. It never overwrites a state.
    pub fn migrate_state(&self) -> &Self {
        self.change(|stack| stack.intent.migrates_state = true)
    }

    /// Says that the program makes this stack under many names or with many backends, such as one
    /// for each branch, and that these live side by side.
    ///
    /// It is then left out of `cdktf.stacks/`, and may start from an empty state at any time. So
    /// nothing notices if it is renamed by mistake.
    pub fn one_of_many(&self) -> &Self {
        self.change(|stack| stack.intent.is_one_of_many = true)
    }

    /// Writes the stack to `modules/<name>` in the output folder, as a module for other
    /// configurations to call, instead of as a stack to deploy.
    ///
    /// Its backend and the arguments of its providers are left out: the caller has the state, and
    /// passes a configuration for each provider and alias. Paths of assets and project files start
    /// at `path.module`.
    pub fn export_as_module(&self) -> &Self {
        self.change(|stack| stack.is_module = true)
    }

    /// Lets this stack's state hold the secrets of `producer` that this stack does not use.
    ///
    /// A stack that reads any value of another gets all outputs of that stack in its state.
    /// Synthesis refuses that if it brings secrets which the stack has no use for, unless it is
    /// accepted with this call.
    pub fn accept_secrets_from(&self, producer: &Stack) -> &Self {
        let is_same_app = std::rc::Rc::ptr_eq(&self.tree, &producer.tree);
        let producer = is_same_app.then(|| producer.stack_id());
        self.change(|stack| stack.accepts_secrets_from.extend(producer))
    }

    /// Adds a top-level block of a kind that this crate does not know.
    #[track_caller]
    pub fn block(
        &self,
        keyword: &str,
        labels: &[&str],
        build: impl FnOnce(UntypedBlock) -> UntypedBlock,
    ) -> &Self {
        let header =
            Source::Header([keyword].iter().chain(labels).map(ToString::to_string).collect());
        self.add(
            ElementKind::Other,
            header,
            keyword,
            body_of(build(builder_of(Default::default()))),
        );
        self
    }

    /// Sets what is at `path` in the configuration as it would be written, such as
    /// `"terraform.required_providers.aws.version"`. The path starts with the keyword and the
    /// labels of a block that exists, and goes on as in
    /// [`TopLevelBuilder::add_override`](crate::TopLevelBuilder::add_override).
    #[track_caller]
    pub fn add_override(&self, path: &str, value: impl Value) -> &Self {
        let change = Override::new(path, Some(value.to_term()), Location::caller());
        self.change(|stack| stack.overrides.push(change))
    }

    /// Leaves out what is at `path`; see [`add_override`](Self::add_override).
    #[track_caller]
    pub fn remove_override(&self, path: &str) -> &Self {
        let change = Override::new(path, None, Location::caller());
        self.change(|stack| stack.overrides.push(change))
    }

    pub(crate) fn change(&self, change: impl FnOnce(&mut StackData)) -> &Self {
        let id = self.stack_id();
        change(&mut self.tree.borrow_mut().stacks[id]);
        self
    }
}

impl Dependable for Stack {
    fn dependency(this: &Self) -> Dependency {
        Scope::dependency(this)
    }
}

impl Scope {
    /// The stack that this scope is in.
    pub fn stack(&self) -> Stack {
        let id = self.tree.borrow().ancestors(self.id).last().map_or(self.id, |(root, _)| root);
        Stack(Scope { tree: self.tree.clone(), id })
    }
}
