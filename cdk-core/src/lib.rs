//! Write Terraform in Rust.

// Lets the macros name this crate by its name, here as elsewhere.
extern crate self as cdk_core;

mod aspect;
mod asset;
pub mod backend;
#[doc(hidden)]
pub mod binding;
mod blocks;
mod builder;
mod context;
mod error;
mod expr;
pub mod fns;
mod settings;
mod synth;
pub mod testing;
mod tree;
pub mod untyped;

pub use aspect::{AnyElement, Argument, Node, Selector};
pub use asset::{Asset, AssetBuilder};
pub use blocks::{
    Check, Connection, FileUpload, Import, LocalExec, OnFailure, Output, Provisioner, RemoteExec, Removal,
    TerraformData, TerraformDataBuilder, Variable,
};
pub use builder::{
    Block, Blocks, Builder, ConditionBuilder, Counted, ElementBuilder, Event, IsGiven, Keyed, ModuleCallBuilder,
    ProviderConfigBuilder, Repeated, ResourceBuilder, TopLevelBuilder,
};
/// Makes a struct a Terraform object, or an enum a Terraform string.
///
/// The type can then be that of a variable, a local, an output or a `for_each` item. A struct `Server` gains a
/// `ServerRef`, with a getter for each field, which stands for a `Server` that only Terraform knows.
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
pub use error::{Error, Fault, Result};
pub use expr::{
    Collection, Dynamic, Each, Entries, Expr, Fits, IntoExpr, IntoOptional, List, Map, Null, Number, OptionalValue,
    Ref, Set, Text, Type, Unchecked, Value, path,
};
pub use tree::element::kind;
pub use tree::{App, Construct, Dependable, Element, Former, Handle, Scope, Stack};

/// `terraform.workspace`: the name of the workspace in which Terraform runs.
pub fn workspace() -> Expr<String> {
    Expr::wrap(expr::Term::symbol("terraform.workspace"))
}

/// All that most programs need: `use cdk_core::prelude::*;`
pub mod prelude {
    #[doc(no_inline)]
    pub use crate::{
        App, Argument, Asset, Block, Builder as _, ConditionBuilder as _, Connection, Dynamic, Each,
        ElementBuilder as _, Event, Expr, FileUpload, Former, Handle as _, Import, IntoExpr, List, LocalExec, Map,
        ModuleCallBuilder as _, Node, Null, Number, OnFailure, Output, ProviderConfigBuilder as _, Provisioner as _,
        Ref as _, RemoteExec, Removal, ResourceBuilder as _, Scope, Set, Stack, TerraformData, TopLevelBuilder as _,
        Value, Variable, backend, fns, list, map, object, path, template, workspace,
    };
}
