//! What the helpers in [`testing`](crate::testing) need of synthesis.

use std::panic::Location;

use cdk_project::manifest::{self, JSON_CONFIG};
use cdk_project::ordered::SmallMap;

use super::json::JsonWriter;
use super::program::Program;
use crate::error::{At, Error, Locate, Result};
use crate::model::body::Context;
use crate::model::ids::{ElementId, StackId};
use crate::model::term::{Kind, Node, Term};
use crate::model::tree::{SharedTree, StackData};
use crate::render::{Names, Renderer};
use crate::settings::Settings;

/// The configuration and the annotations of `stack`.
pub(crate) fn stack(
    shared: &SharedTree,
    stack: StackId,
    settings: &Settings,
    at: At,
) -> Result<(Vec<u8>, Vec<manifest::Annotation>)> {
    let name = shared.borrow().stacks[stack].name.to_string();
    let files = super::assemble(shared, settings, at)?
        .stacks
        .into_iter()
        .find(|files| files.entry.name == name);
    Ok(files.map_or_else(
        || (b"{}".into(), Vec::new()),
        |files| (files.config, files.entry.annotations),
    ))
}

/// The address of each element of `stack`.
pub(crate) fn addresses(shared: &SharedTree, stack: StackId) -> SmallMap<ElementId, String> {
    let tree = shared.borrow();
    let program = Program::new(shared, &tree);
    // Members come in the order of their ids, so each is added at the end.
    let mut addresses = SmallMap::default();
    for &element in &program.members[stack] {
        addresses.insert(element, program.address(element).to_owned());
    }
    addresses
}

/// The JSON of `term` as an argument in `stack`, whose elements have these `addresses`.
#[track_caller]
pub(crate) fn value(
    shared: &SharedTree,
    stack: StackId,
    settings: &Settings,
    addresses: &SmallMap<ElementId, String>,
    term: &Term,
) -> Result<serde_json::Value> {
    let tree = shared.borrow();
    let StackData { ref name, is_module, .. } = tree.stacks[stack];
    let entry = super::module::entry(name, is_module, JSON_CONFIG);
    let path_to_project = settings.path_to_project(&entry.working_directory);
    let names = OwnElements { shared, addresses, path_to_project, is_module };
    let mut renderer = Renderer::new(&names);
    let json = JsonWriter::single_value(&renderer.render(term, Context::Template));
    match renderer.problems.pop() {
        Some(problem) => Err(Error::Faults(vec![problem.at(&**name, Location::caller())])),
        None => Ok(serde_json::from_str(&String::from_utf8_lossy(&json))
            .map_err(|cause| cdk_project::Error::invalid(JSON_CONFIG.as_ref(), cause))?),
    }
}

struct OwnElements<'a> {
    shared: &'a SharedTree,
    addresses: &'a SmallMap<ElementId, String>,
    path_to_project: String,
    is_module: bool,
}

impl Names for OwnElements<'_> {
    fn name_of<'n>(&'n self, node: &'n Node) -> Option<&'n str> {
        let Kind::Reference(reference) = &node.kind else { return None };
        self.addresses.get(&reference.id_in(self.shared)?).map(String::as_str)
    }

    fn is_module(&self) -> bool {
        self.is_module
    }

    fn project_path(&self, relative: &str) -> String {
        super::names::in_project(&self.path_to_project, relative)
    }
}
