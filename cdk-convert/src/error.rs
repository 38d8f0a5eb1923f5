use std::path::PathBuf;

use cdk_project::Problem;

/// The result of reading or converting a configuration.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a configuration was not converted.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Something in it is invalid, or cannot be written in Rust.
    #[error("{}:{line}: {problem}", file.display())]
    Source {
        /// The file.
        file: PathBuf,
        /// The line, counted from 1.
        line: usize,
        /// What is wrong.
        problem: Problem,
    },
    /// The schema of a provider could not be fetched.
    #[error("{place}: {cause}")]
    Provider {
        /// The file and the line at which the configuration first names the provider.
        place: String,
        /// Why not.
        cause: Box<cdk_gen::Error>,
    },
    /// The project or its bindings could not be written.
    #[error(transparent)]
    Project(#[from] cdk_gen::Error),
    /// A file or folder could not be used.
    #[error(transparent)]
    File(#[from] cdk_project::Error),
}

impl From<cdk_hcl::Error> for Error {
    fn from(error: cdk_hcl::Error) -> Self {
        match error {
            cdk_hcl::Error::Source { file, line, problem } => Self::Source { file, line, problem },
            cdk_hcl::Error::File(error) => Self::File(error),
        }
    }
}
