//! The commands that settle a finding: `state restore` and `state forget`.

use std::fs;

use cdk_project::record::Entry;
use cdk_project::state::DEFAULT_WORKSPACE;

use crate::context::lock;
use crate::states::migration::MOVED_NOTE;
use crate::states::{Earlier, rescue, set_aside};
use crate::survey::Survey;
use crate::{Error, Result};

/// Saves each rescued state of the stack `name` in its backend. Returns what was done, as lines.
pub fn restore(survey: &Survey<'_>, name: &str) -> Result<Vec<String>> {
    let (context, inventory, mut done) = (survey.context, &survey.inventory, Vec::new());
    let live = context.assembly.stack(name);
    for unsaved in
        rescue::unsaved(context.root()).into_iter().filter(|unsaved| unsaved.stack == name)
    {
        let left = inventory.left().iter().find(|left| left.entry.stack == name);
        let store = match (live, left) {
            (Some(stack), _) => inventory.store(stack)?,
            (None, Some(left)) => &left.store,
            (None, None) => {
                let cause = format!("it is not known where the state of stack {name} belongs");
                return Err(Error::refused(cause, "add the stack back to the program"));
            }
        };
        rescue::restore(store, &unsaved)?;
        done.push(format!("restored the state in {}", store.describe(&unsaved.workspace)));
    }
    live.map(|stack| inventory.state_has_changed(stack)).transpose()?;
    if done.is_empty() {
        return Err(Error::refused(format_args!("stack {name} has no unsaved state"), ""));
    }
    Ok(done)
}

/// Takes the user's word that the earlier states of the stack `name` no longer matter, and that its
/// present one may start empty. No state is deleted. Returns what was done, as lines.
pub fn forget(survey: &Survey<'_>, name: &str) -> Result<Vec<String>> {
    let (context, inventory, mut done) = (survey.context, &survey.inventory, Vec::new());
    let live = context.assembly.stack(name);
    let former_backends = live.map(|stack| inventory.earlier_backends(stack)).transpose()?;
    let left = inventory.left().iter().filter(|left| left.entry.stack == name);
    for Earlier { entry, store, .. } in left.chain(former_backends.into_iter().flatten()) {
        // The entry stays, so that another checkout's output folder does not bring the state back.
        inventory.notes.remove(entry)?;
        lock(&inventory.notes.record)
            .put(Entry { forgotten: true, ..Entry::of_backend(name, &entry.backend) })?;
        done.push(format!(
            "forgot the state in {}, which stays as it is",
            store.describe(&context.chosen_workspace().unwrap_or(DEFAULT_WORKSPACE.into()))
        ));
    }

    if let Some(stack) = live {
        let (store, workspace) = (inventory.store(stack)?, context.workspace(stack));
        if survey.missing_state(stack, &workspace)?.is_some() {
            inventory.notes.set_deployed(&inventory.entry(stack)?, &workspace, None)?;
            let backup =
                store.local_file(&workspace).map(|file| file.with_added_extension("backup"));
            if let Some(backup) = backup.filter(|backup| fs::exists(backup).unwrap_or(false)) {
                done.push(format!(
                    "kept the backup as {}",
                    context.assembly.shorten(&set_aside(&backup, "forgotten")?).display()
                ));
            }
            done.push(format!("forgot that {} had resources", store.describe(&workspace)));
        } else if let Ok(Some(state)) = inventory.state(stack)
            && !state.output(MOVED_NOTE).is_null()
        {
            store.replace(&workspace, Some(&state), cdk_engine::State::empty(&state.lineage))?;
            done.push(format!("forgot that the state in {} had moved", store.describe(&workspace)));
        }
    }
    if done.is_empty() {
        let cause = format!("there is nothing to forget of a stack named {name}");
        return Err(Error::refused(
            cause,
            "this is for a stack that has left the program, has another backend or has lost its \
             local state",
        ));
    }
    Ok(done)
}
