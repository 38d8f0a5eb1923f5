//! What a running command reports.

use serde::{Serialize, Serializer};

use crate::{Action, Diagnostic, Error, Plan};

/// Something that happened to a stack. It serializes as an object with a `type`.
#[derive(Debug, Clone, Copy, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event<'a> {
    /// A step began.
    Started {
        /// The step.
        step: Step,
    },
    /// An operation on a resource, or an action, began, goes on or ended.
    Resource {
        /// The Terraform address.
        address: &'a str,
        /// The construct path if it is known, or else the address. A path that resources of several
        /// types share is followed by the type.
        name: &'a str,
        /// The operation. A replacement is a `Delete` and a `Create`.
        action: Action,
        /// How far it is.
        stage: Stage,
        /// How long it has taken.
        seconds: u64,
    },
    /// A provisioner or an action printed a line, or the engine has news such as a wait for the
    /// state's lock.
    Log {
        /// The line.
        text: &'a str,
    },
    /// A warning. Errors come with [`Event::Failed`].
    Warning(&'a Diagnostic),
    /// A plan is ready.
    Planned(&'a Plan),
    /// A plan was applied.
    #[serde(serialize_with = "summary")]
    Applied(&'a Plan),
    /// The stack cannot be planned before another is deployed, so what it will do is not known.
    Deferred {
        /// The stack that has to be deployed first.
        dependency: &'a str,
        /// What the engine said to an attempt, if there was one.
        #[serde(serialize_with = "as_text")]
        reason: Option<&'a Error>,
    },
    /// Nothing runs for the stack until other stacks have got further.
    Idle,
    /// The stack is done.
    Finished,
    /// The stack failed, or was not started.
    #[serde(serialize_with = "failure")]
    Failed(&'a Error),
}

/// What a stack is busy with.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    /// Waiting for another run in the same folder to end.
    Wait,
    /// `terraform init`.
    Init,
    /// `terraform validate`.
    Validate,
    /// `terraform plan`.
    Plan,
    /// A plan against values or a state that do not exist yet. It is never applied.
    Preview,
    /// A plan of a stack that was not chosen, to see whether it is up to date.
    Check,
    /// `terraform apply`.
    Apply,
}

/// How far an operation on a resource is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// It has just begun.
    Started,
    /// It is still going on.
    Running,
    /// It succeeded.
    Done,
    /// It failed.
    Failed,
}

fn summary<S: Serializer>(plan: &&Plan, serializer: S) -> Result<S::Ok, S::Error> {
    serde_json::json!({ "summary": plan.summary }).serialize(serializer)
}

fn as_text<S: Serializer>(error: &Option<&Error>, serializer: S) -> Result<S::Ok, S::Error> {
    error.map(ToString::to_string).serialize(serializer)
}

fn failure<S: Serializer>(error: &&Error, serializer: S) -> Result<S::Ok, S::Error> {
    let diagnostics = if let Error::Rejected(diagnostics) = error { &diagnostics[..] } else { &[] };
    serde_json::json!({ "message": error.to_string(), "diagnostics": diagnostics })
        .serialize(serializer)
}
