//! What must hold of the backends of an app.

use std::collections::HashMap;

use cdk_project::Problem;
use cdk_project::files::real_path;
use cdk_project::state::{ANY_WORKSPACE, Backend, DEFAULT_WORKSPACE};

use super::credentials::without_credentials;
use crate::error::{At, Fault, Locate};
use crate::model::ids::StackId;
use crate::model::term::Term;
use crate::model::tree::{BackendData, Tree};
use crate::settings::Settings;

/// Reports stacks that share a state, and local state that would be deleted with the output folder.
pub(crate) fn location_faults<'a>(
    tree: &Tree,
    settings: &Settings,
    backends: impl Iterator<Item = (StackId, &'a Backend)>,
) -> Vec<Fault> {
    let (root, output_dir) = (&settings.project.root, real_path(&settings.output_dir));
    let (mut faults, mut owners) = (Vec::new(), HashMap::new());
    for (stack, backend) in backends {
        let stack = &tree.stacks[stack];
        let at = BackendData::of(stack).at;
        let mut report = |cause, fix| faults.push(Problem::new(cause, fix).at(&*stack.name, at));
        let mut states = vec![(DEFAULT_WORKSPACE, backend.distinguishing_setting())];
        states.extend(backend.is_local().then_some((ANY_WORKSPACE, "workspace_dir")));
        for (workspace, setting) in states {
            let mut identity = backend.identity(root, workspace);
            if let Some(file) = backend.local_file(root, workspace) {
                identity = identity.ignoring_case();
                if real_path(&file).starts_with(&output_dir) && !root.starts_with(&output_dir) {
                    let cause = format!(
                        "the state's `{setting}` is inside the output folder, which may be deleted"
                    );
                    report(cause, "keep it elsewhere in the project folder".to_owned());
                }
            }
            if let Some((other, at)) = owners.insert(identity, (&stack.name, at)) {
                let cause = format!(
                    "the stacks `{}` and `{other}` ({at}) keep their state in the same place, so \
                     each would destroy the other's resources",
                    stack.name
                );
                report(cause, format!("give each backend its own `{setting}`"));
            }
        }
    }
    faults
}

impl BackendData {
    /// The settings that hold a credential.
    pub fn settings_with_credentials(&self) -> Vec<(&str, Term, At)> {
        let mut settings = self.settings();
        settings.retain(|(name, value, _)| {
            let mut found = false;
            without_credentials(&self.kind, name, value, &mut found);
            found
        });
        settings
    }
}

#[cfg(test)]
mod tests {
    use crate::prelude::*;
    use crate::testing::support::{app_faults, assert_mentions};

    #[test]
    fn local_state_may_not_be_inside_the_output_folder() {
        let message = app_faults(|app| {
            app.stack("web").backend(backend::Local::builder().path("cdktf.out/web.tfstate"));
        });
        assert_mentions(&message, &["inside the output folder"]);
    }

    #[test]
    fn two_stacks_may_not_share_a_state() {
        fn both(first: impl backend::Backend, second: impl backend::Backend, setting: &str) {
            let message = app_faults(|app| {
                app.stack("a").backend(first);
                app.stack("b").backend(second);
            });
            assert_mentions(
                &message,
                &["`b` and `a`", "in the same place", &format!("its own `{setting}`")],
            );
        }
        use backend::*;
        both(Local::builder(), Local::builder().path("./x/../Terraform.a.tfstate"), "path");
        both(
            Local::builder().workspace_dir("w"),
            Local::builder().workspace_dir("w/"),
            "workspace_dir",
        );
        both(
            S3::builder().bucket("b").key("k").profile("one"),
            S3::builder().bucket("b").key("k"),
            "key",
        );
        both(
            Gcs::builder().bucket("b").prefix("p/"),
            untyped("gcs").set_argument("bucket", "b").set_argument("prefix", "p"),
            "prefix",
        );
        both(Pg::builder(), Pg::builder().schema_name("terraform_remote_state"), "schema_name");
        both(
            Pg::builder().conn_str("postgres://me@db/x"),
            Pg::builder().conn_str("postgresql://you:pw@db/x"),
            "schema_name",
        );
        both(
            Cloud::builder().workspaces(|w| w.name("n")),
            Remote::builder().workspaces(|w| w.name("n")),
            "workspaces",
        );
    }
}
