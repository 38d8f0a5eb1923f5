//! A state, or the choice of a workspace, that is no longer where it was.

use super::{Finding, FindingKind, Survey};
use crate::{Result, Stack};
use cdk_engine::State;
use cdk_project::stack_folder::SELECTED_WORKSPACE_FILE;
use std::collections::BTreeSet;
use std::fs;

impl<'a> Survey<'a> {
    pub fn missing_state(&self, stack: &Stack, workspace: &str) -> Result<Option<FindingKind>> {
        let store = self.inventory.store(stack)?;
        let Some(file) = store.local_file(workspace) else { return Ok(None) };
        let noted = self.inventory.notes.deployed(&self.inventory.entry(stack)?).remove(workspace);
        let backup = file.with_added_extension("backup");
        let backup_has_resources = || {
            // One that cannot be understood may have some.
            let has_any = |text: Vec<u8>| {
                State::parse(&text)
                    .map_or(true, |state| state.is_some_and(|state| state.has_resources()))
            };
            fs::read(&backup).is_ok_and(has_any)
        };
        let is_missing = match self.inventory.state(stack)? {
            None => noted.is_some() || backup_has_resources(),
            // The engine has started a new state where the real one belongs.
            Some(state) => {
                !state.was_applied() && noted.is_some_and(|noted| noted != state.lineage)
            }
        };
        let shorten = |path| self.context.assembly.shorten(path);
        Ok(is_missing.then(|| FindingKind::MissingState {
            file: shorten(&file),
            backup: backup_has_resources().then(|| shorten(&backup)),
        }))
    }

    /// Selects in the new folder of a renamed stack the workspace that its old folder has selected.
    pub(super) fn carry_selections(&self) -> Result<()> {
        let context = self.context;
        for left in self.inventory.left() {
            let Some(selected) = context.selected_workspace(&left.stack) else { continue };
            let mut stacks = context.assembly.stacks().iter();
            let renamed =
                stacks.find(|stack| stack.intent.former_names.contains(&left.entry.stack));
            let successor = renamed.or(self.inventory.heir(left, &selected)?);
            if let Some(stack) = successor.filter(|stack| {
                context.initialized_backend(stack).is_none()
                    && context.selected_workspace(stack).is_none()
            }) {
                let file = context.data_dir(stack).join(SELECTED_WORKSPACE_FILE);
                cdk_project::files::write_if_changed(&file, selected.as_bytes())?;
            }
        }
        Ok(())
    }

    pub(super) fn has_chosen_workspace(&self, stack: &Stack) -> bool {
        self.context.chosen_workspace().is_some()
            || self.context.selected_workspace(stack).is_some()
    }

    pub(super) fn lost_selection(&self, stack: &Stack) -> Result<Option<Finding>> {
        if self.has_chosen_workspace(stack) {
            return Ok(None);
        }
        let (entry, store) = (self.inventory.entry(stack)?, self.inventory.store(stack)?);
        let mut suspects = BTreeSet::from_iter(entry.selected_workspace.clone());
        for left in self.inventory.left() {
            if let Some(selected) = &left.entry.selected_workspace
                && self.inventory.heir(left, selected)?.is_some_and(|heir| heir.name == stack.name)
            {
                suspects.insert(selected.clone());
            }
        }
        if store.backend.is_local() && !stack.intent.is_one_of_many {
            // These were deployed by plain Terraform, most likely after `workspace select`.
            let noted = self.inventory.notes.deployed(&entry);
            suspects.extend(
                store.workspaces()?.into_iter().skip(1).filter(|name| !noted.contains_key(name)),
            );
        }
        if suspects.is_empty()
            || self.inventory.state(stack)?.is_some_and(|state| state.was_applied())
        {
            return Ok(None);
        }
        for workspace in suspects {
            if store.read(&workspace)?.is_some_and(|state| state.has_resources()) {
                return Ok(Some(Finding {
                    stack: stack.name.clone(),
                    workspace,
                    kind: FindingKind::LostSelection,
                }));
            }
        }
        Ok(None)
    }
}
