//! Using a stack's folder without planning: showing its state, and handing the engine to the user.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::process::{ExitStatus, Stdio};

use cdk_engine::{Interrupt, os, process};
use serde_json::Value;

use super::Session;
use super::init::Readiness;
use crate::{Event, Result, survey, unlock};

impl Session<'_> {
    /// Runs `init`, if it is needed.
    pub fn make_ready(&self) -> Result<()> {
        self.initialized(Readiness::Backend, || {
            survey::check_initialized_backend(self.context, self.stack)
        })
    }

    /// The state as `show -json` prints it, with its secrets and their marks.
    pub fn shown_state(&self) -> Result<Value> {
        let shown = self.initialized(Readiness::Backend, || self.show(None, &|_| {}));
        self.emit(Event::Idle);
        shown
    }

    /// Adds how to go on to a `message` of the engine, if it says that the state is locked.
    pub(super) fn advise_on_lock(&self, message: &mut String) {
        if let Ok(backend) = self.stack.backend(self.context.root()) {
            let workspace = self.context.workspace(self.stack);
            unlock::advise(message, self.context, &self.stack.folder, (&backend, &workspace));
        }
    }

    /// Runs the engine on this process's standard streams, and waits for its end.
    pub fn hand_over(&self, args: &[OsString]) -> Result<ExitStatus> {
        self.context.check_interrupt()?;
        self.stack.check_unchanged()?;
        self.emit(Event::Idle);
        let (engine, mut command) = (&self.context.engine, self.attached_command(&[]));
        command.args(args).stdin(Stdio::inherit());
        #[cfg(unix)]
        if args.first().is_some_and(|subcommand| subcommand == "init") {
            self.install_own_providers(&mut command)?;
        }
        match engine.var("TF_INPUT") {
            Some(own) => command.env("TF_INPUT", own),
            None => command.env_remove("TF_INPUT"),
        };
        // The engine must get one signal at most: from the terminal, or else from us.
        let interrupt = if std::io::stdin().is_terminal() {
            Interrupt::default()
        } else {
            os::detach(&mut command);
            self.context.interrupt.clone()
        };
        let status = command.spawn().and_then(|child| process::wait(child, &interrupt, |_| {}));
        Ok(status.map_err(cdk_project::Error::io("run", engine.path()))?)
    }
}
