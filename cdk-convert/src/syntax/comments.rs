//! Comments, each kept under the line of code that it is about until some part of the program takes it.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{At, Lines};

/// Lines of comment text, by file and by the line that they are on or above.
#[derive(Default, Clone)]
pub struct Comments(BTreeMap<(usize, usize), Vec<String>>);

impl Comments {
    /// Finds the comments of a file that parses, given the spans of its strings.
    pub(super) fn scan(&mut self, text: &str, lines: &Lines, mut literals: Vec<Range<usize>>) {
        literals.sort_by_key(|span| std::cmp::Reverse(span.start));
        let (mut offset, mut last_code_line, mut waiting) = (0, 0, Vec::new());
        while let Some(letter) = text[offset..].chars().next() {
            let rest = &text[offset..];
            let literal = literals.pop_if(|span| span.start <= offset);
            let (length, comment) = if let Some(literal) = literal {
                (literal.end.saturating_sub(offset), None)
            } else if letter == '#' || rest.starts_with("//") {
                let line = rest.lines().next().unwrap_or(rest);
                (line.len(), Some(line.trim_start_matches(letter).trim_end_matches('#')))
            } else if let Some(open) = rest.strip_prefix("/*") {
                let inside = open.split("*/").next().unwrap_or(open);
                (rest.len().min(inside.len() + 4), Some(inside.trim_matches('*').trim()))
            } else if letter.is_whitespace() {
                offset += letter.len_utf8();
                continue;
            } else {
                (letter.len_utf8(), None)
            };
            let line = lines.line(offset);
            waiting.extend(comment.into_iter().flat_map(|comment| comment.split('\n')).map(tidy));
            if !waiting.is_empty() && (comment.is_none() || line == last_code_line) {
                self.0.entry((lines.file, line)).or_default().append(&mut waiting);
            }
            last_code_line = if comment.is_none() { line } else { last_code_line };
            offset += length;
        }
        self.0.entry((lines.file, usize::MAX)).or_default().append(&mut waiting);
    }

    /// Removes and returns the comments on and above the lines of `at`.
    pub fn take(&mut self, at: At) -> Vec<String> {
        let range = (at.file, at.line)..=(at.file, at.last_line.max(at.line));
        let mut lines = Vec::from_iter(self.0.extract_if(range, |_, _| true).flat_map(|(_, lines)| lines));
        lines.dedup_by(|a, b| a.is_empty() && b.is_empty());
        lines.pop_if(|line| line.is_empty());
        lines.drain(..usize::from(lines.first().is_some_and(String::is_empty)));
        lines
    }

    /// Hands the comments above `from` to the line of `to`.
    pub fn forward(&mut self, from: At, to: At) {
        if let Some(lines) = self.0.remove(&(from.file, from.line)) {
            self.0.entry((to.file, to.line)).or_default().splice(..0, lines);
        }
    }

    /// The title above `at`, if it stands between two rules such as `########`.
    pub fn heading(&self, at: At) -> Option<&str> {
        match self.0.get(&(at.file, at.line))?.as_slice() {
            [above, title, .., below] if above.is_empty() && below.is_empty() => Some(title),
            [above, title, below, ..] if above.is_empty() && below.is_empty() => Some(title),
            _ => None,
        }
    }
}

/// One line without its margin. A rule becomes empty, and what the compiler refuses in a comment is escaped.
fn tidy(line: &str) -> String {
    let line = line.trim_start().strip_prefix("* ").unwrap_or(line.strip_prefix(' ').unwrap_or(line)).trim_end();
    if line.chars().all(|letter| "#-=*/ ".contains(letter)) {
        return String::new();
    }
    let is_refused = |letter| matches!(letter, '\r' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    line.chars()
        .map(|letter| if is_refused(letter) { letter.escape_unicode().to_string() } else { letter.into() })
        .collect()
}
