//! One stack's configuration: its elements and what synthesis adds to them, in order.

use std::rc::Rc;

use cdk_project::{Problem, ordered};
use serde_json::json;

use super::assembly::StackFiles;
use super::cross_stack::Crossings;
use super::document::TopBlock;
use super::generated::{Generated, add_blocks_for, lower};
use super::graph::Shared;
use super::linked::Linked;
use super::lower::Lowerer;
use super::moves::Move;
use super::names::StackNames;
use super::preamble::{metadata, settings};
use super::program::Program;
use super::record::Excerpt;
use super::transfers::Transfers;
use super::{element, module};
use crate::model::body::Context;
use crate::model::element::{ElementKind, Source};
use crate::model::ids::{ElementId, StackId};
use crate::model::term::Term;
use crate::model::tree::BackendData;
use crate::render::Names;
use crate::settings::Format;

/// What the steps before have worked out for one stack.
pub(super) struct StackPlan<'a> {
    pub id: StackId,
    pub crossings: Crossings<'a>,
    pub moves: Vec<Move>,
    pub transfers: Transfers,
    pub hoisted: Vec<&'a Shared>,
}

#[derive(Clone, Copy)]
enum TopLevel<'a> {
    Element(ElementId),
    Generated(&'a Generated),
    Settings,
}

/// A block's keyword and labels. Blocks are sorted by them, and no two blocks may have the same.
fn header<'a>(program: &'a Program<'_>, top: TopLevel<'a>) -> (&'a str, Vec<&'a str>) {
    let element = match top {
        TopLevel::Settings => return ("terraform", Vec::new()),
        TopLevel::Generated(block) => {
            return (block.kind.keyword(), block.labels.iter().map(String::as_str).collect());
        }
        TopLevel::Element(element) => element,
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
    let StackPlan {
        id,
        crossings: Crossings { blocks: mut generated, locals },
        moves,
        transfers,
        hoisted,
    } = plan;
    let stack = &tree.stacks[id];
    let members = &program.members[id];
    let (format, is_module) = (linked.settings.format, stack.is_module);
    let mut entry = module::entry(&stack.name, is_module, format.file_name());
    let path_to_project = linked.settings.path_to_project(&entry.working_directory);
    let (hoisted_names, assets) = Default::default();
    let mut names = StackNames {
        program,
        stack: id,
        foreign: locals,
        hoisted: hoisted_names,
        path_to_project,
        assets,
    };

    generated.extend(moves.into_iter().map(Generated::moved).chain(transfers.guards));
    members.iter().for_each(|element| add_blocks_for(program, *element, &mut generated));
    for (number, shared) in (1..).zip(hoisted) {
        let local = Generated::shared(number, shared);
        if let Term::Node(node) = &shared.term {
            names.hoisted.insert(Rc::as_ptr(node), local.address.clone());
        }
        generated.push(local);
    }

    let elements = members.iter().copied().map(TopLevel::Element);
    let blocks =
        elements.chain(generated.iter().map(TopLevel::Generated)).chain([TopLevel::Settings]);
    let blocks = in_order(program, blocks);

    let backend = BackendData::of(stack);
    entry.local_state = backend.local_state(|path| names.project_path(path));
    entry.intent = stack.intent.clone();
    entry.intent.arrivals = transfers.arrivals;
    entry.intent.former_names = super::moves::former_stack_names(program, id);
    entry.intent.copied_configuration = stack.mirror.configuration_files();
    let metadata = metadata(program, id, &backend);
    let mut writer = format.writer(&metadata);
    let mut excerpt = Excerpt::default();
    let mut lowerer = Lowerer::new(&names);
    let mut unused_overrides: Vec<_> = stack.overrides.iter().collect();
    for top in &blocks {
        let (keyword, labels) = &header(program, *top);
        let (address, construct_path, at, mut items) = match *top {
            TopLevel::Element(element)
                if tree.element(element).body.meta().is_some_and(|meta| meta.check.is_some()) =>
            {
                continue;
            }
            TopLevel::Element(_) if is_module && *keyword == "provider" => continue,
            TopLevel::Element(element) => {
                let items = element::lower(&mut lowerer, linked, element);
                (
                    program.address(element),
                    tree.element_path(element),
                    tree.element(element).at,
                    items,
                )
            }
            TopLevel::Generated(block) => (
                &*block.address,
                tree.element_path(block.owner),
                block.at,
                lower(&mut lowerer, block),
            ),
            TopLevel::Settings => (
                "terraform",
                stack.name.to_string(),
                stack.at,
                settings(&mut lowerer, linked, id, &backend),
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
            if let TopLevel::Element(element) = top { Some(tree.element(*element)) } else { None };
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
        let fix = "start it with a block's keyword and labels; `stack.block` adds a block, and \
                   `untyped` an element";
        program.report_at(&*stack.name, change.at, Problem::new(cause, fix));
    }
    let secrets = &linked.literal_secrets[id];
    let (config, map) = writer.finish();
    let source_map = map.finish(linked.synth_at, &secrets.calls, &secrets.texts);
    let metadata =
        (format == Format::Hcl && !is_module).then(|| format!("{:#}\n", json!({ "//": metadata })));
    let mut used_assets = names.assets.take();
    let foreign_values = linked.graph.needs[id].values.keys().copied();
    used_assets.extend(super::assets::in_foreign_values(program, foreign_values));
    let assets = super::assets::of_stack(program, id, used_assets);
    entry.skipped_assets = super::assets::skipped(program, id, &assets);
    let requirements = super::version_gates::files(linked, id, &generated);
    StackFiles {
        recorded: excerpt.into_entry(&entry, linked.settings),
        entry,
        config,
        source_map,
        holds_secrets: !secrets.texts.is_empty() && !is_module,
        metadata,
        requirements,
        assets,
        mirror: stack.mirror.clone(),
        is_module,
    }
}

/// Sorts `blocks` by their headers, and reports those that have the same.
fn in_order<'a>(
    program: &'a Program<'_>,
    blocks: impl Iterator<Item = TopLevel<'a>>,
) -> Vec<TopLevel<'a>> {
    // As one text, a header has the same place in the order, and is compared much faster.
    let mut keyed = Vec::new();
    for top in blocks {
        let (keyword, labels) = header(program, top);
        let mut key = String::from(keyword);
        for label in labels {
            key.push('\0');
            key.push_str(label);
        }
        keyed.push((key, top));
    }
    ordered::sort_by(&mut keyed, |a, b| a.0.as_bytes().cmp(b.0.as_bytes()));
    for same in keyed.chunk_by(|a, b| a.0 == b.0).filter(|same| same.len() > 1) {
        report_duplicates(program, same);
    }
    keyed.iter().map(|(_, top)| *top).collect()
}

fn report_duplicates(program: &Program<'_>, same: &[(String, TopLevel<'_>)]) {
    let (keyword, labels) = header(program, same[0].1);
    if labels.is_empty() {
        return;
    }
    let origin = |top: &TopLevel<'_>| match top {
        TopLevel::Element(element) => Some((
            *element,
            program.address(*element).to_owned(),
            program.tree.element(*element).at,
        )),
        TopLevel::Generated(block) => Some((block.owner, block.address.clone(), block.at)),
        TopLevel::Settings => None,
    };
    let mut origins = same.iter().filter_map(|(_, top)| origin(top));
    let Some((first, address, _)) = origins.next() else { return };
    let other = program.describe(first);
    let problem = match keyword {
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
