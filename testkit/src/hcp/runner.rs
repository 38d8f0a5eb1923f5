//! Remote runs: a real engine, in a folder that holds nothing but the upload.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::{Value, json};

use super::{Service, lock};
use crate::{printed, run, succeed};

/// The name of the state's file, in the folder of a run.
const STATE_FILE: &str = "run.tfstate";

/// A run whose plan has ended.
#[derive(Clone)]
pub(super) struct Run {
    pub workspace: usize,
    pub status: &'static str,
    pub has_changes: bool,
    pub is_destroy: bool,
    pub plan_log: String,
    /// There is none if the plan failed.
    pub plan_json: Option<String>,
    pub apply_log: String,
    folder: PathBuf,
}

impl Run {
    pub fn is_confirmable(&self) -> bool {
        matches!(self.status, "planned" | "planned_and_saved")
    }
}

impl Service {
    pub(super) fn archive(&self, upload: usize) -> PathBuf {
        self.folder.path().join(format!("upload-{upload}.tar.gz"))
    }

    /// Plans an upload with the attributes of a new run, and applies it if they say so.
    pub(super) fn plan(&self, upload: usize, options: &Value) -> Run {
        let (workspace, is_speculative) = lock(&self.uploads)[upload];
        let folder = self.unpack(upload, workspace);
        let is_destroy = options["is-destroy"] == true;
        let mut args =
            ["plan", "-json", "-detailed-exitcode", "-out=run.tfplan"].map(String::from).to_vec();
        args.extend(is_destroy.then(|| "-destroy".into()));
        args.extend((options["refresh-only"] == true).then(|| "-refresh-only".into()));
        let items = |name: &str| options[name].as_array().into_iter().flatten();
        args.extend(
            items("target-addrs").flat_map(Value::as_str).map(|to| format!("-target={to}")),
        );
        // The client sends each value as HCL.
        let variables = items("variables").flat_map(|item| {
            Some(format!("{} = {}\n", item["key"].as_str()?, item["value"].as_str()?))
        });
        fs::write(folder.join("run.tfvars"), String::from_iter(variables)).expect("a new file");
        args.push("-var-file=run.tfvars".into());

        let mut output = self.run_engine(&folder, &["init", "-no-color"]);
        if output.status.success() {
            output = self.run_engine(&folder, &Vec::from_iter(args.iter().map(String::as_str)));
        }
        let has_changes = output.status.code() == Some(2);
        let status = match output.status.code() {
            Some(2) if options["save-plan"] == true => "planned_and_saved",
            Some(2) if !is_speculative => "planned",
            Some(0 | 2) => "planned_and_finished",
            _ => "errored",
        };
        let show = || printed(&self.run_engine(&folder, &["show", "-json", "run.tfplan"]));
        let plan_json = (status != "errored").then(show);
        let (plan_log, apply_log) = (printed(&output), String::new());
        let run = Run {
            workspace,
            status,
            has_changes,
            is_destroy,
            plan_log,
            plan_json,
            apply_log,
            folder,
        };
        if status == "planned" && options["auto-apply"] == true { self.apply(run) } else { run }
    }

    /// The plan together with the providers' schemas, which the client needs to print it.
    pub(super) fn plan_for_display(&self, run: &Run) -> Option<Value> {
        let mut plan: Value = serde_json::from_str(run.plan_json.as_ref()?).ok()?;
        let schemas = self.run_engine(&run.folder, &["providers", "schema", "-json"]);
        let mut schemas: Value = serde_json::from_slice(&schemas.stdout).ok()?;
        plan["plan_format_version"] = plan["format_version"].take();
        plan["provider_format_version"] = schemas["format_version"].take();
        plan["provider_schemas"] = schemas["provider_schemas"].take();
        Some(plan)
    }

    pub(super) fn apply(&self, run: Run) -> Run {
        let output = self.run_engine(&run.folder, &["apply", "-json", "run.tfplan"]);
        let state = fs::read_to_string(run.folder.join(STATE_FILE)).ok();
        lock(&self.workspaces)[run.workspace].state = state;
        // The client skips the first three lines, which are the server's own.
        let apply_log = format!("Terraform\non a mock\nInitializing\n{}", printed(&output));
        Run {
            status: if output.status.success() { "applied" } else { "errored" },
            apply_log,
            ..run
        }
    }

    /// Returns the folder in which to run, where a local backend has the workspace's state.
    fn unpack(&self, upload: usize, workspace: usize) -> PathBuf {
        let workspace = lock(&self.workspaces)[workspace].clone();
        // It is deep enough that a path out of the upload finds nothing.
        let root = self.folder.path().join(format!("run-{upload}/a/b/c/upload"));
        let folder = root.join(&workspace.working_directory);
        fs::create_dir_all(&folder).expect("the folder is writable");
        succeed(Command::new("tar").arg("xzf").arg(self.archive(upload)).current_dir(root));
        let backend = json!({"terraform": {"backend": {"local": {"path": STATE_FILE}}}});
        fs::write(folder.join("zzz_override.tf.json"), backend.to_string()).expect("a new file");
        if let Some(state) = workspace.state {
            fs::write(folder.join(STATE_FILE), state).expect("a new file");
        }
        folder
    }

    /// Like a real server, this knows none of the user's environment variables.
    fn run_engine(&self, folder: &Path, args: &[&str]) -> Output {
        let mut command = Command::new(&self.engine);
        command.args(args).current_dir(folder).env_clear();
        command.envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.envs([("TF_CLI_CONFIG_FILE", &*self.cli_config()), ("TF_INPUT", "0")]);
        run(command.env("CHECKPOINT_DISABLE", "1"))
    }
}
