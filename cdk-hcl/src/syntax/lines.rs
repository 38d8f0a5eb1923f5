//! From offsets in a file to its lines.

use std::ops::Range;

use crate::Location;

pub struct Lines {
    pub file: usize,
    starts: Vec<usize>,
    /// The lines whose carriage return was removed, in order.
    ending_in_crlf: Vec<usize>,
}

impl Lines {
    pub fn of(text: &str, file: usize) -> Self {
        let starts = [0].into_iter().chain(text.match_indices('\n').map(|(index, _)| index + 1));
        Self { file, starts: starts.collect(), ending_in_crlf: Vec::new() }
    }

    /// `text` with LF in place of CRLF, and the lines of that.
    pub fn without_carriage_returns(text: &str, file: usize) -> (String, Self) {
        let numbered = (1..).zip(text.split_inclusive('\n'));
        let ending_in_crlf =
            numbered.filter(|(_, line)| line.ends_with("\r\n")).map(|(number, _)| number).collect();
        let text = text.replace("\r\n", "\n");
        let lines = Self { ending_in_crlf, ..Self::of(&text, file) };
        (text, lines)
    }

    pub fn line(&self, offset: usize) -> usize {
        self.starts.partition_point(|start| *start <= offset)
    }

    pub fn ended_in_crlf(&self, line: usize) -> bool {
        self.ending_in_crlf.binary_search(&line).is_ok()
    }

    pub fn at(&self, span: Range<usize>) -> Location {
        let last_line = self.line(span.end.saturating_sub(1).max(span.start));
        Location { file: self.file, line: self.line(span.start), last_line }
    }
}
