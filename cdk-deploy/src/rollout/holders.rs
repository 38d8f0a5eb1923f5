//! The stacks that use what a plan deletes, and whether they have let go.

use super::Rollout;
use super::forecast::Forecast;
use super::readers::{Link, Reader, is_source_of, readers};
use crate::graph::blocks_behind_output;
use crate::session::SavedPlan;
use crate::sources::split_block;
use crate::{Action, Error, Plan, Result, Stack};
use cdk_project::cross_stack::is_export;
use cdk_project::json::entries;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

/// A deployed stack that may use something that a producer deletes.
#[derive(Clone)]
pub struct Holder {
    pub name: String,
    pub has_left: bool,
    /// Whether its state shows that it reads the producer. Otherwise it is only ordered after it.
    pub is_reader: bool,
}

impl<'a> Rollout<'_, 'a> {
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

    /// Fails if a holder that was not chosen has not let go. Returns those that the deletes wait
    /// for.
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
                // The advice below would destroy a stack that was only renamed.
                self.survey.check_not_renamed(&holder.name)?;
                if self.is_read_by_program(&holder.name)? {
                    // It can be destroyed only after its own readers are deployed, and they may
                    // need this run.
                    awaited.insert(holder.name.clone());
                    continue;
                }
                return Err(Error::refused(
                    format_args!(
                        "stack {} would delete what stack {} may still use, which has left the \
                         program",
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

    /// Whether a deployed stack of the program reads the stack `name`, which has left it, directly
    /// or through others that have left.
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
