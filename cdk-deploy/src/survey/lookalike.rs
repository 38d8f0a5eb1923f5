//! Telling a renamed stack from one that is really new.
//!
//! A stack with no state is taken for a renamed one if a stack that has left the program has
//! resources at its addresses, or objects of its names. The exception is a stack that the program
//! makes once for each branch: its name comes from outside the program.

use std::collections::{BTreeSet, HashMap};

use cdk_engine::State;
use cdk_project::json::entries;
use cdk_project::record::Entry;
use cdk_project::state::{Backend, DEFAULT_WORKSPACE};
use serde_json::Value;

use super::{Finding, FindingKind, Survey};
use crate::plan::identity::{Sameness, compare};
use crate::sources::{Sources, split_block};
use crate::{Error, Result, Stack};

/// How the objects of a state relate to the blocks of a configuration.
#[derive(Default)]
struct Overlap {
    /// Some object is at the address of a block.
    shares_address: bool,
    /// Some block names an object that the state tracks.
    shares_object: bool,
    /// At some shared address, a literal argument differs.
    has_difference: bool,
}

pub(super) fn find(
    survey: &Survey<'_>,
    stack: &Stack,
    workspace: &str,
) -> Result<Vec<FindingKind>> {
    let (mut found, inventory) = (Vec::new(), &survey.inventory);
    if stack.intent.is_one_of_many || survey.context.options.ignore_stray_state {
        return Ok(found);
    }
    // The program says where the resources of these went.
    let is_accounted_for = |name: &String| {
        survey
            .context
            .assembly
            .stacks()
            .iter()
            .any(|other| other.intent.former_names.contains(name))
            || stack.intent.arrivals.iter().any(|arrival| arrival.from_stack == *name)
    };
    for left in inventory.left().iter().filter(|left| !is_accounted_for(&left.entry.stack)) {
        let former_stack = left.entry.stack.clone();
        match inventory.held_in(left, workspace) {
            Ok(Some(state)) if is_alike(survey, stack, &former_stack, state)? => {
                found.push(FindingKind::LikelyRename {
                    former_stack,
                    objects: state.objects().count(),
                });
            }
            Err(cause) if !survey.was_never_used(left) => {
                let from = left.store.describe(workspace);
                found.push(FindingKind::UnreadableState {
                    former_stack,
                    from,
                    cause: cause.into(),
                });
            }
            _ => {}
        }
    }
    // The stack's own state is read only if something depends on it.
    Ok(if found.is_empty() || survey.starts_empty(stack)? { found } else { Vec::new() })
}

/// Fails if two stacks claim one earlier name, since each would get a copy of that state.
pub(super) fn check_one_successor(stacks: &[Stack]) -> Result<()> {
    let mut successors = HashMap::new();
    for stack in stacks {
        for former in &stack.intent.former_names {
            if let Some(other) =
                successors.insert(former, &stack.name).filter(|it| **it != stack.name)
            {
                return Err(Error::refused(
                    format_args!(
                        "stacks {other} and {} both say that they were stack {former}",
                        stack.name
                    ),
                    "keep `moved_from` on one of them, and give the other its resources with \
                     `Former::stack`",
                ));
            }
        }
    }
    Ok(())
}

fn is_alike(survey: &Survey<'_>, stack: &Stack, former_name: &str, state: &State) -> Result<bool> {
    let overlap = Overlap::of(stack, state)?;
    if overlap.shares_object || !overlap.shares_address {
        return Ok(overlap.shares_object);
    }
    let sources = Sources::new(survey.context.root(), stack, stack.config()?);
    let settings =
        std::fs::read_to_string(survey.context.root().join(cdk_project::Project::FILE_NAME));
    let texts = sources.rust_texts().chain(settings);
    let written: BTreeSet<_> = texts
        .flat_map(|text| Vec::from_iter(text.split('"').skip(1).step_by(2).flat_map(words)))
        .collect();
    let values = std::env::vars_os().map(|(_, value)| value.to_string_lossy().into_owned());
    // A long value, such as a commit's message, could have any word.
    let outside = values.filter(|value| value.len() <= 200).chain(survey.inventory.notes.branch());
    let outside: BTreeSet<_> = outside.flat_map(|value| words(&value)).collect();

    let (own, former) = (words(&stack.name), words(former_name));
    let comes_from_outside =
        own.difference(&former).any(|word| outside.contains(word) && !written.contains(word));
    let follows_pattern = own.iter().any(|word| written.contains(word));
    let is_sibling =
        sources.is_from_rust() && comes_from_outside && (follows_pattern || overlap.has_difference);
    Ok(!is_sibling)
}

