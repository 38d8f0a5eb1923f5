//! Reads Terraform's files, in the native syntax and in JSON. It starts no engine.
//!
//! | To read | Use |
//! |---|---|
//! | A module, with its override files applied | [`read_folder`] and [`Module`] |
//! | A type constraint | [`Constraint`] |
//! | A configuration as a `serde_json::Value` | [`to_json`] |
//! | Values of variables | [`tfvars`] |
//! | What a template or an expression refers to | [`references`] |
//! | `.terraform.lock.hcl` | [`ProviderLocks`] |
//!
//! ```
//! use cdk_hcl::{File, ItemKind, Module};
//!
//! let file = |name: &str, text: &str| File { path: name.into(), text: text.into() };
//! let module = Module::parse(&[
//!     file("main.tf", r#"variable "size" { default = 1 }"#),
//!     file("override.tf.json", r#"{ "variable": { "size": { "default": 2 } } }"#),
//! ])?;
//! let size = module.of_kind(ItemKind::Variable).next().unwrap();
//! assert_eq!(size.attribute("default").unwrap().to_string(), "2");
//! # Ok::<(), cdk_hcl::Error>(())
//! ```

pub mod constant;
mod constraint;
mod error;
mod file;
mod lock_file;
mod module;
pub mod references;
pub mod syntax;
pub mod tfvars;
pub mod to_json;

pub use constraint::{Constraint, ObjectAttribute};
pub use error::{Checked, Error, Fault, Location, Result};
pub use file::{Dialect, File, read_folder};
pub use lock_file::{ProviderLock, ProviderLocks};
pub use module::{Address, BUILT_IN_PROVIDER, Item, ItemKind, Module, Requirement};
