//! Reading a source map, which the tools do.

use std::ops::Range;
use std::path::Path;

use serde_derive::Deserialize;

use super::FILE_NAME;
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
    /// Reads the map in a stack's folder.
    pub fn read(stack_dir: &Path) -> Result<Self> {
        files::read_json(&stack_dir.join(FILE_NAME), 1024)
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
