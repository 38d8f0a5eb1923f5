//! Keeping a state that the engine could not save, until it is restored.
//!
//! The engine then writes `errored.tfstate` in the stack's folder, or on a full disk prints the
//! state. Either way it ends up in the project folder, in room that was reserved before the apply.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use cdk_engine::State;
use cdk_project::state::ERRORED_STATE_FILE;

use super::{Store, set_aside};
use crate::{Error, Result, Stack};

/// The ending of a rescued state's name, and of the room that is reserved for one.
const ENDINGS: [&str; 2] = [".tfstate.unsaved", ".tfstate.reserved"];

/// A state that belongs in a stack's backend, and is not there.
#[derive(Debug, Clone, PartialEq)]
pub struct Unsaved {
    pub stack: String,
    pub workspace: String,
    pub file: PathBuf,
}

/// A stack's name has no `@`, so the two names can be told apart again.
fn path(root: &Path, stack: &str, workspace: &str, ending: &str) -> PathBuf {
    root.join(format!("terraform.{stack}@{workspace}{ending}"))
}

fn list(root: &Path, ending: &str) -> Vec<Unsaved> {
    let describe = |file: fs::DirEntry| {
        let name = file.file_name().into_string().ok()?;
        let (stack, workspace) =
            name.strip_prefix("terraform.")?.strip_suffix(ending)?.split_once('@')?;
        Some(Unsaved { stack: stack.into(), workspace: workspace.into(), file: file.path() })
    };
    fs::read_dir(root).into_iter().flatten().flatten().filter_map(describe).collect()
}

/// The rescued states in the project folder.
pub fn unsaved(root: &Path) -> Vec<Unsaved> {
    list(root, ENDINGS[0])
}

/// Rescues the `errored.tfstate` that plain Terraform, or a run that was killed, left in a stack's
/// folder. Unless that run's reserved room says otherwise, it is of `workspace`.
pub fn collect(root: &Path, stack: &Stack, workspace: &str) -> Result<()> {
    let Some(text) = errored_state(stack) else { return Ok(()) };
    let reserved = list(root, ENDINGS[1]).into_iter().find(|room| room.stack == stack.name);
    let workspace = reserved.as_ref().map_or(workspace, |room| &room.workspace);
    let room = Room::reserve(root, &stack.name, workspace, 0);
    room.map_err(cdk_project::Error::io("write in", root))?.fill(stack, &text).map(drop)
}

/// The engine's own rescue, unless a full disk has cut it short.
pub fn errored_state(stack: &Stack) -> Option<Vec<u8>> {
    let text = fs::read(stack.folder.join(ERRORED_STATE_FILE)).ok()?;
    serde_json::from_slice::<serde::de::IgnoredAny>(&text).is_ok().then_some(text)
}

/// Room on the disk for a state, which is given back on drop.
pub struct Room {
    file: File,
    reserved: PathBuf,
    target: PathBuf,
}

impl Room {
    pub fn reserve(root: &Path, stack: &str, workspace: &str, bytes: u64) -> io::Result<Self> {
        let [target, reserved] = ENDINGS.map(|ending| path(root, stack, workspace, ending));
        // A temporary file is its owner's alone.
        let file = tempfile::NamedTempFile::new_in(root)?.persist(&reserved)?;
        let room = Self { file, reserved, target };
        io::copy(&mut io::repeat(0).take(bytes), &mut &room.file).map(|_| room)
    }

    /// Saves the state of `stack` here, and returns where that is.
    pub fn fill(self, stack: &Stack, state: &[u8]) -> Result<PathBuf> {
        if self.target.exists() {
            set_aside(&self.target, "older")?;
        }
        let write = |mut file: &File| {
            io::Seek::rewind(&mut file)?;
            file.write_all(state)?;
            file.set_len(state.len() as u64)?;
            file.sync_all()
        };
        if let Err(cause) =
            write(&self.file).and_then(|()| fs::rename(&self.reserved, &self.target))
        {
            // The system's folder for temporary files is often on another disk.
            let spare =
                tempfile::Builder::new().suffix(".tfstate").disable_cleanup(true).tempfile();
            let spare = spare.and_then(|spare| write(spare.as_file()).map(|()| spare));
            let spare = spare.map_err(|_| cdk_project::Error::io("write", &self.target)(cause))?;
            return Err(Error::refused(
                format_args!(
                    "the state of stack {} could only be saved as {}",
                    stack.name,
                    spare.path().display()
                ),
                format_args!(
                    "before anything else, make room and move that file to {}",
                    self.target.display()
                ),
            ));
        }
        let _ = fs::remove_file(stack.folder.join(ERRORED_STATE_FILE));
        Ok(self.target.clone())
    }
}

impl Drop for Room {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.reserved);
    }
}

/// Saves a rescued state in `store`, and deletes its file. It refuses if someone has
/// applied anything else meanwhile.
pub fn restore(store: &Store<'_>, Unsaved { workspace, file, .. }: &Unsaved) -> Result<()> {
    let state = store.of_file(file).read_existing(cdk_project::state::DEFAULT_WORKSPACE)?;
    let state = state.ok_or_else(|| cdk_project::Error::invalid(file, "the file is empty"))?;
    // The write that failed may have left half a file.
    let is_damaged = |file: &PathBuf| {
        fs::read(file)
            .is_ok_and(|text| serde_json::from_slice::<serde::de::IgnoredAny>(&text).is_err())
    };
    if let Some(damaged) = store.local_file(workspace).filter(is_damaged) {
        set_aside(&damaged, "damaged")?;
    }
    let present = store.read(workspace)?;
    match present.as_ref().filter(|present| present.was_applied()) {
        // Someone has pushed it by hand.
        Some(present) if present.covers(&state) && state.covers(present) => {}
        Some(present) if !is_newer(&state, file, present, store.local_file(workspace)) => {
            return Err(Error::refused(
                format_args!(
                    "{} has been saved again since, so restoring would lose what was applied then",
                    store.describe(workspace)
                ),
                "import what only the unsaved state tracks, and then delete its file",
            ));
        }
        _ => store.replace(workspace, present.as_ref(), state)?,
    }
    Ok(fs::remove_file(file).map_err(cdk_project::Error::io("delete", file))?)
}

/// Whether the `rescued` state came after the `present` one. A local save can fail before it has
/// counted itself, and then the times of the files tell.
fn is_newer(rescued: &State, file: &Path, present: &State, present_file: Option<PathBuf>) -> bool {
    let time = |file: &Path| fs::metadata(file).and_then(|metadata| metadata.modified()).ok();
    let is_later = present_file.is_some_and(|present| time(&present) <= time(file));
    rescued.lineage == present.lineage
        && (rescued.serial > present.serial || rescued.serial == present.serial && is_later)
}
