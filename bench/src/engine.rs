//! The commands that run the engine, beside plain Terraform and CDK Terrain.

use anyhow::{Result, ensure};

use crate::contest::{Contest, Contestant, Settings, Side, Work};
use crate::fixtures::Fixtures;
use crate::measure::{Job, Sample};
use crate::outcome;

const ROUNDS: usize = 5;
const SLOW_ROUNDS: usize = 3;

const SMALL: Work = Work::Logs { stacks: 1, size: 10 };

pub struct Row {
    pub name: &'static str,
    pub title: &'static str,
    work: Work,
    /// Gives a sample for each [`Contestant`] that takes part.
    run: fn(&mut Contest) -> Result<Vec<Sample>>,
}

const fn row(
    name: &'static str,
    title: &'static str,
    work: Work,
    run: fn(&mut Contest) -> Result<Vec<Sample>>,
) -> Row {
    Row { name, title, work, run }
}

pub const ROWS: &[Row] = &[
    row("aws-unchanged", "`diff` of 10 resources, with no changes", SMALL, diff_unchanged),
    row("aws-deploy", "Edit, then `deploy` the change", SMALL, |it| deploy(it, ROUNDS)),
    row("aws-diff", "Edit, then `diff`", SMALL, |it| diff(it, ROUNDS)),
    row("aws-first", "The first `diff`, with nothing cached", SMALL, first_diff),
    row(
        "aws-stacks",
        "Edit, then `deploy '*'` of three linked stacks",
        Work::Logs { stacks: 3, size: 10 },
        |it| deploy(it, SLOW_ROUNDS),
    ),
    row(
        "aws-large",
        "Edit, then `diff` of 500 resources",
        Work::Logs { stacks: 1, size: 500 },
        |it| diff(it, SLOW_ROUNDS),
    ),
    row("validate-aws", "`validate` of 10 resources", Work::Cloud("aws"), validate),
    row("validate-google", "The same, with google", Work::Cloud("google"), validate),
    row("validate-azurerm", "The same, with azurerm", Work::Cloud("azurerm"), validate),
];

impl Row {
    /// `last` is the contest of the row before, which is used again if it has the same work.
    pub fn measure(
        &self,
        fixtures: &Fixtures,
        settings: Settings,
        last: &mut Option<Contest>,
    ) -> Result<Vec<Sample>> {
        let same = last.take().filter(|contest| contest.work == self.work);
        let mut contest = same.map_or_else(|| Contest::new(fixtures, self.work, settings), Ok)?;
        let samples = (self.run)(&mut contest)?;
        *last = Some(contest);
        Ok(samples)
    }
}

fn diff_job(side: &Side) -> Result<Job> {
    Ok(side.command("diff STACKS", &["plan"]))
}

fn deploy_job(side: &Side) -> Result<Job> {
    Ok(side.command("deploy STACKS --auto-approve", &["apply -auto-approve"]))
}

fn deploy_first(contest: &mut Contest) -> Result<()> {
    if !contest.is_deployed {
        let plain = ["init", "apply -auto-approve"];
        contest.run(|side| Ok(side.command("deploy STACKS --auto-approve", &plain)))?;
        contest.is_deployed = true;
    }
    Ok(())
}

fn diff_unchanged(contest: &mut Contest) -> Result<Vec<Sample>> {
    deploy_first(contest)?;
    let samples = contest.time(ROUNDS, || Ok(()), diff_job)?;
    ensure!(outcome::equal_plans(contest)?.is_empty(), "the plans have changes");
    Ok(samples)
}

fn diff(contest: &mut Contest, rounds: usize) -> Result<Vec<Sample>> {
    deploy_first(contest)?;
    contest.is_deployed = false;
    let samples = contest.time(rounds, || contest.edit(), diff_job)?;
    ensure!(!outcome::equal_plans(contest)?.is_empty(), "the plans have no changes");
    Ok(samples)
}

fn deploy(contest: &mut Contest, rounds: usize) -> Result<Vec<Sample>> {
    deploy_first(contest)?;
    let before = outcome::equal_states(contest)?;
    let samples = contest.time(rounds, || contest.edit(), deploy_job)?;
    ensure!(outcome::equal_states(contest)? != before, "the deploys changed nothing");
    Ok(samples)
}

/// The program is compiled already, as the `build` row has that wait.
fn first_diff(contest: &mut Contest) -> Result<Vec<Sample>> {
    let step = |side: &Side| {
        side.forget_providers()?;
        Ok(side.command("diff STACKS", &["init", "plan"]))
    };
    let samples = contest.time(SLOW_ROUNDS, || Ok(()), step)?;
    outcome::equal_plans(contest).map(|_| samples)
}

fn validate(contest: &mut Contest) -> Result<Vec<Sample>> {
    contest.run(|side| Ok(side.command("validate", &["init"])))?;
    let samples =
        contest.time(ROUNDS, || Ok(()), |side| Ok(side.command("validate", &["validate"])))?;
    for side in &contest.sides {
        let sign = if side.who == Contestant::Ours { "with no errors" } else { "is valid" };
        ensure!(side.job("").printed()?.contains(sign), "{:?} did not validate", side.who);
    }
    Ok(samples)
}
