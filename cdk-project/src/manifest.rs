//! `manifest.json`: the stacks in an output folder. The format is CDKTF's, with `localState`,
//! `intent` and `skippedAssets` added.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Not;
use std::path::Path;

use serde_derive::Serialize;
use serde_json::Value;

use crate::{files, json, ordered};

const LIMIT_MIB: u64 = 256;

/// The name of the stack whose folder is the output folder itself.
pub const DEFAULT_STACK: &str = "default";

/// A stack's configuration, as JSON.
pub const JSON_CONFIG: &str = "cdk.tf.json";

/// A stack's configuration, as HCL.
pub const HCL_CONFIG: &str = "cdk.tf";

/// Beside HCL, what the JSON has under `"//"`.
pub const METADATA: &str = "metadata.json";

/// Beside a configuration that uses a recent feature: the versions of Terraform, and of OpenTofu,
/// that have it.
pub const ENGINE_REQUIREMENTS: [&str; 2] = ["cdk-engine.tf", "cdk-engine.tofu"];

/// The stacks that the last synthesis wrote.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "tools", derive(serde_derive::Deserialize))]
pub struct Manifest {
    /// The stacks, by name.
    pub stacks: BTreeMap<String, Stack>,
    /// The version of the library that wrote it.
    pub version: String,
}

/// One stack. Paths are relative to the output folder and use `/`.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "tools", derive(serde_derive::Deserialize))]
#[serde(rename_all = "camelCase")]
pub struct Stack {
    /// Messages that constructs attached.
    #[serde(default)]
    pub annotations: Vec<Annotation>,
    /// The stack's place in the construct tree.
    pub construct_path: String,
    /// The names of the stacks that must be applied first.
    #[serde(default)]
    pub dependencies: Vec<String>,
    /// What the program says of its state. CDKTF does not write this.
    #[serde(default, skip_serializing_if = "Intent::is_empty")]
    pub intent: Intent,
    /// Where the state is, if the backend is `local`. CDKTF does not write this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub local_state: Option<LocalState>,
    /// The stack's name.
    pub name: String,
    /// The assets that were not made, so that it cannot be deployed. CDKTF does not write this.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub skipped_assets: Vec<crate::assets::Skipped>,
    /// The file with the `"//"` metadata, which exists only beside HCL.
    #[serde(default)]
    pub stack_metadata_path: String,
    /// The configuration file.
    pub synthesized_stack_path: String,
    /// The folder in which Terraform runs.
    pub working_directory: String,
}

/// What a program tells the deployer about a stack, for which Terraform has no block.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "tools", derive(serde_derive::Deserialize))]
#[serde(default, rename_all = "camelCase")]
pub struct Intent {
    /// The stack's earlier names. Their states are to be moved to this stack's backend.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub former_names: Vec<String>,
    /// Whether a state in an earlier backend is to be moved to the present one.
    #[serde(skip_serializing_if = "Not::not")]
    pub migrates_state: bool,
    /// Whether it is one of many that live side by side, and is therefore not recorded.
    #[serde(skip_serializing_if = "Not::not")]
    pub is_one_of_many: bool,
    /// Instances that are meant to be deleted. A `removed` block cannot name an instance.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub removed_instances: Vec<String>,
    /// The configuration files that the program copies into the stack's folder.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub copied_configuration: Vec<String>,
    /// The resources and module calls that have come here from another stack.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub arrivals: Vec<Arrival>,
}

/// A resource or a module call that has moved from one stack to another.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "tools", derive(serde_derive::Deserialize))]
#[serde(rename_all = "camelCase")]
pub struct Arrival {
    /// The stack that it was in.
    pub from_stack: String,
    /// Its address there.
    pub from: String,
    /// Its address here.
    pub to: String,
}

impl Intent {
    fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// The settings of a `local` backend. Relative paths start at the stack's real folder.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "tools", derive(serde_derive::Deserialize))]
#[serde(rename_all = "camelCase")]
pub struct LocalState {
    /// The state file of the default workspace.
    pub path: String,
    /// The folder with the states of the other workspaces.
    pub workspace_dir: String,
}

/// A message about a construct.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "tools", derive(serde_derive::Deserialize))]
#[serde(rename_all = "camelCase")]
pub struct Annotation {
    /// The construct.
    pub construct_path: String,
    /// How serious it is.
    pub level: Level,
    /// The text.
    pub message: String,
}

/// How serious an [`Annotation`] is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "tools", derive(serde_derive::Deserialize))]
pub enum Level {
    /// Worth knowing.
    #[serde(rename = "@cdktf/info")]
    Info,
    /// Probably a mistake.
    #[serde(rename = "@cdktf/warn")]
    Warning,
    /// The stack must not be deployed.
    #[serde(rename = "@cdktf/error")]
    Error,
}

impl Manifest {
    /// The manifest's name in the output folder.
    pub const FILE_NAME: &str = "manifest.json";

