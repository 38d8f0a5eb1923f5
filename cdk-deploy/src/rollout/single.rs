//! Taking hold of stacks whose states are used as they are, with nothing moved first.

use std::sync::Arc;

use cdk_engine::State;

use super::Rollout;
use crate::session::Session;
use crate::states::migration::MOVED_NOTE;
use crate::survey::Survey;
use crate::{Error, Result, Stack};

/// Obeys the survey of `stacks`, and runs `job` on one after the other.
pub fn with_each_session<'a, T>(
    survey: &Survey<'a>,
    stacks: &[&'a Stack],
    mut job: impl FnMut(&Session<'a>) -> Result<T>,
) -> Result<Vec<T>> {
    let rollout = Rollout::start(survey, stacks, &[])?;
    let run = |stack: &&Stack| {
        rollout.check_state_is_in_place(stack)?;
        rollout.with_session(stack, &mut job)
    };
    stacks.iter().map(run).collect()
}

/// The state of `stack`, unless it is only a note that the real one has moved.
pub fn present_state(survey: &Survey<'_>, stack: &Stack) -> Result<Option<Arc<State>>> {
    let state = survey.inventory.state(stack)?;
    if let Some(state) = &state {
        survey.check_not_moved_away(stack, &state.output(MOVED_NOTE)["value"])?;
    }
    Ok(state)
}

impl Rollout<'_, '_> {
    /// Fails while the backend that the program names does not have the stack's state.
    pub(super) fn check_state_is_in_place(&self, stack: &Stack) -> Result<()> {
        self.survey_late(stack)?;
        if !self.moves.is_migrating(stack) {
            return Ok(());
        }
        let deploy = self.context.command_line(format_args!("deploy {}", stack.name));
        Err(Error::refused(
            format_args!("the state of stack {} has not moved to its backend yet", stack.name),
            format_args!("run {deploy} first"),
        ))
    }
}
