use anyhow::Result;
use cdk_deploy::Options;

use crate::args::{SourceArgs, StackArgs};
use crate::reporter::Reporter;
use crate::ui;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Save the state that an apply could not save
    Restore(Target),
    /// Say that a stack's earlier or missing state no longer matters; this deletes nothing
    Forget(Target),
}

#[derive(clap::Args)]
struct Target {
    /// The stack's name
    stack: String,
    /// The workspace
    #[arg(long, short, value_name = "NAME")]
    workspace: Option<String>,
    #[command(flatten)]
    source: SourceArgs,
}

pub fn run(Args { command }: Args) -> Result<()> {
    let (Command::Restore(target) | Command::Forget(target)) = &command;
    let reporter = Reporter::new(&StackArgs { patterns: Vec::new(), json: false })?;
    let options = Options { workspace: target.workspace.clone(), ..Options::default() };
    let done = reporter.run(&target.source.assembly()?, options, |deployer| match &command {
        Command::Restore(_) => deployer.restore_state(&target.stack),
        Command::Forget(_) => deployer.forget_state(&target.stack),
    })?;
    done.iter().for_each(|line| ui::styled_status(ui::STRONG, &target.stack, line));
    Ok(())
}
