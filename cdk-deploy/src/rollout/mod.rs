//! Planning and applying linked stacks together.
//!
//! All chosen stacks are surveyed and planned before any is changed, so that whatever must be
//! refused is refused with nothing changed.
//!
//! | File | Job |
//! |---|---|
//! | `forecast` | The first plan of each stack, against what its producers will export |
//! | `checks` | What those plans say together, and whether a dependency is missing |
//! | `crossings` | Objects that one stack deletes and another creates |
//! | `receipts` | Objects that have moved away, and that an older program creates again |
//! | `holders` | The stacks that have to let go before a delete |
//! | `readers` | Which deployed stacks use what a producer deletes |
//! | `state_moves` | What is done to states before any apply |
//! | `deploy` | Approval, and the order of the applies |
//! | `stages` | Splitting a plan, so that some deletes come first and others last |
//! | `destroy` | Deleting whole stacks |
//! | `left` | A configuration for a stack that has left the program |
//! | `single` | Holding stacks for a command that plans nothing |

mod checks;
mod crossings;
mod deploy;
mod destroy;
mod forecast;
mod holders;
mod left;
pub mod readers;
mod receipts;
mod single;
mod stages;
mod state_moves;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use cdk_project::manifest::Level;

pub use self::deploy::{Approval, deploy};
pub use self::destroy::destroy;
use self::forecast::Forecast;
pub use self::forecast::diff;
pub use self::single::{present_state, with_each_session};
use self::state_moves::StateMoves;
use crate::context::{Context, lock};
use crate::schedule::{self, Order, Outcomes};
use crate::session::{Session, WhenBusy};
use crate::survey::Survey;
use crate::{Error, Event, Outputs, Result, Stack};

/// One command's hold on some stacks of the program.
pub struct Rollout<'s, 'a> {
    context: &'a Context<'a>,
    survey: &'s Survey<'a>,
    /// In the program's order. Besides the chosen ones, it has those that are only checked.
    stacks: Vec<&'a Stack>,
    chosen: Vec<&'a Stack>,
    sessions: BTreeMap<&'a str, Mutex<Option<Session<'a>>>>,
    moves: StateMoves<'s, 'a>,
    /// The stacks whose backend could not be read yet, since a dependency may be about to make it.
    unsurveyed: Vec<&'a Stack>,
    forecasts: Mutex<BTreeMap<String, Arc<Forecast>>>,
}

impl<'s, 'a> Rollout<'s, 'a> {
    /// Takes hold of the `chosen` and the `checked` stacks, and obeys the survey of them.
    fn start(survey: &'s Survey<'a>, chosen: &[&'a Stack], checked: &[&'a Stack]) -> Result<Self> {
        let context = survey.context;
        let is_included =
            |stack: &&Stack| chosen.iter().chain(checked).any(|other| other.name == stack.name);
        // Every run takes its stacks in this order, so no two can wait for each other.
        let stacks = Vec::from_iter(context.assembly.stacks().iter().filter(is_included));
        let mut sessions = BTreeMap::new();
        for stack in &stacks {
            sessions.insert(&*stack.name, Mutex::new(Some(open(survey, stack, WhenBusy::Wait)?)));
        }
        let (mut moves, mut unsurveyed, mut findings) =
            (StateMoves::default(), Vec::new(), survey.of_project());
        let limit = context.options.parallelism;
        let reports = schedule::run(
            &stacks,
            &Order::default(),
            limit,
            |stack| survey.of_stack(stack),
            |_, _| {},
        );
        for (stack, (_, report)) in stacks.iter().zip(reports.0) {
            match report {
                Ok(report) => {
                    findings.extend(report.findings);
                    report
                        .migrations
                        .into_iter()
                        .for_each(|earlier| moves.add_migration(survey, stack, earlier));
                }
                Err(Error::Engine(_))
                    if chosen.iter().any(|other| stack.dependencies.contains(&other.name)) =>
                {
                    unsurveyed.push(*stack)
                }
                Err(error) => return Err(error),
            }
        }
        let reporter = stacks.first().copied().or(context.assembly.dropped().first());
        reporter.map(|reporter| survey.obey(reporter, findings)).transpose()?;
        moves.add_transfers(survey, &stacks)?;
        Ok(Self {
            context,
            survey,
            stacks,
            chosen: chosen.to_vec(),
            sessions,
            moves,
            unsurveyed,
            forecasts: Mutex::default(),
        })
    }

    fn is_chosen(&self, name: &str) -> bool {
        self.chosen.iter().any(|stack| stack.name == name)
    }

    fn with_session<T>(
        &self,
        stack: &Stack,
        job: impl FnOnce(&Session<'a>) -> Result<T>,
    ) -> Result<T> {
        job(lock(&self.sessions[&*stack.name]).as_ref().expect("a chosen stack stays open"))
    }

    /// Surveys a stack that could not be surveyed at the start.
    fn survey_late(&self, stack: &Stack) -> Result<()> {
        if self.unsurveyed.iter().all(|other| other.name != stack.name) {
            return Ok(());
        }
        let report = self.survey.of_stack(stack)?;
        self.survey.obey(stack, report.findings)?;
        if report.migrations.is_empty() {
            return Ok(());
        }
        let cause =
            format!("the state of stack {} can move only now that its backend exists", stack.name);
        Err(Error::refused(cause, "run the command again"))
    }

    /// Runs `job` for each of `stacks`, and reports each one's failure.
    fn each<T: Send>(
        &self,
        stacks: &[&'a Stack],
        order: &Order,
        job: impl Fn(&'a Stack) -> Result<T> + Sync,
    ) -> Outcomes<T> {
        let context = self.context;
        schedule::run(stacks, order, context.options.parallelism, job, |stack, result| {
            context.emit(stack, result.as_ref().map_or_else(Event::Failed, |_| Event::Idle));
        })
    }
}

fn open<'a>(survey: &Survey<'a>, stack: &'a Stack, when_busy: WhenBusy) -> Result<Session<'a>> {
    let mut session = Session::open(survey.context, stack, when_busy)?;
    session.keeps_backend = survey.inventory.is_completed_by_hand(stack)?;
    Ok(session)
}

/// Reads each stack's outputs from its state.
pub fn outputs<'a>(survey: &Survey<'a>, chosen: &[&'a Stack]) -> Result<BTreeMap<String, Outputs>> {
    let rollout = Rollout::start(survey, chosen, &[])?;
    let read = |stack: &'a Stack| {
        rollout.check_state_is_in_place(stack)?;
        // Looking at a workspace would create it.
        survey.check_workspace_exists(&[stack], false)?;
        let outputs = rollout.with_session(stack, Session::outputs)?;
        survey
            .check_not_moved_away(
                stack,
                &outputs.by_name(false)[crate::states::migration::MOVED_NOTE],
            )
            .map(|()| outputs)
    };
    let outputs = rollout.each(chosen, &Order::default(), read).all()?;
    chosen.iter().for_each(|stack| survey.context.emit(stack, Event::Finished));
    Ok(outputs)
}

/// Fails if a construct in one of `stacks` has reported an error.
pub fn check_annotations(stacks: &[&Stack]) -> Result<()> {
    let mut annotations = stacks.iter().flat_map(|stack| &stack.annotations);
    match annotations.find(|annotation| annotation.level == Level::Error) {
        Some(error) => Err(Error::refused(
            format_args!("{} has an error: {}", error.construct_path, error.message),
            "mend it, and synthesize again",
        )),
        None => Ok(()),
    }
}
