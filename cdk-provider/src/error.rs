//! Why a resource's code failed.

use std::fmt;
use std::panic::Location;

/// The result of a resource's code.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, which the engine shows as a diagnostic.
///
/// `?` makes one from any error, from an `anyhow::Error` and from text, and notes its line. `Debug`
/// prints the same text as `Display`, so that it reads well in a failed test.
pub struct Error {
    message: String,
    /// The user's line of Rust.
    location: Option<String>,
    /// The argument that it is about, and then the fields inside that.
    path: Vec<&'static str>,
}

impl Error {
    /// An error with this message.
    #[track_caller]
    pub fn new(message: impl fmt::Display) -> Self {
        Self::own(message).located(Some(Location::caller().to_string()))
    }

    /// Says which argument is at fault, by its name in Terraform. The error is then shown at that
    /// argument's setter.
    #[must_use]
    pub fn in_argument(mut self, name: &'static str) -> Self {
        self.path.insert(0, name);
        self
    }

    /// An error of this crate, whose own lines would not help the user.
    pub(crate) fn own(message: impl fmt::Display) -> Self {
        Self { message: message.to_string(), location: None, path: Vec::new() }
    }

    pub(crate) fn located(self, location: Option<String>) -> Self {
        Self { location, ..self }
    }

    pub(crate) fn argument(&self) -> Option<&'static str> {
        self.path.first().copied()
    }
}

impl<E: Into<Box<dyn std::error::Error + Send + Sync>>> From<E> for Error {
    #[track_caller]
    fn from(error: E) -> Self {
        let error = error.into();
        let causes = std::iter::successors(error.source(), |cause| cause.source());
        let message = causes.map(ToString::to_string).fold(error.to_string(), |text, cause| {
            // Some errors already quote their cause.
            if text.ends_with(&cause) { text } else { format!("{text}: {cause}") }
        });
        Self::new(message)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_empty() {
            write!(f, "`{}`: ", self.path.join("."))?;
        }
        f.write_str(&self.message)?;
        self.location.iter().try_for_each(|location| write!(f, "\nraised at {location}"))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
