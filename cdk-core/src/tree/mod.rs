//! The construct tree: what a program has added so far. Nothing is checked until synthesis.

mod app;
pub(crate) mod element;
mod former;
mod handle;
mod scope;
mod stack;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::{Rc, Weak};

pub use app::App;
use cdk_project::manifest::Level;
pub use element::Element;
use element::ElementData;
pub use former::{Construct, Former};
pub(crate) use former::{FormerName, parse_address};
pub(crate) use handle::Target;
pub use handle::{Dependable, Dependency, Handle};
pub use scope::Scope;
pub use stack::Stack;

use crate::aspect::run::Visitor;
use crate::asset::AssetData;
use crate::backend::BackendData;
use crate::builder::body::{Body, Override};
use crate::error::{At, Fault};
use crate::expr::Term;
use crate::settings::Surroundings;

pub(crate) type SharedTree = Rc<RefCell<Tree>>;

/// Stacks, scopes and elements refer to each other by their index in these lists.
#[derive(Default)]
pub(crate) struct Tree {
    pub stacks: Vec<StackData>,
    pub scopes: Vec<ScopeData>,
    pub elements: Vec<ElementData>,
    /// Each scope by its parent and its id. A stack's own scope has no parent.
    children: HashMap<(Option<u32>, Rc<str>), u32>,
    /// Earlier names that were given by construct path.
    pub moves_by_path: Vec<(String, Former, At)>,
    pub annotations: Vec<Annotation>,
    /// Mistakes that have no element to wait in.
    pub faults: Vec<Fault>,
    pub surroundings: Surroundings,
    /// Aspects, policies and validations.
    pub visitors: Vec<Visitor>,
}

pub(crate) struct StackData {
    pub name: Rc<str>,
    pub at: At,
    pub backend: Option<BackendData>,
    /// The `terraform` block, without its backend and providers.
    pub settings: Body,
    pub overrides: Vec<Override>,
    pub assets: Vec<Rc<AssetData>>,
    pub mirror: crate::asset::mirror::Mirror,
    /// What the program tells the deployer.
    pub intent: cdk_project::manifest::Intent,
    /// Whether it is exported as a module, and not deployed.
    pub is_module: bool,
    /// The stacks whose secrets its state may hold even if it does not use them.
    pub accepts_secrets_from: Vec<u32>,
}

pub(crate) struct ScopeData {
    pub stack: u32,
    pub parent: Option<u32>,
    pub id: Rc<str>,
    pub depth: u32,
    pub depends_on: Vec<(Dependency, At)>,
    /// The default provider configurations of what is inside.
    pub providers: Vec<(Term, At)>,
    pub former: Vec<(Former, At)>,
}

#[derive(Clone)]
pub(crate) struct Annotation {
    pub stack: u32,
    pub construct_path: String,
    pub level: Level,
    pub message: String,
    pub at: At,
}

/// An element, as an expression sees it. Its address is looked up when it is rendered.
#[derive(Clone)]
pub(crate) struct Reference {
    pub tree: Weak<RefCell<Tree>>,
    pub element: u32,
}

/// An id as it stands in a construct path, where `/` separates ids.
pub(crate) fn path_component(id: &str) -> Rc<str> {
    if id.bytes().any(|byte| byte == b'/' || byte == b'\n') {
        id.replace(['/', '\n'], "--").into()
    } else {
        id.into()
    }
}

impl Tree {
    /// The scope `id` in `parent`, which is made if it is not there yet.
    fn scope(&mut self, parent: Option<u32>, id: Rc<str>) -> u32 {
        let Self { scopes, children, stacks, .. } = self;
        *children.entry((parent, id.clone())).or_insert_with(|| {
            let above = parent.map(|parent| &scopes[parent as usize]);
            let (stack, depth) =
                above.map_or((stacks.len() as u32, 0), |above| (above.stack, above.depth + 1));
            let (depends_on, providers, former) = Default::default();
            scopes.push(ScopeData { stack, parent, id, depth, depends_on, providers, former });
            scopes.len() as u32 - 1
        })
    }

    /// `scope` and the scopes around it, innermost first, with their indexes.
    pub fn ancestors(&self, scope: u32) -> impl Iterator<Item = (u32, &ScopeData)> {
        std::iter::successors(Some(scope), |scope| self.scopes[*scope as usize].parent)
            .map(|scope| (scope, &self.scopes[scope as usize]))
    }

    /// The ids from the stack's name down to `scope`, with room for one more.
    pub fn scope_ids(&self, scope: u32) -> Vec<&str> {
        let mut data = &self.scopes[scope as usize];
        let mut ids = Vec::with_capacity(data.depth as usize + 2);
        ids.push(&*data.id);
        while let Some(parent) = data.parent {
            data = &self.scopes[parent as usize];
            ids.push(&data.id);
        }
        ids.reverse();
        ids
    }

    pub fn scope_path(&self, scope: u32) -> String {
        self.scope_ids(scope).join("/")
    }

    pub fn element(&self, element: u32) -> &ElementData {
        &self.elements[element as usize]
    }

    /// The ids from the stack's name down to `element`.
    pub fn element_ids(&self, element: u32) -> Vec<&str> {
        let data = self.element(element);
        let mut ids = self.scope_ids(data.scope);
        ids.push(&data.id);
        ids
    }

    pub fn element_path(&self, element: u32) -> String {
        self.element_ids(element).join("/")
    }

    pub fn annotate_element(&mut self, element: u32, level: Level, message: String, at: At) {
        let (stack, construct_path) = (self.stack_of(element), self.element_path(element));
        self.annotations.push(Annotation { stack, construct_path, level, message, at });
    }

    pub fn stack_of(&self, element: u32) -> u32 {
        self.scopes[self.element(element).scope as usize].stack
    }
}
