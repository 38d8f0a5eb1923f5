//! Runs the visitors of a tree. The tree is never borrowed while one runs, since it may change
//! anything.

use std::collections::HashMap;
use std::rc::Rc;

use cdk_project::Problem;

use crate::error::{At, Locate};
use crate::model::ids::{ElementId, Id, IdVec, ScopeId};
use crate::model::tree::{Phase, SharedTree, Tree, Visitor};

/// An aspect may add an element or an aspect, whose visit adds another, and so on. This is the
/// greatest length of such a chain.
const MAX_GENERATIONS: u32 = 16;

/// Applies the aspects, then runs `synthesize` with the findings of policies and validations in the
/// tree. Those are taken out afterwards, since the next synthesis finds its own.
pub(crate) fn with_visitors<R>(shared: &SharedTree, synthesize: impl FnOnce() -> R) -> R {
    if shared.borrow().visitors.is_empty() {
        return synthesize();
    }
    if let Err((element, at)) = apply_aspects(shared) {
        let problem = Problem::new(
            format!(
                "this aspect keeps adding more for aspects to visit, past the limit of \
                 {MAX_GENERATIONS} rounds"
            ),
            "make it skip the elements that it adds itself",
        );
        let tree = &mut *shared.borrow_mut();
        tree.faults.push(
            problem.at(element.map(|element| tree.element_path(element)).unwrap_or_default(), at),
        );
        tree.visitors.clear();
    }
    let (annotations, faults) = (shared.borrow().annotations.len(), shared.borrow().faults.len());
    run_checks(shared);
    let result = synthesize();
    let tree = &mut *shared.borrow_mut();
    tree.annotations.truncate(annotations);
    tree.faults.truncate(faults);
    result
}

/// Fails with the element and the aspect at which the tree would not stop growing.
fn apply_aspects(shared: &SharedTree) -> Result<(), (Option<ElementId>, At)> {
    let count = || shared.borrow().elements.len();
    for round in 0.. {
        // An aspect that another adds waits for the next round.
        let known = shared.borrow().visitors.len();
        let mut aspects = Visitors::of(&shared.borrow(), |visitor| visitor.phase == Phase::Aspect);
        let Some(furthest_behind) = aspects
            .all
            .iter()
            .filter(|aspect| aspect.seen < count())
            .min_by_key(|aspect| aspect.seen)
        else {
            break;
        };
        if round == MAX_GENERATIONS {
            return Err((None, furthest_behind.at));
        }
        // Depth first, so that an aspect that feeds on what it adds is stopped before the tree has
        // multiplied.
        let mut pending: Vec<(usize, u32)> =
            (furthest_behind.seen..count()).rev().map(|element| (element, 0)).collect();
        while let Some((index, generation)) = pending.pop() {
            let element = ElementId::new(index);
            let chain = aspects.around(&shared.borrow(), element);
            for aspect in chain.iter().map(|index| &aspects.all[*index]) {
                let before = count();
                if index >= aspect.seen && (aspect.selects)(shared.borrow().element(element)) {
                    aspect.visit(shared, &[element]);
                }
                if count() > before && generation == MAX_GENERATIONS {
                    return Err((Some(element), aspect.at));
                }
                pending.extend((before..count()).rev().map(|added| (added, generation + 1)));
            }
        }
        let seen = count();
        shared.borrow_mut().visitors.iter_mut().take(known).for_each(|visitor| visitor.seen = seen);
    }
    Ok(())
}

fn run_checks(shared: &SharedTree) {
    let mut checks = Visitors::of(&shared.borrow(), |visitor| visitor.phase != Phase::Aspect);
    let mut selected = vec![Vec::new(); checks.all.len()];
    let tree = shared.borrow();
    for (element, data) in tree.elements.entries() {
        let chain = checks.around(&tree, element);
        chain
            .iter()
            .filter(|index| (checks.all[**index].selects)(data))
            .for_each(|index| selected[*index].push(element));
    }
    drop(tree);
    checks.all.iter().zip(selected).for_each(|(check, elements)| check.visit(shared, &elements));
}

impl Visitor {
    fn visit(&self, shared: &SharedTree, elements: &[ElementId]) {
        // It is already running only if it has called `synth` itself.
        if let Ok(mut run) = self.run.try_borrow_mut() {
            run(shared, elements);
        }
    }
}

/// Some visitors, indexed so that an element's are found without walking up the tree.
struct Visitors {
    all: Vec<Visitor>,
    by_scope: HashMap<Option<ScopeId>, Vec<usize>>,
    of_app: Rc<[usize]>,
    /// For each scope so far, the visitors that reach into it, innermost first.
    chains: IdVec<ScopeId, Rc<[usize]>>,
}

impl Visitors {
    fn of(tree: &Tree, wanted: impl Fn(&Visitor) -> bool) -> Self {
        let all: Vec<Visitor> =
            tree.visitors.iter().filter(|visitor| wanted(visitor)).cloned().collect();
        let mut by_scope: HashMap<_, Vec<usize>> = HashMap::new();
        all.iter()
            .enumerate()
            .for_each(|(index, visitor)| by_scope.entry(visitor.scope).or_default().push(index));
        Self {
            all,
            of_app: by_scope.remove(&None).unwrap_or_default().into(),
            by_scope,
            chains: IdVec::default(),
        }
    }

    fn around(&mut self, tree: &Tree, element: ElementId) -> Rc<[usize]> {
        // A scope always comes after its parent.
        for scope in &(*tree.scopes)[self.chains.len()..] {
            let outer = scope.parent.map_or(&self.of_app, |parent| &self.chains[parent]);
            let own = self.by_scope.remove(&Some(self.chains.next_id()));
            self.chains
                .push(own.map_or_else(|| outer.clone(), |own| [&own[..], outer].concat().into()));
        }
        self.chains[tree.element(element).scope].clone()
    }
}
