//! Giving a stack that has left the program a configuration, so that it can be destroyed.

use crate::states::Earlier;
use crate::survey::Survey;
use crate::{Error, Result, Stack};
use cdk_project::json::entries;
use cdk_project::record::Entry;
use serde_json::json;
use std::fs;

/// Gives a stack that has left the program a configuration with which it can be destroyed. `None`
/// if it has nothing in this workspace.
pub(super) fn revive<'s, 'a>(
    survey: &'s Survey<'a>,
    name: &str,
) -> Result<Option<(Stack, &'s Earlier<'a>)>> {
    let (context, inventory) = (survey.context, &survey.inventory);
    for earlier in inventory.left().iter().filter(|earlier| earlier.entry.stack == name) {
        let workspace = context.workspace(&earlier.stack);
        let unreadable = |cause| {
            Error::refused(
                format_args!(
                    "the state of stack {name} in {} cannot be read: {cause}",
                    earlier.store.describe(&workspace)
                ),
                format_args!(
                    "make it readable, or if it tracks nothing, run `cargo cdktf state forget \
                     {name}`"
                ),
            )
        };
        let held = inventory.held_in(earlier, &workspace).map_err(unreadable)?;
        let heir = match held {
            Some(state) => survey.stack_sharing(state)?,
            None => inventory.heir(earlier, &workspace)?,
        };
        let renamed = context.assembly.stacks().iter().find(|stack| {
            held.is_some() && stack.intent.former_names.iter().any(|former| former == name)
        });
        if let Some(heir) = heir.or(renamed) {
            return Err(Error::refused(
                format_args!(
                    "stack {name} has left the program, and its resources are those of stack {} \
                     now",
                    heir.name
                ),
                format_args!(
                    "there is nothing to destroy; run {}",
                    context.command_line(format_args!("deploy {}", heir.name))
                ),
            ));
        }
        if let Some(target) = held.and_then(|state| survey.claims(name, state).next()) {
            return Err(Error::refused(
                format_args!(
                    "resources are moving from stack {name} to stack {}, and would be destroyed",
                    target.name
                ),
                format_args!(
                    "first run {}",
                    context.command_line(format_args!("deploy {}", target.name))
                ),
            ));
        }
        if held.is_some() {
            return Ok(Some((with_configuration(survey, earlier)?, earlier)));
        }
    }
    Ok(None)
}

/// The configuration that the stack left behind may never have been deployed, so it is used only
/// where the record cannot take its place.
fn with_configuration(survey: &Survey<'_>, earlier: &Earlier<'_>) -> Result<Stack> {
    let (context, Earlier { stack, entry, store, .. }) = (survey.context, earlier);
    let is_complete = entry.withheld_providers.is_empty();
    let is_its_own = stack
        .backend(context.root())
        .is_ok_and(|backend| Entry::of_backend(&stack.name, &backend).is_same(entry));
    if is_its_own {
        let config = stack.config()?;
        // Provisioners and `prevent_destroy` are in no state, and modules may have their own.
        let has_more = config.text.contains("destroy") || !config.tree["module"].is_null();
        if has_more || !is_complete {
            return Ok(stack.clone());
        }
    }
    if !is_complete {
        let providers = Vec::from_iter(entry.withheld_providers.iter().cloned()).join(", ");
        return Err(Error::refused(
            format_args!(
                "stack {} cannot be destroyed without the settings of its provider {providers}, \
                 which are not recorded because they may hold secrets",
                stack.name
            ),
            format_args!(
                "add `app.stack({:?})` back with only its backend and providers, and run the \
                 command again",
                stack.name
            ),
        ));
    }
    let mut config = json!(entry.config);
    config["//"] = json!({"metadata": {"stackName": stack.name}});
    for (section, blocks) in
        entries(store.encryption()).chain([("terraform", &store.backend.to_block(context.root()))])
    {
        entries(blocks).for_each(|(name, block)| config[section][name] = block.clone());
    }
    config.sort_all_objects();
    let fresh = Stack::named(context.assembly.output_dir(), &stack.name)?;
    context.kept_files(stack).update()?;
    if stack.config_file != fresh.config_file {
        let _ = fs::remove_file(&stack.config_file);
    }
    let _ = fs::remove_file(stack.folder.join(cdk_project::source_map::FILE_NAME));
    cdk_project::files::write_if_changed(&fresh.config_file, format!("{config:#}\n").as_bytes())?;
    Stack::named(context.assembly.output_dir(), &stack.name)
}
