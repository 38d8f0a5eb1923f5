//! Objects that seem to move between stacks although the program does not say so.

use super::Rollout;
use super::checks::Joint;
use super::forecast::Forecast;
use crate::plan::identity::{Sameness, compare};
use crate::plan::renames;
use crate::schedule::{self, Order};
use crate::session::SavedPlan;
use crate::sources::split_block;
use crate::survey::literals;
use crate::{Error, Result, Stack};
use cdk_engine::state::Object;
use cdk_project::json::entries;
use serde_json::{Value, json};
use std::collections::BTreeSet;

impl<'a> Rollout<'_, 'a> {
    /// Finds objects that one stack deletes, or leaves behind, while another creates them.
    pub(super) fn find_moves_between_stacks(&self, joint: &mut Joint) -> Result<()> {
        let planned = Vec::from_iter(
            self.chosen.iter().filter_map(|stack| Some((*stack, self.forecast(&stack.name)?))),
        );
        let planned = Vec::from_iter(
            planned.iter().filter_map(|(stack, forecast)| Some((*stack, forecast.plan()?))),
        );
        let creating = || planned.iter().filter(|(_, saved)| saved.plan.summary.create > 0);
        let mut note = |source: &Stack,
                        deletes: &Value,
                        (target, saved): (&Stack, &SavedPlan),
                        has_left|
         -> Result<()> {
            let (found, replaced) = renames::across(
                (source, deletes),
                (target, &saved.document, &saved.plan),
                has_left,
            )?;
            let shown_in = if self.is_chosen(&target.name) { target } else { source };
            joint
                .plans
                .get_mut(&shown_in.name)
                .into_iter()
                .for_each(|plan| plan.renames.extend(found.iter().cloned()));
            let replaced = Vec::from_iter(replaced.into_iter().filter(|one| one.is_same_object));
            if let Some(old) = replaced.first().filter(|_| !self.is_chosen(&source.name)) {
                return Err(Error::refused(
                    format_args!(
                        "stack {} would create what stack {} still has as {}",
                        target.name, source.name, old.address
                    ),
                    format_args!("run {}", self.deploy_with(&[&source.name])),
                ));
            }
            joint.deleted_first.entry(source.name.clone()).or_default().extend(replaced);
            Ok(())
        };
        for (source, saved) in planned.iter().filter(|(_, saved)| saved.plan.summary.delete > 0) {
            for (target, theirs) in creating().filter(|(target, _)| target.name != source.name) {
                note(source, &saved.document, (target, theirs), false)?;
            }
            for other in
                self.context.assembly.stacks().iter().filter(|other| other.name != source.name)
            {
                let named = deletes_named_in(other, &saved.document)?;
                if named.is_empty() {
                    continue;
                }
                self.check_not_shared(source, other, &named)?;
                if self.is_chosen(&other.name) {
                    continue;
                }
                match self.forecast_unchosen(other) {
                    Ok(Forecast::Planned(theirs)) => {
                        note(source, &saved.document, (other, &theirs), false)?
                    }
                    _ => self.check_not_awaited(source, other, &named)?,
                }
            }
        }
        if self.context.options.ignore_stray_state {
            return Ok(());
        }
        for left in self.survey.inventory.left() {
            for (target, saved) in creating().filter(|(target, _)| {
                !target.intent.is_one_of_many
                    && !target.intent.former_names.contains(&left.entry.stack)
            }) {
                if let Ok(Some(state)) =
                    self.survey.inventory.held_in(left, &self.context.workspace(target))
                {
                    note(&left.stack, &as_deletes(state.objects()), (target, saved), true)?;
                }
            }
        }
        let targets = Vec::from_iter(creating().map(|(target, _)| *target));
        for (source, deletes) in self.orphans_of_unchosen(&targets) {
            for (target, saved) in creating() {
                note(source, &deletes, (target, saved), false)?;
            }
        }
        Ok(())
    }

    /// Fails if `source` deletes an object that `other`, which cannot be planned, names and does
    /// not have yet.
    fn check_not_awaited(&self, source: &Stack, other: &Stack, deletes: &[&Value]) -> Result<()> {
        if self.context.options.ignore_missing_dependencies
            || !self.may_share_objects(source, other)
        {
            return Ok(());
        }
        let state = match self.survey.deployed_state(other) {
            Err(Error::AtRisk(_)) => None,
            // Another environment may have the same names, and a state that this run cannot read.
            Err(_) => return Ok(()),
            Ok(state) => state,
        };
        let has_its_own = |change: &&&Value| {
            state.iter().flat_map(|state| state.objects()).any(|object| {
                change["type"] == object.kind
                    && compare(&change["change"]["before"], entries(&object.attributes))
                        == Sameness::Same
            })
        };
        let Some(awaited) = deletes.iter().find(|change| !has_its_own(change)) else {
            return Ok(());
        };
        Err(Error::refused(
            format_args!(
                "stack {} would delete {}, which the program seems to give to stack {} now",
                source.name,
                awaited["address"].as_str().unwrap_or_default(),
                other.name
            ),
            format_args!(
                "run {}, or pass `--ignore-missing-stack-dependencies`",
                self.deploy_with(&[&other.name])
            ),
        ))
    }

    /// An object cannot move to a stack that reaches another account or region.
    fn may_share_objects(&self, one: &Stack, other: &Stack) -> bool {
        let providers =
            |stack: &Stack| self.survey.inventory.entry(stack).ok()?.config.remove("provider");
        let [one, other] = [one, other].map(|stack| providers(stack).unwrap_or_default());
        entries(&one).all(|(name, blocks)| other[name].is_null() || other[name][0] == blocks[0])
    }

    /// Fails if `source` deletes an object that the state of `other` tracks too, as after an
    /// import.
    fn check_not_shared(&self, source: &Stack, other: &Stack, deletes: &[&Value]) -> Result<()> {
        // Another environment may have the same names, and a state that this run cannot read.
        let Ok(Some(state)) = self.survey.deployed_state(other) else { return Ok(()) };
        let is_same = |one: &Value, other: &Value| {
            ["id", "arn", "filename", "region", "project"].iter().all(|key| one[key] == other[key])
                && (one["arn"].is_string() || one == other)
        };
        let forecast = self.forecast(&other.name);
        let changes = forecast
            .as_deref()
            .and_then(Forecast::plan)
            .and_then(|saved| saved.document["resource_changes"].as_array());
        let imported = changes
            .into_iter()
            .flatten()
            .filter(|change| change["change"].get("importing").is_some())
            .map(|change| change["change"]["before"].clone());
        let theirs =
            Vec::from_iter(state.objects().map(|object| object.attributes).chain(imported));
        let Some(shared) = deletes.iter().find(|change| {
            theirs.iter().any(|object| is_same(object, &change["change"]["before"]))
        }) else {
            return Ok(());
        };
        let block = split_block(shared["address"].as_str().unwrap_or_default()).0;
        Err(Error::refused(
            format_args!(
                "stack {} would delete {block}, which stack {} has too",
                source.name, other.name
            ),
            format_args!(
                "to leave it to that stack, add `app.stack({:?}).removed({block:?}, \
                 Removal::forget());`",
                source.name
            ),
        ))
    }

    /// For each stack that was not chosen, a plan that deletes the objects which the program no
    /// longer gives it. One of `targets` may be about to create them.
    fn orphans_of_unchosen(&self, targets: &[&Stack]) -> Vec<(&'a Stack, Value)> {
        let is_candidate = |stack: &&Stack| {
            !self.is_chosen(&stack.name)
                && targets.iter().any(|target| self.may_share_objects(stack, target))
        };
        let candidates = Vec::from_iter(self.context.assembly.stacks().iter().filter(is_candidate));
        let orphans = |stack: &Stack| {
            let blocks =
                BTreeSet::from_iter(stack.config()?.elements().map(|(address, _)| address));
            let state = self.survey.deployed_state(stack)?;
            let objects = state.iter().flat_map(|state| state.objects());
            Ok(as_deletes(
                objects.filter(|object| !blocks.contains(split_block(&object.address).0)),
            ))
        };
        let found = schedule::run(
            &candidates,
            &Order::default(),
            self.context.options.parallelism,
            orphans,
            |_, _| {},
        );
        // Another environment's state may be out of this run's reach.
        candidates
            .into_iter()
            .zip(found.0)
            .filter_map(|(stack, (_, deletes))| Some((stack, deletes.ok()?)))
            .collect()
    }
}

/// The deletes in `document` of objects that a block of `stack` names.
fn deletes_named_in<'d>(stack: &Stack, document: &'d Value) -> Result<Vec<&'d Value>> {
    let mut named = Vec::new();
    for change in super::stages::deletes(document) {
        let (before, kind) =
            (&change["change"]["before"], change["type"].as_str().unwrap_or_default());
        let mut names = crate::plan::identity::names(before)
            .map(|(_, text)| Value::from(text).to_string())
            .peekable();
        // Searching the text first spares nearly every stack the comparison of all its blocks.
        if names.peek().is_some()
            && stack.config().map(|config| names.any(|text| config.text.contains(&text)))?
        {
            let mut blocks = entries(&stack.config()?.tree["resource"][kind]);
            named.extend(
                blocks
                    .any(|(_, body)| compare(before, literals(body)) == Sameness::Same)
                    .then_some(change),
            );
        }
    }
    Ok(named)
}

/// A plan that would delete `objects`.
fn as_deletes(objects: impl Iterator<Item = Object>) -> Value {
    let delete = |one: Object| json!({"address": one.address, "type": one.kind, "change": {"actions": ["delete"], "before": one.attributes}});
    json!({ "resource_changes": Value::from_iter(objects.map(delete)) })
}
