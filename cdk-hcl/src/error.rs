//! Faults, and the lines that they are on.

use std::path::PathBuf;

use cdk_project::Problem;

/// The result of reading files.
pub type Result<T> = std::result::Result<T, Error>;

/// The result of work on parsed files. [`Fault::locate`] turns its fault into an [`Error`].
pub type Checked<T> = std::result::Result<T, Fault>;

/// Why Terraform's files could not be used.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Something in a file is wrong.
    #[error("{}:{line}: {problem}", file.display())]
    Source {
        /// The file.
        file: PathBuf,
        /// The line, counted from 1.
        line: usize,
        /// What is wrong.
        problem: Problem,
    },
    /// A file or folder could not be used.
    #[error(transparent)]
    File(#[from] cdk_project::Error),
}

impl From<Error> for cdk_project::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Source { file, line, problem } => {
                Self::fixable(&file, format!("line {line}: {}", problem.cause), problem.fix)
            }
            Error::File(error) => error,
        }
    }
}

/// A range of lines in one file. Whatever was not read from a file is at line 0.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Location {
    /// The index of the file among those that were parsed together.
    pub file: usize,
    /// The first line, counted from 1.
    pub line: usize,
    /// The last line.
    pub last_line: usize,
}

/// What is wrong, and where.
#[derive(Debug)]
pub struct Fault {
    /// Where it is.
    pub at: Location,
    /// What is wrong.
    pub problem: Problem,
}

impl Location {
    /// A fault at this location.
    pub fn fault(self, cause: impl Into<String>) -> Fault {
        Fault { at: self, problem: Problem { cause: cause.into(), fix: String::new() } }
    }

    /// Fails with a fault at this location.
    pub fn refuse<T>(self, cause: impl Into<String>) -> Checked<T> {
        Err(self.fault(cause))
    }
}

impl Fault {
    /// The error that names the file. `files` are those that were parsed together.
    pub fn locate(self, files: &[impl AsRef<std::path::Path>]) -> Error {
        let file = files[self.at.file].as_ref().to_owned();
        Error::Source { file, line: self.at.line, problem: self.problem }
    }
}
