//! A temporary folder in which the engine installs a provider or a module.

use std::fs;
use std::path::Path;
use std::time::Duration;

use cdk_engine::Engine;
use cdk_project::files;

use super::Schemas;
use crate::{Error, Result};

const SCRATCH_PREFIX: &str = "cdktf-install-";

/// It is deleted when it is dropped.
pub struct Workspace<'a> {
    project: &'a Path,
    engine: Engine,
    folder: tempfile::TempDir,
}

impl<'a> Workspace<'a> {
    pub fn new(schemas: &'a Schemas) -> Result<Self> {
        let engine = schemas.engine()?;
        remove_abandoned(&schemas.cache);
        // Not the system's temporary folder, which may be small or forbid running programs.
        let folder = fs::create_dir_all(&schemas.cache)
            .and_then(|()| {
                tempfile::Builder::new()
                    .prefix(SCRATCH_PREFIX)
                    .tempdir_in(std::path::absolute(&schemas.cache)?)
            })
            .map_err(cdk_project::Error::io("write to", &schemas.cache))
            .map_err(Error::cache)?;
        Ok(Self { project: &schemas.root, engine, folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Writes the configuration.
    pub fn configure(&self, config: &serde_json::Value) -> Result<()> {
        files::write_if_changed(&self.path().join("main.tf.json"), config.to_string().as_bytes())?;
        Ok(())
    }

    /// Returns the engine's output and, if it failed, its errors as quoted lines.
    pub fn run(&self, args: &[&str]) -> Result<(String, Option<String>)> {
        // Started in the project, where version managers and a local mirror are looked for.
        let mut command = self.engine.command(self.project);
        command.arg(format!("-chdir={}", self.path().display())).args(args);
        // These describe the user's own working folder, which must not be touched.
        for name in ["TF_DATA_DIR", "TF_WORKSPACE", "TF_CLI_ARGS", "TF_CLI_ARGS_init"] {
            command.env_remove(name);
        }
        // Collecting garbage less often saves a fifth of the time that a large schema takes.
        if self.engine.var("GOGC").is_none() {
            command.env("GOGC", "300");
        }
        let output = command.output().map_err(cdk_project::Error::io("run", self.engine.path()))?;
        let stderr = String::from_utf8_lossy(&output.stderr);
        let lines =
            stderr.lines().filter(|line| !line.trim().is_empty()).map(|line| format!("  | {line}"));
        let errors = (!output.status.success()).then(|| Vec::from_iter(lines).join("\n"));
        Ok((String::from_utf8_lossy(&output.stdout).into_owned(), errors))
    }
}

/// Clears up after killed runs, each of which may have left a provider of several hundred
/// megabytes.
fn remove_abandoned(cache: &Path) {
    let age = |entry: &fs::DirEntry| entry.metadata().ok()?.modified().ok()?.elapsed().ok();
    for entry in fs::read_dir(cache).into_iter().flatten().flatten() {
        let is_scratch = entry.file_name().to_string_lossy().starts_with(SCRATCH_PREFIX);
        if is_scratch && age(&entry).is_some_and(|age| age > Duration::from_hours(24)) {
            // What cannot be removed now is tried again next time.
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
