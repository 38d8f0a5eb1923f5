//! The parts of a stack's configuration that running it depends on.

use std::collections::HashSet;
use std::path::Path;

use cdk_project::cross_stack::import_name;
use cdk_project::files;
use cdk_project::json::entries;
use cdk_project::manifest::METADATA;
use serde_json::Value;

use crate::Result;

/// A configuration, in the shape of Terraform's JSON syntax.
#[derive(Debug)]
pub struct Config {
    pub text: String,
    pub tree: Value,
}

impl Config {
    pub fn read(path: &Path) -> Result<Self> {
        let text = files::read_text(path, 1024)?;
        let mut tree = cdk_hcl::to_json::configuration(path, &text)?;
        // HCL has no place for the metadata, which is in a file beside it.
        if tree["//"].is_null()
            && let Ok(Value::Object(metadata)) =
                files::read_json(&path.with_file_name(METADATA), 1024)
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

    /// Whether it reads the outputs of the stack `producer`.
    pub fn reads_stack(&self, producer: &str) -> bool {
        !self.tree["data"]["terraform_remote_state"][import_name(producer)].is_null()
    }

    /// Whether it reads the output `export` of the stack `producer`.
    pub fn reads_export(&self, producer: &str, export: &str) -> bool {
        let reference = format!("{}.outputs.{export}", import_name(producer));
        let goes_on = |next: char| next.is_alphanumeric() || "_-".contains(next);
        let mut ends =
            self.text.match_indices(&reference).map(|(start, _)| start + reference.len());
        ends.any(|end| !self.text[end..].starts_with(goes_on))
    }

    /// The address in `field` of each top-level block of a kind, such as the `from` of each
    /// `removed`.
    pub fn addresses_in(&self, keyword: &str, field: &str) -> HashSet<&str> {
        let addresses = entries(&self.tree[keyword]).filter(|(name, _)| *name == field);
        let texts = addresses.filter_map(|(_, address)| address.as_str());
        // CDKTF writes them as templates.
        texts
            .map(|text| {
                text.strip_prefix("${").and_then(|rest| rest.strip_suffix('}')).unwrap_or(text)
            })
            .collect()
    }
}
