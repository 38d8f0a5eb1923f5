//! Finds the Rust literals that become secrets. They stand in the program and the configuration as
//! plain text, so the command line must be told which they are before it quotes either.

use std::collections::HashSet;
use std::rc::Rc;

use cdk_project::manifest::Level;
use cdk_project::ordered;
use cdk_project::schema_table::covers;

use super::graph::Graph;
use super::program::Program;
use crate::error::At;
use crate::model::element::{ElementData, ElementKind, Source};
use crate::model::ids::{IdVec, StackId};
use crate::model::term::{Kind, MAX_DEPTH, Node, Term};
use crate::model::tree::Annotation;

/// The settings of a `connection` block that hold credentials.
const CONNECTION_SECRETS: [&str; 5] =
    ["bastion_password", "bastion_private_key", "password", "private_key", "proxy_user_password"];

/// The literals of one stack that are, or are part of, a secret. Both lists are sorted.
#[derive(Default)]
pub(super) struct LiteralSecrets {
    /// The calls that were given one.
    pub calls: Vec<At>,
    pub texts: Vec<String>,
}

/// The literal secrets of each stack, and a warning for each credential in a backend and each
/// sensitive argument that is wholly literal.
pub(super) fn find<'a>(
    program: &Program<'a>,
    graph: &Graph<'a>,
) -> (IdVec<StackId, LiteralSecrets>, Vec<Annotation>) {
    let tree = program.tree;
    let mut warnings = Vec::new();
    let mut warn = |stack, construct_path, message, at| {
        warnings.push(Annotation { stack, construct_path, level: Level::Warning, message, at });
    };
    let mut credentials = Vec::new();
    for (stack, data) in tree.stacks.entries() {
        for (name, value, at) in data.backend.iter().flat_map(|it| it.settings_with_credentials()) {
            let message = format!(
                "the backend's `{name}` holds a credential, which is written into this stack's \
                 configuration as plain text and withheld from the stacks that read its state; \
                 supply it through the environment"
            );
            warn(stack, data.name.to_string(), message, at);
            credentials.push((value, stack, at));
        }
    }
    let by_hand =
        graph.marked_by_hand.iter().map(|(term, user, at)| (*term, tree.stack_of(*user), *at));
    let of_backends = credentials.iter().map(|(term, stack, at)| (term, *stack, *at));
    let mut pending = Vec::from_iter(by_hand.chain(of_backends));
    for (element, data) in tree.elements.entries() {
        for_each_secret_argument(data, graph.has_provisioner[element], &mut |name, value, at| {
            pending.push((value, tree.stack_of(element), at));
            if let Some(name) = name
                && value.is_constant()
                && !matches!(value, Term::Null | Term::Bool(_))
            {
                let message = format!(
                    "`{name}` is sensitive, but its value is written into the configuration as \
                     plain text; pass a sensitive variable instead"
                );
                warn(tree.stack_of(element), tree.element_path(element), message, at);
            }
        });
    }

    let mut found = tree.stacks.defaults::<LiteralSecrets>();
    let mut seen = HashSet::<(*const Node, StackId)>::new();
    while let Some(start) = pending.pop() {
        let (term, stack, at) = look_up(program, start, &mut { MAX_DEPTH });
        let text = match term {
            Term::Text(text) if !text.is_empty() => text.to_string(),
            Term::Int(number) => number.to_string(),
            Term::Node(node) => match &node.kind {
                Kind::Number(digits) => digits.to_string(),
                Kind::Reference(reference) => {
                    // `look_up` may have stopped in the middle of a chain.
                    let target = program.resolve(reference).map(|element| tree.element(element));
                    let goes_on = target.and_then(own_value).is_some()
                        && seen.insert((Rc::as_ptr(node), stack));
                    pending.extend(goes_on.then_some((term, stack, at)));
                    continue;
                }
                kind if seen.insert((Rc::as_ptr(node), stack)) => {
                    for_each_ingredient(kind, &mut |part| pending.push((part, stack, at)));
                    continue;
                }
                _ => continue,
            },
            _ => continue,
        };
        // A loop gives the same literal many times in a row.
        let LiteralSecrets { calls, texts } = &mut found[stack];
        if !calls.last().is_some_and(|last| std::ptr::eq(*last, at)) {
            calls.push(at);
        }
        if texts.last() != Some(&text) {
            texts.push(text);
        }
    }
    for stack in tree.stacks.ids() {
        ordered::sort_unique(&mut found[stack].calls);
        ordered::sort_unique(&mut found[stack].texts);
    }
    (found, warnings)
}

