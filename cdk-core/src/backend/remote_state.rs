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

    /// The body of a data source that reads this backend. `filter` may change or drop each setting.
    fn reader(&self, filter: impl Fn(&str, Term) -> Option<Term>) -> Body {
        let mut settings =
            Vec::from_iter(self.settings().into_iter().map(|(name, value, _)| (name, value)));
        let mut kind = &*self.kind;
        if kind == "cloud" {
            kind = "remote";
            self.translate_cloud_settings(&mut settings);
        }
        let config = settings
            .into_iter()
            .filter_map(|(name, value)| Some((Term::text(name), filter(name, value)?)));
        let mut body = Body::default();
        body.set("backend", Some(Term::text(kind)), self.at);
        body.set("config", Some(Term::object(config.collect())), self.at);
        body
    }

    /// Turns the settings of a `cloud` block into those of the `remote` backend, through which its
    /// state is read. That backend knows workspaces by name only, and reads no `TF_CLOUD_`
    /// variable, so their values are written into the configuration.
    fn translate_cloud_settings(&self, settings: &mut Vec<(&str, Term)>) {
        settings.retain(|(name, value)| *name != "workspaces" && value.as_text() != Some(""));
        let workspace = self.workspaces_setting("name").cloned();
        let workspace = workspace.unwrap_or_else(|| crate::workspace().term);
        settings.push(("workspaces", Term::object(vec![(Term::text("name"), workspace)])));

        let no_organization = Term::invalid(
            "a stack reads the state of a `cloud` block that names no organization",
            "give that block an `organization`, or set TF_CLOUD_ORGANIZATION when synthesizing",
        );
        for (setting, variable, fallback) in [
            ("hostname", "TF_CLOUD_HOSTNAME", None),
            ("organization", "TF_CLOUD_ORGANIZATION", Some(no_organization)),
        ] {
            if settings.iter().all(|(name, _)| *name != setting) {
                let value = std::env::var(variable).ok().filter(|value| !value.is_empty());
                let value = value.map(|value| Term::text(&value)).or(fallback);
                settings.extend(value.map(|value| (setting, value)));
            }
        }
    }
}
