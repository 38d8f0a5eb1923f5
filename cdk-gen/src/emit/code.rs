//! Indented lines of Rust.

use std::fmt::{Arguments, Write};

/// Appends one formatted line to a [`Code`].
macro_rules! put {
    ($code:expr, $($format:tt)*) => { $code.line(format_args!($($format)*)) };
}
pub(crate) use put;

/// The revision of the contract with `cdk_core::binding` that generated code follows.
pub const BINDINGS_FORMAT: u32 = 2;

/// Where generated code goes.
#[derive(Debug, Clone, PartialEq)]
pub enum Place {
    /// Into a crate of its own.
    Crate,
    /// Into the module of this name in a library's `bindings`.
    Library(String),
}

impl Place {
    /// The path by which the code names its own outermost module.
    pub fn root(&self) -> String {
        match self {
            Self::Crate => "crate".into(),
            Self::Library(module) => format!("crate::bindings::{module}"),
        }
    }
}

/// The type that is the same in all bindings of the Terraform type that `names` describe.
pub fn identity(names: &[&str]) -> String {
    format!("b::Digest<0x{}>", crate::digest(&names.join(" ")))
}

#[derive(Default)]
pub struct Code {
    text: String,
    depth: usize,
}

impl Code {
    /// What follows the documentation at the top of every generated file.
    pub fn file_header(&mut self) {
        put!(self, "#![cfg_attr(rustfmt, rustfmt::skip)]");
        // Names and wording are the provider's, and so is the choice of what is deprecated. A
        // library's own lints reach its bindings too.
        put!(
            self,
            "#![allow(deprecated, missing_debug_implementations, missing_docs, nonstandard_style, \
             unreachable_pub, unused, clippy::all, clippy::pedantic)]"
        );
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
