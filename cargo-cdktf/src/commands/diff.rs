use std::process::ExitCode;

use anyhow::Result;

use crate::args::{PlanArgs, SourceArgs, StackArgs};
use crate::reporter::Reporter;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    stacks: StackArgs,
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    plan: PlanArgs,
    /// Exit with 2 if there are changes
    #[arg(long)]
    detailed_exitcode: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (reporter, options) = (Reporter::new(&args.stacks)?, args.plan.options()?);
    let is_detailed =
        args.detailed_exitcode || options.plan_args.iter().any(|arg| arg == "-detailed-exitcode");
    let plans = reporter
        .run(&args.source.assembly()?, options, |deployer| deployer.diff(&args.stacks.patterns))?;
    let has_changes = plans.values().any(|plan| plan.as_ref().is_none_or(|plan| plan.has_changes));
    Ok(ExitCode::from(if is_detailed && has_changes { 2 } else { 0 }))
}
