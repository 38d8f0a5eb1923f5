//! What the helpers in [`testing`](crate::testing) need of synthesis.

use std::collections::BTreeMap;
use std::panic::Location;
use std::rc::Rc;

use cdk_project::manifest::{self, JSON_CONFIG};

use super::json::JsonWriter;
use super::program::Program;
use crate::error::{At, Error, Result};
use crate::expr::Term;
use crate::expr::render::{Context, Names, Renderer};
use crate::expr::term::{Kind, Node};
use crate::settings::Settings;
use crate::tree::Stack;

/// The configuration and the annotations of `stack`.
pub(crate) fn stack(
    stack: &Stack,
    settings: &Settings,
    at: At,
) -> Result<(Vec<u8>, Vec<manifest::Annotation>)> {
    let name = stack.name();
    let files = super::assemble(&stack.tree, settings, at)?
        .stacks
        .into_iter()
        .find(|files| files.entry.name == name);
    Ok(files.map_or_else(
        || (b"{}".into(), Vec::new()),
        |files| (files.config, files.entry.annotations),
    ))
}

/// The address of each element of `stack`.
pub(crate) fn addresses(stack: &Stack) -> BTreeMap<u32, String> {
    let tree = stack.tree.borrow();
    let program = Program::new(&stack.tree, &tree);
    let members = &program.members[stack.stack_index() as usize];
    members.iter().map(|element| (*element, program.address(*element).to_owned())).collect()
}

/// The JSON of `term` as an argument in `stack`, whose elements have these `addresses`.
#[track_caller]
pub(crate) fn value(
    stack: &Stack,
    settings: &Settings,
    addresses: &BTreeMap<u32, String>,
    term: &Term,
) -> Result<serde_json::Value> {
    let is_module = stack.tree.borrow().stacks[stack.stack_index() as usize].is_module;
    let entry = super::module::entry(&stack.name(), is_module, JSON_CONFIG);
    let way_to_project = settings.way_to_project(&entry.working_directory);
    let names = OwnElements { stack, addresses, way_to_project, is_module };
    let mut renderer = Renderer::new(&names);
    let json = JsonWriter::lone_value(&renderer.render(term, Context::Template));
    match renderer.problems.pop() {
        Some(problem) => Err(Error::Faults(vec![problem.at(stack.name(), Location::caller())])),
        None => Ok(serde_json::from_slice(&json)
            .map_err(|cause| cdk_project::Error::invalid(JSON_CONFIG.as_ref(), cause))?),
    }
}

struct OwnElements<'a> {
    stack: &'a Stack,
    addresses: &'a BTreeMap<u32, String>,
    way_to_project: String,
    is_module: bool,
}

impl Names for OwnElements<'_> {
    fn name_of<'n>(&'n self, node: &'n Node) -> Option<&'n str> {
        let Kind::Reference(reference) = &node.kind else { return None };
        let is_same_app = reference.tree.as_ptr() == Rc::as_ptr(&self.stack.tree);
        self.addresses.get(&reference.element).filter(|_| is_same_app).map(String::as_str)
    }

    fn is_module(&self) -> bool {
        self.is_module
    }

    fn project_path(&self, relative: &str) -> String {
        super::names::in_project(&self.way_to_project, relative)
    }
}
