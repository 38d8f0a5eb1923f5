//! Adds `sensitive(..)` where an argument holds a secret that Terraform would not know for one: a
//! provider's copy of it, or what a provisioner reads from the state through `self`.

use std::collections::HashMap;

use cdk_project::Problem;

use super::analysis::{Analysis, Place};
use super::copied_attributes::copies_of;
use super::program::Program;
use super::taint::Taint;
use crate::model::body::{Body, Content};
use crate::model::element::{ElementData, ElementKind};
use crate::model::ids::ElementId;
use crate::model::term::{Kind, Term};

/// A heavier literal is marked as a whole, since it may be shared within itself many times over.
const MAX_WEIGHT_TO_SPLIT: u32 = 16 << 10;

/// Whether [`marked_bodies`] must know the secrets in this element.
pub(super) fn is_relevant(data: &ElementData, has_provisioner: bool) -> bool {
    let may_hold_secret = |name| match data.body.entry(name).map(|entry| &entry.content) {
        Some(Content::Value(term, _)) => !term.is_constant(),
        Some(Content::Nested(_)) => true,
        None => data.body.meta().is_some_and(|meta| !meta.overrides.is_empty()),
    };
    has_provisioner || copies_of(data).iter().any(|copy| may_hold_secret(copy.from))
}

/// The body to write for each element that needs a mark. `relevant` are the elements for which
/// [`is_relevant`] holds, and `secrets` has been run for them.
pub(super) fn marked_bodies<'a>(
    program: &'a Program<'a>,
    order: &[ElementId],
    secrets: &mut Analysis<'a>,
    relevant: &[ElementId],
) -> HashMap<ElementId, Body> {
    let tree = program.tree;
    let (mut bodies, mut copies) = (HashMap::new(), HashMap::new());
    for &element in relevant {
        let (data, instance) = (tree.element(element), secrets.of_instance(element));
        let copied = Taint::in_fields(
            copies_of(data).into_iter().map(|copy| (copy.to, instance.item(Some(copy.to)))),
        );
        if !copied.is_clean() {
            let is_repeated = data.body.repetition().is_some();
            copies.insert(element, if is_repeated { copied.in_items() } else { copied });
        }
        // The engine withholds a provisioner's log only if one of its arguments has the mark.
        if data.body.entry("provisioner").is_some() {
            mark(program, secrets, element, Place::ProvisionerArgument, &mut bodies);
        }
    }
    if !copies.is_empty() {
        let copies = &mut Analysis::of_copies(program, order, copies);
        // A local stays as it is, so that its other parts can still be used in `for_each`.
        for &element in order.iter().filter(|it| tree.element(**it).kind != ElementKind::Local) {
            mark(program, copies, element, Place::Argument, &mut bodies);
        }
    }
    bodies
}

/// Marks what `analysis` finds in the terms of `element` that are at the `wanted` place.
fn mark<'a>(
    program: &Program<'_>,
    analysis: &mut Analysis<'a>,
    element: ElementId,
    wanted: Place,
    bodies: &mut HashMap<ElementId, Body>,
) {
    let earlier = bodies.remove(&element);
    let mut is_changed = earlier.is_some();
    let mut body = earlier.unwrap_or_else(|| program.tree.element(element).body.clone());
    analysis.visit_terms(element, &mut body, &mut |analysis, place, term, at| {
        if place == wanted && analysis.is_marked(term) {
            (*term, is_changed) = (with_marks(analysis, term), true);
        } else if (place, wanted) == (Place::ForEach, Place::Argument)
            && matches!(analysis.term(term), Taint::Whole)
        {
            let problem = Problem::new(
                "`for_each` is given a copy of a secret, which would show in every address",
                "use other keys, or `fns::nonsensitive` if these may be shown",
            );
            program.report(element, at, problem);
        }
    });
    if is_changed {
        bodies.insert(element, body);
    }
}

/// `term` with the same value and type, and with `sensitive(..)` around its secret parts.
fn with_marks(analysis: &mut Analysis<'_>, term: &Term) -> Term {
    if !analysis.is_marked(term) {
        return term.clone();
    }
    match term.kind().filter(|_| term.weight() <= MAX_WEIGHT_TO_SPLIT) {
        Some(Kind::List(items)) => {
            Term::list(items.iter().map(|item| with_marks(analysis, item)).collect())
        }
        Some(Kind::Object(entries)) if entries.iter().all(|(key, _)| key.is_constant()) => {
            let entry = |(key, value): &(Term, Term)| (key.clone(), with_marks(analysis, value));
            Term::object(entries.iter().map(entry).collect())
        }
        _ => term.clone().converted("sensitive"),
    }
}

#[cfg(test)]
mod tests {
    use crate::prelude::*;
    use crate::testing::support::{assert_mentions, faults};

    #[test]
    fn a_copy_of_a_secret_cannot_become_an_address() {
        let message = faults(|stack| {
            let copy = TerraformData::builder()
                .input(fns::sensitive("key"))
                .add_to(stack, "copy")
                .output();
            let keys = list![copy.cast::<String>()].to_set();
            TerraformData::builder().for_each(keys, |it, _| it).add_to(stack, "each");
        });
        assert_mentions(&message, &["`for_each` is given a copy of a secret", "fns::nonsensitive"]);
    }
}
