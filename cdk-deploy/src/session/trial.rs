//! Planning a few blocks that the stack does not have, with its providers and against its state.
//!
//! As for a preview, this happens in a temporary folder of links to the stack's files. Only those
//! blocks and what their providers depend on are planned, no lock is taken and nothing is applied.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Session;
use super::messages::Run;
use crate::{Error, Event, Result, Step, sibling};

/// How the names of our files start. Each block has a file, by which its errors are known.
const FILE_PREFIX: &str = "cdktf-trial-";

/// A folder in which to plan.
pub struct Trial<'a> {
    session: &'a Session<'a>,
    folder: &'a Path,
    data_dir: PathBuf,
}

/// A plan that may have failed for some of the added blocks.
pub struct TrialPlan {
    /// The result of `show -json`, with its secrets. It is null if the engine did not get that far.
    pub document: Value,
    errors: HashMap<String, BTreeSet<String>>,
}

impl Session<'_> {
    /// Runs `job` with a new folder.
    pub fn with_trial<T>(&self, job: impl FnOnce(&Trial<'_>) -> Result<T>) -> Result<T> {
        if self.is_in_hcp() {
            return Err(Error::refused(
                "HCP Terraform would keep the plans that read the objects, and could apply them",
                "pass `--stack` with one that has the same provider and another backend; the \
                 printed Rust fits any stack",
            ));
        }
        self.make_ready()?;
        let folder = sibling::create(&self.stack.folder)?;
        let folder = folder.path();
        let config_file = folder.join(self.stack.config_file.file_name().unwrap_or_default());
        let data_dir =
            fs::write(config_file, &self.config.text).and_then(|()| self.mirror(folder, true));
        let data_dir = data_dir.map_err(cdk_project::Error::io("write in", folder))?;
        let result = job(&Trial { session: self, folder, data_dir });
        self.emit(Event::Idle);
        result
    }
}

impl Trial<'_> {
    /// Plans `blocks`: by the address of a resource, a configuration for it. If the engine
    /// `generates` the resources, there are only their imports. An error elsewhere fails it all.
    pub fn plan(&self, blocks: &BTreeMap<String, Value>, generates: bool) -> Result<TrialPlan> {
        let addresses = Vec::from_iter(blocks.keys());
        let file = |index: usize| format!("{FILE_PREFIX}{index}.tf.json");
        let generated = format!("{FILE_PREFIX}generated.tf");
        let mut targets = BTreeSet::from_iter(blocks.keys().cloned());
        let (mut run, document) = loop {
            self.clear()?;
            for (index, block) in blocks.values().enumerate() {
                let path = self.folder.join(file(index));
                fs::write(&path, block.to_string())
                    .map_err(cdk_project::Error::io("write", &path))?;
            }
            let before = self.session.front_use.get();
            let (run, document) = self.run(&targets, generates.then_some(&generated))?;
            // The engine makes no plan that leaves out a move of the stack's own.
            let known = targets.len();
            targets.extend(run.diagnostics.iter().flat_map(asked_for_targets));
            let said = Value::from(run.diagnostics.clone()).to_string();
            if targets.len() == known && !self.session.give_up_front_after(before, &said) {
                break (run, document);
            }
        };
        self.clear()?;

        let (mut errors, mut has_own_errors) = (HashMap::<_, BTreeSet<_>>::new(), false);
        run.diagnostics.retain(|diagnostic| {
            let (text, place) =
                (|key: &str| diagnostic[key].as_str(), &diagnostic["range"]["filename"]);
            let place = place.as_str().and_then(|name| name.strip_prefix(FILE_PREFIX));
            let by_file =
                || addresses.get(place?.split('.').next()?.parse::<usize>().ok()?).copied();
            let message = [text("summary"), text("detail")].into_iter().flatten();
            let message = Vec::from_iter(message.filter(|part| !part.is_empty())).join(": ");
            let by_address = || addresses.iter().copied().find(|it| text("address") == Some(it));
            // An import's errors have no place.
            let by_text = || {
                addresses
                    .iter()
                    .copied()
                    .filter(|it| message.contains(*it))
                    .max_by_key(|it| it.len())
            };
            if text("severity") != Some("error") {
                return false;
            }
            let owner = by_file().or_else(by_address).or_else(by_text);
            has_own_errors |= owner.is_some() || place.is_some();
            owner.map(|owner| errors.entry(owner.clone()).or_default().insert(message));
            owner.is_none() && place.is_none()
        });
        if has_own_errors && run.diagnostics.is_empty() {
            run.code = Some(0);
        }
        self.session.conclude("plan", run)?;
        Ok(TrialPlan { document, errors })
    }

    /// The result of `providers schema -json`.
    pub fn schemas<T: DeserializeOwned>(&self) -> Result<T> {
        let mut command = self.session.command(&["providers", "schema", "-json"]);
        self.redirect(&mut command);
        self.session.capture_json(command)
    }

    /// Hides `value` from now on.
    pub fn learn_secret(&self, value: &Value) {
        self.session.context.gate.learn(|secrets| secrets.learn(value));
    }

    fn run(&self, targets: &BTreeSet<String>, generated: Option<&String>) -> Result<(Run, Value)> {
        let session = self.session;
        session.start(Step::Preview)?;
        let file = tempfile::Builder::new().prefix("plan-").tempfile_in(&session.scratch);
        let file =
            file.map_err(cdk_project::Error::io("write in", &session.scratch))?.into_temp_path();
        let mut command = session.locking_command(&["plan", "-json", "-lock=false"]);
        command.args(session.context.variables.args(&session.config.tree)).arg("-out").arg(&file);
        command.args(targets.iter().map(|address| format!("-target={address}")));
        command.args(generated.map(|name| format!("-generate-config-out={name}")));
        self.redirect(&mut command);
        let run = session.follow(command)?;
        session.context.check_interrupt()?;
        if !file.metadata().is_ok_and(|file| file.len() > 0) {
            return Ok((run, Value::Null));
        }
        Ok((run, session.show(Some(&file), &|command| self.redirect(command))?))
    }

    fn redirect(&self, command: &mut Command) {
        command.current_dir(self.folder).env("TF_DATA_DIR", &self.data_dir);
    }

    /// Deletes the files of the last plan.
    fn clear(&self) -> Result<()> {
        let clear = || {
            for entry in fs::read_dir(self.folder)? {
                let entry = entry?;
                if entry.file_name().to_string_lossy().starts_with(FILE_PREFIX) {
                    fs::remove_file(entry.path())?;
                }
            }
            Ok(())
        };
        Ok(clear().map_err(cdk_project::Error::io("write in", self.folder))?)
    }
}

impl TrialPlan {
    /// What the engine and the provider have against the block at `address`.
    pub fn errors_of(&self, address: &str) -> BTreeSet<String> {
        self.errors.get(address).cloned().unwrap_or_default()
    }
}

/// The addresses that a diagnostic lists as further `-target` options.
fn asked_for_targets(diagnostic: &Value) -> impl Iterator<Item = String> {
    let lines = diagnostic["detail"].as_str().unwrap_or_default().lines();
    let quoted = lines.filter_map(|line| line.trim().strip_prefix("-target="));
    quoted.map(|address| serde_json::from_str(address).unwrap_or_else(|_| address.into()))
}
