//! Deleting whole stacks, each after the deployed stacks that read it.

use std::collections::BTreeMap;
use std::sync::Arc;

use cdk_engine::State;
use globset::Glob;

use super::Rollout;
use super::left::revive;
use super::readers::{Link, readers};
use crate::schedule::Order;
use crate::session::{Goal, Request, Session, WhenBusy};
use crate::states::Earlier;
use crate::survey::{Survey, resources};
use crate::{Error, Event, Plan, Result, Stack, Summary};

type Approve<'r> = &'r (dyn Fn(&Plan) -> bool + Sync);

/// Destroys the `live` stacks of the program, and the stacks named `left` that have left it.
/// `patterns` is what the user asked for.
pub fn destroy<'a>(
    survey: &Survey<'a>,
    live: &[&'a Stack],
    left: &[&str],
    patterns: &[&str],
    approve: Approve<'_>,
) -> Result<BTreeMap<String, Summary>> {
    let (context, inventory) = (survey.context, &survey.inventory);
    survey.expect_destruction_of(left);
    let rollout = Rollout::start(survey, live, &[])?;
    rollout.moves.check_no_arrivals(survey)?;
    rollout.moves.carry_out(survey)?;

    let mut revived = Vec::new();
    for name in left {
        revived.extend(revive(survey, name)?);
    }
    if revived.is_empty() {
        survey.check_left_workspace(left)?;
    }
    if revived.is_empty() && !live.is_empty() {
        survey.check_workspace_exists(live, true)?;
    }
    let stacks = Vec::from_iter(live.iter().copied().chain(revived.iter().map(|(stack, _)| stack)));
    context.variables.check_declared(&stacks)?;
    let earlier_of = |stack: &Stack| {
        revived.iter().find(|(other, _)| other.name == stack.name).map(|(_, earlier)| *earlier)
    };
    let state_of = |stack: &Stack| match earlier_of(stack) {
        Some(earlier) => Ok(earlier.store.read(&context.workspace(stack))?.map(Arc::new)),
        None => inventory.state_has_changed(stack).and_then(|()| inventory.state(stack)),
    };
    let order = order(survey, &stacks, |stack| {
        Ok(state_of(stack)?.is_some_and(|state| state.has_resources()))
    })?;

    let job = |stack: &Stack| {
        let state = state_of(stack)?;
        survey.check_not_moved_away(
            stack,
            &state
                .as_ref()
                .map(|state| state.output(crate::states::migration::MOVED_NOTE)["value"].take())
                .unwrap_or_default(),
        )?;
        let summary =
            match (state.filter(|state| crate::states::holds_anything(state)), earlier_of(stack)) {
                (None, _) => {
                    context.emit(
                        stack,
                        Event::Planned(&Plan::empty(&stack.name, context.workspace_name(stack))),
                    );
                    Ok(Summary::default())
                }
                (Some(state), Some(_)) => destroy_one(
                    survey,
                    &Session::open(context, stack, WhenBusy::Fail)?,
                    &state,
                    approve,
                ),
                (Some(state), None) => rollout.survey_late(stack).and_then(|()| {
                    rollout.with_session(stack, |session| {
                        destroy_one(survey, session, &state, approve)
                    })
                }),
            };
        let remaining =
            state_of(stack).map(|state| state.map_or(0, |state| state.objects().count()));
        let (summary, remaining) = (summary?, remaining?);
        if remaining > 0 && !context.options.passes_flag(&["target", "exclude"]) {
            let cause =
                format!("the state of stack {} still tracks {}", stack.name, resources(remaining));
            return Err(Error::refused(cause, "run the command again"));
        }
        if let Some(earlier) = earlier_of(stack).filter(|_| remaining == 0) {
            inventory.notes.set_deployed(&earlier.entry, &context.workspace(stack), None)?;
        }
        context.emit(stack, Event::Finished);
        Ok(summary)
    };
    let ended = |stack: &Stack, result: &Result<Summary>| {
        if let Err(error) = result {
            context.emit(stack, Event::Failed(error));
        }
    };
    let summaries =
        crate::schedule::run(&stacks, &order, context.options.parallelism, job, ended).all()?;

    // What was read before is out of date now.
    drop(rollout);
    let after = Survey::new(context, &[])?;
    after.expect_destruction_of(left);
    after.tidy(live)?;
    check_nothing_remains(&after, patterns).map(|()| summaries)
}

