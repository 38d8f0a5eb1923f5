//! What the first plans of all stacks say together.

use std::collections::{BTreeMap, BTreeSet};

use cdk_engine::State;
use cdk_project::cross_stack::is_export;
use cdk_project::json::entries;
use serde_json::{Value, json};

use super::forecast::Forecast;
use super::readers::{Link, Reader, is_source_of, readers};
use super::{Rollout, open};
use crate::graph::blocks_behind_output;
use crate::plan::identity::{Sameness, compare};
use crate::plan::{Replacement, renames};
use crate::session::{Goal, SavedPlan, WhenBusy};
use crate::sources::split_block;
use crate::survey::literals;
use crate::{Action, Error, Plan, Result, Stack};

/// The plans of the chosen stacks, with what only all of them together can tell.
#[derive(Default)]
pub struct Joint {
    pub plans: BTreeMap<String, Plan>,
    /// For each stack, the deployed stacks that must let go before it deletes anything.
    pub holders: BTreeMap<String, Vec<Holder>>,
    /// For each stack, the deletes of objects that another stack creates anew.
    pub deleted_first: BTreeMap<String, Vec<Replacement>>,
}

/// A deployed stack that may use something that a producer deletes.
#[derive(Clone)]
pub struct Holder {
    pub name: String,
    pub has_left: bool,
    /// Whether its state shows that it reads the producer. Otherwise it is only ordered after it.
    pub is_reader: bool,
}

