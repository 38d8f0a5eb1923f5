//! One module a subcommand. Each has its `Args` and a `run`.

mod completion;
mod debug;
mod get;
mod provider;

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use cdk_project::Project;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Generate the bindings that cdktf.json asks for
    Get(get::Args),
    /// Add, upgrade and list providers
    Provider(provider::Args),
    /// Show the versions and paths that a bug report needs
    Debug(debug::Args),
    /// Print a completion script for a shell
    Completion(completion::Args),
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Get(args) => get::run(args)?,
            Self::Provider(args) => provider::run(args)?,
            Self::Debug(args) => debug::run(args)?,
            Self::Completion(args) => completion::run(args)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// The project at or above the working folder.
fn project() -> Result<Project> {
    Ok(Project::find(Path::new("."))?)
}
