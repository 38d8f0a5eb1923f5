//! The construct tree: what a program has added so far. Nothing is checked until synthesis.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::{Rc, Weak};

use cdk_project::manifest::Level;

use super::body::{Body, Override};
use super::element::ElementData;
use super::former::Former;
use super::ids::{ElementId, Id, IdVec, ScopeId, StackId};
use super::term::Term;
use crate::asset_files::data::AssetData;
use crate::asset_files::mirror::Mirror;
use crate::asset_files::scan::Scanner;
use crate::error::{At, Fault};
use crate::settings::Settings;

pub(crate) type SharedTree = Rc<RefCell<Tree>>;

/// Stacks, scopes and elements refer to each other by their ids in these lists.
#[derive(Default)]
pub(crate) struct Tree {
    pub stacks: IdVec<StackId, StackData>,
    pub scopes: IdVec<ScopeId, ScopeData>,
    pub elements: IdVec<ElementId, ElementData>,
    /// Each scope by its parent and its id. A stack's own scope has no parent.
    children: HashMap<(Option<ScopeId>, Rc<str>), ScopeId>,
    /// Earlier names that were given by construct path.
    pub moves_by_path: Vec<(String, Former, At)>,
    pub annotations: Vec<Annotation>,
    /// Faults that belong to no element.
    pub faults: Vec<Fault>,
    pub scanner: Scanner,
    pub context: serde_json::Map<String, serde_json::Value>,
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
    pub mirror: Mirror,
    /// What the program tells the deployer.
    pub intent: cdk_project::manifest::Intent,
    /// Whether it is exported as a module, and not deployed.
    pub is_module: bool,
    /// The stacks whose secrets its state may hold even if it does not use them.
    pub accepts_secrets_from: Vec<StackId>,
}

/// A backend and its settings.
#[derive(Clone)]
pub(crate) struct BackendData {
    pub kind: String,
    pub body: Body,
    pub at: At,
}

pub(crate) struct ScopeData {
    pub stack: StackId,
    pub parent: Option<ScopeId>,
    pub id: Rc<str>,
    pub depth: u32,
    pub depends_on: Vec<(Dependency, At)>,
    /// The default provider configurations of what is inside.
    pub providers: Vec<(Term, At)>,
    pub former: Vec<(Former, At)>,
}

#[derive(Clone)]
pub(crate) struct Annotation {
    pub stack: StackId,
    pub construct_path: String,
    pub level: Level,
    pub message: String,
    pub at: At,
}

/// An element or a scope, and the tree that it is in. An element's address is looked up when the
/// reference is rendered.
#[derive(Clone)]
pub(crate) struct Reference<I = ElementId> {
    pub tree: Weak<RefCell<Tree>>,
    pub id: I,
}

impl<I: Id> Reference<I> {
    pub fn new(tree: &SharedTree, id: I) -> Self {
        Self { tree: Rc::downgrade(tree), id }
    }

    /// The id, unless the reference belongs to another tree.
    pub fn id_in(&self, tree: &SharedTree) -> Option<I> {
        if std::ptr::eq(self.tree.as_ptr(), Rc::as_ptr(tree)) { Some(self.id) } else { None }
    }
}

/// Something to wait for.
#[derive(Clone)]
pub struct Dependency(pub(crate) Target);

