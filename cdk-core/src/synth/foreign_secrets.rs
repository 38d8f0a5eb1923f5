//! Keeps a stack's state free of the secrets of other stacks that it does not use.
//!
//! A remote state copies every output of the producer into the consumer's state, and neither engine
//! has a way to read fewer. So synthesis refuses such a link until the program accepts it.

use std::collections::HashSet;
use std::rc::Rc;

use cdk_project::{Problem, ordered};

use super::analysis::{Analysis, Mark, Place};
use super::graph::{Foreign, Graph, crossing_part, foreign};
use super::program::Program;
use super::taint::Taint;
use crate::model::element::ElementKind;
use crate::model::ids::{ElementId, IdVec, StackId};
use crate::model::term::{Kind, Node, Term};

/// A sensitive output of a stack.
struct Secret<'a> {
    /// The value that a stack must use for this output to be of use to it.
    value: Option<Foreign<'a>>,
    /// The element that a message names.
    element: ElementId,
}

/// Reports each stack whose state would hold a secret that it does not use. `secrets` has been run
/// for all outputs and all values that cross.
pub(super) fn check<'a>(
    program: &'a Program<'a>,
    graph: &Graph<'a>,
    order: &[ElementId],
    secrets: &Analysis<'_>,
) {
    if graph.needs.iter().all(|needs| needs.values.is_empty()) {
        return;
    }
    let tree = program.tree;
    let published = published_secrets(program, graph, secrets);
    let is_mixed = |value: &Foreign<'_>| {
        matches!(secrets.of_foreign(*value), Taint::Items(..) | Taint::Fields(..))
    };
    let readers = graph.needs.entries().filter(|(_, needs)| needs.values.keys().any(is_mixed));
    let readers = Vec::from_iter(readers.map(|(stack, _)| stack));
    let wanted = readers.iter().flat_map(|stack| &program.members[*stack]).copied().collect();
    let mut analysis = Analysis::run(program, graph, order, Mark::Sensitive, wanted);

    for (consumer, needs) in graph.needs.entries() {
        let with_used_secrets = match readers.binary_search(&consumer) {
            Ok(_) => used_secrets(program, &mut analysis, consumer),
            Err(_) => HashSet::new(),
        };
        let is_used = |value: &Foreign<'_>| {
            needs.values.contains_key(value)
                && (!is_mixed(value)
                    || with_used_secrets.contains(&(value.0, value.1.map(Into::into))))
        };
        let accepted = &tree.stacks[consumer].accepts_secrets_from;
        let mut checked = HashSet::<StackId>::from_iter(accepted.iter().copied());
        for (&(source, _), &(user, at)) in &needs.values {
            let producer = tree.stack_of(source);
            if !checked.insert(producer) {
                continue;
            }
            let unused = published[producer].iter().filter(|secret| {
                !secret.value.is_some_and(|value| is_used(&value) || is_used(&(value.0, None)))
            });
            let mut unused = Vec::from_iter(unused.map(|secret| secret.element));
            ordered::sort_unique(&mut unused);
            if !unused.is_empty() {
                program.report(user, at, problem(program, consumer, producer, &unused));
            }
        }
    }
}

fn problem(
    program: &Program<'_>,
    consumer: StackId,
    producer: StackId,
    unused: &[ElementId],
) -> Problem {
    const SHOWN: usize = 10;
    let (consumer, producer) = (program.stack_name(consumer), program.stack_name(producer));
    let mut cause = format!(
        "reading the stack `{producer}` copies all its outputs into the state of `{consumer}`, \
         with secrets that `{consumer}` does not use:"
    );
    for element in unused.iter().take(SHOWN) {
        cause += &format!("\n    {}", program.describe(*element));
    }
    if unused.len() > SHOWN {
        cause += &format!("\n    … and {} more", unused.len() - SHOWN);
    }
    let fix = format!(
        "keep those secrets in a stack of their own,\n\
         or, if a value crosses whole, read a `local` of `{producer}` that has only the parts you \
         need,\nor accept this: \
         `app.stack({consumer:?}).accept_secrets_from(&app.stack({producer:?}));`"
    );
    Problem::new(cause, fix)
}

/// The sensitive outputs of each stack: its own, and those for other stacks.
fn published_secrets<'a>(
    program: &Program<'a>,
    graph: &Graph<'a>,
    secrets: &Analysis<'_>,
) -> IdVec<StackId, Vec<Secret<'a>>> {
    let tree = program.tree;
    let mut published = tree.stacks.defaults::<Vec<_>>();
    let mut crossing = Vec::from_iter(graph.foreign_values());
    ordered::sort_unique(&mut crossing);
    for value in crossing.into_iter().filter(|value| !secrets.of_foreign(*value).is_clean()) {
        let secret = Secret { value: Some(value), element: value.0 };
        published[tree.stack_of(value.0)].push(secret);
    }
    for (element, data) in tree.elements.entries() {
        if data.kind == ElementKind::Output
            && (data.body.flag("sensitive") || !secrets.of_element(element).is_clean())
        {
            let value = data.body.value("value").and_then(|value| containing_value(program, value));
            published[tree.stack_of(element)].push(Secret { value, element });
        }
    }
    published
}

/// The value that another stack would read to get `term`, if `term` is that value or a part of it.
fn containing_value<'a>(program: &Program<'_>, term: &'a Term) -> Option<Foreign<'a>> {
    let Term::Node(node) = term else { return None };
    crossing_part(program, node).or_else(|| match &node.kind {
        Kind::Attribute(base, _) | Kind::Index(base, _) => containing_value(program, base),
        _ => None,
    })
}

/// The values of other stacks from which `stack` takes a secret part.
fn used_secrets<'a>(
    program: &Program<'_>,
    analysis: &mut Analysis<'a>,
    stack: StackId,
) -> HashSet<(ElementId, Option<String>)> {
    let mut search = Search { program, stack, used: HashSet::new(), seen: HashSet::new() };
    for &element in &program.members[stack] {
        let (mut collections, mut has_secret) = (Vec::new(), false);
        let mut body = program.tree.element(element).body.clone();
        analysis.visit_terms(element, &mut body, &mut |analysis, place, term, _| match place {
            Place::ForEach | Place::Control => collections.push(term.clone()),
            Place::Argument | Place::ProvisionerArgument => {
                has_secret |= analysis.is_marked(term);
                search.term(analysis, term, true);
            }
        });
        // The secrets in a loop's items count only if some argument takes a secret.
        collections.iter().for_each(|term| search.term(analysis, term, has_secret));
    }
    search.used
}

struct Search<'a> {
    program: &'a Program<'a>,
    stack: StackId,
    used: HashSet<(ElementId, Option<String>)>,
    seen: HashSet<(*const Node, bool)>,
}

impl Search<'_> {
    /// `is_passed_on` says whether a secret in the value of `term` would be used.
    fn term(&mut self, analysis: &mut Analysis<'_>, term: &Term, is_passed_on: bool) {
        let Term::Node(node) = term else { return };
        if term.is_constant() || !self.seen.insert((Rc::as_ptr(node), is_passed_on)) {
            return;
        }
        if let Some((element, attribute)) = foreign(self.program, self.stack, node) {
            self.used.extend(is_passed_on.then(|| (element, attribute.map(Into::into))));
            return;
        }
        let is_revealed = matches!(&node.kind, Kind::Call(call) if call.function == "nonsensitive");
        let is_passed_on = is_revealed || is_passed_on && analysis.is_marked(term);
        node.kind.for_each_child(&mut |operand, _| self.term(analysis, operand, is_passed_on));
    }
}
