//! One stack's configuration: its elements and what synthesis adds to them, in order.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use cdk_project::manifest;
use serde_json::{Map, Value, json};

use super::cross_stack::Crossings;
use super::document::{Items, TopBlock};
use super::element::{self, for_each_local};
use super::format::Format;
use super::graph::{Foreign, Shared, foreign};
use super::lower::Lowerer;
use super::moves::Move;
use super::program::Program;
use super::providers::requirements;
use super::{Linked, module};
use crate::asset::AssetData;
use crate::asset::mirror::Mirror;
use crate::backend::BackendData;
use crate::builder::body::Body;
use crate::error::{At, Problem};
use crate::expr::Term;
use crate::expr::render::{Context, Names};
use crate::expr::term::{Kind, Node};
use crate::tree::element::{ElementKind, Source};

/// A block that synthesis adds on behalf of an element.
pub(super) struct Generated {
    kind: ElementKind,
    labels: Vec<String>,
    pub address: String,
    body: Body,
    /// Whether it is the local that a shared expression is replaced by.
    defines_shared: bool,
    owner: u32,
    at: At,
}

impl Generated {
    pub fn new(kind: ElementKind, labels: &[&str], body: Body, owner: u32, at: At) -> Self {
        let address = format!("{}{}", kind.address_prefix(), labels.join("."));
        let labels = labels.iter().map(ToString::to_string).collect();
        Self { kind, labels, address, body, defines_shared: false, owner, at }
    }

    pub fn local(name: &str, value: Term, owner: u32, at: At) -> Self {
        let mut body = Body::default();
        body.set("value", Some(value), at);
        Self::new(ElementKind::Local, &[name], body, owner, at)
    }

    fn moved(Move { from, to, element, at }: Move) -> Self {
        let mut body = Body::default();
        body.set_keyword("from", from, at);
        body.set_keyword("to", to, at);
        Self::new(ElementKind::Moved, &[], body, element, at)
    }
}

/// What the steps before have worked out for one stack.
pub(super) struct StackPlan<'a> {
    pub index: u32,
    pub crossings: Crossings<'a>,
    pub moves: Vec<Move>,
    pub hoisted: Vec<&'a Shared>,
}

pub(super) struct StackFiles {
    pub entry: manifest::Stack,
    pub config: Vec<u8>,
    pub source_map: Vec<u8>,
    /// What JSON has under `"//"`, which goes beside HCL in a file of its own.
    pub metadata: Option<String>,
    /// Files that are there only while they have a text.
    pub requirements: [(&'static str, Option<String>); 2],
    pub assets: Vec<Rc<AssetData>>,
    pub mirror: Mirror,
    pub is_module: bool,
}

struct StackNames<'a> {
    program: &'a Program<'a>,
    stack: u32,
    foreign: BTreeMap<Foreign<'a>, String>,
    hoisted: HashMap<*const Node, String>,
    way_to_project: String,
    assets: RefCell<Vec<Rc<AssetData>>>,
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
            false => foreign(self.program, self.stack, node).and_then(|value| self.foreign.get(&value)),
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

#[derive(Clone, Copy)]
enum Top<'a> {
    Element(u32),
    Generated(&'a Generated),
    Settings,
}

/// A block's keyword and labels, by which blocks are sorted, and no two of which may be equal.
fn header<'a>(program: &'a Program<'_>, top: Top<'a>) -> (&'a str, Vec<&'a str>) {
    let element = match top {
        Top::Settings => return ("terraform", Vec::new()),
        Top::Generated(block) => return (block.kind.keyword(), block.labels.iter().map(String::as_str).collect()),
        Top::Element(element) => element,
    };
    let data = program.tree.element(element);
    let labels = match (data.kind, &data.source) {
        (_, Source::Header(header)) => return (&header[0], header[1..].iter().map(String::as_str).collect()),
        (ElementKind::Import | ElementKind::Moved | ElementKind::Removed, _) => Vec::new(),
        (kind, _) if kind.has_type() || kind == ElementKind::Provider => vec![data.type_name(), program.name(element)],
        _ => vec![program.name(element)],
    };
    (data.kind.keyword(), labels)
}

pub(super) fn synthesize<'a>(linked: &Linked<'a>, plan: StackPlan<'a>) -> StackFiles {
    let (program, tree) = (linked.program, linked.program.tree);
    let StackPlan { index, crossings: Crossings { blocks: mut generated, locals }, moves, hoisted } = plan;
    let stack = &tree.stacks[index as usize];
    let members = &program.members[index as usize];
    let (format, is_module) = (linked.settings.format, stack.is_module);
    let mut entry = module::entry(&stack.name, is_module, format.file_name());
    let way_to_project = linked.settings.way_to_project(&entry.working_directory);
    let (hoisted_names, assets) = Default::default();
    let mut names =
        StackNames { program, stack: index, foreign: locals, hoisted: hoisted_names, way_to_project, assets };

