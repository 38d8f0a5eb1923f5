//! A state, as `terraform state pull` prints it.
//!
//! What the resources hold is kept as text, so that a state that we write back has lost nothing,
//! not even a digit of a long number.

use std::collections::BTreeMap;

use cdk_project::cross_stack::RECEIPT_PREFIX;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

/// The only version of the format since Terraform 0.12.
const FORMAT: u64 = 4;

/// A JSON object whose values are not read.
type RawObject = BTreeMap<String, Box<RawValue>>;

/// One workspace's state. It holds secrets, so it cannot be printed.
#[derive(Clone, Serialize, Deserialize)]
pub struct State {
    version: u64,
    terraform_version: String,
    /// How often it has been saved.
    pub serial: u64,
    /// A random name that it got when it was first saved.
    pub lineage: String,
    #[serde(default)]
    outputs: RawObject,
    resources: Vec<Resource>,
}

/// A resource or a data source in a [`State`], with all its instances.
#[derive(Clone, Serialize, Deserialize)]
pub struct Resource {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    module: Option<String>,
    mode: String,
    #[serde(rename = "type")]
    kind: String,
    name: String,
    provider: String,
    instances: Vec<RawObject>,
}

/// One real object that a state tracks.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub struct Object {
    /// The address of its instance, such as `module.a.local_file.b[0]`.
    pub address: String,
    /// Its resource type.
    pub kind: String,
    /// Its attributes.
    pub attributes: Value,
    /// The addresses of the resources and data sources that it depended on when it was applied.
    pub dependencies: Vec<String>,
}

impl State {
    /// Reads a state. Blank text is no state; anything else that is not understood, such as an
    /// encrypted state, is an error.
    pub fn parse(text: &[u8]) -> Result<Option<Self>, String> {
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        if text.trim_ascii().is_empty() {
            return Ok(None);
        }
        // The parser's own message may quote a value.
        let unreadable =
            |cause: serde_json::Error| format!("it is not a state (at line {})", cause.line());
        let state: Self = serde_json::from_slice(text).map_err(unreadable)?;
        match state.version {
            FORMAT => Ok(Some(state)),
            other => Err(format!("it is a state of the unknown version {other}")),
        }
    }

    /// A state that holds nothing and was never saved. Its lineage comes from `seed`.
    pub fn empty(seed: &str) -> Self {
        Self {
            version: FORMAT,
            terraform_version: "1.0.0".into(),
            serial: 0,
            lineage: seed.into(),
            outputs: RawObject::new(),
            resources: Vec::new(),
        }
    }

    /// The text for `terraform state push`.
    pub fn to_text(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("a state is plain data")
    }

    /// Whether it tracks any real object.
    pub fn has_resources(&self) -> bool {
        self.real_resources().any(|resource| !resource.instances.is_empty())
    }

    /// The resources that are neither data sources nor receipts of a move between stacks.
    fn real_resources(&self) -> impl Iterator<Item = &Resource> {
        self.resources
            .iter()
            .filter(|one| one.is_managed() && !one.name.starts_with(RECEIPT_PREFIX))
    }

    /// Whether anything was ever applied to it. Some backends save an empty state as soon as a
    /// workspace is looked at.
    pub fn was_applied(&self) -> bool {
        self.serial > 1 || !self.resources.is_empty() || !self.outputs.is_empty()
    }

    /// The type of each resource and data source.
    pub fn types(&self) -> impl Iterator<Item = &str> {
        self.resources.iter().map(|resource| &*resource.kind)
    }

    /// Each resource and data source.
    pub fn resources(&self) -> &[Resource] {
        &self.resources
    }

    /// The real objects that it tracks.
    pub fn objects(&self) -> impl Iterator<Item = Object> {
        self.real_resources().flat_map(Resource::objects)
    }

    /// Whether it tracks every object of `other`, at the same address and with the same attributes.
    pub fn covers(&self, other: &Self) -> bool {
        let own = BTreeMap::from_iter(self.objects().map(|one| (one.address, one.attributes)));
        other.objects().all(|one| own.get(&one.address) == Some(&one.attributes))
    }

    /// The data sources of type `kind` outside any module, as their names and attributes.
    pub fn data_sources(&self, kind: &str) -> impl Iterator<Item = (&str, Value)> {
        let is_wanted =
            move |one: &&Resource| !one.is_managed() && one.module.is_none() && one.kind == kind;
        self.resources.iter().filter(is_wanted).flat_map(|resource| {
            resource
                .instances
                .iter()
                .map(|instance| (&*resource.name, field(instance, "attributes")))
        })
    }

    /// The names of its outputs.
    pub fn output_names(&self) -> impl Iterator<Item = &str> {
        self.outputs.keys().map(String::as_str)
    }

    /// An output, as an object with its `value` and whether it is `sensitive`. Null if it is
    /// absent.
    pub fn output(&self, name: &str) -> Value {
        field(&self.outputs, name)
    }

    /// Sets an output to an object with its `value`, its `type` and whether it is `sensitive`. An
    /// output that is null is not stored.
    pub fn set_output(&mut self, name: &str, output: &Value) {
        match output["value"] {
            Value::Null => self.outputs.remove(name),
            _ => self.outputs.insert(name.into(), raw(output)),
        };
    }

