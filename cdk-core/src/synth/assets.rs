//! Which assets a stack's folder holds.

use std::collections::HashSet;
use std::rc::Rc;

use cdk_project::Problem;
use cdk_project::assets::Skipped;
use cdk_project::files::real_path;
use cdk_project::ordered::SmallMap;

use super::assembly::StackFiles;
use super::copied_attributes::copies_of;
use super::graph::{Foreign, crossing_part};
use super::program::Program;
use crate::asset_files::data::{Absence, AssetData};
use crate::model::element::ElementData;
use crate::model::ids::StackId;
use crate::model::term::{Kind, Term};
use crate::settings::Settings;

/// The assets whose paths may be in `values` of other stacks. A path is the same in every stack's
/// folder, so with a copy the reader finds the files.
pub(super) fn in_foreign_values<'a>(
    program: &Program<'_>,
    values: impl Iterator<Item = Foreign<'a>>,
) -> Vec<Rc<AssetData>> {
    let tree = program.tree;
    if tree.stacks.iter().all(|stack| stack.assets.is_empty()) {
        return Vec::new();
    }
    let given = |(element, attribute): Foreign<'_>| {
        let (data, mut terms) = (tree.element(element), Vec::new());
        let attribute = attribute.map(|name| argument_behind(data, name));
        data.body.for_each_argument(&mut Vec::new(), &mut |names, term, _| {
            terms.extend(attribute.is_none_or(|name| name == names[0]).then_some(term));
        });
        terms
    };
    let mut pending = Vec::from_iter(values.flat_map(given));
    let (mut assets, mut seen) = (Vec::new(), HashSet::new());
    while let Some(term) = pending.pop() {
        let Term::Node(node) = term else { continue };
        if term.is_constant() || !seen.insert(Rc::as_ptr(node)) {
            continue;
        }
        match (&node.kind, crossing_part(program, node)) {
            (_, Some(value)) => pending.extend(given(value)),
            (Kind::Asset(asset), _) => assets.push(asset.clone()),
            // What a file function returns is no path.
            (Kind::Call(call), _) if call.reads_file() => {}
            (kind, _) => kind.for_each_child(&mut |operand, _| pending.push(operand)),
        }
    }
    assets
}

/// The argument whose value the attribute `name` has, if any has.
fn argument_behind<'a>(data: &ElementData, name: &'a str) -> &'a str {
    copies_of(data).into_iter().find(|copy| copy.to == name).map_or(name, |copy| copy.from)
}

/// The assets that were added to `stack` and those that it `uses`, each once.
pub(super) fn of_stack(
    program: &Program<'_>,
    stack: StackId,
    uses: Vec<Rc<AssetData>>,
) -> Vec<Rc<AssetData>> {
    let mut by_folder = SmallMap::default();
    for asset in program.tree.stacks[stack].assets.iter().chain(&uses) {
        let asset = &asset.current();
        // Some systems ignore case in the names of folders.
        let first =
            by_folder.get_or_insert_with(asset.folder.to_ascii_lowercase(), || asset.clone());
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
    by_folder.into_entries().into_iter().map(|(_, asset)| asset).collect()
}

/// Those of the `assets` of `stack` that were not made. If the stack needs one, that is a fault.
pub(super) fn skipped(
    program: &Program<'_>,
    stack: StackId,
    assets: &[Rc<AssetData>],
) -> Vec<Skipped> {
    let (needs, data) = (&program.tree.scanner.needs, &program.tree.stacks[stack]);
    let mut skipped = Vec::new();
    for asset in assets {
        let is_own = || data.assets.iter().any(|own| Rc::ptr_eq(own, asset));
        let problem = match &asset.absence {
            None => continue,
            Some(_) if !needs.covers(&data.name) => None,
            Some(Absence::NoSource(problem)) => Some(problem.clone()),
            // Its own stack's build is not asked for, or has been reported as failed.
            Some(Absence::Unbuilt { .. }) if !needs.builds || is_own() => None,
            Some(Absence::Unbuilt { .. }) if !program.tree.faults.is_empty() => None,
            Some(Absence::Unbuilt { .. }) => Some(Problem::new(
                format!("the stack {} uses this asset, which its own stack builds", data.name),
                "choose both stacks, or add the asset to the one that uses it",
            )),
        };
        problem.into_iter().for_each(|it| program.report_at(&asset.construct_path, asset.at, it));
        let (construct_path, path) = (asset.construct_path.clone(), asset.path.clone());
        skipped.push(Skipped { construct_path, path });
    }
    skipped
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
