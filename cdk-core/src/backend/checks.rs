//! What must hold of the backends of an app.

use std::collections::HashMap;

use cdk_project::files::real_path;
use cdk_project::manifest::Level;
use cdk_project::state::{ANY_WORKSPACE, Backend, DEFAULT_WORKSPACE};

use super::BackendData;
use super::credentials::without_credentials;
use crate::error::{Fault, Problem};

use crate::settings::Settings;
use crate::tree::{Annotation, Tree};

/// Reports stacks that share a state, and local state that would be deleted with the output folder.
pub(crate) fn location_faults<'a>(
    tree: &Tree,
    settings: &Settings,
    backends: impl Iterator<Item = (u32, &'a Backend)>,
) -> Vec<Fault> {
    let (root, output_dir) = (&settings.project.root, real_path(&settings.output_dir));
    let (mut faults, mut owners) = (Vec::new(), HashMap::new());
    for (stack, backend) in backends {
        let stack = &tree.stacks[stack as usize];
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

/// Warns of each credential that is written into a backend's settings.
pub(crate) fn credential_warnings(tree: &Tree) -> Vec<Annotation> {
    let mut warnings = Vec::new();
    for (stack, data) in (0..).zip(&tree.stacks) {
        let Some(backend) = &data.backend else { continue };
        for (name, value, at) in backend.settings() {
            let mut found = false;
            without_credentials(&backend.kind, name, &value, &mut found);
            if found {
                let message = format!(
                    "the backend's `{name}` holds a credential, which is written into this stack's configuration as \
                     plain text and withheld from the stacks that read its state; supply it through the environment"
                );
                warnings.push(Annotation {
                    stack,
                    construct_path: data.name.to_string(),
                    level: Level::Warning,
                    message,
                    at,
                });
            }
        }
    }
    warnings
}
