//! Keeping the project on the state that the source folder has. A state is never copied.

use std::fs;
use std::path::{Path, PathBuf};

use cdk_project::{Error, files};
use path_clean::PathClean;
use serde_json::Value;

use super::{STATE_LIMIT_MIB, WORKSPACE_FILE, way};
use crate::Result;
use crate::config::Config;
use crate::syntax::{At, Attribute, Block, Checked, Entry, Expr};

/// The settings of a local backend: the name, its default in Terraform, and its default in a
/// project.
const LOCAL: [(&str, &str, &str); 2] = [
    ("path", "terraform.tfstate", "terraform.default.tfstate"),
    ("workspace_dir", "terraform.tfstate.d", "terraform.default.tfstate.d"),
];

/// The settings that say where a state is. None of them holds a credential.
const LOCATIONS: &str = "path workspace_dir bucket key region workspace_key_prefix dynamodb_table prefix \
    storage_account_name container_name resource_group_name schema_name secret_suffix namespace organization hostname";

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

/// Null if the file is missing or empty, as the engine leaves some.
fn read_json(path: &Path) -> Value {
    files::read_json(path, STATE_LIMIT_MIB).unwrap_or_default()
}

/// The workspace that is selected in `folder`, unless it is the default one.
pub fn workspace(folder: &Path) -> Option<String> {
    let name = files::read_text(&folder.join(WORKSPACE_FILE), 1).ok()?;
    Some(name.trim().to_owned()).filter(|name| !["", "default"].contains(&&**name))
}

fn set(block: &mut Block, name: &str, text: Option<String>) {
    let at = At { file: block.at.file, ..At::default() };
    block.body.retain(|entry| entry.name() != name);
    let setting = |text| Attribute {
        name: name.into(),
        value: Expr::text(text, at),
        may_be_block: false,
        at,
    };
    block.body.extend(text.map(setting).map(Entry::Attribute));
}

/// Takes over the location that `init -backend-config` was given. Returns the names of the other
/// such settings.
pub fn complete_backend(config: &mut Config, folder: &Path) -> Vec<String> {
    let record = read_json(&folder.join(".terraform/terraform.tfstate"));
    let is_recorded = |block: &&Block| {
        block.labels.first().is_some_and(|kind| record["backend"]["type"] == **kind)
    };
    let Some(mut block) = config.settings("backend").next().filter(is_recorded).cloned() else {
        return Vec::new();
    };
    let mut others = Vec::new();
    for (name, value) in record["backend"]["config"].as_object().into_iter().flatten() {
        let is_location = LOCATIONS.split_whitespace().any(|location| location == name);
        match value.as_str().filter(|_| is_location) {
            Some(text) if block.attribute(name).and_then(Expr::as_text) != Some(text) => {
                set(&mut block, name, Some(text.into()))
            }
            None if !value.is_null() && block.body.iter().all(|entry| entry.name() != name) => {
                others.push(name.clone())
            }
            _ => {}
        }
    }
    config.set_backend(Some(block));
    others
}

/// Points a local backend at the state that `folder` has, or at the place in `project` to which it
/// `moves`.
pub fn keep(config: &mut Config, folder: &Path, project: &Path, moves: bool) -> Checked<State> {
    let mut local = match config.settings("backend").chain(config.settings("cloud")).next() {
        Some(block) if block.labels == ["local"] => block.clone(),
        Some(block) => {
            return Ok(State::Backend(block.labels.first().unwrap_or(&block.keyword).clone()));
        }
        None => Block {
            keyword: "backend".into(),
            labels: vec!["local".into()],
            body: Vec::new(),
            at: At::default(),
        },
    };
    let mut places = Vec::new();
    for (setting, default, in_project) in LOCAL {
        let written = local.attribute(setting).map_or(Ok(default), Expr::constant_text)?;
        places.push((
            setting,
            folder.join(written).clean(),
            project.join(in_project),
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
        let path = if *is_absolute { place.to_string_lossy().into() } else { way(project, place) };
        set(&mut local, setting, matches!(state, State::InPlace(_)).then_some(path));
    }
    config.set_backend(Some(local).filter(|local| !local.body.is_empty()));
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
        let found = places
            .into_iter()
            .flat_map(|place| walkdir::WalkDir::new(place).max_depth(2))
            .flatten();
        found.map(walkdir::DirEntry::into_path).filter(|path| path.is_file()).collect()
    }

    /// Refuses to leave resources behind, to take a state from under a running engine, or to put it
    /// over another.
    pub(crate) fn check(&self, folder: &Path) -> Result<()> {
        let local = folder.join(LOCAL[0].1);
        let tracks_resources =
            || read_json(&local)["resources"].as_array().is_some_and(|all| !all.is_empty());
        if matches!(self, Self::Backend(_)) && tracks_resources() {
            let cause = "this state has resources, but the configuration names a backend, which may not have them\n  \
                         fix: run `terraform init -migrate-state` there, or move the file away if it is out of date";
            return Err(Error::invalid(&local, cause).into());
        }
        let Self::Moved(moves) = self else { return Ok(()) };
        let name =
            |file: &Path| file.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let mut locks = self
            .files()
            .into_iter()
            .map(|file| file.with_file_name(format!(".{}.lock.info", name(&file))));
        if let Some(lock) = locks.find(|lock| lock.exists()) {
            return Err(Error::invalid(
                &lock,
                "the state is in use\n  fix: wait for Terraform to end",
            )
            .into());
        }
        if let Some((link, _)) = moves.iter().find(|(from, _)| from.is_symlink()) {
            return Err(Error::invalid(
                link,
                "this is a link, which would break\n  fix: leave the state where it is",
            )
            .into());
        }
        match moves.iter().find(|(_, to)| to.exists()) {
            Some((_, to)) => {
                Err(Error::invalid(to, "a state is here already\n  fix: choose a new folder")
                    .into())
            }
            None => Ok(()),
        }
    }

    /// Carries out the moves, if there are any: all of them, or none.
    pub(crate) fn relocate(&self, folder: &Path) -> Result<()> {
        let Self::Moved(moves) = self else { return Ok(()) };
        self.check(folder)?;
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
