//! A report as a pull request's comment: what is unknown, then what is lost, then the rest.

use std::collections::{BTreeSet, HashMap};

use super::section::{Item, NOTICE_BYTES, Section, lack_of_room, share, take};
use super::text::{block, code, html_code};
use super::{Report, details};
use crate::{Action, Change, Plan, Rename, Summary};

/// The most lines of one error or warning.
const MESSAGE_LINES: usize = 30;

/// The most stacks or arguments that one line names.
const NAMES_IN_A_LINE: usize = 10;

/// The room for the heading of the folds, and for saying that some do not fit.
const AROUND_FOLDS_BYTES: usize = 32 + NOTICE_BYTES;

const FOLD_END: &str = "\n</details>\n";

impl Report {
    /// GitHub's limit for a comment is 65,536 characters. This leaves room for a few lines more.
    pub const GITHUB_COMMENT_BYTES: usize = 64_000;

    /// The report in GitHub's Markdown, in at most `limit` bytes. The headings and the counts are
    /// always there, and take up to 2,000 bytes.
    ///
    /// Room goes first to naming the stacks that have no plan, and then to the deletes and the
    /// replacements. Each list says how much of it was left out.
    pub fn to_markdown(&self, limit: usize) -> String {
        let changing = Vec::from_iter(self.plans.iter().filter(|plan| plan.has_changes));
        let title = self.title(&changing);
        let sections = [
            self.failure_section(),
            self.unplanned_section(),
            self.losses_section(),
            self.renames_section(),
            self.state_moves_section(),
            self.actions_section(),
            self.warnings_section(),
        ];
        let unchanged = self.unchanged_section();
        let mut folds = Vec::from_iter(changing.iter().map(|plan| Fold::new(plan)));

        let frames = sections.iter().chain([&unchanged]).map(Section::least_bytes).sum::<usize>();
        let mut room = limit.saturating_sub(title.len() + frames + AROUND_FOLDS_BYTES);
        let for_names = sections.each_ref().map(|one| share(&mut room, &[one.short_bytes()])[0]);
        let fitting = folds.iter().take_while(|fold| take(&mut room, fold.least_bytes())).count();
        folds.truncate(fitting);
        let changes = || folds.iter().map(|fold| &fold.changes);
        let for_changes = share(&mut room, &Vec::from_iter(changes().map(Section::short_bytes)));
        let for_unchanged = share(&mut room, &[unchanged.short_bytes()])[0];
        let wishes = sections.iter().chain(changes()).map(Section::detail_bytes);
        let mut for_detail = share(&mut room, &Vec::from_iter(wishes)).into_iter();

        let mut text = title;
        for (section, room) in sections.iter().zip(for_names) {
            text += &section.render(room + for_detail.next().unwrap_or_default());
        }
        if !changing.is_empty() {
            text += "\n### Changes by stack\n";
        }
        for (fold, room) in folds.iter().zip(for_changes) {
            text += &fold.render(room + for_detail.next().unwrap_or_default());
        }
        text + &lack_of_room(fitting, changing.len()) + &unchanged.render(for_unchanged)
    }

    fn title(&self, changing: &[&Plan]) -> String {
        let changes = self.plans.iter().flat_map(|plan| &plan.changes);
        let total = Summary::of(changes);
        let is_complete = self.failure.is_none() && self.unplanned.is_empty();
        match (is_complete, changing.len()) {
            (true, 0) => "## Plan: no changes\n".into(),
            (true, count) => format!("## Plan: {total}, in {}\n", counted(count, "stack")),
            (false, 0) => "## Plan: INCOMPLETE\n".into(),
            (false, _) => format!("## Plan: INCOMPLETE, with at least {total}\n"),
        }
    }

    fn failure_section(&self) -> Section {
        let item =
            |cause: &String| Item { short: block(cause, 1), long: block(cause, MESSAGE_LINES) };
        let head = "\n### The run failed\n\nWhat a deploy would do is not known.\n\n".into();
        Section { head, items: self.failure.iter().map(item).collect(), tail: "" }
    }

    fn unplanned_section(&self) -> Section {
        let item = |(stack, why): &(String, String)| with_message(&code(stack), why);
        let head = format!(
            "\n### No plan for {}\n\nA deploy may delete or replace more than is listed here.\n\n",
            counted(self.unplanned.len(), "stack")
        );
        Section { head, items: self.unplanned.iter().map(item).collect(), tail: "" }
    }

    fn losses_section(&self) -> Section {
        let mut losses = Vec::from_iter(self.losses());
        let mut counts = HashMap::<String, usize>::new();
        losses.iter().for_each(|(_, one)| *counts.entry(resource_type(one)).or_default() += 1);
        // One database must not be lost from sight among thousands of DNS records.
        losses.sort_by_cached_key(|(_, one)| (counts[&resource_type(one)], one.used_by.is_empty()));
        let head = format!("\n### {} deleted or replaced\n\n", counted(losses.len(), "resource"));
        Section { head, items: losses.into_iter().map(loss).collect(), tail: "" }
    }

    fn renames_section(&self) -> Section {
        let renames = self.plans.iter().flat_map(|plan| &plan.renames);
        let head = "\n### Likely renames\n\n`deploy` refuses these until the program says what \
                    is meant.\n\n";
        Section { head: head.into(), items: renames.map(rename).collect(), tail: "" }
    }