fn destroy_one(
    survey: &Survey<'_>,
    session: &Session<'_>,
    state: &State,
    approve: Approve<'_>,
) -> Result<Summary> {
    let (context, stack) = (survey.context, session.stack);
    let saved = match session.plan(Request { goal: Goal::Destroy, targets: &[] }) {
        // A stack cannot be planned once a stack that it reads is gone, and outputs are no loss.
        Err(Error::Rejected(_)) if !state.has_resources() => return Ok(Summary::default()),
        saved => saved?,
    };
    context.emit(stack, Event::Planned(&saved.plan));
    if saved.plan.has_changes && !approve(&saved.plan) {
        return context.check_interrupt().and(Err(Error::Declined));
    }
    session.apply(&saved)?;
    if saved.plan.has_changes {
        context.emit(stack, Event::Applied(&saved.plan));
    }
    Ok(saved.plan.summary)
}

/// Each stack waits for the deployed stacks that depend on it. It fails if one of those is not
/// among `stacks`.
fn order(
    survey: &Survey<'_>,
    stacks: &[&Stack],
    has_resources: impl Fn(&Stack) -> Result<bool>,
) -> Result<Order> {
    let (context, mut order, mut only_ordered) = (survey.context, Order::default(), Vec::new());
    for producer in stacks {
        let is_at_stake = has_resources(producer)?;
        let mut missing = Vec::new();
        for reader in readers(survey, producer, false)? {
            let is_reader = !matches!(reader.link, Link::OrderOnly);
            let follows = context
                .assembly
                .stack(&reader.name)
                .is_some_and(|other| other.dependencies.contains(&producer.name));
            if stacks.iter().all(|stack| stack.name != reader.name) {
                // Of a stack that has left, only the record can say that it follows.
                let depends = is_reader || follows || reader.has_left;
                let is_missing = depends && is_at_stake && reader.state.has_resources();
                missing.extend(is_missing.then_some(reader.name));
            } else if is_reader {
                order.add(&producer.name, &reader.name);
            } else {
                only_ordered.push((!follows, &producer.name, reader.name));
            }
        }
        if !missing.is_empty() && !context.options.ignore_missing_dependencies {
            let all = Vec::from_iter(
                missing.iter().chain(stacks.iter().map(|stack| &stack.name)).cloned(),
            );
            let deploy = format!(
                "if those no longer use {} in the program, first run {}\n",
                producer.name,
                context.command_line(format_args!("deploy {}", missing.join(" ")))
            );
            let are_in_program = missing.iter().all(|name| context.assembly.stack(name).is_some());
            return Err(Error::refused(
                format_args!(
                    "the chosen stacks are needed by {}, which would be left using resources that \
                     no longer exist",
                    missing.join(", ")
                ),
                format_args!(
                    "{}to destroy them too, run {}\nor pass `--ignore-missing-stack-dependencies`",
                    if are_in_program { &deploy } else { "" },
                    context.command_line(format_args!("destroy {}", all.join(" "))),
                ),
            ));
        }
    }
    // What the states show counts most, then the program, and then what the record remembers.
    only_ordered.sort();
    only_ordered.into_iter().for_each(|(_, producer, dependant)| order.add(producer, &dependant));
    Ok(order)
}

/// Fails if a stack that has left the program matches one of `patterns` and still has resources.
fn check_nothing_remains<'a>(survey: &Survey<'a>, patterns: &[&str]) -> Result<()> {
    let context = survey.context;
    let matches = |name: &str| {
        patterns.iter().any(|pattern| {
            Glob::new(pattern).is_ok_and(|glob| glob.compile_matcher().is_match(name))
        })
    };
    let remains = |left: &&Earlier<'a>| {
        let state = survey.inventory.held_in(left, &context.workspace(&left.stack));
        matches(&left.entry.stack)
            && state.is_ok_and(|state| state.is_some_and(State::has_resources))
    };
    match survey.inventory.left().iter().find(remains) {
        Some(Earlier { stack, .. }) if !context.options.passes_flag(&["target", "exclude"]) => {
            Err(Error::refused(
                format_args!(
                    "stack {} still has resources; it has left the program, so it is destroyed \
                     only by its name",
                    stack.name
                ),
                format_args!(
                    "run {}",
                    context.command_line(format_args!("destroy {}", stack.name))
                ),
            ))
        }
        _ => Ok(()),
    }
}
