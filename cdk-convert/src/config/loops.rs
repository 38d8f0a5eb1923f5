//! Finding the `for_each` arguments that can become Rust loops, and the data that they run over.

use std::collections::{HashMap, HashSet};

use super::constants::evaluate;
use super::{Config, LOCAL, address, block_of};
use crate::syntax::{self, Block, Entry, Expr, Fault, Kind, Step};

/// The keyword of an item that holds a loop's data: an object in `value`, or a set's items in
/// `keys`. With its space, no configuration can name it.
pub const DATA: &str = "loop data";

/// The name in the address of the element that stands for one instance.
fn instance_name(name: &str, key: &str) -> String {
    let id = format!("{name}-{}", key.replace('/', "--"));
    id.chars().filter(|letter| letter.is_ascii_alphanumeric() || "_-".contains(*letter)).collect()
}

impl Config {
    /// Points each `for_each` over constant data at an item that holds the data. Says why any of
    /// them must stay.
    pub fn extract_loops(&mut self) -> Vec<Fault> {
        let (mut named_whole, mut readers) = (HashSet::new(), vec![0_usize; self.items.len()]);
        for item in &self.items {
            self.references(item, &mut |target, argument| {
                readers[target] += 1;
                if matches!(
                    argument,
                    "depends_on" | "replace_triggered_by" | "from" | "to" | "actions"
                ) {
                    named_whole.insert(target);
                }
            });
        }
        let mut taken: HashSet<String> = self.items.iter().map(address).collect();
        let (mut items, mut kept, mut shared, mut inlined) =
            (Vec::new(), Vec::new(), HashMap::new(), Vec::new());
        for (index, item) in self.items.iter().enumerate() {
            let mut item = item.clone();
            let collection =
                item.attribute("for_each").filter(|_| !item.labels.is_empty()).cloned();
            let Some((collection, (form, data))) =
                collection.and_then(|all| Some((all.clone(), self.data(&all)?)))
            else {
                items.push(item);
                continue;
            };
            let obstacle = match named_whole.contains(&index) {
                true => {
                    Some("another block names it in `depends_on`, `moved`, `import` or a trigger")
                }
                false => claim_names(&item, &data, &mut taken),
            };
            if let Some(obstacle) = obstacle {
                kept.push(
                    collection
                        .at
                        .fault(format!("`{}` keeps its `for_each`: {obstacle}", address(&item))),
                );
                items.push(item);
                continue;
            }

            let mut locals = Vec::new();
            collection.walk(&mut |part| locals.extend(self.target(part)));
            let source = locals.first().map_or(&item, |local| &self.items[*local]);
            let label = shared.entry((form, content(&data))).or_insert_with(|| {
                let label =
                    format!("{} {}", source.labels.last().map_or("", String::as_str), items.len());
                let at = if locals.is_empty() { collection.at } else { source.at };
                items.push(block_of(DATA, &label, [(form, data)], at));
                label
            });
            for entry in &mut item.body {
                if let Entry::Attribute(attribute) = entry
                    && attribute.name == "for_each"
                {
                    attribute.value.kind =
                        Kind::Reference(DATA.into(), vec![Step::Attribute(label.clone())]);
                }
            }
            inlined.extend(locals);
            items.push(item);
        }

        // A local that only the loops read has become their data.
        let mut dropped = HashSet::new();
        while let Some(local) = inlined.pop().filter(|local| self.items[*local].keyword == LOCAL) {
            readers[local] = readers[local].saturating_sub(1);
            if readers[local] == 0 && dropped.insert(address(&self.items[local])) {
                self.references(&self.items[local], &mut |target, _| inlined.push(target));
            }
        }
        items.retain(|item| !dropped.contains(&address(item)));
        self.set_items(items);
        kept
    }

    /// The constant that a `for_each` runs over, as an object, and the argument of [`DATA`] for it.
    fn data(&self, collection: &Expr) -> Option<(&'static str, Expr)> {
        let (form, kind) = match &collection.kind {
            Kind::Call(call) if call.name == "toset" && !call.spread => {
                let keys = evaluate(call.arguments.first()?, self)?;
                let entries = keys
                    .items()
                    .ok()?
                    .iter()
                    .map(|key| key.as_text().map(|_| (key.clone(), key.clone())));
                ("keys", syntax::object(entries.collect::<Option<_>>()?))
            }
            Kind::Reference(_, steps) if steps.len() == 1 => {
                let local = self
                    .target(collection)
                    .map(|item| &self.items[item])
                    .filter(|item| item.keyword == LOCAL)?;
                let value =
                    local.attribute("value").filter(|value| matches!(value.kind, Kind::Call(_)));
                return value
                    .map_or_else(
                        || Some(("value", evaluate(collection, self)?)),
                        |set| self.data(set),
                    )
                    .filter(has_entries);
            }
            _ => ("value", evaluate(collection, self)?.kind),
        };
        Some((form, Expr { kind, at: collection.at })).filter(has_entries)
    }
}

/// Text that is the same for equal constants, wherever they are written.
fn content(data: &Expr) -> String {
    let mut text = String::new();
    data.walk(&mut |part| match part.children().len() {
        0 => text += &format!("{:?} ", part.kind),
        count => text += &format!("{:?} {count} ", std::mem::discriminant(&part.kind)),
    });
    text
}

fn has_entries((_, data): &(&str, Expr)) -> bool {
    data.entries().is_ok_and(|entries| !entries.is_empty())
}

/// Takes the addresses of the instances, or says why they cannot have any.
fn claim_names(item: &Block, data: &Expr, taken: &mut HashSet<String>) -> Option<&'static str> {
    let (whole, name) = (address(item), item.labels.last()?);
    let mut claimed = HashSet::new();
    for key in data.entries().ok()?.iter().filter_map(|(key, _)| key.as_text()) {
        // For these, Rust's `{:?}` writes a key as Terraform does.
        let is_plain = |letter: char| (' '..='~').contains(&letter) && letter != '{';
        let instance = instance_name(name, key);
        if !key.chars().chain(name.chars()).all(is_plain)
            || instance.len() > 255
            || name == "Default"
        {
            return Some("its name and its keys do not make ids");
        }
        let address = format!("{}{instance}", whole.strip_suffix(name.as_str())?);
        if taken.contains(&address) || !claimed.insert(address) {
            return Some("two elements would get the same name");
        }
    }
    taken.extend(claimed);
    None
}
