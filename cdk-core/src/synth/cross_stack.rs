//! Values that cross between stacks: an output in the producer, and a remote state and a local in
//! the consumer.

use std::collections::{HashMap, HashSet};

use cdk_project::Problem;
use cdk_project::cross_stack::{EXPORT_PREFIX, INPUT_PREFIX, NULL_EXPORT_PREFIX, import_name};
use cdk_project::ordered::SmallMap;

use super::analysis::Analysis;
use super::cycles::{depth_first, describe_cycle};
use super::generated::Generated;
use super::graph::{Foreign, Graph};
use super::ordering::StackDependencies;
use super::program::Program;
use super::taint::Taint;
use crate::error::At;
use crate::logical_id::push_stripped;
use crate::model::body::Body;
use crate::model::element::ElementKind;
use crate::model::ids::{ElementId, IdVec, StackId};
use crate::model::term::{ForResult, Term};
use crate::model::tree::BackendData;

/// What one stack needs for the values that it shares and reads.
#[derive(Default)]
pub(super) struct Crossings<'a> {
    pub blocks: Vec<Generated>,
    /// The local that holds each value of another stack.
    pub locals: HashMap<Foreign<'a>, String>,
}

/// `text` without what Terraform does not allow in a name.
fn stripped(text: &str) -> String {
    let mut name = String::new();
    push_stripped(&mut name, text);
    name
}

/// Links the stacks, and adds each producer to the `dependencies` of its consumers.
pub(super) fn link<'a>(
    program: &Program<'a>,
    graph: &Graph<'a>,
    secrets: &Analysis<'_>,
    dependencies: &mut StackDependencies,
) -> IdVec<StackId, Crossings<'a>> {
    let tree = program.tree;
    let mut stacks = tree.stacks.defaults::<Crossings<'a>>();
    let mut exported = HashSet::new();
    for (consumer, needs) in graph.needs.entries() {
        let (mut remote_states, mut producers_by_name) = (SmallMap::default(), SmallMap::default());
        for (&(source, attribute), &(user, at)) in &needs.values {
            let data = tree.element(source);
            if matches!(data.kind, ElementKind::Provider | ElementKind::Action) {
                let source = program.describe(source);
                let cause = format!("{source} has no value that could cross to another stack");
                program.report(user, at, Problem::new(cause, "add one to this stack too"));
            }
            let producer = tree.stack_of(source);
            let producer_name = program.stack_name(producer);
            dependencies[consumer].get_or_insert_with(producer, || (tree.element_path(user), at));

            let element = Term::symbol(program.address(source).to_owned());
            let value = Export {
                id: stripped(&[program.address(source), attribute.unwrap_or_default()].concat()),
                term: attribute.map_or(element.clone(), |name| element.attribute(name.to_owned())),
                taint: secrets.of_foreign((source, attribute)),
                may_be_null: attribute.is_some() || !data.kind.is_ordered(),
            };
            if exported.insert((source, attribute)) {
                stacks[producer].blocks.extend(value.outputs(source, data.at));
            }

            let blocks = &mut stacks[consumer].blocks;
            let outputs = remote_states.get_or_insert_with(producer, || {
                let name = import_name(producer_name);
                if let Some(other) = producers_by_name.insert(name.clone(), producer_name) {
                    let cause = format!(
                        "the stacks `{other}` and `{producer_name}` would both be read as `{name}`"
                    );
                    let fix = "let their names differ in an ASCII letter or a digit, since an \
                               address keeps no dot or other letter";
                    program.report(user, at, Problem::new(cause, fix));
                }
                let block = remote_state(program, producer, &name, (user, at));
                let outputs = Term::symbol(format!("{}.outputs", block.address));
                blocks.push(block);
                outputs
            });
            let name = format!("{INPUT_PREFIX}{}-{}", stripped(producer_name), value.id);
            let local = Generated::local(&name, value.read_from(outputs), user, at);
            stacks[consumer].locals.insert((source, attribute), local.address.clone());
            stacks[consumer].blocks.push(local);
        }
    }
    check_cycles(program, dependencies);
    stacks
}

/// The data source `name`, through which the stack of `user` reads `producer`.
fn remote_state(
    program: &Program<'_>,
    producer: StackId,
    name: &str,
    (user, at): (ElementId, At),
) -> Generated {
    let tree = program.tree;
    let [theirs, own] =
        [producer, tree.stack_of(user)].map(|stack| BackendData::of(&tree.stacks[stack]));
    if theirs.is_ambiguous_to(&own) {
        let producer = program.stack_name(producer);
        let cause =
            format!("the `cloud` block of `{producer}` does not say which workspace to read");
        let fix = "give that stack's workspace a `name`, or read it with `backend::RemoteState`";
        program.report(user, at, Problem::new(cause, fix));
    }
    let labels = ["terraform_remote_state", name];
    Generated::new(ElementKind::DataSource, &labels, theirs.remote_state(&own), user, at)
}

/// A value that a producer offers.
struct Export {
    /// Its address and attribute, as they appear in the names of the outputs.
    id: String,
    term: Term,
    taint: Taint,
    may_be_null: bool,
}

