//! Which assets a stack's folder holds.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::program::Program;
use crate::asset::AssetData;
use crate::error::Problem;

/// The assets that were added to `stack` and those that it `uses`, each once.
pub(super) fn of_stack(program: &Program<'_>, stack: u32, uses: Vec<Rc<AssetData>>) -> Vec<Rc<AssetData>> {
    let mut by_folder = BTreeMap::new();
    for asset in program.tree.stacks[stack as usize].assets.iter().chain(&uses) {
        // Some systems ignore case in the names of folders.
        let first = by_folder.entry(asset.folder.to_ascii_lowercase()).or_insert_with(|| asset.clone());
        if (&first.folder, &first.digest) != (&asset.folder, &asset.digest) {
            let (folder, other) = (&asset.folder, &first.construct_path);
            let cause = format!("two assets would be copied to `{folder}`; the other is {other} ({})", first.at);
            program.report_at(&asset.construct_path, asset.at, Problem::new(cause, "give one of them another id"));
        }
    }
    by_folder.into_values().collect()
}
