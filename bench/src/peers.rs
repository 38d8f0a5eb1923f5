//! The steps that a user waits for, beside the peers.

use anyhow::{Result, ensure};

use crate::agreement;
use crate::lab::Lab;
use crate::measure::{Job, Sample, median};
use crate::project::Tool::{Cdktn, Ours, Terrars};
use crate::project::{Profile, Project, remove};

/// The size of the fleet where the time goes into building.
const SMALL_FLEET: usize = 100;

pub struct Row {
    pub name: &'static str,
    pub title: &'static str,
    /// How many times faster than the faster peer we mean to be.
    pub target: f64,
    /// Is given the target, so that it can stop a slow peer once the target is shown to be met.
    pub run: fn(&Lab, f64) -> Result<Samples>,
}

pub struct Samples {
    pub ours: Sample,
    pub cdktn: Option<Sample>,
    pub terrars: Option<Sample>,
}

/// In an order that leaves each row what it needs from those before it.
pub const ROWS: &[Row] = &[
    Row { name: "get", title: "`get`, all of AWS, nothing cached", target: 2.0, run: get },
    Row {
        name: "get-cached",
        title: "The same, with our schema cached",
        target: 8.0,
        run: get_cached,
    },
    Row {
        name: "build",
        title: "First build, 22 AWS types, with dependencies",
        target: 2.0,
        run: build,
    },
    Row {
        name: "build-all",
        title: "First build, all of AWS, dependencies built",
        target: 12.0,
        run: build_all,
    },
    Row { name: "edit", title: "Edit `main`, get the configuration", target: 3.0, run: edit },
    Row {
        name: "edit-cli",
        title: "The same, through the command line",
        target: 6.0,
        run: edit_through_cli,
    },
    Row {
        name: "synth-debug",
        title: "Synthesis of 10,000 resources, debug",
        target: 4.0,
        run: |lab, _| synthesis(lab, 10_000, Profile::Debug),
    },
    Row {
        name: "synth",
        title: "Synthesis of 10,000 resources, release",
        target: 20.0,
        run: |lab, _| synthesis(lab, 10_000, Profile::Release),
    },
    Row {
        name: "synth-large",
        title: "Synthesis of 100,000 resources, release",
        target: 20.0,
        run: |lab, _| synthesis(lab, 100_000, Profile::Release),
    },
    Row {
        name: "diff",
        title: "`diff` of an unchanged stack of 10 resources",
        target: 2.0,
        run: diff,
    },
];

fn get(lab: &Lab, _: f64) -> Result<Samples> {
    let time = |tool| {
        let project = lab.fleet_without_bindings(tool)?;
        generate(lab, &project, || remove(&project.cache))
    };
    Ok(Samples { ours: time(Ours)?, cdktn: Some(time(Cdktn)?), terrars: Some(time(Terrars)?) })
}

fn get_cached(lab: &Lab, _: f64) -> Result<Samples> {
    let ours = generate(lab, &*lab.fleet_with_all_aws(Ours)?, || Ok(()))?;
    let cdktn = generate(lab, &*lab.fleet_without_bindings(Cdktn)?, || Ok(()))?;
    Ok(Samples { ours, cdktn: Some(cdktn), terrars: None })
}

fn generate(lab: &Lab, project: &Project, prepare: impl Fn() -> Result<()>) -> Result<Sample> {
    let (generator, generated) = project.generator();
    let sample =
        median(|| prepare().and_then(|()| remove(&generated)).and_then(|()| generator.time()))?;
    agreement::bindings(project, &lab.aws()?)?;
    Ok(sample)
}

fn build(lab: &Lab, _: f64) -> Result<Samples> {
    let time = |tool| {
        let project = lab.fleet(tool)?;
        remove(&project.target.join("debug"))?;
        run_fleet(&project, project.job("cargo run"), SMALL_FLEET)
    };
    Ok(Samples { ours: time(Ours)?, cdktn: None, terrars: Some(time(Terrars)?) })
}

fn build_all(lab: &Lab, target: f64) -> Result<Samples> {
    let time = |tool, library: &str, limit: Option<f64>| {
        let project = lab.fleet_with_all_aws(tool)?;
        project.job("cargo clean --package aws --package fleet").time()?;
        project.job(&format!("cargo build --package {library} --package serde")).time()?;
        run_fleet(&project, project.job("cargo run").at_most(limit), SMALL_FLEET)
    };
    let ours = time(Ours, "cdk-core", None)?;
    Ok(Samples {
        ours,
        cdktn: None,
        terrars: Some(time(Terrars, "terrars", Some(ours.seconds * target))?),
    })
}

fn edit(lab: &Lab, _: f64) -> Result<Samples> {
    Ok(Samples {
        ours: edit_and_run(&*lab.fleet_with_all_aws(Ours)?, "cargo run")?,
        cdktn: Some(edit_and_run(&*lab.fleet(Cdktn)?, "ts-node main.ts")?),
        terrars: Some(edit_and_run(&*lab.fleet(Terrars)?, "cargo run")?),
    })
}

fn edit_through_cli(lab: &Lab, _: f64) -> Result<Samples> {
    let ours = edit_and_run(&*lab.fleet_with_all_aws(Ours)?, "cargo cdktf synth")?;
    Ok(Samples {
        ours,
        cdktn: Some(edit_and_run(&*lab.fleet(Cdktn)?, "cdktn synth")?),
        terrars: None,
    })
}

fn edit_and_run(project: &Project, line: &str) -> Result<Sample> {
    let run = || run_fleet(project, project.job(line), SMALL_FLEET);
    run()?;
    median(|| project.edit().and_then(|()| run()))
}

fn synthesis(lab: &Lab, size: usize, profile: Profile) -> Result<Samples> {
    let time = |tool, limit| {
        let project = lab.fleet(tool)?;
        let program = project.build(profile)?.at_most(limit);
        median(|| project.remove_output().and_then(|()| run_fleet(&project, program.clone(), size)))
    };
    let (ours, cdktn) = (time(Ours, None)?, time(Cdktn, None)?);
    // The ratio is to the faster peer. Terrars takes quadratic time, and 10,000 resources fit into
    // these seconds.
    Ok(Samples {
        ours,
        cdktn: Some(cdktn),
        terrars: Some(time(Terrars, Some(cdktn.seconds.max(10.0)))?),
    })
}

fn run_fleet(project: &Project, job: Job, size: usize) -> Result<Sample> {
    let sample = job.env("SIZE", size).time()?;
    if !sample.stopped {
        agreement::fleet(project, size)?;
    }
    Ok(sample)
}

fn diff(lab: &Lab, _: f64) -> Result<Samples> {
    let time = |tool, cli: &str| {
        let project = lab.pets(tool)?;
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
