//! The objects in a plan or a state, each with its values and its marks.

use cdk_project::json::entries;
use serde_json::{Value, json};

use crate::sources::split_block;

/// An instance of a resource, or an output, at one time.
pub struct Object<'a> {
    /// The block of the stack that makes it, such as `module.db` or `output.url`.
    pub block: &'a str,
    pub values: &'a Value,
    /// A tree in the shape of the values, with `true` at each sensitive part.
    pub marks: &'a mut Value,
    /// For the old side of a change, the new side's values and marks.
    pub successor: Option<(&'a Value, &'a Value)>,
}

/// Visits each object in a document that `show -json` printed.
pub fn visit_all(document: &mut Value, visit: &mut impl FnMut(Object<'_>)) {
    for section in ["resource_changes", "resource_drift"] {
        for entry in items(document, section) {
            let block = block_of(entry);
            entry.get_mut("change").into_iter().for_each(|it| visit_change(&block, it, visit));
        }
    }
    for (block, change) in outputs(document, "output_changes") {
        visit_change(&block, change, visit);
    }
    for state in ["/values", "/prior_state/values"] {
        let Some(state) = document.pointer_mut(state) else { continue };
        for (block, output) in outputs(state, "outputs") {
            visit_one(&block, output, ["value", "sensitive"], visit);
        }
        let mut modules = Vec::from_iter(state.get_mut("root_module"));
        while let Some(module) = modules.pop() {
            for resource in items(module, "resources") {
                visit_one(&block_of(resource), resource, ["values", "sensitive_values"], visit);
            }
            modules.extend(items(module, "child_modules"));
        }
    }
}

fn visit_change(block: &str, change: &mut Value, visit: &mut impl FnMut(Object<'_>)) {
    visit_one(block, change, ["after", "after_sensitive"], visit);
    let mut marks = change["before_sensitive"].take();
    let successor = Some((&change["after"], &change["after_sensitive"]));
    visit(Object { block, values: &change["before"], marks: &mut marks, successor });
    change["before_sensitive"] = marks;
}

fn visit_one(
    block: &str,
    entry: &mut Value,
    [values, marks]: [&str; 2],
    visit: &mut impl FnMut(Object<'_>),
) {
    let mut taken = entry[marks].take();
    visit(Object { block, values: &entry[values], marks: &mut taken, successor: None });
    entry[marks] = taken;
}

fn block_of(resource: &Value) -> String {
    split_block(resource["address"].as_str().unwrap_or_default()).0.to_owned()
}

fn items<'a>(parent: &'a mut Value, name: &str) -> impl Iterator<Item = &'a mut Value> {
    parent.get_mut(name).and_then(Value::as_array_mut).into_iter().flatten()
}

fn outputs<'a>(parent: &'a mut Value, name: &str) -> impl Iterator<Item = (String, &'a mut Value)> {
    let by_name = parent.get_mut(name).and_then(Value::as_object_mut).into_iter().flatten();
    by_name.map(|(name, output)| (format!("output.{name}"), output))
}

/// A state file as `show -json` would print it, as far as secrets are concerned. That command has
/// to start every provider, and this needs none.
pub fn from_state_file(mut state: Value) -> Value {
    let mut objects = Vec::new();
    for resource in items(&mut state, "resources") {
        let mode = (resource["mode"] == "data").then_some("data");
        let names = [
            resource["module"].as_str(),
            mode,
            resource["type"].as_str(),
            resource["name"].as_str(),
        ];
        let address = Vec::from_iter(names.into_iter().flatten()).join(".");
        for instance in items(resource, "instances") {
            let mut object = json!({"address": address});
            let attributes = instance.get_mut("attributes").and_then(Value::as_object_mut);
            for (name, value) in attributes.into_iter().flatten() {
                object["values"][name] = without_type(value.take());
            }
            let mut marks = Value::Null;
            for path in instance["sensitive_attributes"].as_array().into_iter().flatten() {
                mark_path(&object["values"], &mut marks, path.as_array().map_or(&[], |path| path));
            }
            object["sensitive_values"] = marks;
            objects.push(object);
        }
    }
    let mut document = Value::Null;
    document["values"]["outputs"] = state.get_mut("outputs").map(Value::take).into();
    document["values"]["root_module"]["resources"] = objects.into();
    document
}

/// A state file has an attribute that may be of any type as its value and its type.
fn without_type(mut value: Value) -> Value {
    let kind = value["type"].as_str().or(value["type"][0].as_str()).unwrap_or_default();
    let is_type =
        ["string", "number", "bool", "list", "set", "map", "tuple", "object"].contains(&kind);
    let is_pair = entries(&value).count() == 2 && value.get("value").is_some();
    if is_type && is_pair { value["value"].take() } else { value }
}

/// Marks the part of `value` at `path`. Where the path cannot be followed, as into a set, all that
/// lies below is marked.
fn mark_path(value: &Value, marks: &mut Value, path: &[Value]) {
    let step = path.first().map(|step| step["value"].get("value").unwrap_or(&step["value"]));
    let index = step.and_then(Value::as_u64).map(|index| index as usize);
    match (step.and_then(Value::as_str), index) {
        _ if *marks == true => {}
        (Some(key), _) if value.get(key).is_some() => {
            mark_path(&value[key], mark_of_field(marks, key), &path[1..]);
        }
        (_, Some(index)) if value.get(index).is_some() => {
            mark_path(&value[index], mark_of_item(marks, index), &path[1..]);
        }
        // The schema's sensitive attributes are listed even if the object lacks them.
        (Some(_), _) if value.is_object() && value.get("value").is_none() => {}
        _ => *marks = true.into(),
    }
}

/// The mark of one field of an object, which is added if need be.
pub fn mark_of_field<'a>(marks: &'a mut Value, key: &str) -> &'a mut Value {
    if !marks.is_object() {
        *marks = json!({});
    }
    &mut marks[key]
}

/// The mark of one item of a list, which is added if need be.
pub fn mark_of_item(marks: &mut Value, index: usize) -> &mut Value {
    if !marks.is_array() {
        *marks = json!([]);
    }
    let items = marks.as_array_mut().expect("it has just been made a list");
    items.resize(items.len().max(index + 1), false.into());
    &mut items[index]
}
