//! A plan, as people review it: by construct path, and without secrets.
//!
//! | File | Job |
//! |---|---|
//! | `attributes`, `lists`, `drift` | The values that a change alters, and which of them had drifted |
//! | `renames`, `pairs`, `scopes` | Deletes and creates that look like a rename, and the Rust that says so |
//! | `identity` | Whether some arguments name an object that a state has |
//! | `review`, `pattern` | Saved plans, and whether a later plan stays within one |
//! | `wording` | The words that the terminal and Markdown share |

pub(crate) mod attributes;
mod drift;
pub(crate) mod identity;
mod lists;
mod pairs;
mod pattern;
pub(crate) mod renames;
mod review;
mod scopes;
pub(crate) mod wording;

use std::collections::{BTreeSet, HashMap};
use std::fmt;

use cdk_project::cross_stack::{EXPORT_PREFIX, NULL_EXPORT_PREFIX, RECEIPT_PREFIX};
use cdk_project::json::entries;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub(crate) use self::attributes::has_mark;
pub use self::attributes::{AttributeChange, Shown};
pub use self::renames::Rename;
pub(crate) use self::renames::Replacement;
pub use self::review::Review;
pub(crate) use self::review::StackReview;
use crate::Stack;
use crate::config::Config;
use crate::secrets::Secrets;
use crate::sources::{Sources, split_block};

/// What applying a stack would do.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Plan {
    /// The stack's name.
    pub stack: String,
    /// The workspace.
    pub workspace: String,
    /// Whether there is anything to apply, if only to the state.
    pub has_changes: bool,
    /// The number of changes of each kind.
    pub summary: Summary,
    /// The resources that change, and the actions that run.
    pub changes: Vec<Change>,
    /// The resources that were changed behind the engine's back. If the plan changes any resource,
    /// only those that it changes or reads.
    pub drift: Vec<Change>,
    /// The outputs that change.
    pub outputs: Vec<OutputChange>,
    /// Deletes and creates that look like one resource under a new name.
    pub renames: Vec<Rename>,
    /// The states and objects that move into or out of the stack's state first, as lines for
    /// people.
    pub state_moves: Vec<String>,
    #[serde(skip)]
    pub(crate) replacements: Vec<Replacement>,
}

/// What happens to a resource or an output.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// A data source is read during the apply.
    Read,
    /// It gets a new address, and nothing else changes.
    Move,
    /// It enters the state, and nothing else changes.
    Import,
    /// It is created.
    Create,
    /// It is changed in place.
    Update,
    /// An `action` block runs.
    Invoke,
    /// It leaves the state, and goes on existing.
    Forget,
    /// It is deleted and created anew, in either order.
    Replace,
    /// It is deleted.
    Delete,
}

/// A change to one instance of a resource, or one run of an action.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// The Terraform address.
    pub address: String,
    /// The construct path followed by any instance key, or the address if the path is not known.
    pub name: String,
    /// What happens.
    pub action: Action,
    /// The engine's code for why, such as `replace_because_tainted`.
    pub reason: Option<String>,
    /// The address that it moves from.
    pub previous_address: Option<String>,
    /// Whether it is imported first.
    pub is_imported: bool,
    /// The values that change.
    pub attributes: Vec<AttributeChange>,
    /// For a delete or a replacement, the other stacks that use the resource.
    pub used_by: Vec<String>,
    /// For an action, the event that starts it, such as `AfterCreate of local_file.a`. `None` if it
    /// was asked for with `-invoke`.
    pub triggered_by: Option<String>,
    /// Whether this only puts back what was changed or deleted behind the engine's back.
    pub undoes_drift: bool,
}

/// A change to an output.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct OutputChange {
    /// The output's name.
    pub name: String,
    /// What happens.
    pub action: Action,
    /// The values that change. Their paths start with the name.
    pub values: Vec<AttributeChange>,
    /// Whether synthesis made it, to carry a value to another stack.
    pub is_export: bool,
    /// For an export, the stacks of the program that read it.
    pub used_by: Vec<String>,
}

/// How many resources a plan affects, in each way.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// Created.
    pub create: usize,
    /// Changed in place.
    pub update: usize,
    /// Deleted and created anew.
    pub replace: usize,
    /// Deleted.
    pub delete: usize,
    /// Given a new address.
    #[serde(rename = "move")]
    pub move_: usize,
    /// Brought into the state.
    pub import: usize,
    /// Dropped from the state.
    pub forget: usize,
    /// How many actions run.
    pub invoke: usize,
}

