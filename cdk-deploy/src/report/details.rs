//! One stack's plan as the lines of a `diff` block, which GitHub colours by their first character.

use std::cmp::Reverse;

use super::section::Item;
use super::text::fenced_line;
use crate::{Action, AttributeChange, Change, DiffLine, OutputChange, Plan};

/// What `plan` does, with the gravest first.
pub fn items(plan: &Plan) -> Vec<Item> {
    let mut changes = Vec::from_iter(&plan.changes);
    changes.sort_by_key(|change| Reverse(change.action));
    let moves = plan.state_moves.iter().map(|line| item('!', "state", line, &[]));
    let mut items = Vec::from_iter(changes.into_iter().map(change).chain(moves));
    items.extend(plan.drift.iter().map(drift));
    // An export that comes or goes says little but its long generated name.
    let (exports, outputs): (Vec<_>, Vec<_>) =
        plan.outputs.iter().partition(|output| output.is_export && output.action != Action::Update);
    items.extend(outputs.into_iter().map(output));
    for action in [Action::Create, Action::Delete] {
        let count = exports.iter().filter(|export| export.action == action).count();
        let text = format!("{} for other stacks", super::markdown::counted(count, "value"));
        items.extend((count > 0).then(|| item(sign(action), "export", &text, &[])));
    }
    if items.is_empty() {
        items.push(item('#', "state", "only the state changes", &[]));
    }
    items
}

fn change(change: &Change) -> Item {
    let facts = change.facts().join(", ");
    let name =
        if facts.is_empty() { change.name.clone() } else { format!("{} ({facts})", change.name) };
    let has_values = !matches!(change.action, Action::Delete | Action::Forget);
    let values = if has_values { &change.attributes[..] } else { &[] };
    item(sign(change.action), change.action.verb(), &name, values)
}

fn drift(change: &Change) -> Item {
    match change.action {
        Action::Delete => item('#', "vanished", &change.name, &[]),
        _ => item('#', "drifted", &change.name, &change.attributes),
    }
}

fn output(output: &OutputChange) -> Item {
    let name = match output.used_by.join(" and ") {
        none if none.is_empty() => output.name.clone(),
        users => format!("{} (used by {users})", output.name),
    };
    item(sign(output.action), "output", &name, &output.values)
}

fn sign(action: Action) -> char {
    match action {
        Action::Create | Action::Import => '+',
        Action::Delete | Action::Replace => '-',
        Action::Update | Action::Move | Action::Forget | Action::Invoke => '!',
        Action::Read => '#',
    }
}

fn item(sign: char, verb: &str, name: &str, values: &[AttributeChange]) -> Item {
    let short = fenced_line(&format!("{sign} {verb:<8} {name}"));
    Item { long: short.clone() + &values.iter().map(value).collect::<String>(), short }
}

fn value(change: &AttributeChange) -> String {
    let comments = [
        change.undoes_drift.then_some(AttributeChange::DRIFT_COMMENT),
        change.forces_replacement.then_some(AttributeChange::REPLACEMENT_COMMENT),
    ];
    let cause = String::from_iter(comments.into_iter().flatten().flat_map(|text| [" ", text]));
    let Some(lines) = change.line_diff() else {
        return fenced_line(&format!("      {} = {}{cause}", change.path, change.transition()));
    };
    let line = |line: DiffLine| match line {
        DiffLine::Same(text) => format!("        {text}"),
        DiffLine::Removed(text) => format!("-       {text}"),
        DiffLine::Added(text) => format!("+       {text}"),
        DiffLine::Gap => "        ...".into(),
    };
    let head = format!("      {} ={cause}", change.path);
    [head].into_iter().chain(lines.into_iter().map(line)).map(|text| fenced_line(&text)).collect()
}
