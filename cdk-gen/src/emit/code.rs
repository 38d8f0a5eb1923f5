//! Indented lines of Rust.

use std::fmt::{Arguments, Write};

/// Appends one formatted line to a [`Code`].
macro_rules! put {
    ($code:expr, $($format:tt)*) => { $code.line(format_args!($($format)*)) };
}
pub(crate) use put;

/// The revision of the contract with `cdk_core::binding` that generated code follows.
pub const BINDINGS_FORMAT: u32 = 1;

#[derive(Default)]
pub struct Code {
    text: String,
    depth: usize,
}

impl Code {
    /// What follows the documentation at the top of every generated crate.
    pub fn crate_header(&mut self) {
        put!(self, "#![cfg_attr(rustfmt, rustfmt::skip)]");
        // Names and wording are the provider's, and so is the choice of what is deprecated.
        put!(self, "#![allow(deprecated, nonstandard_style, clippy::all, clippy::pedantic)]");
        put!(self, "::cdk_core::bindings_format!({BINDINGS_FORMAT});");
        self.import_binding();
    }

    /// Brings `cdk_core::binding` into the current module as `b`.
    pub fn import_binding(&mut self) {
        put!(self, "use ::cdk_core::binding as b;");
    }

    pub fn line(&mut self, line: Arguments<'_>) {
        self.text.extend(std::iter::repeat_n("  ", self.depth));
        let _ = self.text.write_fmt(line);
        self.text.push('\n');
    }

    /// Starts `header {`, up to the matching [`Code::close`].
    pub fn open(&mut self, header: Arguments<'_>) {
        put!(self, "{header} {{");
        self.depth += 1;
    }

    pub fn close(&mut self) {
        self.depth -= 1;
        put!(self, "}}");
    }

    /// A doc comment. `markdown` is ours, or has been through [`super::docs::markdown`].
    pub fn doc(&mut self, markdown: &str) {
        for line in markdown.lines() {
            put!(self, "///{}{line}", if line.is_empty() { "" } else { " " });
        }
    }

    pub fn finish(self) -> String {
        self.text
    }
}
