use std::path::PathBuf;

use anyhow::Result;
use cdk_deploy::{Assets, Review};

use crate::args::{OutputsFileArgs, PlanArgs, SourceArgs, StackArgs};
use crate::reporter::Reporter;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    stacks: StackArgs,
    /// Apply without asking
    #[arg(long)]
    auto_approve: bool,
    /// Apply, without asking, only what `diff --save-plan` saved in this file
    #[arg(long = "plan", value_name = "FILE", conflicts_with = "patterns")]
    reviewed: Option<PathBuf>,
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    plan: PlanArgs,
    #[command(flatten)]
    outputs_file: OutputsFileArgs,
}

pub fn run(args: Args) -> Result<()> {
    let review = args.reviewed.as_deref().map(Review::load).transpose()?;
    let reporter =
        Reporter::approving(&args.stacks, "deploy", args.auto_approve || review.is_some())?;
    let mut options = args.plan.options()?;
    options.workspace = options.workspace.or_else(|| review.as_ref()?.workspace.clone());
    let reviewed = review.as_ref().map(|review| review.stacks().map(str::to_owned).collect());
    let chosen = reviewed.unwrap_or_else(|| args.stacks.patterns.clone());
    let _providers = reporter.prepare(args.source.last_assembly(), &options);
    let outputs = reporter.run(
        &args.source.assembly(Assets::Of(&chosen))?,
        options,
        |deployer| match &review {
            Some(review) => deployer.deploy_reviewed(review),
            None => deployer.deploy(&args.stacks.patterns, |plan| reporter.approve(plan)),
        },
    )?;
    reporter.show_outputs(&outputs);
    args.outputs_file.write(|all| {
        outputs.iter().map(|(stack, its)| (stack, its.by_construct_path(all))).collect()
    })
}
