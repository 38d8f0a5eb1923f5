//! Keeping the project on the state that the source folder has. A state is never copied.

use std::fs;
use std::path::{Path, PathBuf};

use cdk_hcl::syntax::{Attribute, Block, Entry, Expr};
use cdk_hcl::{Checked, Location, Module};
use cdk_project::state::{DEFAULT_WORKSPACE, LOCAL_PATHS};
use cdk_project::{Error, files};
use path_clean::PathClean;
use serde_json::Value;

use super::STATE_LIMIT_MIB;
use crate::Result;
use crate::paths::relative_path;
use crate::rewrite::set_backend;

/// Stops the engine in a folder whose state has gone, where it would otherwise create everything
/// again.
const GUARD: (&str, &str) = (
    "moved_to_rust.tf",
    "# This configuration was converted to Rust, and its state has moved to that project.\n\
     # The constraint below can never be met, so that nothing is created a second time from here.\n\
     terraform {\n  required_version = \"< 0.0.0\"\n}\n",
);

/// Where the project finds its state.
#[derive(Debug, Clone, PartialEq)]
pub enum State {
    /// In the same backend of this kind, such as `s3`.
    Backend(String),
    /// Nowhere yet: the source folder has none.
    None,
    /// In these files and folders, which stay where they are.
    InPlace(Vec<PathBuf>),
    /// In the project, to which each of these is moved: from where, and to where.
    Moved(Vec<(PathBuf, PathBuf)>),
}

/// Whether this is the name of a local state in a project, or of its folder of workspaces.
pub fn is_project_state(name: &str) -> bool {
    LOCAL_PATHS.iter().any(|(.., ending)| name_in_project(ending) == name)
}

/// What the default stack calls its state file or its folder of workspaces.
fn name_in_project(ending: &str) -> String {
    format!("terraform.default.{ending}")
}

/// Null if the file is missing or empty, as the engine leaves some. Anything else must be JSON.
pub(super) fn read_json(path: &Path) -> Result<Value> {
    if !path.exists() || fs::metadata(path).is_ok_and(|file| file.len() == 0) {
        return Ok(Value::Null);
    }
    Ok(files::read_json(path, STATE_LIMIT_MIB)?)
}

/// Whether the state file at `path` has resources, or is encrypted so that it might.
fn may_have_resources(path: &Path) -> Result<bool> {
    let state = read_json(path)?;
    let has_any = |name: &str| state[name].as_array().is_some_and(|all| !all.is_empty());
    Ok(has_any("resources") || !state["encrypted_data"].is_null())
}

/// The state files at `place`, which is one of them or a folder of workspaces.
fn files_at(place: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let found = walkdir::WalkDir::new(place).max_depth(2).into_iter().flatten();
    found.map(walkdir::DirEntry::into_path).filter(|path| path.is_file())
}

/// The workspace that is selected in `folder`, unless it is the default one.
pub fn workspace(folder: &Path) -> Option<String> {
    cdk_project::stack_folder::selected_workspace(&super::data_folder(folder))
        .filter(|name| name != DEFAULT_WORKSPACE)
}

fn set(block: &mut Block, name: &str, text: Option<String>) {
    let at = Location { file: block.at.file, ..Location::default() };
    block.body.retain(|entry| entry.name() != name);
    let setting = |text| Attribute::new(name, Expr::text(text, at), at);
    block.body.extend(text.map(setting).map(Entry::Attribute));
}

/// The type of a `backend` block, or `cloud`.
pub(super) fn backend_kind(block: &Block) -> &str {
    block.labels.first().unwrap_or(&block.keyword)
}

/// Points a local backend at the state that `folder` has, or at the place in `project` to which it
/// `moves`.
pub fn point_at_existing(
    module: &mut Module,
    folder: &Path,
    project: &Path,
    moves: bool,
) -> Checked<State> {
    let mut local = match module.settings("backend").chain(module.settings("cloud")).next() {
        Some(block) if block.labels == ["local"] => block.clone(),
        Some(block) => {
            return Ok(State::Backend(backend_kind(block).into()));
        }
        None => Block {
            keyword: "backend".into(),
            labels: vec!["local".into()],
            body: Vec::new(),
            at: Location::default(),
        },
    };
    let mut places = Vec::new();
    for (setting, default, ending) in LOCAL_PATHS {
        let written = local.attribute(setting).map_or(Ok(default), Expr::constant_text)?;
        places.push((
            setting,
            folder.join(written).clean(),
            project.join(name_in_project(ending)),
            Path::new(written).is_absolute(),
        ));
    }
    let existing = || places.iter().filter(|(_, place, ..)| place.exists());
    // A state outside the folder may be read by others, whether or not it exists yet.
    let is_shared = places.iter().any(|(_, place, ..)| !place.starts_with(folder));
    let state = match existing().next() {
        None if !is_shared => State::None,
        Some(_) if moves => {
            State::Moved(existing().map(|(_, from, to, _)| (from.clone(), to.clone())).collect())
        }
        None => State::InPlace(vec![places[0].1.clone()]),
        Some(_) => State::InPlace(existing().map(|(_, place, ..)| place.clone()).collect()),
    };
    for (setting, place, _, is_absolute) in &places {
        let path = if *is_absolute {
            place.to_string_lossy().into()
        } else {
            relative_path(project, place)
        };
        set(&mut local, setting, matches!(state, State::InPlace(_)).then_some(path));
    }
    set_backend(module, Some(local).filter(|local| !local.body.is_empty()));
    Ok(state)
}

