use std::path::{Path, PathBuf};
use std::{fmt, io};

use crate::Problem;

/// The result of reading or writing a project's files.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a project's file could not be used.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// There is no `cdktf.json` at or above this folder.
    NoProject(PathBuf),
    /// The operating system refused.
    Io {
        /// What was tried, such as `read`.
        action: &'static str,
        /// The file or folder.
        path: PathBuf,
        /// The system's answer.
        source: io::Error,
    },
    /// A file's content is wrong.
    Invalid {
        /// The file.
        path: PathBuf,
        /// What is wrong, and how to mend it.
        problem: Problem,
    },
}

impl Error {
    /// Makes a `map_err` argument for a failed `action` on `path`.
    pub fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action, path: path.to_owned(), source }
    }

    /// Says that the content of `path` is wrong.
    pub fn invalid(path: &Path, cause: impl fmt::Display) -> Self {
        Self::fixable(path, cause, "")
    }

    /// Says what is wrong with `path`, and how to mend it.
    pub fn fixable(path: &Path, cause: impl fmt::Display, fix: impl fmt::Display) -> Self {
        Self::Invalid { path: path.to_owned(), problem: Problem::new(cause, fix) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoProject(start) => Problem::new(
                format_args!("there is no cdktf.json in {} or above it", start.display()),
                "run `cargo cdktf init`, or put a cdktf.json holding `{}` in the project's folder",
            )
            .fmt(f),
            Self::Io { action, path, source } => {
                write!(f, "cannot {action} {}: {source}", path.display())
            }
            Self::Invalid { path, problem } => write!(f, "{}: {problem}", path.display()),
        }
    }
}

impl std::error::Error for Error {}
