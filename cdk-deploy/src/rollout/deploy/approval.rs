//! Who approves a plan, and when a later plan of the same stack needs approval again.

use super::{Deployment, check_renames};
use crate::plan::StackReview;
use crate::rollout::forecast::Forecast;
use crate::session::SavedPlan;
use crate::{Error, Event, Plan, Result, Review, Stack};

/// Who decides whether a plan is applied.
#[derive(Clone, Copy)]
pub enum Approval<'r> {
    Ask(&'r (dyn Fn(&Plan) -> bool + Sync)),
    Reviewed(&'r Review),
}

impl<'a> Deployment<'_, '_, 'a> {
    /// Fails, before anything has changed, unless a saved review covers every first plan.
    pub(super) fn check_review(&self) -> Result<()> {
        let Approval::Reviewed(review) = self.approval else { return Ok(()) };
        for stack in &self.rollout.chosen {
            let Some(reviewed) = review.stacks.get(&stack.name) else {
                return Err(unreviewed(stack, &["the whole stack".into()]));
            };
            let forecast = self.rollout.forecast(&stack.name);
            let Some(saved) = forecast.as_deref().and_then(Forecast::plan) else {
                return Err(unreviewed(
                    stack,
                    &["it can no longer be planned before the others are deployed".into()],
                ));
            };
            let now = self.rollout.review(stack, saved)?;
            let mut lines = self.beyond(stack, reviewed, saved)?;
            lines.extend(
                now.state_moves.into_iter().filter(|line| !reviewed.state_moves.contains(line)),
            );
            lines.extend(
                (now.state != reviewed.state).then(|| {
                    format!("the state is in {}, and was in {}", now.state, reviewed.state)
                }),
            );
            if !lines.is_empty() {
                return Err(unreviewed(stack, &lines));
            }
        }
        Ok(())
    }

    pub(super) fn approve_part(&self, stack: &'a Stack, part: &SavedPlan) -> Result<()> {
        check_renames(&part.plan)?;
        self.approve(stack, part, || Ok(part.plan.clone()), true)
    }

    /// Has `saved` approved, unless it stays within a plan that was. `shown` gives what people see,
    /// and `has_more_parts` says whether later plans will be compared with this one.
    pub(super) fn approve(
        &self,
        stack: &'a Stack,
        saved: &SavedPlan,
        shown: impl FnOnce() -> Result<Plan>,
        has_more_parts: bool,
    ) -> Result<()> {
        if let Approval::Reviewed(review) = self.approval {
            let lines = self.beyond(stack, &review.stacks[&stack.name], saved)?;
            if !lines.is_empty() {
                return Err(unreviewed(stack, &lines));
            }
        }
        let earlier =
            self.progress_of(stack).approved.as_ref().and_then(|(_, review)| review.clone());
        if earlier
            .map(|review| self.beyond(stack, &review, saved))
            .transpose()?
            .is_some_and(|lines| lines.is_empty())
        {
            return Ok(());
        }
        let plan = shown()?;
        self.ask(stack, &plan)?;
        let review = has_more_parts.then(|| self.rollout.review(stack, saved)).transpose()?;
        self.progress_of(stack).approved = Some((plan, review));
        Ok(())
    }

    pub(super) fn ask(&self, stack: &Stack, plan: &Plan) -> Result<()> {
        let context = self.rollout.context;
        context.emit(stack, Event::Planned(plan));
        match self.approval {
            Approval::Ask(approve) if plan.has_changes && !approve(plan) => {
                context.check_interrupt().and(Err(Error::Declined))
            }
            _ => Ok(()),
        }
    }

    fn beyond(
        &self,
        stack: &Stack,
        review: &StackReview,
        saved: &SavedPlan,
    ) -> Result<Vec<String>> {
        self.rollout.with_session(stack, |session| {
            Ok(session.with_plan_context(|context| review.unreviewed(&saved.document, context)))
        })
    }
}

fn unreviewed(stack: &Stack, lines: &[String]) -> Error {
    Error::refused(
        format_args!(
            "stack {} has changes that were not reviewed:\n  {}",
            stack.name,
            lines.join("\n  ")
        ),
        "make a new plan with `cargo cdktf diff --save-plan FILE`, and review that",
    )
}
