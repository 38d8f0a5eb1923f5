//! What refers to what: one walk over every expression, which visits a shared one only once.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use cdk_project::Problem;
use cdk_project::ordered::SmallMap;

use super::cycles::{depth_first, describe_cycle};
use super::features::Feature;
use super::ordering::Ordering;
use super::program::Program;
use super::providers::Providers;
use crate::error::At;
use crate::model::body::{Body, Content, Context};
use crate::model::element::ElementKind;
use crate::model::ids::{ElementId, Id, IdVec, StackId, id_types};
use crate::model::nested::Origin;
use crate::model::term::{Kind, Node, Term};
use crate::schema::ProviderSchema;

/// Below this weight, walking a shared expression again is cheaper than remembering it.
pub(super) const MIN_WEIGHT_TO_CACHE: u32 = 128;

/// How Terraform evaluates a part of an expression, which decides whether a local can hold it.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
pub(super) enum Evaluation {
    /// Terraform always evaluates it.
    Certain,
    /// Terraform may skip it, so in a local it might fail where here it does not.
    Guarded,
    /// No local can be used here.
    Pinned,
}

id_types! {
    /// A vertex. The elements come first, in their own order, and then the shared expressions.
    VertexId;
}

impl VertexId {
    #[inline(always)]
    pub fn of(element: ElementId) -> Self {
        Self::new(element.index())
    }
}

/// An element or a shared expression.
#[derive(Default)]
pub(super) struct Vertex {
    pub edges: Vec<(VertexId, Evaluation)>,
    /// The weight of its text, without the shared expressions in it.
    pub weight: u64,
}

/// An expression that the program holds more than once.
pub(super) struct Shared {
    pub vertex: VertexId,
    pub term: Term,
    /// The first element that uses it, and where.
    pub user: (ElementId, At),
}

/// An element of another stack, or one attribute of it.
pub(super) type Foreign<'a> = (ElementId, Option<&'a str>);

/// What one stack needs of other stacks, of providers and of the engine.
#[derive(Default)]
pub(super) struct Needs<'a> {
    /// The values of other stacks, each with the first element and the call that use it.
    pub values: BTreeMap<Foreign<'a>, (ElementId, At)>,
    /// The providers whose functions it calls, each with the first element that does.
    pub function_providers: Vec<(&'static ProviderSchema, ElementId)>,
    /// What its expressions need of the engine, with the first element that needs each.
    pub features: SmallMap<Feature, ElementId>,
}

pub(super) struct Graph<'a> {
    pub vertices: IdVec<VertexId, Vertex>,
    element_count: usize,
    /// The shared expressions, each after all those inside it.
    pub shared: Vec<Shared>,
    pub needs: IdVec<StackId, Needs<'a>>,
    /// What each call of `sensitive` is given, with the first element that has it, and where.
    pub marked_by_hand: Vec<(&'a Term, ElementId, At)>,
    /// It is noted during the walk, because another pass over every body would be slow.
    pub has_provisioner: IdVec<ElementId, bool>,
}

/// The part of `node` that must cross over, if it is a value of another stack than `stack`.
pub(super) fn foreign<'a>(
    program: &Program<'_>,
    stack: StackId,
    node: &'a Node,
) -> Option<Foreign<'a>> {
    crossing_part(program, node).filter(|(element, _)| program.tree.stack_of(*element) != stack)
}

/// What `node` is to another stack, if it can cross as it is.
///
/// Only an element or one of its attributes crosses. Those always exist, whereas a longer path
/// might be one that the reader guards with `try` or a condition.
pub(super) fn crossing_part<'a>(program: &Program<'_>, node: &'a Node) -> Option<Foreign<'a>> {
    let (reference, attribute) = match &node.kind {
        Kind::Reference(reference) => (reference, None),
        Kind::Attribute(base, name) => (base.as_reference()?, Some(&**name)),
        _ => return None,
    };
    let element = program.resolve(reference)?;
    let data = program.tree.element(element);
    (attribute.is_none() || data.kind.is_ordered() && data.body.repetition().is_none())
        .then_some((element, attribute))
}

