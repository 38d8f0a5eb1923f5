//! `source-map.json`: which line of Rust wrote which bytes of a stack's configuration.
//!
//! It sits beside the configuration, which stays free of anything that depends on the machine. Rows
//! are arrays, because a large stack has hundreds of thousands of them.

use std::ops::Range;
use std::panic::Location;
use std::path::Path;

use serde::Deserialize;

use crate::json::push_string;
use crate::{Result, files};

/// The origins of everything in one stack's configuration.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
pub struct SourceMap {
    /// Rust files as the compiler named them: absolute, or relative to the root of the Cargo
    /// workspace.
    pub files: Vec<String>,
    /// The call of `app.synth()`.
    pub synth: Position,
    /// The top-level blocks, in the order of the configuration.
    pub elements: Vec<Element>,
    /// The calls that were given a literal that becomes a secret, or a part of one. Neither they
    /// nor what they wrote may be shown.
    pub secrets: Vec<Position>,
    /// The text of each of those literals, with no escapes.
    #[serde(default)]
    pub secret_literals: Vec<String>,
}

/// An index into [`SourceMap::files`], a line and a column. Lines and columns count from 1.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
pub struct Position(pub u32, pub u32, pub u32);

/// A range of bytes in the configuration, and the call that wrote it.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
pub struct Span(pub u32, pub u32, pub Position);

/// A top-level block: its Terraform address, its construct path, its span, and the spans of its
/// arguments and nested blocks at any depth.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Element(pub String, pub String, pub Span, pub Vec<Span>);

/// Where a part of the configuration came from.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Origin<'a> {
    /// The Terraform address of the block, such as `local_file.config` or `var.region`.
    pub address: &'a str,
    /// Its construct path, starting with the stack's name.
    pub construct_path: &'a str,
    /// The Rust file.
    pub file: &'a str,
    /// The line, counted from 1.
    pub line: u32,
    /// The column of the method's name, counted in characters from 1.
    pub column: u32,
}

impl Span {
    fn bytes(&self) -> Range<u32> {
        self.0..self.1
    }
}

impl SourceMap {
    /// The map's name in a stack's folder.
    pub const FILE_NAME: &str = "source-map.json";

    /// Reads the map in a stack's folder.
    #[inline] // Only the tools call this, so only they should compile it.
    pub fn read(stack_dir: &Path) -> Result<Self> {
        files::read_json(&stack_dir.join(Self::FILE_NAME), 1024)
    }

    /// The innermost argument or block around a byte of the configuration.
    pub fn at_byte(&self, byte: u32) -> Option<Origin<'_>> {
        let element = self.elements.iter().find(|element| element.2.bytes().contains(&byte))?;
        let around = element.3.iter().filter(|span| span.bytes().contains(&byte));
        let span = around.min_by_key(|span| span.bytes().len()).unwrap_or(&element.2);
        self.origin(element, span.2)
    }

    /// The bytes that the calls in [`SourceMap::secrets`] wrote.
    pub fn secret_bytes(&self) -> impl Iterator<Item = Range<u32>> {
        let spans = self.elements.iter().flat_map(|element| &element.3);
        spans.filter(|span| self.secrets.contains(&span.2)).map(Span::bytes)
    }

    /// The call that added each block.
    pub fn origins(&self) -> impl Iterator<Item = Origin<'_>> {
        self.elements.iter().filter_map(|element| self.origin(element, element.2.2))
    }

    fn origin<'a>(
        &'a self,
        element: &'a Element,
        Position(file, line, column): Position,
    ) -> Option<Origin<'a>> {
        let file = self.files.get(file as usize)?;
        Some(Origin { address: &element.0, construct_path: &element.1, file, line, column })
    }
}

/// A call in the user's program.
type Call = &'static Location<'static>;

/// Writes a [`SourceMap`] row by row, so that it is never in memory as anything but its text.
#[derive(Debug, Default)]
pub struct Writer {
    rows: String,
    files: Vec<&'static str>,
}

impl Writer {
    /// Adds an [`Element`], from the bytes that it covers and those of its parts.
    pub fn element(
        &mut self,
        address: &str,
        construct_path: &str,
        whole: &(Range<usize>, Call),
        parts: &[(Range<usize>, Call)],
    ) {
        self.rows.push_str(if self.rows.is_empty() { "{\"elements\":[[" } else { ",[" });
        push_string(&mut self.rows, address);
        self.rows.push(',');
        push_string(&mut self.rows, construct_path);
        self.span(false, whole);
        self.rows.push_str(",[");
        for (index, part) in parts.iter().enumerate() {
            self.span(index == 0, part);
        }
        self.rows.push_str("]]");
    }

    /// The text of the map, with its [`synth`](SourceMap::synth), [`secrets`](SourceMap::secrets)
    /// and [`secret_literals`](SourceMap::secret_literals).
    pub fn finish(mut self, synth: Call, secrets: &[Call], secret_literals: &[String]) -> Vec<u8> {
        let literals = serde_json::json!(secret_literals);
        let mut position =
            |call: Call| serde_json::json!([self.file(call), call.line(), call.column()]);
        let (synth, secrets) =
            (position(synth), secrets.iter().copied().map(position).collect::<serde_json::Value>());
        let files = serde_json::json!(self.files);
        let opening = if self.rows.is_empty() { "{\"elements\":[" } else { "" };
        self.rows += &format!(r#"{opening}],"files":{files},"secret_literals":{literals},"#);
        self.rows += &format!(r#""secrets":{secrets},"synth":{synth}}}"#);
        self.rows.into_bytes()
    }

    /// Numbers are most of a map. Formatting them here is several times faster than `write!` or a
    /// library, above all in the debug build of `cargo run`.
    fn span(&mut self, is_first: bool, (bytes, call): &(Range<usize>, Call)) {
        let (file, line, column) = (self.file(call), call.line() as usize, call.column() as usize);
        let mut text = [b']'; 128];
        let mut start = text.len() - 2;
        let mut prepend = |mut before: &[u8], mut number: usize| {
            loop {
                start -= 1;
                text[start] = b'0' + (number % 10) as u8;
                number /= 10;
                if number == 0 {
                    break;
                }
            }
            while let [rest @ .., last] = before {
                start -= 1;
                (text[start], before) = (*last, rest);
            }
        };
        prepend(b",", column);
        prepend(b",", line);
        prepend(b",[", file);
        prepend(b",", bytes.end);
        prepend(if is_first { b"[" } else { b",[" }, bytes.start);
        self.rows.push_str(str::from_utf8(&text[start..]).expect("digits are text"));
    }

    fn file(&mut self, call: Call) -> usize {
        self.files
            .iter()
            .rposition(|file| std::ptr::eq(*file, call.file()) || *file == call.file())
            .unwrap_or_else(|| {
                self.files.push(call.file());
                self.files.len() - 1
            })
    }
}
