//! The parts of a stack's configuration that running it depends on.

use std::collections::HashSet;
use std::path::Path;

use cdk_project::cross_stack::import_name;
use cdk_project::files;
use serde_json::Value;

use crate::Result;

/// A configuration, in the shape of Terraform's JSON syntax.
#[derive(Debug)]
pub struct Config {
    pub text: String,
    pub tree: Value,
}

/// Parses the text of the file at `path`, which is JSON or HCL as its name says.
pub fn parse(path: &Path, text: &str) -> Result<Value> {
    let tree = match path.extension() {
        Some(extension) if extension == "json" => {
            serde_json::from_str(text).map_err(|cause| cause.to_string())
        }
        _ => hcl::from_str(text).map_err(|cause| match cause {
            // The parser's own text quotes the line, which may hold a secret.
            hcl::Error::Parse(cause) => {
                format!("line {}: {}", cause.location().line(), cause.message())
            }
            cause => cause.to_string(),
        }),
    };
    Ok(tree.map_err(|cause| cdk_project::Error::invalid(path, cause))?)
}

/// The entries of an object, or of a list of objects, which the JSON syntax allows in its place.
pub fn entries(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let objects = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    objects.iter().filter_map(Value::as_object).flatten().map(|(key, value)| (key.as_str(), value))
}

impl Config {
    pub fn read(path: &Path) -> Result<Self> {
        let text = files::read_text(path, 1024)?;
        let mut tree = parse(path, &text)?;
        // HCL has no place for the metadata, which is in a file beside it.
        if tree["//"].is_null()
            && let Ok(Value::Object(metadata)) =
                files::read_json(&path.with_file_name("metadata.json"), 1024)
            && let Some(sections) = tree.as_object_mut()
        {
            sections.extend(metadata.into_iter().filter(|(key, _)| key == "//"));
        }
        Ok(Self { tree, text })
    }

    /// An entry of the `terraform` block.
    pub fn setting(&self, name: &str) -> &Value {
        entries(&self.tree["terraform"])
            .find(|(key, _)| *key == name)
            .map_or(&Value::Null, |(_, value)| value)
    }

    /// The backend's type and settings.
    pub fn backend(&self) -> (&str, &Value) {
        match self.setting("cloud") {
            Value::Null => {
                entries(self.setting("backend")).next().unwrap_or(("local", &Value::Null))
            }
            cloud => ("cloud", cloud),
        }
    }

    pub fn variables(&self) -> impl Iterator<Item = (&str, &Value)> {
        entries(&self.tree["variable"])
    }

    /// The address and body of each resource, data source and module.
    pub fn elements(&self) -> impl Iterator<Item = (String, &Value)> {
        let sections = [("resource", ""), ("data", "data."), ("ephemeral", "ephemeral.")];
        let resources = sections.into_iter().flat_map(|(section, prefix)| {
            entries(&self.tree[section]).flat_map(move |(kind, blocks)| {
                entries(blocks).map(move |(name, body)| (format!("{prefix}{kind}.{name}"), body))
            })
        });
        resources.chain(
            entries(&self.tree["module"]).map(|(name, body)| (format!("module.{name}"), body)),
        )
    }

    /// Those of `stacks` whose outputs this one reads.
    pub fn producers<'a>(&self, stacks: &'a [String]) -> impl Iterator<Item = &'a String> {
        let states = entries(&self.tree["data"]["terraform_remote_state"]);
        let imports: HashSet<_> = states.map(|(name, _)| name).collect();
        stacks.iter().filter(move |stack| imports.contains(&*import_name(stack)))
    }
}
