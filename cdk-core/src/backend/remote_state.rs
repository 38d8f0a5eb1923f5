//! `terraform_remote_state`

use super::credentials::without_credentials;
use super::{Backend, BackendData};
use crate::binding::Schema;
use crate::blocks::BUILT_IN;
use crate::builder::body::Body;
use crate::builder::{Draft, builder_of, plain_builder, setters};
use crate::expr::{Dynamic, Expr, Ref, Term, Type, Value};

/// The outputs of a state that no stack of this app owns. A value from a stack of the same app
/// needs none of this: just use it.
///
/// ```
/// # use cdk_core::prelude::*;
/// use cdk_core::backend::{RemoteState, S3};
///
/// fn vpc_id(stack: &Stack) -> Expr<String> {
///     let network = RemoteState::builder(S3::builder().bucket("acme-state").key("network.tfstate"));
///     network.add_to(stack, "network").output::<String>("vpc_id")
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
    /// this stack's state, so leave credentials to the environment.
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

impl BackendData {
    /// The body of the data source with which a stack whose backend is `consumer` reads this one.
    pub(crate) fn remote_state(&self, consumer: &Self) -> Body {
        let mut body =
            self.reader(|name, value| without_credentials(&self.kind, name, &value, &mut false));
        if self.has_workspaces() && consumer.has_workspaces() && self.kind != "cloud" {
            body.set("workspace", Some(crate::workspace().term), self.at);
        }
        body
    }

    /// Whether a stack with the backend `consumer` cannot tell which workspace of this one to read.
    /// In HCP Terraform, its `terraform.workspace` is the full name of its own.
    pub(crate) fn is_ambiguous_to(&self, consumer: &Self) -> bool {
        self.kind == "cloud" && consumer.kind == "cloud" && self.has_workspaces()
    }

    fn reader(&self, filter: impl Fn(&str, Term) -> Option<Term>) -> Body {
        let is_cloud = self.kind == "cloud";
        let setting = |(name, value, _): (&str, Term, _)| {
            // `cloud` is read through the `remote` backend, which knows workspaces by name only.
            let value = if is_cloud && name == "workspaces" {
                let workspace = self
                    .workspaces_setting("name")
                    .cloned()
                    .unwrap_or_else(|| crate::workspace().term);
                Term::object(vec![(Term::text("name"), workspace)])
            } else {
                value
            };
            Some((Term::text(name), filter(name, value)?))
        };
        let mut body = Body::default();
        body.set(
            "backend",
            Some(Term::text(if is_cloud { "remote" } else { &self.kind })),
            self.at,
        );
        body.set(
            "config",
            Some(Term::object(self.settings().into_iter().filter_map(setting).collect())),
            self.at,
        );
        body
    }
}