    generated.extend(moves.into_iter().map(Generated::moved));
    members.iter().for_each(|element| add_companions(program, *element, &mut generated));
    for (number, Shared { term, user: (user, at), .. }) in (1..).zip(hoisted) {
        let local = Generated::local(&format!("shared-{number}"), term.clone(), *user, at);
        if let Term::Node(node) = term {
            names.hoisted.insert(Rc::as_ptr(node), local.address.clone());
        }
        generated.push(Generated { defines_shared: true, ..local });
    }

    let elements = members.iter().copied().map(Top::Element);
    let tops = elements.chain(generated.iter().map(Top::Generated)).chain([Top::Settings]);
    let mut tops: Vec<_> = tops.map(|top| (header(program, top), top)).collect();
    tops.sort_by(|a, b| a.0.cmp(&b.0));
    report_duplicates(program, &tops);

    let backend = BackendData::of(stack);
    entry.local_state = backend.local_state(|path| names.project_path(path));
    let metadata = metadata(program, index, &backend);
    let mut writer = format.writer(&metadata);
    let mut lowerer = Lowerer::new(&names);
    let mut unused_overrides: Vec<_> = stack.overrides.iter().collect();
    for ((keyword, labels), top) in &tops {
        let (address, construct_path, at, mut items) = match *top {
            Top::Element(element) if tree.element(element).body.meta().is_some_and(|meta| meta.check.is_some()) => {
                continue;
            }
            Top::Element(_) if is_module && *keyword == "provider" => continue,
            Top::Element(element) => {
                let items = element::lower(&mut lowerer, linked, element);
                (program.address(element), tree.element_path(element), tree.element(element).at, items)
            }
            Top::Generated(block) => {
                (&*block.address, tree.element_path(block.owner), block.at, lower(&mut lowerer, block))
            }
            Top::Settings => {
                ("terraform", stack.name.to_string(), stack.at, settings(&mut lowerer, linked, index, &backend))
            }
        };
        // A provider's alias tells its blocks apart, but is an argument and not a label.
        let labels = if *keyword == "provider" { &labels[..1] } else { &labels[..] };
        unused_overrides.retain(|change| {
            let start = 1 + labels.len();
            let applies = change.path.len() > start && change.path[0] == *keyword && change.path[1..start] == *labels;
            if applies {
                let context = if *keyword == "terraform" { Context::Setting } else { Context::Template };
                lowerer.apply(change, start, &mut items, context);
            }
            !applies
        });
        for (problem, at) in lowerer.problems.drain(..) {
            program.report_at(&construct_path, at, problem);
        }
        let data = if let Top::Element(element) = top { Some(tree.element(*element)) } else { None };
        let has_metadata = data.is_some_and(|data| data.kind.is_ordered());
        let faults = writer.block(TopBlock { keyword, labels, address, construct_path, has_metadata, items, at }, data);
        program.report_all(faults);
    }
    for change in unused_overrides {
        let cause = format!("the override `{}` is not inside any block of the stack", change.path.join("."));
        let fix = "start it with a block's keyword and labels; `stack.block` adds a block, and `untyped` an element";
        program.report_at(&*stack.name, change.at, Problem::new(cause, fix));
    }
    let secrets = linked.literal_secrets.iter().filter(|(stack, _)| *stack == index).map(|(_, at)| *at);
    let (config, map) = writer.finish();
    let source_map = map.finish(linked.synth_at, secrets);
    let metadata = (format == Format::Hcl && !is_module).then(|| format!("{:#}\n", json!({ "//": metadata })));
    let assets = super::assets::of_stack(program, index, names.assets.take());
    let requirements = super::features::requirements(linked, index);
    StackFiles { entry, config, source_map, metadata, requirements, assets, mirror: stack.mirror.clone(), is_module }
}