impl<'a> Graph<'a> {
    /// Each value that crosses between stacks, once for each stack that reads it.
    pub fn foreign_values(&self) -> impl Iterator<Item = Foreign<'a>> {
        self.needs.iter().flat_map(|needs| needs.values.keys()).copied()
    }

    pub fn build(program: &Program<'a>, providers: &Providers, ordering: &Ordering) -> Self {
        let tree = program.tree;
        let vertices = tree.elements.iter().map(|_| Vertex::default()).collect();
        let mut graph = Self {
            vertices,
            element_count: tree.elements.len(),
            shared: Vec::new(),
            marked_by_hand: Vec::new(),
            has_provisioner: IdVec::default(),
            needs: tree.stacks.defaults(),
        };
        let mut seen = HashMap::new();
        for (element, data) in tree.elements.entries() {
            let stack = tree.stack_of(element);
            let mut walk =
                Walk { program, graph: &mut graph, seen: &mut seen, stack, element, at: data.at };
            walk.element();
            graph.has_provisioner.push(data.body.entry("provisioner").is_some());
            let waits_for = ordering.of(element).iter().copied().chain(providers.used_by(element));
            graph.vertices[VertexId::of(element)]
                .edges
                .extend(waits_for.map(|other| (VertexId::of(other), Evaluation::Certain)));
            if data.kind == ElementKind::Import
                && let Some(target) = data.body.value("to").and_then(|to| program.element_of(to))
            {
                graph.vertices[VertexId::of(target)]
                    .edges
                    .push((VertexId::of(element), Evaluation::Certain));
            }
        }
        graph
    }

    /// The element that `vertex` is, unless it is a shared expression.
    #[inline(always)]
    pub fn element_at(&self, vertex: VertexId) -> Option<ElementId> {
        if vertex.index() < self.element_count {
            Some(ElementId::new(vertex.index()))
        } else {
            None
        }
    }

    /// Every element, each after all that it uses. Reports the cycles that make this impossible.
    pub fn order(&self, program: &Program<'_>) -> Vec<ElementId> {
        let tree = program.tree;
        // Terraform follows each input and output of a module separately, so what looks like a
        // cycle through a module may not be one.
        let edge = |vertex: VertexId, index: usize| match self.element_at(vertex) {
            Some(element) if tree.element(element).kind == ElementKind::Module => None,
            _ => self.vertices[vertex].edges.get(index).map(|edge| edge.0),
        };
        let elements_among = |vertices: &[VertexId]| {
            Vec::from_iter(vertices.iter().filter_map(|vertex| self.element_at(*vertex)))
        };
        elements_among(&depth_first(self.vertices.len(), edge, |cycle| {
            let cycle = elements_among(cycle);
            let problem = Problem::new(
                describe_cycle("elements", &cycle, |element| program.describe(element)),
                "remove one of these references; a condition or a provisioner reads its own \
                 resource through `self`",
            );
            program.report(cycle[0], tree.element(cycle[0]).at, problem);
        }))
    }
}

struct Walk<'a, 'w> {
    program: &'w Program<'a>,
    graph: &'w mut Graph<'a>,
    /// The vertex of each shared expression, in each stack.
    seen: &'w mut HashMap<(StackId, *const Node), VertexId>,
    stack: StackId,
    element: ElementId,
    /// The argument that is being walked.
    at: At,
}

