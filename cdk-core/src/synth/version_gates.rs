//! Makes an engine that lacks a feature of a stack say so, at `init`.
//!
//! An engine checks `required_version` before it reads anything else, and prints the line that it
//! fails on, comment included. OpenTofu counts its versions in its own way, and reads a `.tofu`
//! file in place of the `.tf` file of the same name.

use std::fmt::Write;

use cdk_project::manifest::ENGINE_REQUIREMENTS;
use cdk_project::ordered::SmallMap;

use super::features::Feature;
use super::generated::Generated;
use super::graph::VertexId;
use super::linked::Linked;
use crate::model::element::ElementKind;
use crate::model::ids::StackId;
use crate::model::tree::BackendData;

/// How each of the files starts, without its spaces.
pub(super) const OPENING: &str = "#Writtenbysynthesis";

/// An engine's name, and the newest release 1.x whose features are known here.
const ENGINES: [(&str, u8); 2] = [("Terraform", 15), ("OpenTofu", 12)];

/// The name and the text of each engine's file. A stack that needs no recent feature has no text.
pub(super) fn files(
    linked: &Linked<'_>,
    stack: StackId,
    generated: &[Generated],
) -> [(&'static str, Option<String>); 2] {
    let program = linked.program;
    let mut used = SmallMap::default();
    let mut add = |feature, user| _ = used.get_or_insert_with(feature, || user);
    for &(feature, user) in linked.graph.needs[stack].features.entries() {
        add(feature, program.address(user));
    }
    let stack_data = &program.tree.stacks[stack];
    if !stack_data.is_module {
        let backend = BackendData::of(stack_data);
        Feature::of_backend(&backend.kind, |name| backend.body.entry(name).is_some())
            .for_each(|feature| add(feature, "the backend"));
    }
    for block in generated {
        let features = match block.kind {
            ElementKind::Moved => Vec::from_iter(Feature::of_move(&block.body)),
            ElementKind::DataSource => Feature::of_remote_state(&block.body),
            _ => continue,
        };
        features.into_iter().for_each(|feature| add(feature, program.address(block.owner)));
    }
    for &element in &program.members[stack] {
        // A shared expression among the edges may hold only constants, so it does not count.
        let edges = &linked.graph.vertices[VertexId::of(element)].edges;
        let refers_to_others = edges.iter().any(|(to, _)| linked.graph.element_at(*to).is_some());
        let data = program.tree.element(element);
        if let Some(feature) = Feature::of_element(data, refers_to_others) {
            add(feature, program.address(element));
        }
        if data.kind == ElementKind::DataSource && data.type_name() == "terraform_remote_state" {
            for feature in Feature::of_remote_state(&data.body) {
                add(feature, program.address(element));
            }
        }
    }
    let used = used.entries();
    [0, 1]
        .map(|engine| (ENGINE_REQUIREMENTS[engine], (!used.is_empty()).then(|| text(used, engine))))
}

fn text(used: &[(Feature, &str)], engine: usize) -> String {
    let (engine_name, newest) = ENGINES[engine];
    let mut text = format!("# Written by synthesis: what this stack needs of {engine_name}.\n");
    for (Feature { name, since }, user) in used {
        // A release newer than those known here may have the feature, so it is allowed.
        let (minor, reason) = match since[engine] {
            Some(minor) => (minor, format!("needed for {name}, in {user}")),
            None => {
                (newest + 1, format!("{engine_name} up to 1.{newest} lacks {name}, used in {user}"))
            }
        };
        let _ =
            write!(text, "\nterraform {{\n  required_version = \">= 1.{minor}\" # {reason}\n}}\n");
    }
    text
}
