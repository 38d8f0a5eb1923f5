//! A JSON Schema reduced to its structure, in the form that typify resolves.
//!
//! Checks of values are dropped, because they cannot apply to an expression. So is all that typify
//! would panic or loop on: a choice between types, a reference to another file and a recursive
//! reference each become "any value".

use std::collections::{BTreeMap, HashMap};

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value, json};

/// How deep schemas may nest, counting references. A Kubernetes pod takes about 25.
const MAX_DEPTH: usize = 128;

/// How many schemas, with references spelt out, all `allOf`s together may hold. Merging visits
/// each.
const MAX_MERGED: u64 = 1_000_000;

/// The definitions that one schema needs.
pub struct Structure<'a> {
    /// Called `d0`, `d1` and so on.
    pub definitions: BTreeMap<String, Value>,
    /// Typify tells only the Rust name of a property, so the one at index 7 is given to it as `p7`.
    properties: Vec<&'a str>,
    aliases: HashMap<&'a str, String>,
    root: &'a Value,
    /// By JSON pointer. One that is still being reduced is any value.
    references: HashMap<String, Reduced>,
    merged: u64,
}

#[derive(Clone)]
struct Reduced {
    schema: Value,
    depth: usize,
    size: u64,
}

impl Reduced {
    fn new(schema: Value, inner: &[Self]) -> Self {
        let depth = 1 + inner.iter().map(|one| one.depth).max().unwrap_or(0);
        Self {
            schema,
            depth,
            size: inner.iter().fold(1, |size, one| size.saturating_add(one.size)),
        }
    }

    fn any() -> Self {
        Self::new(json!({}), &[])
    }
}

impl<'a> Structure<'a> {
    /// Also returns the reference that stands for `root`.
    pub fn of(root: &'a Value) -> Result<(Self, Value), String> {
        let (definitions, properties, aliases, references) = Default::default();
        let mut structure = Self { definitions, properties, aliases, root, references, merged: 0 };
        let reference = structure.reference("#", 0)?.schema;
        Ok((structure, reference))
    }

    /// The name in the schema of the property that typify calls `alias`.
    pub fn property(&self, alias: &str) -> Option<&'a str> {
        self.properties.get(alias.strip_prefix('p')?.parse::<usize>().ok()?).copied()
    }

    fn alias(&mut self, property: &'a str) -> String {
        let alias = self.aliases.entry(property).or_insert_with(|| {
            self.properties.push(property);
            format!("p{}", self.properties.len() - 1)
        });
        alias.clone()
    }

    fn reference(&mut self, address: &str, depth: usize) -> Result<Reduced, String> {
        let Some(pointer) = pointer(address) else { return Ok(Reduced::any()) };
        if let Some(known) = self.references.get(&pointer) {
            return Ok(known.clone());
        }
        let target = self
            .root
            .pointer(&pointer)
            .ok_or_else(|| format!("the `$ref` {address:?} leads nowhere"))?;
        self.references.insert(pointer.clone(), Reduced::any());
        let definition = self.reduce(target, depth + 1)?;
        let name = format!("d{}", self.definitions.len());
        // Typify cannot merge a reference that has a description right beside it.
        let bare = json!({ "$ref": format!("#/definitions/{name}") });
        let schema = json!({ "allOf": [bare], "description": definition.schema["description"] });
        let reference = Reduced { schema, ..definition };
        self.definitions.insert(name, definition.schema);
        self.references.insert(pointer, reference.clone());
        Ok(reference)
    }

    fn reduce(&mut self, schema: &'a Value, depth: usize) -> Result<Reduced, String> {
        let too_deep = || Err(format!("schemas nest deeper than the limit of {MAX_DEPTH}"));
        if depth > MAX_DEPTH {
            return too_deep();
        }
        let mut parts = Vec::from_iter(self.own_type(schema, depth)?);
        if let Some(address) = schema["$ref"].as_str() {
            parts.push(self.reference(address, depth)?);
        }
        for part in merged_parts(schema) {
            parts.push(self.reduce(part, depth + 1)?);
        }
        parts.retain(|part| {
            ["type", "allOf"].iter().any(|keyword| part.schema.get(keyword).is_some())
        });

        let mut reduced = if parts.len() > 1 {
            let description = parts
                .iter()
                .find_map(|part| part.schema["description"].as_str())
                .map(str::to_owned);
            let all = Value::from_iter(parts.iter_mut().map(|part| part.schema.take()));
            let all = Reduced::new(json!({ "allOf": all, "description": description }), &parts);
            self.merged = self.merged.saturating_add(all.size);
            all
        } else {
            let only = parts.pop().unwrap_or_else(Reduced::any);
            Reduced { depth: only.depth + usize::from(schema.get("$ref").is_some()), ..only }
        };
        if self.merged > MAX_MERGED {
            return Err(format!("`allOf` merges more than the limit of {MAX_MERGED} schemas"));
        }
        if let Some(description) = description(schema) {
            reduced.schema["description"] = description.into();
        }
        if reduced.depth > MAX_DEPTH { too_deep() } else { Ok(reduced) }
    }

    /// What the schema's own keywords say, if they allow one type only.
    fn own_type(&mut self, schema: &'a Value, depth: usize) -> Result<Option<Reduced>, String> {
        let mut inner = Vec::new();
        let mut below = |this: &mut Self, schema: &'a Value| {
            let mut reduced = this.reduce(schema, depth + 1)?;
            let schema = reduced.schema.take();
            inner.push(reduced);
            Ok::<_, String>(schema)
        };
        let reduced =
            match (type_of(schema), schema["properties"].as_object().filter(|all| !all.is_empty()))
            {
                (Some(name @ ("string" | "number" | "boolean")), _) => json!({ "type": name }),
                (Some("array"), _) => {
                    json!({ "type": "array", "items": below(self, &schema["items"])? })
                }
                (Some("object"), None) if values_of_map(schema).is_object() => {
                    let values = below(self, values_of_map(schema))?;
                    json!({ "type": "object", "additionalProperties": values })
                }
                (Some("object"), declared) => {
                    let mut properties = Map::new();
                    for (name, property) in declared.into_iter().flatten() {
                        properties.insert(self.alias(name), below(self, property)?);
                    }
                    let required = list(&schema["required"]).iter().filter_map(Value::as_str);
                    let required =
                        required.filter(|name| schema["properties"][name].get("default").is_none());
                    let required = Value::from_iter(required.map(|name| self.alias(name)));
                    json!({ "type": "object", "properties": properties, "required": required })
                }
                _ => return Ok(None),
            };
        Ok(Some(Reduced::new(reduced, &inner)))
    }
}

