//! Refusals where the engine would carry on with the wrong state, or with none.

use std::collections::HashMap;
use std::io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
use std::io::{self, Read};

use cdk_project::files::real_path;

use super::init::{former_backend, former_local_state};
use super::{Session, chosen_workspace, data_dir};
use crate::local_state::LocalState;
use crate::{Deployer, Error, Plan, Result, Stack};

/// The room that an apply needs besides a backup of the state: in all, and for each resource's
/// state and log lines.
const SPARE_BYTES: u64 = 4 << 20;
const BYTES_PER_CHANGE: u64 = 8 << 10;

/// A data folder records one backend. A second stack would take that for its own former one, and
/// migrate it.
pub fn check_data_dirs(deployer: &Deployer<'_>) -> Result<()> {
    let mut owners = HashMap::new();
    for stack in deployer.assembly.stacks().iter().chain(deployer.assembly.dropped()) {
        if let Some(other) = owners.insert(real_path(&data_dir(deployer, stack)), &stack.name) {
            return Err(Error::refused(
                format_args!(
                    "stacks {other} and {} have one data folder, so each would take the other's state for its own",
                    stack.name
                ),
                "unset TF_DATA_DIR, or make it a plain name, which gives a folder inside each stack's",
            ));
        }
    }
    Ok(())
}

/// In HCP Terraform a workspace is one state, and its name holds for the whole organization,
/// whatever the tags.
pub fn check_cloud_workspaces(deployer: &Deployer<'_>, chosen: &[&Stack]) -> Result<()> {
    let Some(workspace) = chosen_workspace(deployer) else { return Ok(()) };
    let mut owners = HashMap::new();
    for stack in chosen {
        let config = stack.config()?;
        let ("cloud", cloud) = config.backend() else { continue };
        let host = cloud["hostname"].as_str().unwrap_or("app.terraform.io").to_owned();
        if cloud["workspaces"]["name"].is_null()
            && let Some(other) =
                owners.insert((host, cloud["organization"].to_string()), &stack.name)
        {
            return Err(Error::refused(
                format_args!(
                    "stacks {other} and {} would share the state of the workspace {workspace}",
                    stack.name
                ),
                "run one stack at a time, each with a workspace of its own, or give each `workspaces` a `name`",
            ));
        }
    }
    Ok(())
}

impl Session<'_> {
    pub(super) fn check_workspace(&self) -> Result<()> {
        // An empty name is a shell variable that nobody set. The engine joins `..` to a path, which
        // all stacks share.
        let name = chosen_workspace(self.deployer).unwrap_or_else(|| self.workspace());
        if name.chars().all(|letter| letter == '.') {
            let fix = "use letters, digits, `-` and `_`, or `default`";
            return Err(Error::refused(format_args!("{name:?} cannot name a workspace"), fix));
        }
        match self.local_state().and_then(|state| state.other_spelling(&name)) {
            Some(other) => Err(Error::refused(
                format_args!(
                    "the workspaces {name} and {other} differ only in case, so on some systems they would share a state"
                ),
                format_args!("use {other}, or another name"),
            )),
            None => Ok(()),
        }
    }

    /// Checks the state that `init` has just chosen.
    pub(super) fn check_state(&self) -> Result<()> {
        if let Some((file, backup)) =
            self.local_state().and_then(|state| state.emptied(&self.workspace()))
        {
            return Err(Error::refused(
                format_args!(
                    "{} is empty although its backup tracks resources, so deploying could create them a second time",
                    file.display()
                ),
                format_args!(
                    "restore it, as from {}, which lacks the last apply; to start from nothing, delete the empty file",
                    backup.display()
                ),
            ));
        }
        // Synthesis compares the settings in the program, but `-backend-config` overrides those.
        let is_overridden = |name| {
            self.deployer.engine.var(name).is_some_and(|args| args.contains("-backend-config"))
        };
        let mut others =
            self.deployer.assembly.stacks().iter().filter(|other| other.name != self.stack.name);
        if ["TF_CLI_ARGS", "TF_CLI_ARGS_init"].into_iter().any(is_overridden)
            && let Some(other) = others.find(|other| self.shares_backend_with(other))
        {
            return Err(Error::refused(
                format_args!(
                    "`-backend-config` gives stacks {} and {} the same state, so each would destroy the other's resources",
                    self.stack.name, other.name
                ),
                "TF_CLI_ARGS_init reaches every stack: leave the setting that tells them apart to the program",
            ));
        }
        Ok(())
    }

    /// The engine rewrites a local state in place, and rescues a remote one to the stack's folder.
    /// On a disk that fills up meanwhile it loses both, so we first write, and drop, about as much
    /// as it will.
    pub(super) fn check_room(&self, plan: &Plan) -> Result<()> {
        let state = self.local_state().map(|state| state.file_of(&self.workspace()));
        let present =
            state.as_ref().and_then(|file| file.metadata().ok()).map_or(0, |file| file.len());
        let needed = SPARE_BYTES + present + BYTES_PER_CHANGE * plan.changes.len() as u64;
        let beside_state =
            state.as_ref().and_then(|file| file.ancestors().find(|folder| folder.is_dir()));
        for folder in beside_state.into_iter().chain([&*self.stack.folder]) {
            let trial = tempfile::tempfile_in(folder)
                .and_then(|mut file| io::copy(&mut io::repeat(0).take(needed), &mut file));
            if let Some(cause) = trial
                .err()
                .filter(|cause| matches!(cause.kind(), StorageFull | QuotaExceeded | FileTooLarge))
            {
                return Err(Error::refused(
                    format_args!(
                        "{} has too little room to save the state safely: {cause}",
                        folder.display()
                    ),
                    format_args!(
                        "free at least {} MiB there; nothing was applied",
                        needed.div_ceil(1 << 20)
                    ),
                ));
            }
        }
        Ok(())
    }

    fn shares_backend_with(&self, other: &Stack) -> bool {
        let both = [self.stack, other];
        match both.map(|stack| former_local_state(self.deployer, stack)) {
            [Some(ours), Some(theirs)] => ours.has_same_file(&theirs),
            _ => match both.map(|stack| former_backend(self.deployer, stack)) {
                [Some(ours), Some(theirs)] => {
                    ["type", "config"].iter().all(|key| ours[key] == theirs[key])
                }
                _ => false,
            },
        }
    }

    pub(super) fn local_state(&self) -> Option<LocalState> {
        LocalState::new(&self.stack.folder, self.config.backend())
    }
}
