//! Changes that a module needs before it is translated.

pub mod loops;

use cdk_hcl::syntax::{Block, Entry, Expr};
use cdk_hcl::{Address, Checked, Item, ItemKind, Location, Module};

/// Replaces, adds or removes the `backend` block.
pub fn set_backend(module: &mut Module, backend: Option<Block>) {
    module.edit(|items| {
        let is_settings = |item: &Item| item.kind == ItemKind::Terraform;
        if backend.is_some() && !items.iter().any(is_settings) {
            let file = items.first().map_or(0, |first| first.at.file);
            let at = Location { file, ..Location::default() };
            items.insert(0, Item::new(ItemKind::Terraform, None, [], at));
        }
        if let Some(settings) = items.iter_mut().find(|item| is_settings(item)) {
            let body = &mut settings.block.body;
            let old = body.iter().position(|entry| entry.name() == "backend");
            body.splice(old.map_or(0..0, |old| old..old + 1), backend.map(Entry::Block));
        }
    });
}

/// Adds the empty provider configurations that Terraform assumes, because a stack has only those
/// that it is given.
pub fn add_implied_providers(module: &mut Module) -> Checked<()> {
    let mut implied = Vec::new();
    for (name, requirement) in module.requirements()? {
        // Line 0 keeps it from taking a comment.
        let at = Location { file: requirement.at.file, ..Location::default() };
        if module.find(&Address::new(ItemKind::Provider, [&*name])).is_none() {
            implied.push(Item::new(ItemKind::Provider, Some(&name), [], at));
        }
        let missing = requirement.aliases.iter().filter(|address| module.find(address).is_none());
        for alias in missing.filter_map(|address| address.names.get(1)) {
            let arguments = [("alias", Expr::text(alias, at))];
            implied.push(Item::new(ItemKind::Provider, Some(&name), arguments, at));
        }
    }
    module.edit(|items| {
        items.splice(..0, implied);
        items.sort_by_key(|item| item.kind != ItemKind::Terraform);
    });
    Ok(())
}
