//! The same stacks in the hands of cdktf-rs, plain Terraform and CDK Terrain, timed in turns.

use std::fs;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::Result;
use testkit::Moto;

use crate::fixtures::Fixtures;
use crate::measure::{Job, Sample, median_of};
use crate::project::{Project, Tool, remove};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Contestant {
    Ours,
    /// Terraform alone, on a copy of the configuration that we wrote.
    Plain,
    Cdktn,
}

/// How to shorten a run.
#[derive(Clone, Copy, clap::Args)]
pub struct Settings {
    /// In the rows that run the engine, time at most this many rounds
    #[arg(long, value_name = "N")]
    rounds: Option<NonZeroUsize>,
    /// Leave CDK Terrain out of those rows
    #[arg(long)]
    without_cdktn: bool,
}

/// What the contestants work on.
#[derive(Clone, Copy, PartialEq)]
pub enum Work {
    /// The logs program, with this many stacks of this many resources.
    Logs { stacks: usize, size: usize },
    /// The clouds program, for this provider. CDK Terrain has no `validate`, and stays out.
    Cloud(&'static str),
}

/// One contestant's folder, and its own imitation of AWS.
pub struct Side {
    pub who: Contestant,
    pub folder: PathBuf,
    project: Option<Rc<Project>>,
    work: Work,
    moto: Moto,
}

pub struct Contest {
    pub work: Work,
    /// In the order of [`Contestant`].
    pub sides: Vec<Side>,
    /// Whether each side has deployed its program as it now is.
    pub is_deployed: bool,
    settings: Settings,
}

impl Work {
    pub fn stacks(self) -> impl Iterator<Item = String> {
        let count = if let Self::Logs { stacks, .. } = self { stacks } else { 1 };
        (0..count).map(|index| format!("stack{index}"))
    }
}

impl Contest {
    /// Each side has its configuration, and has initialized nothing.
    pub fn new(fixtures: &Fixtures, work: Work, settings: Settings) -> Result<Self> {
        let side = |who, project: Option<Rc<Project>>| -> Result<Side> {
            let folder = project.as_ref().map_or(fixtures.plain_folder(), |it| it.folder.clone());
            remove(&folder.join("cdktf.out"))?;
            fs::create_dir_all(&folder)?;
            for entry in fs::read_dir(&folder)? {
                let (name, path) = entry.map(|entry| (entry.file_name(), entry.path()))?;
                if name == "cdktf.stacks" || name.to_string_lossy().contains(".tfstate") {
                    fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path))?;
                }
            }
            Ok(Side { who, folder, project, work, moto: Moto::start() })
        };
        let (ours, cdktn) = match work {
            Work::Logs { .. } => (
                fixtures.logs(Tool::Ours)?,
                (!settings.without_cdktn).then(|| fixtures.logs(Tool::Cdktn)).transpose()?,
            ),
            Work::Cloud(_) => (fixtures.clouds()?, None),
        };
        let mut sides = vec![side(Contestant::Ours, Some(ours))?, side(Contestant::Plain, None)?];
        sides.extend(cdktn.map(|project| side(Contestant::Cdktn, Some(project))).transpose()?);
        let contest = Self { work, sides, is_deployed: false, settings };
        contest.sides[0].job("cargo cdktf synth").time()?;
        contest.copy_configuration()?;
        Ok(contest)
    }

    /// Changes a number in each program, on which half of the resources depend.
    pub fn edit(&self) -> Result<()> {
        self.sides.iter().flat_map(|side| &side.project).try_for_each(|project| project.edit())
    }

    /// Runs `step` once on each side, untimed.
    pub fn run(&self, step: impl Fn(&Side) -> Result<Job>) -> Result<()> {
        self.sides.iter().try_for_each(|side| self.turn(side, || step(side)?.time()).map(drop))
    }

    /// Each side's median time and its memory, in their order. `prepare` runs before each round.
    ///
    /// Sides take turns, so that a busy machine slows them alike. The first round measures memory
    /// and is not timed. CDK Terrain takes so long that it is timed in the last round only.
    pub fn time(
        &self,
        rounds: usize,
        prepare: impl Fn() -> Result<()>,
        step: impl Fn(&Side) -> Result<Job>,
    ) -> Result<Vec<Sample>> {
        let rounds = self.settings.rounds.map_or(rounds, |most| rounds.min(most.get()));
        prepare()?;
        let weigh = |side| self.turn(side, || step(side)?.total_memory());
        let memory = self.sides.iter().map(weigh).collect::<Result<Vec<_>>>()?;
        let mut samples = vec![Vec::new(); self.sides.len()];
        for round in 1..=rounds {
            prepare()?;
            for (side, samples) in self.sides.iter().zip(&mut samples) {
                if side.who != Contestant::Cdktn || round == rounds {
                    samples.push(self.turn(side, || step(side)?.time())?);
                }
            }
        }
        let summary = |(samples, bytes)| Sample { bytes, ..median_of(samples) };
        Ok(samples.into_iter().zip(memory).map(summary).collect())
    }

    fn turn<T>(&self, side: &Side, run: impl FnOnce() -> Result<T>) -> Result<T> {
        if side.who == Contestant::Plain {
            self.copy_configuration()?;
        }
        run()
    }

    fn copy_configuration(&self) -> Result<()> {
        for stack in self.work.stacks() {
            let [from, to] = [0, 1].map(|side| self.sides[side].stack_folder(&stack));
            fs::create_dir_all(&to)?;
            fs::copy(from.join("cdk.tf.json"), to.join("cdk.tf.json"))?;
        }
        Ok(())
    }
}

