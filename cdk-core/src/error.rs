//! What synthesis reports.

use std::fmt;
use std::panic::Location;

use cdk_project::Problem;

/// The place in the user's program that made a call.
pub(crate) type At = &'static Location<'static>;

/// The result of opening or synthesizing an app.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Makes a fault of a problem, once it is known where the problem is.
pub(crate) trait Locate {
    fn at(self, construct_path: impl Into<String>, location: At) -> Fault;
}

impl Locate for Problem {
    fn at(self, construct_path: impl Into<String>, location: At) -> Fault {
        Fault { construct_path: construct_path.into(), location, cause: self.cause, fix: self.fix }
    }
}

/// One mistake in a program.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Fault {
    /// The construct that it is in, starting with the stack's name.
    pub construct_path: String,
    /// The Rust call that made it.
    pub location: &'static Location<'static>,
    /// What is wrong.
    pub cause: String,
    /// How to mend it. Empty if the cause is a message from the program itself.
    pub fix: String,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { cause, location, construct_path, fix } = self;
        Problem::new(format_args!("{cause}\n  --> {location} ({construct_path})"), fix).fmt(f)
    }
}

/// Why an app could not be opened or synthesized.
///
/// `Debug` prints the same text as `Display`, so that it reads well when `main` returns it.
#[non_exhaustive]
pub enum Error {
    /// The program has mistakes, and nothing was written.
    Faults(Vec<Fault>),
    /// A file of the project could not be read or written.
    Project(cdk_project::Error),
}

impl Error {
    /// Every mistake in the program. `Display` shows only the first few of those that one call
    /// made.
    pub fn faults(&self) -> &[Fault] {
        match self {
            Self::Faults(faults) => faults,
            Self::Project(_) => &[],
        }
    }
}

impl From<cdk_project::Error> for Error {
    fn from(error: cdk_project::Error) -> Self {
        Self::Project(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        /// One wrong line in a loop must not bury the other faults.
        const SHOWN_PER_CALL: usize = 5;
        let faults = match self {
            Self::Faults(faults) => faults,
            Self::Project(error) => return error.fmt(f),
        };
        let plural = if faults.len() == 1 { "" } else { "s" };
        write!(f, "synthesis found {} fault{plural} and wrote nothing", faults.len())?;
        for from_one_call in faults.chunk_by(|a, b| a.location == b.location) {
            for fault in from_one_call.iter().take(SHOWN_PER_CALL) {
                write!(f, "\n\nerror: {fault}")?;
            }
            if let Some(hidden @ 1..) = from_one_call.len().checked_sub(SHOWN_PER_CALL) {
                write!(f, "\n\n… and {hidden} more at {}", from_one_call[0].location)?;
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
