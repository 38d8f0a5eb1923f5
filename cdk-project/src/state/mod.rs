//! Where a state is kept. Synthesis, deploy and `convert` all tell states apart by this module.

mod credentials;
mod identity;

use std::path::{Component, Path, PathBuf};

pub(crate) use credentials::without_credentials;
pub use credentials::{is_credential, text_without_credentials};
pub use identity::{ANY_WORKSPACE, DEFAULT_WORKSPACE, StateId, is_location_setting};
use serde_derive::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::json::entries;
use crate::{files, ordered};

/// The name that the engine gives a local state by default, and always inside a workspace's folder.
pub const ENGINE_STATE_FILE: &str = "terraform.tfstate";

/// The file in a stack's folder to which the engine writes a state that it could not save.
pub const ERRORED_STATE_FILE: &str = "errored.tfstate";

/// The folder in which the engine keeps the local states of workspaces by default.
pub const ENGINE_WORKSPACE_DIR: &str = "terraform.tfstate.d";

/// The paths of a `local` backend: each setting, the engine's default, and the ending of ours.
pub const LOCAL_PATHS: [(&str, &str, &str); 2] =
    [("path", ENGINE_STATE_FILE, "tfstate"), ("workspace_dir", ENGINE_WORKSPACE_DIR, "tfstate.d")];

/// Whether this is a usual name of a local state, of its backup, or of a folder of states.
pub fn is_state_name(name: &str) -> bool {
    name.split('.').skip(1).any(|extension| extension == "tfstate")
}

/// A backend and its settings. The paths of a `local` one start at the project folder.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Backend {
    /// Such as `s3`. A `cloud` block is `cloud`.
    #[serde(rename = "type")]
    pub kind: String,
    /// The settings that have a value.
    pub settings: Map<String, Value>,
}

impl Backend {
    /// The backend with these `settings`, for an engine that runs in `folder` of the project at
    /// `root`. Both folders are real paths.
    pub fn new(kind: &str, settings: &Value, folder: &Path, root: &Path) -> Self {
        let mut settings = without_nulls(settings);
        for (setting, default, _) in LOCAL_PATHS.into_iter().filter(|_| kind == "local") {
            let written = settings.get(setting).and_then(Value::as_str).unwrap_or(default);
            settings.insert(setting.into(), in_project(written.as_ref(), folder, root).into());
        }
        Self { kind: kind.into(), settings }
    }

    /// The backend of a configuration that has the shape of Terraform's JSON syntax.
    pub fn of_config(config: &Value, folder: &Path, root: &Path) -> Self {
        let named = entries(&config["terraform"]).find_map(|(keyword, block)| match keyword {
            "backend" => entries(block).next(),
            "cloud" => Some((keyword, block)),
            _ => None,
        });
        let (kind, settings) = named.unwrap_or(("local", &Value::Null));
        Self::new(kind, settings, folder, root)
    }

    /// The backend of a stack that names none.
    pub fn default_of(stack: &str) -> Self {
        let mut settings = Map::new();
        for (setting, _, ending) in LOCAL_PATHS {
            settings.insert(setting.into(), format!("terraform.{stack}.{ending}").into());
        }
        Self { kind: "local".into(), settings }
    }

    /// The `terraform` block that names this backend, wherever the engine runs.
    pub fn to_block(&self, root: &Path) -> Value {
        let mut settings = self.settings.clone();
        for (setting, ..) in LOCAL_PATHS.into_iter().filter(|_| self.is_local()) {
            settings.insert(setting.into(), root.join(self.text(setting)).to_string_lossy().into());
        }
        match &*self.kind {
            "cloud" => json!({ "cloud": settings }),
            kind => json!({ "backend": { kind: settings } }),
        }
    }

    /// Whether its states are files on this machine.
    pub fn is_local(&self) -> bool {
        self.kind == "local"
    }

    /// Whether its states are in HCP Terraform.
    pub fn is_hcp(&self) -> bool {
        matches!(&*self.kind, "cloud" | "remote")
    }

    /// The file of a workspace's state, if the backend is local.
    pub fn local_file(&self, root: &Path, workspace: &str) -> Option<PathBuf> {
        self.is_local().then(|| root.join(self.local_path(workspace)))
    }

    /// The folder with the states of all workspaces but the default one, if the backend is local.
    pub fn workspace_dir(&self, root: &Path) -> Option<PathBuf> {
        self.is_local().then(|| root.join(self.text("workspace_dir")))
    }

