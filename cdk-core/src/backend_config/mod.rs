//! A backend's settings without their Rust types: how they are written, checked, and passed to the
//! stacks that read its state.

pub(crate) mod checks;
mod credentials;
pub(crate) mod known;
mod reader;

use cdk_project::manifest::LocalState;
use cdk_project::state::LOCAL_PATHS;

use crate::error::At;
use crate::model::body::{Body, Content, Context};
use crate::model::term::{Kind, Term};
use crate::model::tree::{BackendData, StackData};

impl BackendData {
    /// The backend of `stack`, as it is written there.
    pub fn of(stack: &StackData) -> Self {
        let at = stack.at;
        let mut backend = stack.backend.clone().unwrap_or(Self {
            kind: "local".into(),
            body: Body::default(),
            at,
        });
        // Without a `workspace_dir` of its own, a workspace's state would land in the output
        // folder.
        for (setting, _, suffix) in LOCAL_PATHS {
            if backend.kind == "local" && backend.body.entry(setting).is_none() {
                let path = Kind::ProjectPath(format!("terraform.{}.{suffix}", stack.name).into());
                backend.body.set(setting, Some(Term::new(path)), at);
            }
        }
        read_as_settings(&mut backend.body);
        backend
    }

    /// The name and label of its block inside `terraform`.
    pub fn header(&self) -> (&'static str, Option<String>) {
        if self.kind == "cloud" { ("cloud", None) } else { ("backend", Some(self.kind.clone())) }
    }

    /// The paths of a `local` backend. `project_path` places those that are relative to the project
    /// folder.
    pub fn local_state(&self, project_path: impl Fn(&str) -> String) -> Option<LocalState> {
        let [path, workspace_dir] = LOCAL_PATHS.map(|(setting, ..)| {
            let value = self.body.value(setting).filter(|_| self.kind == "local")?;
            match value.kind() {
                Some(Kind::ProjectPath(path)) => Some(project_path(path)),
                _ => value.as_text().map(Into::into),
            }
        });
        Some(LocalState { path: path?, workspace_dir: workspace_dir? })
    }

    /// All settings, with nested blocks as objects.
    fn settings(&self) -> Vec<(&str, Term, At)> {
        let entries = self.body.entries.iter();
        entries
            .map(|entry| match &entry.content {
                Content::Value(term, _) => (&*entry.name, term.clone(), entry.at),
                // No backend takes a block twice, so one from `set_block` is an object too.
                Content::Nested(nested) => {
                    (&*entry.name, nested.single().to_term(&entry.name), entry.at)
                }
            })
            .collect()
    }

    /// The setting `name` of the `workspaces` block of HCP Terraform.
    fn workspaces_setting(&self, name: &str) -> Option<&Term> {
        let Content::Nested(nested) = &self.body.entry("workspaces")?.content else { return None };
        nested.instances.first()?.body.value(name)
    }

    /// Whether `terraform.workspace` chooses among several states.
    fn has_workspaces(&self) -> bool {
        self.kind != "http" && self.workspaces_setting("name").is_none()
    }
}

fn read_as_settings(body: &mut Body) {
    for entry in &mut body.entries {
        match &mut entry.content {
            Content::Value(_, context) => *context = Context::Setting,
            Content::Nested(nested) if nested.nesting.object_fields.is_some() => {
                entry.content = Content::Value(nested.to_term(&entry.name), Context::Setting);
            }
            Content::Nested(nested) => {
                nested.instances.iter_mut().for_each(|block| read_as_settings(&mut block.body))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::prelude::*;
    use crate::testing::support::{app_faults, assert_mentions};

    #[test]
    fn backend_settings_are_plain_constants() {
        let message = app_faults(|app| {
            let stack = app.stack("a");
            stack.backend(
                backend::S3::builder()
                    .key("${x}")
                    .bucket(stack.variable::<String>("bucket"))
                    .endpoints(|e| e.s3("%{y}")),
            );
        });
        assert_mentions(
            &message,
            &["found 3 faults", "one engine reads as text", "needs a constant"],
        );
    }
}
