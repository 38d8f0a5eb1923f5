//! What refers to what: one walk over every expression, which visits a shared one only once.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use super::features::Feature;
use super::ordering::Ordering;
use super::program::Program;
use super::providers::Providers;
use crate::binding::ProviderSchema;
use crate::builder::body::{Body, Content};
use crate::builder::nested::Origin;
use crate::error::{At, Problem};
use crate::expr::Term;
use crate::expr::render::Context;
use crate::expr::term::{Kind, Node};
use crate::tree::element::ElementKind;

/// Below this weight, walking a shared expression again is cheaper than remembering it.
pub(super) const WORTH_REMEMBERING: u32 = 128;

/// Whether a part of an expression could be computed in a local instead.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
pub(super) enum Reach {
    /// Terraform always evaluates it.
    Certain,
    /// Terraform may skip it, so in a local it might fail where here it does not.
    Guarded,
    /// No local can be used here.
    Pinned,
}

/// An element or, after all the elements, a shared expression.
#[derive(Default)]
pub(super) struct Vertex {
    pub edges: Vec<(u32, Reach)>,
    /// The weight of its text, without the shared expressions in it.
    pub weight: u64,
}

/// An expression that the program holds more than once.
pub(super) struct Shared {
    pub vertex: u32,
    pub term: Term,
    /// The first element that uses it, and where.
    pub user: (u32, At),
}

/// An element of another stack, or one attribute of it.
pub(super) type Foreign<'a> = (u32, Option<&'a str>);

/// What one stack takes from outside.
#[derive(Default)]
pub(super) struct Needs<'a> {
    /// With the first element that uses each, and where.
    pub values: BTreeMap<Foreign<'a>, (u32, At)>,
    /// With the first element that calls one of its functions.
    pub function_providers: Vec<(&'static ProviderSchema, u32)>,
    /// What its expressions need of the engine, with the first element that needs each.
    pub features: BTreeMap<Feature, u32>,
}

pub(super) struct Graph<'a> {
    pub vertices: Vec<Vertex>,
    /// Each comes after all those inside it.
    pub shared: Vec<Shared>,
    /// For each stack.
    pub needs: Vec<Needs<'a>>,
    /// What each call of `sensitive` is given, with the first element that has it, and where.
    pub marked_by_hand: Vec<(&'a Term, u32, At)>,
}

/// The part of `node` that must cross over, if it is a value of another stack than `stack`.
pub(super) fn foreign<'a>(
    program: &Program<'_>,
    stack: u32,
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
    pub fn build(program: &Program<'a>, providers: &Providers, ordering: &Ordering) -> Self {
        let tree = program.tree;
        let vertices = tree.elements.iter().map(|_| Vertex::default()).collect();
        let mut graph = Self {
            vertices,
            shared: Vec::new(),
            marked_by_hand: Vec::new(),
            needs: tree.stacks.iter().map(|_| Needs::default()).collect(),
        };
        let mut seen = HashMap::new();
        for (element, data) in (0..).zip(&tree.elements) {
            let stack = tree.stack_of(element);
            let mut walk =
                Walk { program, graph: &mut graph, seen: &mut seen, stack, element, at: data.at };
            walk.element();
            let waits_for = ordering.of(element).iter().copied().chain(providers.used_by(element));
            graph.vertices[element as usize]
                .edges
                .extend(waits_for.map(|other| (other, Reach::Certain)));
            if data.kind == ElementKind::Import
                && let Some(target) = data.body.value("to").and_then(|to| program.element_of(to))
            {
                graph.vertices[target as usize].edges.push((element, Reach::Certain));
            }
        }
        graph
    }

    /// Every element, each after all that it uses. Reports the cycles that make this impossible.
    pub fn order(&self, program: &Program<'_>) -> Vec<u32> {
        let elements = &program.tree.elements;
        // Terraform follows each input and output of a module by itself, so a cycle through one may
        // be none.
        let edge = |vertex: u32, index: usize| match elements.get(vertex as usize) {
            Some(data) if data.kind == ElementKind::Module => None,
            _ => self.vertices[vertex as usize].edges.get(index).map(|edge| edge.0),
        };
        let is_element = |vertex: &u32| (*vertex as usize) < elements.len();
        let mut order = depth_first(self.vertices.len(), edge, |cycle| {
            let cycle: Vec<u32> = cycle.iter().copied().filter(is_element).collect();
            let problem = Problem::new(
                describe_cycle("elements", &cycle, |element| program.describe(element)),
                "remove one of these references; a condition or a provisioner reads its own resource through `self`",
            );
            program.report(cycle[0], elements[cycle[0] as usize].at, problem);
        });
        order.retain(is_element);
        order
    }
}

pub(super) fn describe_cycle(
    what: &str,
    cycle: &[u32],
    describe: impl Fn(u32) -> String,
) -> String {
    const SHOWN: usize = 20;
    let mut text = format!("these {what} wait for each other in a cycle:");
    for member in cycle.iter().take(SHOWN) {
        text += &format!("\n    {} →", describe(*member));
    }
    if cycle.len() > SHOWN {
        text += &format!("\n    … {} more →", cycle.len() - SHOWN);
    }
    text + "\n    the first again"
}

