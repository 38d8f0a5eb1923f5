//! Finding the `for_each` arguments that can become Rust loops, and the data that they run over.

use std::collections::{HashMap, HashSet};

use cdk_hcl::constant::evaluate;
use cdk_hcl::syntax::{self, Entry, Expr, Kind, Step};
use cdk_hcl::{Address, Fault, Item, ItemKind, Module};

use crate::names::{MAX_ID_LENGTH, is_kept_as_id};

/// The locals that were added to hold the data of Rust loops. They never reach Terraform.
#[derive(Default)]
pub struct NativeLoops(HashMap<String, LoopData>);

/// What is known of one such local, whose value is an object.
pub struct LoopData {
    /// The name of the local or the block that the data comes from.
    pub name: String,
    /// Whether the loop ran over a set, so that only the keys of the object matter.
    pub is_set: bool,
}

/// The constant that a `for_each` runs over, as an object.
struct Constant {
    object: Expr,
    is_set: bool,
}

impl NativeLoops {
    /// Points each `for_each` over constant data at a new local that holds the data. Also returns
    /// a note for each of them that must stay.
    pub fn extract(module: &mut Module) -> (Self, Vec<Fault>) {
        let (mut named_whole, mut readers) = (HashSet::new(), vec![0_usize; module.items().len()]);
        for item in module.items() {
            module.references(item, &mut |target, argument| {
                readers[target] += 1;
                let whole = ["depends_on", "replace_triggered_by", "from", "to", "actions"];
                if whole.contains(&argument) {
                    named_whole.insert(target);
                }
            });
        }
        let mut taken: HashSet<Address> = module.items().iter().filter_map(Item::address).collect();
        let (mut loops, mut items, mut notes) = (Self::default(), Vec::new(), Vec::new());
        let (mut local_by_content, mut inlined) = (HashMap::new(), Vec::new());
        for (index, item) in module.items().iter().enumerate() {
            let collection = item.attribute("for_each").filter(|_| !item.labels.is_empty());
            let Some((collection, Constant { object, is_set })) =
                collection.and_then(|all| Some((all, constant(all, module)?)))
            else {
                items.push(item.clone());
                continue;
            };
            let obstacle = if named_whole.contains(&index) {
                Some("another block names it in `depends_on`, `moved`, `import` or a trigger")
            } else {
                claim_names(item, &object, &mut taken)
            };
            if let Some(obstacle) = obstacle {
                notes.push(
                    collection.at.fault(format!("`{item}` keeps its `for_each`: {obstacle}")),
                );
                items.push(item.clone());
                continue;
            }

            let mut locals = Vec::new();
            collection.walk(&mut |part| locals.extend(module.target(part)));
            let source = locals.first().map_or(item, |local| &module.items()[*local]);
            let local = local_by_content.entry((is_set, object.to_string())).or_insert_with(|| {
                let local = free_local(&mut taken);
                let at = if locals.is_empty() { collection.at } else { source.at };
                items.push(Item::new(ItemKind::Local, Some(&local), [("value", object)], at));
                loops.0.insert(local.clone(), LoopData { name: source.name().into(), is_set });
                local
            });
            items.push(looping_over(item.clone(), local));
            inlined.extend(locals);
        }

        // A local that only the loops read has become their data.
        let mut dropped = HashSet::new();
        while let Some(index) = inlined.pop() {
            let local = &module.items()[index];
            readers[index] = readers[index].saturating_sub(1);
            if local.kind == ItemKind::Local
                && readers[index] == 0
                && dropped.insert(local.address())
            {
                module.references(local, &mut |target, _| inlined.push(target));
            }
        }
        items.retain(|item| !dropped.contains(&item.address()));
        module.edit(|old| *old = items);
        (loops, notes)
    }

    /// What is known of `item`, if it holds the data of a loop.
    pub fn data(&self, item: &Item) -> Option<&LoopData> {
        self.0.get(item.name()).filter(|_| item.kind == ItemKind::Local)
    }
}

fn free_local(taken: &mut HashSet<Address>) -> String {
    let mut names = (taken.len()..).map(|number| format!("loop-{number}"));
    names.find(|name| taken.insert(Address::new(ItemKind::Local, [&**name]))).unwrap_or_default()
}

fn looping_over(mut item: Item, local: &str) -> Item {
    for entry in &mut item.block.body {
        if let Entry::Attribute(attribute) = entry
            && attribute.name == "for_each"
        {
            attribute.value.kind =
                Kind::Reference("local".into(), vec![Step::Attribute(local.into())]);
        }
    }
    item
}

/// What `collection` is, if it is a constant with at least one item.
fn constant(collection: &Expr, module: &Module) -> Option<Constant> {
    // `toset` may be in a local.
    let call = match &collection.kind {
        Kind::Reference(_, steps) if steps.len() == 1 => {
            let local = &module.items()[module.target(collection)?];
            local.attribute("value").filter(|_| local.kind == ItemKind::Local)?
        }
        _ => collection,
    };
    let (kind, is_set) = match &call.kind {
        Kind::Call(call) if call.name == "toset" && !call.spread => {
            let keys = evaluate(call.arguments.first()?, module)?;
            let entry = |key: &Expr| key.as_text().map(|_| (key.clone(), key.clone()));
            (syntax::object(keys.items().ok()?.iter().map(entry).collect::<Option<_>>()?), true)
        }
        _ => (evaluate(collection, module)?.kind, false),
    };
    let object = Expr { kind, at: collection.at };
    object.entries().is_ok_and(|all| !all.is_empty()).then_some(Constant { object, is_set })
}

/// The name in the address of the element that stands for one instance.
fn instance_name(name: &str, key: &str) -> String {
    let id = format!("{name}-{}", key.replace('/', "--"));
    id.chars().filter(|letter| letter.is_ascii_alphanumeric() || "_-".contains(*letter)).collect()
}

/// Takes the addresses of the instances, or says why they cannot have any.
fn claim_names(item: &Item, data: &Expr, taken: &mut HashSet<Address>) -> Option<&'static str> {
    let mut claimed = HashSet::new();
    for key in data.entries().ok()?.iter().filter_map(|(key, _)| key.as_text()) {
        // For these, Rust's `{:?}` writes a key as Terraform does.
        let is_plain = |letter: char| (' '..='~').contains(&letter) && letter != '{';
        let instance = instance_name(item.name(), key);
        if !key.chars().all(is_plain)
            || !is_kept_as_id(item.name())
            || instance.len() > MAX_ID_LENGTH
        {
            return Some("its name and its keys do not make ids");
        }
        let mut address = item.address()?;
        *address.names.last_mut()? = instance;
        if taken.contains(&address) || !claimed.insert(address) {
            return Some("two elements would get the same name");
        }
    }
    taken.extend(claimed);
    None
}
