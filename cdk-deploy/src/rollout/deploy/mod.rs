//! The order of the applies.
//!
//! 1. States and objects move, and objects that another stack creates anew are deleted.
//! 2. Each stack is applied after its dependencies. One whose deletes are still in use holds them.
//! 3. The held deletes are applied, each stack's after those of the stacks that used it.
//! 4. If that has changed an export again, the stacks that read it are applied once more.

mod approval;

pub use self::approval::Approval;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use super::checks::Joint;
use super::forecast::Forecast;
use super::holders::Holder;
use super::{Rollout, stages};
use crate::context::lock;
use crate::plan::{StackReview, has_mark};
use crate::schedule::{Order, Outcomes};
use crate::session::{Request, SavedPlan, Session};
use crate::states::migration::MOVED_NOTE;
use crate::survey::Survey;
use crate::{Action, Error, Event, Outputs, Plan, Problem, Rename, Result, Stack};

/// How far one stack is.
#[derive(Default)]
struct Progress {
    /// The plan that was shown and approved, and what it allows.
    approved: Option<(Plan, Option<StackReview>)>,
    /// All that has been applied so far.
    applied: Option<Plan>,
    is_touched: bool,
    /// The stacks that its deletes are held for.
    held_for: BTreeSet<String>,
    /// The holders whose states show that they read it. The others are only ordered after it.
    read_by: BTreeSet<String>,
    is_done: bool,
    /// Whether its deletes are left to a later run.
    has_put_off: bool,
    /// Whether an export changed after the stacks that read it had their turn.
    has_late_exports: bool,
}

struct Deployment<'r, 's, 'a> {
    rollout: Rollout<'s, 'a>,
    approval: Approval<'r>,
    joint: Joint,
    /// For each stack with a forecast, the chosen stacks that have to let go before it deletes.
    holders: BTreeMap<String, BTreeSet<String>>,
    progress: BTreeMap<String, Mutex<Progress>>,
    /// The stacks that failed to plan. What they use, or take over, is not known.
    unplanned: BTreeSet<String>,
}

pub fn deploy<'a>(
    survey: &Survey<'a>,
    chosen: &[&'a Stack],
    approval: Approval<'_>,
) -> Result<BTreeMap<String, Outputs>> {
    let context = survey.context;
    let is_needed = |stack: &&Stack| {
        !context.options.ignore_missing_dependencies
            && chosen.iter().all(|one| one.name != stack.name)
            && chosen.iter().any(|one| one.dependencies.contains(&stack.name))
    };
    let checked = Vec::from_iter(context.assembly.stacks().iter().filter(is_needed));
    context.variables.check_declared(&[chosen, &checked].concat())?;
    let rollout = Rollout::start(survey, chosen, &checked)?;
    rollout.moves.check_chosen(survey, chosen)?;
    let failures = rollout.forecast_all();
    // Stacks that have nothing to do with a failed one go on, unless the run is all or nothing.
    let is_indivisible = matches!(approval, Approval::Reviewed(_))
        || chosen.iter().any(|stack| rollout.moves.affects(stack));
    if failures.iter().any(|(name, _)| is_indivisible || !rollout.is_chosen(name)) {
        return Err(Error::Unfinished(failures));
    }
    rollout.check_dependencies()?;
    let (joint, mut holders) = (rollout.check_together(true)?, BTreeMap::new());
    for stack in chosen {
        if let Some(plan) = joint.plans.get(&stack.name) {
            check_renames(plan)?;
            rollout.check_not_moved_out(stack)?;
            holders.insert(
                stack.name.clone(),
                rollout.check_holders(stack, &joint.holders[&stack.name])?,
            );
        }
    }
    let progress = chosen.iter().map(|stack| (stack.name.clone(), Mutex::default())).collect();
    let deployment = Deployment {
        rollout,
        approval,
        joint,
        holders,
        progress,
        unplanned: failures.iter().map(|(name, _)| name.clone()).collect(),
    };
    deployment.check_review()?;
    deployment.run(failures)
}

fn check_renames(plan: &Plan) -> Result<()> {
    if plan.renames.is_empty() {
        return Ok(());
    }
    let problem = Rename::problem(&plan.renames);
    Err(Error::refused(format_args!("in stack {}, {}", plan.stack, problem.cause), problem.fix))
}

