use std::fmt::{self, Display};

use crate::Diagnostic;

/// The result of running the engine.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a command could not be carried out.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Neither Terraform nor OpenTofu was found.
    #[error(
        "cannot find {0}\n  fix: install Terraform or OpenTofu on your PATH, \
         or set TERRAFORM_BINARY_NAME to the program's name or path"
    )]
    NoEngine(String),
    /// The app failed, after printing why.
    #[error("`{command}` failed ({status})")]
    App {
        /// The shell command.
        command: String,
        /// How it ended.
        status: std::process::ExitStatus,
    },
    /// A command of the engine failed without diagnostics.
    #[error("`{command}` failed:\n{printed}")]
    Command {
        /// The command, such as `terraform init`.
        command: String,
        /// What it printed.
        printed: String,
    },
    /// The engine or a provider reported errors.
    #[error("{}", lines(.0))]
    Rejected(Vec<Diagnostic>),
    /// What was asked is unclear, or would put resources or state at risk.
    #[error("{cause}\n  fix: {fix}")]
    Refused {
        /// What is wrong.
        cause: String,
        /// What to do about it.
        fix: String,
    },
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
    pub(crate) fn refused(cause: impl ToString, fix: impl ToString) -> Self {
        Self::Refused { cause: cause.to_string(), fix: fix.to_string() }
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
