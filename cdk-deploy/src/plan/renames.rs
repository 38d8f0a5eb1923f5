//! Finding the resources that a plan deletes and creates only because their address changed.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde::Serialize;
use serde_json::Value;

use super::attributes::has_mark;
use super::scopes::Paths;
use super::{Context, Instance};
use crate::sources::split_block;
use crate::{Action, Location};

/// How many deletes each create is compared with, which keeps the rename of a huge scope linear.
const CANDIDATES: usize = 32;

/// A delete and a create that look like the same resource.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Rename {
    /// The address that the plan deletes: of a whole block, or of one instance.
    pub from: String,
    /// The address that it creates.
    pub to: String,
    /// The construct path of `to`, followed by any instance key.
    pub name: String,
    /// Whether another pairing fits just as well.
    pub is_ambiguous: bool,
    /// The line of Rust that turns the pair into a move, if the app is in Rust. All pairs of a
    /// renamed scope have the same line.
    pub line: Option<String>,
    /// The call of `app.synth()`, before which the line goes.
    pub before: Option<Location>,
}

/// Something by which two resources of one type can be recognised.
#[derive(PartialEq, Eq, Hash)]
enum Trait<'a> {
    Argument(&'a str, &'a Value),
    Word(&'a str),
}

/// The share of equal arguments in thousandths, then the number of words that the addresses share.
type Likeness = (usize, usize);

pub(super) fn find(stack: &str, planned: &[Instance<'_>], context: Context<'_>) -> Vec<Rename> {
    let with = |action| {
        planned.iter().filter(move |one| one.action == action && one.raw.get("deposed").is_none())
    };
    let (deleted, created): (Vec<_>, Vec<_>) =
        (with(Action::Delete).collect(), with(Action::Create).collect());
    let pairs = best_pairs(&deleted, &created);
    let before = pairs.first().and_then(|_| context.sources.synth_call(context.secrets));
    let (mut sources, mut targets) = (HashSet::new(), HashSet::new());
    let mut renames = Vec::new();
    for (old, new, is_ambiguous) in pairs {
        // After a `moved` block that leads nowhere, the state still has the earlier address.
        let old = old.raw["previous_address"].as_str().unwrap_or(old.address);
        let ((old_block, old_rest), (new_block, new_rest)) =
            (split_block(old), split_block(new.address));
        let is_whole_block = old_rest == new_rest && !context.sources.has_block(old_block);
        let (from, to) = if is_whole_block { (old_block, new_block) } else { (old, new.address) };
        if sources.insert(from) && targets.insert(to) {
            let line = match context.sources.construct_path(to) {
                Some(path) if to == new_block => format!("app.at({path:?}).moved_from({from:?});"),
                _ => format!("app.stack({stack:?}).moved({from:?}, {to:?});"),
            };
            let line = before.is_some().then_some(line);
            let (name, before) = (context.sources.name(to), before.clone());
            renames.push(Rename {
                from: from.into(),
                to: to.into(),
                name,
                is_ambiguous,
                line,
                before,
            });
        }
    }
    renames.sort_by(|a, b| a.to.cmp(&b.to));
    if before.is_some() {
        move_whole_scopes(&mut renames, context);
    }
    renames
}

/// Gives the resources of a renamed scope one line, which also saves those that changed too much to
/// be paired.
fn move_whole_scopes(renames: &mut [Rename], Context { sources, config, .. }: Context<'_>) {
    // If a block has a move and is still created, that move starts from the wrong address, and a
    // scope's might too.
    let moves = config.tree["moved"]
        .as_array()
        .map_or(std::slice::from_ref(&config.tree["moved"]), Vec::as_slice);
    let targets = moves.iter().filter_map(|block| block["to"].as_str());
    let has_move: HashSet<_> =
        targets.map(|to| to.trim_start_matches("${").trim_end_matches('}')).collect();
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

/// Pairs the most alike first, and says of each pair whether it had an equal rival.
fn best_pairs<'a>(
    deleted: &[&'a Instance<'a>],
    created: &[&'a Instance<'a>],
) -> Vec<(&'a Instance<'a>, &'a Instance<'a>, bool)> {
    let mut index = HashMap::<_, Vec<usize>>::new();
    for (position, old) in deleted.iter().enumerate() {
        let arguments = old.raw["change"]["before"].as_object().into_iter().flatten();
        for found in traits(old, arguments.map(|(name, value)| (name.as_str(), value))) {
            index.entry((&old.raw["type"], found)).or_default().push(position);
        }
    }
    let mut scored = Vec::new();
    for (new_position, new) in created.iter().enumerate() {
        let mut lists: Vec<_> = traits(new, known_arguments(new))
            .filter_map(|found| index.get(&(&new.raw["type"], found)))
            .collect();
        lists.sort_by_key(|list| list.len());
        let candidates: BTreeSet<usize> =
            lists.into_iter().flatten().copied().take(CANDIDATES).collect();
        scored.extend(
            candidates
                .into_iter()
                .filter_map(|old| Some((likeness(deleted[old], new)?, old, new_position))),
        );
    }
    scored.sort_by_key(|(likeness, ..)| std::cmp::Reverse(*likeness));

    let (mut old_taken, mut new_taken) = (vec![false; deleted.len()], vec![false; created.len()]);
    let mut pairs = Vec::new();
    for equals in scored.chunk_by(|a, b| a.0 == b.0) {
        let open: Vec<_> =
            equals.iter().filter(|(_, old, new)| !old_taken[*old] && !new_taken[*new]).collect();
        let (mut old_offers, mut new_offers) =
            (HashMap::<_, usize>::new(), HashMap::<_, usize>::new());
        for (_, old, new) in &open {
            *old_offers.entry(old).or_default() += 1;
            *new_offers.entry(new).or_default() += 1;
        }
        for (_, old, new) in open {
            if !old_taken[*old] && !new_taken[*new] {
                (old_taken[*old], new_taken[*new]) = (true, true);
                pairs.push((
                    deleted[*old],
                    created[*new],
                    old_offers[old] > 1 || new_offers[new] > 1,
                ));
            }
        }
    }
    pairs
}

/// `None` if fewer than half of the arguments are equal. Only those that the program sets count,
/// since any two resources of one type share their defaults.
fn likeness(old: &Instance<'_>, new: &Instance<'_>) -> Option<Likeness> {
    let arguments: Vec<_> = known_arguments(new).collect();
    let equal = arguments
        .iter()
        .filter(|(name, value)| old.raw["change"]["before"][name] == **value)
        .count();
    let share = (1000 * equal).checked_div(arguments.len()).unwrap_or(500);
    (share >= 500).then(|| (share, words(old).intersection(&words(new)).count()))
}

fn known_arguments<'a>(new: &'a Instance<'a>) -> impl Iterator<Item = (&'a str, &'a Value)> {
    let change = &new.raw["change"];
    let values = change["after"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(name, value)| (name.as_str(), value));
    values.filter(|(name, value)| {
        new.sets(name) && !value.is_null() && !has_mark(&change["after_unknown"][name])
    })
}

