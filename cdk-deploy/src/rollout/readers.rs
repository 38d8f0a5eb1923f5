//! The deployed stacks that read a producer, and whether they use what it is about to delete.
//!
//! A consumer's state has a copy of its producer's outputs, as they were when it was last applied.
//! It does not say which of them were used, so the answer errs towards "in use".

use std::collections::BTreeSet;
use std::sync::Arc;

use cdk_engine::State;
use cdk_project::cross_stack::{EXPORT_PREFIX, import_name};
use cdk_project::json::entries;
use serde_json::Value;

use crate::sources::split_block;
use crate::states::holds_anything;
use crate::survey::Survey;
use crate::{Error, Result, Stack};

/// A deployed stack that depends on a producer.
pub struct Reader {
    pub name: String,
    pub has_left: bool,
    pub state: Arc<State>,
    pub link: Link,
}

/// What a state says of its producer.
pub enum Link {
    /// It has this copy of the producer's outputs.
    Copy(Value),
    /// The copy is gone, but a resource that depended on it is not.
    Remnant,
    /// Nothing. The stack is only ordered after the producer, or once was.
    OrderOnly,
}

/// The deployed stacks that the program or the record says depend on `producer`, or once did. With
/// `asks_all`, every other stack is looked at if neither names any.
pub fn readers(survey: &Survey<'_>, producer: &Stack, asks_all: bool) -> Result<Vec<Reader>> {
    let (inventory, context, record) =
        (&survey.inventory, survey.context, survey.inventory.snapshot());
    let names_of = |stack: &Stack| -> Result<BTreeSet<String>> {
        let mut names =
            BTreeSet::from_iter(stack.intent.former_names.iter().chain([&stack.name]).cloned());
        for left in inventory.left() {
            let heir = inventory.heir(left, &context.workspace(stack))?;
            names.extend(
                heir.filter(|heir| heir.name == stack.name).map(|_| left.entry.stack.clone()),
            );
        }
        let recorded = Vec::from_iter(
            record
                .entries()
                .filter(|entry| names.contains(&entry.stack))
                .flat_map(|entry| &entry.former_names),
        );
        names.extend(recorded.into_iter().cloned());
        Ok(names)
    };
    let names = names_of(producer)?;
    let depends = |stack: &Stack| -> Result<bool> {
        let own = names_of(stack)?;
        let recorded = record
            .entries()
            .filter(|entry| own.contains(&entry.stack))
            .flat_map(|entry| &entry.dependencies);
        // A stack that has left may be known only by the configuration that it left behind.
        let is_left_behind = context.assembly.stack(&stack.name).is_none()
            && stack.config().is_ok_and(|config| names.iter().any(|name| config.reads_stack(name)));
        Ok(is_left_behind || recorded.chain(&stack.dependencies).any(|name| names.contains(name)))
    };
    let live = context.assembly.stacks().iter().map(|stack| (stack, None));
    let is_renamed = |name: &String| {
        context.assembly.stacks().iter().any(|stack| stack.intent.former_names.contains(name))
    };
    let left = inventory
        .left()
        .iter()
        .filter(|left| !is_renamed(&left.entry.stack))
        .map(|left| (&left.stack, Some(left)));
    let others = Vec::from_iter(live.chain(left).filter(|(stack, _)| stack.name != producer.name));
    let is_known = others.iter().map(|(stack, _)| depends(stack)).collect::<Result<Vec<_>>>()?;
    let asks_all = asks_all && !is_known.contains(&true);

    let mut readers = Vec::new();
    for ((stack, left), is_known) in
        others.into_iter().zip(is_known).filter(|(_, is_known)| *is_known || asks_all)
    {
        let state = match left {
            None => survey.deployed_state(stack).map_err(|error| error.to_string()),
            Some(left) if survey.was_never_used(left) && inventory.holdings(left).is_err() => {
                continue;
            }
            Some(left) => inventory
                .held_in(left, &context.workspace(stack))
                .map(|state| state.cloned().map(Arc::new))
                .map_err(Into::into),
        };
        let state = match state {
            Ok(state) => state.filter(|state| holds_anything(state)),
            Err(_) if context.options.ignore_missing_dependencies => None,
            Err(cause) => {
                return Err(Error::refused(
                    format_args!(
                        "stack {} may use what {} is about to delete, and its state cannot be \
                         read: {cause}",
                        stack.name, producer.name
                    ),
                    "make that state readable, or pass `--ignore-missing-stack-dependencies`",
                ));
            }
        };
        let Some(state) = state else { continue };
        let link = link(&state, &names);
        if is_known || !matches!(link, Link::OrderOnly) {
            readers.push(Reader {
                name: stack.name.clone(),
                has_left: left.is_some(),
                state,
                link,
            });
        }
    }
    Ok(readers)
}

