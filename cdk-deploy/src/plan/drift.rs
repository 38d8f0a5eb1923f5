//! Telling what was changed behind the engine's back from what the program changes.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::attributes::attribute;
use super::{Action, AttributeChange, Change, Context, Instance, Shown};

/// The drift that bears on the `planned` changes, or all of it if there are none. Labels each of
/// `changes`, which are those of `planned`, that only undoes it.
pub fn explain(
    document: &Value,
    planned: &[Instance<'_>],
    changes: &mut [Change],
    context: Context<'_>,
) -> Vec<Change> {
    let relevant = document["relevant_attributes"].as_array().into_iter().flatten();
    let relevant = HashSet::<_>::from_iter(relevant.filter_map(|one| one["resource"].as_str()));
    let positions = HashMap::<_, _>::from_iter(planned.iter().map(|one| one.address).zip(0..));
    let mut all = Vec::new();
    for drifted in Instance::all(&document["resource_drift"], Some(context.config)) {
        let (mut drift, position) = (drifted.change(context), positions.get(drifted.address));
        if !planned.is_empty() {
            // Many providers store an empty collection at the first refresh.
            drift.attributes.retain(|one| !(is_empty(&one.before) && is_empty(&one.after)));
            if drift.attributes.is_empty()
                || position.is_none() && !relevant.contains(drifted.address)
            {
                continue;
            }
        }
        if let Some(&position) = position {
            label(&mut changes[position], &planned[position], &drift, &drifted);
        }
        all.push(drift);
    }
    all
}

fn label(change: &mut Change, planned: &Instance<'_>, drift: &Change, drifted: &Instance<'_>) {
    if drift.action == Action::Delete {
        change.undoes_drift = change.action == Action::Create;
        return;
    }
    let (saved, found) = (&drifted.raw["change"]["before"], &drifted.raw["change"]["after"]);
    let is_restored = |name: &&String| {
        saved[name] != found[name]
            && saved[name] == planned.raw["change"]["after"][name]
            && planned.raw["change"]["after_unknown"][name] != true
    };
    let names = found.as_object().into_iter().flat_map(|attributes| attributes.keys());
    let restored = HashSet::<_>::from_iter(names.filter(is_restored).map(String::as_str));
    let saved_values =
        HashMap::<_, _>::from_iter(drift.attributes.iter().map(|one| (&one.path, &one.before)));
    for one in &mut change.attributes {
        // Two hidden values may differ, so a secret counts only if its whole attribute is restored.
        one.undoes_drift = restored.contains(attribute(&one.path))
            || one.after != Some(Shown::Sensitive)
                && saved_values.get(&one.path) == Some(&&one.after);
    }
    let follows = |one: &AttributeChange| one.after == Some(Shown::Unknown);
    change.undoes_drift = change.attributes.iter().any(|one| one.undoes_drift)
        && change.attributes.iter().all(|one| one.undoes_drift || follows(one));
}

fn is_empty(side: &Option<Shown>) -> bool {
    match side {
        None => true,
        Some(Shown::Known(Value::Array(items))) => items.is_empty(),
        Some(Shown::Known(Value::Object(fields))) => fields.is_empty(),
        Some(_) => false,
    }
}
