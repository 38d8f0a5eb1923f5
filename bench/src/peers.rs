//! The steps that a user waits for, beside the peers.

use anyhow::{Result, ensure};

use crate::fixtures::Fixtures;
use crate::measure::{Job, Sample, median};
use crate::project::Tool::{Cdktn, Ours, Terrars};
use crate::project::{Profile, Project, remove};
use crate::verify;

/// The number of resources in the rows that time a build.
pub const FEW_RESOURCES: usize = 100;

/// A peer's build of all of AWS is stopped once it has taken this many times as long as ours.
const SLOW_BUILD_LIMIT: f64 = 12.0;

pub struct Row {
    pub name: &'static str,
    pub title: &'static str,
    pub run: fn(&Fixtures) -> Result<Samples>,
}

pub struct Samples {
    pub ours: Sample,
    pub cdktn: Option<Sample>,
    pub terrars: Option<Sample>,
}

/// A row reuses what the rows before it have generated and built.
pub const ROWS: &[Row] = &[
    Row { name: "get", title: "`get`, all of AWS, nothing cached", run: get },
    Row { name: "get-cached", title: "The same, with our schema cached", run: get_cached },
    Row { name: "build", title: "First build, 22 AWS types, with dependencies", run: build },
    Row { name: "build-all", title: "First build, all of AWS, dependencies built", run: build_all },
    Row { name: "edit", title: "Edit `main`, get the configuration", run: edit },
    Row { name: "edit-cli", title: "The same, through the command line", run: edit_through_cli },
    Row {
        name: "synth-debug",
        title: "Synthesis of 10,000 resources, debug",
        run: |fixtures| synthesis(fixtures, 10_000, Profile::Debug),
    },
    Row {
        name: "synth",
        title: "Synthesis of 10,000 resources, release",
        run: |fixtures| synthesis(fixtures, 10_000, Profile::Release),
    },
    Row {
        name: "synth-large",
        title: "Synthesis of 100,000 resources, release",
        run: |fixtures| synthesis(fixtures, 100_000, Profile::Release),
    },
    Row { name: "diff", title: "`diff` of an unchanged stack of 10 resources", run: diff },
];

fn get(fixtures: &Fixtures) -> Result<Samples> {
    let time = |tool| {
        let project = fixtures.queues_without_bindings(tool)?;
        generate(fixtures, &project, || remove(&project.cache))
    };
    Ok(Samples { ours: time(Ours)?, cdktn: Some(time(Cdktn)?), terrars: Some(time(Terrars)?) })
}

fn get_cached(fixtures: &Fixtures) -> Result<Samples> {
    let ours = generate(fixtures, &*fixtures.queues_with_all_aws(Ours)?, || Ok(()))?;
    let cdktn = generate(fixtures, &*fixtures.queues_without_bindings(Cdktn)?, || Ok(()))?;
    Ok(Samples { ours, cdktn: Some(cdktn), terrars: None })
}

fn generate(
    fixtures: &Fixtures,
    project: &Project,
    prepare: impl Fn() -> Result<()>,
) -> Result<Sample> {
    let (generator, generated) = project.generator();
    let sample =
        median(|| prepare().and_then(|()| remove(&generated)).and_then(|()| generator.time()))?;
    verify::bindings(project, &fixtures.aws()?)?;
    Ok(sample)
}

fn build(fixtures: &Fixtures) -> Result<Samples> {
    let time = |tool| first_build(&*fixtures.queues(tool)?);
    Ok(Samples { ours: time(Ours)?, cdktn: None, terrars: Some(time(Terrars)?) })
}

pub fn first_build(project: &Project) -> Result<Sample> {
    remove(&project.target.join("debug"))?;
    run_queues(project, project.job("cargo run"), FEW_RESOURCES)
}