impl<'a> Deployment<'_, '_, 'a> {
    fn run(&self, failures: Vec<(String, Error)>) -> Result<BTreeMap<String, Outputs>> {
        let Self { rollout, .. } = self;
        for stack in rollout.stacks.iter().filter(|stack| !rollout.is_chosen(&stack.name)) {
            // Other runs may use a dependency from here on.
            lock(&rollout.sessions[&*stack.name]).take();
        }
        self.prepare()?;

        let planned = Vec::from_iter(
            rollout.chosen.iter().copied().filter(|stack| !self.unplanned.contains(&stack.name)),
        );
        let Outcomes(first) =
            rollout.each(&planned, &Order::of_program(&planned), |stack| self.apply_in_turn(stack));
        let mut outcomes =
            Vec::from_iter(failures.into_iter().map(|(name, error)| (name, Err(error))));
        let (mut order, mut held) = (Order::default(), Vec::new());
        for (stack, (name, outcome)) in planned.iter().zip(first) {
            match outcome.transpose() {
                Some(outcome) => outcomes.push((name, outcome)),
                None => held.push(*stack),
            }
        }
        // Two stacks may wait for each other when a reference is turned round. The one that is
        // really in use then goes last.
        for is_reader in [true, false] {
            for stack in &held {
                let Progress { held_for, read_by, .. } = &*self.progress_of(stack);
                let holders = held_for.iter().filter(|name| read_by.contains(*name) == is_reader);
                holders.for_each(|holder| order.add(&stack.name, holder));
            }
        }
        let failed = Vec::from_iter(
            outcomes.iter().filter(|(_, outcome)| outcome.is_err()).map(|(name, _)| name.clone()),
        );
        let last = rollout.each(&held, &order, |stack| {
            let held_for = self.progress_of(stack).held_for.clone();
            if let Some(holder) = held_for.iter().find(|holder| failed.contains(holder)) {
                return Err(Error::DeletesHeld(holder.clone()));
            }
            // A holder may have left the program, or wait for one that has.
            let is_unfinished = |name: &&String| {
                self.progress.get(*name).is_none_or(|progress| lock(progress).has_put_off)
            };
            match held_for.iter().find(is_unfinished) {
                Some(holder) => self.put_off_deletes(stack, holder),
                None => self.plan_and_finish(stack),
            }
        });
        outcomes.extend(last.0);
        outcomes
            .sort_by_key(|(name, _)| rollout.chosen.iter().position(|stack| stack.name == *name));
        let mut outputs = Outcomes(outcomes).all()?;
        for stack in &rollout.chosen {
            let is_late =
                |name: &String| self.progress.get(name).is_some_and(|it| lock(it).has_late_exports);
            if stack.dependencies.iter().any(is_late) && !self.progress_of(stack).has_put_off {
                let again =
                    rollout.each(&[stack], &Order::default(), |stack| self.plan_and_finish(stack));
                outputs.extend(again.all()?);
            }
        }
        rollout.survey.tidy(&rollout.chosen).map(|()| outputs)
    }

