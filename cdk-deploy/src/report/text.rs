//! Users' text in Markdown. It always stands as code, where nothing is markup, a link or a mention.

use crate::plan::wording::visible;

/// The most characters of one name, or of one line of a block.
const LONGEST_LINE: usize = 400;

/// `text` as code within a line of Markdown.
pub fn code(text: &str) -> String {
    // A longer delimiter will not do for backticks, since GitHub limits its length.
    if text.trim().is_empty() || text.contains('`') {
        return html_code(text);
    }
    format!("`{}`", one_line(text))
}

/// `text` as code within HTML or Markdown.
pub fn html_code(text: &str) -> String {
    let escape = |letter: char| match letter.is_ascii_punctuation() && !"-/".contains(letter) {
        true => format!("&#{};", u32::from(letter)),
        false => letter.into(),
    };
    format!("<code>{}</code>", one_line(text).chars().map(escape).collect::<String>())
}

/// `text` as one line of a fenced block, with its line break.
pub fn fenced_line(text: &str) -> String {
    let line = one_line(text);
    // A fence that is indented this far does not close the block.
    let indent = if line.trim_start().starts_with("```") { "    " } else { "" };
    format!("{indent}{line}\n")
}

/// The first `most` lines of `text` as a fenced block.
pub fn block(text: &str, most: usize) -> String {
    let lines: String = text.lines().take(most).map(fenced_line).collect();
    let rest = match text.lines().count().saturating_sub(most) {
        0 => String::new(),
        count => format!("… and {count} more lines\n"),
    };
    format!("```text\n{lines}{rest}```\n")
}

/// A long text loses its middle, because names and values often differ only at their ends.
fn one_line(text: &str) -> String {
    let line = visible(text);
    let excess = line.chars().count().saturating_sub(LONGEST_LINE);
    if excess == 0 {
        return line;
    }
    let start: String = line.chars().take(LONGEST_LINE / 2).collect();
    let end: String = line.chars().skip(LONGEST_LINE / 2 + excess).collect();
    format!("{start}…({excess} more characters)…{end}")
}
