//! Pairing the deletes of a plan with the creates that look like the same resources.

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;

use super::Instance;
use super::attributes::has_mark;
use super::identity::{self, Sameness};
use crate::sources::split_block;

/// How many deletes each create is compared with, which keeps the rename of a huge scope linear.
const CANDIDATES: usize = 32;

/// A delete and a create that may be one resource.
pub(super) struct Pair<'a> {
    pub old: &'a Instance<'a>,
    pub new: &'a Instance<'a>,
    pub likeness: Likeness,
    /// Whether another pairing fits just as well.
    pub is_ambiguous: bool,
}

/// The fields are in order of weight.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Likeness {
    /// Whether the create names the very object that is deleted.
    pub is_same_object: bool,
    /// The share of equal arguments, in thousandths.
    share: usize,
    shared_words: usize,
}

impl Likeness {
    /// Whether it has arguments, and all of them are equal.
    pub fn is_complete(self) -> bool {
        self.share == 1000
    }
}

/// Something by which the candidates for a pair are found.
#[derive(PartialEq, Eq, Hash)]
enum Clue<'a> {
    Argument(&'a str, &'a str, &'a Value),
    Word(&'a str, &'a str),
    /// An argument that names the object. It holds across types, as for a plain and a sensitive
    /// file.
    Name(&'a str, &'a str),
}

/// Pairs the most alike first.
pub(super) fn best_pairs<'a>(
    deleted: &[&'a Instance<'a>],
    created: &[&'a Instance<'a>],
) -> Vec<Pair<'a>> {
    let mut index = HashMap::<_, Vec<usize>>::new();
    for (position, old) in deleted.iter().enumerate() {
        let before = &old.raw["change"]["before"];
        let names = identity::names(before).map(|(name, text)| Clue::Name(name, text));
        for clue in clues(old, cdk_project::json::entries(before)).chain(names) {
            index.entry(clue).or_default().push(position);
        }
    }
    let mut scored = Vec::new();
    for (new_position, new) in created.iter().enumerate().filter(|_| !deleted.is_empty()) {
        let names = known_arguments(new)
            .filter_map(|(name, value)| Some(Clue::Name(name, value.as_str()?)));
        let all = clues(new, known_arguments(new)).chain(names);
        let mut lists = Vec::from_iter(all.filter_map(|clue| index.get(&clue)));
        lists.sort_by_key(|list| list.len());
        let candidates = BTreeSet::from_iter(lists.into_iter().flatten().copied().take(CANDIDATES));
        let score = |old: usize| Some((likeness(deleted[old], new)?, old, new_position));
        scored.extend(candidates.into_iter().filter_map(score));
    }
    scored.sort_by_key(|(likeness, ..)| std::cmp::Reverse(*likeness));

    let (mut old_taken, mut new_taken) = (vec![false; deleted.len()], vec![false; created.len()]);
    let mut pairs = Vec::new();
    for equals in scored.chunk_by(|a, b| a.0 == b.0) {
        let open = Vec::from_iter(
            equals.iter().filter(|(_, old, new)| !old_taken[*old] && !new_taken[*new]),
        );
        let (mut old_offers, mut new_offers) =
            (HashMap::<_, usize>::new(), HashMap::<_, usize>::new());
        for (_, old, new) in &open {
            *old_offers.entry(old).or_default() += 1;
            *new_offers.entry(new).or_default() += 1;
        }
        for (likeness, old, new) in open {
            if !old_taken[*old] && !new_taken[*new] {
                (old_taken[*old], new_taken[*new]) = (true, true);
                let is_ambiguous = old_offers[old] > 1 || new_offers[new] > 1;
                pairs.push(Pair {
                    old: deleted[*old],
                    new: created[*new],
                    likeness: *likeness,
                    is_ambiguous,
                });
            }
        }
    }
    pairs
}

