//! `terraform_remote_state`

use super::Backend;
use crate::builder::{Draft, builder_of, plain_builder, setters};
use crate::expr::{Dynamic, Expr, Ref, Type, Value};
use crate::model::term::Term;
use crate::model::tree::BackendData;
use crate::schema::{BUILT_IN, Schema};

/// The outputs of a state that no stack of this app owns. A value from a stack of the same app
/// needs none of this: just use it.
///
/// ```
/// # use cdk_core::prelude::*;
/// use cdk_core::backend::{RemoteState, S3};
///
/// fn vpc_id(stack: &Stack) -> Expr<String> {
///     let network = S3::builder().bucket("acme-state").key("network.tfstate");
///     RemoteState::builder(network).add_to(stack, "network").output::<String>("vpc_id")
/// }
/// ```
pub struct RemoteState(Term);

/// The builder of a [`RemoteState`].
#[must_use = "call `add_to`"]
pub struct RemoteStateBuilder(Draft<()>);

crate::object_type!(RemoteState);
plain_builder!(RemoteStateBuilder => RemoteState);
crate::element_type!(
    RemoteState,
    RemoteStateBuilder,
    DataSource,
    Schema {
        type_name: "terraform_remote_state",
        provider: &BUILT_IN,
        arguments: "backend=string config=any defaults=any workspace=string",
        secrets: "",
        write_only: "",
    }
);

impl RemoteState {
    /// Reads the state in `backend`, whose settings may be expressions here. They are stored in
    /// this stack's state, so leave credentials to the environment. What a [`Cloud`](super::Cloud)
    /// leaves out is taken from `TF_CLOUD_HOSTNAME` and `TF_CLOUD_ORGANIZATION` now.
    #[track_caller]
    pub fn builder(backend: impl Backend) -> RemoteStateBuilder {
        builder_of(BackendData::new(backend).reader(|_, value| Some(value)))
    }

    /// The output `name`, taken to have the type `T`.
    pub fn output<T: Value>(&self, name: impl Into<String>) -> <T::Ty as Type>::Ref {
        self.outputs().attr(name).cast::<T>()
    }

    /// The output `name`, hidden in plans. Remote state does not remember which outputs were
    /// sensitive.
    pub fn sensitive_output<T: Value>(&self, name: impl Into<String>) -> <T::Ty as Type>::Ref {
        Ref::from_term(Term::call("sensitive", [self.outputs().attr(name).term]))
    }

    /// All outputs, as an object.
    pub fn outputs(&self) -> Expr<Dynamic> {
        self.0.get("outputs")
    }
}

impl RemoteStateBuilder {
    setters! {
        /// The workspace to read, in place of the default one.
        workspace: String,
        /// An object with values for outputs that the state lacks.
        defaults: Dynamic,
    }
}