/// The command that builds the bindings and runs the program. All else, up to `library`, is built.
fn with_dependencies_built(project: &Project, library: &str) -> Result<Job> {
    let lock_file = std::fs::read_to_string(project.folder.join("Cargo.lock"))?;
    let names =
        lock_file.lines().filter_map(|line| line.strip_prefix("name = \"")?.strip_suffix('"'));
    let bindings = String::from_iter(
        names.filter(|name| name.starts_with("aws")).map(|name| format!(" --package {name}")),
    );
    project.job(&format!("cargo clean --package queues{bindings}")).time()?;
    project.job(&format!("cargo build --package {library} --package serde")).time()?;
    Ok(project.job("cargo run"))
}

/// Several compilers may run at once, so the memory is that of all together, from a second build.
pub fn build_our_bindings(project: &Project) -> Result<Sample> {
    let prepare = || with_dependencies_built(project, "cdk-core");
    let sample = run_queues(project, prepare()?, FEW_RESOURCES)?;
    Ok(Sample { bytes: prepare()?.env("SIZE", FEW_RESOURCES).total_memory()?, ..sample })
}

fn build_all(fixtures: &Fixtures) -> Result<Samples> {
    let ours = build_our_bindings(&*fixtures.queues_with_all_aws(Ours)?)?;
    let theirs = fixtures.queues_with_all_aws(Terrars)?;
    let limit = Some(ours.seconds * SLOW_BUILD_LIMIT);
    let build = with_dependencies_built(&theirs, "terrars")?.with_time_limit(limit);
    Ok(Samples { ours, cdktn: None, terrars: Some(run_queues(&theirs, build, FEW_RESOURCES)?) })
}

fn edit(fixtures: &Fixtures) -> Result<Samples> {
    Ok(Samples {
        ours: edit_and_run(&*fixtures.queues_with_all_aws(Ours)?, "cargo run")?,
        cdktn: Some(edit_and_run(&*fixtures.queues(Cdktn)?, "ts-node main.ts")?),
        terrars: Some(edit_and_run(&*fixtures.queues(Terrars)?, "cargo run")?),
    })
}

fn edit_through_cli(fixtures: &Fixtures) -> Result<Samples> {
    let ours = edit_and_run(&*fixtures.queues_with_all_aws(Ours)?, "cargo cdktf synth")?;
    Ok(Samples {
        ours,
        cdktn: Some(edit_and_run(&*fixtures.queues(Cdktn)?, "cdktn synth")?),
        terrars: None,
    })
}

fn edit_and_run(project: &Project, line: &str) -> Result<Sample> {
    let run = || run_queues(project, project.job(line), FEW_RESOURCES);
    run()?;
    median(|| project.edit().and_then(|()| run()))
}

fn synthesis(fixtures: &Fixtures, size: usize, profile: Profile) -> Result<Samples> {
    let time = |tool, limit| {
        let project = fixtures.queues(tool)?;
        let program = project.build(profile)?.with_time_limit(limit);
        median(|| {
            project.remove_output().and_then(|()| run_queues(&project, program.clone(), size))
        })
    };
    let (ours, cdktn) = (time(Ours, None)?, time(Cdktn, None)?);
    // Terrars takes quadratic time, so it is stopped once it is the slower peer. It gets at least
    // ten seconds, which is enough for 10,000 resources in a release build.
    Ok(Samples {
        ours,
        cdktn: Some(cdktn),
        terrars: Some(time(Terrars, Some(cdktn.seconds.max(10.0)))?),
    })
}

pub fn run_queues(project: &Project, job: Job, size: usize) -> Result<Sample> {
    let sample = job.env("SIZE", size).time()?;
    if !sample.stopped {
        verify::queues(project, size)?;
    }
    Ok(sample)
}

fn diff(fixtures: &Fixtures) -> Result<Samples> {
    let time = |tool, cli: &str| {
        let project = fixtures.pets(tool)?;
        project.job(&format!("{cli} deploy --auto-approve")).time()?;
        let diff = project.job(&format!("{cli} diff"));
        let sample = median(|| diff.time())?;
        let printed = diff.printed()?;
        ensure!(
            printed.to_lowercase().contains("no changes"),
            "`{cli} diff` found changes:\n{printed}"
        );
        Ok(sample)
    };
    Ok(Samples {
        ours: time(Ours, "cargo cdktf")?,
        cdktn: Some(time(Cdktn, "cdktn")?),
        terrars: None,
    })
}
