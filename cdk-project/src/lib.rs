//! The files that a cdktf-rs app and its tools share.
//!
//! An app and the command line never call each other. They meet through `cdktf.json` ([`Project`]),
//! the variables in [`mod@env`], and the output folder ([`Manifest`], [`source_map`]).

pub mod assets;
mod config;
pub mod credential_files;
pub mod cross_stack;
pub mod env;
mod error;
pub mod files;
pub mod json;
mod lock_file;
pub mod manifest;
pub mod module_source;
pub mod ordered;
pub mod own_providers;
mod problem;
mod project;
pub mod providers;
pub mod record;
mod request;
pub mod schema_table;
pub mod source_map;
pub mod stack_folder;
pub mod state;
mod suggest;

pub use config::Config;
pub use error::{Error, Result};
pub use lock_file::{LockFile, LockedModule, LockedProvider};
pub use manifest::Manifest;
pub use problem::Problem;
pub use project::Project;
pub use record::Record;
pub use request::{JsonSchemaRequest, ModuleRequest, ProviderRequest};
#[cfg(feature = "tools")]
pub use source_map::SourceMap;
pub use suggest::closest;

/// Where this package was built from. `cargo-cdktf` embeds the sources there.
#[doc(hidden)]
pub const PACKAGE_DIR: &str = env!("CARGO_MANIFEST_DIR");
