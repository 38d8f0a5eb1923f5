//! Which parts of a configuration read which.

use std::collections::{HashMap, HashSet};

use cdk_hcl::references;
use cdk_project::json::entries;
use serde_json::Value;

use crate::config::Config;
use crate::sources::split_block;

/// One reference to a block.
pub struct Reader {
    /// The attribute that is read, or for a remote state the output. `None` if it may be any.
    pub attribute: Option<String>,
    /// The block with the reference, such as `local_file.a`, `local.b` or `output.c`.
    pub block: String,
    /// The argument with the reference. `None` if the value may get into any.
    pub argument: Option<String>,
    /// Whether the expression calls `nonsensitive`, which shows a secret on purpose.
    pub reveals: bool,
}

/// The readers of each block.
pub struct Readers(HashMap<String, Vec<Reader>>);

impl Readers {
    pub fn of(config: &Config) -> Self {
        let mut readers = Self(HashMap::new());
        for (name, value) in entries(&config.tree["locals"]) {
            readers.search(&format!("local.{name}"), None, value);
        }
        for (name, body) in entries(&config.tree["output"]) {
            readers.search(&format!("output.{name}"), None, body);
        }
        for (kind, actions) in entries(&config.tree["action"]) {
            for (name, body) in entries(actions) {
                readers.search(&format!("action.{kind}.{name}"), None, body);
            }
        }
        for (block, body) in config.elements() {
            for (name, value) in entries(body).filter(|(name, _)| *name != "//") {
                let is_argument = !["for_each", "dynamic"].contains(&name);
                readers.search(&block, is_argument.then_some(name), value);
            }
            for address in body["depends_on"].as_array().into_iter().flatten() {
                for names in references::in_expression(address.as_str().unwrap_or_default()) {
                    readers.add(&names, &block, Some("depends_on"), false);
                }
            }
        }
        readers
    }

    pub fn of_block(&self, block: &str) -> &[Reader] {
        self.0.get(block).map_or(&[], Vec::as_slice)
    }

    /// `blocks`, and all that depends on one of them.
    pub fn downstream<'a>(&'a self, blocks: impl Iterator<Item = &'a str>) -> HashSet<String> {
        let (mut pending, mut found) = (Vec::from_iter(blocks), HashSet::new());
        while let Some(block) = pending.pop() {
            if found.insert(block.to_owned()) {
                pending.extend(self.of_block(block).iter().map(|reader| &*reader.block));
            }
        }
        found
    }

    fn search(&mut self, block: &str, argument: Option<&str>, value: &Value) {
        match value {
            Value::String(text) => self.search_text(block, argument, text),
            Value::Array(items) => items.iter().for_each(|item| self.search(block, argument, item)),
            Value::Object(fields) => {
                for (key, field) in fields {
                    self.search_text(block, argument, key);
                    self.search(block, argument, field);
                }
            }
            _ => {}
        }
    }

    fn search_text(&mut self, block: &str, argument: Option<&str>, text: &str) {
        if text.contains('{') {
            let reveals = text.contains("nonsensitive(");
            for names in references::in_template(text) {
                self.add(&names, block, argument, reveals);
            }
        }
    }

    fn add(&mut self, names: &[String], block: &str, argument: Option<&str>, reveals: bool) {
        let reference = names.join(".");
        let (source, rest) = split_block(&reference);
        let is_remote_state = source.starts_with("data.terraform_remote_state.");
        let attribute = rest.split('.').nth(if is_remote_state { 2 } else { 1 });
        self.0.entry(source.to_owned()).or_default().push(Reader {
            attribute: attribute.map(Into::into),
            block: block.to_owned(),
            argument: argument.map(Into::into),
            reveals,
        });
    }
}
