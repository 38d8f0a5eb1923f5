//! `watch`: a diff or a deploy after each edit.

mod files;
mod reruns;

use std::sync::Mutex;
use std::time::SystemTime;

use anyhow::Result;
use cdk_deploy::{Assembly, Assets, Synthesis};
use cdk_project::assets::reported_inputs;

use self::files::WatchedFiles;
use self::reruns::{Effects, Reruns};
use crate::args::{AppArgs, PlanArgs, StackArgs, announce};
use crate::reporter::Reporter;
use crate::ui;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    stacks: StackArgs,
    /// Deploy each change, instead of only showing its plan
    #[arg(long)]
    auto_approve: bool,
    #[command(flatten)]
    app: AppArgs,
    #[command(flatten)]
    plan: PlanArgs,
}

pub fn run(args: Args) -> Result<()> {
    let (reporter, options) = (Reporter::new(&args.stacks)?, args.plan.options()?);
    let inputs_file = tempfile::NamedTempFile::new()?.into_temp_path();
    let synthesis = Synthesis {
        assets: Assets::Of(&args.stacks.patterns),
        inputs_file: Some(&inputs_file),
        hcl: false,
    };
    let mut files = WatchedFiles::new(&args.app.project()?, &options.var_files)?;
    let run_once = |effects: &Mutex<Effects>| {
        let _providers = reporter.prepare(args.app.last_assembly(), &options);
        let assembly = announce(Assembly::synthesize_with(&args.app.project()?, &synthesis)?, true);
        reporter.run(&assembly, options.clone(), |deployer| {
            if !args.auto_approve {
                let plans = deployer.diff(&args.stacks.patterns)?;
                plans.values().flatten().for_each(|plan| ui::lock(effects).add(plan));
                return Ok(());
            }
            let outputs = deployer.deploy(&args.stacks.patterns, |plan| {
                ui::lock(effects).add(plan);
                true
            })?;
            reporter.show_outputs(&outputs);
            Ok(())
        })
    };

    let mut reruns = Reruns::default();
    let mut before = files.snapshot();
    while !ui::interrupt().is_raised() {
        let (effects, start) = (Mutex::default(), SystemTime::now());
        run_once(&effects).unwrap_or_else(|error| ui::error(format_args!("{error:#}")));
        let has_new_inputs = files.follow(reported_inputs(&inputs_file));
        let after = files.snapshot();
        if has_new_inputs {
            before.add_unchanged(&after, start);
        }
        let verdict = reruns.after_run(before.changes(&after), effects.into_inner()?);
        for path in verdict.found_generated {
            ui::warning(format_args!(
                "{} changes during every run, so a change to it during a run no longer starts \
                 another; if you edited it, save it again",
                path.display()
            ));
        }
        before = match verdict.edited {
            Some(path) => {
                ui::status("Changed", format_args!("{} during the run", path.display()));
                after
            }
            None => {
                ui::status("Watching", "for changes; Ctrl-C stops");
                let edited = files.wait_for_change(&after);
                reruns.after_edit(after.changes(&edited));
                edited
            }
        };
    }
    Ok(())
}
