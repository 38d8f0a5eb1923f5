//! Synthesis: checks the construct tree and turns it into files.
//!
//! [`assemble`] does all the work in memory, and goes on after a fault so that it can report them
//! all. Only [`write`] changes anything on disk.

mod assets;
mod copied_attributes;
mod cross_stack;
mod document;
mod element;
mod ephemeral;
mod features;
mod foreign_secrets;
mod format;
mod generated;
mod graph;
#[cfg(feature = "hcl")]
mod hcl;
mod json;
mod literal_secrets;
mod logical_id;
mod lower;
mod marking;
mod module;
mod moves;
mod names;
mod ordering;
mod preamble;
pub(crate) mod preview;
mod program;
mod providers;
mod record;
mod sharing;
mod short_circuit;
mod stack;
mod taint;
mod write;

use std::collections::{BTreeMap, HashMap};

use cdk_project::manifest::{self, DEFAULT_STACK, Level, Manifest};
pub(crate) use format::Format;
use graph::Graph;
use literal_secrets::LiteralSecrets;
pub(crate) use logical_id::logical_id;
use ordering::Ordering;
use program::Program;
use providers::Providers;
use stack::{StackFiles, StackPlan};
use taint::{Analysis, Mark};
pub(crate) use write::write;

use crate::backend;
use crate::builder::body::Body;
use crate::error::{At, Error, Problem, Result};
use crate::settings::Settings;
use crate::tree::element::ElementKind;
use crate::tree::{Annotation, SharedTree};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// All that synthesis produces.
#[derive(Default)]
pub(crate) struct Assembly {
    stacks: Vec<StackFiles>,
    annotations: Vec<Annotation>,
    asset_hashes: Option<Vec<u8>>,
}

impl Assembly {
    fn manifest(&self) -> Manifest {
        let deployed = self.stacks.iter().filter(|stack| !stack.is_module);
        let stacks =
            deployed.map(|stack| (stack.entry.name.clone(), stack.entry.clone())).collect();
        Manifest { stacks, version: VERSION.into() }
    }
}

/// The program with all that is known about how its elements relate.
struct Linked<'a> {
    program: &'a Program<'a>,
    settings: &'a Settings,
    providers: &'a Providers,
    ordering: &'a Ordering,
    graph: &'a Graph<'a>,
    secrets: &'a Analysis<'a>,
    /// The data source inside each `check` that has one.
    check_data: HashMap<u32, u32>,
    /// What is written in place of an element's body, where a secret in it needed a mark.
    marked_bodies: HashMap<u32, Body>,
    /// Those of each stack that has any.
    literal_secrets: BTreeMap<u32, LiteralSecrets>,
    synth_at: At,
}

pub(crate) fn assemble(shared: &SharedTree, settings: &Settings, synth_at: At) -> Result<Assembly> {
    if let Some(problem) = settings.format.problem() {
        return Err(Error::Faults(vec![problem.at("the app", synth_at)]));
    }
    crate::aspect::run::with_visitors(shared, || assemble_as_it_is(shared, settings, synth_at))
}