    /// Empties the state, but for one output with this text.
    pub fn replace_with_note(&mut self, name: &str, text: &str) {
        self.resources.clear();
        self.outputs = [(name.to_owned(), raw(&json!({"value": text, "type": "string"})))].into();
    }

    /// Removes and returns what the resource or module call at `block` has made.
    pub fn take(&mut self, block: &str) -> Vec<Resource> {
        self.resources.extract_if(.., |resource| resource.path_after(block).is_some()).collect()
    }

    /// Adds a resource, whose address must be free.
    pub fn add(&mut self, resource: Resource) {
        self.resources.push(resource);
    }
}

impl Resource {
    /// A `terraform_data` with no arguments, as an apply would make it.
    pub fn terraform_data(name: &str, id: &str) -> Self {
        let attributes = json!({"id": id, "input": null, "output": null, "triggers_replace": null});
        let instance = [("schema_version", json!(0)), ("attributes", attributes)];
        Self {
            module: None,
            mode: "managed".into(),
            kind: "terraform_data".into(),
            name: name.into(),
            provider: r#"provider["terraform.io/builtin/terraform"]"#.into(),
            instances: vec![
                instance.iter().map(|(key, value)| ((*key).into(), raw(value))).collect(),
            ],
        }
    }

    /// Its address, without the key of any instance.
    pub fn address(&self) -> String {
        let module = self.module.as_ref().map(|module| format!("{module}.")).unwrap_or_default();
        let mode = if self.is_managed() { "" } else { "data." };
        format!("{module}{mode}{}.{}", self.kind, self.name)
    }

    /// Its type.
    pub fn type_name(&self) -> &str {
        &self.kind
    }

    /// The source address of its provider.
    pub fn provider_source(&self) -> &str {
        self.provider.rsplit('"').nth(1).unwrap_or_default()
    }

    /// Its instances. A data source's are listed too.
    pub fn objects(&self) -> impl Iterator<Item = Object> {
        self.instances.iter().map(|instance| {
            let key = instance.get("index_key").map(|key| format!("[{}]", key.get()));
            Object {
                address: self.address() + &key.unwrap_or_default(),
                kind: self.kind.clone(),
                attributes: field(instance, "attributes"),
                dependencies: serde_json::from_value(field(instance, "dependencies"))
                    .unwrap_or_default(),
            }
        })
    }

    /// Whether it is a resource, and not a data source.
    pub fn is_managed(&self) -> bool {
        self.mode == "managed"
    }

    /// The same resource after the block `from` has become the block `to`, of the same type, in
    /// another state. What it depended on stays behind.
    #[must_use]
    pub fn moved(mut self, from: &str, to: &str) -> Self {
        match &mut self.module {
            Some(module) => *module = format!("{to}{}", &module[from.len()..]),
            None => self.name = to.rsplit('.').next().unwrap_or(to).into(),
        }
        self.instances.iter_mut().for_each(|instance| drop(instance.remove("dependencies")));
        self
    }

    fn path_after(&self, block: &str) -> Option<String> {
        let rest = self.address().strip_prefix(block)?.to_owned();
        (rest.is_empty() || rest.starts_with(['.', '['])).then_some(rest)
    }
}

fn field(object: &RawObject, name: &str) -> Value {
    object.get(name).and_then(|value| serde_json::from_str(value.get()).ok()).unwrap_or_default()
}

fn raw(value: &Value) -> Box<RawValue> {
    to_raw_value(value).expect("a value is JSON")
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = r#"{"version": 4, "terraform_version": "1.9.8", "serial": 3, "lineage": "l",
        "outputs": {}, "resources": [
        {"module": "module.a[0]", "mode": "managed", "type": "t", "name": "n", "provider": "p",
         "instances": [{"index_key": "k", "attributes": {"n": 123456789012345678901234567890}}]},
        {"module": "module.ab", "mode": "managed", "type": "t", "name": "n", "provider": "p",
         "instances": [{"attributes": {}}]}]}"#;

    #[test]
    fn a_moved_module_keeps_its_keys_and_every_digit() {
        let mut state = State::parse(TEXT.as_bytes()).unwrap().unwrap();
        for resource in state.take("module.a") {
            state.add(resource.moved("module.a", "module.other"));
        }
        let addresses = Vec::from_iter(state.objects().map(|object| object.address));
        assert_eq!(addresses, ["module.ab.t.n", r#"module.other[0].t.n["k"]"#]);
        assert!(
            String::from_utf8(state.to_text()).unwrap().contains("123456789012345678901234567890")
        );
    }

    #[test]
    fn only_blank_text_is_no_state() {
        assert!(State::parse(b" \n").unwrap().is_none());
        let encrypted = r#"{"serial": 1, "lineage": "l", "encrypted_data": "x"}"#;
        for text in ["Warning: deprecated", &TEXT[..200], encrypted, &TEXT.replace(": 4", ": 5")] {
            assert!(State::parse(text.as_bytes()).is_err(), "{text}");
        }
    }
}
