//! Turns a Terraform configuration into a Rust program that synthesizes the same configuration.
//!
//! [`Conversion`] does the whole job, from a folder to a project with its bindings and its state.
//! [`Source`] is the translation alone, for a caller that has the providers' schemas:
//!
//! ```
//! use cdk_convert::{Options, Source};
//!
//! let hcl = r#"output "greeting" { value = upper("hello") }"#;
//! let source = Source::from_text("main.tf", hcl, Options::default())?;
//! assert!(source.providers()?.is_empty());
//! let program = source.convert(&[])?;
//! let main = &program.sources[std::path::Path::new("main.rs")];
//! assert!(main.contains(r#"stack.output("greeting", fns::upper("hello"));"#));
//! # Ok::<(), cdk_convert::Error>(())
//! ```

mod code;
mod conversion;
mod error;
mod folder;
mod imports;
mod names;
mod outline;
mod paths;
mod program;
mod requests;
mod rewrite;
mod rustfmt;
mod source;
#[cfg(test)]
mod tests;
mod translate;

pub use conversion::{Conversion, Outcome};
pub use error::{Error, Result};
pub use folder::state::State;
pub use imports::ResourceTypes;
pub use requests::NeededProvider;
pub use rustfmt::Formatting;
pub use source::{Options, Program, Source};
