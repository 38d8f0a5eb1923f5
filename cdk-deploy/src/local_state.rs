//! State files on this machine, and which stack they belong to.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::BufReader;
use std::path::{Path, PathBuf};

use cdk_project::files::real_path;
use serde::Deserialize;
use serde_json::Value;

use crate::{Assembly, Result};

const DEFAULT_FILE: &str = "terraform.tfstate";

/// Where a `local` backend keeps its states.
#[derive(Debug)]
pub struct LocalState {
    file: PathBuf,
    workspace_dir: PathBuf,
}

impl LocalState {
    /// The paths of a backend that runs in `folder`, if it is local.
    pub fn new(folder: &Path, (kind, settings): (&str, &Value)) -> Option<Self> {
        let path =
            |key, default| real_path(&folder.join(settings[key].as_str().unwrap_or(default)));
        (kind == "local").then(|| Self {
            file: path("path", DEFAULT_FILE),
            workspace_dir: path("workspace_dir", "terraform.tfstate.d"),
        })
    }

    /// Whether the default workspaces of both backends are one file.
    pub fn has_same_file(&self, other: &Self) -> bool {
        self.file == other.file
    }

    /// The states, of any workspace, that track a resource.
    pub fn files_with_resources(&self) -> Vec<PathBuf> {
        self.files().filter(|file| file_has_resources(file)).collect()
    }

    /// Renames a workspace's state, if it has one, so that nothing uses it. Returns the new path.
    pub fn set_aside(&self, workspace: &str) -> Result<Option<PathBuf>> {
        let file = &self.file_of(workspace);
        let mut names = (1..).map(|n| file.with_added_extension(format!("migrated-{n}")));
        let Some(free) = names.find(|name| !name.exists()).filter(|_| file.exists()) else {
            return Ok(None);
        };
        fs::rename(file, &free).map_err(cdk_project::Error::io("rename", file))?;
        Ok(Some(free))
    }

    /// A workspace's state and its backup, if a crash or a full disk seems to have emptied the
    /// state. The engine would take it for a new one, and overwrite the backup.
    pub fn emptied(&self, workspace: &str) -> Option<(PathBuf, PathBuf)> {
        let file = self.file_of(workspace);
        let backup = file.with_added_extension("backup");
        (file.metadata().is_ok_and(|file| file.len() == 0) && file_has_resources(&backup))
            .then_some((file, backup))
    }

    /// An existing workspace whose name differs from this new one only in case.
    pub fn other_spelling(&self, workspace: &str) -> Option<String> {
        let names = children(&self.workspace_dir)
            .filter_map(|folder| Some(folder.file_name()?.to_str()?.to_owned()));
        let mut alike: Vec<_> = names.filter(|name| name.eq_ignore_ascii_case(workspace)).collect();
        if workspace == "default" || alike.iter().any(|name| name == workspace) {
            None
        } else {
            alike.pop()
        }
    }

    /// The state of a workspace.
    pub fn file_of(&self, workspace: &str) -> PathBuf {
        if workspace == "default" {
            self.file.clone()
        } else {
            self.workspace_dir.join(workspace).join(DEFAULT_FILE)
        }
    }

    fn files(&self) -> impl Iterator<Item = PathBuf> {
        workspace_files(&self.workspace_dir).chain([self.file.clone()])
    }
}

/// State files that track resources although no stack of the program uses them. Files in `expected`
/// are excused.
pub fn strays(
    assembly: &Assembly,
    expected: impl IntoIterator<Item = LocalState>,
) -> Result<Vec<PathBuf>> {
    let stack_folders =
        assembly.stacks().iter().chain(assembly.dropped()).map(|stack| stack.folder.as_path());
    let mut found = BTreeSet::new();
    for path in stack_folders.chain([assembly.root()]).flat_map(children) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        // The engine writes `errored.tfstate` when it cannot reach the backend at the end of an
        // apply.
        if name.starts_with("terraform.") && name.ends_with(".tfstate") || name == "errored.tfstate"
        {
            found.insert(real_path(&path));
        } else if name.starts_with("terraform.") && name.ends_with(".tfstate.d") {
            found.extend(workspace_files(&path));
        }
    }
    for stack in assembly.dropped() {
        found.extend(
            LocalState::new(&stack.folder, stack.config()?.backend())
                .iter()
                .flat_map(LocalState::files),
        );
    }
    let mut owners = Vec::from_iter(expected);
    for stack in assembly.stacks().iter().filter(|_| !found.is_empty()) {
        owners.extend(LocalState::new(&stack.folder, stack.config()?.backend()));
    }
    for file in owners.iter().flat_map(LocalState::files) {
        found.remove(&file);
    }
    Ok(found.into_iter().filter(|file| file_has_resources(file)).collect())
}

/// Whether a state tracks a resource. One that cannot be understood might.
pub fn has_resources(mut state: impl std::io::BufRead) -> bool {
    #[derive(Deserialize)]
    struct State {
        resources: Vec<Resource>,
    }
    #[derive(Deserialize)]
    struct Resource {
        mode: String,
    }
    let is_blank = state.fill_buf().is_ok_and(|start| start.trim_ascii().is_empty());
    let tracks = |state: State| state.resources.iter().any(|resource| resource.mode == "managed");
    !is_blank && serde_json::from_reader(state).map_or(true, tracks)
}

fn file_has_resources(path: &Path) -> bool {
    File::open(path).map_or_else(|_| path.exists(), |file| has_resources(BufReader::new(file)))
}

fn workspace_files(workspace_dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    children(workspace_dir).map(|workspace| real_path(&workspace.join(DEFAULT_FILE)))
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
