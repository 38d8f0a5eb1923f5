//! `moved` blocks, from the earlier names of elements and of the scopes around them.

use std::collections::HashMap;
use std::hash::Hash;

use cdk_project::Problem;
use cdk_project::manifest::DEFAULT_STACK;

use super::program::Program;
use crate::address::parse_address;
use crate::error::At;
use crate::logical_id::logical_id;
use crate::model::element::{ElementData, ElementKind};
use crate::model::former::{Former, FormerName};
use crate::model::ids::{ElementId, Id, IdVec, ScopeId, StackId};
use crate::model::tree::StackData;

/// Each earlier name of a scope doubles the addresses that an element in it may have had.
const MAX_FORMER_ADDRESSES: usize = 1024;

pub(super) struct Move {
    pub from: String,
    pub to: String,
    pub element: ElementId,
    pub at: At,
}

type FormerNames<'a> = Vec<(&'a Former, At)>;

/// The earlier names of scopes and of elements, whether given on them or by path.
pub(super) struct EarlierNames<'a> {
    pub of_scopes: HashMap<ScopeId, FormerNames<'a>>,
    pub of_elements: HashMap<ElementId, FormerNames<'a>>,
}

/// A construct path without the stack's name. An earlier path also has the `moved_from` call that
/// named it.
type Path<'a> = (Vec<&'a str>, Option<At>);

/// The moves of each stack.
pub(super) fn plan(program: &Program<'_>, names: &EarlierNames<'_>) -> IdVec<StackId, Vec<Move>> {
    let tree = program.tree;
    let mut moves = tree.stacks.defaults();
    let EarlierNames { of_scopes, of_elements } = names;
    if of_scopes.is_empty() && of_elements.is_empty() {
        return moves;
    }

    // A scope comes after its parent. One whose path never changed has no entry.
    let mut scope_paths: HashMap<ScopeId, Vec<Path<'_>>> = HashMap::new();
    let paths_of = |known: &HashMap<ScopeId, Vec<_>>, scope: ScopeId| {
        known
            .get(&scope)
            .cloned()
            .unwrap_or_else(|| vec![(tree.scope_steps(scope)[1..].to_vec(), None)])
    };
    for (scope, data) in tree.scopes.entries() {
        let formers = of_scopes.get(&scope).map_or(&[][..], Vec::as_slice);
        let mut names = Vec::new();
        for (Former(name), at) in formers {
            let refuse = |cause, fix| {
                program.report_at(tree.scope_path(scope), at, Problem::new(cause, fix))
            };
            match name {
                FormerName::Address(_) => {
                    refuse("a scope has no Terraform address", "pass its earlier id or path")
                }
                FormerName::InStack { .. } => {}
                // An earlier name of a stack moves its state, and no address.
                _ if data.parent.is_none() => {}
                FormerName::Path(path) | FormerName::PathOrAddress(path) => {
                    names.push((path.as_str(), *at))
                }
            }
        }
        if let Some(parent) =
            data.parent.filter(|parent| !names.is_empty() || scope_paths.contains_key(parent))
        {
            scope_paths.insert(scope, extend(&paths_of(&scope_paths, parent), &names, &data.id));
        }
    }

    for (stack, members) in program.members.entries() {
        let mut owners: HashMap<String, ElementId> =
            members.iter().map(|e| (program.address(*e).into(), *e)).collect();
        for &element in members {
            let data = tree.element(element);
            let formers = of_elements.get(&element).map_or(&[][..], Vec::as_slice);
            if is_movable(data) && (!formers.is_empty() || scope_paths.contains_key(&data.scope)) {
                let addresses = former_addresses(
                    program,
                    element,
                    formers,
                    &paths_of(&scope_paths, data.scope),
                );
                chain(program, element, addresses, &mut owners, &mut moves[stack]);
            }
        }
    }
    moves
}

/// The earlier names of a stack itself. One that another stack has now is reported.
pub(super) fn former_stack_names(program: &Program<'_>, stack: StackId) -> Vec<String> {
    let (tree, name) = (program.tree, program.stack_name(stack));
    let own = tree.scopes.iter().find(|scope| scope.parent.is_none() && scope.stack == stack);
    let by_path = tree.moves_by_path.iter().filter(|(path, ..)| path == name);
    let formers = own.into_iter().flat_map(|scope| &scope.former).map(|(former, at)| (former, *at));
    let mut names = Vec::new();
    for (Former(former), at) in formers.chain(by_path.map(|(_, former, at)| (former, *at))) {
        let (FormerName::Path(former) | FormerName::PathOrAddress(former)) = former else {
            continue;
        };
        let is_in_use = |(index, other): (StackId, &StackData)| {
            // The default stack is not written while it is empty.
            *other.name == **former
                && (former != DEFAULT_STACK || !program.members[index].is_empty())
        };
        if tree.stacks.entries().any(is_in_use) {
            let cause = format!("the earlier name `{former}` is that of a stack in the program");
            let fix = "to reuse a name, deploy the rename first and then remove `moved_from`";
            program.report_at(name, at, Problem::new(cause, fix));
        }
        names.push(former.clone());
    }
    names
}