impl<'a> Rollout<'_, 'a> {
    /// With `is_strict`, a deployed stack that cannot be read is an error.
    pub(super) fn check_together(&self, is_strict: bool) -> Result<Joint> {
        let mut joint = Joint::default();
        for stack in &self.chosen {
            let forecast = self.forecast(&stack.name);
            let Some(saved) = forecast.as_deref().and_then(Forecast::plan) else { continue };
            let (mut plan, holders) = self.annotate(stack, saved, is_strict)?;
            plan.add_state_moves(self.moves.describe(self.survey, stack)?);
            joint.plans.insert(stack.name.clone(), plan);
            joint.holders.insert(stack.name.clone(), holders);
        }
        self.find_moves_between_stacks(&mut joint)?;
        Ok(joint)
    }

    /// The plan with the users of what it deletes or replaces, and those among them that are
    /// deployed and have to let go first.
    pub(super) fn annotate(
        &self,
        stack: &Stack,
        saved: &SavedPlan,
        is_strict: bool,
    ) -> Result<(Plan, Vec<Holder>)> {
        let (mut plan, document) = (saved.plan.clone(), &saved.document);
        let exports_go = entries(&document["output_changes"]).any(|(name, change)| {
            is_export(name) && Action::of_change(change) == Some(Action::Delete)
        });
        let deployed = match super::stages::deletes(document)
            .next()
            .map(|_| readers(self.survey, stack, exports_go))
        {
            Some(Err(Error::Refused(problem))) if !is_strict => {
                self.context.warn(stack, problem);
                Vec::new()
            }
            found => found.transpose()?.unwrap_or_default(),
        };
        self.name_users(stack, &mut plan, document, &deployed)?;

        let is_holding = |reader: &&Reader| {
            reader.may_use_deleted(document)
                || matches!(reader.link, Link::OrderOnly)
                    && self.deletes_or_follows(&reader.name, stack)
        };
        let holder = |reader: &Reader| Holder {
            name: reader.name.clone(),
            has_left: reader.has_left,
            is_reader: !matches!(reader.link, Link::OrderOnly),
        };
        let mut holders = Vec::from_iter(deployed.iter().filter(is_holding).map(holder));
        // A stack that passes a value on has let go only once its own readers have.
        let mut index = 0;
        while let Some(next) = holders.get(index).cloned() {
            index += 1;
            let forecast = self.forecast(&next.name);
            let passes_on = forecast.as_deref().and_then(Forecast::plan).is_some_and(|saved| {
                saved
                    .plan
                    .outputs
                    .iter()
                    .any(|output| output.is_export && output.action != Action::Create)
            });
            let Some(middle) =
                self.context.assembly.stack(&next.name).filter(|_| passes_on && is_strict)
            else {
                continue;
            };
            for reader in readers(self.survey, middle, false)? {
                if matches!(reader.link, Link::Copy(_))
                    && !reader.has_left
                    && reader.name != stack.name
                    && holders.iter().all(|known| known.name != reader.name)
                {
                    holders.push(holder(&reader));
                }
            }
        }
        Ok((plan, holders))
    }

    /// Whether a chosen stack that is merely ordered after `producer`, or once was, may be letting
    /// go of something in this run.
    fn deletes_or_follows(&self, name: &str, producer: &Stack) -> bool {
        let is_changing = |forecast: &Forecast| {
            forecast.plan().is_none_or(|saved| {
                saved.plan.summary.is_destructive() || saved.plan.summary.update > 0
            })
        };
        self.is_chosen(name)
            && !producer.dependencies.iter().any(|other| other == name)
            && self.forecast(name).is_some_and(|forecast| is_changing(&forecast))
    }

    fn name_users(
        &self,
        stack: &Stack,
        plan: &mut Plan,
        document: &Value,
        deployed: &[Reader],
    ) -> Result<()> {
        let consumers = Vec::from_iter(
            self.context
                .assembly
                .stacks()
                .iter()
                .filter(|other| other.dependencies.contains(&stack.name)),
        );
        let users_of = |export: &str| {
            let reads = |other: &&&Stack| {
                other.config().is_ok_and(|config| config.reads_export(&stack.name, export))
            };
            Vec::from_iter(consumers.iter().filter(reads).map(|other| other.name.clone()))
        };
        for output in plan.outputs.iter_mut().filter(|output| output.is_export) {
            output.used_by = users_of(&output.name);
        }
        if !plan.summary.is_destructive() {
            return Ok(());
        }
        let mut by_block = BTreeMap::<String, BTreeSet<String>>::new();
        for (export, _) in entries(&document["output_changes"])
            .filter(|(name, change)| is_export(name) && !change["before"].is_null())
        {
            let blocks = self.with_session(stack, |session| {
                Ok(blocks_behind_output(session.config, &session.sources, export))
            })?;
            blocks
                .into_iter()
                .for_each(|block| by_block.entry(block).or_default().extend(users_of(export)));
        }
        for raw in super::stages::deletes(document) {
            let value_in = |reader| {
                Reader::exports(reader, document)
                    .into_iter()
                    .find(|(name, _)| is_source_of(raw, name))
                    .map(|(_, value)| value)
            };
            let has_not_let_go = |reader: &&Reader| {
                !self.forecast(&reader.name).is_some_and(|forecast| has_let_go(&forecast))
            };
            let possible = Vec::from_iter(
                deployed
                    .iter()
                    .filter(has_not_let_go)
                    .filter_map(|reader| Some((reader, reader.holds(value_in(reader)?)))),
            );
            // Each has a copy of every export. One whose resources show the value is the likelier
            // user.
            let is_any_sure = possible.iter().any(|(_, is_sure)| *is_sure);
            let names = possible
                .into_iter()
                .filter(|(_, is_sure)| *is_sure || !is_any_sure)
                .map(|(reader, _)| reader.name.clone());
            by_block
                .entry(split_block(raw["address"].as_str().unwrap_or_default()).0.into())
                .or_default()
                .extend(names);
        }
        for change in plan.changes.iter_mut().filter(|change| change.action.is_destructive()) {
            change.used_by = by_block
                .get(split_block(&change.address).0)
                .into_iter()
                .flatten()
                .cloned()
                .collect();
        }
        Ok(())
    }

    /// Finds objects that one stack deletes, or leaves behind, while another creates them.
    fn find_moves_between_stacks(&self, joint: &mut Joint) -> Result<()> {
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
            joint
                .deleted_first
                .entry(source.name.clone())
                .or_default()
                .extend(replaced.into_iter().filter(|one| one.is_same_object));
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
                if !self.is_chosen(&other.name)
                    && let Ok(Forecast::Planned(theirs)) = self.forecast_unchosen(other)
                {
                    note(source, &saved.document, (other, &theirs), false)?;
                }
            }
        }
        for left in
            self.survey.inventory.left().iter().filter(|_| !self.context.options.ignore_stray_state)
        {
            for (target, saved) in creating().filter(|(target, _)| {
                !target.intent.is_one_of_many
                    && !target.intent.former_names.contains(&left.entry.stack)
            }) {
                if let Ok(Some(state)) =
                    self.survey.inventory.held_in(left, &self.context.workspace(target))
                {
                    note(&left.stack, &as_deletes(state), (target, saved), true)?;
                }
            }
        }
        Ok(())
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
                "to leave it to that stack, add `app.stack({:?}).removed({block:?}, Removal::forget());`",
                source.name
            ),
        ))
    }

    /// The plan of a stack that was not chosen, against what the chosen ones will export.
    pub(super) fn forecast_unchosen(&self, stack: &'a Stack) -> Result<Forecast> {
        if self.sessions.contains_key(&*stack.name) {
            return self.with_session(stack, |session| self.forecast_one(session, Goal::Check));
        }
        let report = self.survey.of_stack(stack)?;
        self.survey.obey(
            stack,
            report.findings.into_iter().filter(crate::Finding::is_blocking).collect(),
        )?;
        if !report.migrations.is_empty() {
            return Ok(Forecast::Deferred { dependency: stack.name.clone(), reason: None });
        }
        let forecast = self.forecast_one(&open(self.survey, stack, WhenBusy::Fail)?, Goal::Check);
        self.context.emit(stack, crate::Event::Idle);
        forecast
    }

    /// Whether a dependency that was not chosen has anything to add that the chosen stacks may
    /// need.
    pub(super) fn is_behind(&self, stack: &Stack) -> bool {
        let forecast = self.forecast(&stack.name);
        let Some(SavedPlan { plan, .. }) = forecast.as_deref().and_then(Forecast::plan) else {
            return true;
        };
        // What a producer deletes has to wait for its consumers anyway.
        let is_addition =
            |action| !matches!(action, Action::Delete | Action::Forget | Action::Read);
        let is_read = |export: &str| {
            self.chosen.iter().any(|other| {
                other.config().is_ok_and(|config| config.reads_export(&stack.name, export))
            })
        };
        self.moves.affects(stack)
            || plan.changes.iter().any(|change| is_addition(change.action))
            || plan.outputs.iter().any(|output| is_addition(output.action) && is_read(&output.name))
    }

    /// Fails unless each dependency that was not chosen is deployed and up to date.
    pub(super) fn check_dependencies(&self) -> Result<()> {
        let behind = Vec::from_iter(
            self.stacks
                .iter()
                .filter(|stack| !self.is_chosen(&stack.name))
                .filter(|stack| self.is_behind(stack))
                .map(|stack| &*stack.name),
        );
        if behind.is_empty() {
            return Ok(());
        }
        Err(Error::refused(
            format_args!(
                "the chosen stacks depend on {}, where not all that the program has is deployed",
                behind.join(", ")
            ),
            format_args!(
                "run {}, or pass `--ignore-missing-stack-dependencies`",
                self.deploy_with(&behind)
            ),
        ))
    }

    /// Fails if a holder that was not chosen has not let go. Returns those that the deletes wait for.
    pub(super) fn check_holders(
        &self,
        producer: &Stack,
        holders: &[Holder],
    ) -> Result<BTreeSet<String>> {
        let (chosen, others): (Vec<_>, Vec<_>) =
            holders.iter().partition(|holder| self.is_chosen(&holder.name));
        let (mut holding, mut awaited) = (Vec::new(), BTreeSet::new());
        for holder in others
            .into_iter()
            .filter(|holder| holder.is_reader && !self.context.options.ignore_missing_dependencies)
        {
            let Some(stack) =
                self.context.assembly.stack(&holder.name).filter(|_| !holder.has_left)
            else {
                if self.is_read_by_program(&holder.name)? {
                    // It can be destroyed only after its own readers are deployed, and they may need this run.
                    awaited.insert(holder.name.clone());
                    continue;
                }
                return Err(Error::refused(
                    format_args!(
                        "stack {} would delete what stack {} may still use, which has left the program",
                        producer.name, holder.name
                    ),
                    format_args!(
                        "first run {}",
                        self.context.command_line(format_args!("destroy {}", holder.name))
                    ),
                ));
            };
            if !self.forecast_unchosen(stack).is_ok_and(|forecast| has_let_go(&forecast)) {
                holding.push(&*holder.name);
            }
        }
        if holding.is_empty() {
            let is_holding = |holder: &&Holder| {
                !self.forecast(&holder.name).is_some_and(|forecast| has_let_go(&forecast))
            };
            awaited.extend(chosen.into_iter().filter(is_holding).map(|holder| holder.name.clone()));
            return Ok(awaited);
        }
        Err(Error::refused(
            format_args!(
                "stack {} would delete what may still be in use in {}",
                producer.name,
                holding.join(", ")
            ),
            format_args!(
                "run {}, which deletes it once nothing uses it",
                self.deploy_with(&holding)
            ),
        ))
    }

    /// Whether a deployed stack of the program reads the stack `name`, which has left it, directly or
    /// through others that have left.
    fn is_read_by_program(&self, name: &str) -> Result<bool> {
        let (mut pending, mut seen) = (vec![name.to_owned()], BTreeSet::new());
        while let Some(name) = pending.pop() {
            for left in self.survey.inventory.left().iter().filter(|left| left.entry.stack == name)
            {
                for reader in readers(self.survey, &left.stack, false)? {
                    match reader.link {
                        Link::OrderOnly => {}
                        _ if !reader.has_left => return Ok(true),
                        _ => {
                            pending.extend(seen.insert(reader.name.clone()).then_some(reader.name))
                        }
                    }
                }
            }
        }
        Ok(false)
    }

    /// The command that deploys `more` along with the chosen stacks.
    fn deploy_with(&self, more: &[&str]) -> String {
        let all = self.context.assembly.stacks().iter().map(|stack| &*stack.name);
        let names = Vec::from_iter(all.filter(|name| more.contains(name) || self.is_chosen(name)));
        self.context.command_line(format_args!("deploy {}", names.join(" ")))
    }
}

/// A consumer with nothing to change or delete holds only what the program gives it.
fn has_let_go(forecast: &Forecast) -> bool {
    forecast.plan().is_some_and(|SavedPlan { plan, .. }| {
        let is_letting_go =
            |action| matches!(action, Action::Update | Action::Replace | Action::Delete);
        !plan.changes.iter().any(|change| is_letting_go(change.action))
            && !plan
                .outputs
                .iter()
                .any(|output| output.is_export && output.action == Action::Update)
    })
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

/// A plan that would delete all that `state` tracks.
fn as_deletes(state: &State) -> Value {
    let delete = |one: cdk_engine::state::Object| json!({"address": one.address, "type": one.kind, "change": {"actions": ["delete"], "before": one.attributes}});
    json!({ "resource_changes": Value::from_iter(state.objects().map(delete)) })
}
