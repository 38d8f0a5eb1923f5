//! Running a command, and making sense of what it prints.

use std::process::Command;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Session;
use crate::{Action, Diagnostic, Error, Event, Result, Severity, Stage};
use cdk_engine::{Log, printed, process};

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
}

impl Session<'_> {
    /// Runs a command with a JSON stream, reporting its progress.
    pub(super) fn follow(&self, command: Command) -> Result<Run> {
        let log = Log::new(&self.scratch, 0)
            .map_err(cdk_project::Error::io("write in", &self.scratch))?;
        self.follow_with(command, log)
    }

    pub(super) fn follow_with(&self, mut command: Command, log: Log) -> Result<Run> {
        /// The state is kept as text, which loses no digit of a long number.
        #[derive(serde::Deserialize)]
        struct Dump<'a> {
            #[serde(borrow)]
            state: &'a serde_json::value::RawValue,
        }

        self.attach_front(&mut command);
        let (mut diagnostics, mut printed, mut unsaved_state) = (Vec::new(), String::new(), None);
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
                Ok(message) if message["@level"].is_string() => self.report(&message),
                // A message that a full disk cut short. It may hold secrets that we have yet to
                // learn.
                _ if line.starts_with("{\"@level\"") => {}
                _ => printed.extend([line, "\n"]),
            }
        });
        let status = status.map_err(cdk_project::Error::io("run", self.context.engine.path()))?;
        Ok(Run { code: status.code(), diagnostics, printed, unsaved_state, is_part_of_plan: false })
    }

    /// Runs a command that only reads, and returns the JSON that it prints.
    pub(super) fn capture_json<T: DeserializeOwned>(&self, mut command: Command) -> Result<T> {
        let engine = &self.context.engine;
        let output =
            self.output(&mut command).map_err(cdk_project::Error::io("run", engine.path()))?;
        let subcommand = command.get_args().next().unwrap_or_default().to_string_lossy();
        if !output.status.success() {
            return Err(self.failure(&subcommand, &String::from_utf8_lossy(&output.stderr)));
        }
        let mut answers =
            serde_json::Deserializer::from_slice(printed::from_first_object(&output.stdout))
                .into_iter();
        // The parser's own message may quote a value.
        Ok(answers.next().and_then(|answer| answer.ok()).ok_or_else(|| {
            engine.failure(&subcommand, "its answer is not the JSON that was asked for")
        })?)
    }

    /// Reports a command's warnings, and returns its errors.
    pub(super) fn conclude(&self, subcommand: &str, run: Run) -> Result<()> {
        let mut errors = Vec::new();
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

    fn report(&self, message: &Value) {
        let hook = &message["hook"];
        let address = hook["resource"]["addr"].as_str().unwrap_or_default();
        let log = |text: &str| self.emit(Event::Log { text });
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
                return log("waiting for the state's lock");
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
