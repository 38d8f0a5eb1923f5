//! `cargo cdktf`: arguments, prompts, progress and rendering. The work itself is done by the
//! libraries.

mod args;
mod commands;
mod render;
mod reporter;
mod sdk;
mod ui;

use std::process::ExitCode;

use clap::Parser;

/// Write Terraform in Rust: generate bindings, synthesize, plan and deploy
#[derive(Parser)]
#[command(name = "cargo-cdktf", bin_name = "cargo cdktf", version)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,

    /// Print no colours
    #[arg(long, global = true, display_order = 100)]
    no_color: bool,
}

fn main() -> ExitCode {
    // Cargo passes the name of its subcommand on as the first argument.
    let args =
        std::env::args_os().enumerate().filter(|(index, arg)| !(*index == 1 && arg == "cdktf"));
    let cli = match Cli::try_parse_from(args.map(|(_, arg)| arg)) {
        Ok(cli) => cli,
        // Clap's own status for misuse is 2, which `--detailed-exitcode` reserves for "there are
        // changes".
        Err(message) => {
            return ExitCode::from(u8::from(message.print().is_err() || message.use_stderr()));
        }
    };
    if cli.no_color {
        anstream::ColorChoice::Never.write_global();
    }
    cli.command.run().and_then(|status| ui::check_printed().map(|()| status)).unwrap_or_else(
        |error| {
            ui::error(format_args!("{error:#}"));
            if let Some(cdk_deploy::Error::App { .. }) = error.downcast_ref() {
                commands::explain_failed_build();
            }
            ExitCode::FAILURE
        },
    )
}
