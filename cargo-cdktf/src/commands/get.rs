use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};
use cdk_gen::schema::Progress;
use cdk_gen::{Get, Outcome, Upgrade};
use cdk_project::{Problem, Project};

use crate::ui;

/// How many changes of each kind an upgrade report lists, unless all are asked for.
const SHORT_REPORT: usize = 15;

#[derive(clap::Args)]
pub struct Args {
    /// Ask the providers for their schemas again, and generate even what looks current
    #[arg(long)]
    force: bool,
    /// Change nothing; fail if `get` would
    #[arg(long)]
    check: bool,
    /// Move these modules, or all, to the newest version or commit that cdktf.json allows
    #[arg(long, value_name = "NAME", num_args = 0.., conflicts_with = "check")]
    upgrade_modules: Option<Vec<String>>,
    /// The folder for generated crates, instead of `codeMakerOutput`
    #[arg(long, short, value_name = "FOLDER")]
    output: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    let project = crate::args::current_project()?;
    let mut get = generator(&project)?;
    (get.force, get.schemas.refresh) = (args.force, args.force);
    if let Some(output) = args.output {
        get.output = Path::new(".").canonicalize()?.join(output);
    }
    if !args.check {
        let outcome =
            args.upgrade_modules.map_or_else(|| get.run(), |names| get.upgrade_modules(&names))?;
        show(&project, &outcome, false);
        return Ok(());
    }
    let stale = get.check()?.changed;
    if !stale.is_empty() {
        let list =
            String::from_iter(stale.iter().map(|path| format!("\n  {}", shown(&project, path))));
        let cause = format!("these files are out of step with cdktf.json:{list}");
        bail!(Problem::new(cause, "run `cargo cdktf get`"));
    }
    ui::status("Checked", "the bindings are up to date");
    Ok(())
}

/// Shows a spinner during each long step.
pub fn progress() -> Progress {
    Arc::new(|verb, subject| Box::new(ui::spinner(verb, subject)))
}

/// The generator for `project`, showing its progress.
pub fn generator(project: &Project) -> Result<Get> {
    let mut get = Get::new(project);
    get.schemas.progress = progress();
    // The package may be in a folder below the project's.
    if !get.manifest.exists() {
        let here = Path::new(".").canonicalize()?;
        let inside = here.ancestors().take_while(|folder| folder.starts_with(&project.root));
        get.manifest = inside
            .map(|folder| folder.join("Cargo.toml"))
            .find(|path| path.exists())
            .unwrap_or(get.manifest);
    }
    Ok(get)
}

/// Says so if the app has failed because one of its libraries has another `cdk-core`.
pub fn explain_failed_build() {
    let get = crate::args::current_project().and_then(|project| generator(&project));
    get.ok().and_then(|get| get.conflict_over_cdk_core()).into_iter().for_each(ui::error);
}

/// Tells what was generated, and what an upgrade changed.
pub fn show(project: &Project, outcome: &Outcome, whole_report: bool) {
    if outcome.crates.is_empty() {
        ui::note("cdktf.json asks for no bindings; add some with `cargo cdktf provider add NAME`");
    }
    for one in &outcome.crates {
        let verb = if one.changed { "Generated" } else { "Fresh" };
        ui::status(verb, format_args!("{} from {}", shown(project, &one.folder), one.origin));
        one.warning.iter().for_each(ui::warning);
        if one.changed && one.dependency != one.package {
            ui::status(
                "Named",
                format_args!("`{}` in Rust, as Cargo.toml says", one.dependency.replace('-', "_")),
            );
        }
    }
    for folder in &outcome.unused {
        ui::status(
            "Unused",
            format_args!("{}; delete it unless another project needs it", shown(project, folder)),
        );
    }
    for one in &outcome.crates {
        one.upgrade.iter().for_each(|upgrade| show_upgrade(&one.package, upgrade, whole_report));
    }
}

fn show_upgrade(package: &str, Upgrade { from, to, report }: &Upgrade, whole: bool) {
    ui::print(format_args!("{package} {from} -> {to}"));
    let report = match report {
        Ok(report) => report,
        Err(cause) => {
            return ui::note(format_args!(
                "  no report, since the schema of {from} cannot be fetched: {cause}"
            ));
        }
    };
    let limit = if whole { usize::MAX } else { SHORT_REPORT };
    for alike in report
        .changes
        .chunk_by(|a, b| std::mem::discriminant(&a.effect) == std::mem::discriminant(&b.effect))
    {
        alike.iter().take(limit).for_each(|change| ui::print(format_args!("  {change}")));
        if alike.len() > limit {
            ui::print(format_args!("  ... and {} more like these", alike.len() - limit));
        }
    }
    if report.changes.is_empty() {
        ui::print("  nothing was removed, made required, retyped or deprecated");
    }
    ui::print(format_args!(
        "  new types: {}; new fields: {}",
        report.added_types, report.added_fields
    ));
}

fn shown(project: &Project, path: &Path) -> String {
    path.strip_prefix(&project.root).unwrap_or(path).display().to_string()
}
