//! `terraform plan`, and reading the plan that it saves.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempPath;

use super::Session;
use super::init::Readiness;
use super::remote_run::RemoteRun;
use crate::{Plan, Result, Step, plan, survey};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Goal {
    #[default]
    Deploy,
    Destroy,
    /// Only to see whether the stack is up to date with the program.
    Check,
}

/// What to plan.
#[derive(Clone, Copy, Default)]
pub struct Request<'a> {
    pub goal: Goal,
    /// If there are any, only these addresses and what they depend on.
    pub targets: &'a [String],
}

/// A plan as the engine made it.
pub struct SavedPlan {
    pub plan: Plan,
    /// The result of `show -json`, with its secrets. It is null for a plan with nothing to do.
    pub document: Value,
    /// The engine's file, which is deleted on drop. A preview has none, so it cannot be applied.
    pub(super) file: Option<TempPath>,
    /// Whether it is only a part of the stack's plan.
    pub(super) is_part: bool,
    /// Whether HCP Terraform made it.
    pub(super) is_remote: bool,
}

impl SavedPlan {
    pub fn is_preview(&self) -> bool {
        self.file.is_none()
    }

    /// Whether applying it would change the state. That can be so although it has no changes, for
    /// the state also has the order of the resources and what their refresh found.
    pub(super) fn changes_state(&self) -> bool {
        // HCP Terraform refuses to apply a plan with no changes.
        if self.is_remote {
            return self.plan.has_changes;
        }
        let resources = |file: &Path, name| {
            let mut state: Value = crate::numbers::parse_first(&state_in_plan(file, name)?)?;
            Some(state.get_mut("resources")?.take())
        };
        let states = |file| Some([resources(file, "tfstate-prev")?, resources(file, "tfstate")?]);
        // The file's layout is the engine's own, and it may be encrypted. In doubt, we apply.
        self.plan.has_changes
            || self.file.as_deref().and_then(states).is_none_or(|[before, after]| before != after)
    }
}

/// The text of one of the states in the engine's plan `file`.
fn state_in_plan(file: &Path, name: &str) -> Option<Vec<u8>> {
    let (mut archive, mut text) = (zip::ZipArchive::new(File::open(file).ok()?).ok()?, Vec::new());
    archive.by_name(name).ok()?.read_to_end(&mut text).ok()?;
    Some(text)
}

impl Session<'_> {
    pub fn plan(&self, request: Request<'_>) -> Result<SavedPlan> {
        // No preview follows a real plan.
        self.early_folder.take();
        let saved = self.initialized(Readiness::Backend, || {
            survey::check_initialized_backend(self.context, self.stack)?;
            let remote = self.remote_run(request.goal)?;
            self.start(if request.goal == Goal::Check { Step::Check } else { Step::Plan })?;
            self.plan_with(request, remote.as_ref(), &|_| {})
        })?;
        self.stack.check_unchanged().map(|()| saved)
    }

    /// Plans with commands that `redirect` has had the last word on.
    pub(super) fn plan_with(
        &self,
        request: Request<'_>,
        remote: Option<&RemoteRun>,
        redirect: &dyn Fn(&mut Command),
    ) -> Result<SavedPlan> {
        let options = &self.context.options;
        // The engine keeps the mode of an existing file, and a temporary file is its owner's alone.
        let file = tempfile::Builder::new().prefix("plan-").tempfile_in(&self.scratch);
        let file =
            file.map_err(cdk_project::Error::io("write in", &self.scratch))?.into_temp_path();
        let mut command = self.locking_command(&["plan", "-json", "-detailed-exitcode"]);
        command.args(self.context.variables.args(&self.config.tree));
        if !remote.is_some_and(|remote| remote.is_speculative) {
            command.arg("-out").arg(&file);
        }
        command.args(request.targets.iter().map(|address| format!("-target={address}")));
        match request.goal {
            Goal::Check => command.arg("-refresh=false").args(options.variable_flags()),
            goal => command
                .args((goal == Goal::Destroy).then_some("-destroy"))
                .args(options.refresh_only.then_some("-refresh-only"))
                .args(&options.plan_args),
        };
        redirect(&mut command);
        let mut run = self.follow(command)?;
        remote.map(|remote| self.finish_remote_run(remote, &run, &file)).transpose()?;
        run.is_part_of_plan = !request.targets.is_empty();

        let has_changes = run.code == Some(2) && file.metadata().is_ok_and(|file| file.len() > 0);
        let document = if has_changes { self.show(Some(&file), redirect)? } else { Value::Null };
        if has_changes {
            run.code = Some(0);
        } else if !run.diagnostics.is_empty() {
            self.show(Some(&file), redirect).or_else(|_| self.show(None, redirect)).ok();
        } else if self.has_dependants()
            && let Some(state) = state_in_plan(&file, "tfstate")
        {
            self.context.learn_state_file(self.stack, &state)?;
        }
        self.conclude("plan", run)?;
        let workspace = self.context.workspace_name(self.stack);
        let plan = self.with_plan_context(|context| Plan::new(workspace, &document, context));
        Ok(SavedPlan {
            plan,
            document,
            file: Some(file),
            is_part: !request.targets.is_empty(),
            is_remote: remote.is_some(),
        })
    }

    /// A saved plan or the state, as JSON in which the copies of secrets are marked too. Its
    /// secrets are hidden from now on.
    pub(super) fn show(
        &self,
        plan: Option<&TempPath>,
        redirect: &dyn Fn(&mut Command),
    ) -> Result<Value> {
        let mut command = self.command(&["show", "-json"]);
        redirect(command.args(plan));
        let mut document: Value = self.capture_json(command)?;
        plan::list_actions_as_changes(&mut document);
        self.context.learn_document(self.stack, &mut document)?;
        Ok(document)
    }

    fn has_dependants(&self) -> bool {
        let mut stacks = self.context.assembly.stacks().iter();
        stacks.any(|other| other.dependencies.contains(&self.stack.name))
    }
}
