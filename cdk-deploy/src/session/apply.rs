//! `terraform apply` of a saved plan, with room kept for its state whatever happens.

use std::io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
use std::io::{self, Read};
use std::path::Path;

use cdk_engine::Log;
use cdk_project::stack_folder::KeptFiles;

use super::{PATHS_FILE, SavedPlan, Session};
use crate::states::rescue::{self, Room};
use crate::{Error, Finding, FindingKind, Result, Step};

/// The room that a state may need besides the size of its plan: in all, and for each change.
const SPARE_BYTES: u64 = 1 << 20;
const BYTES_PER_CHANGE: u64 = 8 << 10;

impl Session<'_> {
    /// Applies a plan of this session. One that would change nothing at all starts no engine.
    pub fn apply(&self, saved: &SavedPlan) -> Result<()> {
        let file = saved.file.as_ref().expect("a preview is never applied");
        let lost = saved.plan.changes.iter().map(|change| &*change.address);
        self.sources.remember(&self.home.join(PATHS_FILE), lost)?;
        if !saved.changes_state() {
            return Ok(());
        }

        let (log, room) = self.reserve_room(saved)?;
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
        let mut run = self.follow_with(command, log)?;
        run.is_part_of_plan = true;

        let unsaved = run.unsaved_state.take().or_else(|| rescue::errored_state(self.stack));
        let rescued = unsaved.map(|state| {
            room.map_err(cdk_project::Error::io("write in", self.context.root()))?
                .fill(self.stack, &state)
                .map(|file| (file, state))
        });
        let kept =
            KeptFiles::new(self.context.root(), &self.stack.name, &self.stack.folder).update();
        if !run.diagnostics.is_empty() {
            // The apply may have made new secrets.
            self.show(None, &|_| {}).ok();
        }
        if let Some((file, _)) = rescued.transpose()? {
            // The engine's own advice names a file that is no longer there, and its errors may
            // quote secrets that only the unsaved state knows.
            let kind = FindingKind::UnsavedState { file: self.context.assembly.shorten(&file) };
            let (stack, workspace) = (self.stack.name.clone(), self.context.workspace(self.stack));
            return Err(Error::AtRisk(vec![Finding { stack, workspace, kind }]));
        }
        self.conclude("apply", run)?;
        Ok(kept?)
    }

    /// Reserves room for the engine's last words and for a rescued state, and tries whether a local
    /// state has room to grow. A project folder that cannot be written has no room, and is no
    /// error.
    fn reserve_room(&self, saved: &SavedPlan) -> Result<(Log, io::Result<Room>)> {
        let (root, workspace) = (self.context.root(), self.context.workspace(self.stack));
        let plan_size = serde_json::to_vec(&saved.document["planned_values"])
            .map_or(0, |text| text.len() as u64);
        let state_file = self.stack.backend(root)?.local_file(root, &workspace);
        let state_size =
            state_file.as_ref().and_then(|file| file.metadata().ok()).map_or(0, |file| file.len());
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
            state_file.as_ref().and_then(|file| file.ancestors().find(|path| path.is_dir()))
        {
            let trial = tempfile::tempfile_in(folder)
                .and_then(|mut file| io::copy(&mut io::repeat(0).take(needed), &mut file));
            check(folder, trial.as_ref().err())?;
        }
        Ok((log.map_err(cdk_project::Error::io("write in", &self.scratch))?, room))
    }
}
