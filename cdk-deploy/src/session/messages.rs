//! Running a command, and making sense of what it prints.

use std::collections::HashSet;
use std::process::Command;

use cdk_engine::{Log, printed, process};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Session;
use crate::secrets::Exposure;
use crate::sources::split_block;
use crate::{Action, Diagnostic, Error, Event, Result, Severity, Stage, numbers, private};

/// A finished command.
pub struct Run {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    /// As the engine wrote them. They wait here until we know which secrets they may hold.
    pub diagnostics: Vec<Value>,
    /// The lines that were not messages of the JSON stream.
    pub printed: String,
    /// The state that the engine printed, because it could save it nowhere.
    pub unsaved_state: Option<Vec<u8>>,
    /// Whether we split a plan with `-target`, of which the engine's warnings then say nothing new.
    pub is_part_of_plan: bool,
    /// The lines of the logs that may hold a secret which only the new state knows.
    pub held_logs: Vec<String>,
}

impl Session<'_> {
    /// Runs a command with a JSON stream, reporting its progress.
    pub(super) fn follow(&self, command: Command) -> Result<Run> {
        let log = Log::new(&self.scratch, 0)
            .map_err(cdk_project::Error::io("write in", &self.scratch))?;
        self.follow_with(command, log, &HashSet::new())
    }

    /// The same, with the logs of the `held` blocks kept back.
    pub(super) fn follow_with(
        &self,
        mut command: Command,
        log: Log,
        held: &HashSet<String>,
    ) -> Result<Run> {
        /// The state is kept as text, which loses no digit of a long number.
        #[derive(serde::Deserialize)]
        struct Dump<'a> {
            #[serde(borrow)]
            state: &'a serde_json::value::RawValue,
        }

        self.attach_front(&mut command);
        let (mut diagnostics, mut printed, mut unsaved_state) = (Vec::new(), String::new(), None);
        let mut held_logs = Vec::new();
        let status = process::follow(command, log, &self.context.interrupt, |line| {
            match serde_json::from_str::<Value>(line) {
                Ok(message) if message["state"].is_object() => {
                    unsaved_state = serde_json::from_str::<Dump<'_>>(line)
                        .ok()
                        .map(|dump| dump.state.get().into());
                }
                // OpenTofu's `init` gives them no `type`, or no `diagnostic`.
                Ok(message)
                    if message["@level"] == "error"
                        && !message["diagnostic"].is_object()
                        && message["type"].as_str().is_none_or(|kind| kind == "log") =>
                {
                    printed.extend([message["@message"].as_str().unwrap_or_default(), "\n"]);
                }
                Ok(mut message) if message["diagnostic"].is_object() => {
                    diagnostics.push(message["diagnostic"].take())
                }
                Ok(message) if message["@level"].is_string() => match self.log_of(&message) {
                    Some((address, lines)) if held.contains(split_block(address).0) => {
                        if held_logs.is_empty() {
                            let text = "logs that may hold a new secret follow after the apply";
                            self.emit(Event::Log { text });
                        }
                        held_logs.extend(lines);
                    }
                    Some((_, lines)) => self.show_logs(&lines),
                    None => self.report(&message),
                },
                // A message that a full disk cut short. It may hold secrets that we have yet to
                // learn.
                _ if line.starts_with("{\"@level\"") => {}
                _ => printed.extend([line, "\n"]),
            }
        });
        let status = status.map_err(cdk_project::Error::io("run", self.context.engine.path()))?;
        private::restrict(&self.context.backend_memory(self.stack));
        Ok(Run {
            code: status.code(),
            diagnostics,
            printed,
            unsaved_state,
            is_part_of_plan: false,
            held_logs,
        })
    }

    /// Runs a command that only reads, and returns the JSON that it prints.
    pub(super) fn capture_json<T: DeserializeOwned>(&self, command: Command) -> Result<T> {
        let subcommand = subcommand_of(&command);
        numbers::parse_first(&self.capture(command)?).ok_or_else(|| self.unclear(&subcommand))
    }

    /// Runs a command that only reads, and returns what it prints.
    pub(super) fn capture(&self, mut command: Command) -> Result<Vec<u8>> {
        let engine = &self.context.engine;
        let output =
            self.output(&mut command).map_err(cdk_project::Error::io("run", engine.path()))?;
        if !output.status.success() {
            let printed = String::from_utf8_lossy(&output.stderr);
            return Err(self.failure(&subcommand_of(&command), &printed));
        }
        Ok(output.stdout)
    }

    pub(super) fn unclear(&self, subcommand: &str) -> Error {
        let cause = "its answer is not the JSON that was asked for";
        self.context.engine.failure(subcommand, cause).into()
    }

    /// Reports a command's warnings, and returns its errors.
    pub(super) fn conclude(&self, subcommand: &str, run: Run) -> Result<()> {
        let mut errors = Vec::new();
        if !run.diagnostics.is_empty() || run.code != Some(0) {
            self.context.learn_whole_program();
            if ["plan", "apply"].contains(&subcommand) {
                self.context.learn_producers(self.stack, Exposure::Messages);
            }
        }
        let secrets = self.context.gate.secrets();
        let translate = |raw| Diagnostic::new(raw, &self.sources, &secrets);
        for diagnostic in Diagnostic::merge(run.diagnostics.iter().map(translate)) {
            let is_for_another_stack = || {
                diagnostic.summary.contains("for undeclared variable")
                    && self.context.variables.are_files_used(self.context.assembly.stacks())
            };
            let is_about_targets =
                ["Resource targeting is in effect", "Applied changes may be incomplete"]
                    .contains(&&*diagnostic.summary);
            match diagnostic.severity {
                Severity::Warning if is_about_targets && run.is_part_of_plan => {}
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
            self.context.check_interrupt()?;
            return Err(self.failure(subcommand, &run.printed));
        }
        errors.iter_mut().for_each(|error| self.advise_on_lock(&mut error.detail));
        Err(Error::Rejected(errors))
    }

    /// The error for a command that failed in plain text, without its quotations of the
    /// configuration.
    fn failure(&self, subcommand: &str, printed: &str) -> Error {
        let mut text = self.context.gate.secrets().hide(&printed::plain_message(printed));
        self.advise_on_lock(&mut text);
        self.context.engine.failure(subcommand, text).into()
    }

    /// The address of the provisioner's resource or the action that has printed, and its lines.
    fn log_of<'m>(&self, message: &'m Value) -> Option<(&'m str, Vec<String>)> {
        let hook = &message["hook"];
        let (address, text) = match message["type"].as_str()? {
            "provision_progress" => (&hook["resource"]["addr"], &hook["output"]),
            "action_progress" => (&hook["action"]["addr"], &hook["message"]),
            _ => return None,
        };
        let (address, text) = (address.as_str()?, text.as_str()?.trim_matches('\n'));
        let name = self.sources.unique_name(address);
        Some((address, text.lines().map(|line| format!("{name}: {line}")).collect()))
    }

    pub(super) fn show_logs(&self, lines: &[String]) {
        for text in lines {
            self.context.learn_whole_program();
            self.context.learn_producers(self.stack, Exposure::Messages);
            self.emit(Event::Log { text });
        }
    }

    /// Passes on the progress of a resource or an action.
    fn report(&self, message: &Value) {
        let hook = &message["hook"];
        let stage = match message["type"].as_str().unwrap_or_default() {
            "apply_start" | "action_start" => Stage::Started,
            "apply_progress" => Stage::Running,
            "apply_complete" | "action_complete" => Stage::Done,
            "apply_errored" | "action_errored" => Stage::Failed,
            // The engine says this of any lock that is slow, so nobody else need hold it.
            "state_lock_acquire" => {
                return self.emit(Event::Log { text: "waiting for the state's lock" });
            }
            _ => return,
        };
        let (address, action) = match hook["action"]["addr"].as_str() {
            Some(address) => (address, Action::Invoke),
            None => (
                hook["resource"]["addr"].as_str().unwrap_or_default(),
                Action::of(&[hook["action"].as_str().unwrap_or_default()])
                    .unwrap_or(Action::Update),
            ),
        };
        let seconds = hook["elapsed_seconds"].as_u64().unwrap_or_default();
        let name = &self.sources.unique_name(address);
        self.emit(Event::Resource { address, name, action, stage, seconds });
    }
}

fn subcommand_of(command: &Command) -> String {
    command.get_args().next().unwrap_or_default().to_string_lossy().into_owned()
}
