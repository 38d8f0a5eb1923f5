//! Sets indents, spaces and alignment as `terraform fmt` does, oddities included. No Rust library
//! does that.

use unicode_segmentation::UnicodeSegmentation;

use super::tokens::{Class, Token, tokens};

/// `code` with the same tokens on the same lines.
pub(super) fn arrange(code: &str) -> String {
    let mut out = String::with_capacity(code.len() + code.len() / 4);
    // How many brackets are still open at each level of indentation.
    let mut levels = Vec::new();
    // The one-line assignments just before, split at their `=`, which are not aligned yet.
    let mut assignments: Vec<(String, String)> = Vec::new();
    let mut line = Vec::new();
    for token in tokens(code) {
        if token.class != Class::LineBreak {
            line.push(token);
            continue;
        }
        let indent =
            if line.is_empty() { 0 } else { indentation(&mut levels, depth_change(&line)) };
        let mut text = "  ".repeat(indent);
        match line
            .iter()
            .position(|token| token.text == "=")
            .filter(|at| *at > 0 && depth_change(&line[*at..]) == 0)
        {
            Some(equals) => {
                let mut value = String::new();
                push_spaced(&mut text, &line[..equals]);
                push_spaced(&mut value, &line[equals..]);
                assignments.push((text, value));
            }
            None => {
                push_aligned(&mut out, &mut assignments);
                push_spaced(&mut text, &line);
                out.extend([&text, "\n"]);
            }
        }
        line.clear();
    }
    push_aligned(&mut out, &mut assignments);
    // Something is left only if a raw expression never closes a string or a comment.
    push_spaced(&mut out, &line);
    out
}

fn depth_change(tokens: &[Token<'_>]) -> isize {
    tokens.iter().map(Token::depth_change).sum()
}

/// A line indents those after it by one level, however many brackets it opens.
fn indentation(levels: &mut Vec<isize>, mut change: isize) -> usize {
    if change > 0 {
        levels.push(change);
        return levels.len() - 1;
    }
    while change < 0
        && let Some(open) = levels.pop()
    {
        change += open;
        levels.extend((change > 0).then_some(change));
    }
    levels.len()
}

fn push_aligned(out: &mut String, assignments: &mut Vec<(String, String)>) {
    let width =
        |name: &str| if name.is_ascii() { name.len() } else { name.graphemes(true).count() };
    let column = assignments.iter().map(|(name, _)| width(name)).max().unwrap_or(0) + 1;
    for (name, value) in assignments.drain(..) {
        out.extend([&*name, &" ".repeat(column - width(&name)), &value, "\n"]);
    }
}

fn push_spaced(out: &mut String, tokens: &[Token<'_>]) {
    for (index, token) in tokens.iter().enumerate() {
        if index > 0
            && needs_gap(
                index.checked_sub(2).map(|before| &tokens[before]),
                &tokens[index - 1],
                token,
            )
        {
            out.push(' ');
        }
        out.push_str(token.text);
    }
}

/// Whether a space goes between `left` and `right`. The first rule that applies decides.
fn needs_gap(before: Option<&Token<'_>>, left: &Token<'_>, right: &Token<'_>) -> bool {
    let enters = matches!(left.class, Class::Text { enters: true, .. });
    let leaves = matches!(right.class, Class::Text { leaves: true, .. });
    match (left.text, right.text) {
        (_, "(") if left.class == Class::Name => false,
        ("::" | ".", _) | (_, "::" | "." | "," | "...") => false,
        (",", _) => true,
        ("in", _) if before.is_some_and(|before| before.class == Class::Name) => true,
        (_, "[") if matches!(left.class, Class::Name | Class::Number | Class::Close) => false,
        ("!", _) => false,
        // It is a subtraction unless what comes before cannot end an operand. `=>` and `${` are
        // taken to end one.
        ("-", _) => before.is_some_and(|before| {
            !matches!(before.class, Class::Open | Class::Operator) || before.text == "=>"
        }),
        ("{", "}") => false,
        ("{", _) | (_, "}") if !leaves => true,
        (_, "{") if enters => true,
        ("}", _) if leaves => true,
        _ => !(left.class == Class::Open || enters || right.class == Class::Close || leaves),
    }
}