    fn state_moves_section(&self) -> Section {
        let lines = self.plans.iter().flat_map(|plan| {
            plan.state_moves.iter().map(|line| format!("- {}: {}\n", code(&plan.stack), code(line)))
        });
        Section {
            head: "\n### State moves\n\n".into(),
            items: lines.map(Item::plain).collect(),
            tail: "",
        }
    }

    /// An action may do anything, so none is left in a fold.
    fn actions_section(&self) -> Section {
        let lines = self.plans.iter().flat_map(|plan| {
            let actions = plan.changes.iter().filter(|change| change.action == Action::Invoke);
            actions.map(|action| {
                let trigger = action.triggered_by.as_ref().map(|it| format!(", on {}", code(it)));
                let (name, stack) = (code(&action.name), code(&plan.stack));
                format!("- {name} in {stack}{}\n", trigger.unwrap_or_default())
            })
        });
        let head = "\n### Actions that run\n\n".into();
        Section { head, items: lines.map(Item::plain).collect(), tail: "" }
    }

    fn warnings_section(&self) -> Section {
        let mut seen = BTreeSet::new();
        let warnings = self.warnings.iter().filter(|(_, warning)| seen.insert(warning.to_string()));
        let items = warnings.map(|(stack, warning)| {
            let short = format!("- {}: {}\n", code(stack), code(&warning.summary));
            Item { short, ..with_message(&code(stack), &warning.to_string()) }
        });
        Section { head: "\n### Warnings\n\n".into(), items: items.collect(), tail: "" }
    }

    fn unchanged_section(&self) -> Section {
        let unchanged = self.plans.iter().filter(|plan| !plan.has_changes);
        let items = unchanged.map(|plan| Item::plain(format!("{}\n", code(&plan.stack))));
        Section { head: "\nNo changes in:\n".into(), items: items.collect(), tail: "" }
    }
}

/// One stack's changes, folded under its summary.
struct Fold {
    start: String,
    changes: Section,
}

impl Fold {
    fn new(plan: &Plan) -> Self {
        let (stack, workspace) = (html_code(&plan.stack), html_code(&plan.workspace));
        let summary = format!("{stack}, workspace {workspace}: {}", plan.summary);
        Self {
            start: format!("\n<details><summary>{summary}</summary>\n\n"),
            changes: Section {
                head: "```diff\n".into(),
                items: details::items(plan),
                tail: "```\n",
            },
        }
    }

    fn render(&self, room: usize) -> String {
        format!("{}{}{FOLD_END}", self.start, self.changes.render(room))
    }

    fn least_bytes(&self) -> usize {
        self.start.len() + self.changes.least_bytes() + FOLD_END.len()
    }
}

/// An item of a list, whose detail is a `message` of several lines.
fn with_message(subject: &str, message: &str) -> Item {
    let short = format!("- {subject}\n");
    let block = block(message, MESSAGE_LINES);
    let indented: String = block.lines().map(|line| format!("  {line}\n")).collect();
    Item { long: format!("{short}{indented}"), short }
}

fn loss((plan, change): (&Plan, &Change)) -> Item {
    let mut line = format!("- **{}** {}", change.action.verb(), code(&change.name));
    let has_path = change.name.starts_with(&format!("{}/", plan.stack));
    if !has_path {
        line += &format!(" in {}", code(&plan.stack));
    }
    if !change.used_by.is_empty() {
        line += &format!(", **used by** {}", names(&Vec::from_iter(&change.used_by)));
    }
    let causes = change.attributes.iter().filter(|one| one.forces_replacement);
    let causes = Vec::from_iter(causes.map(|one| &one.path));
    let facts = [
        (change.name != change.address).then(|| code(&change.address)),
        (!causes.is_empty()).then(|| format!("because of {}", names(&causes))),
        change.why().map(Into::into),
    ];
    let facts = Vec::from_iter(facts.into_iter().flatten()).join(", ");
    let long = if facts.is_empty() { format!("{line}\n") } else { format!("{line} ({facts})\n") };
    Item { short: line + "\n", long }
}

fn rename(rename: &Rename) -> Item {
    let stack = rename.from_stack.as_ref().map(|stack| format!(" of stack {}", code(stack)));
    let verb = if rename.is_certain { "seems to be" } else { "may be" };
    let doubt = if rename.is_ambiguous { " (others look the same: check this pair)" } else { "" };
    let (from, to) = (code(&rename.from) + &stack.unwrap_or_default(), code(&rename.name));
    let short = format!("- {from} {verb} {to} now{doubt}\n");
    let choices = [("To keep it", &rename.line), ("To really delete it", &rename.removal_line)];
    let choices = choices
        .into_iter()
        .filter_map(|(purpose, line)| Some(format!("  - {purpose}: {}\n", code(line.as_ref()?))));
    Item { long: short.clone() + &choices.collect::<String>(), short }
}

fn names(all: &[&String]) -> String {
    let listed = Vec::from_iter(all.iter().take(NAMES_IN_A_LINE).map(|name| code(name))).join(", ");
    match all.len().saturating_sub(NAMES_IN_A_LINE) {
        0 => listed,
        more => format!("{listed} and {more} more"),
    }
}

fn resource_type(change: &Change) -> String {
    let address = crate::plan::renames::without_keys(&change.address);
    address.rsplit('.').nth(1).unwrap_or_default().into()
}

/// Such as `1 stack` or `2 stacks`.
pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
