//! Follows a mark, sensitive or ephemeral, through expressions and elements, as Terraform will.
//!
//! Where this misses a mark that Terraform has, Terraform refuses the unmarked output or argument,
//! so nothing leaks.

use std::collections::HashMap;
use std::rc::Rc;

use cdk_project::schema_table::read_paths;

use super::copied_attributes::copies_of;
use super::graph::{Foreign, Graph, MIN_WEIGHT_TO_CACHE, VertexId};
use super::program::Program;
use super::taint::{Taint, join_all};
use crate::error::At;
use crate::model::body::{Body, Content, Context, Entry, Override, Repetition};
use crate::model::element::ElementKind;
use crate::model::ids::ElementId;
use crate::model::nested::{Instance, Mode, Origin};
use crate::model::term::{Binder, Call, ForResult, Kind, Node, Part, Term};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mark {
    Sensitive,
    Ephemeral,
    /// Sensitive, but not to Terraform's knowledge, because a provider copied the value.
    Copied,
}

/// What a term in an element's body is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Argument,
    ProvisionerArgument,
    /// The element's own `for_each`.
    ForEach,
    /// A `count`, or the collection of nested blocks.
    Control,
}

/// Reads or replaces one term of a body.
pub(super) type Visit<'v, 'a> = &'v mut dyn FnMut(&mut Analysis<'a>, Place, &mut Term, At);

pub(super) struct Analysis<'a> {
    program: &'a Program<'a>,
    mark: Mark,
    /// Only the elements that carry the mark.
    elements: HashMap<ElementId, Taint>,
    shared: HashMap<*const Node, Taint>,
    /// The collection of each loop around the current term.
    loops: Vec<(Binder, Taint)>,
}

impl<'a> Analysis<'a> {
    /// Follows `mark` to each of `wanted`. `order` has every element after those that it uses.
    pub fn run(
        program: &'a Program<'a>,
        graph: &Graph<'_>,
        order: &[ElementId],
        mark: Mark,
        wanted: Vec<ElementId>,
    ) -> Self {
        let mut wanted = Vec::from_iter(wanted.into_iter().map(VertexId::of));
        let mut is_needed = graph.vertices.defaults::<bool>();
        while let Some(vertex) = wanted.pop() {
            if !std::mem::replace(&mut is_needed[vertex], true) {
                wanted.extend(graph.vertices[vertex].edges.iter().map(|edge| edge.0));
            }
        }
        let needed = order.iter().copied().filter(|element| is_needed[VertexId::of(*element)]);
        Self::through(program, mark, HashMap::new(), needed)
    }

    /// Follows the unmarked `copies` in some elements through the locals that read them.
    pub fn of_copies(
        program: &'a Program<'a>,
        order: &[ElementId],
        copies: HashMap<ElementId, Taint>,
    ) -> Self {
        let is_local =
            |element: &ElementId| program.tree.element(*element).kind == ElementKind::Local;
        Self::through(program, Mark::Copied, copies, order.iter().copied().filter(is_local))
    }

    fn through(
        program: &'a Program<'a>,
        mark: Mark,
        known: HashMap<ElementId, Taint>,
        elements: impl Iterator<Item = ElementId>,
    ) -> Self {
        let mut analysis =
            Self { program, mark, elements: known, shared: HashMap::new(), loops: Vec::new() };
        for element in elements {
            let taint = analysis.element(element);
            if !taint.is_clean() {
                analysis.elements.insert(element, taint);
            }
        }
        analysis
    }

    /// The taint of one instance of `element`, even if it has `for_each` or `count`.
    pub fn of_instance(&self, element: ElementId) -> Taint {
        let all = self.of_element(element);
        if self.program.tree.element(element).body.repetition().is_some() {
            all.item(None)
        } else {
            all
        }
    }

    /// Calls `visit` with each term that Terraform evaluates in `body`, which is a copy of that of
    /// `element`. During each call, the analysis knows the loops around the term, and `self`.
    pub fn visit_terms(&mut self, element: ElementId, body: &mut Body, visit: Visit<'_, 'a>) {
        let outer_loops = self.loops.len();
        if body.meta().is_some() {
            let meta = body.meta_mut();
            if let Some(Repetition { binder, over, counted, at }) = &mut meta.repetition {
                let collection = if *counted { Taint::Clean } else { self.term(over) };
                visit(self, if *counted { Place::Control } else { Place::ForEach }, over, at);
                self.loops.push((binder.clone(), collection));
            }
            for Override { value, at, .. } in &mut meta.overrides {
                value.iter_mut().for_each(|value| visit(self, Place::Argument, value, at));
            }
        }
        self.visit_body(&self.of_instance(element), Place::Argument, body, visit);
        self.loops.truncate(outer_loops);
    }

