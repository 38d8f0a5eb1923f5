//! How a session's commands reach their providers: through the front where it can serve.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::atomic::Ordering;

use super::Session;
use crate::front;

impl Session<'_> {
    /// Sends `command` through the front. This comes last, once its folder and environment are set.
    pub(super) fn attach_front(&self, command: &mut Command) {
        let Some(front) = &self.context.front else { return };
        if self.front_use.get() == FrontUse::GivenUp || self.is_in_hcp() {
            return;
        }
        let (folder, data_dir) = self.folders_of(command);
        let is_apply_next =
            !self.context.applies_nothing.load(Ordering::Relaxed) && folder == self.stack.folder;
        if front.attach(command, &data_dir, is_apply_next) {
            self.front_use.set(FrontUse::Used);
        }
    }

    /// Runs a command that only reads, through the front if that can serve it.
    pub(super) fn output(&self, command: &mut Command) -> io::Result<Output> {
        let before = self.front_use.get();
        self.attach_front(command);
        let output = command.output()?;
        if let Some(front) = &self.context.front
            && !output.status.success()
            && self.give_up_front_after(before, &String::from_utf8_lossy(&output.stderr))
        {
            front.detach(command);
            return command.output();
        }
        Ok(output)
    }

    /// Gives the front up if it may have caused `error`, which then says nothing certain. Returns
    /// whether the command should run again. `before` is from when the command began, since a later
    /// step of it may have given the front up already.
    ///
    /// The state may have gained a type since we read it, and an import may bring another type with
    /// it. For a misspelled type, only the whole schema lets the engine suggest the right one.
    pub(super) fn give_up_front_after(&self, before: FrontUse, error: &str) -> bool {
        let was_used = before != FrontUse::GivenUp && self.front_use.get() != FrontUse::NotYet;
        let gives_up = was_used && front::may_lack_a_type(error);
        if gives_up {
            self.front_use.set(FrontUse::GivenUp);
        }
        gives_up
    }

    /// The working folder of `command` and its data folder. A preview has its own.
    pub(super) fn folders_of(&self, command: &Command) -> (PathBuf, PathBuf) {
        let folder = command.get_current_dir().unwrap_or(&self.stack.folder);
        let named = command.get_envs().find(|(name, _)| *name == "TF_DATA_DIR");
        let data_dir = match named.and_then(|(_, value)| value) {
            Some(name) => folder.join(Path::new(name)),
            None => self.context.data_dir(self.stack),
        };
        (folder.to_owned(), data_dir)
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum FrontUse {
    #[default]
    NotYet,
    Used,
    GivenUp,
}