impl<'a> Survey<'a> {
    /// Finds that the state of `stack` is one that another stack had, which the program does not
    /// hand over. A stack that has left, and has the same resources, was simply renamed.
    pub(super) fn taken_state(
        &self,
        stack: &Stack,
        workspace: &str,
    ) -> Result<Option<FindingKind>> {
        let (assembly, record) = (self.context.assembly, self.inventory.snapshot());
        let place = |backend: &Backend| {
            let key = if backend.has_workspaces() { workspace } else { DEFAULT_WORKSPACE };
            backend.identity(self.context.root(), key)
        };
        let store = self.inventory.store(stack)?;
        let is_former_owner = |entry: &&Entry| {
            entry.stack != stack.name
                && !entry.forgotten
                && !stack.intent.former_names.contains(&entry.stack)
                && place(&entry.backend) == place(&store.backend)
        };
        let owners = record.entries().filter(|_| !self.context.options.ignore_stray_state);
        for owner in owners.filter(is_former_owner) {
            let Some(state) = self.inventory.state(stack)?.filter(|state| state.has_resources())
            else {
                break;
            };
            let (overlap, has_left) =
                (Overlap::of(stack, &state)?, assembly.stack(&owner.stack).is_none());
            if !has_left || !overlap.shares_address && !overlap.shares_object {
                let (former_stack, place) = (owner.stack.clone(), store.describe(workspace));
                return Ok(Some(FindingKind::TakenState { former_stack, place, has_left }));
            }
        }
        Ok(None)
    }
    /// Fails if some stack in the program seems to be the stack `name`, which has left it.
    pub fn check_not_renamed(&self, name: &str) -> Result<()> {
        let is_rename = |kind: &FindingKind| matches!(kind, FindingKind::LikelyRename { former_stack, .. } if former_stack == name);
        for stack in self.context.assembly.stacks() {
            let workspace = self.context.workspace(stack);
            if let Some(kind) = find(self, stack, &workspace)?.into_iter().find(is_rename) {
                return Err(Error::AtRisk(vec![Finding {
                    stack: stack.name.clone(),
                    workspace,
                    kind,
                }]));
            }
        }
        Ok(())
    }

    /// Where several stacks seem to be one that has left, keeps the finding of one: a stack that
    /// was never deployed, if there is one. The others are told next which resources have moved to
    /// them.
    pub(super) fn keep_one_successor(&self, findings: &mut Vec<Finding>) {
        findings.sort_by_cached_key(|finding| {
            let stack = self.context.assembly.stack(&finding.stack);
            matches!(finding.kind, FindingKind::LikelyRename { .. })
                && stack
                    .and_then(|stack| self.inventory.state(stack).ok()?)
                    .is_some_and(|state| state.was_applied())
        });
        let mut claimed = BTreeSet::new();
        findings.retain(|finding| match &finding.kind {
            FindingKind::LikelyRename { former_stack, .. } => claimed.insert(former_stack.clone()),
            _ => true,
        });
    }

    /// The stack in the program whose state tracks one of the objects in `state`. Two backends with
    /// different settings can lead to one state.
    pub fn stack_sharing(&self, state: &State) -> Result<Option<&'a Stack>> {
        let objects =
            HashMap::<_, _>::from_iter(state.objects().map(|one| (one.address, one.attributes)));
        for stack in self.context.assembly.stacks() {
            let overlap = Overlap::of(stack, state)?;
            let theirs = match self.inventory.state(stack) {
                // Another environment's state may be out of this run's reach.
                Err(_) if !overlap.shares_address && !overlap.shares_object => continue,
                theirs => theirs?,
            };
            let mut tracked = theirs.iter().flat_map(|theirs| theirs.objects());
            if tracked.any(|one| objects.get(&one.address) == Some(&one.attributes)) {
                return Ok(Some(stack));
            }
        }
        Ok(None)
    }
}

impl Overlap {
    fn of(stack: &Stack, state: &State) -> Result<Self> {
        let blocks: HashMap<String, &Value> = stack.config()?.elements().collect();
        let mut by_name = HashMap::<(&str, &str), Vec<&Value>>::new();
        for (address, body) in &blocks {
            let kind = address.split('.').next().unwrap_or_default();
            for text in entries(body).filter_map(|(_, value)| value.as_str()) {
                by_name.entry((kind, text)).or_default().push(body);
            }
        }
        let mut overlap = Self::default();
        for object in state.objects() {
            if let Some(body) = blocks.get(split_block(&object.address).0) {
                overlap.shares_address = true;
                overlap.has_difference |= literals(body).any(|(name, value)| {
                    object.attributes[name].is_string() && object.attributes[name] != *value
                });
            }
            let names = crate::plan::identity::names(&object.attributes);
            let mut candidates =
                names.filter_map(|(_, text)| by_name.get(&(&*object.kind, text))).flatten();
            overlap.shares_object |= candidates
                .any(|body| compare(&object.attributes, literals(body)) == Sameness::Same);
        }
        Ok(overlap)
    }
}

/// The arguments of a block whose values are known without the engine.
pub fn literals(body: &Value) -> impl Iterator<Item = (&str, &Value)> {
    entries(body).filter(|(name, value)| *name != "//" && !value.to_string().contains("${"))
}

fn words(text: &str) -> BTreeSet<String> {
    text.split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}
