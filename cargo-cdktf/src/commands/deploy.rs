use anyhow::Result;

use crate::args::{OutputsFileArgs, PlanArgs, SourceArgs, StackArgs};
use crate::reporter::Reporter;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    stacks: StackArgs,
    /// Apply without asking
    #[arg(long)]
    auto_approve: bool,
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    plan: PlanArgs,
    #[command(flatten)]
    outputs_file: OutputsFileArgs,
}

pub fn run(args: Args) -> Result<()> {
    let (reporter, options) =
        (Reporter::approving(&args.stacks, "deploy", args.auto_approve)?, args.plan.options()?);
    let outputs = reporter.run(&args.source.assembly()?, options, |deployer| {
        deployer.deploy(&args.stacks.patterns, |plan| reporter.approve(plan))
    })?;
    reporter.show_outputs(&outputs);
    args.outputs_file.write(|all| {
        outputs.iter().map(|(stack, its)| (stack, its.by_construct_path(all))).collect()
    })
}
