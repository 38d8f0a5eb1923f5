//! Moving a stack's states to another backend.
//!
//! A state is first saved in its new place and read back, and only then emptied in its old one. So
//! a run that is killed leaves a copy and never a gap, and the next run finishes the move.

use std::fs;

use cdk_engine::State;
use cdk_project::state::DEFAULT_WORKSPACE;

use super::{Earlier, Inventory, free_name, holds_anything};
use crate::context::{Context, lock};
use crate::{Error, Event, Result, Stack};

/// The one output of a state that has moved, which says where to. It stops an older checkout, whose
/// program still names the old place, from creating everything again.
pub const MOVED_NOTE: &str = "cdktf-state-moved-to";

/// How a state in an earlier backend relates to the one that the stack has now.
#[derive(Clone, Copy, PartialEq)]
pub enum Relation {
    /// The present state holds nothing.
    NotCopied,
    /// The present state has all that the earlier one has.
    Copied,
    /// They cannot be told apart, so both backends may well lead to the same state.
    Identical,
    /// Each tracks objects of its own.
    Different,
}

pub fn relate(earlier: &State, present: Option<&State>) -> Relation {
    let Some(present) = present.filter(|present| holds_anything(present)) else {
        return Relation::NotCopied;
    };
    if !present.covers(earlier) {
        return Relation::Different;
    }
    let is_identical = (&earlier.lineage, earlier.serial) == (&present.lineage, present.serial);
    if is_identical { Relation::Identical } else { Relation::Copied }
}

/// Moves the state of every workspace from `earlier` to the backend that `stack` has now.
pub fn migrate<'a>(
    context: &Context<'a>,
    inventory: &Inventory<'a>,
    stack: &Stack,
    earlier: &Earlier<'a>,
) -> Result<()> {
    let target = inventory.store(stack)?;
    let log = |text: String| context.emit(stack, Event::Log { text: &text });
    let holdings = inventory.holdings(earlier).map_err(|cause| Error::refused(cause, ""))?;
    for workspace in holdings.keys() {
        context.check_interrupt()?;
        // Both are read anew, since an approval may have taken a while.
        let Some(state) = earlier.store.read_existing(workspace)? else { continue };
        let (from, to) = (earlier.store.describe(workspace), target.describe(workspace));
        let mut present = target.read(workspace)?;
        if relate(&state, present.as_ref()) == Relation::NotCopied {
            target.replace(workspace, present.as_ref(), state.clone())?;
            present = target.read(workspace)?;
        }
        match relate(&state, present.as_ref()) {
            Relation::Copied => {}
            Relation::Identical => continue,
            Relation::NotCopied | Relation::Different => {
                let cause =
                    format!("{to} does not hold the state from {from}, which was left as it is");
                return Err(Error::refused(cause, "run the command again"));
            }
        }
        if let Some(file) = earlier.store.local_file(workspace) {
            let kept = free_name(&file, "migrated");
            // The copy gets the mode of the original.
            crate::private::restrict(&file);
            fs::copy(&file, &kept).map_err(cdk_project::Error::io("write", &kept))?;
            log(format!(
                "the former state is kept as {}",
                context.assembly.shorten(&kept).display()
            ));
        }
        let mut note = state.clone();
        note.replace_with_note(MOVED_NOTE, &target.describe(DEFAULT_WORKSPACE));
        earlier.store.replace(workspace, Some(&state), note)?;
        if let Some(moved) = present.filter(State::has_resources) {
            inventory.notes.set_deployed(
                &inventory.entry(stack)?,
                workspace,
                Some(&moved.lineage),
            )?;
        }
        log(format!("moved the state from {from} to {to}"));
    }
    inventory.state_has_changed(stack)?;
    take_over(context, inventory, stack, earlier)?;
    inventory.retire(earlier)?.into_iter().for_each(log);
    Ok(())
}

/// Gives `stack` what else belongs to the state that it has from `earlier`: its history, and the
/// files that its resources wrote.
pub fn take_over<'a>(
    context: &Context<'a>,
    inventory: &Inventory<'a>,
    stack: &Stack,
    earlier: &Earlier<'a>,
) -> Result<()> {
    let mut entry = inventory.entry(stack)?;
    entry.dependencies.extend(earlier.entry.dependencies.iter().cloned());
    entry.former_names.extend(earlier.entry.former_names.iter().cloned());
    entry.selected_workspace =
        entry.selected_workspace.or(earlier.entry.selected_workspace.clone());
    if earlier.has_left {
        entry.former_names.insert(earlier.entry.stack.clone());
        context.kept_files(stack).take_over(&context.kept_files(&earlier.stack))?;
    }
    if !stack.intent.is_one_of_many {
        lock(&inventory.notes.record).put(entry)?;
    }
    Ok(())
}
