use anyhow::Result;
use cdk_deploy::{Assets, Deployer, Options, Tracked};
use serde_json::json;

use crate::args::{SourceArgs, VariableArgs};
use crate::reporter::Reporter;
use crate::{render, ui};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the deployed resources by construct path
    List {
        /// Names of stacks, or globs
        #[arg(value_name = "STACK", default_value = "*")]
        patterns: Vec<String>,
        #[command(flatten)]
        view: View,
    },
    /// Show the attributes of deployed resources, without their secrets
    Show {
        /// A construct path or an address: of a resource, or of a scope or a module that has some
        #[arg(value_name = "PATH")]
        name: String,
        /// The stack in which to look, or a glob
        #[arg(long, default_value = "*")]
        stack: String,
        #[command(flatten)]
        view: View,
    },
    /// Save the state that an apply could not save
    Restore(Target),
    /// Say that a stack's earlier or missing state no longer matters; this deletes nothing
    Forget(Target),
}

#[derive(clap::Args)]
struct View {
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    place: Place,
}

/// One stack's state.
#[derive(clap::Args)]
pub struct Target {
    /// The stack's name
    pub stack: String,
    #[command(flatten)]
    pub place: Place,
}

/// What it takes to find and to open states.
#[derive(clap::Args)]
pub struct Place {
    /// The workspace
    #[arg(long, short, value_name = "NAME")]
    workspace: Option<String>,
    #[command(flatten)]
    variables: VariableArgs,
    #[command(flatten)]
    source: SourceArgs,
}

impl Place {
    pub fn run<T>(
        &self,
        command: impl FnOnce(&Deployer<'_>) -> cdk_deploy::Result<T>,
    ) -> Result<T> {
        let options = Options { workspace: self.workspace.clone(), ..self.variables.options()? };
        Reporter::plain()?.run(&self.source.assembly(Assets::None)?, options, command)
    }
}

impl View {
    fn print(&self, all: &[Tracked], as_text: fn(&[Tracked]) -> String) {
        if self.json {
            all.iter().for_each(|one| ui::print(json!(one)));
        } else if all.is_empty() {
            ui::note("no resource is deployed");
        } else {
            ui::print(as_text(all));
        }
    }
}

pub fn run(Args { command }: Args) -> Result<()> {
    let report = |stack: &str, done: Vec<String>| {
        done.iter().for_each(|line| ui::styled_status(ui::STRONG, stack, line));
    };
    match command {
        Command::List { patterns, view } => {
            let all = view.place.run(|deployer| deployer.list_state(&patterns))?;
            view.print(&all, render::state_list);
        }
        Command::Show { name, stack, view } => {
            let all = view.place.run(|deployer| deployer.show_state(&[stack], &name))?;
            view.print(&all, render::state_values);
        }
        Command::Restore(Target { stack, place }) => {
            report(&stack, place.run(|deployer| deployer.restore_state(&stack))?);
        }
        Command::Forget(Target { stack, place }) => {
            report(&stack, place.run(|deployer| deployer.forget_state(&stack))?);
        }
    }
    Ok(())
}
