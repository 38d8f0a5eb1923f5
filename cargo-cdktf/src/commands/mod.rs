//! One module a subcommand. Each has its `Args` and a `run`.

mod completion;
mod convert;
mod debug;
mod deploy;
mod destroy;
mod diff;
mod exec;
mod get;
mod graph;
mod import;
mod init;
mod list;
mod output;
mod provider;
mod provider_build;
mod run;
mod state;
mod synth;
mod unlock;
mod validate;
mod watch;

pub use self::get::explain_failed_build;
use std::process::ExitCode;

use anyhow::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a new project
    Init(init::Args),
    /// Turn a Terraform configuration into a Rust project
    Convert(convert::Args),
    /// Generate the bindings that cdktf.json asks for
    Get(get::Args),
    /// Add, upgrade and list providers, or build one that is written in Rust
    Provider(provider::Args),
    /// Run the app, which writes the Terraform configuration
    #[command(alias = "synthesize")]
    Synth(synth::Args),
    /// List the stacks
    List(list::Args),
    /// Have Terraform check stacks, with no state and no credentials
    Validate(validate::Args),
    /// Show what a deploy would change
    #[command(visible_alias = "plan")]
    Diff(diff::Args),
    /// Plan stacks, ask, and apply those plans
    #[command(visible_alias = "apply")]
    Deploy(deploy::Args),
    /// Delete the resources of stacks
    Destroy(destroy::Args),
    /// Show the outputs of deployed stacks
    #[command(visible_alias = "outputs")]
    Output(output::Args),
    /// List, show and look after what the states of stacks track
    State(state::Args),
    /// Print the Rust for objects that exist already
    Import(import::Args),
    /// Release a state's lock that a killed run has left
    Unlock(unlock::Args),
    /// Run any Terraform command on a stack
    Exec(exec::Args),
    /// Run a local command with the environment of a deployed function or service
    Run(run::Args),
    /// Diff or deploy whenever a file changes
    Watch(watch::Args),
    /// Draw the stacks or their resources, as Mermaid or DOT
    Graph(graph::Args),
    /// Show the versions and paths that a bug report needs
    Debug(debug::Args),
    /// Print a completion script for a shell
    Completion(completion::Args),
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Init(args) => init::run(args)?,
            Self::Convert(args) => convert::run(args)?,
            Self::Get(args) => get::run(args)?,
            Self::Provider(args) => provider::run(args)?,
            Self::Synth(args) => synth::run(args)?,
            Self::List(args) => list::run(args)?,
            Self::Validate(args) => validate::run(args)?,
            Self::Diff(args) => return diff::run(args),
            Self::Deploy(args) => deploy::run(args)?,
            Self::Destroy(args) => destroy::run(args)?,
            Self::Output(args) => output::run(args)?,
            Self::State(args) => state::run(args)?,
            Self::Import(args) => import::run(args)?,
            Self::Unlock(args) => unlock::run(args)?,
            Self::Exec(args) => return exec::run(args),
            Self::Run(args) => return run::run(args),
            Self::Watch(args) => watch::run(args)?,
            Self::Graph(args) => graph::run(args)?,
            Self::Debug(args) => debug::run(args)?,
            Self::Completion(args) => completion::run(args)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