fn assemble_as_it_is(shared: &SharedTree, settings: &Settings, synth_at: At) -> Result<Assembly> {
    let tree = &*shared.borrow();
    let program = &Program::new(shared, tree);
    let providers = &Providers::resolve(program);
    let ordering = &Ordering::resolve(program);
    let graph = &Graph::build(program, providers, ordering);
    let order = graph.order(program);
    let moves = moves::plan(program);
    // The steps below would take as long as the oversized text is.
    let Some(hoisted) = sharing::hoist(program, graph) else {
        return program.verdict().map(|()| Assembly::default());
    };

    ephemeral::check(program, graph, &order);
    let outputs =
        order.iter().copied().filter(|element| tree.element(*element).kind == ElementKind::Output);
    let exports =
        graph.needs.iter().flat_map(|needs| needs.values.keys()).map(|(element, _)| *element);
    let is_relevant = |element: &u32| marking::is_relevant(tree.element(*element));
    let relevant = Vec::from_iter(order.iter().copied().filter(is_relevant));
    let wanted = outputs.chain(exports).chain(relevant.iter().copied()).collect();
    let secrets = &mut Analysis::run(program, graph, &order, Mark::Sensitive, wanted);
    let marked_bodies = marking::marked_bodies(program, &order, secrets, &relevant);
    foreign_secrets::check(program, graph, &order, secrets);
    let mut dependencies = ordering.stacks.clone();
    let crossings = cross_stack::link(program, graph, secrets, &mut dependencies);
    module::check(program, &dependencies);

    let mut plans: Vec<StackPlan<'_>> = (0..)
        .zip(crossings.into_iter().zip(moves))
        .map(|(index, (crossings, moves))| StackPlan {
            index,
            crossings,
            moves,
            hoisted: Vec::new(),
        })
        .collect();
    hoisted
        .into_iter()
        .for_each(|shared| plans[tree.stack_of(shared.user.0) as usize].hoisted.push(shared));

    let check_data = check_data(program);
    let (literal_secrets, warnings) = literal_secrets::find(program, graph);
    let linked = Linked {
        program,
        settings,
        providers,
        ordering,
        graph,
        secrets,
        check_data,
        marked_bodies,
        literal_secrets,
        synth_at,
    };
    let annotations = annotations(program, settings, warnings);
    let mut annotations_of = vec![Vec::new(); tree.stacks.len()];
    for Annotation { stack, construct_path, level, message, .. } in annotations.iter().cloned() {
        annotations_of[stack as usize].push(manifest::Annotation {
            construct_path,
            level,
            message,
        });
    }

    // An empty default stack would destroy whatever an earlier program kept in it.
    let is_written = |stack: u32| {
        program.stack_name(stack) != DEFAULT_STACK || !program.members[stack as usize].is_empty()
    };
    let stacks = plans.into_iter().filter(|plan| is_written(plan.index)).map(|plan| {
        let index = plan.index as usize;
        let mut files = stack::synthesize(&linked, plan);
        let producers = dependencies[index].keys().filter(|producer| is_written(**producer));
        files.entry.dependencies =
            producers.map(|producer| program.stack_name(*producer).into()).collect();
        files.entry.dependencies.sort();
        files.entry.annotations = std::mem::take(&mut annotations_of[index]);
        files
    });
    let stacks: Vec<_> = stacks.collect();
    let deployed = (0..tree.stacks.len() as u32).filter(|stack| is_written(*stack)).zip(&stacks);
    let backends = deployed
        .filter(|(_, files)| !files.is_module)
        .map(|(stack, files)| (stack, &files.recorded.backend));
    program.report_all(backend::location_faults(tree, settings, backends));
    assets::refuse_state(program, settings, &stacks);
    program.verdict()?;
    Ok(Assembly { stacks, annotations, asset_hashes: tree.surroundings.hashes.to_save() })
}

/// The program's annotations and those of synthesis. An error among them is a fault, unless the
/// caller will find it in the manifest.
fn annotations(
    program: &Program<'_>,
    settings: &Settings,
    of_synthesis: Vec<Annotation>,
) -> Vec<Annotation> {
    let mut annotations = program.tree.annotations.clone();
    annotations.extend(of_synthesis);
    annotations
        .sort_by(|a, b| (&a.construct_path, &a.message).cmp(&(&b.construct_path, &b.message)));
    for Annotation { stack, construct_path, level, message, at } in &annotations {
        let is_in_manifest = !program.members[*stack as usize].is_empty()
            && !program.tree.stacks[*stack as usize].is_module;
        let reaches_caller = settings.caller_reports_annotations && is_in_manifest;
        if *level == Level::Error && !reaches_caller {
            program.report_at(construct_path, at, Problem::new(message, ""));
        }
    }
    annotations
}

fn check_data(program: &Program<'_>) -> HashMap<u32, u32> {
    let mut sources = HashMap::new();
    for (element, data) in (0..).zip(&program.tree.elements) {
        if let Some(check) = data.body.meta().and_then(|meta| meta.check)
            && sources.insert(check, element).is_some()
        {
            let problem = Problem::new(
                "a check can have only one data source of its own",
                "add another check",
            );
            program.report(element, data.at, problem);
        }
    }
    sources
}
