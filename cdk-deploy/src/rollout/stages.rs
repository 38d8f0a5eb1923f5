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
                "{} must be deleted before its successor is created, and the engine would create {} along with that",
                addresses[0], created.name
            ),
            "deploy in two steps: first the moves, and then the replacement",
        )),
    }
}

/// Plans all of the `whole` plan but its deletes, with the `needed` exports. `None` if that leaves
/// nothing.
pub fn plan_additions(
    session: &Session<'_>,
    whole: &SavedPlan,
    is_needed: impl Fn(&str) -> bool,
) -> Result<Option<SavedPlan>> {
    let document = &whole.document;
    let is_new = |(name, change): &(&str, &Value)| {
        is_export(name)
            && matches!(Action::of_change(change), Some(Action::Create | Action::Update))
            && is_needed(name)
    };
    let exports =
        Vec::from_iter(entries(&document["output_changes"]).filter(is_new).map(|(name, _)| name));
    let shrinking =
        BTreeSet::from_iter(deletes(document).map(|change| split_block(address(change)).0));
    let behind = BTreeSet::from_iter(
        exports
            .iter()
            .flat_map(|name| blocks_behind_output(session.config, &session.sources, name)),
    );

    let mut targets =
        BTreeSet::from_iter(behind.iter().filter(|block| !shrinking.contains(&***block)).cloned());
    for change in changes(document).filter(|change| !is_delete(change)) {
        // A replacement deletes too, so it waits unless an export or another target needs it.
        let is_addition =
            matches!(Action::of_change(&change["change"]), Some(Action::Create | Action::Update))
                || change["change"].get("importing").is_some();
        if is_addition || behind.contains(split_block(address(change)).0) {
            targets.insert(address(change).into());
        }
    }
    if targets.is_empty() && exports.is_empty() {
        return Ok(None);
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

    let part = (!targets.is_empty())
        .then(|| session.plan(Request { goal: Goal::Deploy, targets: &targets }))
        .transpose()?;
    let part_document = part.as_ref().map_or(&Value::Null, |part| &part.document);
    let deleted = deletes(part_document).next();
    let obstacle = match (
        deleted,
        exports.iter().find(|name| part_document["output_changes"][name].is_null()),
    ) {
        (None, None) => return Ok(part),
        (Some(deleted), _) => {
            format!("delete {} along with the rest", session.sources.name(address(deleted)))
        }
        (None, Some(export)) => {
            format!("not save the output {export}, which depends on no resource")
        }
    };
    Err(Error::refused(
        format_args!(
            "the deletes of stack {} have to wait for the stacks that use them, but without them the engine would {obstacle}",
            session.stack.name
        ),
        "deploy in two steps: keep the old resources in the program for one deploy, and then remove them",
    ))
}
