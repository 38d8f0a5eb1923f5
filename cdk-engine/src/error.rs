//! Why the engine could not be found or run.

use std::fmt::{self, Display};

use cdk_project::Problem;

/// The result of finding or running the engine.
pub type Result<T> = std::result::Result<T, Error>;

/// Why the engine could not be found or run.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The program with this name is not installed.
    #[error("{}", Problem::new(
        format_args!("cannot find {_0}"),
        "install Terraform or OpenTofu on your PATH, \
         or set TERRAFORM_BINARY_NAME to the program's name or path",
    ))]
    NotFound(String),
    /// A command failed without diagnostics.
    #[error("`{command}` failed:\n{printed}")]
    Command {
        /// The command, such as `terraform init`.
        command: String,
        /// What it printed.
        printed: String,
    },
    /// The system could not start the program.
    #[error(transparent)]
    System(#[from] cdk_project::Error),
}

/// The message itself, since this is what `main` prints when it returns an error.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}
