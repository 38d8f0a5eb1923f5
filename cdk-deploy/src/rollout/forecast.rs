//! The first plan of each stack. A consumer is planned against what its producers will export.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use cdk_project::cross_stack::is_export;
use cdk_project::json::entries;
use serde_json::{Value, json};

use super::Rollout;
use crate::context::lock;
use crate::plan::StackReview;
use crate::prepared::MOST_STACKS;
use crate::schedule::{Order, Outcomes};
use crate::session::{Assumptions, Goal, Request, SavedPlan, Session};
use crate::states::migration::MOVED_NOTE;
use crate::survey::Survey;
use crate::{Action, Error, Event, Plan, Result, Review, Stack};

pub enum Forecast {
    Planned(Box<SavedPlan>),
    /// The stack cannot be planned before `dependency` is deployed.
    Deferred {
        dependency: String,
        reason: Option<Error>,
    },
}

impl Forecast {
    pub fn plan(&self) -> Option<&SavedPlan> {
        if let Self::Planned(saved) = self { Some(saved) } else { None }
    }
}

/// Plans each stack, and changes nothing but what `--migrate-state` asks for.
pub fn diff<'a>(
    survey: &Survey<'a>,
    chosen: &[&'a Stack],
) -> Result<(BTreeMap<String, Option<Plan>>, Review)> {
    let context = survey.context;
    let mut rollout = Rollout::start(survey, chosen, &[])?;
    if context.options.migrate_state {
        rollout.moves.migrate_now(survey)?;
    }
    let failures = rollout.forecast_all();
    let mut joint = rollout.check_together(false)?;
    let (mut plans, mut reviews) = (BTreeMap::new(), BTreeMap::new());
    for stack in chosen {
        let Some(forecast) = rollout.forecast(&stack.name) else { continue };
        let plan = joint.plans.remove(&stack.name);
        match (&*forecast, &plan) {
            (Forecast::Planned(saved), Some(plan)) => {
                context.emit(stack, Event::Planned(plan));
                reviews.insert(stack.name.clone(), rollout.review(stack, saved)?);
            }
            (Forecast::Deferred { dependency, reason }, _) => {
                context.emit(stack, Event::Deferred { dependency, reason: reason.as_ref() })
            }
            (Forecast::Planned(_), None) => {
                unreachable!("every forecast of a chosen stack is checked")
            }
        }
        context.emit(stack, Event::Finished);
        plans.insert(stack.name.clone(), plan);
    }
    if !failures.is_empty() {
        return Err(Error::Unfinished(failures));
    }
    Ok((plans, Review::new(context.chosen_workspace(), reviews)))
}

