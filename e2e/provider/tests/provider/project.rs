//! A temporary project, and the API that it manages.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;
use testkit::Terraform;

use crate::api::{Api, TOKEN};

pub const FIRST: &str = env!("CARGO_BIN_EXE_first-edition");
pub const SECOND: &str = env!("CARGO_BIN_EXE_second-edition");
pub const PASSWORD: &str = "password-of-the-row";
pub const FOLDER: &str = "cdktf.out/stacks/main";

pub struct Project {
    /// Its name has a space and a letter outside ASCII.
    pub root: PathBuf,
    pub engine: &'static str,
    pub api: Api,
    _parent: TempDir,
}

impl Project {
    pub fn new(engine: &'static str) -> Self {
        let parent = tempfile::tempdir().unwrap();
        let root = parent.path().canonicalize().unwrap().join("my infrå");
        fs::create_dir(&root).unwrap();
        fs::write(root.join("cdktf.json"), "{}").unwrap();
        fs::write(root.join("settings.tfrc"), "disable_checkpoint = true\n").unwrap();
        Self { root, engine, api: Api::start(), _parent: parent }
    }

    /// Runs an edition of the program.
    #[track_caller]
    pub fn synth(&self, edition: &str, wanted: Value) {
        testkit::succeed(Command::new(edition).arg(wanted.to_string()).current_dir(&self.root));
    }

    pub fn variables(&self) -> [(&'static str, String); 3] {
        [
            ("TF_VAR_endpoint", self.api.endpoint()),
            ("TF_VAR_token", TOKEN.into()),
            ("TF_VAR_password", PASSWORD.into()),
        ]
    }

    /// The plain engine, with the settings in `settings.tfrc`. Those start with no
    /// `provider_installation`, as most users have them.
    pub fn terraform(&self, folder: &str) -> Terraform {
        let settings = self.root.join("settings.tfrc").display().to_string();
        let terraform = Terraform::new(self.engine, self.root.join(folder)).envs(self.variables());
        terraform.envs([("TF_CLI_CONFIG_FILE", &*settings), ("TF_CLI_ARGS", "-no-color")])
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }
}

/// The engines break their lines anywhere, so all white space counts as one space.
#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    let text = Vec::from_iter(text.split_whitespace()).join(" ");
    parts.iter().for_each(|part| assert!(text.contains(part), "`{part}` is not in:\n{text}"));
}

#[track_caller]
pub fn assert_lacks(text: &str, parts: &[&str]) {
    for line in text.lines() {
        parts.iter().for_each(|part| assert!(!line.contains(part), "`{part}` is in: {line}"));
    }
}
