//! One stack's configuration: its elements and what synthesis adds to them, in order.

use std::rc::Rc;

use cdk_project::manifest;
use cdk_project::record::Entry;
use serde_json::json;

use super::cross_stack::Crossings;
use super::document::TopBlock;
use super::format::Format;
use super::generated::{Generated, add_companions, lower};
use super::graph::Shared;
use super::lower::Lowerer;
use super::moves::Move;
use super::names::StackNames;
use super::preamble::{metadata, settings};
use super::program::Program;
use super::record::Excerpt;
use super::{Linked, element, module};
use crate::asset::AssetData;
use crate::asset::mirror::Mirror;
use crate::backend::BackendData;
use crate::error::Problem;
use crate::expr::Term;
use crate::expr::render::{Context, Names};
use crate::tree::element::{ElementKind, Source};

/// What the steps before have worked out for one stack.
pub(super) struct StackPlan<'a> {
    pub index: u32,
    pub crossings: Crossings<'a>,
    pub moves: Vec<Move>,
    pub hoisted: Vec<&'a Shared>,
}

pub(super) struct StackFiles {
    pub entry: manifest::Stack,
    /// What the record of stacks is to say of it.
    pub recorded: Entry,
    pub config: Vec<u8>,
    pub source_map: Vec<u8>,
    /// Whether a literal secret is in the configuration, and so in the source map.
    pub holds_secrets: bool,
    /// What JSON has under `"//"`, which goes beside HCL in a file of its own.
    pub metadata: Option<String>,
    /// Files that are there only while they have a text.
    pub requirements: [(&'static str, Option<String>); 2],
    pub assets: Vec<Rc<AssetData>>,
    pub mirror: Mirror,
    pub is_module: bool,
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
        Top::Generated(block) => {
            return (block.kind.keyword(), block.labels.iter().map(String::as_str).collect());
        }
        Top::Element(element) => element,
    };
    let data = program.tree.element(element);
    let labels = match (data.kind, &data.source) {
        (_, Source::Header(header)) => {
            return (&header[0], header[1..].iter().map(String::as_str).collect());
        }
        (ElementKind::Import | ElementKind::Moved | ElementKind::Removed, _) => Vec::new(),
        (kind, _) if kind.has_type() || kind == ElementKind::Provider => {
            vec![data.type_name(), program.name(element)]
        }
        _ => vec![program.name(element)],
    };
    (data.kind.keyword(), labels)
}

pub(super) fn synthesize<'a>(linked: &Linked<'a>, plan: StackPlan<'a>) -> StackFiles {
    let (program, tree) = (linked.program, linked.program.tree);
    let StackPlan { index, crossings: Crossings { blocks: mut generated, locals }, moves, hoisted } =
        plan;
    let stack = &tree.stacks[index as usize];
    let members = &program.members[index as usize];
    let (format, is_module) = (linked.settings.format, stack.is_module);
    let mut entry = module::entry(&stack.name, is_module, format.file_name());
    let way_to_project = linked.settings.way_to_project(&entry.working_directory);
    let (hoisted_names, assets) = Default::default();
    let mut names = StackNames {
        program,
        stack: index,
        foreign: locals,
        hoisted: hoisted_names,
        way_to_project,
        assets,
    };

    generated.extend(moves.into_iter().map(Generated::moved));
    members.iter().for_each(|element| add_companions(program, *element, &mut generated));
    for (number, shared) in (1..).zip(hoisted) {
        let local = Generated::shared(number, shared);
        if let Term::Node(node) = &shared.term {
            names.hoisted.insert(Rc::as_ptr(node), local.address.clone());
        }
        generated.push(local);
    }

    let elements = members.iter().copied().map(Top::Element);
    let tops = elements.chain(generated.iter().map(Top::Generated)).chain([Top::Settings]);
    let mut tops: Vec<_> = tops.map(|top| (header(program, top), top)).collect();
    tops.sort_by(|a, b| a.0.cmp(&b.0));
    report_duplicates(program, &tops);