impl State {
    /// The state files that exist now.
    pub(crate) fn files(&self) -> Vec<PathBuf> {
        let places = match self {
            Self::Backend(_) | Self::None => Vec::new(),
            Self::InPlace(places) => places.iter().collect(),
            Self::Moved(moves) => moves.iter().map(|(from, _)| from).collect(),
        };
        places.into_iter().flat_map(|place| files_at(place)).collect()
    }

    /// Refuses to leave resources behind, to take a state from under a running engine, or to put it
    /// over another.
    pub(crate) fn check(&self, folder: &Path) -> Result<()> {
        let guard = folder.join(GUARD.0);
        if fs::read_to_string(&guard).is_ok_and(|text| text.contains("required_version")) {
            let cause = "this folder was converted before, and its state has moved to that project";
            let fix = "use that project, or move its state back here and delete this file";
            return Err(Error::fixable(&guard, cause, fix).into());
        }
        if let Self::Backend(_) = self {
            let local =
                LOCAL_PATHS.iter().flat_map(|(_, default, _)| files_at(&folder.join(default)));
            for file in local.filter(|file| file.extension().is_some_and(|it| it == "tfstate")) {
                if may_have_resources(&file)? {
                    let cause = "this state has resources, but the configuration names a backend, \
                                 which may not have them";
                    let fix = "run `terraform init -migrate-state` there, or move the file away \
                               if it is out of date";
                    return Err(Error::fixable(&file, cause, fix).into());
                }
            }
        }
        let Self::Moved(moves) = self else { return Ok(()) };
        let name =
            |file: &Path| file.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let mut locks = self
            .files()
            .into_iter()
            .map(|file| file.with_file_name(format!(".{}.lock.info", name(&file))));
        if let Some(lock) = locks.find(|lock| lock.exists()) {
            return Err(
                Error::fixable(&lock, "the state is in use", "wait for Terraform to end").into()
            );
        }
        if let Some((link, _)) = moves.iter().find(|(from, _)| from.is_symlink()) {
            return Err(Error::fixable(
                link,
                "this is a link, which would break",
                "leave the state where it is",
            )
            .into());
        }
        match moves.iter().find(|(_, to)| to.exists()) {
            Some((_, to)) => {
                Err(Error::fixable(to, "a state is here already", "choose a new folder").into())
            }
            None => Ok(()),
        }
    }

    /// Carries out the moves, if there are any, with the state's backup: all of them, or none.
    pub(crate) fn relocate(&self, folder: &Path) -> Result<()> {
        let Self::Moved(moves) = self else { return Ok(()) };
        self.check(folder)?;
        // A backup has the state's secrets, and could be taken for the state that has gone.
        let backup = |file: &PathBuf| file.with_added_extension("backup");
        let backups = moves.iter().map(|(from, to)| (backup(from), backup(to)));
        let backups = backups.filter(|(from, to)| from.is_file() && !to.exists());
        let moves = Vec::from_iter(moves.iter().cloned().chain(backups));
        let guard = folder.join(GUARD.0);
        fs::File::create_new(&guard)
            .and_then(|_| fs::write(&guard, GUARD.1))
            .map_err(Error::io("write", &guard))?;
        for (done, (from, to)) in moves.iter().enumerate() {
            // A rename is one step, so there are never two states, nor none.
            if let Err(cause) = fs::rename(from, to) {
                moves[..done].iter().try_for_each(|(from, to)| {
                    fs::rename(to, from).map_err(Error::io("move back", to))
                })?;
                fs::remove_file(&guard).map_err(Error::io("delete", &guard))?;
                return Err(Error::io("move", from)(cause).into());
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn beside_a_backend_no_doubtful_state_passes_for_empty() {
        let check = |name: &str, text: &str| {
            let folder = tempfile::tempdir().unwrap();
            files::write_if_changed(&folder.path().join(name), text.as_bytes()).unwrap();
            State::Backend("s3".into()).check(folder.path()).is_ok()
        };
        assert!(
            check("terraform.tfstate", "") && check("terraform.tfstate", r#"{"resources": []}"#)
        );
        assert!(!check("terraform.tfstate", r#"{"resources": [{"mo"#));
        assert!(!check("terraform.tfstate", r#"{"encrypted_data": "a"}"#));
        assert!(!check("terraform.tfstate.d/blue/terraform.tfstate", r#"{"resources": [{}]}"#));
    }
}
