use std::ffi::OsString;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

use super::state::Place;
use crate::ui;

#[derive(clap::Args)]
pub struct Args {
    /// The path of a function or a service, such as dev-app/worker
    construct: String,
    #[command(flatten)]
    place: Place,
    /// The command and its arguments, such as `cargo run --bin worker`
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let environment = args.place.run(|deployer| deployer.environment(&args.construct))?;
    let is_unset = |name: &&String| std::env::var_os(name).is_none();
    for name in environment.from_secrets.iter().filter(is_unset) {
        ui::warning(format_args!(
            "ECS fills {name} from a secret, so here you must set it yourself"
        ));
    }
    anyhow::ensure!(!ui::interrupt().is_raised(), "interrupted");
    let mut command = Command::new(&args.command[0]);
    command.args(&args.command[1..]).envs(environment.variables);
    hand_over(&mut command).with_context(|| format!("cannot start {}", args.command[0].display()))
}

/// Replaces this process, so that signals and the exit status are the command's own.
#[cfg(unix)]
fn hand_over(command: &mut Command) -> std::io::Result<ExitCode> {
    Err(std::os::unix::process::CommandExt::exec(command))
}

#[cfg(not(unix))]
fn hand_over(command: &mut Command) -> std::io::Result<ExitCode> {
    Ok(ExitCode::from(super::exec::as_a_shell_reports(command.status()?)))
}