/// What a plan is read against.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub stack: &'a Stack,
    pub config: &'a Config,
    pub sources: &'a Sources,
    pub secrets: &'a Secrets,
}

/// An entry of the engine's `resource_changes`.
struct Instance<'a> {
    raw: &'a Value,
    address: &'a str,
    action: Action,
    /// The arguments that the program sets, unless the resource is inside a module.
    arguments: Option<BTreeSet<&'a str>>,
}

impl Plan {
    /// Reads the result of `show -json`, which is null for a plan with nothing to do.
    pub(crate) fn new(workspace: String, document: &Value, context: Context<'_>) -> Self {
        let planned = Instance::all(&document["resource_changes"], Some(context.config));
        let mut changes = Vec::from_iter(planned.iter().map(|instance| instance.change(context)));
        let drift = drift::explain(document, &planned, &mut changes, context);
        let output = |(name, change): (&str, &Value)| {
            let values = attributes::changed(name, change, |_| true);
            let action =
                Action::of_change(change).filter(|_| !name.starts_with(NULL_EXPORT_PREFIX))?;
            Some(OutputChange {
                name: name.to_owned(),
                action,
                values,
                is_export: name.starts_with(EXPORT_PREFIX),
                used_by: Vec::new(),
            })
        };
        let (renames, replacements) = renames::within(&planned, context);
        Self {
            renames,
            replacements,
            state_moves: Vec::new(),
            stack: context.stack.name.clone(),
            workspace,
            has_changes: !document.is_null(),
            summary: Summary::of(&changes),
            changes,
            drift,
            outputs: entries(&document["output_changes"]).filter_map(output).collect(),
        }
    }

    /// The plan of a stack with nothing to do.
    pub(crate) fn empty(stack: &str, workspace: String) -> Self {
        let (has_changes, summary, changes, drift, outputs, renames, state_moves, replacements) =
            Default::default();
        Self {
            stack: stack.into(),
            workspace,
            has_changes,
            summary,
            changes,
            drift,
            outputs,
            renames,
            state_moves,
            replacements,
        }
    }

    pub(crate) fn add_state_moves(&mut self, lines: Vec<String>) {
        self.has_changes |= !lines.is_empty();
        self.state_moves = lines;
    }

    /// This plan with only the changes that were `applied`, which may have been in several parts.
    pub(crate) fn as_applied(&self, applied: Option<Self>) -> Self {
        let mut changes = applied.map(|applied| applied.changes).unwrap_or_default();
        let users: HashMap<_, _> =
            self.changes.iter().map(|change| (&change.address, &change.used_by)).collect();
        for change in &mut changes {
            change.used_by =
                users.get(&change.address).map(|users| (*users).clone()).unwrap_or_default();
        }
        Self { summary: Summary::of(&changes), changes, ..self.clone() }
    }
}

/// Adds the actions that a plan runs to its `resource_changes`, so that whatever shows, hides or
/// compares changes takes them in too.
pub(crate) fn list_actions_as_changes(document: &mut Value) {
    let as_change = |action: &Value| {
        let trigger = &action["lifecycle_action_trigger"];
        let event = trigger["action_trigger_event"].as_str();
        let resource = trigger["triggering_resource_address"].as_str();
        json!({
            "address": action["address"],
            "triggered_by": event.zip(resource).map(|(event, at)| format!("{event} of {at}")),
            "change": {
                "actions": ["invoke"],
                "after": action["config_values"],
                "after_unknown": action["config_unknown"],
                "after_sensitive": action["config_sensitive"],
            },
        })
    };
    let Some(actions) = document["action_invocations"].as_array() else { return };
    let actions = Vec::from_iter(actions.iter().map(as_change));
    match &mut document["resource_changes"] {
        Value::Array(changes) => changes.extend(actions),
        none => *none = actions.into(),
    }
}

