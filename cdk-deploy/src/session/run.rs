//! Starting the engine in a stack's folder, and making sense of what it prints.

use std::process::Command;

use serde_json::Value;

use super::{Session, chosen_workspace};
use crate::{Action, Diagnostic, Error, Event, Result, Severity, Stage};
use cdk_engine::{os, process};

/// A finished command.
pub struct Run {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    /// As the engine wrote them. They wait here until we know which secrets they may hold.
    pub diagnostics: Vec<Value>,
    /// The lines that were not messages of the JSON stream.
    pub printed: String,
}

impl Session<'_> {
    /// A command that the terminal's signals do not reach.
    pub(super) fn command(&self, args: &[&str]) -> Command {
        let mut command = self.attached_command(args);
        os::detach(&mut command);
        command
    }

    /// A command that may prompt on the terminal, and that may be cut short without harm.
    pub(super) fn attached_command(&self, args: &[&str]) -> Command {
        let mut command = self.deployer.engine.command(&self.stack.folder);
        command.args(args).envs(chosen_workspace(self.deployer).map(|name| ("TF_WORKSPACE", name)));
        command
    }

    /// A `plan` or an `apply`.
    pub(super) fn locking_command(&self, args: &[&str]) -> Command {
        let (mut command, options) = (self.command(args), &self.deployer.options);
        command.arg(format!("-lock-timeout={}", options.lock_timeout));
        command.args(options.engine_parallelism.map(|limit| format!("-parallelism={limit}")));
        command
    }

    /// Runs a command with a JSON stream, reporting its progress.
    pub(super) fn follow(&self, command: Command) -> Result<Run> {
        let (mut diagnostics, mut printed) = (Vec::new(), String::new());
        let status = process::follow(command, &self.scratch, &self.deployer.interrupt, |line| {
            match serde_json::from_str::<Value>(line) {
                Ok(mut message) if message["type"] == "diagnostic" => {
                    diagnostics.push(message["diagnostic"].take())
                }
                Ok(message) if message["@level"].is_string() => self.report(&message),
                // A message that a full disk cut short. It may hold secrets that we have yet to
                // learn.
                _ if line.starts_with("{\"@level\"") => {}
                _ => printed.extend([line, "\n"]),
            }
        });
        let status = status.map_err(cdk_project::Error::io("run", self.deployer.engine.path()))?;
        Ok(Run { code: status.code(), diagnostics, printed })
    }

    /// Runs a command that only reads, and returns its standard output.
    pub(super) fn capture(&self, mut command: Command) -> Result<Vec<u8>> {
        let output =
            command.output().map_err(cdk_project::Error::io("run", self.deployer.engine.path()))?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let subcommand = command.get_args().next().unwrap_or_default().to_string_lossy();
        Err(self.failure(&subcommand, &String::from_utf8_lossy(&output.stderr)))
    }

    /// Reports a command's warnings, and returns its errors.
    pub(super) fn conclude(&self, subcommand: &str, run: Run) -> Result<()> {
        let mut errors = Vec::new();
        let translate = |raw| Diagnostic::new(raw, &self.sources, &self.secrets.borrow());
        for diagnostic in Diagnostic::merge(run.diagnostics.iter().map(translate)) {
            let is_for_another_stack = || {
                diagnostic.summary.contains("for undeclared variable")
                    && self.variables.are_files_used(self.deployer.assembly.stacks())
            };
            match diagnostic.severity {
                Severity::Warning if is_for_another_stack() => {}
                // An apply repeats the warnings of its plan.
                Severity::Warning if !self.warned.borrow_mut().insert(diagnostic.to_string()) => {}
                Severity::Warning => self.emit(Event::Warning(&diagnostic)),
                Severity::Error => errors.push(diagnostic),
            }
        }
        if run.code == Some(0) {
            return Ok(());
        }
        if errors.is_empty() {
            crate::error::check_interrupt(&self.deployer.interrupt)?;
            return Err(self.failure(subcommand, &run.printed));
        }
        Err(Error::Rejected(errors))
    }

    /// The error for a command that failed in plain text, without its quotations of the
    /// configuration.
    fn failure(&self, subcommand: &str, printed: &str) -> Error {
        let plain = anstream::adapter::strip_str(printed).to_string();
        let is_quotation = |line: &&str| {
            line.split_once(':').is_some_and(|(n, _)| n.trim().parse::<u32>().is_ok())
        };
        let lines = plain
            .lines()
            .map(|line| line.trim_start_matches(['╷', '│', '╵']))
            .filter(|line| !is_quotation(line));
        let text = self.secrets.borrow().hide(lines.collect::<Vec<_>>().join("\n").trim());
        self.deployer
            .engine
            .failure(subcommand, if text.is_empty() { "it ended without a message" } else { &text })
            .into()
    }

    fn report(&self, message: &Value) {
        let hook = &message["hook"];
        let address = hook["resource"]["addr"].as_str().unwrap_or_default();
        let log = |text: &str| {
            let text = self.secrets.borrow().hide(text);
            self.emit(Event::Log { text: &text });
        };
        let stage = match message["type"].as_str().unwrap_or_default() {
            "apply_start" => Stage::Started,
            "apply_progress" => Stage::Running,
            "apply_complete" => Stage::Done,
            "apply_errored" => Stage::Failed,
            "provision_progress" => {
                return log(&format!(
                    "{}: {}",
                    self.sources.name(address),
                    hook["output"].as_str().unwrap_or_default()
                ));
            }
            "state_lock_acquire" => {
                return log("waiting for the state's lock, which another run holds");
            }
            _ => return,
        };
        let action =
            Action::of(&[hook["action"].as_str().unwrap_or_default()]).unwrap_or(Action::Update);
        let seconds = hook["elapsed_seconds"].as_u64().unwrap_or_default();
        self.emit(Event::Resource {
            address,
            name: &self.sources.name(address),
            action,
            stage,
            seconds,
        });
    }
}
