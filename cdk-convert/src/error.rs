use std::path::PathBuf;

/// The result of reading or converting a configuration.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a configuration was not converted.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Something in it is invalid, or cannot be said in Rust.
    #[error("{}:{line}: {cause}", file.display())]
    Source {
        /// The file.
        file: PathBuf,
        /// The line, counted from 1.
        line: usize,
        /// What is wrong.
        cause: String,
    },
    /// A file or folder could not be used.
    #[error(transparent)]
    File(#[from] cdk_project::Error),
}