/// `None` for two that are not alike. Only the arguments that the program sets count, since any two
/// resources of one type share their defaults.
fn likeness(old: &Instance<'_>, new: &Instance<'_>) -> Option<Likeness> {
    let before = &old.raw["change"]["before"];
    let arguments = Vec::from_iter(known_arguments(new));
    let equal = arguments.iter().filter(|(name, value)| before[name] == **value).count();
    let share = (1000 * equal).checked_div(arguments.len()).unwrap_or(500);
    let is_same_object = match identity::compare(before, arguments.iter().copied()) {
        Sameness::Different => return None,
        sameness => sameness == Sameness::Same,
    };
    let is_alike = if old.kind() != new.kind() {
        // `aws_ecs_cluster` and `aws_ecs_service` may share a name, and nothing more.
        let [old_words, new_words] =
            [old, new].map(|one| BTreeSet::from_iter(one.kind().split('_')));
        let extra = Vec::from_iter(old_words.symmetric_difference(&new_words));
        is_same_object && matches!(extra[..], [&("sensitive" | "bucket" | "v1" | "v2")])
    } else if split_block(old.address).0 == split_block(new.address).0
        && !old.address.starts_with("module.")
    {
        // The instances of one block differ in few arguments by their nature.
        is_same_object || share == 1000
    } else {
        is_same_object || share >= 500
    };
    is_alike.then(|| Likeness {
        is_same_object,
        share,
        shared_words: words(old).intersection(&words(new)).count(),
    })
}

fn known_arguments<'a>(new: &'a Instance<'a>) -> impl Iterator<Item = (&'a str, &'a Value)> {
    let change = &new.raw["change"];
    cdk_project::json::entries(&change["after"]).filter(|(name, value)| {
        // Of a Kubernetes object's metadata, the name is known and the rest is not.
        let is_known = *name == "metadata" || !has_mark(&change["after_unknown"][name]);
        new.sets(name) && !value.is_null() && is_known
    })
}

fn clues<'a>(
    instance: &'a Instance<'a>,
    arguments: impl Iterator<Item = (&'a str, &'a Value)>,
) -> impl Iterator<Item = Clue<'a>> {
    let kind = instance.kind();
    let arguments = arguments.map(move |(name, value)| match name {
        "metadata" if value[0]["name"].is_string() => Clue::Argument(kind, name, &value[0]["name"]),
        _ => Clue::Argument(kind, name, value),
    });
    arguments.chain(words(instance).into_iter().map(move |word| Clue::Word(kind, word)))
}

fn words<'a>(instance: &Instance<'a>) -> BTreeSet<&'a str> {
    instance.address.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::Action;

    /// The pairs among `deleted` and `created`, each an address and its arguments. A pair is
    /// `old=new` if it is certain, and otherwise `old~new`, with `?` if it has a rival.
    fn pairs(deleted: &[(String, Value)], created: &[(String, Value)]) -> Vec<String> {
        let raw = |action: &str, side: &str, (address, values): &(String, Value)| {
            let change = json!({"actions": [action], side: values});
            json!({"address": address, "type": address.split('.').next(), "change": change})
        };
        let deleted = deleted.iter().map(|one| raw("delete", "before", one));
        let raws =
            Vec::from_iter(deleted.chain(created.iter().map(|one| raw("create", "after", one))));
        let instances =
            Vec::from_iter(raws.iter().filter_map(|raw| Instance::new(raw, &HashMap::new())));
        let (old, new): (Vec<_>, Vec<_>) =
            instances.iter().partition(|one| one.action == Action::Delete);
        let describe = |pair: Pair<'_>| {
            let sign = if pair.likeness.is_same_object { "=" } else { "~" };
            format!(
                "{}{sign}{}{}",
                pair.old.address,
                pair.new.address,
                if pair.is_ambiguous { "?" } else { "" }
            )
        };
        best_pairs(&old, &new).into_iter().map(describe).collect()
    }

    #[test]
    fn only_a_name_makes_a_pair_certain_and_another_name_rules_it_out() {
        let named =
            |address: &str, name: &str| (address.to_owned(), json!({"name": name, "size": 1}));
        let unnamed = |address: &str| (address.to_owned(), json!({"length": 8}));
        let deleted = [
            named("t.a", "x"),
            named("t.c", "gone"),
            named("t.s", "s"),
            unnamed("u.d"),
            unnamed("u.e"),
        ];
        let created = [
            named("t.g", "x"),
            named("t.h", "new"),
            named("t_sensitive.s", "s"),
            unnamed("u.i"),
            named("v.j", "gone"),
        ];
        let mut found = pairs(&deleted, &created);
        found.sort();
        assert_eq!(found, ["t.a=t.g", "t.s=t_sensitive.s", "u.d~u.i?"]);
    }

    #[test]
    fn thousands_of_equal_resources_are_told_apart_by_their_addresses() {
        let under = |scope: &str| {
            Vec::from_iter((0..3000).map(|n| (format!("t.{scope}_{n}"), json!({"length": 8}))))
        };
        let expected: Vec<_> = (0..3000).map(|n| format!("t.old_{n}~t.new_{n}")).collect();
        assert_eq!(pairs(&under("old"), &under("new")), expected);
    }
}
