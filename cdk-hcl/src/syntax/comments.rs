//! Comments, each kept with the line of code that it is about.

use std::collections::BTreeMap;

use crate::Location;

/// Lines of comment text, by file and by the line that they are on or above.
#[derive(Default, Clone)]
pub struct Comments(BTreeMap<(usize, usize), Vec<String>>);

impl Comments {
    pub(super) fn add<'a>(
        &mut self,
        file: usize,
        line: usize,
        comments: impl Iterator<Item = &'a str>,
    ) {
        for comment in comments {
            self.0.entry((file, line)).or_default().extend(comment.split('\n').map(tidy));
        }
    }

    /// Removes and returns the comments on and above the lines of `at`.
    pub fn take(&mut self, at: Location) -> Vec<String> {
        let range = (at.file, at.line)..=(at.file, at.last_line.max(at.line));
        let mut lines =
            Vec::from_iter(self.0.extract_if(range, |_, _| true).flat_map(|(_, lines)| lines));
        lines.dedup_by(|a, b| a.is_empty() && b.is_empty());
        lines.pop_if(|line| line.is_empty());
        lines.drain(..usize::from(lines.first().is_some_and(String::is_empty)));
        lines
    }

    /// Hands the comments above `from` to the line of `to`.
    pub fn forward(&mut self, from: Location, to: Location) {
        if let Some(lines) = self.0.remove(&(from.file, from.line)) {
            self.0.entry((to.file, to.line)).or_default().splice(..0, lines);
        }
    }

    /// The title above `at`, if it stands between two rules such as `########`.
    pub fn heading(&self, at: Location) -> Option<&str> {
        match self.0.get(&(at.file, at.line))?.as_slice() {
            [above, title, .., below] if above.is_empty() && below.is_empty() => Some(title),
            [above, title, below, ..] if above.is_empty() && below.is_empty() => Some(title),
            _ => None,
        }
    }
}

/// One line without its margin. A rule becomes empty, and what the compiler refuses in a comment is
/// escaped.
fn tidy(line: &str) -> String {
    let line = line
        .trim_start()
        .strip_prefix("* ")
        .unwrap_or(line.strip_prefix(' ').unwrap_or(line))
        .trim_end();
    if line.chars().all(|letter| "#-=*/ ".contains(letter)) {
        return String::new();
    }
    let is_refused =
        |letter| matches!(letter, '\r' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    line.chars()
        .map(
            |letter| {
                if is_refused(letter) { letter.escape_unicode().to_string() } else { letter.into() }
            },
        )
        .collect()
}
