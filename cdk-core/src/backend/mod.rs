//! Where a stack's state is kept, and reading the state of stacks outside the app.
//!
//! ```
//! # use cdk_core::prelude::*;
//! # fn configure(stack: &Stack) {
//! let s3 = backend::S3::builder().bucket("acme-state").key("web.tfstate");
//! stack.backend(s3.use_lockfile(true));
//! # }
//! ```
//!
//! Every setting is optional here, because `terraform init -backend-config` or the environment may
//! supply it. A stack with no backend has a [`Local`] one.

mod remote_state;
mod typed;

use std::panic::Location;

pub use remote_state::{RemoteState, RemoteStateBuilder};
pub use typed::*;

use crate::backend_config::known::{Methods, unknown_settings};
use crate::builder::{Builder, Draft, body_of, builder_of, plain_builder};
use crate::construct::Stack;
use crate::error::Locate;
use crate::expr::path::in_project_if_relative;
use crate::model::body::{Body, Content};
use crate::model::element::Source;
use crate::model::tree::BackendData;

/// The builder of any backend.
pub trait Backend: Builder {
    #[doc(hidden)]
    const KIND: &'static str;
    #[doc(hidden)]
    const METHODS: Option<&'static Methods> = None;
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
            for (problem, at) in unknown_settings(&backend.kind, methods, &backend.body) {
                let fault = problem.at(self.name(), at);
                self.tree.borrow_mut().faults.push(fault);
            }
        }
        self.change(|stack| stack.backend = Some(backend))
    }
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
}
