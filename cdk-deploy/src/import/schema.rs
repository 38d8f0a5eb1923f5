//! The arguments of a resource type, from `providers schema -json`.

use std::collections::{BTreeMap, HashMap};

use cdk_project::json::entries;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

/// The engine's answer. It has thousands of types, of which only the wanted ones are read.
#[derive(Deserialize)]
pub struct Schemas {
    provider_schemas: BTreeMap<String, ProviderSchema>,
}

#[derive(Deserialize)]
struct ProviderSchema {
    #[serde(default)]
    resource_schemas: HashMap<String, Box<RawValue>>,
}

/// Something that a configuration can set: an attribute or a nested block.
#[derive(Debug, Clone)]
pub struct Argument {
    /// The names from the resource down to it. It stands for every instance of the blocks between.
    pub path: Vec<String>,
    /// How the arguments inside it are held, if it has any.
    pub nesting: Option<Nesting>,
    /// Its type constraint, if that is `string`, `number` or `bool`.
    pub primitive: Option<String>,
    pub is_required: bool,
    /// Whether the provider chooses a value when the configuration has none.
    pub is_computed: bool,
    pub is_sensitive: bool,
    pub is_deprecated: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Nesting {
    Single,
    /// A list or a set.
    Many,
    Map,
}

impl Schemas {
    /// The arguments of `kind` in the provider at `address`. Each comes before those inside it.
    pub fn arguments(&self, address: &str, kind: &str) -> Option<Vec<Argument>> {
        let schema = self.provider_schemas.get(address)?.resource_schemas.get(kind)?;
        let (schema, mut all) = (serde_json::from_str::<Value>(schema.get()).ok()?, Vec::new());
        collect(&schema["block"], None, &mut all);
        // The older plugin SDK calls every resource's `id` optional, and some types their `arn`.
        all.retain(|one| !(one.is_computed && (one.path == ["id"] || one.path == ["arn"])));
        Some(all)
    }
}

fn collect(block: &Value, parent: Option<&Argument>, all: &mut Vec<Argument>) {
    let attributes = entries(&block["attributes"])
        .filter(|(_, attribute)| attribute["required"] == true || attribute["optional"] == true);
    for (name, it) in attributes.chain(entries(&block["block_types"])) {
        let inner = if it["block"].is_object() { &it["block"] } else { &it["nested_type"] };
        let mode = it["nesting_mode"].as_str().or(inner["nesting_mode"].as_str());
        let mut path = parent.map(|parent| parent.path.clone()).unwrap_or_default();
        path.push(name.into());
        let is_sensitive = it["sensitive"] == true || it["write_only"] == true;
        let argument = Argument {
            path,
            // One that is a secret as a whole is not looked into.
            nesting: mode.filter(|_| !is_sensitive).map(|mode| match mode {
                "list" | "set" => Nesting::Many,
                "map" => Nesting::Map,
                _ => Nesting::Single,
            }),
            primitive: it["type"].as_str().filter(|kind| *kind != "dynamic").map(Into::into),
            is_required: it["required"] == true || it["min_items"].as_u64() > Some(0),
            is_computed: it["computed"] == true,
            is_sensitive,
            is_deprecated: it["deprecated"] == true || inner["deprecated"] == true,
        };
        all.push(argument.clone());
        if argument.nesting.is_some() {
            collect(inner, Some(&argument), all);
        }
    }
}

impl Argument {
    pub fn name(&self) -> &str {
        self.path.last().map_or("", String::as_str)
    }
}

impl Nesting {
    /// The objects that `value` holds.
    pub fn instances(self, value: &Value) -> Vec<&Value> {
        match (self, value) {
            (Self::Many, Value::Array(items)) => items.iter().collect(),
            (Self::Map, Value::Object(fields)) => fields.values().collect(),
            (Self::Single, Value::Object(_)) => vec![value],
            _ => Vec::new(),
        }
    }
}