    /// The file in the output folder that synthesis locks. It also sets the file's time, which
    /// tells the command line that the app did synthesize, even if nothing changed.
    pub const LOCK_FILE_NAME: &str = ".synth.lock";

    /// Reads the manifest of `output_dir`.
    #[cfg(feature = "tools")]
    pub fn read(output_dir: &Path) -> crate::Result<Self> {
        files::read_json(&output_dir.join(Self::FILE_NAME), LIMIT_MIB)
    }

    /// The stacks that an earlier synthesis left in `output_dir`, except those that are
    /// [one of many](Intent::is_one_of_many). Each has only its name, folder and dependencies, so
    /// that an app need not compile the code that reads a whole manifest.
    pub fn earlier_stacks(output_dir: &Path) -> Vec<Stack> {
        let path = output_dir.join(Self::FILE_NAME);
        let Ok(manifest) = files::read_json::<Value>(&path, LIMIT_MIB) else { return Vec::new() };
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let mut stacks = Self::default().dropped_stacks(output_dir);
        stacks.retain(|stack| manifest["stacks"].get(&stack.name).is_none());
        for (name, listed) in json::entries(&manifest["stacks"]) {
            if listed["intent"]["isOneOfMany"] != true {
                let dependencies = listed["dependencies"].as_array().map_or(&[][..], Vec::as_slice);
                stacks.push(Stack {
                    dependencies: dependencies.iter().map(text).collect(),
                    working_directory: text(&listed["workingDirectory"]),
                    ..Stack::new(name, JSON_CONFIG)
                });
            }
        }
        stacks
    }

    /// The stacks whose configuration is still in `output_dir` although the program no longer has
    /// them, in order of name. Synthesis leaves them there, so that they can be destroyed.
    pub fn dropped_stacks(&self, output_dir: &Path) -> Vec<Stack> {
        let folders = fs::read_dir(output_dir.join("stacks")).into_iter().flatten().flatten();
        let mut names: Vec<String> =
            folders.filter_map(|folder| folder.file_name().into_string().ok()).collect();
        names.push(DEFAULT_STACK.into());
        ordered::sort_unique(&mut names);
        names
            .iter()
            .filter(|name| !self.stacks.contains_key(*name) && !name.starts_with('.'))
            .flat_map(|name| [JSON_CONFIG, HCL_CONFIG].map(|config| Stack::new(name, config)))
            .filter(|stack| output_dir.join(&stack.synthesized_stack_path).is_file())
            .collect()
    }
}

impl Stack {
    /// The entry for the stack `name`, whose configuration file is called `config`.
    pub fn new(name: &str, config: &str) -> Self {
        let (working_directory, prefix) = match name {
            DEFAULT_STACK => (".".into(), String::new()),
            _ => (format!("stacks/{name}"), format!("stacks/{name}/")),
        };
        Self {
            annotations: Vec::new(),
            construct_path: name.into(),
            dependencies: Vec::new(),
            intent: Intent::default(),
            local_state: None,
            skipped_assets: Vec::new(),
            name: name.into(),
            stack_metadata_path: format!("{prefix}{METADATA}"),
            synthesized_stack_path: format!("{prefix}{config}"),
            working_directory,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn earlier_stacks_are_read_from_what_a_manifest_writes() {
        let folder = tempfile::tempdir().unwrap();
        let stack = |name| Stack::new(name, JSON_CONFIG);
        let web = Stack { dependencies: vec!["gone".into()], ..stack("web") };
        let intent = Intent { is_one_of_many: true, ..Intent::default() };
        let listed = [web.clone(), Stack { intent, ..stack("branch") }];
        let stacks = listed.map(|stack| (stack.name.clone(), stack)).into();
        let manifest = serde_json::to_vec(&Manifest { stacks, version: "1".into() }).unwrap();
        files::write_if_changed(&folder.path().join(Manifest::FILE_NAME), &manifest).unwrap();
        for name in ["web", "branch", "gone"] {
            let config = folder.path().join(stack(name).synthesized_stack_path);
            files::write_if_changed(&config, b"{}").unwrap();
        }
        assert_eq!(Manifest::earlier_stacks(folder.path()), [stack("gone"), web]);
    }
}
