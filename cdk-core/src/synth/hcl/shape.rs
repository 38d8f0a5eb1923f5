//! Decides what HCL must spell out and JSON need not: whether an object is a block, and whether a
//! string is an address.
//!
//! Builders say both. Only what came from `set_argument` or an override has to be reshaped.

use crate::error::At;
use crate::model::body::Context;
use crate::render::Rendered;
use crate::synth::document::{Item, ItemContent, Items, NestedBlock};

/// The number of labels of the block that Terraform itself defines under `name`, inside one called
/// `parent`.
fn labels_of(parent: &str, name: &str) -> Option<usize> {
    match (parent, name) {
        ("resource" | "data" | "ephemeral" | "removed", "lifecycle")
        | ("resource" | "removed" | "provisioner", "connection")
        | ("lifecycle" | "output", "precondition")
        | ("lifecycle", "postcondition" | "action_trigger")
        | ("variable", "validation")
        | ("check", "assert")
        | ("dynamic", "content")
        | ("terraform", "cloud" | "required_providers")
        | ("cloud" | "backend", "workspaces") => Some(0),
        ("resource" | "removed", "provisioner")
        | ("resource" | "data" | "ephemeral" | "provider" | "content", "dynamic")
        | ("terraform", "backend" | "provider_meta") => Some(1),
        _ => None,
    }
}

fn takes_addresses(parent: &str, name: &str) -> bool {
    matches!(
        (parent, name),
        ("resource" | "data" | "ephemeral" | "module" | "output", "depends_on")
            | ("resource" | "data" | "ephemeral" | "action" | "import", "provider")
            | ("module", "providers")
            | ("variable", "type")
            | ("lifecycle", "ignore_changes" | "replace_triggered_by")
            | ("provisioner", "when" | "on_failure")
            | ("dynamic", "iterator")
    )
}

/// Reshapes the content of a block called `parent`. `is_block` knows the schema of its top-level
/// arguments.
pub(super) fn for_hcl(parent: &str, items: &mut Items, is_block: &dyn Fn(&str) -> bool) {
    for Item { name, content, at } in &mut items.0 {
        if let ItemContent::Value(value, context) = content {
            if takes_addresses(parent, name) {
                unquote(value);
                *context = Context::Address;
            } else if let Some(labels) =
                labels_of(parent, name).or_else(|| is_block(name).then_some(0))
                && let Some(blocks) = blocks(value, labels, *context, at)
            {
                *content = ItemContent::Blocks(blocks, false);
            }
        }
        // A provider may give its own blocks any name, so only Terraform's are searched further.
        if let (ItemContent::Blocks(blocks, _), Some(_)) = (content, labels_of(parent, name)) {
            blocks.iter_mut().for_each(|block| for_hcl(name, &mut block.items, &|_| false));
        }
    }
}

fn blocks(value: &Rendered, labels: usize, context: Context, at: At) -> Option<Vec<NestedBlock>> {
    let mut found = Vec::new();
    match value {
        Rendered::Null => {}
        Rendered::List(items) => {
            for item in items {
                found.extend(blocks(item, labels, context, at)?);
            }
        }
        Rendered::Object(entries) if labels == 0 => {
            let mut items = Items::default();
            entries.iter().for_each(|(name, value)| {
                items.put(name.to_string(), ItemContent::Value(value.clone(), context), at)
            });
            found.push(NestedBlock { label: None, items, at });
        }
        Rendered::Object(entries) => {
            for (label, inner) in entries {
                let labelled =
                    |block| NestedBlock { label: Some(label.to_string().into()), ..block };
                found.extend(blocks(inner, 0, context, at)?.into_iter().map(labelled));
            }
        }
        _ => return None,
    }
    Some(found)
}

/// Text that could reach past its own expression stays quoted, for Terraform to refuse as it does
/// in JSON.
fn unquote(value: &mut Rendered) {
    match value {
        Rendered::Text(text) if super::tokens::is_self_contained(text) => {
            *value = Rendered::Code(text.to_string())
        }
        Rendered::List(items) => items.iter_mut().for_each(unquote),
        Rendered::Object(entries) => entries.iter_mut().for_each(|(_, value)| unquote(value)),
        _ => {}
    }
}

/// Arguments that say what a block is come first, and those that say how it is run come last.
pub(super) fn paragraph(item: &Item) -> u8 {
    match (&item.content, &*item.name) {
        (
            ItemContent::Value(..),
            "alias" | "count" | "for_each" | "iterator" | "provider" | "providers",
        ) => 0,
        (ItemContent::Value(_, Context::Setting), "source" | "version") => 0,
        (ItemContent::Value(..), "depends_on") => 4,
        (ItemContent::Value(..), _) => 1,
        (_, "lifecycle") => 3,
        _ => 2,
    }
}
