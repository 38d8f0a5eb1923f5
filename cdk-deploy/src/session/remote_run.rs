//! Plans that HCP Terraform runs on its own machines.
//!
//! We never call its API, since only the engine knows how to find the server and log in. So the
//! workspace's settings are learned from how the engine refuses commands that cannot succeed.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::Ordering;

use cdk_engine::printed;
use cdk_project::json::entries;
use cdk_project::own_providers;

use super::messages::Run;
use super::{Goal, Session};
use crate::{Error, Result, cloud};

/// Parts of the summaries of the engines' refusals, all of which come before any upload.
const REFUSED_FOR_VCS: &str = "not allowed for workspaces with a VCS connection";
const REFUSED_REMOTELY: &str = "Custom parallelism values";
const REFUSED_ANYWHERE: &str = "Target generated file already exists";

/// A plan that will run in HCP Terraform.
pub struct RemoteRun {
    /// The files and folders outside the stack's folder that the plan needs.
    outside: BTreeSet<PathBuf>,
    /// Whether the run is only to be shown. HCP Terraform then takes it from any workspace, and
    /// keeps nothing that someone could apply.
    pub is_speculative: bool,
}

impl Session<'_> {
    /// The stack's next plan, if it will be a remote one. What such a run cannot do is refused
    /// here, before anything is uploaded.
    pub(super) fn remote_run(&self, goal: Goal) -> Result<Option<RemoteRun>> {
        if self.config.setting("cloud").is_null() || !self.runs_remotely()? {
            return Ok(None);
        }
        let mut required = entries(self.config.setting("required_providers"));
        if required.any(|(_, it)| it["source"].as_str().and_then(own_providers::name_of).is_some())
        {
            return Err(Error::refused(
                format_args!(
                    "stack {} has resources written in Rust, which only this program can serve, \
                     but its workspace runs on HCP Terraform's machines",
                    self.stack.name
                ),
                "set the workspace's execution mode to local\n\
                 or publish them as a provider, with `cargo cdktf provider build`",
            ));
        }
        let will_apply =
            goal != Goal::Check && !self.context.applies_nothing.load(Ordering::Relaxed);
        if will_apply {
            self.ensure_can_apply()?;
        }
        let outside = cloud::paths_outside(&self.config.tree, &self.stack.folder);
        // A working directory makes the engine upload a larger folder. Nobody does that without a
        // `.terraformignore`, or Cargo's target folder would go too.
        let mut above = self.context.root().ancestors();
        if !outside.is_empty() && !above.any(|folder| folder.join(".terraformignore").exists()) {
            return Err(self.not_uploaded(&outside));
        }
        Ok(Some(RemoteRun { outside, is_speculative: !will_apply }))
    }

    /// Checks that the finished plan had its files, and makes `plan_file` refer to it.
    pub(super) fn finish_remote_run(
        &self,
        remote: &RemoteRun,
        run: &Run,
        plan_file: &Path,
    ) -> Result<()> {
        let printed = printed::plain_message(&run.printed);
        let reference = cloud::plan_file_of_linked_run(&printed);
        let has_run = reference.is_some() || matches!(run.code, Some(0 | 2));
        if has_run && !remote.outside.is_empty() && !cloud::was_uploaded(&printed, &remote.outside)
        {
            return Err(self.not_uploaded(&remote.outside));
        }
        if remote.is_speculative && run.code == Some(2) {
            let no_link = || self.context.engine.failure("plan", "it did not name its remote run");
            fs::write(plan_file, reference.ok_or_else(no_link)?)
                .map_err(cdk_project::Error::io("write", plan_file))?;
        }
        Ok(())
    }

    /// Asks for a plan that writes to an existing file, which is refused in any workspace, and with
    /// options that only a remote one objects to.
    fn runs_remotely(&self) -> Result<bool> {
        let existing = self.scratch_file("")?;
        let mut plan = self.command(&["plan", "-json", "-lock=false", "-parallelism=1"]);
        plan.args(self.context.variables.args(&self.config.tree));
        plan.arg("-generate-config-out").arg(&existing);
        let refusal = self.expect_refusal(plan, &[REFUSED_REMOTELY, REFUSED_ANYWHERE])?;
        Ok(refusal == REFUSED_REMOTELY)
    }

    /// Asks to apply a run that does not exist, with an option that a remote workspace objects to.
    fn ensure_can_apply(&self) -> Result<()> {
        let no_run = self.scratch_file(&cloud::plan_file("none.invalid", "run-none"))?;
        let mut apply = self.command(&["apply", "-json", "-parallelism=1"]);
        apply.arg(&no_run);
        if self.expect_refusal(apply, &[REFUSED_FOR_VCS, REFUSED_REMOTELY])? != REFUSED_FOR_VCS {
            return Ok(());
        }
        Err(Error::refused(
            format_args!(
                "the workspace of stack {} is connected to version control, so HCP Terraform \
                 applies only what is pushed there",
                self.stack.name
            ),
            "commit and push the stack's folder; `cargo cdktf diff` shows what that will do\n\
             or disconnect the workspace from version control, in its settings",
        ))
    }

    /// The first of the `expected` refusals that `command` ends with. Any other end is an error.
    fn expect_refusal<'r>(&self, mut command: Command, expected: &[&'r str]) -> Result<&'r str> {
        let subcommand =
            command.get_args().next().unwrap_or_default().to_string_lossy().into_owned();
        // The user's own options, such as `-destroy`, could get another refusal first.
        command.env("TF_CLI_ARGS", "").env(format!("TF_CLI_ARGS_{subcommand}"), "");
        let run = self.follow(command)?;
        let summaries =
            Vec::from_iter(run.diagnostics.iter().flat_map(|one| one["summary"].as_str()));
        match expected.iter().find(|text| summaries.iter().any(|summary| summary.contains(**text)))
        {
            Some(refusal) => Ok(refusal),
            None => {
                self.conclude(&subcommand, run)?;
                Err(self.context.engine.failure(&subcommand, "it did not say where it runs").into())
            }
        }
    }

    fn scratch_file(&self, content: &str) -> Result<tempfile::TempPath> {
        let file = tempfile::NamedTempFile::new_in(&self.scratch)
            .and_then(|file| fs::write(&file, content).map(|()| file.into_temp_path()));
        Ok(file.map_err(cdk_project::Error::io("write in", &self.scratch))?)
    }

    fn not_uploaded(&self, outside: &BTreeSet<PathBuf>) -> Error {
        let root = self.context.root();
        let short = |path: &Path| match path.strip_prefix(root) {
            Ok(inside) if inside.as_os_str().is_empty() => "the project folder".into(),
            inside => inside.unwrap_or(path).display().to_string(),
        };
        Error::refused(
            format_args!(
                "stack {} runs in HCP Terraform, which gets only the stack's folder, but it needs \
                 {}",
                self.stack.name,
                Vec::from_iter(outside.iter().map(|path| short(path))).join(", ")
            ),
            format_args!(
                "bring files and modules along with `stack.copy_in(FOLDER)` or an `Asset`, and keep \
                 other stacks' states in HCP Terraform too\n\
                 or set the workspace's execution mode to local\n\
                 or set its working directory to {}, and add a .terraformignore to the project",
                short(&self.stack.folder)
            ),
        )
    }
}
