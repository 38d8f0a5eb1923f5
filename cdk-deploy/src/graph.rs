//! What depends on what, read from the configuration alone.

use std::collections::{BTreeMap, BTreeSet};

use cdk_hcl::references;
use cdk_project::json::entries;
use serde_json::Value;

use crate::config::Config;
use crate::sources::{Sources, split_block};
use crate::{Result, Stack};
use cdk_project::cross_stack::{IMPORT_PREFIX, RECEIPT_PREFIX, import_name};

/// The resources, data sources and modules of some stacks, and the references between them.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Graph {
    /// For each stack's name and Terraform address, the construct path.
    pub nodes: BTreeMap<(String, String), String>,
    /// Each node, and one that it depends on: directly, through locals, or through another stack's
    /// outputs.
    pub edges: BTreeSet<((String, String), (String, String))>,
}

impl Graph {
    /// Reads the graph of `stacks`. This runs no engine.
    pub fn of_resources(stacks: &[&Stack]) -> Result<Self> {
        let (mut graph, mut references) = (Self::default(), BTreeMap::new());
        for stack in stacks {
            let config = stack.config()?;
            let sources = Sources::new(&stack.folder, stack, config);
            let mut note = |address: String, body: &Value| {
                let mut found =
                    References { stack: &stack.name, sources: &sources, found: BTreeSet::new() };
                found.search(body);
                references.insert((stack.name.clone(), address), found.found);
            };
            entries(&config.tree["locals"])
                .for_each(|(name, body)| note(format!("local.{name}"), body));
            entries(&config.tree["output"])
                .for_each(|(name, body)| note(format!("output.{name}"), body));
            for (address, body) in config.elements().filter(|(address, _)| {
                !address.contains(IMPORT_PREFIX) && !address.contains(RECEIPT_PREFIX)
            }) {
                graph.nodes.insert((stack.name.clone(), address.clone()), sources.name(&address));
                note(address, body);
            }
        }
        for node in graph.nodes.keys() {
            let (mut pending, mut seen) = (vec![node], BTreeSet::new());
            while let Some(current) = pending.pop() {
                for target in references
                    .get(current)
                    .into_iter()
                    .flatten()
                    .filter(|target| seen.insert(*target))
                {
                    if graph.nodes.contains_key(target) {
                        graph.edges.insert((node.clone(), target.clone()));
                    } else {
                        pending.push(target);
                    }
                }
            }
        }
        Ok(graph)
    }
}

/// The blocks that a value refers to, each with its stack.
struct References<'a> {
    stack: &'a str,
    sources: &'a Sources,
    found: BTreeSet<(String, String)>,
}

impl References<'_> {
    fn search(&mut self, value: &Value) {
        match value {
            Value::String(text) => {
                references::in_template(text).iter().for_each(|names| self.note(names))
            }
            Value::Array(items) => items.iter().for_each(|item| self.search(item)),
            Value::Object(fields) => {
                // These two hold bare addresses.
                let bare =
                    [&value["depends_on"], &value["replace_triggered_by"]].map(Value::as_array);
                for address in bare.into_iter().flatten().flatten().filter_map(Value::as_str) {
                    references::in_expression(address).iter().for_each(|names| self.note(names));
                }
                fields
                    .iter()
                    .filter(|(key, _)| *key != "//")
                    .for_each(|(_, field)| self.search(field));
            }
            _ => {}
        }
    }

    fn note(&mut self, names: &[String]) {
        let reference = names.join(".");
        self.found.insert(match (self.sources.producer(&reference), names) {
            (Some(producer), [_, _, _, outputs, name, ..]) if outputs == "outputs" => {
                (producer.to_owned(), format!("output.{name}"))
            }
            _ => (self.stack.to_owned(), split_block(&reference).0.to_owned()),
        });
    }
}

/// The resources, data sources and modules from which the output `name` is computed.
pub(crate) fn blocks_behind_output(
    config: &Config,
    sources: &Sources,
    name: &str,
) -> BTreeSet<String> {
    let (mut seen, mut pending) = (BTreeSet::new(), vec![&config.tree["output"][name]]);
    while let Some(value) = pending.pop() {
        let mut references = References { stack: "", sources, found: BTreeSet::new() };
        references.search(value);
        for (stack, block) in references.found {
            // Another stack's value comes through a data source of this one.
            let block = if stack.is_empty() {
                block
            } else {
                format!("data.terraform_remote_state.{}", import_name(&stack))
            };
            let local = entries(&config.tree["locals"])
                .find(|(name, _)| block.strip_prefix("local.") == Some(name));
            if seen.insert(block.clone()) {
                pending.extend(local.map(|(_, value)| value));
            }
        }
    }
    seen.retain(|block| sources.has_block(block));
    seen
}
