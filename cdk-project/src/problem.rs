//! The shape of every message that tells the user how to go on.

use std::fmt;

use serde_derive::Serialize;

/// What is wrong, and how to mend it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Problem {
    /// What is wrong.
    pub cause: String,
    /// What to do about it, with one line for each choice. It is empty if there is no advice.
    pub fix: String,
}

impl Problem {
    /// A problem with this cause and this fix.
    pub fn new(cause: impl fmt::Display, fix: impl fmt::Display) -> Self {
        Self { cause: cause.to_string(), fix: fix.to_string() }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)?;
        let labels = ["  fix: "].into_iter().chain(std::iter::repeat("       "));
        labels.zip(self.fix.lines()).try_for_each(|(label, line)| write!(f, "\n{label}{line}"))
    }
}

impl std::error::Error for Problem {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lines_of_a_fix_are_aligned() {
        assert_eq!(Problem::new("a", "b\nc").to_string(), "a\n  fix: b\n       c");
        assert_eq!(Problem::new("a", "").to_string(), "a");
    }
}