/// Calls `visit` with each argument that holds a secret by definition. It gets the name of one that
/// a schema calls sensitive or write-only.
fn for_each_secret_argument<'a>(
    data: &'a ElementData,
    may_connect: bool,
    visit: &mut dyn FnMut(Option<String>, &'a Term, At),
) {
    let (sensitive, write_only) = match (&data.source, data.kind) {
        (Source::Schema(schema), _) => (schema.secrets, schema.write_only),
        (Source::Module(schema), _) => (schema.sensitive_inputs, schema.ephemeral_inputs),
        (_, ElementKind::Variable | ElementKind::Output) => {
            if data.body.flag("sensitive") || data.body.flag("ephemeral") {
                own_value(data).into_iter().for_each(|(value, at)| visit(None, value, at));
            }
            return;
        }
        _ => ("", ""),
    };
    if sensitive.is_empty() && write_only.is_empty() && !may_connect {
        return;
    }
    data.body.for_each_argument(&mut Vec::new(), &mut |names, value, at| match names {
        _ if covers(sensitive, names) || covers(write_only, names) => {
            visit(Some(names.join(".")), value, at)
        }
        [.., "connection", name] if CONNECTION_SECRETS.contains(name) => visit(None, value, at),
        _ => {}
    });
}

/// The value of a local or an output, or the default of a variable.
fn own_value(data: &ElementData) -> Option<(&Term, At)> {
    let name = match data.kind {
        ElementKind::Local | ElementKind::Output => "value",
        ElementKind::Variable => "default",
        _ => return None,
    };
    Some((data.body.value(name)?, data.body.entry(name)?.at))
}

/// A term, with the stack and the call that it was given to.
type Placed<'a> = (&'a Term, StackId, At);

/// What a term stands for, if it is a local, a variable, or a known part of a literal in one. It
/// takes at most `steps` steps, since locals may form a long chain or a cycle.
fn look_up<'a>(program: &Program<'a>, placed: Placed<'a>, steps: &mut u16) -> Placed<'a> {
    let (term, stack, at) = placed;
    if *steps == 0 {
        return placed;
    }
    *steps -= 1;
    let (base, key) = match term.kind() {
        Some(Kind::Reference(reference)) => {
            let target = program.resolve(reference).and_then(|element| {
                let (value, at) = own_value(program.tree.element(element))?;
                Some((value, program.tree.stack_of(element), at))
            });
            return target.map_or(placed, |target| look_up(program, target, steps));
        }
        Some(Kind::Attribute(base, name)) => (base, Term::text(name)),
        Some(Kind::Index(base, key)) => (base, key.clone()),
        _ => return placed,
    };
    let (base, stack, at) = look_up(program, (base, stack, at), steps);
    let part = match (base.kind(), &key) {
        (Some(Kind::List(items)), Term::Int(index)) => {
            usize::try_from(*index).ok().and_then(|index| items.get(index))
        }
        (Some(Kind::Object(entries)), Term::Text(key)) => {
            entries.iter().find(|(name, _)| name.as_text() == Some(key)).map(|(_, value)| value)
        }
        _ => None,
    };
    // Any part of the base may be the one that is picked.
    part.map_or((base, stack, at), |part| look_up(program, (part, stack, at), steps))
}

/// Calls `visit` with the operands that can show in the value, and not with those that only choose
/// it, such as a condition, a key or a file's name.
fn for_each_ingredient<'a>(kind: &'a Kind, visit: &mut dyn FnMut(&'a Term)) {
    match kind {
        Kind::Object(entries) => entries.iter().for_each(|(_, value)| visit(value)),
        Kind::Index(collection, _) => visit(collection),
        Kind::Conditional(parts) => parts[1..].iter().for_each(visit),
        Kind::Call(call) => {
            let chooser = match &*call.function {
                "element" | "lookup" => Some(1),
                _ => call.reads_file().then_some(0),
            };
            let arguments = call.arguments.iter().enumerate();
            arguments.filter(|(index, _)| Some(*index) != chooser).for_each(|(_, it)| visit(it));
        }
        _ => kind.for_each_child(&mut |operand, _| visit(operand)),
    }
}