// Terraform does not store a null output, so a missing output means either null or a producer
// that was never applied. A second output tells them apart: it exists only while the value is null.
impl Export {
    fn output_name(&self) -> String {
        format!("{EXPORT_PREFIX}{}", self.id)
    }

    fn null_marker_name(&self) -> String {
        format!("{NULL_EXPORT_PREFIX}{}", self.id)
    }

    fn outputs(&self, source: ElementId, at: At) -> Vec<Generated> {
        let output = |name: String, value: Term| {
            let mut body = Body::default();
            body.set("value", Some(value), at);
            body.set("sensitive", (!self.taint.is_clean()).then_some(Term::Bool(true)), at);
            Generated::new(ElementKind::Output, &[&name], body, source, at)
        };
        let marker = Term::conditional(self.term.is_null(), Term::Int(0), Term::Null);
        let marker = self.may_be_null.then(|| output(self.null_marker_name(), marker));
        marker.into_iter().chain([output(self.output_name(), self.term.clone())]).collect()
    }

    fn read_from(&self, outputs: &Term) -> Term {
        let mut value = outputs.attribute(self.output_name());
        if self.may_be_null {
            let null =
                Term::list(vec![Term::Null]).index(outputs.attribute(self.null_marker_name()));
            value = Term::call("try", [value, null]);
        }
        mark_again(value, &self.taint)
    }
}

/// Remote state has no marks, so this hides the secret parts of `value` again. The rest stays
/// usable in `for_each`.
fn mark_again(value: Term, taint: &Taint) -> Term {
    // If the value does not have the expected shape, as when it is null, all of it is hidden.
    let hidden = Term::call("sensitive", [value.clone()]);
    match taint {
        Taint::Clean => value,
        Taint::Whole => hidden,
        Taint::Fields(fields, _) => {
            let field = |(name, taint): &(String, _)| {
                (Term::text(name), mark_again(value.attribute(name.clone()), taint))
            };
            let marked = Term::object(fields.iter().map(field).collect());
            Term::call("try", [Term::call("merge", [value.clone(), marked]), hidden])
        }
        Taint::Items(item, _) => {
            let as_map = Term::call("keys", [value.clone()]).for_each(|key| {
                (ForResult::Map(key.value()), mark_again(value.index(key.value()), item))
            });
            let as_list = value.for_each(|each| (ForResult::List, mark_again(each.value(), item)));
            Term::call("try", [as_map, as_list, hidden])
        }
    }
}

fn check_cycles(program: &Program<'_>, dependencies: &StackDependencies) {
    depth_first(
        dependencies.len(),
        |stack: StackId, index| Some(dependencies[stack].entries().get(index)?.0),
        |cycle| {
            let reason = |stack: StackId| {
                let position = cycle.iter().position(|it| *it == stack).unwrap_or_default();
                let next = cycle[(position + 1) % cycle.len()];
                dependencies[stack].get(&next).expect("each stack of a cycle waits for the next")
            };
            let describe = |stack| {
                format!(
                    "{}, because of {} ({})",
                    program.stack_name(stack),
                    reason(stack).0,
                    reason(stack).1
                )
            };
            let problem = Problem::new(
                describe_cycle("stacks", cycle, describe),
                "move what they need from each other into one of them, or into a third stack",
            );
            program.report_at(&reason(cycle[0]).0, reason(cycle[0]).1, problem);
        },
    );
}

#[cfg(test)]
mod tests {
    use crate::prelude::*;
    use crate::testing::support::{app_faults, assert_mentions};

    #[test]
    fn a_cycle_of_stacks_is_shown() {
        let message = app_faults(|app| {
            let [a, b, c] = ["a", "b", "c"].map(|name| app.stack(name));
            a.output("from_b", b.local("x", 1));
            b.output("from_c", c.local("x", 1));
            c.depends_on(&a);
        });
        assert_mentions(
            &message,
            &[
                "stacks wait for each other",
                "a, because of a/from_b",
                "b, because of b/from_c",
                "c, because of c (",
            ],
        );
    }

    #[test]
    fn two_producers_whose_names_give_one_address_are_named() {
        let message = app_faults(|app| {
            let ids = ["東京", "大阪"]
                .map(|name| TerraformData::builder().add_to(&app.stack(name), "it"));
            app.stack("web").output("both", template!("{}{}", ids[0].id(), ids[1].id()));
        });
        assert_mentions(
            &message,
            &["the stacks `東京` and `大阪` would both be read as", "differ in an ASCII letter"],
        );
    }

    #[test]
    fn a_cloud_stack_cannot_read_one_whose_workspace_has_no_name() {
        let message = app_faults(|app| {
            let [a, b] = ["a", "b"].map(|name| app.stack(name));
            for stack in [&a, &b] {
                stack.backend(backend::Cloud::builder().workspaces(|w| w.tags([stack.name()])));
            }
            b.output("value", a.local("value", 1));
        });
        assert_mentions(
            &message,
            &["the `cloud` block of `a` does not say which workspace to read"],
        );
    }
}