impl<'a> Walk<'a, '_> {
    fn element(&mut self) {
        let data = self.program.tree.element(self.element);
        let mut evaluation = match data.kind {
            ElementKind::Variable | ElementKind::Check | ElementKind::Other => Evaluation::Pinned,
            _ => Evaluation::Certain,
        };
        if let Some(meta) = data.body.meta() {
            if let Some(repetition) = &meta.repetition {
                self.argument(&repetition.over, repetition.at, evaluation);
                evaluation = Evaluation::Guarded;
            }
            meta.import_id.iter().for_each(|(id, at)| self.argument(id, at, Evaluation::Guarded));
            for change in &meta.overrides {
                change
                    .value
                    .iter()
                    .for_each(|value| self.argument(value, change.at, Evaluation::Pinned));
            }
        }
        self.body(&data.body, evaluation);
    }

    fn body(&mut self, body: &'a Body, evaluation: Evaluation) {
        for entry in &body.entries {
            match &entry.content {
                Content::Value(term, Context::Template) => {
                    self.argument(term, entry.at, evaluation)
                }
                // An address is not evaluated, so it is no edge. It cannot reach into another stack
                // either.
                Content::Value(term, Context::Address) => self.address(term, entry.at),
                Content::Value(term, _) => self.argument(term, entry.at, Evaluation::Pinned),
                Content::Nested(nested) => {
                    let may_use_locals = !matches!(&*entry.name, "provisioner" | "connection");
                    for instance in &nested.instances {
                        let mut evaluation =
                            if may_use_locals { evaluation } else { Evaluation::Pinned };
                        if let Origin::ForEach(_, term, _) | Origin::Whole(term) = &instance.origin
                        {
                            self.argument(term, instance.at, evaluation);
                            evaluation = evaluation.max(Evaluation::Guarded);
                        }
                        instance
                            .key()
                            .iter()
                            .for_each(|key| self.argument(key, instance.at, evaluation));
                        self.body(&instance.body, evaluation);
                    }
                }
            }
        }
    }

    fn address(&mut self, term: &'a Term, at: At) {
        match term.kind() {
            Some(Kind::List(addresses)) => {
                addresses.iter().for_each(|address| self.address(address, at))
            }
            Some(Kind::Attribute(base, _)) => self.address(base, at),
            Some(Kind::Index(base, key)) => {
                self.address(base, at);
                self.argument(key, at, Evaluation::Pinned);
            }
            Some(Kind::Reference(reference))
                if self
                    .program
                    .resolve(reference)
                    .is_some_and(|other| self.program.tree.stack_of(other) != self.stack) =>
            {
                let problem = Problem::new(
                    "this must name an element of the same stack",
                    "to be replaced when another stack's value changes, keep the value in a \
                     `TerraformData` here",
                );
                self.program.report(self.element, at, problem);
            }
            _ => {}
        }
    }

    fn argument(&mut self, term: &'a Term, at: At, evaluation: Evaluation) {
        self.at = at;
        self.term(term, VertexId::of(self.element), evaluation);
    }

    fn term(&mut self, term: &'a Term, from: VertexId, evaluation: Evaluation) {
        let node = match term {
            Term::Node(node)
                if node.weight >= MIN_WEIGHT_TO_CACHE && Rc::strong_count(node) > 1 =>
            {
                node
            }
            Term::Node(node) => return self.node(node, from, evaluation),
            _ => return self.graph.vertices[from].weight += u64::from(term.weight()),
        };
        let next = self.graph.vertices.next_id();
        let vertex = *self.seen.entry((self.stack, Rc::as_ptr(node))).or_insert(next);
        if vertex == next {
            self.graph.vertices.push(Vertex::default());
            self.node(node, vertex, Evaluation::Certain);
            self.graph.shared.push(Shared {
                vertex,
                term: term.clone(),
                user: (self.element, self.at),
            });
        }
        self.graph.vertices[from].edges.push((vertex, evaluation));
    }

    fn node(&mut self, node: &'a Node, from: VertexId, evaluation: Evaluation) {
        let vertex = &mut self.graph.vertices[from];
        vertex.weight += u64::from(node.kind.own_weight());
        let needs = &mut self.graph.needs[self.stack];
        if let Some(value) = foreign(self.program, self.stack, node) {
            needs.values.entry(value).or_insert((self.element, self.at));
            return vertex.edges.push((VertexId::of(value.0), evaluation));
        }
        if let Some(feature) = Feature::of_operation(&node.kind) {
            needs.features.get_or_insert_with(feature, || self.element);
        }
        match &node.kind {
            Kind::Reference(reference) => vertex.edges.extend(
                self.program.resolve(reference).map(|other| (VertexId::of(other), evaluation)),
            ),
            Kind::Call(call) => {
                if let ("sensitive", [value]) = (&*call.function, &call.arguments[..]) {
                    self.graph.marked_by_hand.push((value, self.element, self.at));
                }
                let is_new = |provider: &&ProviderSchema| {
                    !needs
                        .function_providers
                        .iter()
                        .any(|(known, _)| std::ptr::eq(*known, *provider))
                };
                if let Some(provider) = call.provider.filter(is_new) {
                    needs.function_providers.push((provider, self.element));
                }
            }
            _ => {}
        }
        node.kind.for_each_child(&mut |child, guarded| {
            self.term(
                child,
                from,
                if guarded { evaluation.max(Evaluation::Guarded) } else { evaluation },
            );
        });
    }
}
