//! Refusals where the engine would carry on with the wrong state, or with none.

use std::collections::HashMap;

use cdk_project::files::real_path;

use super::init::{former_backend, former_local_state};
use super::{Session, data_dir};
use crate::local_state::LocalState;
use crate::{Deployer, Error, Result, Stack};

/// A data folder records one backend. A second stack would take that for its own former one, and migrate it.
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

impl Session<'_> {
    pub(super) fn check_workspace(&self) -> Result<()> {
        // An empty name is a shell variable that nobody set. The engine joins `..` to a path, which all stacks share.
        let name = self.chosen_workspace().unwrap_or_else(|| self.workspace());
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
        if let Some((file, backup)) = self.local_state().and_then(|state| state.emptied(&self.workspace())) {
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
        let is_overridden = |name| self.deployer.engine.var(name).is_some_and(|args| args.contains("-backend-config"));
        let mut others = self.deployer.assembly.stacks().iter().filter(|other| other.name != self.stack.name);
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

    fn shares_backend_with(&self, other: &Stack) -> bool {
        let both = [self.stack, other];
        match both.map(|stack| former_local_state(self.deployer, stack)) {
            [Some(ours), Some(theirs)] => ours.has_same_file(&theirs),
            _ => match both.map(|stack| former_backend(self.deployer, stack)) {
                [Some(ours), Some(theirs)] => ["type", "config"].iter().all(|key| ours[key] == theirs[key]),
                _ => false,
            },
        }
    }

    pub(super) fn local_state(&self) -> Option<LocalState> {
        LocalState::new(&self.stack.folder, self.config.backend())
    }
}
