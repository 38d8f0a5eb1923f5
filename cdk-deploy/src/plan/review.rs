//! Reviewed plans, and whether a later plan stays within one.
//!
//! A later plan may do less, and values that were unknown may have become known. Anything else is a
//! change that nobody has seen.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use cdk_project::cross_stack::is_export;
use cdk_project::files;
use cdk_project::json::entries;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::attributes::has_mark;
use super::pattern::Pattern;
use super::{Context, Instance};
use crate::secrets::Secrets;
use crate::sources::split_block;
use crate::{Action, Result};

/// The version of the file's format.
const FORMAT: u32 = 1;

/// The plans of some stacks, as they were reviewed. It holds no secret, and no path but those in
/// the program.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Review {
    format: u32,
    pub(crate) stacks: BTreeMap<String, StackReview>,
    /// The workspace that was chosen for all stacks, if one was.
    pub workspace: Option<String>,
}

/// What one stack may do.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct StackReview {
    /// Where its state is.
    pub state: String,
    /// The states and objects that move into that state, each as a line of text.
    pub state_moves: Vec<String>,
    /// By address. An output's is `output.NAME`.
    changes: BTreeMap<String, ReviewedChange>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ReviewedChange {
    action: Action,
    moved_from: Option<String>,
    is_imported: bool,
    /// A hash of the block's configuration, with the files of a local module. It catches the edits
    /// that a plan does not show, such as those to a provisioner.
    block: Option<String>,
    /// The new value of each attribute that may change.
    after: BTreeMap<String, Pattern>,
}

impl Review {
    pub(crate) fn new(workspace: Option<String>, stacks: BTreeMap<String, StackReview>) -> Self {
        Self { format: FORMAT, stacks, workspace }
    }

    /// Reads a file that [`Review::save`] wrote.
    pub fn load(file: &Path) -> Result<Self> {
        let fix = "make it again with `cargo cdktf diff --save-plan FILE`";
        let unusable = |cause: &str| cdk_project::Error::fixable(file, cause, fix);
        let text = files::read_text(file, 1024)?;
        let review: Self = serde_json::from_str(&text).map_err(|cause| {
            unusable(&format!("this is not a saved plan (at line {})", cause.line()))
        })?;
        if review.format != FORMAT {
            return Err(unusable("another version of cdktf-rs saved this plan").into());
        }
        Ok(review)
    }

    /// Writes the file for `cargo cdktf deploy --plan`.
    pub fn save(&self, file: &Path) -> Result<()> {
        let text = serde_json::to_string_pretty(self).expect("a review is plain data") + "\n";
        Ok(files::write_if_changed(file, text.as_bytes()).map(drop)?)
    }

    /// The names of the stacks that it covers.
    pub fn stacks(&self) -> impl Iterator<Item = &str> {
        self.stacks.keys().map(String::as_str)
    }
}

/// One change of a plan, as both sides of the comparison need it.
struct Planned<'a> {
    key: String,
    action: Action,
    raw: &'a Value,
    /// The engine's `change`, with an output's value as the one attribute `value`.
    change: std::borrow::Cow<'a, Value>,
    block: Option<String>,
}

impl StackReview {
    /// Allows the changes in a plan's `document`.
    pub fn of(document: &Value, context: Context<'_>) -> Self {
        let without_secrets = |address: &str| match context.secrets.hide_in_keys(address) {
            same if same == address => same,
            _ => with_hashed_keys(address),
        };
        let review = |one: Planned<'_>| {
            let pattern = |name: &str| {
                (
                    name.to_owned(),
                    Pattern::of(
                        one.side("after", name),
                        one.side("after_unknown", name),
                        one.side("after_sensitive", name),
                        context.secrets,
                    ),
                )
            };
            let change = ReviewedChange {
                action: one.action,
                moved_from: one.moved_from().map(without_secrets),
                is_imported: one.is_imported(),
                after: one.changed_attributes().map(pattern).collect(),
                block: one.block.clone(),
            };
            (without_secrets(&one.key), change)
        };
        Self {
            changes: planned(document, context).into_iter().map(review).collect(),
            ..Self::default()
        }
    }

    /// The changes in a plan's `document` that this does not allow, each as a line for people.
    pub fn unreviewed(&self, document: &Value, context: Context<'_>) -> Vec<String> {
        let describe = |one: Planned<'_>| {
            let verb = format!("{:?}", one.action).to_lowercase();
            let why = match self.change_at(&one.key) {
                // A replacement that was cut short leaves its old object behind.
                None if one.raw["deposed"].is_string()
                    && self
                        .change_at(one.raw["address"].as_str()?)
                        .is_some_and(|reviewed| reviewed.action == Action::Replace) =>
                {
                    return None;
                }
                None => String::new(),
                Some(reviewed) => format!(": {}", reviewed.difference(&one)?),
            };
            Some(
                context
                    .secrets
                    .hide_in_plan(&format!("{verb} {}{why}", context.sources.name(&one.key))),
            )
        };
        planned(document, context).into_iter().filter_map(describe).collect()
    }

    fn change_at(&self, address: &str) -> Option<&ReviewedChange> {
        self.changes.get(address).or_else(|| self.changes.get(&with_hashed_keys(address)))
    }
}