impl<'a> Rollout<'_, 'a> {
    /// Plans every stack. A stack that fails is reported, and has no forecast. Returns those.
    pub(super) fn forecast_all(&self) -> Vec<(String, Error)> {
        let job = |stack: &'a Stack| {
            let goal = if self.is_chosen(&stack.name) { Goal::Deploy } else { Goal::Check };
            let forecast = self.with_session(stack, |session| self.forecast_one(session, goal));
            let forecast = forecast.map_err(|error| match error {
                Error::Engine(_) | Error::Rejected(_) if goal == Goal::Check => Error::refused(
                    format_args!(
                        "the chosen stacks depend on {}, which cannot be planned: {error}",
                        stack.name
                    ),
                    "mend that, or pass `--ignore-missing-stack-dependencies`",
                ),
                error => error,
            })?;
            lock(&self.forecasts).insert(stack.name.clone(), Arc::new(forecast));
            Ok(())
        };
        let Outcomes(outcomes) = self.each(&self.stacks, &Order::of_program(&self.stacks), job);
        outcomes.into_iter().filter_map(|(name, outcome)| Some((name, outcome.err()?))).collect()
    }

    pub(super) fn forecast(&self, name: &str) -> Option<Arc<Forecast>> {
        lock(&self.forecasts).get(name).cloned()
    }

    pub(super) fn forecast_one(&self, session: &Session<'_>, goal: Goal) -> Result<Forecast> {
        let stack = session.stack;
        let mut assumptions =
            Assumptions { producers: Vec::new(), state: self.moves.states.get(&stack.name) };
        // A dependency with changes, which may be why this stack cannot be planned yet.
        let mut changing = None;
        for producer in
            self.stacks.iter().filter(|producer| stack.dependencies.contains(&producer.name))
        {
            if !self.is_chosen(&producer.name) {
                // It stays as it is, and `check_dependencies` says so if that will not do.
                if self.is_behind(producer) {
                    return Ok(Forecast::Deferred {
                        dependency: producer.name.clone(),
                        reason: None,
                    });
                }
                continue;
            }
            let (name, is_read) = (&producer.name, session.config.reads_stack(&producer.name));
            let forecast = self.forecast(name);
            let Some(saved) = forecast.as_deref().and_then(Forecast::plan) else {
                if is_read {
                    return Ok(Forecast::Deferred { dependency: name.clone(), reason: None });
                }
                changing = Some(name);
                continue;
            };
            let is_changing = |(export, change): (&str, &Value)| {
                is_export(export)
                    && Action::of_change(change).is_some()
                    && session.config.reads_export(name, export)
            };
            let assumed = self.moves.states.get(name).filter(|_| self.moves.is_migrating(producer));
            if is_read
                && (assumed.is_some()
                    || entries(&saved.document["output_changes"]).any(is_changing))
            {
                assumptions.producers.push((name, planned_outputs(saved, assumed)));
                changing = Some(name);
            } else if saved.plan.has_changes {
                changing = changing.or(Some(name));
            }
        }

        // Exports are likely to change in a deploy, and where this stack's own inputs do.
        if !assumptions.producers.is_empty()
            || !self.context.applies_nothing.load(Ordering::Relaxed)
        {
            self.prepare_previews_of_readers(stack);
        }
        let planned = self.survey_late(stack).and_then(|()| {
            match assumptions.producers.is_empty()
                && assumptions.state.is_none()
                && !self.moves.is_migrating(stack)
            {
                true => session.plan(Request { goal, targets: &[] }),
                false if assumptions.state.is_none() && self.moves.is_migrating(stack) => {
                    // Only other workspaces have a state to move, and the folder keeps its backend
                    // until they have.
                    let state = self
                        .survey
                        .inventory
                        .state(stack)?
                        .map_or_else(super::state_moves::new_state, |state| (*state).clone());
                    session.preview(
                        goal,
                        &Assumptions {
                            state: Some(&state),
                            producers: assumptions.producers.clone(),
                        },
                    )
                }
                false => session.preview(goal, &assumptions),
            }
        });
        // A stack that is only checked may wait for a stack that is not in this run at all.
        let is_outside =
            |name: &&String| goal == Goal::Check && !self.sessions.contains_key(name.as_str());
        match (planned, changing.or_else(|| stack.dependencies.iter().find(is_outside))) {
            (Ok(saved), _) => {
                self.survey.check_not_moved_away(
                    stack,
                    &saved.document["output_changes"][MOVED_NOTE]["before"],
                )?;
                Ok(Forecast::Planned(Box::new(saved)))
            }
            (
                Err(error @ (Error::Rejected(_) | Error::Engine(_) | Error::NoPreview)),
                Some(dependency),
            ) => Ok(Forecast::Deferred { dependency: dependency.clone(), reason: Some(error) }),
            (Err(error), _) => Err(error),
        }
    }

    /// Has the providers of the first few stacks that read `producer` start while it is planned.
    fn prepare_previews_of_readers(&self, producer: &Stack) {
        let is_next = |stack: &&&Stack| {
            self.is_chosen(&producer.name)
                && self.forecast(&stack.name).is_none()
                && stack.config().is_ok_and(|config| config.reads_stack(&producer.name))
        };
        for reader in self.stacks.iter().take(MOST_STACKS).filter(is_next) {
            // Whoever holds the session is preparing it already, or is past that point.
            if let Ok(session) = self.sessions[&*reader.name].try_lock() {
                session.iter().for_each(Session::prepare_preview);
            }
        }
    }

    /// What approving `saved` allows.
    pub(super) fn review(&self, stack: &Stack, saved: &SavedPlan) -> Result<StackReview> {
        let mut review = self.with_session(stack, |session| {
            Ok(session.with_plan_context(|context| StackReview::of(&saved.document, context)))
        })?;
        review.state = self.survey.inventory.store(stack)?.describe(&self.context.workspace(stack));
        review.state_moves = self.moves.describe(self.survey, stack)?;
        Ok(review)
    }
}

/// The outputs that a producer will have. A plan with no changes has no document, and then they are
/// those in its state.
fn planned_outputs(saved: &SavedPlan, state: Option<&cdk_engine::State>) -> Value {
    let Some(state) = state.filter(|_| saved.document.is_null()) else {
        let outputs = &saved.document["planned_values"]["outputs"];
        return json!({"output_changes": saved.document["output_changes"], "planned_values": {"outputs": outputs}});
    };
    let mut plan = json!({});
    for (name, output) in state.output_names().map(|name| (name, state.output(name))) {
        plan["output_changes"][name] =
            json!({"after": output["value"], "after_sensitive": output["sensitive"] == true});
        plan["planned_values"]["outputs"][name] = output;
    }
    plan
}
