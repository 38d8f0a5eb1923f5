//! What the first plans of all stacks say together.

use std::collections::BTreeMap;

use super::forecast::Forecast;
use super::holders::Holder;
use super::{Rollout, open};
use crate::plan::Replacement;
use crate::session::{Goal, SavedPlan, WhenBusy};
use crate::{Action, Error, Plan, Result, Stack};

/// The plans of the chosen stacks, with what only all of them together can tell.
#[derive(Default)]
pub struct Joint {
    pub plans: BTreeMap<String, Plan>,
    /// For each stack, the deployed stacks that must let go before it deletes anything.
    pub holders: BTreeMap<String, Vec<Holder>>,
    /// For each stack, the deletes of objects that another stack creates anew.
    pub deleted_first: BTreeMap<String, Vec<Replacement>>,
}

impl<'a> Rollout<'_, 'a> {
    /// With `is_strict`, a deployed stack that cannot be read is an error.
    pub(super) fn check_together(&self, is_strict: bool) -> Result<Joint> {
        let mut joint = Joint::default();
        for stack in &self.chosen {
            let forecast = self.forecast(&stack.name);
            let Some(saved) = forecast.as_deref().and_then(Forecast::plan) else { continue };
            let (mut plan, holders) = self.annotate(stack, saved, is_strict)?;
            plan.add_state_moves(self.moves.describe(self.survey, stack)?);
            joint.plans.insert(stack.name.clone(), plan);
            joint.holders.insert(stack.name.clone(), holders);
        }
        self.find_moves_between_stacks(&mut joint)?;
        Ok(joint)
    }

    /// The plan of a stack that was not chosen, against what the chosen ones will export.
    pub(super) fn forecast_unchosen(&self, stack: &'a Stack) -> Result<Forecast> {
        if self.sessions.contains_key(&*stack.name) {
            return self.with_session(stack, |session| self.forecast_one(session, Goal::Check));
        }
        let report = self.survey.of_stack(stack)?;
        self.survey.obey(
            stack,
            report.findings.into_iter().filter(crate::Finding::is_blocking).collect(),
        )?;
        if !report.migrations.is_empty() {
            return Ok(Forecast::Deferred { dependency: stack.name.clone(), reason: None });
        }
        let forecast = self.forecast_one(&open(self.survey, stack, WhenBusy::Fail)?, Goal::Check);
        self.context.emit(stack, crate::Event::Idle);
        forecast
    }

    /// Whether a dependency that was not chosen has anything to add that the chosen stacks may
    /// need.
    pub(super) fn is_behind(&self, stack: &Stack) -> bool {
        let forecast = self.forecast(&stack.name);
        let Some(SavedPlan { plan, .. }) = forecast.as_deref().and_then(Forecast::plan) else {
            return true;
        };
        // What a producer deletes has to wait for its consumers anyway.
        let is_addition =
            |action| !matches!(action, Action::Delete | Action::Forget | Action::Read);
        let is_read = |export: &str| {
            self.chosen.iter().any(|other| {
                other.config().is_ok_and(|config| config.reads_export(&stack.name, export))
            })
        };
        self.moves.affects(stack)
            || plan
                .changes
                .iter()
                .any(|change| is_addition(change.action) && !stack.is_due_to_skipped_asset(change))
            || plan.outputs.iter().any(|output| is_addition(output.action) && is_read(&output.name))
    }

    /// Fails unless each dependency that was not chosen is deployed and up to date.
    pub(super) fn check_dependencies(&self) -> Result<()> {
        let behind = Vec::from_iter(
            self.stacks
                .iter()
                .filter(|stack| !self.is_chosen(&stack.name))
                .filter(|stack| self.is_behind(stack))
                .map(|stack| &*stack.name),
        );
        if behind.is_empty() {
            return Ok(());
        }
        Err(Error::refused(
            format_args!(
                "the chosen stacks depend on {}, where not all that the program has is deployed",
                behind.join(", ")
            ),
            format_args!(
                "run {}, or pass `--ignore-missing-stack-dependencies`",
                self.deploy_with(&behind)
            ),
        ))
    }

    /// The command that deploys `more` along with the chosen stacks.
    pub(super) fn deploy_with(&self, more: &[&str]) -> String {
        let all = self.context.assembly.stacks().iter().map(|stack| &*stack.name);
        let names = Vec::from_iter(all.filter(|name| more.contains(name) || self.is_chosen(name)));
        self.context.command_line(format_args!("deploy {}", names.join(" ")))
    }
}
