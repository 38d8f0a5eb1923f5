//! The plans that read the objects, and that try each draft until it changes nothing.
//!
//! Beside each object stand its probes: new resources that each lack one of its arguments. What the
//! provider plans for that argument is its default. All of them share one run of the engine.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use cdk_project::json::entries;
use serde_json::{Value, json};

use super::draft::Draft;
use super::schema::Schemas;
use super::{Existing, literal};
use crate::inspect::instances;
use crate::session::{Session, Trial, TrialPlan, UNKNOWN};
use crate::{Error, Result};

/// Most objects take three: for conflicts, for defaults, and to check the result.
const MOST_PLANS: usize = 12;

/// Reads `objects`, and returns a draft of each.
pub fn fit<'a>(session: &Session<'_>, objects: &[&'a Existing]) -> Result<Vec<Draft<'a>>> {
    let mut drafts = session.with_trial(|trial| read(trial, objects))?;
    session.with_trial(|trial| {
        let mut open = BTreeSet::from_iter(0..drafts.len());
        for _ in 0..MOST_PLANS {
            if !open.is_empty() {
                open = try_once(trial, &mut drafts, &open)?;
            }
        }
        for index in open {
            drafts[index].trouble = Some("no configuration was found that changes nothing".into());
        }
        Ok(())
    })?;
    Ok(drafts)
}

fn name(index: usize, without: Option<usize>) -> String {
    match without {
        None => format!("cdktf_import_{index}"),
        Some(argument) => format!("cdktf_import_{index}_without_{argument}"),
    }
}

fn address(object: &Existing, index: usize, without: Option<usize>) -> String {
    format!("{}.{}", object.kind, name(index, without))
}

fn import_block(object: &Existing, index: usize) -> Value {
    json!({"to": address(object, index, None), "id": literal(&object.id)})
}

/// The engine imports without a configuration only if it may write one. That is often invalid, and
/// is not used: the plan has the objects' values all the same.
fn read<'a>(trial: &Trial<'_>, objects: &[&'a Existing]) -> Result<Vec<Draft<'a>>> {
    let (mut blocks, mut addresses) = (BTreeMap::new(), Vec::new());
    for (index, object) in objects.iter().enumerate() {
        let mut block = import_block(object, index);
        block["provider"] = object.provider.clone().into();
        addresses.push(address(object, index, None));
        blocks.insert(address(object, index, None), json!({ "import": [block] }));
    }
    let plan = trial.plan(&blocks, true)?;
    let read = instances(&plan.document["prior_state"]["values"]["root_module"]);
    let read: HashMap<_, _> = read.into_iter().map(|it| (it["address"].as_str(), it)).collect();
    let missing = objects.iter().zip(&addresses).filter(|(_, at)| !read.contains_key(&Some(at)));
    let missing = Vec::from_iter(missing.map(|(object, address)| {
        let said =
            Vec::from_iter(plan.errors_of(address)).join("\n").replace(address, &object.kind);
        // The id may be a secret, so the object goes by its place.
        let place = objects.iter().filter(|it| it.kind == object.kind).position(|it| it == object);
        format!("cannot read {} number {}: {said}", object.kind, place.unwrap_or_default() + 1)
    }));
    if !missing.is_empty() {
        let fix = "check the account and the region, and the form of the id in the provider's \
                   documentation of that type";
        return Err(Error::refused(missing.join("\n"), fix));
    }

    let schemas: Schemas = trial.schemas()?;
    let draft = |(object, address): (&&'a Existing, &String)| {
        let instance = read[&Some(&**address)];
        let provider = instance["provider_name"].as_str().unwrap_or_default();
        let arguments = schemas.arguments(provider, &object.kind).ok_or_else(|| {
            Error::refused(format_args!("{provider} has no schema of {}", object.kind), "")
        })?;
        let draft = Draft::new(object, instance["values"].clone(), arguments);
        draft.sensitive_values().for_each(|value| trial.learn_secret(value));
        Ok(draft)
    };
    objects.iter().zip(&addresses).map(draft).collect()
}

/// Plans the `open` drafts and their probes. Returns the drafts that need another plan.
fn try_once(
    trial: &Trial<'_>,
    drafts: &mut [Draft<'_>],
    open: &BTreeSet<usize>,
) -> Result<BTreeSet<usize>> {
    let mut blocks = BTreeMap::new();
    for &index in open {
        let (draft, object) = (&drafts[index], drafts[index].object);
        for without in draft.untried().into_iter().map(Some).chain([None]) {
            let mut body = draft.body(without, &mut |_, value| match value {
                Value::Null => format!("${{{UNKNOWN}}}").into(),
                value => as_literal(value),
            });
            body["provider"] = object.provider.clone().into();
            let mut block = json!({"resource": {&object.kind: {name(index, without): body}}});
            if without.is_none() {
                block["import"] = json!([import_block(object, index)]);
            }
            blocks.insert(address(object, index, without), block);
        }
    }
    let plan = trial.plan(&blocks, false)?;
    let changes = plan.document["resource_changes"].as_array().into_iter().flatten();
    let changes = changes.filter_map(|it| Some((it["address"].as_str()?, &it["change"]))).collect();
    let needs_more = |index: &usize| learn(&mut drafts[*index], *index, &plan, &changes);
    Ok(open.iter().copied().filter(needs_more).collect())
}

/// Improves `draft` by what `plan` says of it. Returns whether it needs another plan.
fn learn(
    draft: &mut Draft<'_>,
    index: usize,
    plan: &TrialPlan,
    changes: &HashMap<&str, &Value>,
) -> bool {
    let (object, mut has_changed) = (draft.object, false);
    let own = address(object, index, None);
    let errors = plan.errors_of(&own);
    for argument in draft.untried() {
        let probe = address(object, index, Some(argument));
        if !plan.errors_of(&probe).is_subset(&errors) {
            draft.note_without(argument, None);
        } else if let Some(change) = changes.get(&*probe).filter(|_| errors.is_empty()) {
            has_changed |= draft.note_without(argument, Some(&change["after"]));
        }
    }
    if !errors.is_empty() {
        let is_improved = draft.heed(&errors);
        let said = || format!("its provider refuses it: {}", Vec::from_iter(errors).join("; "));
        draft.trouble = (!is_improved).then(said);
        return is_improved;
    }
    // One invalid block keeps the engine from planning any.
    let Some(change) = changes.get(&*own) else { return true };
    if change["actions"] == json!(["no-op"]) {
        return has_changed;
    }
    if draft.set_what_differs(&change["after"]) || has_changed {
        return true;
    }
    let differs = |(name, before): &(&str, &Value)| {
        change["after"][name] != **before
            && (change["after_unknown"][name] != true || draft.sets(name))
    };
    let names = Vec::from_iter(entries(&change["before"]).filter(differs).map(|(name, _)| name));
    let is_update = change["actions"] == json!(["update"]);
    let verb = if is_update { "update" } else { "REPLACE" };
    draft.trouble = Some(format!("a deploy may {verb} it, because of {}", names.join(", ")));
    false
}

/// `value` with nothing in it that Terraform would evaluate.
fn as_literal(value: &Value) -> Value {
    super::configuration::map_texts(value, "", &mut |_, text| literal(text).into())
}