#[derive(Clone)]
pub(crate) enum Target {
    /// The element that this value is, or is a part of. For a literal list, that of each item.
    Value(Term),
    /// Everything in a scope.
    Scope(Reference<ScopeId>),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Phase {
    Aspect,
    Policy,
    Validation,
}

type Run = dyn FnMut(&SharedTree, &[ElementId]);

/// An aspect, a policy or a validation.
#[derive(Clone)]
pub(crate) struct Visitor {
    pub phase: Phase,
    /// `None` is the whole app.
    pub scope: Option<ScopeId>,
    pub selects: fn(&ElementData) -> bool,
    pub run: Rc<RefCell<Run>>,
    /// How many of the tree's elements an aspect has already been offered.
    pub seen: usize,
    pub at: At,
}

/// An id as it stands in a construct path, where `/` separates ids.
pub(crate) fn path_component(id: &str) -> Rc<str> {
    if id.as_bytes().contains(&b'/') || id.as_bytes().contains(&b'\n') {
        id.replace(['/', '\n'], "--").into()
    } else {
        id.into()
    }
}

impl Tree {
    pub fn new(settings: &Settings) -> Self {
        let (project_dir, output_dir) =
            (settings.project.root.clone(), settings.output_dir.clone());
        let scanner = Scanner {
            needs: settings.assets.clone(),
            has_output: settings.writes,
            project_dir,
            output_dir,
            ..Scanner::default()
        };
        Self { scanner, context: settings.project.config.context.clone(), ..Self::default() }
    }

    /// The outermost scope of the stack `name`, which is made if it is not there yet.
    pub fn stack_scope(&mut self, name: &str, at: At) -> ScopeId {
        let scope = self.scope(None, name.into());
        if self.scopes[scope].stack == self.stacks.next_id() {
            self.stacks.push(StackData {
                name: name.into(),
                at,
                backend: None,
                settings: Body::default(),
                overrides: Vec::new(),
                assets: Vec::new(),
                mirror: Mirror::default(),
                is_module: false,
                accepts_secrets_from: Vec::new(),
                intent: Default::default(),
            });
        }
        scope
    }

    /// The scope `id` in `parent`, which is made if it is not there yet.
    pub fn scope(&mut self, parent: Option<ScopeId>, id: Rc<str>) -> ScopeId {
        let Self { scopes, children, stacks, .. } = self;
        *children.entry((parent, id.clone())).or_insert_with(|| {
            let above = parent.map(|parent| &scopes[parent]);
            let (stack, depth) =
                above.map_or((stacks.next_id(), 0), |above| (above.stack, above.depth + 1));
            let (depends_on, providers, former) = Default::default();
            scopes.push(ScopeData { stack, parent, id, depth, depends_on, providers, former })
        })
    }

    /// `scope` and the scopes around it, innermost first, with their ids.
    pub fn ancestors(&self, scope: ScopeId) -> impl Iterator<Item = (ScopeId, &ScopeData)> {
        std::iter::successors(Some(scope), |scope| self.scopes[*scope].parent)
            .map(|scope| (scope, &self.scopes[scope]))
    }

    /// The path from the stack's name down to `scope`, with spare capacity for one more step.
    pub fn scope_steps(&self, scope: ScopeId) -> Vec<&str> {
        let mut data = &self.scopes[scope];
        let mut ids = Vec::with_capacity(data.depth as usize + 2);
        ids.push(&*data.id);
        while let Some(parent) = data.parent {
            data = &self.scopes[parent];
            ids.push(&data.id);
        }
        ids.reverse();
        ids
    }

    pub fn scope_path(&self, scope: ScopeId) -> String {
        self.scope_steps(scope).join("/")
    }

    #[inline(always)]
    pub fn element(&self, element: ElementId) -> &ElementData {
        &self.elements[element]
    }

    /// The path from the stack's name down to `element`.
    pub fn element_steps(&self, element: ElementId) -> Vec<&str> {
        let data = self.element(element);
        let mut ids = self.scope_steps(data.scope);
        ids.push(&data.id);
        ids
    }

    pub fn element_path(&self, element: ElementId) -> String {
        self.element_steps(element).join("/")
    }

    pub fn annotate_element(&mut self, element: ElementId, level: Level, message: String, at: At) {
        let (stack, construct_path) = (self.stack_of(element), self.element_path(element));
        self.annotations.push(Annotation { stack, construct_path, level, message, at });
    }

    pub fn stack_of(&self, element: ElementId) -> StackId {
        self.scopes[self.element(element).scope].stack
    }
}
