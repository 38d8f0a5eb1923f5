//! `depends_on`, resolved to elements of the same stack and to other stacks.

use std::collections::HashMap;

use cdk_project::Problem;
use cdk_project::ordered::{self, SmallMap};

use super::program::Program;
use crate::error::At;
use crate::model::element::ElementKind;
use crate::model::ids::{ElementId, IdVec, ScopeId, StackId};
use crate::model::term::Kind;
use crate::model::tree::{Dependency, Target};

/// Why one stack must wait for another: a construct in the first, and the call that links them.
pub(super) type Reason = (String, At);

/// For each stack, the stacks that it waits for.
pub(super) type StackDependencies = IdVec<StackId, SmallMap<StackId, Reason>>;

pub(super) struct Ordering {
    /// What each element waits for, sorted by address. Most wait for nothing, and are not here.
    elements: HashMap<ElementId, Vec<ElementId>>,
    pub stacks: StackDependencies,
}

impl Ordering {
    pub fn resolve(program: &Program<'_>) -> Self {
        let tree = program.tree;
        let mut resolver = Resolver { program, contents: None, stacks: tree.stacks.defaults() };
        // A scope comes after its parent, so one pass hands each scope's dependencies down.
        let mut inherited = IdVec::<ScopeId, Vec<ElementId>>::default();
        for (index, scope) in tree.scopes.entries() {
            let mut targets =
                scope.parent.map(|parent| inherited[parent].clone()).unwrap_or_default();
            resolver.add(&scope.depends_on, scope.stack, &|| tree.scope_path(index), &mut targets);
            inherited.push(targets);
        }

        let mut elements = HashMap::new();
        for (element, data) in tree.elements.entries() {
            let mut targets =
                if data.kind.is_ordered() { inherited[data.scope].clone() } else { Vec::new() };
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
                ordered::sort_by(&mut targets, |a, b| program.address(*a).cmp(program.address(*b)));
                targets.dedup();
                elements.insert(element, targets);
            }
        }
        Self { elements, stacks: resolver.stacks }
    }

    pub fn of(&self, element: ElementId) -> &[ElementId] {
        if self.elements.is_empty() {
            &[]
        } else {
            self.elements.get(&element).map_or(&[], Vec::as_slice)
        }
    }
}

/// The elements and the scopes that are directly in a scope.
type Contents = (Vec<ElementId>, Vec<ScopeId>);

struct Resolver<'a> {
    program: &'a Program<'a>,
    /// Made on first use, since most programs never need it.
    contents: Option<IdVec<ScopeId, Contents>>,
    stacks: StackDependencies,
}

impl Resolver<'_> {
    fn add(
        &mut self,
        dependencies: &[(Dependency, At)],
        stack: StackId,
        path: &dyn Fn() -> String,
        targets: &mut Vec<ElementId>,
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
            let can_be_waited_for = |element: &ElementId| {
                !matches!(tree.element(*element).kind, ElementKind::Provider | ElementKind::Action)
            };
            let (scope, element) = match target {
                Target::Scope(scope) => (program.resolve(scope), None),
                Target::Value(term) => (None, program.element_of(term).filter(can_be_waited_for)),
            };
            let of_scope = scope.map(|scope| tree.scopes[scope].stack);
            match of_scope.or(element.map(|element| tree.stack_of(element))) {
                None => {
                    let cause = "`depends_on` was given something that Terraform cannot wait for";
                    let fix = "pass a resource, a data source, a module, a variable, a local or a \
                               scope of this app";
                    program.report_at(path(), at, Problem::new(cause, fix));
                }
                Some(other) if other != stack => {
                    self.stacks[stack].get_or_insert_with(other, || (path(), at));
                }
                Some(_) => {
                    targets.extend(element);
                    scope.into_iter().for_each(|scope| self.add_contents(scope, targets));
                }
            }
        }
    }

    fn add_contents(&mut self, scope: ScopeId, targets: &mut Vec<ElementId>) {
        let tree = self.program.tree;
        let contents = self.contents.get_or_insert_with(|| {
            let mut contents = tree.scopes.defaults::<Contents>();
            for (element, data) in tree.elements.entries() {
                if data.kind.is_ordered()
                    && data.body.meta().is_none_or(|meta| meta.check.is_none())
                {
                    contents[data.scope].0.push(element);
                }
            }
            for (child, data) in tree.scopes.entries() {
                data.parent.iter().for_each(|parent| contents[*parent].1.push(child));
            }
            contents
        });
        let mut pending = vec![scope];
        while let Some(scope) = pending.pop() {
            let (elements, scopes) = &contents[scope];
            targets.extend(elements);
            pending.extend(scopes);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::prelude::*;
    use crate::testing::support::assert_mentions;

    #[test]
    fn depends_on_takes_lists() {
        let stack = crate::testing::stack();
        let pair = Vec::from(["a", "b"].map(|id| TerraformData::builder().add_to(&stack, id)));
        let third = TerraformData::builder().add_to(&stack, "c");
        TerraformData::builder()
            .depends_on(&pair)
            .depends_on(&[&third, &pair[0]])
            .add_to(&stack, "all");
        TerraformData::builder().depends_on(&Vec::<TerraformData>::new()).add_to(&stack, "none");
        let config = crate::testing::synth(&stack);
        config.at("all").assert_matches(
            object!({ "depends_on": ["terraform_data.a", "terraform_data.b", "terraform_data.c"] }),
        );
        config.at("none").assert_matches(object!({ "depends_on": null }));

        TerraformData::builder().depends_on(&["a"]).add_to(&stack, "text");
        assert_mentions(
            &crate::testing::try_synth(&stack).unwrap_err().to_string(),
            &["cannot wait for"],
        );
    }
}
