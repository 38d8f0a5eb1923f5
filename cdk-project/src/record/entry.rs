//! One file of the record.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Not;
use std::path::Path;

use serde_derive::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::providers::SafeConfig;
use crate::state::{ANY_WORKSPACE, Backend, DEFAULT_WORKSPACE};
use crate::{Error, Result};

/// The version of the stored format. Every later version reads this one.
const FORMAT: u32 = 1;

/// A stack, and a backend that it has or had. It holds no credential.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Entry {
    /// The version of the format.
    pub format: u32,
    /// The stack's name.
    pub stack: String,
    /// Where its states are.
    pub backend: Backend,
    /// Its providers and its state encryption, in Terraform's JSON syntax. With these, a stack can
    /// be destroyed after it has left the program.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub config: Map<String, Value>,
    /// The providers whose settings are not in `config`, since they may hold a secret or depend on
    /// the rest of the stack.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub withheld_providers: BTreeSet<String>,
    /// Whether it has an `encryption` block. One with a passphrase in it is not in `config`.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub is_encrypted: bool,
    /// Every stack that it has ever depended on.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub dependencies: BTreeSet<String>,
    /// Its earlier names, and those of former stacks that gave it resources. Deployed stacks may
    /// still know it by them.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub former_names: BTreeSet<String>,
    /// For a local backend, the lineage of each workspace's state that was seen with resources.
    /// This tells a missing file from a first deploy.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub deployed: BTreeMap<String, String>,
    /// The workspace that was selected in the stack's folder, unless it was the default one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub selected_workspace: Option<String>,
    /// Whether the user has said that this state is no longer the project's concern.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub forgotten: bool,
}

impl Entry {
    /// The entry for a stack whose configuration, in the shape of Terraform's JSON syntax, runs in
    /// `folder` of the project at `root`.
    pub fn new(stack: &str, config: &Value, folder: &Path, root: &Path) -> Self {
        let SafeConfig { config: safe, withheld } = SafeConfig::of(config);
        let backend = Backend::of_config(config, folder, root);
        Self {
            is_encrypted: !config["terraform"]["encryption"].is_null(),
            config: safe,
            withheld_providers: withheld,
            ..Self::of_backend(stack, &backend)
        }
    }

    /// The entry for a stack of which only the backend is known.
    pub fn of_backend(stack: &str, backend: &Backend) -> Self {
        Self {
            format: FORMAT,
            stack: stack.into(),
            backend: backend.without_credentials(),
            config: Map::new(),
            withheld_providers: BTreeSet::new(),
            dependencies: BTreeSet::new(),
            former_names: BTreeSet::new(),
            deployed: BTreeMap::new(),
            selected_workspace: None,
            forgotten: false,
            is_encrypted: false,
        }
    }

    /// Whether both are about the same stack and the same states.
    pub fn is_same(&self, other: &Self) -> bool {
        self.stack == other.stack && self.places() == other.places()
    }

    /// Takes over what is known from the history of the same stack and state.
    pub fn inherit(&mut self, stored: &Self) {
        self.dependencies.extend(stored.dependencies.iter().cloned());
        self.former_names.extend(stored.former_names.iter().cloned());
        self.deployed.clone_from(&stored.deployed);
        self.selected_workspace = match self.selected_workspace.take() {
            None => stored.selected_workspace.clone(),
            selected => selected,
        };
        self.selected_workspace.take_if(|name| name == DEFAULT_WORKSPACE);
    }

    /// Such as `web.1a2b3c4d.json`. Branches that add the same stack add the same file.
    pub(super) fn file_name(&self) -> String {
        let hash = format!("{:x}", md5::compute(self.places().join("\n")));
        format!("{}.{}.json", self.stack, &hash[..8])
    }

    pub(super) fn to_text(&self) -> String {
        let mut value = json!(self);
        // Another crate in the program may have told serde_json to keep the order of insertion.
        value.sort_all_objects();
        format!("{value:#}\n")
    }

    pub(super) fn parse(text: &str, file: &Path) -> Result<Self> {
        let fix = "finish the merge if git left a conflict in it, or restore it from git";
        let parsed = serde_json::from_str::<Self>(text);
        let format = match &parsed {
            Ok(entry) => Some(entry.format.into()),
            // A later format may have fields that are unknown here.
            Err(_) => text.parse::<Value>().ok().and_then(|value| value["format"].as_u64()),
        };
        if format > Some(FORMAT.into()) {
            let cause = "a newer version of cdktf-rs wrote this file";
            return Err(Error::fixable(file, cause, "upgrade cdk-core and cargo-cdktf"));
        }
        let entry = parsed.map_err(|cause| Error::fixable(file, cause, fix))?;
        // The name becomes a part of paths.
        if entry.stack.is_empty()
            || entry.stack.starts_with('.')
            || entry.stack.contains(['/', '\\', ':'])
        {
            return Err(Error::fixable(
                file,
                format_args!("{:?} cannot name a stack", entry.stack),
                fix,
            ));
        }
        Ok(entry)
    }

    fn places(&self) -> [String; 2] {
        [DEFAULT_WORKSPACE, ANY_WORKSPACE].map(|workspace| self.backend.describe(workspace))
    }
}
