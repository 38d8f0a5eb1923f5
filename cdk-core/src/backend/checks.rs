//! What must hold of the backends of an app.

use std::collections::HashMap;

use cdk_project::files::real_path;
use cdk_project::manifest::Level;

use super::BackendData;
use super::credentials::without_credentials;
use crate::error::{Fault, Problem};
use crate::expr::{Term, render};
use crate::settings::Settings;
use crate::tree::{Annotation, Tree};

/// The settings that say where a backend's state is, with their defaults. The first is the one that
/// usually differs between stacks. For a backend that is not here, all settings count.
const LOCATIONS: [(&str, &str); 12] = [
    ("s3", "key bucket endpoint endpoints"),
    ("gcs", "prefix bucket storage_custom_endpoint"),
    ("azurerm", "key container_name storage_account_name environment=public"),
    ("pg", "schema_name=terraform_remote_state table_name=states conn_str"),
    ("http", "address"),
    ("consul", "path address datacenter"),
    ("kubernetes", "secret_suffix namespace=default host config_path config_paths config_context"),
    ("remote", "workspaces organization hostname=app.terraform.io"),
    ("cloud", "workspaces organization hostname=app.terraform.io"),
    ("cos", "key=terraform.tfstate prefix bucket"),
    ("oss", "key=terraform.tfstate prefix=env: bucket"),
    ("oci", "key=terraform.tfstate bucket namespace"),
];

/// Reports stacks that share a state, and local state that would be deleted with the output folder.
pub(crate) fn location_faults(
    tree: &Tree,
    settings: &Settings,
    stacks: impl Iterator<Item = u32>,
) -> Vec<Fault> {
    let output_dir = real_path(&settings.output_dir);
    let (mut faults, mut owners) = (Vec::new(), HashMap::new());
    for stack in stacks.map(|stack| &tree.stacks[stack as usize]) {
        let backend = BackendData::of(stack);
        let mut report = |cause: String, fix: String| {
            faults.push(Problem::new(cause, fix).at(&*stack.name, backend.at))
        };
        let places = match backend.local_state(str::to_owned) {
            Some(state) => [("path", state.path), ("workspace_dir", state.workspace_dir)]
                .map(|(setting, path)| {
                    let path = real_path(&settings.project.root.join(path));
                    if path.starts_with(&output_dir) && !settings.project.root.starts_with(&output_dir) {
                        let cause =
                            format!("the state's `{setting}` is inside the output folder, which may be deleted");
                        report(cause, "keep it elsewhere in the project folder".into());
                    }
                    (setting, path.to_string_lossy().to_lowercase())
                })
                .to_vec(),
            None => vec![backend.location()],
        };
        for (setting, place) in places {
            if let Some((other, at)) = owners.insert(place, (&stack.name, backend.at)) {
                let cause = format!(
                    "the stacks `{}` and `{other}` ({at}) keep their state in the same place, so each would destroy \
                     the other's resources",
                    stack.name
                );
                report(cause, format!("give each backend its own `{setting}`"));
            }
        }
    }
    faults
}

impl BackendData {
    /// The setting that tells stacks apart, and text that is equal for backends with the same
    /// state.
    fn location(&self) -> (&'static str, String) {
        let settings = self.settings();
        let text = |name: &str| {
            let (_, value, _) = settings.iter().find(|setting| setting.0 == name)?;
            match without_credentials(&self.kind, name, value, &mut false)? {
                // Who logs in does not change where the state is.
                Term::Text(text) if text.contains("://") => {
                    text.rsplit(['@']).next()?.rsplit("://").next().map(Into::into)
                }
                Term::Text(text) => Some(text.trim_matches('/').to_owned()),
                other => render::constant(&other).ok(),
            }
        };
        let Some((_, listed)) = LOCATIONS.iter().find(|(kind, _)| *kind == self.kind) else {
            let all: Vec<_> = settings.iter().map(|(name, ..)| (name, text(name))).collect();
            return ("settings", format!("{} {all:?}", self.kind));
        };
        let listed =
            listed.split(' ').map(|setting| setting.split_once('=').unwrap_or((setting, "")));
        let values: Vec<String> =
            listed.clone().map(|(name, default)| text(name).unwrap_or(default.into())).collect();
        // `cloud` and `remote` reach the same workspaces.
        let kind = if self.kind == "cloud" { "remote" } else { &self.kind };
        (listed.map(|(name, _)| name).next().unwrap_or_default(), format!("{kind} {values:?}"))
    }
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