fn traits<'a>(
    instance: &'a Instance<'a>,
    arguments: impl Iterator<Item = (&'a str, &'a Value)>,
) -> impl Iterator<Item = Trait<'a>> {
    arguments
        .map(|(name, value)| Trait::Argument(name, value))
        .chain(words(instance).into_iter().map(Trait::Word))
}

fn words<'a>(instance: &Instance<'a>) -> BTreeSet<&'a str> {
    instance.address.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The pairs among `deleted` and `created`, each an address and its arguments, as `old>new`
    /// with `?` if unsure.
    fn pairs(deleted: &[(String, Value)], created: &[(String, Value)]) -> Vec<String> {
        let raw = |action: &str, side: &str, (address, values): &(String, Value)| json!({"address": address, "type": address.split('.').next(), "change": {"actions": [action], side: values}});
        let deleted = deleted.iter().map(|one| raw("delete", "before", one));
        let raws: Vec<Value> =
            deleted.chain(created.iter().map(|one| raw("create", "after", one))).collect();
        let instances: Vec<_> =
            raws.iter().filter_map(|raw| Instance::new(raw, &HashMap::new())).collect();
        let (old, new): (Vec<_>, Vec<_>) =
            instances.iter().partition(|one| one.action == Action::Delete);
        let describe = |(old, new, unsure): (&Instance<'_>, &Instance<'_>, bool)| {
            format!("{}>{}{}", old.address, new.address, if unsure { "?" } else { "" })
        };
        best_pairs(&old, &new).into_iter().map(describe).collect()
    }

    #[test]
    fn arguments_decide_and_a_tie_is_admitted() {
        let one = |address: &str, name: &str| (address.to_owned(), json!({"name": name}));
        let deleted = [
            one("t.a", "x"),
            one("t.b", "y"),
            one("t.c", "gone"),
            one("u.d", "same"),
            one("u.e", "same"),
        ];
        let created = [
            one("t.f", "y"),
            one("t.g", "x"),
            one("t.h", "new"),
            one("u.i", "same"),
            one("v.j", "gone"),
        ];
        assert_eq!(pairs(&deleted, &created), ["t.b>t.f", "t.a>t.g", "u.d>u.i?"]);
    }

    #[test]
    fn thousands_of_equal_resources_are_told_apart_by_their_names() {
        let under = |scope: &str| {
            Vec::from_iter((0..3000).map(|n| (format!("t.{scope}_{n}"), json!({"length": 8}))))
        };
        let expected: Vec<_> = (0..3000).map(|n| format!("t.old_{n}>t.new_{n}")).collect();
        assert_eq!(pairs(&under("old"), &under("new")), expected);
    }
}
