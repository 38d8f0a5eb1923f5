use std::ffi::OsString;
use std::process::{ExitCode, ExitStatus};

use anyhow::Result;
use cdk_deploy::Options;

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
    let (reporter, assembly) = (Reporter::plain()?, args.source.assembly()?);
    let stack = &assembly.select_one(args.stack.as_deref())?.name;
    let status = reporter.run(&assembly, options, |deployer| deployer.exec(stack, &args.args))?;
    Ok(ExitCode::from(as_a_shell_reports(status)))
}

fn as_a_shell_reports(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return u8::try_from(128 + signal).unwrap_or(1);
    }
    status.code().and_then(|code| code.try_into().ok()).unwrap_or(1)
}
