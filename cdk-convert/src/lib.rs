//! Turns a Terraform configuration into a Rust program that synthesizes the same configuration.
//!
//! It starts no process. The caller fetches the schemas that a [`Source`] asks for:
//!
//! ```
//! use cdk_convert::{Options, Source};
//!
//! let source = Source::from_text("main.tf", r#"output "greeting" { value = upper("hello") }"#, Options::default())?;
//! assert!(source.providers()?.is_empty());
//! let program = source.convert(&[])?;
//! let main = &program.sources[std::path::Path::new("main.rs")];
//! assert!(main.contains(r#"stack.output("greeting", fns::upper("hello"));"#));
//! # Ok::<(), cdk_convert::Error>(())
//! ```

mod code;
mod config;
mod error;
mod folder;
mod names;
mod outline;
mod program;
mod requests;
mod source;
mod syntax;
mod translate;

pub use error::{Error, Result};
pub use folder::state::State;
pub use requests::NeededProvider;
pub use source::{Options, Program, Source};
