//! Values that cross between stacks: an output in the producer, and a remote state and a local in
//! the consumer.

use std::collections::BTreeMap;

use super::generated::Generated;
use super::graph::{Foreign, Graph, depth_first, describe_cycle};
use super::logical_id::push_stripped;
use super::ordering::Reason;
use super::program::Program;
use super::taint::{Analysis, Taint};
use crate::backend::BackendData;
use crate::builder::body::Body;
use crate::error::{At, Problem};
use crate::expr::Term;
use crate::expr::term::ForResult;
use crate::tree::element::ElementKind;

/// What one stack needs for the values that it shares and reads.
#[derive(Default)]
pub(super) struct Crossings<'a> {
    pub blocks: Vec<Generated>,
    /// The local that holds each value of another stack.
    pub locals: BTreeMap<Foreign<'a>, String>,
}

fn stripped(prefix: &str, text: &str) -> String {
    let mut name = prefix.to_owned();
    push_stripped(&mut name, text);
    name
}

/// Links the stacks, and adds each producer to the `dependencies` of its consumers.
pub(super) fn link<'a>(
    program: &Program<'a>,
    graph: &Graph<'a>,
    secrets: &Analysis<'_>,
    dependencies: &mut [BTreeMap<u32, Reason>],
) -> Vec<Crossings<'a>> {
    let tree = program.tree;
    let mut stacks: Vec<Crossings<'a>> = tree.stacks.iter().map(|_| Crossings::default()).collect();
    let mut exported = BTreeMap::new();
    for (consumer, needs) in graph.needs.iter().enumerate() {
        let (mut remote_states, mut namesakes) = (BTreeMap::new(), BTreeMap::new());
        for (&(source, attribute), &(user, at)) in &needs.values {
            let data = tree.element(source);
            if matches!(data.kind, ElementKind::Provider | ElementKind::Action) {
                let cause = format!(
                    "{} has no value that could cross to another stack",
                    program.describe(source)
                );
                program.report(user, at, Problem::new(cause, "add one to this stack too"));
            }
            let producer = tree.stack_of(source);
            let producer_name = program.stack_name(producer);
            dependencies[consumer].entry(producer).or_insert_with(|| (tree.element_path(user), at));

            let element = Term::symbol(program.address(source).to_owned());
            let value = Export {
                id: stripped(
                    "",
                    &[program.address(source), attribute.unwrap_or_default()].concat(),
                ),
                term: attribute.map_or(element.clone(), |name| element.attribute(name.to_owned())),
                taint: secrets.of_foreign((source, attribute)),
                may_be_null: attribute.is_some() || !data.kind.is_ordered(),
            };
            exported.entry((source, attribute)).or_insert_with(|| {
                stacks[producer as usize].blocks.extend(value.outputs(source, data.at));
            });

            let blocks = &mut stacks[consumer].blocks;
            let outputs = remote_states.entry(producer).or_insert_with(|| {
                let name = stripped("cross-stack-reference-input-", producer_name);
                if let Some(other) = namesakes.insert(name.clone(), producer_name) {
                    let cause = format!("the stacks `{other}` and `{producer_name}` would both be read as `{name}`");
                    let fix = "let their names differ in an ASCII letter or a digit, since an address keeps no dot or other letter";
                    program.report(user, at, Problem::new(cause, fix));
                }
                let [theirs, own] = [producer as usize, consumer].map(|stack| BackendData::of(&tree.stacks[stack]));
                if theirs.is_ambiguous_to(&own) {
                    let cause = format!("the `cloud` block of `{producer_name}` does not say which workspace to read");
                    let fix = "give that stack's workspace a `name`, or read it with `backend::RemoteState`";
                    program.report(user, at, Problem::new(cause, fix));
                }
                let body = theirs.remote_state(&own);
                let block = Generated::new(ElementKind::DataSource, &["terraform_remote_state", &name], body, user, at);
                let outputs = Term::symbol(format!("{}.outputs", block.address));
                blocks.push(block);
                outputs
            });
            let name = format!("{}-{}", stripped("cross-stack-input-", producer_name), value.id);
            let local = Generated::local(&name, value.read_from(outputs), user, at);
            stacks[consumer].locals.insert((source, attribute), local.address.clone());
            stacks[consumer].blocks.push(local);
        }
    }
    check_cycles(program, dependencies);
    stacks
}

struct Export {
    /// The reference, stripped.
    id: String,
    term: Term,
    taint: Taint,
    may_be_null: bool,
}

// Terraform does not store a null output. If the consumer took a missing output for null, it would
// also take a producer that was never applied for one. So a second output, which is itself null
// otherwise, vouches for it.
impl Export {
    fn output_name(&self) -> String {
        format!("cross-stack-output-{}", self.id)
    }

    fn null_witness_name(&self) -> String {
        format!("cross-stack-null-{}", self.id)
    }

    fn outputs(&self, source: u32, at: At) -> Vec<Generated> {
        let output = |name: String, value: Term| {
            let mut body = Body::default();
            body.set("value", Some(value), at);
            body.set("sensitive", (!self.taint.is_clean()).then_some(Term::Bool(true)), at);
            Generated::new(ElementKind::Output, &[&name], body, source, at)
        };
        let witness = Term::conditional(self.term.is_null(), Term::Int(0), Term::Null);
        let witness = self.may_be_null.then(|| output(self.null_witness_name(), witness));
        witness.into_iter().chain([output(self.output_name(), self.term.clone())]).collect()
    }

    fn read_from(&self, outputs: &Term) -> Term {
        let mut value = outputs.attribute(self.output_name());
        if self.may_be_null {
            let null =
                Term::list(vec![Term::Null]).index(outputs.attribute(self.null_witness_name()));
            value = Term::call("try", [value, null]);
        }
        mark_again(value, &self.taint)
    }
}

/// Remote state has no marks, so this hides the secret parts of `value` again. The rest stays
/// usable in `for_each`.
fn mark_again(value: Term, taint: &Taint) -> Term {
    // Wherever the value has another shape than expected, such as null, all of it is hidden.
    let hidden = Term::call("sensitive", [value.clone()]);
    match taint {
        Taint::Clean => value,
        Taint::Whole => hidden,
        Taint::Fields(fields, _) => {
            let field = |(name, taint): (&String, _)| {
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

fn check_cycles(program: &Program<'_>, dependencies: &[BTreeMap<u32, Reason>]) {
    let edges: Vec<Vec<u32>> =
        dependencies.iter().map(|producers| producers.keys().copied().collect()).collect();
    depth_first(
        edges.len(),
        |stack, index| edges[stack as usize].get(index).copied(),
        |cycle| {
            let next: BTreeMap<u32, u32> =
                cycle.iter().copied().zip(cycle.iter().copied().cycle().skip(1)).collect();
            let reason = |stack: u32| &dependencies[stack as usize][&next[&stack]];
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
