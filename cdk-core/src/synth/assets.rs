//! Which assets a stack's folder holds.

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use cdk_project::files::real_path;

use super::program::Program;
use super::stack::StackFiles;
use crate::asset::AssetData;
use crate::error::Problem;
use crate::settings::Settings;

/// The assets that were added to `stack` and those that it `uses`, each once.
pub(super) fn of_stack(
    program: &Program<'_>,
    stack: u32,
    uses: Vec<Rc<AssetData>>,
) -> Vec<Rc<AssetData>> {
    let mut by_folder = BTreeMap::new();
    for asset in program.tree.stacks[stack as usize].assets.iter().chain(&uses) {
        // Some systems ignore case in the names of folders.
        let first =
            by_folder.entry(asset.folder.to_ascii_lowercase()).or_insert_with(|| asset.clone());
        if (&first.folder, &first.digest) != (&asset.folder, &asset.digest) {
            let (folder, other) = (&asset.folder, &first.construct_path);
            let cause = format!(
                "two assets would be copied to `{folder}`; the other is {other} ({})",
                first.at
            );
            program.report_at(
                &asset.construct_path,
                asset.at,
                Problem::new(cause, "give one of them another id"),
            );
        }
    }
    by_folder.into_values().collect()
}

/// Reports each asset that holds local state. Only state under its usual names is left out when a
/// source is read.
pub(super) fn refuse_state(program: &Program<'_>, settings: &Settings, stacks: &[StackFiles]) {
    if stacks.iter().all(|stack| stack.assets.is_empty()) {
        return;
    }
    let mut states = HashSet::new();
    for StackFiles { entry, .. } in stacks {
        let Some(state) = &entry.local_state else { continue };
        let folder = settings.output_dir.join(&entry.working_directory);
        states.extend(
            ["", ".backup"]
                .map(|suffix| real_path(&folder.join(format!("{}{suffix}", state.path)))),
        );
    }
    for asset in stacks.iter().flat_map(|stack| &stack.assets) {
        if let Some(state) = asset.sources().find(|source| states.contains(*source)) {
            let cause = format!("this asset holds {}, which is Terraform's state", state.display());
            program.report_at(
                &asset.construct_path,
                asset.at,
                Problem::new(cause, "leave it out with `exclude`"),
            );
        }
    }
}
