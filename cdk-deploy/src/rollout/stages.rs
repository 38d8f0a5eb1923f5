//! Applying a part of a plan.
//!
//! The engine runs unrelated creates and deletes at the same time. Two kinds of delete cannot take
//! part in that: one whose object is created anew must end first, and one that another stack uses
//! must wait until that stack has let go. `-target` gives the parts, and each part is checked,
//! because the engine adds whatever a target depends on.

use std::collections::BTreeSet;

use cdk_project::cross_stack::{RECEIPT_PREFIX, is_export};
use cdk_project::json::entries;
use serde_json::{Value, json};

use crate::graph::blocks_behind_output;
use crate::session::{Goal, Request, SavedPlan, Session};
use crate::sources::split_block;
use crate::{Action, Error, Result};

/// An instance key that no resource has. As a target, it keeps the engine from including all
/// instances of a resource that another target depends on.
const NO_INSTANCE: &str = "[\"cdktf: no instance\"]";

fn changes(document: &Value) -> impl Iterator<Item = &Value> {
    document["resource_changes"].as_array().into_iter().flatten()
}

fn address(change: &Value) -> &str {
    change["address"].as_str().unwrap_or_default()
}

fn is_delete(change: &Value) -> bool {
    change["change"]["actions"] == json!(["delete"])
        && change["deposed"].is_null()
        && !address(change).contains(RECEIPT_PREFIX)
}

/// The engine's entries for the resources that a plan deletes for good.
pub fn deletes(document: &Value) -> impl Iterator<Item = &Value> {
    changes(document).filter(|change| is_delete(change))
}

/// The engine refuses a targeted plan that leaves out a move.
fn moves(document: &Value) -> impl Iterator<Item = String> {
    let moved = changes(document)
        .filter_map(|change| Some([change["previous_address"].as_str()?, address(change)]));
    moved.flatten().map(Into::into)
}

/// Plans only the deletes of `addresses`, out of the `whole` plan.
pub fn plan_deletes(
    session: &Session<'_>,
    whole: &SavedPlan,
    addresses: &[String],
) -> Result<SavedPlan> {
    let targets = Vec::from_iter(addresses.iter().cloned().chain(moves(&whole.document)));
    let part = session.plan(Request { goal: Goal::Deploy, targets: &targets })?;
    match part.plan.changes.iter().find(|change| change.action == Action::Create) {
        None => Ok(part),
        Some(created) => Err(Error::refused(
            format_args!(
                "{} must be deleted before its successor is created, and the engine would create \
                 {} along with that",
                addresses[0], created.name
            ),
            "deploy in two steps: first the moves, and then the replacement",
        )),
    }
}

/// The exports that a plan adds or changes, and that `is_needed` accepts.
pub fn new_exports(document: &Value, is_needed: impl Fn(&str) -> bool) -> Vec<&str> {
    let is_new = |(name, change): &(&str, &Value)| {
        is_export(name)
            && matches!(Action::of_change(change), Some(Action::Create | Action::Update))
            && is_needed(name)
    };
    entries(&document["output_changes"]).filter(is_new).map(|(name, _)| name).collect()
}

/// A part of a plan that leaves out its deletes.
pub struct Additions {
    /// `None` if no resource is in it.
    pub part: Option<SavedPlan>,
    /// Whether it gives the exports their final values. A targeted apply skips an output that
    /// depends on no resource, and still counts an instance that is about to be deleted.
    pub completes_exports: bool,
}

/// Plans all of the `whole` plan but its deletes, with all that `exports` are computed from.
pub fn plan_additions(
    session: &Session<'_>,
    whole: &SavedPlan,
    exports: &[&str],
) -> Result<Additions> {
    let document = &whole.document;
    let shrinking =
        BTreeSet::from_iter(deletes(document).map(|change| split_block(address(change)).0));
    let behind = BTreeSet::from_iter(
        exports
            .iter()
            .flat_map(|name| blocks_behind_output(session.config, &session.sources, name)),
    );

    let mut targets =
        BTreeSet::from_iter(behind.iter().filter(|block| !shrinking.contains(&***block)).cloned());
    let prior = document["prior_state"]["values"]["root_module"]["resources"]
        .as_array()
        .into_iter()
        .flatten();
    let uses_shrinking = |resource: &&Value| {
        let dependencies =
            resource["depends_on"].as_array().into_iter().flatten().filter_map(Value::as_str);
        dependencies
            .map(|address| split_block(address).0)
            .any(|block| shrinking.contains(block) && session.sources.has_block(block))
    };
    // These would be updated twice, at first with the instances that are about to go.
    let premature = BTreeSet::from_iter(prior.filter(uses_shrinking).map(address));
    for change in changes(document).filter(|change| !is_delete(change)) {
        // A replacement deletes too, so it waits unless an export or another target needs it.
        let is_addition =
            matches!(Action::of_change(&change["change"]), Some(Action::Create | Action::Update))
                || change["change"].get("importing").is_some();
        if is_addition && !premature.contains(address(change))
            || behind.contains(split_block(address(change)).0)
        {
            targets.insert(address(change).into());
        }
    }
    if targets.is_empty() {
        return Ok(Additions { part: None, completes_exports: exports.is_empty() });
    }
    for deleted in
        deletes(document).filter(|change| session.sources.has_block(split_block(address(change)).0))
    {
        let resource = match &deleted["index"] {
            Value::Null => continue,
            key => address(deleted).strip_suffix(&format!("[{key}]")).unwrap_or(address(deleted)),
        };
        targets.insert(format!("{resource}{NO_INSTANCE}"));
    }
    let targets = Vec::from_iter(targets.into_iter().chain(moves(document)));

    let part = session.plan(Request { goal: Goal::Deploy, targets: &targets })?;
    if let Some(deleted) = deletes(&part.document).next() {
        return Err(Error::refused(
            format_args!(
                "{} has to wait for the stacks that use it, but the engine would delete it along \
                 with the rest",
                session.sources.name(address(deleted))
            ),
            "deploy in two steps: keep the old resource in the program for one deploy, and then \
             remove it",
        ));
    }
    let completes_exports = behind.iter().all(|block| !shrinking.contains(&**block))
        && exports.iter().all(|name| !part.document["output_changes"][name].is_null());
    Ok(Additions { part: Some(part), completes_exports })
}
