//! The compiler's waits, beside the least that Cargo allows and beside an earlier release.

use std::rc::Rc;

use anyhow::Result;

use crate::fixtures::Fixtures;
use crate::measure::{Sample, median, median_of};
use crate::peers::{self, FEW_RESOURCES, run_queues};
use crate::project::Tool::Ours;
use crate::project::{ALL_AWS, Bindings, Profile, Project, SOME_AWS};

/// How often the sides take turns in a quick row, and in the first build.
const ROUNDS: usize = 15;
const SLOW_ROUNDS: usize = 7;

pub struct Row {
    pub name: &'static str,
    pub title: &'static str,
    /// Whether the yardstick is the release that `--earlier` names.
    pub needs_earlier: bool,
    /// Gives our sample, and the yardstick's.
    pub run: fn(&Fixtures) -> Result<[Sample; 2]>,
}

pub const ROWS: &[Row] = &[
    Row {
        name: "edit-floor",
        title: "`edit`, beside a program of one line",
        needs_earlier: false,
        run: edit_beside_one_line,
    },
    Row {
        name: "earlier-build",
        title: "`build`, beside the earlier release",
        needs_earlier: true,
        run: |fixtures| {
            let projects = both(fixtures, SOME_AWS)?;
            in_turns(SLOW_ROUNDS, |side| peers::first_build(&projects[side]))
        },
    },
    Row {
        name: "earlier-build-all",
        title: "`build-all`, the same",
        needs_earlier: true,
        run: |fixtures| each(&both(fixtures, ALL_AWS)?, peers::build_our_bindings),
    },
    Row {
        name: "earlier-edit",
        title: "`edit`, the same",
        needs_earlier: true,
        run: |fixtures| {
            let projects = both(fixtures, ALL_AWS)?;
            in_turns(ROUNDS, |side| edit(&projects[side]))
        },
    },
    Row {
        name: "earlier-synth",
        title: "`synth-debug`, the same",
        needs_earlier: true,
        run: synthesis,
    },
];

fn edit_beside_one_line(fixtures: &Fixtures) -> Result<[Sample; 2]> {
    let (ours, one_line) = (fixtures.queues_with_all_aws(Ours)?, fixtures.one_line()?);
    in_turns(ROUNDS, |side| match side {
        0 => edit(&ours),
        _ => one_line.edit().and_then(|()| one_line.job("cargo run").time()),
    })
}

fn edit(project: &Project) -> Result<Sample> {
    project.edit()?;
    run_queues(project, project.job("cargo run"), FEW_RESOURCES)
}

fn synthesis(fixtures: &Fixtures) -> Result<[Sample; 2]> {
    let projects = both(fixtures, SOME_AWS)?;
    let programs = [projects[0].build(Profile::Debug)?, projects[1].build(Profile::Debug)?];
    in_turns(ROUNDS, |side| {
        projects[side].remove_output()?;
        run_queues(&projects[side], programs[side].clone(), 10_000)
    })
}

/// The queues program with `bindings`, in our project and in one of the earlier release.
fn both(fixtures: &Fixtures, bindings: Bindings) -> Result<[Rc<Project>; 2]> {
    let ours = match bindings.types {
        Some(_) => fixtures.queues(Ours)?,
        None => fixtures.queues_with_all_aws(Ours)?,
    };
    Ok([ours, fixtures.queues_of_earlier_release(bindings)?])
}

fn each(projects: &[Rc<Project>; 2], run: fn(&Project) -> Result<Sample>) -> Result<[Sample; 2]> {
    Ok([median(|| run(&projects[0]))?, median(|| run(&projects[1]))?])
}

/// The median of each side. The first round may have to build, and is not counted.
fn in_turns(rounds: usize, run: impl Fn(usize) -> Result<Sample>) -> Result<[Sample; 2]> {
    let rounds = (0..=rounds).map(|_| Ok([run(0)?, run(1)?])).collect::<Result<Vec<_>>>()?;
    Ok([0, 1].map(|side| median_of(rounds[1..].iter().map(|round| round[side]).collect())))
}
