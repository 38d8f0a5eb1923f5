//! The checks of a stack's folder, workspace and backend that need no state.

use std::collections::HashMap;
use std::fs;

use cdk_project::files::real_path;
use cdk_project::stack_folder::{is_read_by_engine, is_synthesized};
use cdk_project::state::DEFAULT_WORKSPACE;

use super::FindingKind;
use crate::context::Context;
use crate::states::Inventory;
use crate::{Error, Result, Stack};

/// A data folder remembers one backend, which a second stack would take for its own.
pub fn check_data_dirs(context: &Context<'_>) -> Result<()> {
    let mut owners = HashMap::new();
    for stack in context.assembly.stacks().iter().chain(context.assembly.dropped()) {
        if let Some(other) = owners.insert(real_path(&context.data_dir(stack)), &stack.name) {
            return Err(Error::refused(
                format_args!(
                    "stacks {other} and {} have one data folder, so each would take the other's \
                     state for its own",
                    stack.name
                ),
                "unset TF_DATA_DIR, or make it a plain name, which gives a folder inside each \
                 stack's",
            ));
        }
    }
    Ok(())
}

pub(super) fn check_workspace_name(
    context: &Context<'_>,
    inventory: &Inventory<'_>,
    stack: &Stack,
) -> Result<()> {
    // An empty name is a shell variable that nobody set. The engine joins `..` to a path, which all
    // stacks share.
    let name = context.workspace(stack);
    if name.chars().all(|letter| letter == '.') || name.contains(['/', '\\']) {
        let fix = "use letters, digits, `-` and `_`, or `default`";
        return Err(Error::refused(format_args!("{name:?} cannot name a workspace"), fix));
    }
    let store = inventory.store(stack)?;
    let existing = if store.backend.is_local() { store.workspaces()? } else { Vec::new() };
    match existing.iter().skip(1).find(|other| other.eq_ignore_ascii_case(&name)) {
        Some(other) if !existing.contains(&name) => Err(Error::refused(
            format_args!(
                "the workspaces {name} and {other} differ only in case, so on some systems they \
                 would share a state"
            ),
            format_args!("use {other}, or another name"),
        )),
        _ => Ok(()),
    }
}

/// Synthesis has checked the default workspace of a Rust app. In HCP Terraform another workspace
/// can be one state for several stacks, whatever their tags.
pub(super) fn check_distinct_states(
    context: &Context<'_>,
    inventory: &Inventory<'_>,
    chosen: &[&Stack],
) -> Result<()> {
    let mut owners = HashMap::new();
    // With `-backend-config`, only `init` tells where a state is.
    for stack in chosen.iter().filter(|_| !context.has_backend_flags()) {
        let (store, workspace) = (inventory.store(stack)?, context.workspace(stack));
        let identity = store.backend.identity(context.root(), store.key(&workspace));
        if let Some(other) = owners.insert(identity, &stack.name) {
            return Err(Error::refused(
                format_args!(
                    "stacks {other} and {} would share the state of the workspace {workspace}, in \
                     {}",
                    stack.name,
                    store.describe(&workspace)
                ),
                format_args!(
                    "give each backend its own `{}`, or run one stack at a time with a workspace \
                     of its own",
                    store.backend.distinguishing_setting()
                ),
            ));
        }
    }
    Ok(())
}

/// Synthesis compares the settings in the program, but `-backend-config` overrides those. So this
/// compares the backend that `init` has just chosen with those of the other stacks' folders.
pub fn check_initialized_backend(context: &Context<'_>, stack: &Stack) -> Result<()> {
    let identity = |stack| {
        Some(context.initialized_backend(stack)?.identity(context.root(), DEFAULT_WORKSPACE))
    };
    let Some(own) = identity(stack).filter(|_| context.has_backend_flags()) else { return Ok(()) };
    let mut others = context.assembly.stacks().iter().filter(|other| other.name != stack.name);
    match others.find(|other| identity(other).as_ref() == Some(&own)) {
        Some(other) => Err(Error::refused(
            format_args!(
                "`-backend-config` gives stacks {} and {} the same state, so each would destroy \
                 the other's resources",
                stack.name, other.name
            ),
            "TF_CLI_ARGS_init reaches every stack: leave the setting that tells them apart to the \
             program",
        )),
        None => Ok(()),
    }
}

/// Git ignores a stack's folder, so no review has seen such a file and no other checkout has it.
pub(super) fn extra_configuration(context: &Context<'_>, stack: &Stack) -> Option<FindingKind> {
    let is_extra = |name: &String| {
        is_read_by_engine(name)
            && !is_synthesized(name)
            && !stack.intent.copied_configuration.contains(name)
    };
    let names = fs::read_dir(&stack.folder)
        .ok()?
        .flatten()
        .map(|file| file.file_name().to_string_lossy().into_owned());
    let files = names
        .filter(is_extra)
        .map(|name| stack.folder.join(name))
        .filter(|file| *file != stack.config_file && file.is_file());
    let mut files = Vec::from_iter(files.map(|file| context.assembly.shorten(&file)));
    files.sort();
    (!files.is_empty() && !context.options.allow_extra_configuration)
        .then_some(FindingKind::ExtraConfiguration { files })
}
