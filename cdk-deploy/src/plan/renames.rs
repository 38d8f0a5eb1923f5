//! Finding the resources that a plan deletes and creates only because their address changed, and
//! the lines of Rust that say what is meant.

use std::collections::{BTreeSet, HashSet};

use serde::Serialize;
use serde_json::Value;

use super::pairs::{Pair, best_pairs};
use super::scopes::Paths;
use super::{Context, Instance, is_inside};
use crate::sources::split_block;
use crate::{Action, Location, Plan, Problem, Result, Stack};

/// A delete and a create that look like the same resource. No plan with one is applied.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Rename {
    /// The address that is deleted: of a whole block, or of one instance.
    pub from: String,
    /// The stack in which it is deleted, if that is another.
    pub from_stack: Option<String>,
    /// The address that is created.
    pub to: String,
    /// The construct path of `to`, followed by any instance key.
    pub name: String,
    /// Whether arguments that identify an object, such as its name, are equal. Otherwise the two
    /// only have similar settings.
    pub is_certain: bool,
    /// Whether another pairing fits just as well.
    pub is_ambiguous: bool,
    /// The line of Rust that turns the pair into a move, if the app is in Rust. All pairs of a
    /// renamed scope have the same line.
    pub line: Option<String>,
    /// The line of Rust that says that the old resource is really to be deleted.
    pub removal_line: Option<String>,
    /// The call of `app.synth()`, before which either line goes.
    pub before: Option<Location>,
}

/// A delete that the program asks for, although it creates something like it.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Replacement {
    /// The instance that is deleted.
    pub address: String,
    /// Whether the new resource is the very same object, so that the two cannot exist together.
    pub is_same_object: bool,
}

impl Rename {
    /// What is at stake in `renames`, and the lines that settle them.
    pub fn problem(renames: &[Self]) -> Problem {
        let mut cause = vec![
            "this plan deletes and creates what may be the same resource, whose data would be lost"
                .to_owned(),
        ];
        for Self { from, from_stack, name, is_certain, is_ambiguous, .. } in renames {
            let from = from_stack
                .as_ref()
                .map_or(from.clone(), |stack| format!("{from} of stack {stack}"));
            let doubt = if *is_ambiguous { " (others look the same: check this pair)" } else { "" };
            cause.push(match is_certain {
                true => format!("  {from} seems to be {name} now{doubt}"),
                false => format!(
                    "  {from} has settings like those of {name}, but may be unrelated{doubt}"
                ),
            });
        }
        let lines = |line: fn(&Self) -> &Option<String>| {
            Vec::from_iter(
                BTreeSet::from_iter(renames.iter().flat_map(line))
                    .into_iter()
                    .map(|line| format!("  {line}")),
            )
        };
        let (moves, removals) = (lines(|one| &one.line), lines(|one| &one.removal_line));
        let place =
            renames.iter().find_map(|one| one.before.as_ref()).map(|synth| format!(", at {synth}"));
        let mut fix = Vec::new();
        if !moves.is_empty() {
            fix.push(format!(
                "if it is the same, keep it by adding this before `app.synth()`{}:",
                place.unwrap_or_default()
            ));
            fix.extend(moves);
        }
        if !removals.is_empty() {
            fix.push("if the old one is really to be deleted, add this instead:".into());
            fix.extend(removals);
        }
        if fix.is_empty() {
            fix.push(
                "add a `moved` block to keep it, or a `removed` block to really delete it".into(),
            );
        }
        Problem::new(cause.join("\n"), fix.join("\n"))
    }
}

/// The renames within one stack's plan, and the pairs that the program has said are none.
pub(super) fn within(
    planned: &[Instance<'_>],
    context: Context<'_>,
) -> (Vec<Rename>, Vec<Replacement>) {
    let (stack, sources) = (&context.stack.name, context.sources);
    let (pairs, replacements) = pair_up(context.stack, planned, planned, |_| true);
    let before = pairs.first().and_then(|_| sources.synth_call(context.secrets));
    let (mut seen_from, mut seen_to, mut renames) = (HashSet::new(), HashSet::new(), Vec::new());
    for pair in pairs {
        let (from, to) = pair.addresses(|block| sources.has_block(block));
        if !(seen_from.insert(from) && seen_to.insert(to)) {
            continue;
        }
        let line = match sources.construct_path(to) {
            Some(path) if split_block(to).1.is_empty() && pair.old.kind() == pair.new.kind() => {
                format!("app.at({path:?}).moved_from({from:?});")
            }
            _ => format!("app.stack({stack:?}).moved({from:?}, {to:?});"),
        };
        let mut rename = pair.rename(stack, from, to, sources.name(to), line);
        // Terraform allows no `removed` block for a resource that the program still has.
        rename.removal_line.take_if(|_| sources.has_block(from));
        if before.is_none() {
            (rename.line, rename.removal_line) = (None, None);
        }
        renames.push(Rename { before: before.clone(), ..rename });
    }
    renames.sort_by(|a, b| a.to.cmp(&b.to));
    if before.is_some() {
        move_whole_scopes(&mut renames, context);
    }
    (renames, replacements)
}

/// The same between the deletes in the plan `source` and the creates in the plan `target` of
/// another stack. Similar settings are too common across stacks, so they count only if the resource
/// has also kept its address.
pub(crate) fn across(
    (source, source_document): (&Stack, &Value),
    (target, target_document, target_plan): (&Stack, &Value, &Plan),
    has_left: bool,
) -> Result<(Vec<Rename>, Vec<Replacement>)> {
    let deleted = Instance::all(&source_document["resource_changes"], None);
    let created = Instance::all(&target_document["resource_changes"], Some(target.config()?));
    let is_convincing = |pair: &Pair<'_>| {
        let is_unchanged = pair.likeness.is_complete() && pair.old.address == pair.new.address;
        pair.likeness.is_same_object || is_unchanged && !has_left
    };
    let (pairs, replacements) = pair_up(source, &deleted, &created, is_convincing);
    let (mut seen, mut renames) = (HashSet::new(), Vec::new());
    for pair in pairs {
        let (from, to) = pair.addresses(|_| false);
        let name = target_plan.changes.iter().find(|change| change.address == pair.new.address);
        let name = name.map_or(to, |change| {
            change.name.strip_suffix(&pair.new.address[to.len()..]).unwrap_or(&change.name)
        });
        let line =
            format!("app.at({name:?}).moved_from(Former::stack({:?}, {from:?}));", source.name);
        let mut rename = pair.rename(&source.name, from, to, name.into(), line);
        rename.line.take_if(|_| !split_block(to).1.is_empty() || !split_block(from).1.is_empty());
        rename.removal_line.take_if(|_| has_left);
        renames.extend(
            seen.insert(from).then(|| Rename { from_stack: Some(source.name.clone()), ..rename }),
        );
    }
    Ok((renames, replacements))
}