    /// The first step: all that has to be done, and so approved, before any stack has its turn.
    fn prepare(&self) -> Result<()> {
        let Self { rollout, joint, .. } = self;
        let deleted_first = |stack: &Stack| {
            Vec::from_iter(
                joint
                    .deleted_first
                    .get(&stack.name)
                    .into_iter()
                    .flatten()
                    .map(|one| one.address.clone()),
            )
        };
        let early =
            Vec::from_iter(
                rollout.chosen.iter().copied().filter(|stack| {
                    rollout.moves.affects(stack) || !deleted_first(stack).is_empty()
                }),
            );
        let approve = |stack: &'a Stack| {
            let forecast = rollout.forecast(&stack.name);
            self.progress_of(stack).is_touched = true;
            match forecast.as_deref().and_then(Forecast::plan) {
                Some(saved) => {
                    self.approve(stack, saved, || Ok(joint.plans[&stack.name].clone()), true)
                }
                // Only the moves can be shown now. The plan is shown at the stack's turn.
                None => {
                    let mut plan = Plan::empty(&stack.name, rollout.context.workspace_name(stack));
                    plan.add_state_moves(rollout.moves.describe(rollout.survey, stack)?);
                    self.ask(stack, &plan)
                }
            }
        };
        rollout.each(&early, &Order::of_program(&early), approve).all()?;
        rollout.moves.carry_out(rollout.survey)?;
        let delete = |stack: &'a Stack| match rollout
            .forecast(&stack.name)
            .as_deref()
            .and_then(Forecast::plan)
        {
            Some(whole) => self.delete_first(stack, whole, &deleted_first(stack)).map(drop),
            None => Ok(()),
        };
        rollout.each(&early, &Order::default(), delete).all().map(drop)
    }

    /// The second step, for one stack. `None` if it has held its deletes.
    fn apply_in_turn(&self, stack: &'a Stack) -> Result<Option<Outputs>> {
        let Self { rollout, joint, .. } = self;
        stack.check_unchanged()?;
        rollout.survey_late(stack)?;
        let is_touched = |name: &String| {
            self.progress.get(name).is_some_and(|progress| lock(progress).is_touched)
        };
        let is_stale = stack.dependencies.iter().chain([&stack.name]).any(is_touched);
        let forecast = rollout.forecast(&stack.name);
        let first = forecast
            .as_deref()
            .and_then(Forecast::plan)
            .filter(|saved| !saved.is_preview() && !is_stale);
        let note_readers = |holders: &[Holder]| {
            let readers = holders.iter().filter(|holder| holder.is_reader);
            self.progress_of(stack).read_by.extend(readers.map(|holder| holder.name.clone()));
        };
        note_readers(joint.holders.get(&stack.name).map_or(&[], Vec::as_slice));
        let fresh;
        let (saved, plan, holders) = match first {
            Some(saved) => {
                (saved, joint.plans[&stack.name].clone(), self.holders[&stack.name].clone())
            }
            None => {
                fresh = rollout.with_session(stack, |session| session.plan(Request::default()))?;
                let note = &fresh.document["output_changes"][MOVED_NOTE]["before"];
                rollout.survey.check_not_moved_away(stack, note)?;
                let (plan, holders) = rollout.annotate(stack, &fresh, true)?;
                note_readers(&holders);
                check_renames(&plan)?;
                let holders = match self.holders.get(&stack.name) {
                    // The others were checked before anything changed.
                    Some(known)
                        if joint.plans[&stack.name].summary.delete >= plan.summary.delete =>
                    {
                        known.clone()
                    }
                    _ => rollout.check_holders(stack, &holders)?,
                };
                (&fresh, plan, holders)
            }
        };
        let has_deletes = stages::deletes(&saved.document).next().is_some();
        let is_pending = |name: &String| {
            has_deletes && self.progress.get(name).is_none_or(|progress| !lock(progress).is_done)
        };
        let held_for = BTreeSet::from_iter(
            holders.into_iter().chain(self.unplanned.iter().cloned()).filter(is_pending),
        );
        self.approve(
            stack,
            saved,
            || Ok(plan),
            !held_for.is_empty() || !saved.plan.replacements.is_empty(),
        )?;
        if held_for.is_empty() {
            return self.finish(stack, saved).map(Some);
        }
        self.apply_additions(stack, saved)?;
        let text =
            format!("the deletes wait for {}", Vec::from_iter(held_for.iter().cloned()).join(", "));
        rollout.context.emit(stack, Event::Log { text: &text });
        self.progress_of(stack).held_for = held_for;
        Ok(None)
    }

    /// Applies what the other stacks need of the `whole` plan, and no delete that can wait.
    fn apply_additions(&self, stack: &'a Stack, whole: &SavedPlan) -> Result<()> {
        let rollout = &self.rollout;
        let is_needed = |export: &str| self.is_needed(stack, export);
        // An object that is created anew under its old name has to go first, in use or not.
        let in_the_way = Vec::from_iter(
            whole
                .plan
                .replacements
                .iter()
                .filter(|one| one.is_same_object)
                .map(|one| one.address.clone()),
        );
        let gives_anything = whole
            .plan
            .outputs
            .iter()
            .any(|output| output.action != Action::Delete && is_needed(&output.name));
        if !in_the_way.is_empty() && !gives_anything {
            return Ok(());
        }
        let rest = self.delete_first(stack, whole, &in_the_way)?;
        let whole = rest.as_ref().unwrap_or(whole);
        let exports = stages::new_exports(&whole.document, is_needed);
        let additions = rollout
            .with_session(stack, |session| stages::plan_additions(session, whole, &exports))?;
        additions.part.map(|part| self.apply_part(stack, &part)).transpose()?;
        if additions.completes_exports { Ok(()) } else { self.save_exports(stack, is_needed) }
    }

    /// Writes the needed exports into the state as they will be after the deletes, as far as that
    /// is known.
    fn save_exports(&self, stack: &'a Stack, is_needed: impl Fn(&str) -> bool) -> Result<()> {
        let Rollout { context, survey, .. } = &self.rollout;
        let rest = self.rollout.with_session(stack, |session| session.plan(Request::default()))?;
        let (store, workspace) = (survey.inventory.store(stack)?, context.workspace(stack));
        let Some(before) = store.read(&workspace)? else { return Ok(()) };
        let mut state = before.clone();
        for name in stages::new_exports(&rest.document, is_needed) {
            if !has_mark(&rest.document["output_changes"][name]["after_unknown"]) {
                state.set_output(name, &rest.document["planned_values"]["outputs"][name]);
            }
        }
        self.progress_of(stack).is_touched = true;
        store.replace(&workspace, Some(&before), state)?;
        survey.inventory.state_has_changed(stack)
    }

    /// The third step, for one stack.
    fn plan_and_finish(&self, stack: &'a Stack) -> Result<Outputs> {
        let saved = self.rollout.with_session(stack, |session| session.plan(Request::default()))?;
        self.approve_part(stack, &saved)?;
        self.progress_of(stack).has_late_exports =
            !stages::new_exports(&saved.document, |export| self.is_needed(stack, export))
                .is_empty();
        self.finish(stack, &saved)
    }

    /// Applies all of an approved plan, and reads the outputs.
    fn finish(&self, stack: &'a Stack, whole: &SavedPlan) -> Result<Outputs> {
        let replaced =
            Vec::from_iter(whole.plan.replacements.iter().map(|one| one.address.clone()));
        match self.delete_first(stack, whole, &replaced)? {
            Some(rest) => self.apply_part(stack, &rest)?,
            None => self.apply(stack, whole)?,
        }
        self.progress_of(stack).is_done = true;
        self.conclude(stack)
    }

    /// Ends a stack's deploy without its deletes, which `holder` may still use.
    fn put_off_deletes(&self, stack: &'a Stack, holder: &str) -> Result<Outputs> {
        let context = self.rollout.context;
        self.progress_of(stack).has_put_off = true;
        let cause =
            format!("stack {} has not deleted what stack {holder} may still use", stack.name);
        context.warn(
            stack,
            Problem::new(cause, "destroy the stacks that have left the program, and deploy again"),
        );
        self.conclude(stack)
    }

    /// Reports what was applied, and reads the outputs.
    fn conclude(&self, stack: &'a Stack) -> Result<Outputs> {
        let context = self.rollout.context;
        let mut progress = self.progress_of(stack);
        let (shown, applied) = (progress.approved.take(), progress.applied.take());
        drop(progress);
        if let Some((shown, _)) = shown.filter(|(shown, _)| shown.has_changes) {
            context.emit(stack, Event::Applied(&shown.as_applied(applied)));
        }
        let outputs = self.rollout.with_session(stack, Session::outputs)?;
        context.emit(stack, Event::Finished);
        Ok(outputs)
    }

    /// Deletes `addresses`, if there are any, and then returns a new plan for the rest.
    fn delete_first(
        &self,
        stack: &'a Stack,
        whole: &SavedPlan,
        addresses: &[String],
    ) -> Result<Option<SavedPlan>> {
        if addresses.is_empty() {
            return Ok(None);
        }
        let part = self
            .rollout
            .with_session(stack, |session| stages::plan_deletes(session, whole, addresses))?;
        self.apply_part(stack, &part)?;
        self.rollout.with_session(stack, |session| session.plan(Request::default())).map(Some)
    }

    fn apply_part(&self, stack: &'a Stack, part: &SavedPlan) -> Result<()> {
        self.approve_part(stack, part).and_then(|()| self.apply(stack, part))
    }

    fn apply(&self, stack: &'a Stack, saved: &SavedPlan) -> Result<()> {
        self.progress_of(stack).is_touched |= saved.plan.has_changes;
        let applied = self.rollout.with_session(stack, |session| session.apply(saved));
        // Even an apply that failed may have made the first resources.
        let noted = self.rollout.survey.inventory.state_has_changed(stack);
        applied.and(noted)?;
        let mut progress = self.progress_of(stack);
        match &mut progress.applied {
            Some(so_far) => so_far.changes.extend(saved.plan.changes.iter().cloned()),
            none => *none = Some(saved.plan.clone()),
        }
        Ok(())
    }

    /// Whether a chosen stack reads this export of `producer`.
    fn is_needed(&self, producer: &Stack, export: &str) -> bool {
        let reads = |other: &&Stack| {
            other.config().is_ok_and(|config| config.reads_export(&producer.name, export))
        };
        self.rollout.chosen.iter().any(reads)
    }

    fn progress_of(&self, stack: &Stack) -> std::sync::MutexGuard<'_, Progress> {
        lock(&self.progress[&stack.name])
    }
}
