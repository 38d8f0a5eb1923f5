//! A provider's descriptions as Markdown that rustdoc shows as written, never runs, and never warns
//! of.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Plain text and Markdown get the same treatment, since providers label one as the other.
pub fn markdown(description: &str) -> String {
    let text = description
        .replace("\r\n", "\n")
        .replace('\r', "\n")
        .replace('\t', "  ")
        .replace(is_hidden, "");
    let mut lines = Vec::new();
    let mut in_code = false;
    for line in text.trim().lines() {
        let trimmed = line.trim();
        if is_fence(trimmed) {
            lines.push(if in_code { "```" } else { "```text" }.to_owned());
            in_code = !in_code;
        } else {
            lines.push(if in_code { line.trim_end().to_owned() } else { prose(trimmed) });
        }
    }
    lines.extend(in_code.then(|| "```".to_owned()));
    lines.join("\n")
}

/// `text` on one line, with no code blocks.
pub fn one_line(text: &str) -> String {
    prose(&text.replace(char::is_whitespace, " ").replace(is_hidden, ""))
}

/// A Terraform name as inline code.
pub fn code_span(name: &str) -> String {
    format!("`{}`", name.escape_debug().to_string().replace('`', "'"))
}

/// Control characters, and the direction marks that rustc refuses in comments.
fn is_hidden(c: char) -> bool {
    (c.is_control() && c != '\n') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn is_fence(line: &str) -> bool {
    line.starts_with("~~~")
        || (line.starts_with("```") && !line.trim_start_matches('`').contains('`'))
}

/// Keeps code spans, web links, emphasis and lists. Runs of spaces go, as they could start a code
/// block.
fn prose(line: &str) -> String {
    static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
        let url = r#"https?://[^\s<>()\[\]`"'\\]"#;
        let code = r"`+[^`]+`+";
        let pattern = format!(r"{code}|\[[^\[\]<>`\\]+\]\({url}+\)|<{url}+>|{url}*|[\[\]<>`~#|\\]");
        Regex::new(&pattern).expect("the pattern is valid")
    });
    let line = Vec::from_iter(line.split_whitespace()).join(" ");
    let escape = |found: &Captures<'_>| match &found[0] {
        sign if sign.len() == 1 => format!("\\{sign}"),
        span if span.starts_with('`') => format!("`{}`", span.trim_matches('`')),
        url if url.starts_with("http") => {
            let address = url.trim_end_matches(['.', ',', ';', ':', '!', '?']);
            let link = if address.ends_with("//") {
                format!("`{address}`")
            } else {
                format!("<{address}>")
            };
            link + &url[address.len()..]
        }
        link => link.to_owned(),
    };
    MARKUP.replace_all(&line, escape).into_owned()
}

#[cfg(test)]
mod tests {
    #[test]
    fn descriptions_stay_text() {
        for (description, expected) in [
            ("One of [a, b] or <name>.", r"One of \[a, b\] or \<name\>."),
            (
                "Keep `a[0]<b>` and [this](https://example.com/a).",
                "Keep `a[0]<b>` and [this](https://example.com/a).",
            ),
            ("See https://example.com/a_b#c.", "See <https://example.com/a_b#c>."),
            ("Starts with https://.", "Starts with `https://`."),
            ("[relative](../page)", r"\[relative\](../page)"),
            ("Like:\r\n\r\n    rm -rf\r\n-      x", "Like:\n\nrm -rf\n- x"),
            ("```rust\n  panic!()\n```\n~~~\nopen", "```text\n  panic!()\n```\n```text\nopen\n```"),
            ("# Title\n> ```\n- ~~~", "\\# Title\n\\> \\`\\`\\`\n- \\~\\~\\~"),
            ("a\u{202e}b\0c", "abc"),
        ] {
            assert_eq!(super::markdown(description), expected);
        }
    }
}
