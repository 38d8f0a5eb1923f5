use anyhow::Result;
use cdk_deploy::Assets;

use crate::args::{PlanArgs, SourceArgs, StackArgs};
use crate::reporter::Reporter;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    stacks: StackArgs,
    /// Delete without asking
    #[arg(long)]
    auto_approve: bool,
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    plan: PlanArgs,
}

pub fn run(Args { stacks, auto_approve, source, plan }: Args) -> Result<()> {
    let (reporter, options) =
        (Reporter::approving(&stacks, "destroy", auto_approve)?, plan.options()?);
    let _providers = reporter.prepare(source.last_assembly(), &options);
    let approve = |plan: &_| reporter.approve(plan);
    reporter
        .run(&source.assembly(Assets::None)?, options, |deployer| {
            deployer.destroy(&stacks.patterns, approve)
        })
        .map(drop)
}