/// Adds the blocks that stand beside `element`.
fn add_companions(program: &Program<'_>, element: u32, generated: &mut Vec<Generated>) {
    let Some(meta) = program.tree.element(element).body.meta() else { return };
    if let (Some(name), Some(repetition)) = (for_each_local(program, element), &meta.repetition) {
        generated.push(Generated::local(&name, repetition.over.clone(), element, repetition.at));
    }
    if let Some((id, at)) = &meta.import_id {
        if meta.repetition.is_some() {
            let cause = "`import_from` is on a resource that has several instances";
            return program.report(
                element,
                at,
                Problem::new(cause, "use `Import::for_each`, or `Import::to` one instance"),
            );
        }
        let mut body = Body::default();
        body.set("id", Some(id.clone()), at);
        body.set_keyword("to", program.address(element).to_owned(), at);
        generated.push(Generated::new(ElementKind::Import, &[], body, element, at));
    }
}

fn lower(lowerer: &mut Lowerer<'_>, block: &Generated) -> Items {
    let Some(shared) = block.body.value("value").filter(|_| block.defines_shared) else {
        return lowerer.items(&block.body);
    };
    let mut items = Items::default();
    items.put("value", lowerer.definition(shared, block.at), block.at);
    items
}

fn report_duplicates(program: &Program<'_>, sorted: &[((&str, Vec<&str>), Top<'_>)]) {
    let origin = |top: &Top<'_>| match top {
        Top::Element(element) => {
            Some((*element, program.address(*element).to_owned(), program.tree.element(*element).at))
        }
        Top::Generated(block) => Some((block.owner, block.address.clone(), block.at)),
        Top::Settings => None,
    };
    for same in sorted.chunk_by(|a, b| a.0 == b.0).filter(|same| same.len() > 1 && !same[0].0.1.is_empty()) {
        let mut origins = same.iter().filter_map(|(_, top)| origin(top));
        let Some((first, address, _)) = origins.next() else { continue };
        let other = program.describe(first);
        let problem = match same[0].0.0 {
            "provider" => Problem::new(
                format!("the provider `{address}` is configured twice; the first time is {other}"),
                "remove one, or give each its own `.alias(..)`",
            ),
            "variable" | "output" => Problem::new(
                format!("`{address}` is declared twice; the first time is {other}"),
                "rename one: variables and outputs keep their name, whichever scope they are in",
            ),
            _ => Problem::new(
                format!("two elements have the address `{address}`; the other is {other}"),
                "give one of them another id, or put each in a scope of its own",
            ),
        };
        origins.for_each(|(element, _, at)| program.report(element, at, problem.clone()));
    }
}

/// The `terraform` block.
fn settings(lowerer: &mut Lowerer<'_>, linked: &Linked<'_>, stack: u32, backend: &BackendData) -> Items {
    let program = linked.program;
    let data = &program.tree.stacks[stack as usize];
    let mut items = lowerer.items(&data.settings);
    let (keyword, label) = backend.header();
    if !data.is_module {
        items.put_block(keyword, label.map(Into::into), lowerer.items(&backend.body), backend.at);
    }

    let function_providers = &linked.graph.needs[stack as usize].function_providers;
    let mut required = Items::default();
    for (name, (requirement, element)) in requirements(program, linked.settings, stack, function_providers) {
        let fields = [("source", Some(&requirement.source)), ("version", requirement.version.as_ref())];
        let fields = fields.into_iter().filter_map(|(key, text)| Some((Term::text(key), Term::text(text?))));
        let at = program.tree.element(element).at;
        if data.is_module {
            module::require(program, stack, &requirement, at, &mut required);
            continue;
        }
        required.put(name, lowerer.value(&Term::object(fields.collect()), Context::Setting, at), at);
    }
    if !required.0.is_empty() {
        items.put_block("required_providers", None, required, data.at);
    }
    items
}

/// What CDKTF's command line reads: facts about the stack, and the names of its outputs by construct path.
fn metadata(program: &Program<'_>, stack: u32, backend: &BackendData) -> Value {
    fn insert(tree: &mut Value, path: &[&str], name: &str) {
        match (path, &*tree) {
            ([], Value::Null) => *tree = name.into(),
            // An output may have the id of a scope beside it.
            ([], _) => tree["Default"] = name.into(),
            ([id, rest @ ..], _) => {
                if tree.is_string() {
                    *tree = json!({ "Default": tree.take() });
                }
                insert(&mut tree[*id], rest, name);
            }
        }
    }
    let mut outputs = Value::Object(Map::new());
    for &element in &program.members[stack as usize] {
        if program.tree.element(element).kind == ElementKind::Output {
            insert(&mut outputs, &program.tree.element_ids(element), program.name(element));
        }
    }
    // Another crate in the program may have told serde_json to keep the order of insertion.
    outputs.sort_all_objects();
    json!({
        "metadata": { "backend": backend.kind, "stackName": program.stack_name(stack), "version": super::VERSION },
        "outputs": outputs,
    })
}
