//! Finding and running Terraform or OpenTofu.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use cdk_project::env;
use serde::Deserialize;

use crate::{Error, Result};

/// An installed Terraform or OpenTofu.
#[derive(Debug, Clone)]
pub struct Engine {
    program: PathBuf,
    env: Vec<(OsString, OsString)>,
}

/// What an engine says of itself.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct Version {
    /// Such as `1.15.5`.
    #[serde(rename = "terraform_version")]
    pub number: String,
    /// Such as `linux_amd64`.
    pub platform: String,
}

impl Engine {
    /// The program that `TERRAFORM_BINARY_NAME` names, or else `terraform`, or else `tofu`. Starts
    /// no process.
    pub fn find() -> Result<Self> {
        match std::env::var_os(env::ENGINE).filter(|name| !name.is_empty()) {
            Some(name) => Self::named(name),
            None => Self::named("terraform")
                .or_else(|_| Self::named("tofu"))
                .map_err(|_| Error::NotFound("`terraform` or `tofu`".into())),
        }
    }

    /// The program with this name on the `PATH`, or at this path.
    pub fn named(name: impl AsRef<OsStr>) -> Result<Self> {
        let name = name.as_ref();
        let program =
            which::which(name).map_err(|_| Error::NotFound(format!("`{}`", name.display())))?;
        let program =
            std::path::absolute(&program).map_err(cdk_project::Error::io("find", &program))?;
        Ok(Self { program, env: Vec::new() })
    }

    /// Sets environment variables, such as credentials, for every run.
    #[must_use]
    pub fn envs(
        mut self,
        env: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> Self {
        self.env.extend(env.into_iter().map(|(name, value)| (name.into(), value.into())));
        self
    }

    /// Where the program is.
    pub fn path(&self) -> &Path {
        &self.program
    }

    /// The program's name, such as `tofu`.
    pub fn name(&self) -> String {
        self.program.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Asks the program for its version.
    pub fn version(&self) -> Result<Version> {
        let args = ["version", "-json"];
        serde_json::from_slice(&self.run(Path::new("."), &args)?)
            .map_err(|cause| self.failure(args[0], cause))
    }

    /// The command that runs the engine in `folder`, with no prompts and no check for a newer
    /// release.
    pub fn command(&self, folder: &Path) -> Command {
        let mut command = Command::new(&self.program);
        command.current_dir(folder).stdin(Stdio::null());
        command.envs([("TF_IN_AUTOMATION", "1"), ("TF_INPUT", "0"), ("CHECKPOINT_DISABLE", "1")]);
        command.envs(self.env.iter().cloned());
        command
    }

    /// Runs a command that takes no lock, such as `providers schema -json`, and returns its
    /// standard output.
    pub fn run(&self, folder: &Path, args: &[&str]) -> Result<Vec<u8>> {
        let output = self
            .command(folder)
            .args(args)
            .output()
            .map_err(cdk_project::Error::io("run", &self.program))?;
        if !output.status.success() {
            let subcommand = args.first().copied().unwrap_or_default();
            return Err(self.failure(subcommand, String::from_utf8_lossy(&output.stderr).trim()));
        }
        Ok(output.stdout)
    }

    /// The value that the engine will see in an environment variable, unless it is empty.
    pub fn var(&self, name: &str) -> Option<String> {
        let given = self.env.iter().rfind(|(key, _)| key == name).map(|(_, value)| value.clone());
        given
            .or_else(|| std::env::var_os(name))?
            .into_string()
            .ok()
            .filter(|value| !value.is_empty())
    }

    /// The error for a `subcommand` that failed after it printed this.
    pub fn failure(&self, subcommand: &str, printed: impl ToString) -> Error {
        Error::Command {
            command: format!("{} {subcommand}", self.name()),
            printed: printed.to_string(),
        }
    }
}
