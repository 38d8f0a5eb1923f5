//! One struct says what a program may use. The infrastructure fills it in, and the deployed
//! program reads it, so the compiler checks each against the other.
//!
//! ```no_run
//! use cdk_link::{Links, link};
//!
//! #[derive(Links)]
//! pub struct Worker {
//!     pub uploads: link::WriteBucket,
//!     pub orders: link::ReadTable,
//! }
//!
//! // In the handler:
//! let links = Worker::from_env()?;
//! println!("writing to {}", links.uploads.name);
//! # Ok::<(), cdk_link::Error>(())
//! ```
//!
//! The infrastructure passes `Worker::links().uploads(&uploads).orders(&orders)` to a function or
//! a service of `cdk-aws`. Each field's type, from [`link`], decides what the program is allowed
//! to do and which environment variables it gets.

mod environment;
pub mod link;
pub mod variable;

/// Makes a struct of [`link`] types the contract between a program and its infrastructure.
///
/// | It adds | For |
/// |---|---|
/// | `from_env()` | The program: reads every field from the environment |
/// | `from_variables(lookup)` | The program's tests: reads every field through a closure |
/// | `links()` | The infrastructure: a builder with a method for each field |
///
/// A link is named after its field, in capitals: `uploads` is read from `UPLOADS_NAME`.
pub use cdk_link_derive::Links;
pub use environment::{Error, Variables};

/// The type of a field of a struct that derives [`Links`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a kind of link",
    label = "use a type of `cdk_link::link`, such as `link::ReadBucket`"
)]
pub trait Kind: Sized {
    /// Reads the link from its variables.
    fn read(variables: &Variables<'_>) -> Result<Self, Error>;
}

/// A resource that can be linked as a `K`. Construct libraries implement it.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` cannot be linked as `{K}`",
    label = "this field is a `{K}`",
    note = "pass the kind of resource that the field's type names, or change that type"
)]
pub trait Provides<K> {
    /// What the library makes of a link.
    type Link;

    /// The permission and the configuration that a `K` stands for.
    fn provide(&self) -> Self::Link;
}

/// The links of a struct that derives [`Links`], once every field has been given a resource.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a set of links",
    label = "pass `YourStruct::links()`, with a call for each field"
)]
pub trait LinkSet<L> {
    /// Each link with its name.
    fn into_links(self) -> Vec<(&'static str, L)>;
}

/// What the derived code uses.
#[doc(hidden)]
pub mod derived {
    /// The state of a field that has no resource yet.
    pub struct Missing;

    /// The state of a field that has been given a resource.
    pub struct Linked<L>(pub L);
}

/// Where this package was built from. `cargo-cdktf` embeds the sources there.
#[doc(hidden)]
pub const PACKAGE_DIR: &str = env!("CARGO_MANIFEST_DIR");

/// The same for the package of the macro.
#[doc(hidden)]
pub const DERIVE_PACKAGE_DIR: &str = cdk_link_derive::package_dir!();