impl Side {
    /// `line`, split at spaces, in this side's folder and environment.
    pub fn job(&self, line: &str) -> Job {
        let job = self.project.as_ref().map_or(Job::new(&self.folder, line), |it| it.job(line));
        let job = match self.work {
            Work::Logs { stacks, size } => job.env("STACKS", stacks).env("SIZE", size),
            Work::Cloud(name) => job.env("CLOUD", name),
        };
        self.moto.env().iter().fold(job, |job, (name, value)| job.env(name, value))
    }

    /// Terraform's `commands`, in each stack's folder in turn.
    pub fn terraform(&self, commands: &[&str]) -> Job {
        let in_stack = |stack| {
            let chdir = format!("-chdir=cdktf.out/stacks/{stack}");
            commands.iter().map(move |command| format!("terraform {chdir} {command}"))
        };
        let lines = Vec::from_iter(self.work.stacks().flat_map(in_stack));
        self.job("sh -c").arg(lines.join(" && "))
    }

    /// A subcommand of its command line on all stacks or, for plain Terraform, `plain`.
    pub fn command(&self, subcommand: &str, plain: &[&str]) -> Job {
        let program = match self.who {
            Contestant::Ours => "cargo cdktf",
            Contestant::Plain => return self.terraform(plain),
            Contestant::Cdktn => "cdktn",
        };
        let stacks = if self.work.stacks().count() == 1 { "stack0" } else { "*" };
        self.job(&format!("{program} {}", subcommand.replace("STACKS", stacks)))
    }

    pub fn stack_folder(&self, stack: &str) -> PathBuf {
        self.folder.join("cdktf.out/stacks").join(stack)
    }

    /// Removes what `init` made, and all that we remember of providers.
    pub fn forget_providers(&self) -> Result<()> {
        for folder in self.work.stacks().map(|stack| self.stack_folder(&stack)) {
            remove(&folder.join(".terraform"))?;
            let _ = fs::remove_file(folder.join(".terraform.lock.hcl"));
        }
        let ours = self.project.as_ref().filter(|_| self.who == Contestant::Ours);
        ours.map_or(Ok(()), |project| remove(&project.cache))
    }
}
