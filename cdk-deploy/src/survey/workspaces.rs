//! Refusing a workspace that was never deployed, where a mistyped name would pass for success.

use std::collections::BTreeSet;

use cdk_project::state::DEFAULT_WORKSPACE;

use super::Survey;

use crate::{Error, Result, Stack};

impl<'a> Survey<'a> {
    /// Fails if none of `stacks` was ever applied in this run's workspace. The default workspace
    /// always exists, so it fails only to `destroy`, and only while another has resources.
    pub fn check_workspace_exists(&self, stacks: &[&Stack], is_for_destroy: bool) -> Result<()> {
        let Some(workspace) = stacks.first().map(|stack| self.context.workspace(stack)) else {
            return Ok(());
        };
        let mut in_use = BTreeSet::new();
        let mut has_others = false;
        for stack in stacks {
            let store = self.inventory.store(stack)?;
            let is_default = store.key(&self.context.workspace(stack)) == DEFAULT_WORKSPACE;
            if is_default && !is_for_destroy
                || self.inventory.state(stack)?.is_some_and(|state| state.was_applied())
            {
                return Ok(());
            }
            has_others |= !is_default;
        }
        for stack in stacks {
            let store = self.inventory.store(stack)?;
            for name in store.workspaces()? {
                in_use.extend(
                    store
                        .read_existing(&name)?
                        .is_some_and(|state| state.has_resources())
                        .then_some(name),
                );
            }
        }
        if has_others || !in_use.is_empty() {
            Err(never_deployed(&workspace, in_use))
        } else {
            Ok(())
        }
    }

    /// The same for stacks that have left the program and have nothing in this run's workspace.
    pub fn check_left_workspace(&self, names: &[&str]) -> Result<()> {
        let mut in_use = BTreeSet::new();
        let mut workspace = String::new();
        for left in self.inventory.left().iter().filter(|left| names.contains(&&*left.entry.stack))
        {
            workspace = self.context.workspace(&left.stack);
            if left.store.read(&workspace)?.is_some_and(|state| state.was_applied()) {
                return Ok(());
            }
            let holdings = self.inventory.holdings(left).into_iter().flatten();
            in_use.extend(
                holdings.filter(|(_, state)| state.has_resources()).map(|(name, _)| name.clone()),
            );
        }
        if in_use.is_empty() { Ok(()) } else { Err(never_deployed(&workspace, in_use)) }
    }
}

fn never_deployed(workspace: &str, in_use: BTreeSet<String>) -> Error {
    let fix = match Vec::from_iter(in_use).join(", ") {
        none if none.is_empty() => "no workspace of these stacks has resources".to_owned(),
        names => format!("pass `--workspace` with one of those that have resources: {names}"),
    };
    Error::refused(format_args!("nothing is deployed in the workspace {workspace}"), fix)
}
