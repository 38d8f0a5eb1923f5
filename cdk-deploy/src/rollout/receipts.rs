//! Moves between stacks that a state remembers, and the program does not.

use cdk_project::cross_stack::RECEIPT_PREFIX;
use serde_json::{Value, json};

use super::Rollout;
use super::forecast::Forecast;
use crate::sources::split_block;
use crate::states::transfer::Receipt;
use crate::{Error, Result, Stack};

impl Rollout<'_, '_> {
    /// Fails if `stack` creates anew what has moved from it to a stack that this version of the
    /// program does not have, as after the commit of the move is reverted.
    pub(super) fn check_not_moved_out(&self, stack: &Stack) -> Result<()> {
        let forecast = self.forecast(&stack.name);
        let saved = forecast.as_deref().and_then(Forecast::plan);
        let Some(saved) = saved.filter(|_| !self.context.options.ignore_stray_state) else {
            return Ok(());
        };
        let changes = || saved.document["resource_changes"].as_array().into_iter().flatten();
        let address = |change: &Value| change["address"].as_str().unwrap_or_default().to_owned();
        let receipts =
            changes().filter(|change| address(change).contains(RECEIPT_PREFIX)).filter_map(
                |change| serde_json::from_str(change["change"]["before"]["id"].as_str()?).ok(),
            );
        for Receipt { from_stack, to_stack, blocks } in receipts {
            // The objects of a stack in the program are compared with the plan itself.
            let is_target = |other: &Stack| {
                other.name == to_stack || other.intent.former_names.contains(&to_stack)
            };
            if from_stack != stack.name || self.context.assembly.stacks().iter().any(is_target) {
                continue;
            }
            let mut created = changes()
                .filter(|change| change["change"]["actions"] == json!(["create"]))
                .map(address);
            if let Some(again) =
                created.find(|address| blocks.iter().any(|block| block == split_block(address).0))
            {
                return Err(Error::refused(
                    format_args!(
                        "{again} has moved from stack {from_stack} to stack {to_stack}, and would \
                         be created a second time"
                    ),
                    format_args!(
                        "to move it back, start from the version of the program that moved it, and \
                         use `Former::stack({to_stack:?}, …)`\nif a new one is wanted, pass \
                         `--ignore-stray-state`"
                    ),
                ));
            }
        }
        Ok(())
    }
}
