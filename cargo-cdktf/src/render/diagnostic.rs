//! The engine's diagnostics in the style of rustc, over the user's Rust.

use std::collections::{BTreeSet, HashMap};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use cdk_deploy::{Diagnostic, Severity};

/// Each fault once, with the other stacks that have it too. A construct that several stacks use
/// gives the same message at the same line in each.
pub fn distinct_diagnostics(by_stack: &[(String, Diagnostic)]) -> Vec<String> {
    let (mut faults, mut positions) = (Vec::new(), HashMap::new());
    for (stack, one) in by_stack {
        let place = one.location.as_ref().map(ToString::to_string).or(one.address.clone());
        let notes = Vec::from_iter(one.notes.iter().filter(|note| note.starts_with("at ")));
        let position = positions.entry((&one.summary, &one.detail, place, notes));
        let position = *position.or_insert_with(|| {
            faults.push((stack, one.clone(), BTreeSet::new()));
            faults.len() - 1
        });
        let (first, _, others) = &mut faults[position];
        others.extend((*first != stack).then_some(stack.as_str()));
    }
    let render = |(stack, mut one, others): (&String, Diagnostic, BTreeSet<&str>)| {
        let noun = if others.len() == 1 { "stack" } else { "stacks" };
        let names = Vec::from_iter(others).join(", ");
        one.notes.extend((!names.is_empty()).then(|| format!("the same in {noun} {names}")));
        diagnostic(stack, &one)
    };
    faults.into_iter().map(render).collect()
}

pub fn diagnostic(stack: &str, diagnostic: &Diagnostic) -> String {
    let level = if diagnostic.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
    let mut group = Group::with_title(level.primary_title(&diagnostic.summary));
    let subject = match (&diagnostic.construct_path, &diagnostic.address) {
        (Some(path), Some(address)) => format!("in {path} ({address})"),
        (_, Some(address)) => format!("in {address} of stack {stack}"),
        (_, None) => format!("in stack {stack}"),
    };
    let mut notes: Vec<&str> = diagnostic.notes.iter().map(String::as_str).collect();
    match diagnostic.location.as_ref().map(|location| (location, &location.text)) {
        Some((location, Some((before, after)))) => {
            let call =
                AnnotationKind::Primary.span(before.len()..before.len() + call_length(after));
            let line =
                Snippet::source(format!("{before}{after}")).line_start(location.line as usize);
            group = group.element(line.path(&location.file).annotation(call.label(&subject)));
        }
        unreadable => {
            if let Some((location, _)) = unreadable {
                let origin = Origin::path(&location.file).line(location.line as usize);
                group = group.element(origin.char_column(location.column as usize));
            }
            notes.push(&subject);
        }
    }
    let notes =
        [diagnostic.detail.as_str()].into_iter().filter(|detail| !detail.is_empty()).chain(notes);
    let group = group.elements(notes.map(|note| Level::NOTE.message(note)));
    Renderer::styled().render(&[group]) + "\n"
}

/// The length of the method call that `text` starts with, as far as it is on this line.
fn call_length(text: &str) -> usize {
    let mut depth = 0;
    let closes_call = |c: char| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        c == ')' && depth == 0
    };
    text.find(closes_call).map_or(text.len(), |index| index + 1)
}
