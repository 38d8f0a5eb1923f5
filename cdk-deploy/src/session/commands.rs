//! Making the engine's commands for a stack's folder.

use std::process::Command;

use cdk_engine::os;

use super::Session;

impl Session<'_> {
    /// A command that the terminal's signals do not reach.
    pub(super) fn command(&self, args: &[&str]) -> Command {
        let mut command = self.attached_command(args);
        os::detach(&mut command);
        command
    }

    /// A command that may prompt on the terminal, and that may be cut short without harm.
    pub(super) fn attached_command(&self, args: &[&str]) -> Command {
        let mut command = self.context.engine_command(self.stack);
        command.args(args);
        command
    }

    /// A `plan` or an `apply`.
    pub(super) fn locking_command(&self, args: &[&str]) -> Command {
        let (mut command, options) = (self.command(args), &self.context.options);
        command.arg(format!("-lock-timeout={}", options.lock_timeout));
        command.args(options.engine_parallelism.map(|limit| format!("-parallelism={limit}")));
        command
    }
}
