use std::ffi::OsString;
use std::process::{ExitCode, ExitStatus};

use anyhow::Result;
use cdk_deploy::{Assets, Options};

use crate::args::{SourceArgs, VariableArgs};
use crate::reporter::Reporter;

#[derive(clap::Args)]
pub struct Args {
    /// The stack's name; needed if the app has more than one
    stack: Option<String>,
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    variables: VariableArgs,
    /// The workspace
    #[arg(long, short, value_name = "NAME")]
    workspace: Option<String>,
    /// Go ahead although a stack's folder has .tf files that the program did not put there
    #[arg(long)]
    allow_extra_configuration: bool,
    /// The engine's command and its arguments, such as `state rm ADDRESS`
    #[arg(last = true, required = true, value_name = "TERRAFORM_ARGS")]
    args: Vec<OsString>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let options = Options {
        workspace: args.workspace,
        allow_extra_configuration: args.allow_extra_configuration,
        ..args.variables.options()?
    };
    let reads_assets = ["plan", "apply", "test"].iter().any(|command| args.args[0] == *command);
    let assets = if reads_assets { Assets::Of(args.stack.as_slice()) } else { Assets::None };
    let (reporter, assembly) = (Reporter::plain()?, args.source.assembly(assets)?);
    let stack = &assembly.select_one(args.stack.as_deref())?.name;
    let status = reporter.run(&assembly, options, |deployer| deployer.exec(stack, &args.args))?;
    Ok(ExitCode::from(as_a_shell_reports(status)))
}

pub(super) fn as_a_shell_reports(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return u8::try_from(128 + signal).unwrap_or(1);
    }
    status.code().and_then(|code| code.try_into().ok()).unwrap_or(1)
}
