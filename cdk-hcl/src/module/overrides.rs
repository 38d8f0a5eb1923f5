//! Terraform's rules for override files.

use super::{Item, ItemKind};
use crate::Checked;
use crate::syntax::Entry;

/// An argument replaces the one of its name, and a kind of block replaces all blocks of that kind.
pub fn merge(base: &mut Item, overriding: Item) -> Checked<()> {
    let is_settings = base.kind == ItemKind::Terraform;
    let base = &mut base.block;
    let is_state = |name: &str| is_settings && matches!(name, "backend" | "cloud");
    let mut added = Vec::new();
    for entry in overriding.block.body {
        match entry {
            Entry::Attribute(attribute) if attribute.name == "depends_on" => {
                return attribute.at.refuse("`depends_on` cannot be overridden");
            }
            // These two are merged argument by argument.
            Entry::Block(mut block)
                if ["lifecycle", "required_providers"].contains(&&*block.keyword) =>
            {
                for earlier in &mut base.body {
                    if let Entry::Block(earlier) = earlier
                        && earlier.keyword == block.keyword
                    {
                        earlier
                            .body
                            .retain(|kept| block.body.iter().all(|new| new.name() != kept.name()));
                        block.body.splice(..0, earlier.body.drain(..));
                    }
                }
                base.body.retain(|earlier| earlier.name() != block.keyword);
                base.body.push(Entry::Block(block));
            }
            _ => {
                let name = entry.name();
                base.body.retain(|earlier| {
                    earlier.name() != name && !(is_state(name) && is_state(earlier.name()))
                });
                added.push(entry);
            }
        }
    }
    base.body.extend(added);
    Ok(())
}
