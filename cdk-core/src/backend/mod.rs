//! Where a stack's state is kept, and reading the state of stacks outside the app.
//!
//! ```
//! # use cdk_core::prelude::*;
//! # fn configure(stack: &Stack) {
//! stack.backend(backend::S3::builder().bucket("acme-state").key("web.tfstate").use_lockfile(true));
//! # }
//! ```
//!
//! Every setting is optional here, because `terraform init -backend-config` or the environment may
//! supply it. A stack with no backend has a [`Local`] one.

mod checks;
mod credentials;
mod known;
mod remote_state;
mod typed;

use std::panic::Location;

use cdk_project::manifest::LocalState;
use cdk_project::state::LOCAL_PATHS;
pub(crate) use checks::location_faults;
pub(crate) use known::recent_settings;
pub use remote_state::{RemoteState, RemoteStateBuilder};
pub use typed::*;

use crate::builder::body::{Body, Content};
use crate::builder::{Builder, Draft, body_of, builder_of, plain_builder};
use crate::error::At;
use crate::expr::Term;
use crate::expr::path::in_project_if_relative;
use crate::expr::render::Context;
use crate::expr::term::Kind;
use crate::tree::element::Source;
use crate::tree::{Stack, StackData};

/// The builder of any backend.
pub trait Backend: Builder {
    #[doc(hidden)]
    const KIND: &'static str;
    #[doc(hidden)]
    const METHODS: Option<&'static known::Methods> = None;
}

/// The builder of a backend that has no type here; see [`untyped`].
#[must_use = "pass it to `Stack::backend`"]
pub struct Untyped(Draft<()>);

plain_builder!(Untyped => Untyped);

impl Backend for Untyped {
    const KIND: &'static str = "";
}

/// A backend by its Terraform name, such as `"oss"`. Set it up with
/// [`set_argument`](Builder::set_argument).
pub fn untyped(kind: &str) -> Untyped {
    let mut body = Body::default();
    body.meta_mut().source = Some(Source::Type(kind.into()));
    builder_of(body)
}

impl Stack {
    /// Keeps the stack's state in `backend`, whose settings must be constants. A second call
    /// replaces the first.
    #[track_caller]
    pub fn backend<B: Backend>(&self, backend: B) -> &Self {
        let backend = BackendData::new(backend);
        if let Some(methods) = B::METHODS {
            for (problem, at) in known::unknown_settings(&backend.kind, methods, &backend.body) {
                let fault = problem.at(self.name(), at);
                self.tree.borrow_mut().faults.push(fault);
            }
        }
        self.change(|stack| stack.backend = Some(backend))
    }
}

#[derive(Clone)]
pub(crate) struct BackendData {
    pub kind: String,
    pub body: Body,
    pub at: At,
}

impl BackendData {
    #[track_caller]
    fn new<B: Backend>(backend: B) -> Self {
        let mut body = body_of(backend);
        let kind = match body.meta_mut().source.take() {
            Some(Source::Type(kind)) => kind.to_string(),
            _ => B::KIND.into(),
        };
        for entry in body.entries.iter_mut().filter(|_| kind == "local") {
            if let Content::Value(path, _) = &mut entry.content {
                *path = in_project_if_relative(path.clone());
            }
        }
        Self { kind, body, at: Location::caller() }
    }

    /// The backend of `stack`, as it is written there.
    pub fn of(stack: &StackData) -> Self {
        let at = stack.at;
        let mut backend = stack.backend.clone().unwrap_or(Self {
            kind: "local".into(),
            body: Body::default(),
            at,
        });
        // Without a `workspace_dir` of its own, a workspace's state would land in the output
        // folder.
        for (setting, _, suffix) in LOCAL_PATHS {
            if backend.kind == "local" && backend.body.entry(setting).is_none() {
                let path = Kind::ProjectPath(format!("terraform.{}.{suffix}", stack.name).into());
                backend.body.set(setting, Some(Term::new(path)), at);
            }
        }
        read_as_settings(&mut backend.body);
        backend
    }

    /// The name and label of its block inside `terraform`.
    pub fn header(&self) -> (&'static str, Option<String>) {
        if self.kind == "cloud" { ("cloud", None) } else { ("backend", Some(self.kind.clone())) }
    }

    /// The paths of a `local` backend. `project_path` places those that are relative to the project
    /// folder.
    pub fn local_state(&self, project_path: impl Fn(&str) -> String) -> Option<LocalState> {
        let [path, workspace_dir] = LOCAL_PATHS.map(|(setting, ..)| {
            let value = self.body.value(setting).filter(|_| self.kind == "local")?;
            match value.kind() {
                Some(Kind::ProjectPath(path)) => Some(project_path(path)),
                _ => value.as_text().map(Into::into),
            }
        });
        Some(LocalState { path: path?, workspace_dir: workspace_dir? })
    }

    /// All settings, with nested blocks as objects.
    fn settings(&self) -> Vec<(&str, Term, At)> {
        let entries = self.body.entries.iter();
        entries
            .map(|entry| match &entry.content {
                Content::Value(term, _) => (&*entry.name, term.clone(), entry.at),
                // No backend takes a block twice, so one from `set_block` is an object too.
                Content::Nested(nested) => {
                    (&*entry.name, nested.single().to_term(&entry.name), entry.at)
                }
            })
            .collect()
    }

    /// The setting `name` of the `workspaces` block of HCP Terraform.
    fn workspaces_setting(&self, name: &str) -> Option<&Term> {
        let Content::Nested(nested) = &self.body.entry("workspaces")?.content else { return None };
        nested.instances.first()?.body.value(name)
    }

    /// Whether `terraform.workspace` chooses among several states.
    fn has_workspaces(&self) -> bool {
        self.kind != "http" && self.workspaces_setting("name").is_none()
    }
}

fn read_as_settings(body: &mut Body) {
    for entry in &mut body.entries {
        match &mut entry.content {
            Content::Value(_, context) => *context = Context::Setting,
            Content::Nested(nested) if nested.nesting.object_fields.is_some() => {
                entry.content = Content::Value(nested.to_term(&entry.name), Context::Setting);
            }
            Content::Nested(nested) => {
                nested.instances.iter_mut().for_each(|block| read_as_settings(&mut block.body))
            }
        }
    }
}