/// Whether the instance at `address` is the block or instance `outer`, or lies inside it.
pub(crate) fn is_inside(address: &str, outer: &str) -> bool {
    address.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

impl<'a> Instance<'a> {
    /// The entries of a list of changes in which anything happens. Receipts are ours, not the
    /// user's.
    fn all(changes: &'a Value, config: Option<&'a Config>) -> Vec<Self> {
        let changes = changes.as_array().map_or(&[][..], Vec::as_slice);
        let bodies =
            config.filter(|_| !changes.is_empty()).into_iter().flat_map(Config::elements).collect();
        let instances = changes.iter().filter_map(|raw| Self::new(raw, &bodies));
        instances.filter(|one| !one.address.contains(RECEIPT_PREFIX)).collect()
    }

    fn kind(&self) -> &'a str {
        self.raw["type"].as_str().unwrap_or_default()
    }

    /// After a `moved` block that leads nowhere, the state still has the earlier address.
    fn former_address(&self) -> &'a str {
        self.raw["previous_address"].as_str().unwrap_or(self.address)
    }

    fn new(raw: &'a Value, bodies: &HashMap<String, &'a Value>) -> Option<Self> {
        let address = raw["address"].as_str()?;
        let action = Action::of_change(&raw["change"])
            .or(raw["change"].get("importing").map(|_| Action::Import))
            .or(raw.get("previous_address").map(|_| Action::Move))?;
        let body = bodies.get(split_block(address).0).filter(|_| !address.starts_with("module."));
        let arguments = body.map(|body| {
            entries(body).chain(entries(&body["dynamic"])).map(|(key, _)| key).collect()
        });
        Some(Self { raw, address, action, arguments })
    }

    fn sets(&self, argument: &str) -> bool {
        self.arguments.as_ref().is_none_or(|arguments| arguments.contains(argument))
    }

    fn change(&self, context: Context<'_>) -> Change {
        let text = |key| self.raw[key].as_str().map(str::to_owned);
        // That a new resource's id is not known yet goes without saying.
        let shows_unknown = |attribute: &str| self.action == Action::Update || self.sets(attribute);
        let deposed =
            text("deposed").map(|key| format!(" (deposed object {key})")).unwrap_or_default();
        Change {
            address: self.address.to_owned(),
            name: context.sources.name(self.address) + &deposed,
            action: self.action,
            reason: text("action_reason"),
            used_by: Vec::new(),
            triggered_by: text("triggered_by"),
            undoes_drift: false,
            previous_address: text("previous_address"),
            is_imported: self.raw["change"].get("importing").is_some(),
            attributes: attributes::changed("", &self.raw["change"], shows_unknown),
        }
    }
}

impl Action {
    /// Whether a resource, and the data in it, ceases to exist.
    pub fn is_destructive(self) -> bool {
        matches!(self, Self::Replace | Self::Delete)
    }

    /// `None` if nothing happens. What a newer engine may add is never taken for nothing.
    pub(crate) fn of(actions: &[&str]) -> Option<Self> {
        Some(match actions {
            // OpenTofu lists each ephemeral resource, of which nothing lasts.
            ["no-op" | "open"] => return None,
            ["invoke"] => Self::Invoke,
            ["read"] => Self::Read,
            ["create"] => Self::Create,
            ["delete"] => Self::Delete,
            ["forget"] => Self::Forget,
            [_] => Self::Update,
            _ => Self::Replace,
        })
    }

    pub(crate) fn of_change(change: &Value) -> Option<Self> {
        Self::of(
            &change["actions"].as_array()?.iter().filter_map(Value::as_str).collect::<Vec<_>>(),
        )
    }
}

impl Summary {
    /// Whether anything is deleted or replaced.
    pub fn is_destructive(&self) -> bool {
        self.delete + self.replace > 0
    }

    pub(crate) fn of<'a>(changes: impl IntoIterator<Item = &'a Change>) -> Self {
        let changes = Vec::from_iter(changes);
        let count = |action| changes.iter().filter(|change| change.action == action).count();
        Self {
            create: count(Action::Create),
            update: count(Action::Update),
            replace: count(Action::Replace),
            delete: count(Action::Delete),
            move_: changes.iter().filter(|change| change.previous_address.is_some()).count(),
            import: changes.iter().filter(|change| change.is_imported).count(),
            forget: count(Action::Forget),
            invoke: count(Action::Invoke),
        }
    }
}

/// Such as `2 to create, 1 to delete`. The alternate form, `{:#}`, is in the past:
/// `2 created, 1 deleted`.
impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kinds = [
            (self.import, "to import", "imported"),
            (self.move_, "to move", "moved"),
            (self.create, "to create", "created"),
            (self.update, "to update", "updated"),
            (self.invoke, "to invoke", "invoked"),
            (self.forget, "to forget", "forgotten"),
            (self.replace, "to REPLACE", "REPLACED"),
            (self.delete, "to DELETE", "DELETED"),
        ];
        let parts = kinds.iter().filter(|(count, ..)| *count > 0);
        let parts = parts.map(|(count, future, past)| {
            format!("{count} {}", if f.alternate() { past } else { future })
        });
        let text = parts.collect::<Vec<_>>().join(", ");
        f.write_str(if text.is_empty() { "no changes to resources" } else { &text })
    }
}
