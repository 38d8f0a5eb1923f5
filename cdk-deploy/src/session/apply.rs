//! `terraform apply` of a saved plan, with room kept for its state whatever happens.

use std::io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use cdk_engine::Log;
use cdk_project::state::ERRORED_STATE_FILE;

use super::messages::Run;
use super::{PATHS_FILE, SavedPlan, Session};
use crate::private::{self, Placeholder};
use crate::states::rescue::{self, Room};
use crate::{Error, Event, Finding, FindingKind, Result, Step};

/// The room that a state may need besides the size of its plan: in all, and for each change.
const SPARE_BYTES: u64 = 1 << 20;
const BYTES_PER_CHANGE: u64 = 8 << 10;

impl Session<'_> {
    /// Applies a plan of this session. One that would change nothing at all starts no engine.
    pub fn apply(&self, saved: &SavedPlan) -> Result<()> {
        let file = saved.file.as_ref().expect("a preview is never applied");
        let lost = saved.plan.changes.iter().map(|change| &*change.address);
        // A part does not show all that is still to be deleted.
        if !saved.is_part {
            self.sources.remember(&self.home.join(PATHS_FILE), lost)?;
        }
        let state_file = self.local_state_file()?;
        state_file.iter().for_each(|file| private::restrict_state(file));
        if !saved.changes_state() {
            return Ok(());
        }

        let (log, room) = self.reserve_room(saved, state_file.as_deref())?;
        self.start(Step::Apply)?;
        let mut command = self.locking_command(&["apply", "-json"]);
        // A saved plan holds every variable but the ephemeral ones, and older engines refuse to be
        // told again.
        if self.config.variables().any(|(_, body)| body["ephemeral"] == true) {
            command
                .args(self.context.variables.args(&self.config.tree))
                .args(self.context.options.variable_flags());
        }
        command.args(self.context.options.flags_for_apply()).arg(file);
        let held = self.context.blocks_with_new_secrets(self.config, &saved.document);
        let placeholders = self.prepare_private_files()?;
        self.context.gate.state_has_changed(&self.stack.name);
        let mut run = self.follow_with(command, log, &held)?;
        drop(placeholders);
        run.is_part_of_plan = true;

        let unsaved = run.unsaved_state.take().or_else(|| rescue::errored_state(self.stack));
        let rescued = unsaved.map(|state| {
            room.map_err(cdk_project::Error::io("write in", self.context.root()))?
                .fill(self.stack, &state)
        });
        let kept = self.context.kept_files(self.stack).update();
        if let Some(file) = rescued.transpose()? {
            // The engine's own advice names a file that is no longer there, and its errors may
            // quote secrets that only the unsaved state knows.
            let kind = FindingKind::UnsavedState { file: self.context.assembly.shorten(&file) };
            let (stack, workspace) = (self.stack.name.clone(), self.context.workspace(self.stack));
            return Err(Error::AtRisk(vec![Finding { stack, workspace, kind }]));
        }
        let has_messages =
            run.code != Some(0) || !run.diagnostics.is_empty() || !run.held_logs.is_empty();
        // The apply may have made new secrets, which only the state knows.
        if has_messages && self.learn_state().is_err() && !held.is_empty() {
            self.withhold_messages(&mut run);
        }
        self.show_logs(&run.held_logs);
        self.conclude("apply", run)?;
        Ok(kept?)
    }

    /// Drops the text that may quote a secret which we cannot learn. The headlines stay.
    fn withhold_messages(&self, run: &mut Run) {
        let text = "the state cannot be read, so logs and details that may quote a new secret \
                    are left out";
        self.emit(Event::Log { text });
        run.held_logs.clear();
        for diagnostic in run.diagnostics.iter_mut().filter(|one| one["address"].is_string()) {
            diagnostic["detail"].take();
            diagnostic["snippet"].take();
        }
    }

    /// Makes private the files in which the engine is about to save the state.
    pub fn prepare_private_files(&self) -> Result<Vec<Placeholder>> {
        let backup = self.local_state_file()?.map(|file| Placeholder::for_state(&file));
        let errored = Placeholder::new(self.stack.folder.join(ERRORED_STATE_FILE));
        Ok(backup.transpose()?.into_iter().chain([errored]).collect())
    }

    /// The file of the stack's state, if that is local.
    pub fn local_state_file(&self) -> Result<Option<PathBuf>> {
        let (root, workspace) = (self.context.root(), self.context.workspace(self.stack));
        let by_hand = self.keeps_backend.then(|| self.context.initialized_backend(self.stack));
        let backend = by_hand.flatten().map_or_else(|| self.stack.backend(root), Ok)?;
        Ok(backend.local_file(root, &workspace))
    }

    /// Reserves room for the engine's last words and for a rescued state, and tries whether a local
    /// state has room to grow. A project folder that cannot be written has no room, and is no
    /// error.
    fn reserve_room(
        &self,
        saved: &SavedPlan,
        state_file: Option<&Path>,
    ) -> Result<(Log, io::Result<Room>)> {
        let (root, workspace) = (self.context.root(), self.context.workspace(self.stack));
        let plan_size = serde_json::to_vec(&saved.document["planned_values"])
            .map_or(0, |text| text.len() as u64);
        let state_size =
            state_file.and_then(|file| file.metadata().ok()).map_or(0, |file| file.len());
        let needed = SPARE_BYTES
            + state_size.max(2 * plan_size)
            + BYTES_PER_CHANGE * saved.plan.changes.len() as u64;
        let check = |folder: &Path, cause: Option<&io::Error>| match cause {
            Some(cause) if matches!(cause.kind(), StorageFull | QuotaExceeded | FileTooLarge) => {
                Err(Error::refused(
                    format_args!(
                        "{} has too little room to save the state safely: {cause}",
                        folder.display()
                    ),
                    format_args!(
                        "free at least {} MiB there; nothing was applied",
                        (3 * needed).div_ceil(1 << 20)
                    ),
                ))
            }
            _ => Ok(()),
        };

        let log = Log::new(&self.scratch, needed);
        check(&self.stack.folder, log.as_ref().err())?;
        let room = Room::reserve(root, &self.stack.name, &workspace, needed);
        check(root, room.as_ref().err())?;
        if let Some(folder) =
            state_file.and_then(|file| file.ancestors().find(|path| path.is_dir()))
        {
            let trial = tempfile::tempfile_in(folder)
                .and_then(|mut file| io::copy(&mut io::repeat(0).take(needed), &mut file));
            check(folder, trial.as_ref().err())?;
        }
        Ok((log.map_err(cdk_project::Error::io("write in", &self.scratch))?, room))
    }
}
