//! Elements and blocks without bindings. Set their arguments with
//! [`set_argument`](crate::Builder::set_argument) and [`set_block`](crate::Builder::set_block), and
//! read them with [`attr`](crate::Ref::attr).
//!
//! ```
//! # use cdk_core::prelude::*;
//! use cdk_core::untyped;
//!
//! fn pet(stack: &Stack) -> Expr<String> {
//!     untyped::provider("random", "hashicorp/random", "~> 3.6").add_to(stack);
//!     let pet = untyped::resource("random_pet").set_argument("length", 2).add_to(stack, "pet");
//!     pet.attr("id").cast::<String>()
//! }
//! ```
//!
//! Synthesis does not know which of their attributes are sensitive. Terraform refuses an output
//! that holds one until it is marked.

use std::rc::Rc;

pub use crate::builder::UntypedBlock;
use crate::builder::{Builder, Draft, builder_of, plain_builder};
use crate::construct::{Definition, Element, kind};
use crate::model::body::Body;
use crate::model::element::{Requirement, Source};
use crate::model::term::Term;

macro_rules! elements {
    ($($what:literal $name:ident $builder:ident,)*) => {$(
        #[doc = concat!("The handle of ", $what, " that has no bindings.")]
        pub struct $name(Term);

        #[doc = concat!("The builder of ", $what, " that has no bindings.")]
        #[must_use = "call `add_to`"]
        pub struct $builder(Draft<()>);

        crate::object_type!($name);
        plain_builder!($builder => $name);

        impl Element for $name {
            type Identity = Self;
            type Kind = kind::$name;
            type Builder = $builder;
            const DEFINITION: Definition = Definition::Untyped;
        }
    )*};
}

elements! {
    "a resource" Resource UntypedResource,
    "a data source" DataSource UntypedDataSource,
    "an ephemeral resource" Ephemeral UntypedEphemeral,
    "an action" Action UntypedAction,
    "a module call" Module UntypedModule,
    "a provider's configuration" Provider UntypedProvider,
}

fn start<B: Builder>(source: Source) -> B {
    let mut body = Body::default();
    body.meta_mut().source = Some(source);
    builder_of(body)
}

/// A resource of the type `type_name`, such as `"aws_s3_bucket"`.
pub fn resource(type_name: &str) -> UntypedResource {
    start(Source::Type(type_name.into()))
}

/// A data source of the type `type_name`.
pub fn data_source(type_name: &str) -> UntypedDataSource {
    start(Source::Type(type_name.into()))
}

/// An ephemeral resource of the type `type_name`.
pub fn ephemeral(type_name: &str) -> UntypedEphemeral {
    start(Source::Type(type_name.into()))
}

/// An action of the type `type_name`.
pub fn action(type_name: &str) -> UntypedAction {
    start(Source::Type(type_name.into()))
}

/// A call of the module at `source`. A source that starts with `./` or `../` is relative to the
/// project folder. Set a registry module's `version` like any argument.
pub fn module(source: &str) -> UntypedModule {
    start(Source::UntypedModule(source.into()))
}

/// A configuration of the provider at `source`, under the local name `name`. An empty `version`
/// allows any.
pub fn provider(name: &str, source: &str, version: &str) -> UntypedProvider {
    let version = (!version.is_empty()).then(|| version.into());
    start(Source::UntypedProvider(Rc::new(Requirement {
        name: name.into(),
        source: source.into(),
        version,
    })))
}