    let backend = BackendData::of(stack);
    entry.local_state = backend.local_state(|path| names.project_path(path));
    entry.intent = stack.intent.clone();
    entry.intent.former_names = super::moves::former_stack_names(program, index);
    entry.intent.copied_configuration = stack.mirror.configuration_files();
    let metadata = metadata(program, index, &backend);
    let mut writer = format.writer(&metadata);
    let mut excerpt = Excerpt::default();
    let mut lowerer = Lowerer::new(&names);
    let mut unused_overrides: Vec<_> = stack.overrides.iter().collect();
    for ((keyword, labels), top) in &tops {
        let (address, construct_path, at, mut items) = match *top {
            Top::Element(element)
                if tree.element(element).body.meta().is_some_and(|meta| meta.check.is_some()) =>
            {
                continue;
            }
            Top::Element(_) if is_module && *keyword == "provider" => continue,
            Top::Element(element) => {
                let items = element::lower(&mut lowerer, linked, element);
                (
                    program.address(element),
                    tree.element_path(element),
                    tree.element(element).at,
                    items,
                )
            }
            Top::Generated(block) => (
                &*block.address,
                tree.element_path(block.owner),
                block.at,
                lower(&mut lowerer, block),
            ),
            Top::Settings => (
                "terraform",
                stack.name.to_string(),
                stack.at,
                settings(&mut lowerer, linked, index, &backend),
            ),
        };
        // A provider's alias tells its blocks apart, but is an argument and not a label.
        let labels = if *keyword == "provider" { &labels[..1] } else { &labels[..] };
        unused_overrides.retain(|change| {
            let start = 1 + labels.len();
            let applies = change.path.len() > start
                && change.path[0] == *keyword
                && change.path[1..start] == *labels;
            if applies {
                let context =
                    if *keyword == "terraform" { Context::Setting } else { Context::Template };
                lowerer.apply(change, start, &mut items, context);
            }
            !applies
        });
        for (problem, at) in lowerer.problems.drain(..) {
            program.report_at(&construct_path, at, problem);
        }
        let data =
            if let Top::Element(element) = top { Some(tree.element(*element)) } else { None };
        let has_metadata = data.is_some_and(|data| data.kind.is_ordered());
        let block = TopBlock { keyword, labels, address, construct_path, has_metadata, items, at };
        excerpt.offer(&block);
        program.report_all(writer.block(block, data));
    }
    for change in unused_overrides {
        let cause = format!(
            "the override `{}` is not inside any block of the stack",
            change.path.join(".")
        );
        let fix = "start it with a block's keyword and labels; `stack.block` adds a block, and `untyped` an element";
        program.report_at(&*stack.name, change.at, Problem::new(cause, fix));
    }
    let secrets = linked.literal_secrets.get(&index);
    let calls = secrets.iter().flat_map(|secrets| &secrets.calls).copied();
    let texts = secrets.iter().flat_map(|secrets| &secrets.texts).map(String::as_str);
    let (config, map) = writer.finish();
    let source_map = map.finish(linked.synth_at, calls, texts);
    let metadata =
        (format == Format::Hcl && !is_module).then(|| format!("{:#}\n", json!({ "//": metadata })));
    let mut used_assets = names.assets.take();
    used_assets.extend(super::assets::in_foreign_values(program, names.foreign.keys().copied()));
    let assets = super::assets::of_stack(program, index, used_assets);
    let requirements = super::features::requirements(linked, index, &generated);
    StackFiles {
        recorded: excerpt.into_entry(&entry, linked.settings),
        entry,
        config,
        source_map,
        holds_secrets: secrets.is_some() && !is_module,
        metadata,
        requirements,
        assets,
        mirror: stack.mirror.clone(),
        is_module,
    }
}

fn report_duplicates(program: &Program<'_>, sorted: &[((&str, Vec<&str>), Top<'_>)]) {
    let origin = |top: &Top<'_>| match top {
        Top::Element(element) => Some((
            *element,
            program.address(*element).to_owned(),
            program.tree.element(*element).at,
        )),
        Top::Generated(block) => Some((block.owner, block.address.clone(), block.at)),
        Top::Settings => None,
    };
    for same in
        sorted.chunk_by(|a, b| a.0 == b.0).filter(|same| same.len() > 1 && !same[0].0.1.is_empty())
    {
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