/// What `state` says of the producer that has had `producer_names`.
pub fn link(state: &State, producer_names: &BTreeSet<String>) -> Link {
    let imports = BTreeSet::from_iter(producer_names.iter().map(|name| import_name(name)));
    let copy =
        state.data_sources("terraform_remote_state").find(|(name, _)| imports.contains(*name));
    let is_import = |address: &String| {
        address
            .strip_prefix("data.terraform_remote_state.")
            .is_some_and(|name| imports.contains(name))
    };
    match copy {
        Some((_, mut attributes)) => Link::Copy(attributes["outputs"]["value"].take()),
        None if state.objects().any(|object| object.dependencies.iter().any(is_import)) => {
            Link::Remnant
        }
        None => Link::OrderOnly,
    }
}

impl Reader {
    /// The exports that it may have used, with their values. `plan` is the producer's.
    pub fn exports<'v>(&'v self, plan: &'v Value) -> Vec<(&'v str, &'v Value)> {
        let all = match &self.link {
            Link::Copy(outputs) => Vec::from_iter(entries(outputs)),
            Link::Remnant => entries(&plan["output_changes"])
                .map(|(name, change)| (name, &change["before"]))
                .collect(),
            Link::OrderOnly => Vec::new(),
        };
        all.into_iter()
            .filter(|(name, value)| name.starts_with(EXPORT_PREFIX) && !value.is_null())
            .collect()
    }

    /// Whether it may use something that the producer's `plan` deletes: an export goes or changes,
    /// and comes from a deleted resource, or from something that cannot be traced, such as a local.
    pub fn may_use_deleted(&self, plan: &Value) -> bool {
        let changes = || plan["resource_changes"].as_array().into_iter().flatten();
        let goes =
            |(name, value): &(&str, &Value)| plan["output_changes"][name]["after"] != **value;
        let is_endangered = |(name, _): (&str, &Value)| {
            let sources = Vec::from_iter(changes().filter(|change| is_source_of(change, name)));
            sources.is_empty()
                || sources
                    .iter()
                    .any(|change| change["change"]["actions"] == serde_json::json!(["delete"]))
        };
        // Which export it used is no longer known at all.
        matches!(self.link, Link::Remnant)
            || self.exports(plan).into_iter().filter(goes).any(is_endangered)
    }

    /// Whether one of its resources visibly holds `value`.
    pub fn holds(&self, value: &Value) -> bool {
        let text = value.to_string();
        self.state
            .objects()
            .any(|object| object.attributes.to_string().contains(text.trim_matches('"')))
    }
}

/// Whether the export `name` is the resource of one of the engine's `resource_changes`, or one of
/// its attributes.
pub fn is_source_of(change: &Value, name: &str) -> bool {
    let address =
        change["previous_address"].as_str().or(change["address"].as_str()).unwrap_or_default();
    let block = split_block(address).0;
    let rest = name
        .strip_prefix(EXPORT_PREFIX)
        .and_then(|rest| rest.strip_prefix(&block.replace('.', "")));
    rest.is_some_and(|rest| {
        rest.is_empty()
            || block.starts_with("module.")
            || change["change"]["before"].get(rest).is_some()
    })
}
