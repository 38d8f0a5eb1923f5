//! What a configuration says about itself: its `terraform` block and its metadata.

use serde_json::{Map, Value, json};

use super::assembly::VERSION;
use super::document::Items;
use super::linked::Linked;
use super::lower::Lowerer;
use super::module;
use super::program::Program;
use super::requirements::requirements;
use crate::model::body::Context;
use crate::model::element::ElementKind;
use crate::model::ids::StackId;
use crate::model::term::Term;
use crate::model::tree::BackendData;

/// The `terraform` block.
pub(super) fn settings(
    lowerer: &mut Lowerer<'_>,
    linked: &Linked<'_>,
    stack: StackId,
    backend: &BackendData,
) -> Items {
    let program = linked.program;
    let data = &program.tree.stacks[stack];
    let mut items = lowerer.items(&data.settings);
    let (keyword, label) = backend.header();
    if !data.is_module {
        items.put_block(keyword, label.map(Into::into), lowerer.items(&backend.body), backend.at);
    }

    let function_providers = &linked.graph.needs[stack].function_providers;
    let mut required = Items::default();
    for (name, (requirement, element)) in
        requirements(program, linked.settings, stack, function_providers)
    {
        let fields =
            [("source", Some(&requirement.source)), ("version", requirement.version.as_ref())];
        let fields =
            fields.into_iter().filter_map(|(key, text)| Some((Term::text(key), Term::text(text?))));
        let at = program.tree.element(element).at;
        if data.is_module {
            module::require(program, stack, &requirement, at, &mut required);
            continue;
        }
        required.put(
            name,
            lowerer.value(&Term::object(fields.collect()), Context::Setting, at),
            at,
        );
    }
    if !required.0.is_empty() {
        items.put_block("required_providers", None, required, data.at);
    }
    items
}

/// What CDKTF's command line reads: facts about the stack, and the names of its outputs by
/// construct path.
pub(super) fn metadata(program: &Program<'_>, stack: StackId, backend: &BackendData) -> Value {
    fn insert(tree: &mut Value, path: &[&str], name: &str) {
        match (path, &*tree) {
            ([], Value::Null) => *tree = name.into(),
            // An output may have the id of a scope beside it.
            ([], _) => tree["Default"] = name.into(),
            ([id, rest @ ..], _) => {
                if tree.is_string() {
                    *tree = json!({ "Default": tree.take() });
                }
                insert(&mut tree[*id], rest, name);
            }
        }
    }
    let mut outputs = Value::Object(Map::new());
    for &element in &program.members[stack] {
        if program.tree.element(element).kind == ElementKind::Output {
            insert(&mut outputs, &program.tree.element_steps(element), program.name(element));
        }
    }
    // Another crate in the program may have told serde_json to keep the order of insertion.
    outputs.sort_all_objects();
    json!({
        "metadata": {
            "backend": backend.kind,
            "stackName": program.stack_name(stack),
            "version": VERSION,
        },
        "outputs": outputs,
    })
}
