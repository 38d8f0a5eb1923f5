use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use cdk_deploy::Assembly;
use cdk_project::Project;
use globset::{Glob, GlobSet};

use crate::args::{AppArgs, PlanArgs, StackArgs, announce};
use crate::reporter::Reporter;
use crate::ui;

/// Polling needs no limit on watches, and works on network and container mounts too.
const INTERVAL: Duration = Duration::from_millis(300);

/// The size and time of each watched file.
type Snapshot = BTreeMap<PathBuf, (u64, Option<SystemTime>)>;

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
    let (reporter, options, project) =
        (Reporter::new(&args.stacks)?, args.plan.options()?, args.app.project()?);
    let patterns = project.config.watch_pattern.iter().flatten();
    let globs = GlobSet::new(
        patterns
            .map(|glob| Glob::new(glob.trim_start_matches("./")))
            .collect::<Result<Vec<_>, _>>()?,
    )?;
    let once = || {
        let assembly = announce(Assembly::synthesize(&args.app.project()?)?, true);
        reporter.run(&assembly, options.clone(), |deployer| match args.auto_approve {
            true => deployer
                .deploy(&args.stacks.patterns, |_| true)
                .map(|outputs| reporter.show_outputs(&outputs)),
            false => deployer.diff(&args.stacks.patterns).map(drop),
        })
    };
    while !ui::interrupt().is_raised() {
        let before = snapshot(&project, &globs);
        once().unwrap_or_else(|error| ui::error(format_args!("{error:#}")));
        // Files that the run itself wrote must not start the next one, but an edit made meanwhile
        // must.
        let after = snapshot(&project, &globs);
        if program_files(&before).eq(program_files(&after)) {
            ui::status("Watching", "for changes; Ctrl-C stops");
            wait_for_change(after, || snapshot(&project, &globs));
        }
    }
    Ok(())
}

/// Returns once the files have changed and then come to rest, or on an interrupt.
fn wait_for_change(start: Snapshot, look: impl Fn() -> Snapshot) {
    let mut last = start.clone();
    while !ui::interrupt().is_raised() {
        std::thread::sleep(INTERVAL);
        let now = look();
        if now == last && now != start {
            return;
        }
        last = now;
    }
}

fn snapshot(project: &Project, globs: &GlobSet) -> Snapshot {
    let generated = [project.output_dir(), project.root.join("target")];
    let mut walk = ignore::WalkBuilder::new(&project.root);
    walk.require_git(false).filter_entry(move |entry| {
        !generated.iter().any(|folder| folder == entry.path())
            && !entry.file_name().to_string_lossy().contains(".tfstate")
    });
    let describe = |entry: ignore::DirEntry| {
        let (metadata, path) =
            (entry.path().metadata().ok()?, entry.path().strip_prefix(&project.root).ok()?);
        let is_watched = metadata.is_file() && (globs.is_empty() || globs.is_match(path));
        is_watched.then(|| (path.to_owned(), (metadata.len(), metadata.modified().ok())))
    };
    walk.build().flatten().filter_map(describe).collect()
}

fn program_files(
    snapshot: &Snapshot,
) -> impl Iterator<Item = (&PathBuf, &(u64, Option<SystemTime>))> {
    let endings = [".rs", "Cargo.toml", Project::FILE_NAME, ".tfvars", ".tfvars.json", ".tf"];
    snapshot.iter().filter(move |(path, _)| {
        endings.iter().any(|ending| path.to_string_lossy().ends_with(ending))
    })
}
