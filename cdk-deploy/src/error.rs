//! Why a command could not be carried out.

use std::fmt::{self, Display};

use crate::{Diagnostic, Finding, Problem};

/// The result of running the engine.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a command could not be carried out.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The engine was not found, or one of its commands failed without diagnostics.
    #[error(transparent)]
    Engine(#[from] cdk_engine::Error),
    /// The app failed, after printing why.
    #[error("`{command}` failed ({status})")]
    App {
        /// The shell command.
        command: String,
        /// How it ended.
        status: std::process::ExitStatus,
    },
    /// The engine or a provider reported errors.
    #[error("{}", lines(.0))]
    Rejected(Vec<Diagnostic>),
    /// What was asked is unclear, or would put resources or state at risk.
    #[error(transparent)]
    Refused(#[from] Problem),
    /// The survey found that going on would lose, duplicate or strand resources.
    #[error("{}", lines(.0))]
    AtRisk(Vec<Finding>),
    /// A stack in HCP Terraform cannot be planned against values that are still to be deployed.
    #[error(
        "HCP Terraform would keep a plan with values that do not exist yet, and could apply it"
    )]
    NoPreview,
    /// A stack's deletes were not applied, because the stack named here may still use them.
    #[error("nothing was deleted, because {0} did not finish and may still use it")]
    DeletesHeld(String),
    /// A stack's plan was not approved.
    #[error("the plan was not approved")]
    Declined,
    /// An [`Interrupt`](crate::Interrupt) stopped a stack, or kept it from starting.
    #[error("interrupted")]
    Interrupted,
    /// A stack was not started, because the one named here had to succeed first.
    #[error("not started, because {0} did not finish")]
    Blocked(String),
    /// Some stacks did not finish: their names, and why. The others did.
    #[error("{}", lines(.0.iter().map(|(stack, error)| format!("stack {stack}: {error}"))))]
    Unfinished(Vec<(String, Error)>),
    /// A stack's outputs do not fit the Rust type that was asked for.
    #[error("the outputs of stack {stack} do not fit the type: {cause}")]
    OutputType {
        /// The stack.
        stack: String,
        /// The mismatch.
        cause: String,
    },
    /// A file could not be used.
    #[error(transparent)]
    Project(#[from] cdk_project::Error),
}

impl Error {
    pub(crate) fn refused(cause: impl Display, fix: impl Display) -> Self {
        Self::Refused(Problem::new(cause, fix))
    }
}

/// The message itself, since this is what `main` prints when it returns an error.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

fn lines(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join("\n")
}