/// Only resources and modules are in the state under their address. On others, an earlier name is
/// harmless.
pub(super) fn is_movable(data: &ElementData) -> bool {
    matches!(data.kind, ElementKind::Resource | ElementKind::Module)
}

pub(super) fn collect<'a>(program: &Program<'a>) -> EarlierNames<'a> {
    fn own<'a, I: Id + Eq + Hash>(
        lists: impl Iterator<Item = &'a [(Former, At)]>,
    ) -> HashMap<I, FormerNames<'a>> {
        let listed = lists.enumerate().filter(|(_, list)| !list.is_empty());
        listed
            .map(|(index, list)| {
                (I::new(index), list.iter().map(|(former, at)| (former, *at)).collect())
            })
            .collect()
    }
    let tree = program.tree;
    let mut scopes = own(tree.scopes.iter().map(|scope| &scope.former[..]));
    let mut elements =
        own(tree.elements.iter().map(|data| data.body.meta().map_or(&[][..], |meta| &meta.former)));
    if tree.moves_by_path.is_empty() {
        return EarlierNames { of_scopes: scopes, of_elements: elements };
    }

    let scope_at: HashMap<String, ScopeId> =
        tree.scopes.ids().map(|scope| (tree.scope_path(scope), scope)).collect();
    let mut elements_at: HashMap<String, Vec<ElementId>> = HashMap::new();
    for (element, _) in tree.elements.entries().filter(|(_, data)| is_movable(data)) {
        elements_at.entry(tree.element_path(element)).or_default().push(element);
    }
    for (path, former, at) in &tree.moves_by_path {
        let (FormerName::Path(text)
        | FormerName::Address(text)
        | FormerName::PathOrAddress(text)
        | FormerName::InStack { name: text, .. }) = &former.0;
        let mut found = elements_at.get(path).cloned().unwrap_or_default();
        let address = parse_address(text)
            .filter(|_| !matches!(former.0, FormerName::Path(_)) && !found.is_empty());
        // Several types may share an id. An address says which of them is meant.
        if let (Some([.., kind, _]), 2..) = (address.as_deref(), found.len()) {
            found.retain(|element| program.address(*element).split('.').next() == Some(kind));
        }
        let scope = scope_at.get(path).filter(|_| address.is_none());
        if found.is_empty() && scope.is_none() {
            let cause =
                "no scope, resource or module call that could have had this name is at this path";
            program.report_at(
                path,
                at,
                Problem::new(cause, "pass the present path, starting with the stack's name"),
            );
        }
        scope.iter().for_each(|scope| scopes.entry(**scope).or_default().push((former, at)));
        found.iter().for_each(|element| elements.entry(*element).or_default().push((former, at)));
    }
    EarlierNames { of_scopes: scopes, of_elements: elements }
}

/// Every path that the construct `id` may have had, given those of its parent. The present one is
/// last.
fn extend<'a>(parents: &[Path<'a>], names: &[(&'a str, At)], id: &'a str) -> Vec<Path<'a>> {
    let mut paths = Vec::new();
    for (name, at) in names {
        let from_stack = name.strip_prefix('/');
        let starts = if from_stack.is_some() { &[(Vec::new(), None)] } else { parents };
        let ids = from_stack.unwrap_or(name).split('/').filter(|_| *name != "/");
        paths.extend(
            starts
                .iter()
                .map(|(start, _)| (start.iter().copied().chain(ids.clone()).collect(), Some(*at))),
        );
    }
    paths.extend(parents.iter().map(|(start, at)| ([&start[..], &[id]].concat(), *at)));
    paths.drain(..paths.len().saturating_sub(MAX_FORMER_ADDRESSES + 2));
    paths
}

