//! A module's files as one list of items, with its override files applied.

mod address;
mod overrides;
mod providers;

use std::collections::HashMap;

pub use address::{Address, Item, ItemKind};
pub use providers::{BUILT_IN_PROVIDER, Requirement};

use crate::syntax::{self, Attribute, Block, Comments, Entry, Expr, Kind, Parts};
use crate::{Checked, File, Result};

/// The configuration of one module.
#[derive(Default, Clone)]
pub struct Module {
    items: Vec<Item>,
    addresses: HashMap<Address, usize>,
    /// The comments of all its files.
    pub comments: Comments,
}

impl Module {
    /// Parses all of `files`.
    pub fn parse(files: &[File]) -> Result<Self> {
        Self::parse_parts(files, Parts::All).map_err(|fault| fault.locate(files))
    }

    /// Parses only what a caller of the module needs: its variables, its outputs without their
    /// values, and its required providers. A fault in anything else is not noticed.
    pub fn parse_interface(files: &[File]) -> Result<Self> {
        Self::parse_parts(files, Parts::Interface).map_err(|fault| fault.locate(files))
    }

    fn parse_parts(files: &[File], parts: Parts) -> Checked<Self> {
        let (mut module, mut overriding) = (Self::default(), Vec::new());
        for (index, file) in files.iter().enumerate() {
            let is_override = file.is_override();
            let source = (&*file.path, &*file.text);
            for entry in syntax::parse(source, index, parts, &mut module.comments)? {
                let Entry::Block(block) = entry else {
                    let cause = format!("`{}` is an argument outside any block", entry.name());
                    return entry.at().refuse(cause);
                };
                for item in module.items_of(block)? {
                    if is_override {
                        overriding.push(item);
                    } else {
                        module.add(item, files)?;
                    }
                }
            }
        }
        for item in overriding {
            match item.address().and_then(|address| module.find(&address)) {
                Some(base) => overrides::merge(&mut module.items[base], item)?,
                None if matches!(item.kind, ItemKind::Terraform | ItemKind::Provider) => {
                    module.add(item, files)?;
                }
                None => {
                    let cause = format!("there is no `{item}` for this block to override");
                    return item.at.refuse(cause);
                }
            }
        }
        Ok(module)
    }

    /// The items that a top-level block stands for.
    fn items_of(&mut self, block: Block) -> Checked<Vec<Item>> {
        let item = Item::of_block(block)?;
        if item.kind != ItemKind::Local {
            return Ok(vec![item]);
        }
        if let Some(first) = item.body.first() {
            self.comments.forward(item.at, first.at());
        }
        let local = |entry: Entry| match entry {
            Entry::Attribute(Attribute { name, value, at, .. }) => {
                Ok(Item::new(ItemKind::Local, Some(&name), [("value", value)], at))
            }
            Entry::Block(_) => Err(entry.unexpected("locals")),
        };
        item.block.body.into_iter().map(local).collect()
    }

    fn add(&mut self, item: Item, files: &[File]) -> Checked<()> {
        let address = item.address();
        match address.as_ref().and_then(|address| self.find(address)) {
            Some(first) if item.kind == ItemKind::Terraform => {
                self.items[first].block.body.extend(item.block.body);
            }
            Some(first) => {
                let first = self.items[first].at;
                let (file, line) = (files[first.file].path.display(), first.line);
                let cause = format!("`{item}` is declared twice; the first time is {file}:{line}");
                return item.at.refuse(cause);
            }
            None => {
                self.addresses.extend(address.map(|address| (address, self.items.len())));
                self.items.push(item);
            }
        }
        Ok(())
    }

    /// The items in the order of their files. All `terraform` blocks are merged into one.
    pub fn items(&self) -> &[Item] {
        &self.items
    }

    /// Adds, removes, reorders or changes items.
    pub fn edit<R>(&mut self, change: impl FnOnce(&mut Vec<Item>) -> R) -> R {
        let result = change(&mut self.items);
        let addresses = self.items.iter().enumerate();
        self.addresses =
            addresses.filter_map(|(index, item)| Some((item.address()?, index))).collect();
        result
    }

