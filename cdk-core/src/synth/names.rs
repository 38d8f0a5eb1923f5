//! The names by which one stack refers to elements, values of other stacks, shared expressions and
//! files.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::graph::{Foreign, foreign};
use super::program::Program;
use crate::asset_files::data::AssetData;
use crate::model::ids::StackId;
use crate::model::term::{Kind, Node};
use crate::render::Names;

pub(super) struct StackNames<'a> {
    pub program: &'a Program<'a>,
    pub stack: StackId,
    pub foreign: HashMap<Foreign<'a>, String>,
    pub hoisted: HashMap<*const Node, String>,
    pub path_to_project: String,
    pub assets: RefCell<Vec<Rc<AssetData>>>,
}

impl Names for StackNames<'_> {
    fn name_of<'n>(&'n self, node: &'n Node) -> Option<&'n str> {
        if let Kind::Reference(reference) = &node.kind
            && let Some(element) = self.program.resolve(reference)
            && self.program.tree.stack_of(element) == self.stack
        {
            return Some(self.program.address(element));
        }
        let name = match self.foreign.is_empty() {
            true => None,
            false => {
                foreign(self.program, self.stack, node).and_then(|value| self.foreign.get(&value))
            }
        };
        if name.is_none() && !self.hoisted.is_empty() {
            return self.hoisted.get(&std::ptr::from_ref(node)).map(String::as_str);
        }
        name.map(String::as_str)
    }

    fn uses_asset(&self, asset: &Rc<AssetData>) {
        self.assets.borrow_mut().push(asset.clone());
    }

    fn project_path(&self, relative: &str) -> String {
        let stack = &self.program.tree.stacks[self.stack];
        let copy = stack.mirror.copy_of(relative).filter(|_| !stack.is_module);
        copy.unwrap_or_else(|| in_project(&self.path_to_project, relative))
    }

    fn is_module(&self) -> bool {
        self.program.tree.stacks[self.stack].is_module
    }
}

pub(super) fn in_project(path_to_project: &str, relative: &str) -> String {
    match relative.trim_start_matches("./") {
        "" | "." => path_to_project.into(),
        relative => format!("{path_to_project}/{relative}"),
    }
}