/// The vertices in post-order, without recursion. `edge` gives a vertex's nth successor.
pub(super) fn depth_first(
    count: usize,
    edge: impl Fn(u32, usize) -> Option<u32>,
    mut on_cycle: impl FnMut(&[u32]),
) -> Vec<u32> {
    /// A dense graph has as many cycles as edges.
    const MAX_CYCLES: usize = 20;
    #[derive(Clone, Copy)]
    enum State {
        New,
        /// Its position in the path.
        Open(usize),
        Done,
    }
    let mut states = vec![State::New; count];
    let (mut order, mut path, mut next_edges, mut cycles) =
        (Vec::with_capacity(count), Vec::new(), Vec::new(), 0);
    for start in 0..count as u32 {
        let mut target = Some(start);
        loop {
            match target.map(|vertex| (vertex, states[vertex as usize])) {
                Some((vertex, State::New)) => {
                    states[vertex as usize] = State::Open(path.len());
                    path.push(vertex);
                    next_edges.push(0);
                }
                Some((_, State::Open(position))) if cycles < MAX_CYCLES => {
                    cycles += 1;
                    on_cycle(&path[position..]);
                }
                Some(_) => {}
                None => {
                    next_edges.pop();
                    order.extend(
                        path.pop().inspect(|vertex| states[*vertex as usize] = State::Done),
                    );
                }
            }
            let (Some(vertex), Some(next)) = (path.last(), next_edges.last_mut()) else { break };
            target = edge(*vertex, *next);
            *next += 1;
        }
    }
    order
}

struct Walk<'a, 'w> {
    program: &'w Program<'a>,
    graph: &'w mut Graph<'a>,
    /// The vertex of each shared expression, in each stack.
    seen: &'w mut HashMap<(u32, *const Node), u32>,
    stack: u32,
    element: u32,
    /// The argument that is being walked.
    at: At,
}

impl<'a> Walk<'a, '_> {
    fn element(&mut self) {
        let data = self.program.tree.element(self.element);
        let mut reach = match data.kind {
            ElementKind::Variable | ElementKind::Check | ElementKind::Other => Reach::Pinned,
            _ => Reach::Certain,
        };
        if let Some(meta) = data.body.meta() {
            if let Some(repetition) = &meta.repetition {
                self.argument(&repetition.over, repetition.at, reach);
                reach = Reach::Guarded;
            }
            meta.import_id.iter().for_each(|(id, at)| self.argument(id, at, Reach::Guarded));
            for change in &meta.overrides {
                change
                    .value
                    .iter()
                    .for_each(|value| self.argument(value, change.at, Reach::Pinned));
            }
        }
        self.body(&data.body, reach);
    }

    fn body(&mut self, body: &'a Body, reach: Reach) {
        for entry in &body.entries {
            match &entry.content {
                Content::Value(term, Context::Template) => self.argument(term, entry.at, reach),
                // An address is not evaluated, so it is no edge. It cannot reach into another stack
                // either.
                Content::Value(term, Context::Address) => self.address(term, entry.at),
                Content::Value(term, _) => self.argument(term, entry.at, Reach::Pinned),
                Content::Nested(nested) => {
                    let may_use_locals = !matches!(&*entry.name, "provisioner" | "connection");
                    for instance in &nested.instances {
                        let mut reach = if may_use_locals { reach } else { Reach::Pinned };
                        if let Origin::ForEach(_, term, _) | Origin::Whole(term) = &instance.origin
                        {
                            self.argument(term, instance.at, reach);
                            reach = reach.max(Reach::Guarded);
                        }
                        instance
                            .key()
                            .iter()
                            .for_each(|key| self.argument(key, instance.at, reach));
                        self.body(&instance.body, reach);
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
                self.argument(key, at, Reach::Pinned);
            }
            Some(Kind::Reference(reference))
                if self
                    .program
                    .resolve(reference)
                    .is_some_and(|other| self.program.tree.stack_of(other) != self.stack) =>
            {
                let problem = Problem::new(
                    "this must name an element of the same stack",
                    "to be replaced when another stack's value changes, keep the value in a `TerraformData` here",
                );
                self.program.report(self.element, at, problem);
            }
            _ => {}
        }
    }

    fn argument(&mut self, term: &'a Term, at: At, reach: Reach) {
        self.at = at;
        self.term(term, self.element, reach);
    }

    fn term(&mut self, term: &'a Term, from: u32, reach: Reach) {
        let node = match term {
            Term::Node(node) if node.weight >= WORTH_REMEMBERING && Rc::strong_count(node) > 1 => {
                node
            }
            Term::Node(node) => return self.node(node, from, reach),
            _ => return self.graph.vertices[from as usize].weight += u64::from(term.weight()),
        };
        let next = self.graph.vertices.len() as u32;
        let vertex = *self.seen.entry((self.stack, Rc::as_ptr(node))).or_insert(next);
        if vertex == next {
            self.graph.vertices.push(Vertex::default());
            self.node(node, vertex, Reach::Certain);
            self.graph.shared.push(Shared {
                vertex,
                term: term.clone(),
                user: (self.element, self.at),
            });
        }
        self.graph.vertices[from as usize].edges.push((vertex, reach));
    }

    fn node(&mut self, node: &'a Node, from: u32, reach: Reach) {
        let vertex = &mut self.graph.vertices[from as usize];
        vertex.weight += u64::from(node.kind.own_weight());
        let needs = &mut self.graph.needs[self.stack as usize];
        if let Some(value) = foreign(self.program, self.stack, node) {
            needs.values.entry(value).or_insert((self.element, self.at));
            return vertex.edges.push((value.0, reach));
        }
        if let Some(feature) = Feature::of_operation(&node.kind) {
            needs.features.entry(feature).or_insert(self.element);
        }
        match &node.kind {
            Kind::Reference(reference) => {
                vertex.edges.extend(self.program.resolve(reference).map(|other| (other, reach)))
            }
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
            self.term(child, from, if guarded { reach.max(Reach::Guarded) } else { reach });
        });
    }
}