/// What the file has for an address with a secret in a key.
fn with_hashed_keys(address: &str) -> String {
    let (block, keys) = split_block(address);
    format!("{block}[hash {:x}]", md5::compute(keys))
}

impl ReviewedChange {
    fn difference(&self, now: &Planned<'_>) -> Option<String> {
        let is_within = match (self.action, now.action) {
            (reviewed, action) if reviewed == action => true,
            (Action::Replace, Action::Create | Action::Update) => true,
            (Action::Replace | Action::Update, Action::Move | Action::Import) => true,
            _ => false,
        };
        if !is_within {
            return Some(format!("the review had {}", format!("{:?}", self.action).to_lowercase()));
        }
        let is_reviewed_origin = |from: &str| {
            [Some(from.into()), Some(with_hashed_keys(from))].contains(&self.moved_from)
        };
        if now.moved_from().is_some_and(|from| !is_reviewed_origin(from))
            || now.is_imported() && !self.is_imported
        {
            return Some("it is another object than in the review".into());
        }
        let is_allowed = |name: &&str| {
            let (value, unknown) = (now.side("after", name), now.side("after_unknown", name));
            self.after.get(*name).unwrap_or(&Pattern::Is(Value::Null)).allows(value, unknown)
                && (self.after.contains_key(*name) || now.action == Action::Create)
        };
        match Vec::from_iter(now.changed_attributes().filter(|name| !is_allowed(name))).join(", ") {
            none if none.is_empty() => {
                (self.block != now.block).then(|| "its configuration has been edited".into())
            }
            names => Some(format!("{names} would change in another way")),
        }
    }
}

impl Planned<'_> {
    /// One attribute of a part of the change. A mark on the whole holds for each attribute.
    fn side(&self, part: &str, name: &str) -> &Value {
        if self.change[part] == true { &self.change[part] } else { &self.change[part][name] }
    }

    /// A new object has all its attributes anew.
    fn changed_attributes(&self) -> impl Iterator<Item = &str> {
        let all =
            ["after", "after_unknown"].into_iter().flat_map(|part| entries(&self.change[part]));
        let names = std::collections::BTreeSet::from_iter(all.map(|(name, _)| name));
        names.into_iter().filter(|name| {
            matches!(self.action, Action::Create | Action::Replace)
                || self.side("before", name) != self.side("after", name)
                || has_mark(self.side("after_unknown", name))
        })
    }

    fn moved_from(&self) -> Option<&str> {
        self.raw["previous_address"].as_str()
    }

    fn is_imported(&self) -> bool {
        self.change.get("importing").is_some()
    }
}

fn planned<'a>(document: &'a Value, context: Context<'_>) -> Vec<Planned<'a>> {
    // The hash must be the same on every run, so it leaves out only the secrets that all runs know.
    let mut literals = Secrets::default();
    context.sources.teach(context.config, &mut literals);
    let bodies: HashMap<String, &Value> = context.config.elements().collect();
    let mut hashes = HashMap::new();
    let mut hash = |address: &'a str| {
        let block = split_block(address).0;
        let of_body = || {
            let body = Value::from_iter(
                entries(bodies.get(block)?)
                    .filter(|(name, _)| *name != "//")
                    .map(|(name, value)| (name, value.clone())),
            );
            let mut text = literals.hide(&body.to_string());
            if let Some(name) = block.strip_prefix("module.") {
                let call = &document["configuration"]["root_module"]["module_calls"][name];
                text += &crate::modules::local_text(&context.stack.folder, call);
            }
            Some(format!("{:x}", md5::compute(text)))
        };
        hashes.entry(block).or_insert_with(of_body).clone()
    };

    let mut all = Vec::new();
    for Instance { raw, address, action, .. } in Instance::all(&document["resource_changes"], None)
    {
        if action != Action::Read {
            let key = match (raw["deposed"].as_str(), raw["triggered_by"].as_str()) {
                (Some(key), _) => format!("{address} (deposed object {key})"),
                (_, Some(trigger)) => format!("{address} ({trigger})"),
                (None, None) => address.into(),
            };
            all.push(Planned {
                key,
                action,
                raw,
                change: std::borrow::Cow::Borrowed(&raw["change"]),
                block: hash(address),
            });
        }
    }
    // An export follows from the resources, and shows its effect in the stacks that read it.
    for (name, raw) in entries(&document["output_changes"]).filter(|(name, _)| !is_export(name)) {
        let Some(action) = Action::of_change(raw).filter(|action| *action != Action::Delete) else {
            continue;
        };
        let change = Value::from_iter(
            entries(raw).map(|(part, value)| (part, serde_json::json!({ "value": value }))),
        );
        // An output that turns out null is not stored, so it may be new where it was to change.
        let action = if action == Action::Create { Action::Update } else { action };
        all.push(Planned {
            key: format!("output.{name}"),
            action,
            raw,
            change: std::borrow::Cow::Owned(change),
            block: None,
        });
    }
    all
}
