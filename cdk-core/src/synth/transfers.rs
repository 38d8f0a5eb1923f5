//! Resources that move between stacks, from [`Former::stack`].
//!
//! Terraform has no block for this. The manifest tells the deployer what to carry from one state to
//! the other, and both stacks get a guard that fails their plans until it has done so.

use std::collections::{HashMap, HashSet};

use cdk_project::Problem;
use cdk_project::cross_stack::receipt_name;
use cdk_project::manifest::Arrival;
use cdk_project::ordered::SmallMap;

use super::generated::Generated;
use super::moves::{EarlierNames, former_stack_names, is_movable};
use super::program::Program;
use crate::address::parse_address;
use crate::error::At;
use crate::logical_id::logical_id;
use crate::model::body::Body;
use crate::model::element::ElementKind;
use crate::model::former::{Former, FormerName};
use crate::model::ids::{ElementId, IdVec, StackId};
use crate::model::term::Term;

/// What one stack needs for the resources that come to it or leave it.
#[derive(Default)]
pub(super) struct Transfers {
    pub arrivals: Vec<Arrival>,
    pub guards: Vec<Generated>,
}

pub(super) fn plan(program: &Program<'_>, names: &EarlierNames<'_>) -> IdVec<StackId, Transfers> {
    let mut transfers: IdVec<StackId, Transfers> = program.tree.stacks.defaults();
    let mut all = names.of_scopes.values().chain(names.of_elements.values()).flatten();
    if !all.any(|(former, _)| in_stack(former).is_some()) {
        return transfers;
    }
    // A stack that is being renamed is found under its earlier names too.
    let mut stacks = HashMap::new();
    for stack in program.tree.stacks.ids() {
        stacks.extend(former_stack_names(program, stack).into_iter().map(|name| (name, stack)));
        stacks.insert(program.stack_name(stack).to_owned(), stack);
    }
    let in_use = HashSet::<(&str, &str)>::from_iter(program.tree.elements.ids().map(|element| {
        (program.stack_name(program.tree.stack_of(element)), program.address(element))
    }));

    let (mut claims, mut groups) = (HashMap::new(), SmallMap::default());
    for (element, _) in program.tree.elements.entries().filter(|(_, data)| is_movable(data)) {
        let stack = program.tree.stack_of(element);
        for (from_stack, from, at) in origins(program, names, element) {
            let source = stacks.get(from_stack).copied();
            let from_stack = source.map_or(from_stack, |source| program.stack_name(source));
            let problem = if source == Some(stack) {
                Problem::new(
                    "`Former::stack` names the stack that this is in",
                    "pass only the earlier path",
                )
            } else if in_use.contains(&(from_stack, &from)) {
                Problem::new(
                    format_args!(
                        "the stack `{from_stack}` still has `{from}`, which this would take from it"
                    ),
                    "remove it there; to reuse its name, deploy the move first and then remove \
                     `moved_from`",
                )
            } else if let Some(other) =
                claims.insert((from_stack, from.clone()), element).filter(|other| *other != element)
            {
                let cause = format!(
                    "`{from}` of the stack `{from_stack}` also moves to {}",
                    program.describe(other)
                );
                Problem::new(
                    cause,
                    "an earlier name belongs to one element: in a loop, guard it with `.when(..)`",
                )
            } else {
                let arrival = Arrival {
                    from_stack: from_stack.into(),
                    from,
                    to: program.address(element).into(),
                };
                let key = (program.stack_name(stack), from_stack);
                let new_group = || (stack, source, element, at, Vec::new());
                let (.., arrivals) = groups.get_or_insert_with(key, new_group);
                arrivals.push(arrival);
                continue;
            };
            program.report(element, at, problem);
        }
    }
    for ((to_stack, _), (stack, source, element, at, arrivals)) in groups.into_entries() {
        let receipt = receipt_name(to_stack, arrivals.iter());
        for side in source.into_iter().chain([stack]) {
            transfers[side].guards.extend(guard(&receipt, element, at));
        }
        transfers[stack].arrivals.extend(arrivals);
    }
    transfers
}

fn in_stack(Former(name): &Former) -> Option<(&str, &str)> {
    if let FormerName::InStack { stack, name } = name { Some((stack, name)) } else { None }
}

/// Each stack that `element` was in, with its address there: by its own word, or that of a scope.
fn origins<'a>(
    program: &Program<'a>,
    names: &EarlierNames<'a>,
    element: ElementId,
) -> Vec<(&'a str, String, At)> {
    let (tree, address) = (program.tree, program.address(element));
    let prefix = address.strip_suffix(program.name(element)).unwrap_or_default();
    let is_pinned = tree.element(element).body.meta().is_some_and(|meta| meta.logical_id.is_some());
    let address_at = |path: &str, below: &[&str]| {
        let steps = Vec::from_iter(
            path.split('/').filter(|step| !step.is_empty()).chain(below.iter().copied()),
        );
        // An explicit logical id does not change with the path.
        if is_pinned {
            Some(address.to_owned())
        } else {
            Some(format!("{prefix}{}", logical_id(&steps)?))
        }
    };

    let mut found = Vec::new();
    for &(former, at) in names.of_elements.get(&element).into_iter().flatten() {
        let Some((stack, name)) = in_stack(former) else { continue };
        let from = match parse_address(name) {
            Some(parts) if name.starts_with(prefix) && parts.len() == 2 && !name.contains('[') => {
                Some(name.to_owned())
            }
            Some(parts) if parts[0].contains('_') || parts[0] == "module" => None,
            _ => address_at(name, &[]),
        };
        match from {
            Some(from) => found.push((stack, from, at)),
            None => program.report(
                element,
                at,
                Problem::new(
                    format_args!(
                        "`{name}` is neither a path nor the address of a whole `{prefix}` block"
                    ),
                    "move it within its earlier stack first, and between stacks in a later deploy",
                ),
            ),
        }
    }
    let steps = tree.element_steps(element);
    for (scope, data) in tree.ancestors(tree.element(element).scope) {
        for &(former, at) in names.of_scopes.get(&scope).into_iter().flatten() {
            let below = &steps[data.depth as usize + 1..];
            found.extend(
                in_stack(former)
                    .and_then(|(stack, path)| Some((stack, address_at(path, below)?, at))),
            );
        }
    }
    found
}

/// The receipt, and a resource whose `count` needs the receipt's id. Until the deployer has put the
/// receipt into the state, that id is unknown, and Terraform refuses to plan.
fn guard(receipt: &str, owner: ElementId, at: At) -> [Generated; 2] {
    let id = Term::symbol(format!("terraform_data.{receipt}.id"));
    let is_blank = Term::binary("==", id, Term::text(""));
    let mut body = Body::default();
    body.set("count", Some(Term::conditional(is_blank, Term::Int(1), Term::Int(0))), at);
    let block = |name: &str, body| {
        Generated::new(ElementKind::Resource, &["terraform_data", name], body, owner, at)
    };
    [block(receipt, Body::default()), block(&format!("{receipt}-needs-cargo-cdktf-deploy"), body)]
}
