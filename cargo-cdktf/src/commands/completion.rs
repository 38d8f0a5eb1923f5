use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use crate::{Cli, ui};

#[derive(clap::Args)]
pub struct Args {
    /// The shell [default: the one that $SHELL names, or bash]
    shell: Option<Shell>,
}

pub fn run(args: Args) -> Result<()> {
    let shell = args.shell.or_else(Shell::from_env).unwrap_or(Shell::Bash);
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "cargo-cdktf", &mut script);
    ui::print(String::from_utf8(script)?);
    Ok(())
}