    /// The name of its one workspace in HCP Terraform, if it names one.
    pub fn fixed_workspace(&self) -> Option<&str> {
        self.settings.get("workspaces")?["name"].as_str()
    }

    /// Whether it can hold several states.
    pub fn has_workspaces(&self) -> bool {
        self.kind != "http" && self.fixed_workspace().is_none()
    }

    /// The same backend with no password, key or token in its settings.
    #[must_use]
    pub fn without_credentials(&self) -> Self {
        let keep = |(name, value): (&String, &Value)| {
            Some((name.clone(), without_credentials(&self.kind, name, value)?))
        };
        let settings = ordered::collect(self.settings.iter().filter_map(keep));
        Self { kind: self.kind.clone(), settings }
    }

    /// This backend with the credentials of `other`, if both are on the same server.
    pub fn with_credentials_of(&self, other: &Self) -> Option<Self> {
        if self.is_local() || self.server() != other.server() {
            return None;
        }
        let (mut completed, bare) = (self.clone(), other.without_credentials());
        for (name, value) in &other.settings {
            if self.settings.get(name) == bare.settings.get(name) {
                completed.settings.insert(name.clone(), value.clone());
            }
        }
        Some(completed)
    }

    fn text(&self, setting: &str) -> &str {
        self.settings.get(setting).and_then(Value::as_str).unwrap_or_default()
    }

    fn local_path(&self, workspace: &str) -> String {
        match workspace {
            DEFAULT_WORKSPACE => self.text("path").into(),
            _ => format!("{}/{workspace}/{ENGINE_STATE_FILE}", self.text("workspace_dir")),
        }
    }
}

/// It shows no credential.
impl std::fmt::Debug for Backend {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.describe(DEFAULT_WORKSPACE))
    }
}

/// The engine stores a null for each setting that was not given, and JSON may write a block as a
/// list of one.
fn without_nulls(block: &Value) -> Map<String, Value> {
    let is_block = |value: &Value| value.is_object() || value[0].is_object() && value[1].is_null();
    let given = entries(block).filter(|(_, value)| !value.is_null());
    let plain = |value| if is_block(value) { without_nulls(value).into() } else { value.clone() };
    ordered::collect(given.map(|(name, value)| (name.to_owned(), plain(value))))
}

/// `path`, which starts at `folder`, as seen from `root`. An absolute path outside the project
/// stays absolute, so that the result is the same in every checkout.
fn in_project(path: &Path, folder: &Path, root: &Path) -> String {
    let mut full = PathBuf::new();
    for component in folder.join(path).components() {
        match component {
            Component::ParentDir => drop(full.pop()),
            _ => full.push(component),
        }
    }
    if path.is_relative() || full.starts_with(root) {
        files::relative_path(root, &full)
    } else {
        files::with_forward_slashes(&full)
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    pub fn backend(kind: &str, settings: Value) -> Backend {
        Backend::new(kind, &settings, "/p/cdktf.out".as_ref(), "/p".as_ref())
    }

    #[test]
    fn local_paths_start_at_the_project() {
        let spelt =
            json!({"path": "/p/terraform.a.tfstate", "workspace_dir": "../terraform.a.tfstate.d"});
        assert_eq!(backend("local", spelt), Backend::default_of("a"));
        let outside = backend("local", json!({"path": "../../a.json", "workspace_dir": "/q"}));
        assert_eq!(json!(outside.settings), json!({"path": "../a.json", "workspace_dir": "/q"}));
    }

    #[test]
    fn credentials_are_lent_only_to_the_same_server() {
        let pg = |url: &str, schema| backend("pg", json!({"conn_str": url, "schema_name": schema}));
        let lender = pg("postgres://me:pw@a/db", "new");
        let lent = pg("postgres://me@a/db", "old").with_credentials_of(&lender);
        assert_eq!(lent, Some(pg("postgres://me:pw@a/db", "old")));
        let http = |address: &str| backend("http", json!({"address": address}));
        let lender = backend("http", json!({"address": "https://a/new", "password": "pw"}));
        assert_eq!(
            http("https://a/old").with_credentials_of(&lender).unwrap().text("password"),
            "pw"
        );
        assert_eq!(http("https://b/old").with_credentials_of(&lender), None);
    }
}
