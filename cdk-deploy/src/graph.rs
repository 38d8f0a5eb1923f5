//! What depends on what, read from the configuration alone.

use std::collections::{BTreeMap, BTreeSet};

use hcl::edit::expr::{Expression, Traversal, TraversalOperator};
use hcl::edit::template::Template;
use hcl::edit::visit::{Visit, visit_traversal};
use serde_json::Value;

use crate::config::entries;
use crate::sources::Sources;
use crate::{Result, Stack};
use cdk_project::cross_stack::IMPORT_PREFIX;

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
            let sources = Sources::new(&stack.folder, stack, &config);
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
            for (address, body) in
                config.elements().filter(|(address, _)| !address.contains(IMPORT_PREFIX))
            {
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
            Value::String(text) if text.contains("${") || text.contains("%{") => {
                text.parse::<Template>().iter().for_each(|template| self.visit_template(template));
            }
            Value::Array(items) => items.iter().for_each(|item| self.search(item)),
            Value::Object(fields) => {
                // These two hold bare addresses.
                let bare =
                    [&value["depends_on"], &value["replace_triggered_by"]].map(Value::as_array);
                for address in bare.into_iter().flatten().flatten().filter_map(Value::as_str) {
                    address
                        .parse::<Expression>()
                        .iter()
                        .for_each(|address| self.visit_expr(address));
                }
                fields
                    .iter()
                    .filter(|(key, _)| *key != "//")
                    .for_each(|(_, field)| self.search(field));
            }
            _ => {}
        }
    }
}

impl Visit for References<'_> {
    fn visit_traversal(&mut self, traversal: &Traversal) {
        let attributes = traversal.operators.iter().map_while(|operator| match &**operator {
            TraversalOperator::GetAttr(name) => Some(name.as_str()),
            _ => None,
        });
        if let Some(root) = traversal.expr.as_variable() {
            let names: Vec<&str> = [root.as_str()].into_iter().chain(attributes).collect();
            let producer = self.sources.producer(&names.join("."));
            self.found.insert(match (producer, &names[..]) {
                (Some(producer), [_, _, _, "outputs", name, ..]) => {
                    (producer.to_owned(), format!("output.{name}"))
                }
                _ => (
                    self.stack.to_owned(),
                    crate::sources::split_block(&names.join(".")).0.to_owned(),
                ),
            });
        }
        visit_traversal(self, traversal);
    }
}