    fn visit_body(&mut self, own: &Taint, place: Place, body: &mut Body, visit: Visit<'_, 'a>) {
        for Entry { name, content, at } in &mut body.entries {
            let place = match &**name {
                "provisioner" => Place::ProvisionerArgument,
                "connection" => Place::Argument,
                _ => place,
            };
            let nested = match content {
                Content::Value(term, Context::Template) => {
                    visit(self, place, term, at);
                    continue;
                }
                Content::Value(..) => continue,
                Content::Nested(nested) => nested,
            };
            for Instance { origin, body, at, .. } in &mut nested.instances {
                let outer_loops = self.loops.len();
                match origin {
                    Origin::Once => {}
                    Origin::Whole(term) => visit(self, place, term, at),
                    Origin::WithSelf(binder) => {
                        self.loops.push((binder.clone(), own.clone().in_items()));
                    }
                    Origin::ForEach(binder, collection, _) => {
                        let taint = self.term(collection);
                        visit(self, Place::Control, collection, at);
                        self.loops.push((binder.clone(), taint));
                    }
                }
                self.visit_body(own, place, body, visit);
                self.loops.truncate(outer_loops);
            }
        }
    }

    pub fn of_element(&self, element: ElementId) -> Taint {
        self.elements.get(&element).cloned().unwrap_or_default()
    }

    /// The taint of a value that crosses to another stack.
    pub fn of_foreign(&self, (element, attribute): Foreign<'_>) -> Taint {
        let whole = self.of_element(element);
        if attribute.is_some() { whole.item(attribute) } else { whole }
    }

    fn element(&mut self, element: ElementId) -> Taint {
        let data = self.program.tree.element(element);
        let sensitive = self.mark == Mark::Sensitive;
        let instance = match data.kind {
            ElementKind::Variable => {
                Taint::whole_if(data.body.flag(if sensitive { "sensitive" } else { "ephemeral" }))
            }
            ElementKind::Local | ElementKind::Output => {
                join_all(data.body.value("value").map(|value| self.term(value)))
            }
            ElementKind::Ephemeral if !sensitive => Taint::Whole,
            kind if sensitive && kind.is_ordered() => {
                let declared = read_paths(data.secrets()).map(Taint::at_path);
                // An argument that was given a secret reads back as one. A module's inputs are not
                // its outputs.
                let repetition =
                    data.body.repetition().map(|repetition| (&repetition.binder, &repetition.over));
                let given = (kind != ElementKind::Module)
                    .then(|| self.in_loop(repetition, |this| this.arguments(&data.body)));
                let own = join_all(declared.chain(given));
                if own.is_clean() {
                    return own;
                }
                let copies = copies_of(data).into_iter().map(|copy| {
                    let source = own.item(Some(copy.from));
                    let whole = Taint::whole_if(!source.is_clean());
                    (copy.to, if copy.keeps_shape { source } else { whole })
                });
                Taint::in_fields(copies).join(&own)
            }
            _ => Taint::Clean,
        };
        if data.body.repetition().is_some() { instance.in_items() } else { instance }
    }

    /// Runs `inside` with the variables of a loop over a collection, if there is one.
    fn in_loop(
        &mut self,
        each: Option<(&Binder, &Term)>,
        inside: impl FnOnce(&mut Self) -> Taint,
    ) -> Taint {
        let Some((binder, collection)) = each else { return inside(self) };
        let collection = self.term(collection);
        if matches!(collection, Taint::Whole) {
            return collection;
        }
        self.loops.push((binder.clone(), collection));
        let taint = inside(self);
        self.loops.pop();
        taint
    }

    /// What an element's arguments hold, overrides included.
    fn arguments(&mut self, body: &Body) -> Taint {
        let overrides = body.meta().map_or(&[][..], |meta| &meta.overrides).iter();
        let overridden = Taint::in_fields(overrides.filter_map(|change| {
            Some((change.path.first()?, Taint::whole_if(self.is_marked(change.value.as_ref()?))))
        }));
        self.body(body).join(&overridden)
    }

    fn body(&mut self, body: &Body) -> Taint {
        Taint::in_fields(body.entries.iter().map(|entry| {
            let taint = match &entry.content {
                Content::Value(term, Context::Template) => self.term(term),
                Content::Value(..) => Taint::Clean,
                Content::Nested(_)
                    if matches!(&*entry.name, "lifecycle" | "provisioner" | "connection") =>
                {
                    Taint::Clean
                }
                Content::Nested(nested) => join_all(nested.instances.iter().map(|instance| {
                    let collect = |item: Taint| match nested.nesting.mode {
                        Mode::Single => item,
                        Mode::Set => Taint::whole_if(!item.is_clean()),
                        Mode::List | Mode::Map => item.in_items(),
                    };
                    let each = match &instance.origin {
                        Origin::Whole(term) => return self.term(term),
                        Origin::ForEach(binder, collection, _) => Some((binder, collection)),
                        _ => None,
                    };
                    self.in_loop(each, |this| collect(this.body(&instance.body)))
                })),
            };
            (&*entry.name, taint)
        }))
    }