/// The JSON pointer in a `$ref`, unless it leads to another file or to an anchor.
pub fn pointer(address: &str) -> Option<String> {
    let pointer = address.strip_prefix('#').filter(|it| it.is_empty() || it.starts_with('/'))?;
    Some(percent_decode_str(pointer).decode_utf8_lossy().into_owned())
}

/// The schemas inside `schema` that apply to the same value.
pub fn merged_parts(schema: &Value) -> impl Iterator<Item = &Value> {
    // A choice between one type and null is that type.
    let only_choices = ["anyOf", "oneOf"].into_iter().filter_map(|keyword| {
        let choices =
            Vec::from_iter(list(&schema[keyword]).iter().filter(|choice| choice["type"] != "null"));
        (choices.len() == 1).then(|| choices[0])
    });
    list(&schema["allOf"]).iter().chain(only_choices)
}

/// The one type besides null that `schema` names or implies.
fn type_of(schema: &Value) -> Option<&str> {
    let has = |keywords: &[&str]| keywords.iter().any(|keyword| schema.get(keyword).is_some());
    let named = match &schema["type"] {
        Value::Null
            if has(&["properties", "additionalProperties", "patternProperties", "required"]) =>
        {
            return Some("object");
        }
        Value::Null if has(&["items"]) => return Some("array"),
        Value::Null
            if !allowed(schema).is_empty() && allowed(schema).iter().all(Value::is_string) =>
        {
            return Some("string");
        }
        Value::Array(names) => names.as_slice(),
        name => std::slice::from_ref(name),
    };
    let names = named.iter().filter_map(Value::as_str).filter(|name| *name != "null");
    let mut names = names.map(|name| if name == "integer" { "number" } else { name });
    let first = names.next()?;
    names.all(|name| name == first).then_some(first)
}

pub fn values_of_map(schema: &Value) -> &Value {
    match schema["patternProperties"].as_object().filter(|patterns| patterns.len() == 1) {
        Some(only) if !schema["additionalProperties"].is_object() => {
            only.values().next().unwrap_or(&Value::Null)
        }
        _ => &schema["additionalProperties"],
    }
}

/// The values of its `enum` or `const`.
pub fn allowed(schema: &Value) -> &[Value] {
    schema.get("const").map_or_else(|| list(&schema["enum"]), std::slice::from_ref)
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The schema's own words, and then what its type no longer shows.
fn description(schema: &Value) -> Option<String> {
    let words = schema["description"]
        .as_str()
        .or(schema["title"].as_str())
        .map(|words| words.trim_end().to_owned());
    let choices =
        Vec::from_iter(allowed(schema).iter().map(|value| format!("`{value}`"))).join(", ");
    let choices = (!choices.is_empty()).then(|| format!("One of {choices}."));
    let default = schema
        .get("default")
        .map(|value| format!("Default: `{value}`"))
        .filter(|line| line.len() <= 90);
    let paragraphs = Vec::from_iter([words, choices, default].into_iter().flatten());
    (!paragraphs.is_empty()).then(|| paragraphs.join("\n\n"))
}
