//! A configuration as blocks of rendered values: what every output format is written from.

use cdk_project::{Problem, source_map};

use crate::error::{At, Fault};
use crate::model::body::Context;
use crate::model::element::ElementData;
use crate::model::term::Name;
use crate::render::Rendered;

/// The first line of the HCL, by which synthesis knows a file of its own.
pub(super) const HCL_OPENING: &str = "# Synthesized by cdktf-rs.";

/// A block at the top of a configuration. Each local is a `locals` block of its own, with its name
/// as the label and one item.
#[derive(Clone)]
pub(super) struct TopBlock<'a> {
    pub keyword: &'a str,
    pub labels: &'a [&'a str],
    pub address: &'a str,
    pub construct_path: String,
    /// Whether CDKTF's tools expect its path and logical id inside it.
    pub has_metadata: bool,
    pub items: Items,
    pub at: At,
}

/// The content of a block, sorted by name.
#[derive(Clone, Default)]
pub(super) struct Items(pub Vec<Item>);

#[derive(Clone)]
pub(super) struct Item {
    pub name: Name,
    pub content: ItemContent,
    pub at: At,
}

#[derive(Clone)]
pub(super) enum ItemContent {
    Value(Rendered, Context),
    /// At least one block, and whether the schema allows no more than one.
    Blocks(Vec<NestedBlock>, bool),
    /// Blocks with two labels. The name of each inner item is the first.
    Labelled(Items),
}

#[derive(Clone)]
pub(super) struct NestedBlock {
    pub label: Option<Name>,
    pub items: Items,
    pub at: At,
}

/// Gives the new value of an override, in the context of the place where it lands, or `None` to
/// remove.
pub(super) type Replacement<'a> = Option<&'a mut dyn FnMut(Context) -> Rendered>;

impl Items {
    fn position(&self, name: &str) -> Result<usize, usize> {
        self.0.binary_search_by(|item| str::cmp(&item.name, name))
    }

    /// Adds an item, in place of one of the same name.
    pub fn put(&mut self, name: impl Into<Name>, content: ItemContent, at: At) {
        let item = Item { name: name.into(), content, at };
        match self.position(&item.name) {
            Ok(index) => self.0[index] = item,
            Err(index) => self.0.insert(index, item),
        }
    }

    pub fn put_block(&mut self, name: impl Into<Name>, label: Option<Name>, items: Self, at: At) {
        self.put(name, ItemContent::Blocks(vec![NestedBlock { label, items, at }], true), at);
    }

    pub fn has(&self, name: &str) -> bool {
        self.position(name).is_ok()
    }

    /// Carries out an override. A new argument is read in `context`.
    pub fn replace(
        &mut self,
        path: &[String],
        new: Replacement<'_>,
        context: Context,
        at: At,
    ) -> Result<(), Problem> {
        let Some((name, rest)) = path.split_first() else {
            return Err(invalid_path("a whole block cannot be overridden"));
        };
        let index = match (self.position(name), &new) {
            (Ok(index), None) if rest.is_empty() => {
                self.0.remove(index);
                return Ok(());
            }
            (Err(_), None) => return Ok(()),
            (Ok(index), _)
                if !rest.is_empty() || matches!(self.0[index].content, ItemContent::Value(..)) =>
            {
                index
            }
            (Ok(index) | Err(index), _) => {
                self.put(name.clone(), ItemContent::Value(Rendered::Null, context), at);
                index
            }
        };
        let item = &mut self.0[index];
        match &mut item.content {
            ItemContent::Value(value, context) => {
                item.at = at;
                replace_in_value(value, rest, new, *context)
            }
            ItemContent::Labelled(inner) => inner.replace(rest, new, context, at),
            ItemContent::Blocks(blocks, _) => {
                let by_label =
                    blocks.iter().position(|block| block.label.as_deref() == Some(&rest[0]));
                let (position, rest) = match (by_label.or(rest[0].parse().ok()), blocks.len()) {
                    (Some(position), count) if position < count => (position, &rest[1..]),
                    (None, 1) => (0, rest),
                    (_, count) => {
                        return Err(invalid_path(&format!(
                            "it must say which of the {count} `{name}` blocks is meant"
                        )));
                    }
                };
                if new.is_some() || !rest.is_empty() {
                    return blocks[position].items.replace(rest, new, context, at);
                }
                blocks.remove(position);
                if blocks.is_empty() {
                    self.0.remove(index);
                }
                Ok(())
            }
        }
    }
}

fn replace_in_value(
    value: &mut Rendered,
    path: &[String],
    new: Replacement<'_>,
    context: Context,
) -> Result<(), Problem> {
    let Some((step, rest)) = path.split_first() else {
        *value = new.map_or(Rendered::Null, |new| new(context));
        return Ok(());
    };
    if *value == Rendered::Null && new.is_some() {
        *value = Rendered::Object(Vec::new());
    }
    let removes_here = new.is_none() && rest.is_empty();
    let inner = match value {
        Rendered::Object(entries) => match entries.binary_search_by(|(key, _)| str::cmp(key, step))
        {
            Ok(index) if removes_here => {
                entries.remove(index);
                return Ok(());
            }
            Ok(index) => &mut entries[index].1,
            Err(_) if new.is_none() => return Ok(()),
            Err(index) => &mut entries.insert_mut(index, (step.as_str().into(), Rendered::Null)).1,
        },
        Rendered::List(items) => match step.parse().ok().filter(|index| *index < items.len()) {
            Some(index) if removes_here => {
                items.remove(index);
                return Ok(());
            }
            Some(index) => &mut items[index],
            None => {
                return Err(invalid_path(&format!(
                    "`{step}` is not an index into a list of {}",
                    items.len()
                )));
            }
        },
        Rendered::Null => return Ok(()),
        _ => {
            return Err(invalid_path(&format!(
                "what comes before `{step}` is not a literal list or map"
            )));
        }
    };
    replace_in_value(inner, rest, new, context)
}

fn invalid_path(reason: &str) -> Problem {
    Problem::new(
        format!("the path of this override leads nowhere: {reason}"),
        "compare it with the block in cdk.tf.json, or override the whole argument",
    )
}

/// Writes one stack.
pub(super) trait Writer {
    /// Takes the next block in order of keyword and labels, and returns what the format cannot
    /// express in it.
    fn block(&mut self, block: TopBlock<'_>, element: Option<&ElementData>) -> Vec<Fault>;

    fn finish(self: Box<Self>) -> (Vec<u8>, source_map::Writer);
}

#[cfg(test)]
mod tests {
    use crate::prelude::*;
    use crate::testing::support::{assert_mentions, faults};

    #[test]
    fn a_way_out_that_leads_nowhere_is_a_fault() {
        let message = faults(|stack| {
            TerraformData::builder().input([1]).add_override("input.5", 1).add_to(stack, "index");
            TerraformData::builder().set_argument("a b", 1).add_to(stack, "name");
            stack.add_override("resource.terraform_data.missing.input", 1);
            stack.output("raw", Expr::raw(" "));
        });
        assert_mentions(
            &message,
            &[
                "4 faults",
                "not an index",
                "cannot name an argument",
                "not inside any block",
                "no code",
            ],
        );
    }
}
