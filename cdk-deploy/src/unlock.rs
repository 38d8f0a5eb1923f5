//! A state's lock that a killed run has left: the advice in the error, and `unlock`.

use std::path::Path;

use cdk_project::state::{Backend, DEFAULT_WORKSPACE};

use crate::context::Context;
use crate::session::{Session, WhenBusy};
use crate::states::Store;
use crate::survey::Survey;
use crate::{Deployer, Error, Result};

/// How the engine's message starts to advise going without a lock.
const ENGINE_ADVICE: [&str; 2] = ["Terraform acquires a", "OpenTofu acquires a"];

impl Deployer<'_> {
    /// Releases the lock `id` on the state of `stack`, which may have left the program. Returns
    /// where that state is.
    ///
    /// The caller must know that the run which took the lock has ended, or two runs may write the
    /// state at once. No finding of the survey stops this, since settling one may need the lock.
    pub fn unlock(&self, stack: &str, id: &str) -> Result<String> {
        Context::run(self, |context| {
            let (live, survey) = (self.assembly.stack(stack), Survey::new(context, &[])?);
            let left = survey.inventory.left().iter().filter(|left| left.entry.stack == stack);
            let mut places = Vec::from_iter(left.map(|left| (&left.stack, &left.store)));
            if let Some(live) = live {
                places.push((live, survey.inventory.store(live)?));
                // A move of the state locks the backend that it leaves as well.
                let earlier = survey.inventory.predecessors(live)?;
                places.extend(earlier.into_iter().map(|earlier| (live, &earlier.store)));
            }
            // A run that is still going on in this folder is most likely the one with the lock.
            let _folder =
                live.map(|live| Session::open(context, live, WhenBusy::Fail)).transpose()?;
            let mut first_error = None;
            for (stack, store) in places {
                match release(store, &context.workspace(stack), id) {
                    Ok(place) => return Ok(place),
                    Err(error) => first_error = first_error.or(Some(error)),
                }
            }
            let fix = "pass its exact name, as the lock's error has it";
            Err(first_error
                .unwrap_or_else(|| Error::refused(format_args!("there is no stack {stack}"), fix)))
        })
    }
}

fn release(store: &Store<'_>, workspace: &str, id: &str) -> Result<String> {
    let place = store.describe(workspace);
    // For `pg`, the engine would report success and release nothing.
    if let Some(holder) = living_holder(&store.backend) {
        let cause = format!("a lock on {place} cannot be left behind: it ends with {holder}");
        return Err(Error::refused(cause, "if the state is locked, wait for that run or stop it"));
    }
    // The engine would create the workspace.
    if store.backend.has_workspaces() {
        let names = store.workspaces()?;
        if !names.iter().any(|name| name == workspace) {
            let fix = format!("pass `--workspace` with one of {}", names.join(", "));
            return Err(Error::refused(format_args!("there is no workspace {workspace}"), fix));
        }
    }
    store.force_unlock(workspace, id).map(|()| place)
}

/// What holds a lock of `backend`, if the lock ends when that does.
fn living_holder(backend: &Backend) -> Option<&'static str> {
    match &*backend.kind {
        "local" => Some("the process that holds it"),
        "pg" => Some("the database connection that holds it"),
        _ => None,
    }
}

/// If the engine's `message` is about a lock on a state of the stack in `folder`, replaces the
/// engine's advice in it with ours.
pub fn advise(
    message: &mut String,
    context: &Context<'_>,
    folder: &Path,
    (backend, workspace): (&Backend, &str),
) {
    let own_advice = ENGINE_ADVICE.iter().find_map(|start| message.find(start));
    let mut stacks = context.assembly.stacks().iter().chain(context.assembly.dropped());
    let stack = stacks.find(|stack| stack.folder == folder);
    let advice = match (living_holder(backend), lock_id(message), stack) {
        (Some(holder), id, _) if id.is_some() || own_advice.is_some() => {
            format!("Another run is using this state. Its lock ends with {holder}, so wait for it.")
        }
        (None, Some(id), Some(stack)) => {
            let is_plain = workspace == DEFAULT_WORKSPACE && context.chosen_workspace().is_none();
            let flag = match is_plain || !backend.has_workspaces() {
                true => String::new(),
                false => format!(" --workspace {workspace}"),
            };
            format!(
                "If the run that took this lock is still going on, wait for it. If it has ended, \
                 run `cargo cdktf unlock {} {id}{flag}`.",
                stack.name
            )
        }
        _ => return,
    };
    *message = format!("{}\n\n{advice}", message[..own_advice.unwrap_or(message.len())].trim_end());
}

/// The id in the engine's description of a lock. Anyone who can write the lock chooses its text, so
/// one that a shell would read as more than a word is no id.
fn lock_id(message: &str) -> Option<&str> {
    let described = || message.split_once("Lock Info:")?.1.trim_start().strip_prefix("ID:");
    let of_hcp = || message.split_once("(lock ID: \"")?.1.split('"').next();
    let id = described().or_else(of_hcp)?.lines().next()?.trim();
    let is_word =
        id.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_/.".contains(letter));
    (is_word && !id.is_empty() && !id.starts_with('-')).then_some(id)
}

#[cfg(test)]
mod tests {
    use super::lock_id;

    #[test]
    fn only_a_plain_word_is_offered_as_a_locks_id() {
        let described =
            |id| format!("Error message: held\nLock Info:\n  ID:        {id}\n  Path: a");
        assert_eq!(lock_id(&described("9db5-90f1")), Some("9db5-90f1"));
        assert_eq!(lock_id("workspace already locked (lock ID: \"acme/web\")"), Some("acme/web"));
        for odd in ["", "a; echo b", "$(a)", "--app=a"] {
            assert_eq!(lock_id(&described(odd)), None);
        }
    }
}
