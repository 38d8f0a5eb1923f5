//! A plan for review. What cannot be undone comes last, next to the question.

use anstyle::Style;
use cdk_deploy::{Action, AttributeChange, Change, DiffLine, Plan, Rename};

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
    // What has happened already comes before what will.
    for change in &plan.drift {
        let what = if change.action == Action::Delete { "vanished" } else { "drifted" };
        lines.push(format!("{NOTABLE}  ! {what:<8}{NOTABLE:#} {}", change.name));
        lines.extend(
            change.attributes.iter().filter(|_| change.action != Action::Delete).map(attribute),
        );
    }
    let mut changes: Vec<_> =
        plan.changes.iter().filter(|change| change.action != Action::Delete).collect();
    changes.sort_by_key(|change| change.action);
    for change in changes {
        lines.push(headline(change));
        lines.extend(
            change.attributes.iter().filter(|_| change.action != Action::Forget).map(attribute),
        );
    }
    // An export that comes or goes says little but its long generated name.
    let (exports, outputs): (Vec<_>, Vec<_>) =
        plan.outputs.iter().partition(|output| output.is_export && output.action != Action::Update);
    for output in outputs {
        let (style, sign) = look(output.action);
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
        let (style, sign) = look(action);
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

fn look(action: Action) -> (Style, &'static str) {
    match action {
        Action::Read => (FAINT, "<="),
        Action::Move => (STRONG, ">"),
        Action::Import => (STRONG, "<"),
        Action::Create => (GOOD, "+"),
        Action::Update => (NOTABLE, "~"),
        Action::Invoke => (NOTABLE, "*"),
        Action::Forget => (NOTABLE, "."),
        Action::Replace => (BAD, "-/+"),
        Action::Delete => (BAD, "-"),
    }
}

fn headline(change: &Change) -> String {
    let ((style, sign), verb) = (look(change.action), change.action.verb());
    let facts = change.facts().join(", ");
    let facts = if facts.is_empty() { facts } else { format!(" {FAINT}({facts}){FAINT:#}") };
    let name_style = if change.action.is_destructive() { style } else { Style::new() };
    format!("{style}{sign:>3} {verb:<8}{style:#} {name_style}{}{name_style:#}{facts}", change.name)
}

fn attribute(change: &AttributeChange) -> String {
    let mut cause = String::new();
    if change.undoes_drift {
        cause += &format!(" {FAINT}{}{FAINT:#}", AttributeChange::DRIFT_COMMENT);
    }
    if change.forces_replacement {
        cause += &format!(" {BAD}{}{BAD:#}", AttributeChange::REPLACEMENT_COMMENT);
    }
    let Some(lines) = change.line_diff() else {
        return format!("      {} = {}{cause}", change.path, change.transition());
    };
    let line = |line: &DiffLine| match line {
        DiffLine::Same(text) => format!("\n          {text}"),
        DiffLine::Removed(text) => format!("\n        {BAD}-{BAD:#} {text}"),
        DiffLine::Added(text) => format!("\n        {GOOD}+{GOOD:#} {text}"),
        DiffLine::Gap => "\n          ...".into(),
    };
    format!("      {} ={cause}{}", change.path, lines.iter().map(line).collect::<String>())
}

fn renames(renames: &[Rename]) -> Option<String> {
    let warning = || format!("\n{NOTABLE}warning{NOTABLE:#}: {}", Rename::problem(renames));
    (!renames.is_empty()).then(warning)
}
