//! Terraform resources written in Rust: a derive and one trait make a struct a resource.
//!
//! ```no_run
//! use std::fs;
//!
//! use cdk_core::prelude::*;
//! use cdk_provider::{Lifecycle, Resource, Result};
//!
//! #[derive(Resource)]
//! struct Folder {
//!     #[resource(replace)]
//!     path: String,
//! }
//!
//! impl Lifecycle for Folder {
//!     type State = ();
//!
//!     fn create(&self) -> Result<()> {
//!         Ok(fs::create_dir(&self.path)?)
//!     }
//!     fn read(self, (): ()) -> Result<Option<(Self, ())>> {
//!         Ok(fs::exists(&self.path)?.then_some((self, ())))
//!     }
//!     fn update(&self, _before: &Self, (): ()) -> Result<()> {
//!         Ok(())
//!     }
//!     fn delete(&self, (): ()) -> Result<()> {
//!         Ok(fs::remove_dir(&self.path)?)
//!     }
//! }
//!
//! fn main() -> cdk_core::Result<()> {
//!     let app = App::new()?;
//!     Folder::builder().path("../logs").add_to(&app.default_stack(), "logs");
//!     app.synth()
//! }
//! ```
//!
//! The program is its own provider. When the engine starts it, it serves its types and never
//! reaches `main`.
//!
//! | For | See |
//! |---|---|
//! | A resource and its options | [`derive(Resource)`](macro@Resource), [`Lifecycle`] |
//! | A data source | [`derive(DataSource)`](macro@DataSource), [`Lookup`] |
//! | Settings, such as an endpoint and a token | [`derive(Provider)`](macro@Provider) |
//! | Outputs, nested structs and enums | [`derive(PlainValue)`](macro@PlainValue) |
//! | Async code, and Ctrl-C | [`block_on`], [`interrupt`] |
//! | Unit tests | [`testing`] |

// Lets the macros name this crate by its name, here as elsewhere.
extern crate self as cdk_provider;

#[cfg(feature = "library")]
mod call;
#[cfg(feature = "library")]
#[doc(hidden)]
pub mod derived;
#[cfg(feature = "library")]
mod error;
#[cfg(feature = "library")]
mod lifecycle;
#[cfg(feature = "library")]
mod registry;
#[cfg(feature = "library")]
mod secrets;
#[cfg(feature = "library")]
mod server;
#[cfg(feature = "library")]
mod steps;
#[cfg(feature = "library")]
mod tables;
#[cfg(feature = "library")]
pub mod testing;
#[cfg(feature = "library")]
mod value;
#[cfg(feature = "library")]
mod waiting;

/// Makes a struct the arguments of a data source, which then needs a [`Lookup`].
///
/// It takes the options of [`derive(Resource)`](macro@Resource), but for `version`, `replace` and
/// `write_only`.
#[cfg(feature = "library")]
pub use cdk_provider_macros::DataSource;
/// Makes a struct an object, or an enum a string, that a resource can hold.
///
/// It takes the place of `derive(Value)`, which cannot turn Terraform's values back into Rust's. A
/// struct's fields take the options of [`derive(Resource)`](macro@Resource), but for `write_only`.
/// Those of a [`Lifecycle::State`] take two more:
///
/// | Option | While an update is planned, the output |
/// |---|---|
/// | None | is unknown, unless its name is `id` |
/// | `stable` | stays known |
/// | `changes_with(a, b)` | stays known unless one of these arguments changes |
///
/// A variant is its name in snake case, or its `rename`.
#[cfg(feature = "library")]
pub use cdk_provider_macros::PlainValue;
/// Makes a struct the settings of a provider, whose name is the struct's in lower case, or its
/// `name`.
///
/// Fields take the options of [`derive(DataSource)`](macro@DataSource). One with `skip` is no
/// setting and starts as its `Default`, which suits a `OnceLock` with a client.
#[cfg(feature = "library")]
pub use cdk_provider_macros::Provider;
/// Makes a struct the arguments of a resource, which then needs a [`Lifecycle`].
///
/// A struct `Note` gains `Note::builder()`. Its `add_to` returns a `NoteRef`, with a getter for
/// each argument and each output. Options go in `#[resource(..)]`:
///
/// | On the struct | Meaning |
/// |---|---|
/// | `name = "note"` | Its name, after the provider's. By default, the struct's in snake case |
/// | `provider = Acme` | Its provider. By default `rust`, which has no settings |
/// | `version = 1` | The version of its state, for [`Lifecycle::upgrade`]. By default 0 |
///
/// | On a field | Meaning |
/// |---|---|
/// | `replace` | A change replaces the resource |
/// | `default`, `default = 80` | It may be left out, as an `Option` may |
/// | `sensitive` | It is hidden in plans, errors and logs |
/// | `write_only` | It is in no plan and no state. Only `create`, `update` and `validate` get it |
/// | `validate = function` | `function(&value) -> Result<()>` checks it as soon as it is known |
/// | `nested` | Its setter takes a closure, as that of a nested block does |
/// | `rename = "name"` | Its name in Terraform |
#[cfg(feature = "library")]
pub use cdk_provider_macros::Resource;
#[cfg(feature = "library")]
pub use {
    error::{Error, Result},
    lifecycle::{DataSource, DefaultProvider, Lifecycle, Lookup, OldState, Provider, Resource},
    value::PlainValue,
    waiting::{Interrupt, block_on, interrupt},
};

/// Where this package was built from. `cargo-cdktf` embeds the sources there.
#[doc(hidden)]
pub const PACKAGE_DIR: &str = env!("CARGO_MANIFEST_DIR");
