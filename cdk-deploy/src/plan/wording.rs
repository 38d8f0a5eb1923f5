//! The words for the parts of a plan, which are the same on a terminal and in Markdown.

use std::fmt;
use std::time::Duration;

use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use crate::{Action, AttributeChange, Change, Shown};

/// One line of the difference between two texts.
#[derive(Debug, Clone, PartialEq)]
pub enum DiffLine {
    /// Both texts have it.
    Same(String),
    /// Only the old text has it.
    Removed(String),
    /// Only the new text has it.
    Added(String),
    /// Equal lines are left out here.
    Gap,
}

impl Action {
    /// What a plan calls it. What cannot be undone is in capitals.
    pub fn verb(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Move => "move",
            Self::Import => "import",
            Self::Create => "create",
            Self::Update => "update",
            Self::Invoke => "invoke",
            Self::Forget => "forget",
            Self::Replace => "REPLACE",
            Self::Delete => "DELETE",
        }
    }
}

impl Change {
    /// What a reviewer should know besides its name and its values, such as `used by web`.
    pub fn facts(&self) -> Vec<String> {
        let facts = [
            (self.name != self.address).then(|| self.address.clone()),
            self.previous_address.as_ref().map(|previous| format!("from {previous}")),
            (self.is_imported && self.action != Action::Import).then(|| "imported first".into()),
            (!self.used_by.is_empty()).then(|| format!("used by {}", self.used_by.join(" and "))),
            self.why().map(Into::into),
            self.triggered_by.clone(),
            self.undoes_drift.then(|| "undoes drift".into()),
        ];
        facts.into_iter().flatten().collect()
    }

    /// Why it is replaced, if no value is the cause.
    pub(crate) fn why(&self) -> Option<&'static str> {
        match self.reason.as_deref()? {
            "replace_because_tainted" => Some("tainted"),
            "replace_by_request" => Some("as requested"),
            "replace_by_triggers" => Some("by replace_triggered_by"),
            _ => None,
        }
    }
}

impl AttributeChange {
    /// The comment on a change that [`undoes_drift`](Self::undoes_drift).
    pub const DRIFT_COMMENT: &str = "# undoes drift";

    /// The comment on a change that [`forces_replacement`](Self::forces_replacement).
    pub const REPLACEMENT_COMMENT: &str = "# forces replacement";

    /// Such as `1 -> 2`, or only the new value if there was none before.
    pub fn transition(&self) -> String {
        let after = self.after.as_ref().map_or("null".into(), Shown::to_string);
        self.before.as_ref().map_or(after.clone(), |before| format!("{before} -> {after}"))
    }

    /// The lines that differ and those around them, if the value is a text of several lines. JSON,
    /// such as a policy, is laid out first.
    pub fn line_diff(&self) -> Option<Vec<DiffLine>> {
        let (old, new) = (as_document(self.before.as_ref())?, as_document(self.after.as_ref())?);
        if old == new || old.lines().count().max(new.lines().count()) <= 1 {
            return None;
        }
        let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(&old, &new);
        let line = |line: similar::Change<&str>| {
            let text = visible(line.value().trim_end_matches('\n'));
            match line.tag() {
                ChangeTag::Equal => DiffLine::Same(text),
                ChangeTag::Delete => DiffLine::Removed(text),
                ChangeTag::Insert => DiffLine::Added(text),
            }
        };
        let hunks = diff.grouped_ops(3).into_iter();
        let hunks = hunks
            .map(|hunk| Vec::from_iter(hunk.iter().flat_map(|op| diff.iter_changes(op)).map(line)));
        Some(Vec::from_iter(hunks).join(&DiffLine::Gap))
    }
}

impl fmt::Display for Shown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Known(value) => write!(f, "{value}"),
            Self::Unknown => f.write_str("(known after apply)"),
            Self::Sensitive => f.write_str("(sensitive)"),
        }
    }
}

/// A text as lines to compare. An absent one is empty.
fn as_document(side: Option<&Shown>) -> Option<String> {
    match side {
        None => Some(String::new()),
        Some(Shown::Known(Value::String(text))) => Some(match serde_json::from_str(text) {
            Ok(json @ (Value::Object(_) | Value::Array(_))) => format!("{json:#}\n"),
            _ => text.clone(),
        }),
        Some(_) => None,
    }
}

/// `text` on one line, with an escape for each character that could redraw a terminal or reorder
/// the line, and so hide a part of a plan.
pub(crate) fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for letter in text.chars() {
        let reorders = matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders || letter.is_control() && letter != '\t' {
            shown.extend(letter.escape_default());
        } else {
            shown.push(letter);
        }
    }
    shown
}
