//! Synthesis: checks the construct tree and turns it into files.
//!
//! [`assemble`] does its work in memory, and goes on after a fault so that it can report them all.
//! Only [`write`] changes the output folder.

mod analysis;
mod assembly;
mod assets;
mod builds;
mod copied_attributes;
mod cross_stack;
mod cycles;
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
mod linked;
mod literal_secrets;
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
mod requirements;
mod sharing;
mod short_circuit;
mod stack;
mod taint;
mod transfers;
mod version_gates;
mod visitors;
mod write;

use std::collections::HashMap;
use std::mem::take;

use analysis::{Analysis, Mark};
use assembly::Assembly;
use cdk_project::{Problem, ordered};
use graph::Graph;
use linked::Linked;
use ordering::Ordering;
use program::Program;
use providers::Providers;
use stack::StackPlan;

use crate::backend_config::checks::location_faults;
use crate::error::{At, Error, Locate, Result};
use crate::model::element::ElementKind;
use crate::model::ids::{ElementId, StackId};
use crate::model::tree::{Annotation, SharedTree};
use crate::settings::Settings;

use cdk_project::manifest::{self, DEFAULT_STACK, Level};
pub(crate) use write::write;

pub(crate) fn assemble(shared: &SharedTree, settings: &Settings, synth_at: At) -> Result<Assembly> {
    if let Some(problem) = settings.format.problem() {
        return Err(Error::Faults(vec![problem.at("the app", synth_at)]));
    }
    visitors::with_visitors(shared, || {
        let earlier_faults = shared.borrow().faults.len();
        builds::run(&mut shared.borrow_mut());
        let assembly = assemble_tree(shared, settings, synth_at);
        // The next synthesis builds again.
        shared.borrow_mut().faults.truncate(earlier_faults);
        assembly
    })
}

fn assemble_tree(shared: &SharedTree, settings: &Settings, synth_at: At) -> Result<Assembly> {
    let tree = &*shared.borrow();
    let program = &Program::new(shared, tree);
    let providers = &Providers::resolve(program);
    let ordering = &Ordering::resolve(program);
    let graph = &Graph::build(program, providers, ordering);
    let order = graph.order(program);
    let earlier_names = moves::collect(program);
    let mut moves = moves::plan(program, &earlier_names);
    let mut transfers = transfers::plan(program, &earlier_names);
    // The steps below would take as long as the oversized text is.
    let Some(hoisted) = sharing::hoist(program, graph) else {
        return program.fail_if_faults().map(|()| Assembly::default());
    };

    ephemeral::check(program, graph, &order);
    let outputs =
        order.iter().copied().filter(|element| tree.element(*element).kind == ElementKind::Output);
    let exports = graph.foreign_values().map(|(element, _)| element);
    let is_relevant = |element: &ElementId| {
        marking::is_relevant(tree.element(*element), graph.has_provisioner[*element])
    };
    let relevant = Vec::from_iter(order.iter().copied().filter(is_relevant));
    let wanted = outputs.chain(exports).chain(relevant.iter().copied()).collect();
    let secrets = &mut Analysis::run(program, graph, &order, Mark::Sensitive, wanted);
    let marked_bodies = marking::marked_bodies(program, &order, secrets, &relevant);
    foreign_secrets::check(program, graph, &order, secrets);
    let mut dependencies = ordering.stacks.clone();
    let mut crossings = cross_stack::link(program, graph, secrets, &mut dependencies);
    module::check(program, &dependencies);

    let mut hoisted_in = tree.stacks.defaults::<Vec<_>>();
    hoisted.into_iter().for_each(|shared| hoisted_in[tree.stack_of(shared.user.0)].push(shared));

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
    let mut annotations_of = tree.stacks.defaults::<Vec<_>>();
    for Annotation { stack, construct_path, level, message, .. } in annotations.iter().cloned() {
        annotations_of[stack].push(manifest::Annotation { construct_path, level, message });
    }

    // An empty default stack would destroy whatever an earlier program kept in it.
    let is_written = |stack: StackId| {
        program.stack_name(stack) != DEFAULT_STACK || !program.members[stack].is_empty()
    };
    let written = Vec::from_iter(tree.stacks.ids().filter(|stack| is_written(*stack)));
    let stacks = Vec::from_iter(written.iter().map(|&id| {
        let plan = StackPlan {
            id,
            crossings: take(&mut crossings[id]),
            moves: take(&mut moves[id]),
            transfers: take(&mut transfers[id]),
            hoisted: take(&mut hoisted_in[id]),
        };
        let mut files = stack::synthesize(&linked, plan);
        let producers = dependencies[id].entries().iter().filter(|(it, _)| is_written(*it));
        files.entry.dependencies =
            producers.map(|(producer, _)| program.stack_name(*producer).into()).collect();
        ordered::sort(&mut files.entry.dependencies);
        files.entry.annotations = take(&mut annotations_of[id]);
        files
    }));
    let backends = written
        .iter()
        .copied()
        .zip(&stacks)
        .filter(|(_, files)| !files.is_module)
        .map(|(stack, files)| (stack, &files.recorded.backend));
    program.report_all(location_faults(tree, settings, backends));
    assets::refuse_state(program, settings, &stacks);
    program.fail_if_faults()?;
    Ok(Assembly { stacks, annotations, asset_hashes: tree.scanner.hashes.to_save() })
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
    ordered::sort_by(&mut annotations, |a, b| {
        (&a.construct_path, &a.message).cmp(&(&b.construct_path, &b.message))
    });
    for Annotation { stack, construct_path, level, message, at } in &annotations {
        let is_in_manifest =
            !program.members[*stack].is_empty() && !program.tree.stacks[*stack].is_module;
        let reaches_caller = settings.caller_reports_annotations && is_in_manifest;
        if *level == Level::Error && !reaches_caller {
            program.report_at(construct_path, at, Problem::new(message, ""));
        }
    }
    annotations
}

fn check_data(program: &Program<'_>) -> HashMap<ElementId, ElementId> {
    let mut sources = HashMap::new();
    for (element, data) in program.tree.elements.entries() {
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