    pub fn term(&mut self, term: &Term) -> Taint {
        let node = match term {
            Term::Node(node) if !term.is_constant() => node,
            _ => return Taint::Clean,
        };
        if node.weight < MIN_WEIGHT_TO_CACHE || !node.free.is_empty() {
            return self.operation(&node.kind);
        }
        if let Some(known) = self.shared.get(&Rc::as_ptr(node)) {
            return known.clone();
        }
        let taint = self.operation(&node.kind);
        self.shared.insert(Rc::as_ptr(node), taint.clone());
        taint
    }

    pub fn is_marked(&mut self, term: &Term) -> bool {
        !self.term(term).is_clean()
    }

    fn operation(&mut self, kind: &Kind) -> Taint {
        match kind {
            Kind::Reference(reference) => {
                join_all(self.program.resolve(reference).map(|element| self.of_element(element)))
            }
            Kind::Bound(binder, part) => {
                match (self.loops.iter().rev().find(|each| each.0 == *binder), part) {
                    (Some((_, collection)), Part::Value) => collection.item(None),
                    (Some((_, Taint::Whole)), Part::Key) => Taint::Whole,
                    _ => Taint::Clean,
                }
            }
            Kind::List(items) => {
                Taint::in_fields(items.iter().map(|item| self.term(item)).enumerate())
            }
            Kind::Object(entries) if entries.iter().all(|(key, _)| key.as_text().is_some()) => {
                Taint::in_fields(
                    entries
                        .iter()
                        .map(|(key, value)| (key.as_text().unwrap_or_default(), self.term(value))),
                )
            }
            Kind::Object(entries) => join_all(entries.iter().map(|(key, value)| {
                Taint::whole_if(self.is_marked(key)).join(&self.term(value).in_items())
            })),
            Kind::Attribute(base, name) => self.term(base).item(Some(name)),
            Kind::Index(base, key) => self.pick(base, key),
            Kind::Conditional(parts) => {
                let [condition, then, otherwise] = &**parts;
                Taint::whole_if(self.is_marked(condition))
                    .join(&self.term(then))
                    .join(&self.term(otherwise))
            }
            Kind::For(each) => self.in_loop(Some((&each.binder, &each.collection)), |this| {
                let value = this.term(&each.value).in_items();
                let (key, result) = match &each.result {
                    ForResult::List | ForResult::Splat => (None, value),
                    ForResult::Map(key) => (Some(key), value),
                    ForResult::Groups(key) => (Some(key), value.in_items()),
                };
                Taint::whole_if(
                    key.into_iter().chain(&each.filter).any(|term| this.is_marked(term)),
                )
                .join(&result)
            }),
            Kind::Call(call) if call.provider.is_none() && !call.spread => self.call(call, kind),
            _ => self.whole_if_any_operand(kind),
        }
    }

    fn pick(&mut self, collection: &Term, key: &Term) -> Taint {
        let index = if let Term::Int(index) = key { Some(index.to_string()) } else { None };
        Taint::whole_if(self.is_marked(key))
            .join(&self.term(collection).item(key.as_text().or(index.as_deref())))
    }

    fn whole_if_any_operand(&mut self, kind: &Kind) -> Taint {
        let mut marked = false;
        kind.for_each_child(&mut |operand, _| marked = marked || self.is_marked(operand));
        Taint::whole_if(marked)
    }

    /// Most functions mark their whole result. These leave the marks where they are, or change
    /// them.
    fn call(&mut self, call: &Call, kind: &Kind) -> Taint {
        match (self.mark, &*call.function, &call.arguments[..]) {
            (Mark::Sensitive, "sensitive", _) => Taint::Whole,
            (Mark::Sensitive | Mark::Copied, "issensitive", _)
            | (Mark::Copied, "sensitive", _)
            | (Mark::Ephemeral, "ephemeralasnull", _) => Taint::Clean,
            (Mark::Sensitive | Mark::Copied, "nonsensitive", [value]) => match self.term(value) {
                Taint::Whole => Taint::Clean,
                inside => inside,
            },
            (_, "keys" | "length", [value]) => {
                Taint::whole_if(matches!(self.term(value), Taint::Whole))
            }
            (_, "values" | "concat" | "reverse", arguments) => {
                join_all(arguments.iter().map(|argument| self.term(argument).reordered()))
            }
            // The index wraps around.
            (_, "element", [list, index]) => {
                Taint::whole_if(self.is_marked(index)).join(&self.term(list).item(None))
            }
            (_, "lookup", [collection, key, default @ ..]) => self
                .pick(collection, key)
                .join(&join_all(default.iter().map(|default| self.term(default)))),
            (_, "tolist" | "tomap" | "merge" | "try", arguments) => {
                join_all(arguments.iter().map(|argument| self.term(argument)))
            }
            _ => self.whole_if_any_operand(kind),
        }
    }
}
