use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use cdk_deploy::Problem;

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
    /// Save the plans for `deploy --plan`; the file holds no secret
    #[arg(long, value_name = "FILE")]
    save_plan: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (reporter, options) = (Reporter::new(&args.stacks)?, args.plan.options()?);
    let is_detailed =
        args.detailed_exitcode || options.plan_args.iter().any(|arg| arg == "-detailed-exitcode");
    let _providers = reporter.prepare(args.source.last_assembly(), &options);
    let (plans, review) = reporter.run(&args.source.assembly()?, options, |deployer| {
        deployer.diff_for_review(&args.stacks.patterns)
    })?;
    let unplanned =
        Vec::from_iter(plans.iter().filter(|(_, plan)| plan.is_none()).map(|(name, _)| &**name));
    if !unplanned.is_empty() {
        let cause = format!("what a deploy would do to {} is not known", unplanned.join(", "));
        bail!(Problem::new(
            cause,
            "mend any error above, or deploy the stacks that come before on their own first"
        ));
    }
    args.save_plan.map(|file| review.save(&file)).transpose()?;
    let has_changes = plans.values().flatten().any(|plan| plan.has_changes);
    Ok(ExitCode::from(if is_detailed && has_changes { 2 } else { 0 }))
}
