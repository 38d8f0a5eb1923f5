//! Reading a link from environment variables.

use std::fmt;
use std::str::FromStr;

use crate::variable;

/// The variables of one link.
pub struct Variables<'a> {
    link: &'a str,
    lookup: &'a dyn Fn(&str) -> Option<String>,
}

impl<'a> Variables<'a> {
    /// The variables of `link`, whose values come from `lookup`.
    pub fn new(link: &'a str, lookup: &'a dyn Fn(&str) -> Option<String>) -> Self {
        Self { link, lookup }
    }

    /// The value of the variable with this `ending`, unless it is missing or empty.
    pub fn optional(&self, ending: &str) -> Option<String> {
        (self.lookup)(&variable::of(self.link, ending)).filter(|value| !value.is_empty())
    }

    /// The value of the variable with this `ending`, which must be there.
    pub fn required<T: FromStr>(&self, ending: &str) -> Result<T, Error> {
        let error = |is_set| Error { variable: variable::of(self.link, ending), is_set };
        self.optional(ending).ok_or_else(|| error(false))?.parse().map_err(|_| error(true))
    }
}

/// A variable of a link is missing, or holds something else than the link needs.
pub struct Error {
    variable: String,
    is_set: bool,
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fault = if self.is_set { "has a value that its link cannot use" } else { "is not set" };
        write!(
            out,
            "the environment variable {} {fault}; deploy this program with its `links`, or start \
             it with `cargo cdktf run CONSTRUCT -- COMMAND`",
            self.variable
        )
    }
}

/// The same as `Display`, because this is what a `main` that returns the error prints.
impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl std::error::Error for Error {}
