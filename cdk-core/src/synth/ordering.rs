//! `depends_on`, resolved to elements of the same stack and to other stacks.

use std::collections::{BTreeMap, HashMap};

use super::program::Program;
use crate::error::{At, Problem};
use crate::expr::term::Kind;
use crate::tree::element::ElementKind;
use crate::tree::{Dependency, Target};

/// Why one stack must wait for another: a construct in the first, and the call that links them.
pub(super) type Reason = (String, At);

pub(super) struct Ordering {
    /// What each element waits for, sorted by address. Most wait for nothing, and are not here.
    elements: HashMap<u32, Vec<u32>>,
    /// For each stack, the stacks that it waits for.
    pub stacks: Vec<BTreeMap<u32, Reason>>,
}

impl Ordering {
    pub fn resolve(program: &Program<'_>) -> Self {
        let tree = program.tree;
        let mut resolver =
            Resolver { program, contents: None, stacks: vec![BTreeMap::new(); tree.stacks.len()] };
        // A scope comes after its parent, so one pass hands each scope's dependencies down.
        let mut inherited: Vec<Vec<u32>> = Vec::with_capacity(tree.scopes.len());
        for (index, scope) in (0..).zip(&tree.scopes) {
            let mut targets =
                scope.parent.map(|parent| inherited[parent as usize].clone()).unwrap_or_default();
            resolver.add(&scope.depends_on, scope.stack, &|| tree.scope_path(index), &mut targets);
            inherited.push(targets);
        }

        let mut elements = HashMap::new();
        for (element, data) in (0..).zip(&tree.elements) {
            let mut targets = if data.kind.is_ordered() {
                inherited[data.scope as usize].clone()
            } else {
                Vec::new()
            };
            if let Some(meta) = data.body.meta() {
                resolver.add(
                    &meta.depends_on,
                    tree.stack_of(element),
                    &|| tree.element_path(element),
                    &mut targets,
                );
            }
            if !targets.is_empty() {
                targets.retain(|target| *target != element);
                targets.sort_by_key(|target| program.address(*target));
                targets.dedup();
                elements.insert(element, targets);
            }
        }
        Self { elements, stacks: resolver.stacks }
    }

    pub fn of(&self, element: u32) -> &[u32] {
        if self.elements.is_empty() {
            &[]
        } else {
            self.elements.get(&element).map_or(&[], Vec::as_slice)
        }
    }
}

struct Resolver<'a> {
    program: &'a Program<'a>,
    /// Each scope's own elements and scopes. Most programs never need it.
    contents: Option<Vec<(Vec<u32>, Vec<u32>)>>,
    stacks: Vec<BTreeMap<u32, Reason>>,
}

impl Resolver<'_> {
    fn add(
        &mut self,
        dependencies: &[(Dependency, At)],
        stack: u32,
        path: &dyn Fn() -> String,
        targets: &mut Vec<u32>,
    ) {
        let (program, tree) = (self.program, self.program.tree);
        for (Dependency(target), at) in dependencies {
            if let Target::Value(term) = target
                && let Some(Kind::List(items)) = term.kind()
            {
                let each = Vec::from_iter(
                    items.iter().map(|item| (Dependency(Target::Value(item.clone())), *at)),
                );
                self.add(&each, stack, path, targets);
                continue;
            }
            let resolved = match target {
                Target::Scope(scope) => {
                    program.resolve(scope).map(|scope| (scope, tree.scopes[scope as usize].stack))
                }
                Target::Value(term) => program
                    .element_of(term)
                    .filter(|element| {
                        !matches!(
                            tree.element(*element).kind,
                            ElementKind::Provider | ElementKind::Action
                        )
                    })
                    .map(|element| (element, tree.stack_of(element))),
            };
            match (resolved, target) {
                (None, _) => {
                    let cause = "`depends_on` was given something that Terraform cannot wait for";
                    let fix = "pass a resource, a data source, a module, a variable, a local or a scope of this app";
                    program.report_at(path(), at, Problem::new(cause, fix));
                }
                (Some((_, other)), _) if other != stack => {
                    self.stacks[stack as usize].entry(other).or_insert_with(|| (path(), at));
                }
                (Some((element, _)), Target::Value(_)) => targets.push(element),
                (Some((scope, _)), Target::Scope(_)) => self.add_contents(scope, targets),
            }
        }
    }

    fn add_contents(&mut self, scope: u32, targets: &mut Vec<u32>) {
        let tree = self.program.tree;
        let contents = self.contents.get_or_insert_with(|| {
            let mut contents = vec![(Vec::new(), Vec::new()); tree.scopes.len()];
            for (element, data) in (0..).zip(&tree.elements) {
                if data.kind.is_ordered()
                    && data.body.meta().is_none_or(|meta| meta.check.is_none())
                {
                    contents[data.scope as usize].0.push(element);
                }
            }
            for (child, data) in (0..).zip(&tree.scopes) {
                data.parent.iter().for_each(|parent| contents[*parent as usize].1.push(child));
            }
            contents
        });
        let mut pending = vec![scope];
        while let Some(scope) = pending.pop() {
            let (elements, scopes) = &contents[scope as usize];
            targets.extend(elements);
            pending.extend(scopes);
        }
    }
}
