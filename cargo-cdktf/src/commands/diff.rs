use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use cdk_deploy::{Assets, Report, Review};

use crate::args::{PlanArgs, SourceArgs, StackArgs};
use crate::reporter::Reporter;
use crate::ui;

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
    /// What goes to standard output
    #[arg(long, value_enum, default_value_t = Format::Text, conflicts_with = "json")]
    format: Format,
    /// Fail if anything would be deleted or replaced
    #[arg(long)]
    fail_on_destroy: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// Each stack's plan
    Text,
    /// One comment for a pull request, also if planning fails
    Markdown,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let mut report = None;
    let review = plan(&args, &mut report);
    let report = report.unwrap_or_else(|| {
        Report::of_failure(
            review.as_ref().err().map(|error| format!("{error:#}")).unwrap_or_default(),
        )
    });
    if args.format == Format::Markdown {
        ui::print(report.to_markdown(Report::GITHUB_COMMENT_BYTES).trim_end());
    }
    let (review, is_detailed) = review?;
    if args.fail_on_destroy {
        report.check_nothing_is_destroyed()?;
    }
    args.save_plan.map(|file| review.save(&file)).transpose()?;
    let has_changes = report.plans.iter().any(|plan| plan.has_changes);
    Ok(ExitCode::from(if is_detailed && has_changes { 2 } else { 0 }))
}

/// Leaves a `report` if it gets as far as planning. Also returns whether changes give the status 2.
fn plan(args: &Args, report: &mut Option<Report>) -> Result<(Review, bool)> {
    let (mut reporter, options) = (Reporter::new(&args.stacks)?, args.plan.options()?);
    reporter.keeps_stdout = args.format == Format::Markdown;
    let is_detailed =
        args.detailed_exitcode || options.plan_args.iter().any(|arg| arg == "-detailed-exitcode");
    let _providers = reporter.prepare(args.source.last_assembly(), &options);
    let review = reporter.run(
        &args.source.assembly(Assets::Of(&args.stacks.patterns))?,
        options,
        |deployer| {
            let (made, review) = deployer.report(&args.stacks.patterns);
            *report = Some(made);
            review
        },
    )?;
    Ok((review, is_detailed))
}