fn former_addresses(
    program: &Program<'_>,
    element: ElementId,
    formers: &[(&Former, At)],
    parents: &[Path<'_>],
) -> Vec<(String, At)> {
    let data = program.tree.element(element);
    let prefix = program.address(element).strip_suffix(program.name(element)).unwrap_or_default();
    let is_module = data.kind == ElementKind::Module;
    let (mut addresses, mut names) = (Vec::new(), Vec::new());
    for (Former(name), at) in formers {
        let refuse = |cause: String, fix| program.report(element, at, Problem::new(cause, fix));
        let address = match name {
            FormerName::InStack { .. } => continue,
            FormerName::Address(text) => text,
            FormerName::PathOrAddress(text)
                if text.starts_with(prefix) || text.starts_with("module.") =>
            {
                text
            }
            FormerName::PathOrAddress(text)
                if parse_address(text).is_some_and(|names| names[0].contains('_')) =>
            {
                let cause = format!(
                    "`{text}` could be an earlier id, or the address of a resource of another type"
                );
                refuse(cause, "say which, with `Former::path(..)` or `Former::address(..)`");
                continue;
            }
            FormerName::Path(path) | FormerName::PathOrAddress(path) => {
                names.push((path.as_str(), *at));
                continue;
            }
        };
        match parse_address(address).as_deref() {
            Some([.., kind, _]) if (*kind == "module") == is_module => {
                addresses.push((address.clone(), *at))
            }
            _ => refuse(
                format!("`{address}` is not the address of a {}", data.kind.keyword()),
                "write it as `terraform state list` does, such as \
                 `module.web[\"a\"].local_file.config`",
            ),
        }
    }

    let paths = extend(parents, &names, &data.id);
    if paths.len() > MAX_FORMER_ADDRESSES + 1 {
        let cause = format!(
            "with those of its scopes, it has more than {MAX_FORMER_ADDRESSES} earlier names"
        );
        program.report(
            element,
            data.at,
            Problem::new(cause, "remove the `moved_from` calls that were applied everywhere"),
        );
    }
    // An explicit logical id does not change with the scopes around it.
    let is_pinned =
        names.is_empty() && data.body.meta().is_some_and(|meta| meta.logical_id.is_some());
    let by_path = paths.iter().filter(|_| !is_pinned);
    addresses.extend(
        by_path.filter_map(|(ids, at)| Some((format!("{prefix}{}", logical_id(ids)?), (*at)?))),
    );
    addresses
}

/// Terraform allows one move to each address, so the earlier ones form a chain. Whichever of them
/// the state has moves along it to the end.
fn chain(
    program: &Program<'_>,
    element: ElementId,
    addresses: Vec<(String, At)>,
    owners: &mut HashMap<String, ElementId>,
    moves: &mut Vec<Move>,
) {
    let mut links = Vec::new();
    for (address, at) in addresses {
        match owners.get(&address).copied() {
            None => {
                owners.insert(address.clone(), element);
                links.push((address, at));
            }
            Some(owner) if owner == element => {}
            Some(owner) => {
                let relation = if program.address(owner) == address {
                    "is now"
                } else {
                    "is also an earlier address of"
                };
                let cause = format!(
                    "the earlier address `{address}` {relation} {}",
                    program.describe(owner)
                );
                let fix = "an earlier name belongs to one element: in a loop, guard it with \
                           `.when(..)`; to reuse a name, apply the move first and then remove it";
                program.report(element, at, Problem::new(cause, fix));
            }
        }
    }
    let targets =
        links.iter().skip(1).map(|(address, _)| address.as_str()).chain([program.address(element)]);
    moves.extend(links.iter().zip(targets).map(|((from, at), to)| Move {
        from: from.clone(),
        to: to.into(),
        element,
        at,
    }));
}

#[cfg(test)]
mod tests {
    use crate::prelude::*;
    use crate::testing::support::{app_faults, assert_mentions, faults};

    #[test]
    fn an_earlier_name_that_could_mislead_is_a_fault() {
        let moved = |stack: &Stack, former: &str, id: &str| {
            drop(TerraformData::builder().moved_from(former).add_to(stack, id))
        };
        let reused = faults(|stack| {
            TerraformData::builder().add_to(stack, "old");
            moved(stack, "old", "new");
        });
        assert_mentions(
            &reused,
            &["the earlier address `terraform_data.old` is now default/old (", "(default/new)"],
        );
        let shared = faults(|stack| ["a", "b"].into_iter().for_each(|id| moved(stack, "old", id)));
        assert_mentions(&shared, &["is also an earlier address of default/a"]);
        assert_mentions(
            &faults(|stack| moved(stack, "null_resource.old", "a")),
            &["`Former::address(..)`"],
        );
        assert_mentions(
            &faults(|stack| moved(stack, "terraform_data.a[${x}]", "b")),
            &["is not the address of a resource"],
        );
        assert_mentions(
            &faults(|stack| moved(stack, "module.a", "b")),
            &["is not the address of a resource"],
        );
        assert_mentions(
            &app_faults(|app| app.at("default/nothing").moved_from("x")),
            &["(default/nothing)", "present path"],
        );
        let stack = app_faults(|app| {
            app.stack("old");
            app.stack("new").moved_from("old");
        });
        assert_mentions(&stack, &["`old` is that of a stack in the program"]);
    }
}
