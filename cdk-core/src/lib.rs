//! Write Terraform in Rust: build a tree of resources, and synthesize it to `cdk.tf.json`.
//!
//! # A first stack
//!
//! `cargo cdktf init` makes a project. By hand, it is a Cargo package that depends on this crate,
//! with a `cdktf.json` beside its `Cargo.toml`; `{}` is enough for this program:
//!
//! ```no_run
//! use cdk_core::prelude::*;
//!
//! fn main() -> cdk_core::Result<()> {
//!     let app = App::new()?;
//!     let stack = app.default_stack();
//!     let domain = Variable::<String>::builder().default("example.com").add_to(&stack, "domain");
//!
//!     for name in ["front", "admin"] {
//!         let site = TerraformData::builder()
//!             .input(template!("https://{name}.{domain}"))
//!             .add_to(&stack.scope(name), "site");
//!         stack.output(format!("{name}_url"), site.output());
//!     }
//!
//!     app.synth()
//! }
//! ```
//!
//! Deploy it with `cargo cdktf deploy`, or with
//! `cargo run && cd cdktf.out && terraform init && terraform apply`. The state is
//! `terraform.default.tfstate`, beside `cdktf.json`.
//!
//! # Providers
//!
//! `cargo cdktf provider add aws` generates a crate `aws` with a builder for each type, used like
//! [`TerraformData`] above. Configure a provider once in each stack:
//!
//! ```text
//! aws::Provider::builder().region("eu-west-1").add_to(&stack);
//! let bucket = aws::S3Bucket::builder().bucket("logs").add_to(&stack, "logs");
//! ```
//!
//! Each argument is a method that takes a literal or an expression. A nested block takes a closure,
//! and each call adds one. A missing required argument is a compile error. `add_to` returns a
//! handle, with a getter for each attribute.
//!
//! # Where things are
//!
//! | For | See |
//! |---|---|
//! | The tree, whose paths decide all addresses | [`App`], [`Stack`], [`Scope`] |
//! | Values that only Terraform knows | [`Expr`], [`fns`] |
//! | Text, lists and maps that hold such values | [`template!`], [`list!`], [`map!`], [`object!`] |
//! | Inputs, locals and outputs | [`Variable`], [`Scope::local`], [`Output`] |
//! | Structs and enums as values | [`derive(Value)`](macro@Value) |
//! | `for_each`, `count` and dynamic blocks | [`Builder::for_each`], [`Builder::only_if`], [`ElementBuilder::count`] |
//! | `depends_on`, `lifecycle`, provisioners | [`ElementBuilder`], [`ResourceBuilder`] |
//! | Pre- and postconditions | [`ConditionBuilder`] |
//! | Renaming without destroying | [`Scope::moved_from`], [`Former`] |
//! | Shared state | [`backend`] |
//! | Files to ship | [`Asset`] |
//! | Rules over a whole tree; unit tests | [`Scope::aspect`], [`testing`] |
//! | What has no bindings | [`untyped`], [`TopLevelBuilder::add_override`], [`Expr::raw`] |
//!
//! Building the tree never fails. [`App::synth`] reports every mistake at once, with its line of
//! Rust.
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | `assets` | Zip archives, and patterns that exclude files from an asset |
//! | `zip` | Zip archives alone |
//! | `hcl` | HCL output |

// Lets the macros name this crate by its name, here as elsewhere.
extern crate self as cdk_core;

mod address;
mod app;
mod aspect;
mod asset;
mod asset_files;
pub mod backend;
mod backend_config;
#[doc(hidden)]
pub mod binding;
mod blocks;
mod builder;
mod cargo_features;
mod construct;
mod context;
mod error;
mod expr;
pub mod fns;
mod logical_id;
mod model;
mod render;
mod schema;
mod settings;
mod synth;
mod target_folder;
pub mod testing;
pub mod untyped;

