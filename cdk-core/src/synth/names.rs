//! What one stack calls the elements, foreign values, shared expressions and files that it refers
//! to.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use super::graph::{Foreign, foreign};
use super::program::Program;
use crate::asset::AssetData;
use crate::expr::render::Names;
use crate::expr::term::{Kind, Node};

pub(super) struct StackNames<'a> {
    pub program: &'a Program<'a>,
    pub stack: u32,
    pub foreign: BTreeMap<Foreign<'a>, String>,
    pub hoisted: HashMap<*const Node, String>,
    pub way_to_project: String,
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
        let stack = &self.program.tree.stacks[self.stack as usize];
        let copy = stack.mirror.copy_of(relative).filter(|_| !stack.is_module);
        copy.unwrap_or_else(|| in_project(&self.way_to_project, relative))
    }

    fn is_module(&self) -> bool {
        self.program.tree.stacks[self.stack as usize].is_module
    }
}

pub(super) fn in_project(way_to_project: &str, relative: &str) -> String {
    match relative.trim_start_matches("./") {
        "" | "." => way_to_project.into(),
        relative => format!("{way_to_project}/{relative}"),
    }
}