/// Pairs the deletes of `stack` with creates. Those that it asks for come second, so that none of
/// them hides a real rename.
fn pair_up<'a>(
    stack: &Stack,
    deleted: &'a [Instance<'a>],
    created: &'a [Instance<'a>],
    is_convincing: impl Fn(&Pair<'_>) -> bool,
) -> (Vec<Pair<'a>>, Vec<Replacement>) {
    let with = |all: &'a [Instance<'a>], action| {
        all.iter().filter(move |one| one.action == action && one.raw.get("deposed").is_none())
    };
    let mut removed =
        stack.config().map(|config| config.addresses_in("removed", "from")).unwrap_or_default();
    removed.extend(stack.intent.removed_instances.iter().map(String::as_str));
    let is_asked_for = |one: &&Instance<'_>| {
        removed.iter().any(|from| {
            is_inside(one.former_address(), from) || without_keys(one.former_address()) == *from
        })
    };
    let (asked_for, others): (Vec<_>, Vec<_>) =
        with(deleted, Action::Delete).partition(is_asked_for);
    let created = Vec::from_iter(with(created, Action::Create));
    let [replaced, mut pairs] = [asked_for, others].map(|deleted| best_pairs(&deleted, &created));
    let taken = HashSet::<&str>::from_iter(
        replaced.iter().filter(|pair| pair.likeness.is_same_object).map(|pair| pair.new.address),
    );
    pairs.retain(|pair| is_convincing(pair) && !taken.contains(pair.new.address));
    let describe = |pair: Pair<'_>| Replacement {
        address: pair.old.address.into(),
        is_same_object: pair.likeness.is_same_object,
    };
    (pairs, replaced.into_iter().filter(is_convincing).map(describe).collect())
}

/// An address as a `removed` block has it, which covers every instance of a module.
pub(crate) fn without_keys(address: &str) -> String {
    address
        .split('[')
        .enumerate()
        .map(
            |(index, part)| {
                if index == 0 { part } else { part.rsplit_once(']').map_or("", |(_, rest)| rest) }
            },
        )
        .collect()
}

impl<'a> Pair<'a> {
    /// The two addresses: of the blocks if the whole block seems to move, or else of the instances.
    fn addresses(&self, is_in_program: impl Fn(&str) -> bool) -> (&'a str, &'a str) {
        let (old, new) = (self.old.former_address(), self.new.address);
        let ((old_block, old_rest), (new_block, new_rest)) = (split_block(old), split_block(new));
        if old_rest == new_rest && !is_in_program(old_block) {
            (old_block, new_block)
        } else {
            (old, new)
        }
    }

    fn rename(&self, from_stack: &str, from: &str, to: &str, name: String, line: String) -> Rename {
        Rename {
            from: from.into(),
            from_stack: None,
            to: to.into(),
            name,
            is_certain: self.likeness.is_same_object,
            is_ambiguous: self.is_ambiguous,
            line: Some(line),
            removal_line: Some(format!(
                "app.stack({from_stack:?}).removed({from:?}, Removal::destroy());"
            )),
            before: None,
        }
    }
}

/// Gives the resources of a renamed scope one line, which also saves those that changed too much to
/// be paired.
fn move_whole_scopes(renames: &mut [Rename], Context { sources, config, .. }: Context<'_>) {
    // If a block has a move and is still created, that move starts from the wrong address, and a
    // scope's might too.
    let has_move = config.addresses_in("moved", "to");
    let pair = |Rename { from, to, .. }: &Rename| {
        let is_plain = split_block(to).1.is_empty()
            && split_block(from).1.is_empty()
            && !has_move.contains(&**to);
        Some((sources.construct_path(from)?, sources.construct_path(to).filter(|_| is_plain)))
    };
    let paths =
        Paths { former: sources.former_paths().collect(), present: sources.paths().collect() };
    let scopes = paths.moved_scopes(&Vec::from_iter(renames.iter().filter_map(pair)));
    for rename in renames {
        if let Some((old, new)) =
            sources.construct_path(&rename.from).and_then(|path| scopes.get(path))
        {
            let former = match (old.rsplit_once('/'), new.rsplit_once('/')) {
                (Some((old_parent, id)), Some((new_parent, _))) if old_parent == new_parent => id,
                _ => old.trim_start_matches(|letter| letter != '/'),
            };
            rename.line = Some(format!("app.at({new:?}).moved_from({former:?});"));
        }
    }
}