    /// The index of the item at `address`.
    pub fn find(&self, address: &Address) -> Option<usize> {
        self.addresses.get(address).copied()
    }

    /// The items of one kind.
    pub fn of_kind(&self, kind: ItemKind) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(move |item| item.kind == kind)
    }

    /// The blocks with this keyword inside the `terraform` block.
    pub fn settings<'a>(&'a self, keyword: &'a str) -> impl Iterator<Item = &'a Block> {
        self.of_kind(ItemKind::Terraform).flat_map(move |settings| settings.blocks(keyword))
    }

    /// The index of the item that an expression starts from, if it is a reference to one.
    pub fn target(&self, expr: &Expr) -> Option<usize> {
        let Kind::Reference(root, steps) = &expr.kind else { return None };
        self.find(&Address::at_start_of(root, steps)?.0)
    }

    /// Calls `visit` with the index of each item that `block` refers to, and the name of the
    /// argument that does so.
    pub fn references<'a>(&self, block: &'a Block, visit: &mut dyn FnMut(usize, &'a str)) {
        for entry in &block.body {
            let Attribute { name, value, .. } = match entry {
                Entry::Attribute(attribute) if attribute.name == "ignore_changes" => continue,
                Entry::Attribute(attribute) => attribute,
                Entry::Block(inner) => {
                    self.references(inner, visit);
                    continue;
                }
            };
            let quoted = value.items().into_iter().flatten().filter(|_| name == "depends_on");
            let configurations = providers::configurations(name, value).into_iter();
            let named = quoted.filter_map(|item| self.target(&item.unquoted().ok()?));
            let named = named.chain(configurations.filter_map(|address| self.find(&address)));
            named.for_each(|target| visit(target, name));
            value.free_references(&mut Vec::new(), &mut |root, steps| {
                let address = Address::at_start_of(root, steps);
                if let Some(target) = address.and_then(|(address, _)| self.find(&address)) {
                    visit(target, name);
                }
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn files(texts: &[(&str, &str)]) -> Vec<File> {
        texts.iter().map(|(name, text)| File { path: name.into(), text: (*text).into() }).collect()
    }

    fn value_of(text: &str) -> String {
        let module = Module::parse(&files(&[("main.tf", text)])).unwrap();
        module.items()[0].attribute("value").unwrap().to_string()
    }

    #[test]
    fn a_key_that_json_repeats_counts_each_time() {
        let json = r#"{ "variable": { "a": {} }, "variable": { "b": {} },
                        "output": { "c": { "value": 1 } }, "output": [{ "d": { "value": 1 } }] }"#;
        for parse in [Module::parse, Module::parse_interface] {
            let module = parse(&files(&[("main.tf.json", json)])).unwrap();
            assert_eq!(Vec::from_iter(module.items().iter().map(Item::name)), ["a", "b", "c", "d"]);
        }
    }

    #[test]
    fn long_numbers_are_exact_as_keys_indexes_and_values() {
        let (one, two) = ("1234567890123456789", "1234567890123456788");
        assert_eq!(
            value_of(&format!(
                "locals {{ a = {{ {one} = -{two}0, {two} = x[{one}], 1.50 = 1e999 }} }}"
            )),
            format!(r#"{{ "{one}" = -{two}0, "{two}" = x[{one}], "1.5" = 1e999 }}"#)
        );
    }

    #[test]
    fn a_heredoc_keeps_its_own_line_endings() {
        let text =
            "locals {\r\n  a = <<-E\r\n    one\r\n\r\n    $${two}\n    ${3}\r\n    E\r\n}\r\n";
        assert_eq!(value_of(text), r#""one\r\n\r\n$${two}\n${3}\r\n""#);
    }

    #[test]
    fn an_interface_is_read_whatever_else_the_module_has() {
        let module = Module::parse_interface(&files(&[
            ("main.tf", "widget {}\noutput \"a\" {\n  value = 1 +\n  sensitive = true\n}"),
            ("more.tf.json", r#"{ "output": { "b": { "value": "${" } }, "locals": 1 }"#),
        ]));
        assert!(module.unwrap().items()[0].attribute("sensitive").is_some());
    }
}
