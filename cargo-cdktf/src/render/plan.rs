//! A plan for review. What cannot be undone comes last, next to the question.

use anstyle::Style;
use cdk_deploy::{Action, AttributeChange, Change, Plan, Rename, Shown};
use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use crate::ui::{BAD, FAINT, GOOD, NOTABLE, STRONG};

pub fn plan(plan: &Plan) -> String {
    let title = format!("{STRONG}Stack {}, workspace {}{STRONG:#}", plan.stack, plan.workspace);
    if !plan.has_changes {
        return format!("{title}: no changes");
    }
    let mut lines = vec![format!("\n{title}")];
    lines.extend(
        plan.state_moves.iter().map(|line| format!("{STRONG}  > state   {STRONG:#} {line}")),
    );
    let mut changes: Vec<_> =
        plan.changes.iter().filter(|change| change.action != Action::Delete).collect();
    changes.sort_by_key(|change| change.action);
    for change in changes {
        lines.push(headline(change));
        lines.extend(
            change.attributes.iter().filter(|_| change.action != Action::Forget).map(attribute),
        );
    }
    for change in &plan.drift {
        let what = if change.action == Action::Delete { "vanished" } else { "drifted" };
        lines.push(format!("{NOTABLE}  ! {what:<8}{NOTABLE:#} {}", change.name));
        lines.extend(
            change.attributes.iter().filter(|_| change.action != Action::Delete).map(attribute),
        );
    }
    // An export that comes or goes says little but its long generated name.
    let (exports, outputs): (Vec<_>, Vec<_>) =
        plan.outputs.iter().partition(|output| output.is_export && output.action != Action::Update);
    for output in outputs {
        let (style, sign, _) = look(output.action);
        let head = format!("{style}{sign:>3} output  {style:#}");
        match &output.values[..] {
            [whole] if whole.path == output.name => {
                let readers = if output.used_by.is_empty() {
                    String::new()
                } else {
                    format!(" {FAINT}(used by {}){FAINT:#}", output.used_by.join(" and "))
                };
                lines.push(format!("{head} {}{readers}", attribute(whole).trim_start()))
            }
            parts => lines.extend(
                [format!("{head} {}", output.name)].into_iter().chain(parts.iter().map(attribute)),
            ),
        }
    }
    for action in [Action::Create, Action::Delete] {
        let (style, sign, _) = look(action);
        let count = exports.iter().filter(|export| export.action == action).count();
        let values = if count == 1 { "value" } else { "values" };
        lines.extend((count > 0).then(|| {
            format!("{style}{sign:>3} export  {style:#} {count} {values} for other stacks")
        }));
    }
    lines.push(format!("\n{title}: {}", plan.summary));
    lines.extend(losses(plan));
    lines.extend(renames(&plan.renames));
    lines.join("\n") + "\n"
}

pub fn applied(plan: &Plan) -> String {
    let title = format!(
        "{STRONG}Stack {}, workspace {}{STRONG:#}: {:#}",
        plan.stack, plan.workspace, plan.summary
    );
    [title].into_iter().chain(losses(plan)).collect::<Vec<_>>().join("\n")
}

fn losses(plan: &Plan) -> impl Iterator<Item = String> {
    let with = |action| plan.changes.iter().filter(move |change| change.action == action);
    with(Action::Replace).chain(with(Action::Delete)).map(headline)
}

fn look(action: Action) -> (Style, &'static str, &'static str) {
    match action {
        Action::Read => (FAINT, "<=", "read"),
        Action::Move => (STRONG, ">", "move"),
        Action::Import => (STRONG, "<", "import"),
        Action::Create => (GOOD, "+", "create"),
        Action::Update => (NOTABLE, "~", "update"),
        Action::Forget => (NOTABLE, ".", "forget"),
        Action::Replace => (BAD, "-/+", "REPLACE"),
        Action::Delete => (BAD, "-", "DELETE"),
    }
}

fn headline(change: &Change) -> String {
    let (style, sign, verb) = look(change.action);
    let facts = [
        (change.name != change.address).then(|| change.address.clone()),
        change.previous_address.as_ref().map(|previous| format!("from {previous}")),
        (change.is_imported && change.action != Action::Import).then(|| "imported first".into()),
        (!change.used_by.is_empty()).then(|| format!("used by {}", change.used_by.join(" and "))),
        match change.reason.as_deref() {
            Some("replace_because_tainted") => Some("tainted".into()),
            Some("replace_by_request") => Some("as requested".into()),
            Some("replace_by_triggers") => Some("by replace_triggered_by".into()),
            _ => None,
        },
    ];
    let facts = facts.into_iter().flatten().collect::<Vec<_>>().join(", ");
    let facts = if facts.is_empty() { facts } else { format!(" {FAINT}({facts}){FAINT:#}") };
    let name_style = if change.action.is_destructive() { style } else { Style::new() };
    format!("{style}{sign:>3} {verb:<8}{style:#} {name_style}{}{name_style:#}{facts}", change.name)
}

fn attribute(change: &AttributeChange) -> String {
    let cause = if change.forces_replacement {
        format!(" {BAD}# forces replacement{BAD:#}")
    } else {
        String::new()
    };
    let show = |side: &Option<Shown>| match side {
        Some(Shown::Known(value)) => value.to_string(),
        Some(Shown::Unknown) => "(known after apply)".into(),
        Some(Shown::Sensitive) => "(sensitive)".into(),
        None => "null".into(),
    };
    let value = match (as_document(&change.before), as_document(&change.after)) {
        (Some(old), Some(new))
            if old != new && old.lines().count().max(new.lines().count()) > 1 =>
        {
            return format!("      {} ={cause}{}", change.path, line_diff(&old, &new));
        }
        _ if change.before.is_none() => show(&change.after),
        _ => format!("{} -> {}", show(&change.before), show(&change.after)),
    };
    format!("      {} = {value}{cause}", change.path)
}

/// A text as lines to compare, with JSON such as a policy laid out first. An absent one is empty.
fn as_document(side: &Option<Shown>) -> Option<String> {
    match side {
        None => Some(String::new()),
        Some(Shown::Known(Value::String(text))) => Some(match serde_json::from_str(text) {
            Ok(json @ (Value::Object(_) | Value::Array(_))) => format!("{json:#}\n"),
            _ => text.clone(),
        }),
        Some(_) => None,
    }
}

fn line_diff(old: &str, new: &str) -> String {
    let diff =
        TextDiff::configure().timeout(std::time::Duration::from_secs(1)).diff_lines(old, new);
    let show = |line: similar::Change<&str>| {
        let style = match line.tag() {
            ChangeTag::Equal => Style::new(),
            ChangeTag::Delete => BAD,
            ChangeTag::Insert => GOOD,
        };
        // Control characters could redraw the terminal, and hide a part of the plan.
        let escape = |c: char| {
            if c.is_control() && c != '\t' { c.escape_default().to_string() } else { c.into() }
        };
        let text: String = line.value().trim_end_matches('\n').chars().map(escape).collect();
        format!("\n        {style}{}{style:#} {text}", line.tag())
    };
    let hunks = diff.grouped_ops(3).into_iter();
    let hunks = hunks
        .map(|hunk| hunk.iter().flat_map(|op| diff.iter_changes(op)).map(show).collect::<String>());
    hunks.collect::<Vec<_>>().join("\n          ...")
}

fn renames(renames: &[Rename]) -> Option<String> {
    let warning = || format!("\n{NOTABLE}warning{NOTABLE:#}: {}", Rename::problem(renames));
    (!renames.is_empty()).then(warning)
}
