//! `source-map.json`: which line of Rust wrote which bytes of a stack's configuration.
//!
//! It sits beside the configuration, which stays free of anything that depends on the machine. Rows
//! are arrays, because a large stack has hundreds of thousands of them.

#[cfg(feature = "tools")]
mod reader;
mod writer;

#[cfg(feature = "tools")]
pub use reader::{Element, Origin, Position, SourceMap, Span};
pub use writer::Writer;

/// The map's name in a stack's folder.
pub const FILE_NAME: &str = "source-map.json";
