//! Cutting HCL down to the items that make up a module's interface, before it is parsed.
//!
//! The parser refuses some expressions that Terraform takes, such as a conditional over several
//! lines in a `for`. One of them in a resource or in an output's value must not cost a module its
//! bindings.

use std::ops::Range;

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

/// `text` without what is no part of the interface, and with every line at its number. Text whose
/// brackets or quotes do not match is left for the parser to describe.
pub fn interface_only(text: &str) -> String {
    let cut = || {
        let mut unwanted = Vec::new();
        for block in items(text, 0..text.len())? {
            match block.body.clone().filter(|_| block.is_among(text, BLOCKS)) {
                Some(body) => {
                    let settings = items(text, body)?.into_iter();
                    unwanted.extend(
                        settings
                            .filter(|item| !item.is_among(text, SETTINGS))
                            .map(|item| item.span),
                    );
                }
                // What is not even a block is a fault to report.
                None if block.body.is_none() => {}
                None => unwanted.push(block.span),
            }
        }
        let (mut kept, mut position) = (String::new(), 0);
        for span in unwanted {
            kept += &text[position..span.start];
            position = span.end;
            kept.extend(text[span].matches('\n'));
        }
        Some(kept + &text[position..])
    };
    cut().unwrap_or_else(|| text.to_owned())
}

/// An attribute or a block.
struct Item {
    span: Range<usize>,
    /// What is between its outermost braces.
    body: Option<Range<usize>>,
}

impl Item {
    fn is_among(&self, text: &str, names: &[&str]) -> bool {
        let mut words =
            text[self.span.clone()].split(|c: char| !c.is_alphanumeric() && !"_-".contains(c));
        words.next().is_some_and(|name| names.contains(&name))
    }
}

/// The items in `range`, each of which ends at the first line break outside all brackets and
/// quotes.
fn items(text: &str, range: Range<usize>) -> Option<Vec<Item>> {
    let (mut items, mut current) = (Vec::new(), None::<Item>);
    // The bytes that will close what is open, innermost last.
    let mut open = Vec::new();
    let (mut position, mut body_start) = (range.start, 0);
    while position < range.end {
        let (start, rest) = (position, &text.as_bytes()[position..range.end]);
        let past = |end: &str| Some(start + text[start..range.end].find(end)? + end.len());
        position += 1;
        if open.last() == Some(&b'"') {
            match rest {
                [b'\\', ..] => position += 1,
                [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..] => position += 2,
                [b'$' | b'%', b'{', ..] => {
                    open.push(b'}');
                    position += 1;
                }
                [b'"', ..] => drop(open.pop()),
                _ => {}
            }
        } else {
            match rest {
                [b'#', ..] | [b'/', b'/', ..] => {
                    position = past("\n")? - 1;
                    continue;
                }
                [b'/', b'*', ..] => {
                    position = past("*/")?;
                    continue;
                }
                [b'\n', ..] if open.is_empty() => items.extend(current.take()),
                [b'<', b'<', ..] => position = start + heredoc_length(&text[start..range.end])?,
                [b'"', ..] => open.push(b'"'),
                [b'(', ..] => open.push(b')'),
                [b'[', ..] => open.push(b']'),
                [b'{', ..] => {
                    body_start = if open.is_empty() { position } else { body_start };
                    open.push(b'}');
                }
                [closer @ (b')' | b']' | b'}'), ..] => {
                    open.pop().filter(|expected| expected == closer)?;
                }
                _ => {}
            }
        }
        if !rest[0].is_ascii_whitespace() {
            let item = current.get_or_insert(Item { span: start..start, body: None });
            item.span.end = position;
            item.body = (rest[0] == b'}' && open.is_empty()).then_some(body_start..start);
        }
    }
    items.extend(current);
    open.is_empty().then_some(items)
}

/// How far the heredoc at the start of `text` goes, without its last line break.
fn heredoc_length(text: &str) -> Option<usize> {
    let mut lines = text.split('\n');
    let opening = lines.next()?;
    let (marker, mut length) = (opening.trim_start_matches(['<', '-']), opening.len());
    lines.find(|line| {
        length += 1 + line.len();
        line.trim() == marker
    })?;
    Some(length)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::interface_only;

    #[test]
    fn brackets_in_text_and_comments_do_not_count() {
        for unwanted in [
            "locals {\n a = \"}\\\"${b[\"}\"]} $${ %%{ %{ if c }é%{ endif }\"\n}",
            "locals {\n a = <<-END\n}\nvariable \"b\" {}\n  END\n}",
            "locals {\n # }\n // \"\n /* }\n */ a = [(1)]\n}",
            "variables \"a\" {}",
        ] {
            let blank = "\n".repeat(unwanted.matches('\n').count());
            let kept = interface_only(&format!(
                "{unwanted}\n/* é */ output \"a\" {{ value = {{ type = 1 }} }} # é\n"
            ));
            assert_eq!(kept, format!("{blank}\n/* é */ output \"a\" {{  }} # é\n"));
        }
        let unclosed = "locals {\nvariable \"a\" {}\n";
        assert_eq!(interface_only(unclosed), unclosed);
    }

    #[test]
    fn any_text_keeps_its_lines() {
        let pieces = [
            "output ", "type", "é", "{", "}", "\"", "\\", "${", "<<E\n", "E\n", "\n", "#", "/*",
            "*/", "(", ")",
        ];
        for pieces in testkit::samples(
            prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..10),
            20_000,
        ) {
            let text = pieces.concat();
            assert_eq!(
                interface_only(&text).matches('\n').count(),
                text.matches('\n').count(),
                "{text:?}"
            );
        }
    }
}
