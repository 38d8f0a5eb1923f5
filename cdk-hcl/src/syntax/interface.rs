//! Cutting a file down to a module's interface, before it is parsed.
//!
//! The parser refuses a few expressions that Terraform takes, such as an object that repeats a key.
//! One of them in a resource or in an output's value must not cost a module its bindings.

use super::scan::{Scanner, word};

const BLOCKS: &[&str] = &["variable", "output", "terraform"];
const SETTINGS: &[&str] = &[
    "type",
    "default",
    "description",
    "sensitive",
    "ephemeral",
    "deprecated",
    "required_providers",
];

/// How much of a file is read.
#[derive(Clone, Copy, PartialEq)]
pub enum Parts {
    All,
    Interface,
}

impl Parts {
    /// Whether the argument or block `name` is read, inside this many blocks.
    pub fn include(self, name: &str, depth: usize) -> bool {
        let wanted = [BLOCKS, SETTINGS].get(depth).copied();
        self == Self::All || wanted.is_none_or(|wanted| wanted.contains(&name))
    }
}

/// `text` without what is no part of the interface, and with every line at its number. What is
/// never closed stays, for the parser to describe.
pub fn only(text: &str) -> String {
    let text = String::from_iter(text.lines().flat_map(|line| [line.trim_end(), "\n"]));
    let (mut kept, mut copied) = (String::new(), 0);
    // The offset and the depth at which an unwanted entry starts.
    let mut unwanted: Option<(usize, usize)> = None;
    let (mut starts_entry, mut previous) = (true, ' ');
    for token in Scanner::of_body(&text) {
        if token.comment.is_some() || token.first != '\n' && token.first.is_whitespace() {
            continue;
        }
        let is_line_break = token.first == '\n' && !token.is_text;
        if let Some((start, depth)) = unwanted {
            if token.depth == depth && (is_line_break || token.first == '}') {
                // An argument outside any block is a fault to report.
                if depth > 0 || previous == '}' {
                    kept += &text[copied..start];
                    kept.extend(text[start..token.start].matches('\n'));
                    copied = token.start;
                }
                unwanted = None;
            }
        } else if starts_entry && !token.is_text {
            let name = word(&text[token.start..]);
            let is_unwanted = !name.is_empty() && !Parts::Interface.include(name, token.depth);
            unwanted = is_unwanted.then_some((token.start, token.depth));
        }
        (starts_entry, previous) = (is_line_break || token.first == '{', token.first);
    }
    kept + &text[copied..]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::only;

    #[test]
    fn brackets_in_text_and_comments_do_not_count() {
        for unwanted in [
            "locals {\n a = \"}\\\"${b[\"}\"]} $${ %%{ %{ if c }é%{ endif }\"\n}",
            "locals {\n a = <<-END\n}\nvariable \"b\" {}\n  END\n}",
            "locals {\n # }\n // \"\n /* }\n */ a = [(1)]\n}",
            "variables \"a\" {}",
        ] {
            let blank = "\n".repeat(unwanted.matches('\n').count());
            let output = "/* é */ output \"a\" { value = { type = 1 } } # é\n";
            let kept = only(&format!("{unwanted}\n{output}"));
            assert_eq!(kept, format!("{blank}\n/* é */ output \"a\" {{ }} # é\n"));
        }
        let unclosed = "locals {\nvariable \"a\" {}\n";
        assert_eq!(only(unclosed), unclosed);
    }

    #[test]
    fn any_text_keeps_its_lines() {
        let pieces = [
            "output ", "type", "é", "{", "}", "\"", "\\", "${", "<<E\n", "E\n", "\n", "#", "/*",
            "*/", "(", ")",
        ];
        let texts = prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..10);
        for pieces in testkit::samples(texts, 20_000) {
            let text = pieces.concat();
            assert_eq!(only(&text).lines().count(), text.lines().count(), "{text:?}");
        }
    }
}
