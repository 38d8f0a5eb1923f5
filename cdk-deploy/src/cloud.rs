//! What is special about a stack with a `cloud` block: its workspace, and its upload.
//!
//! HCP Terraform may run such a stack on its own machines, which get only what is uploaded. The
//! engine's side of this is in `session/remote_run.rs`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use cdk_project::files::real_path;
use cdk_project::stack_folder::SELECTED_WORKSPACE_FILE;
use cdk_project::state::DEFAULT_WORKSPACE;
use serde_json::{Value, json};

use crate::context::Context;
use crate::states::Store;
use crate::{Error, Result, Stack};

/// Refuses a workspace that the stack's `cloud` block does not allow. The engine would stop at a
/// prompt, or choose one without telling us.
pub fn check_workspace(context: &Context<'_>, store: &Store<'_>, stack: &Stack) -> Result<()> {
    if store.backend.kind != "cloud" {
        return Ok(());
    }
    let workspace = context.chosen_workspace().unwrap_or_else(|| context.workspace_name(stack));
    let name = &stack.name;
    match store.backend.fixed_workspace() {
        Some(fixed) if fixed == workspace => Ok(()),
        Some(fixed) => Err(Error::refused(
            format_args!(
                "the `cloud` block of stack {name} names the workspace {fixed}, so it cannot run \
                 in {workspace}"
            ),
            "leave out `--workspace` and TF_WORKSPACE\n\
             or give that block `tags` in place of the `name`, to choose among several workspaces",
        )),
        None if workspace == DEFAULT_WORKSPACE => Err(Error::refused(
            format_args!("the `cloud` block of stack {name} does not say which workspace to use"),
            "choose one with `--workspace NAME`, or give that block's `workspaces` a `name`",
        )),
        None => {
            let exists = match store.workspaces() {
                Ok(names) => names.contains(&workspace),
                Err(error) if error.to_string().contains("Invalid workspace selection") => false,
                Err(error) => return Err(error),
            };
            if exists {
                return Ok(());
            }
            Err(Error::refused(
                format_args!(
                    "HCP Terraform has no workspace {workspace} with the tags of stack {name}"
                ),
                "check the name, or create the workspace there and give it those tags",
            ))
        }
    }
}

/// Undoes the selection that `init` made for a block that names its workspace. The stack's next
/// backend would take it for a workspace of its own, and start from an empty state.
pub fn forget_named_workspace(context: &Context<'_>, stack: &Stack) -> Result<()> {
    let file = context.data_dir(stack).join(SELECTED_WORKSPACE_FILE);
    if file.exists() && context.selected_workspace(stack).is_none() {
        std::fs::remove_file(&file).map_err(cdk_project::Error::io("delete", &file))?;
    }
    Ok(())
}

/// In the engine's `memory` of a backend, `tags` is a value together with its type, because it may
/// be a list or a map. This leaves the value, as it is in a configuration.
pub fn unwrap_remembered_tags(memory: &mut Value) {
    if let Some(tags) = memory.pointer_mut("/backend/config/workspaces/tags")
        && let Some(value) = tags.get_mut("value")
    {
        *tags = value.take();
    }
}

/// The existing files and folders outside `folder` that its configuration names by relative paths.
pub fn paths_outside(config: &Value, folder: &Path) -> BTreeSet<PathBuf> {
    let (folder, mut found, mut pending) = (real_path(folder), BTreeSet::new(), vec![config]);
    while let Some(value) = pending.pop() {
        match value {
            Value::String(text) => found.extend(paths_in(text, &folder)),
            Value::Array(items) => pending.extend(items),
            Value::Object(entries) => {
                pending.extend(entries.iter().filter(|(key, _)| *key != "//").map(|(_, item)| item))
            }
            _ => {}
        }
    }
    found.retain(|path| !path.starts_with(&folder));
    found
}

/// The existing paths that start with `../` in a string, which may be a template or a command.
fn paths_in<'a>(text: &'a str, folder: &'a Path) -> impl Iterator<Item = PathBuf> + 'a {
    let starts_a_path = |start: &usize| {
        let before = &text[..*start];
        before.is_empty() || before.ends_with(['"', '\'', ' ', '\n', '=']) || before.ends_with("}/")
    };
    let starts = text.match_indices("../").map(|(start, _)| start).filter(starts_a_path);
    starts.filter_map(move |start| {
        let literal = text[start..].split(['"', '\'', '\n']).next()?;
        // If the end of the path is computed, its folder stands for it.
        let literal = match literal.split_once("${") {
            Some((known, _)) => known.rsplit_once('/')?.0,
            None => literal,
        };
        let candidates = [literal, literal.split(' ').next()?].map(|path| folder.join(path));
        candidates.iter().find(|path| path.exists()).map(|path| real_path(path))
    })
}

/// Whether the engine's `printed` text says that it uploaded a folder that holds all of `paths`.
/// It names the folder, on a line of its own, only if the workspace has a working directory.
pub fn was_uploaded(printed: &str, paths: &BTreeSet<PathBuf>) -> bool {
    let mut lines = printed.lines().skip_while(|line| !line.ends_with("remote workspace expects:"));
    lines.nth(1).is_some_and(|folder| {
        let folder = real_path(folder.trim().as_ref());
        paths.iter().all(|path| path.starts_with(&folder))
    })
}

/// The content of a plan file that refers to a remote run. The engine shows the plan behind it.
pub fn plan_file(hostname: &str, run_id: &str) -> String {
    json!({"remote_plan_format": 1, "hostname": hostname, "run_id": run_id}).to_string()
}

/// The plan file for the run whose link, `https://HOST/app/ORGANIZATION/WORKSPACE/runs/ID`, is in
/// `printed`. The engine gives the id of an unsaved run in no other way.
pub fn plan_file_of_linked_run(printed: &str) -> Option<String> {
    printed.lines().find_map(|line| {
        match line.trim().strip_prefix("https://")?.split('/').collect::<Vec<_>>()[..] {
            [hostname, "app", _, _, "runs", id] => Some(plan_file(hostname, id)),
            _ => None,
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_found_wherever_a_string_can_hold_it() {
        let project = tempfile::tempdir().unwrap();
        let root = real_path(project.path());
        for folder in ["out/own", "my files", "scripts"] {
            std::fs::create_dir_all(root.join(folder)).unwrap();
        }
        for (text, expected) in [
            ("../my files", Some("my files")),
            (r#"${fileset("../scripts", "*")}"#, Some("scripts")),
            ("${path.module}/../scripts", Some("scripts")),
            ("../scripts/start-${var.name}.sh", Some("scripts")),
            ("ls ../scripts -l", Some("scripts")),
            ("../out/own", None),
            ("../index.html", None),
            ("https://host/a/../scripts", None),
        ] {
            let config = json!({"locals": {"a": [text], "//": "../scripts"}});
            let expected = BTreeSet::from_iter(expected.map(|path| root.join(path)));
            assert_eq!(paths_outside(&config, &root.join("out")), expected, "{text}");
        }
    }
}