pub use app::{App, Construct};
pub use aspect::{AnyElement, Argument, Node, Selector};
pub use asset::{Asset, AssetBuilder};
pub use asset_files::recipe::{BuildFailure, Recipe, Work};
pub use blocks::{
    Check, ConditionBuilder, Connection, ElementBuilder, Event, FileUpload, Import, LocalExec,
    ModuleCallBuilder, OnFailure, Output, ProviderConfigBuilder, Provisioner, RemoteExec, Removal,
    ResourceBuilder, TerraformData, TerraformDataBuilder, TopLevelBuilder, Variable,
};
pub use builder::{
    Block, Blocks, Builder, BuilderType, Conditional, Counted, IsGiven, Keyed, Repeated,
};
pub use cargo_features::{FeatureAssets, FeatureZip};
/// Makes a struct a Terraform object, or an enum a Terraform string.
///
/// The type can then be that of a variable, a local, an output or a `for_each` item. A struct
/// `Server` gains a `ServerRef`, with a getter for each field, which stands for a `Server` that
/// only Terraform knows.
///
/// | Rust | In a variable's type |
/// |---|---|
/// | `Option<T>` | `optional(T)` |
/// | `#[value(default = 80)]` on a field | `optional(number, 80)` |
/// | an enum | `string`, and a validation; variants are in snake case |
/// | `#[value(rename = "name")]` on a field or a variant | that name |
///
/// ```
/// # use cdk_core::prelude::*;
/// #[derive(Value)]
/// struct Server {
///     name: String,
///     #[value(default = 80)]
///     port: u16,
/// }
///
/// fn ports(stack: &Stack) -> Expr<List<Number>> {
///     stack.variable::<Vec<Server>>("servers").map(|server| server.port())
/// }
/// ```
pub use cdk_macros::Value;
/// A value of any shape, from literals and expressions. It is dynamic, and `None` in it is `null`.
///
/// ```
/// # use cdk_core::prelude::*;
/// fn policy(bucket_arn: Expr<String>) -> Expr<String> {
///     fns::jsonencode(object!({
///         "Statement": [{ "Action": ["s3:GetObject"], "Resource": template!("{bucket_arn}/*") }],
///     }))
/// }
/// ```
pub use cdk_macros::object;
/// Text with expressions in it. The text itself stays text, whatever it holds.
///
/// ```
/// # use cdk_core::prelude::*;
/// fn url(host: Expr<String>, port: Expr<Number>) -> Expr<String> {
///     template!("https://{host}:{}/", port + 1)
/// }
/// ```
pub use cdk_macros::template;
pub use construct::{Dependable, Element, Handle, SameAs, Scope, Stack, kind};
pub use error::{Error, Fault, Result};
pub use expr::{
    Collection, Dynamic, Each, Entries, Expr, Fits, IntoExpr, IntoOptional, List, Map, Null,
    Number, OptionalValue, Ref, Set, Type, Unchecked, Value, path, workspace,
};
pub use model::former::Former;

/// All that most programs need: `use cdk_core::prelude::*;`
pub mod prelude {
    #[doc(no_inline)]
    pub use crate::{
        App, Argument, Asset, Block, Builder as _, ConditionBuilder as _, Connection, Dynamic,
        Each, ElementBuilder as _, Event, Expr, FileUpload, Former, Handle as _, Import, IntoExpr,
        List, LocalExec, Map, ModuleCallBuilder as _, Node, Null, Number, OnFailure, Output,
        ProviderConfigBuilder as _, Provisioner as _, Ref as _, RemoteExec, Removal,
        ResourceBuilder as _, Scope, Set, Stack, TerraformData, TopLevelBuilder as _, Value,
        Variable, backend, fns, list, map, object, path, template, workspace,
    };
}

/// Where this package was built from. `cargo-cdktf` embeds the sources there.
#[doc(hidden)]
pub const PACKAGE_DIR: &str = env!("CARGO_MANIFEST_DIR");
