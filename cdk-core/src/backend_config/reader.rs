//! The `terraform_remote_state` that reads a backend.

use super::credentials::without_credentials;
use crate::model::body::Body;
use crate::model::term::Term;
use crate::model::tree::BackendData;

impl BackendData {
    /// The body of the data source with which a stack whose backend is `consumer` reads this one.
    pub(crate) fn remote_state(&self, consumer: &Self) -> Body {
        let mut body =
            self.reader(|name, value| without_credentials(&self.kind, name, &value, &mut false));
        if self.has_workspaces() && consumer.has_workspaces() && self.kind != "cloud" {
            body.set("workspace", Some(Term::workspace()), self.at);
        }
        body
    }

    /// Whether a stack with the backend `consumer` cannot tell which workspace of this one to read.
    /// In HCP Terraform, its `terraform.workspace` is the full name of its own.
    pub(crate) fn is_ambiguous_to(&self, consumer: &Self) -> bool {
        self.kind == "cloud" && consumer.kind == "cloud" && self.has_workspaces()
    }

    /// The body of a data source that reads this backend. `filter` may change or drop each setting.
    pub(crate) fn reader(&self, filter: impl Fn(&str, Term) -> Option<Term>) -> Body {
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
        let workspace = workspace.unwrap_or_else(Term::workspace);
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
