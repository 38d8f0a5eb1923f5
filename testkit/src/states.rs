//! What deployed stacks hold, by construct path.

use std::collections::BTreeMap;
use std::ops::Index;
use std::path::Path;

use cdk_project::SourceMap;
use serde_json::Value;

/// The managed resources of some states, by construct path. Indexing gives the attributes of one.
#[derive(Debug, Default)]
pub struct Resources(BTreeMap<String, Resource>);

/// A resource in a state.
#[derive(Debug)]
pub struct Resource {
    /// Its address in its stack.
    pub address: String,
    /// The attributes of its one instance.
    pub attributes: Value,
}

impl Resources {
    /// Adds the resources in `state`, which belongs to the stack that was written to `folder`.
    #[track_caller]
    pub fn add(&mut self, folder: &Path, state: &Value) {
        let sources = SourceMap::read(folder).expect("the stack has a source map");
        let paths =
            BTreeMap::from_iter(sources.origins().map(|one| (one.address, one.construct_path)));
        let resources = state["resources"].as_array().expect("a state");
        for resource in resources.iter().filter(|resource| resource["mode"] == "managed") {
            let address = ["type", "name"].map(|part| resource[part].as_str().unwrap()).join(".");
            let attributes = resource["instances"][0]["attributes"].clone();
            self.0.insert(paths[address.as_str()].to_string(), Resource { address, attributes });
        }
    }

    /// Each resource with its construct path.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Resource)> {
        self.0.iter().map(|(path, resource)| (path.as_str(), resource))
    }

    /// An attribute that is a string.
    #[track_caller]
    pub fn text(&self, path: &str, attribute: &str) -> &str {
        self[path][attribute].as_str().unwrap_or_else(|| panic!("{path} has no {attribute}"))
    }

    /// An attribute that holds JSON.
    #[track_caller]
    pub fn json(&self, path: &str, attribute: &str) -> Value {
        self.text(path, attribute).parse().expect("the attribute holds JSON")
    }
}

impl Index<&str> for Resources {
    type Output = Value;

    #[track_caller]
    fn index(&self, path: &str) -> &Value {
        let known = || Vec::from_iter(self.0.keys());
        &self.0.get(path).unwrap_or_else(|| panic!("no {path} in {:#?}", known())).attributes
    }
}
