//! Plain `terraform` or `tofu` in one folder, as the independent judge of what the product wrote.

use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use crate::{fail, succeed};

/// The programs that most behaviour is tested on.
pub const ENGINES: [&str; 2] = ["terraform", "tofu"];

/// An engine and the folder in which it runs.
#[derive(Debug, Clone)]
pub struct Terraform {
    engine: String,
    folder: PathBuf,
    env: Vec<(String, String)>,
}

impl Terraform {
    /// Runs `engine` in `folder`.
    pub fn new(engine: &str, folder: impl Into<PathBuf>) -> Self {
        Self { engine: engine.into(), folder: folder.into(), env: Vec::new() }
    }

    /// Sets environment variables for every run.
    pub fn envs(
        mut self,
        env: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Self {
        self.env.extend(env.into_iter().map(|(name, value)| (name.into(), value.into())));
        self
    }

    /// The command for `args`, with no prompts.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(&self.engine);
        command
            .args(args)
            .current_dir(&self.folder)
            .env("TF_INPUT", "0")
            .envs(self.env.iter().cloned());
        command
    }

    /// Runs a command that must succeed, and returns its standard output.
    #[track_caller]
    pub fn run(&self, args: &[&str]) -> String {
        succeed(&mut self.command(args))
    }

    /// Runs a command that must fail, and returns all that it printed.
    #[track_caller]
    pub fn fail(&self, args: &[&str]) -> String {
        fail(&mut self.command(args))
    }

    /// Runs `init`.
    #[track_caller]
    pub fn init(self) -> Self {
        self.run(&["init", "-no-color"]);
        self
    }

    /// Applies, and returns what was printed.
    #[track_caller]
    pub fn apply(&self) -> String {
        self.run(&["apply", "-auto-approve", "-no-color"])
    }

    /// The value of each output, by name.
    #[track_caller]
    pub fn outputs(&self) -> Value {
        let Value::Object(outputs) = self.json(&["output", "-json"]) else {
            panic!("outputs are an object")
        };
        outputs.into_iter().map(|(name, mut output)| (name, output["value"].take())).collect()
    }

    /// A new plan, as `show -json` prints it.
    #[track_caller]
    pub fn plan(&self) -> Value {
        let file = tempfile::NamedTempFile::new().expect("a temporary file");
        let path = file.path().to_str().expect("a UTF-8 path");
        self.run(&["plan", "-no-color", "-out", path]);
        self.json(&["show", "-json", path])
    }

    /// What a new plan would do, as sorted lines such as `create local_file.a`,
    /// `delete+create local_file.b` and `move local_file.c`.
    #[track_caller]
    pub fn changes(&self) -> Vec<String> {
        let describe = |resource: &Value| {
            let actions: Vec<&str> =
                resource["change"]["actions"].as_array()?.iter().flat_map(Value::as_str).collect();
            let action = match actions[..] {
                ["no-op"] => resource.get("previous_address").map(|_| "move".to_owned())?,
                _ => actions.join("+"),
            };
            Some(format!("{action} {}", resource["address"].as_str()?))
        };
        let plan = self.plan();
        let mut lines: Vec<_> =
            plan["resource_changes"].as_array().into_iter().flatten().flat_map(describe).collect();
        lines.sort();
        lines
    }

    /// Asserts that a new plan changes no resource and no output.
    #[track_caller]
    pub fn assert_settled(&self) {
        self.run(&["plan", "-no-color", "-detailed-exitcode"]);
    }

    /// Runs a command that prints JSON.
    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.run(args)).expect("the engine prints JSON")
    }
}
