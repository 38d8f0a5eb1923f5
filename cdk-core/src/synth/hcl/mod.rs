//! Writes a document as `cdk.tf`, and notes which call wrote which bytes.
//!
//! `hcl-edit` writes the blocks and attributes. Values go in as the code that the renderer made, so
//! that they mean exactly what they do in JSON, and so that nothing recurses into an expression
//! hundreds of levels deep. [`layout`] then sets the white space, without adding or removing a
//! line.

mod heredoc;
mod layout;
mod shape;
mod tokens;

use std::ops::Range;

use cdk_project::{Problem, source_map};
use hcl_edit::expr::Expression;
use hcl_edit::structure::{Attribute, Block, Body, Structure};
use hcl_edit::{Decorate, Ident};

use super::document::{HCL_OPENING, Item, ItemContent, Items, TopBlock, Writer};
use crate::address::is_identifier;
use crate::error::{At, Fault, Locate};
use crate::model::body::Context;
use crate::model::element::ElementData;
use crate::render::{Rendered, push_key};

/// The order in which people write top-level blocks. Others come last.
const SECTIONS: [&str; 9] = [
    "terraform",
    "provider",
    "variable",
    "locals",
    "data",
    "ephemeral",
    "resource",
    "module",
    "output",
];

/// A list that would be wider on one line gets a line for each item.
const MAX_INLINE_LIST: usize = 80;

#[derive(Default)]
pub(super) struct HclWriter {
    parts: Vec<Part>,
}

/// A top-level block, or one line of the `locals` block.
struct Part {
    section: usize,
    text: String,
    address: String,
    construct_path: String,
    /// Lines of `text`, with the call that wrote them. The last covers the whole block.
    spans: Vec<(Range<usize>, At)>,
}

fn section_of(keyword: &str) -> usize {
    SECTIONS.iter().position(|section| *section == keyword).unwrap_or(SECTIONS.len())
}

impl Writer for HclWriter {
    fn block(&mut self, block: TopBlock<'_>, element: Option<&ElementData>) -> Vec<Fault> {
        let TopBlock { keyword, labels, address, construct_path, has_metadata, mut items, at } =
            block;
        let mut lines = Lines::default();
        let structure: Structure = match (&items.0[..], labels) {
            ([Item { content: ItemContent::Value(value, context), .. }], [name])
                if keyword == "locals" =>
            {
                lines.attribute(name, value, *context, at).into()
            }
            _ => {
                shape::for_hcl(keyword, &mut items, &|name| {
                    element.is_some_and(|data| data.has_block(name))
                });
                lines.next += usize::from(has_metadata);
                let mut block = lines.block(keyword, labels, &items, at);
                if has_metadata {
                    block.decor_mut().set_prefix(format!(
                        "# {}\n",
                        construct_path.replace(char::is_control, " ")
                    ));
                }
                block.into()
            }
        };
        let text = Body::from_iter([structure]).to_string();
        let faults = lines
            .problems
            .into_iter()
            .map(|(problem, at)| problem.at(&construct_path, at))
            .collect();
        self.parts.push(Part {
            section: section_of(keyword),
            text,
            address: address.into(),
            construct_path,
            spans: lines.spans,
        });
        faults
    }

    fn finish(mut self: Box<Self>) -> (Vec<u8>, source_map::Writer) {
        self.parts.sort_by_key(|part| part.section);
        let mut text = format!(
            "{HCL_OPENING} To edit it by hand, delete this line, and it is never replaced.\n"
        );
        let (mut line, mut first_lines) = (1, Vec::with_capacity(self.parts.len()));
        let locals = section_of("locals");
        for group in self.parts.chunk_by(|a, b| a.section == locals && b.section == locals) {
            let [open, close] =
                if group[0].section == locals { ["\nlocals {\n", "}\n"] } else { ["\n", ""] };
            let mut append = |piece: &str| {
                text.push_str(piece);
                let first = line;
                line += line_breaks(piece);
                first
            };
            append(open);
            first_lines.extend(group.iter().map(|part| append(&part.text)));
            append(close);
        }

        let text = layout::arrange(&text);
        let starts: Vec<usize> =
            [0].into_iter().chain(text.match_indices('\n').map(|(end, _)| end + 1)).collect();
        let mut map = source_map::Writer::default();
        for (part, first) in self.parts.into_iter().zip(first_lines) {
            let span = |(lines, at): (Range<usize>, At)| {
                let end = starts[first + lines.end] - 1;
                let start = end - text[starts[first + lines.start]..end].trim_start().len();
                (start..end, at)
            };
            let mut spans: Vec<_> = part.spans.into_iter().map(span).collect();
            let whole = spans.pop().expect("a part has a span of its own");
            map.element(&part.address, &part.construct_path, &whole, &spans);
        }
        (text.into_bytes(), map)
    }
}

fn line_breaks(text: &str) -> usize {
    text.matches('\n').count()
}

/// Builds one top-level block, and counts the lines that it will have.
#[derive(Default)]
struct Lines {
    next: usize,
    spans: Vec<(Range<usize>, At)>,
    problems: Vec<(Problem, At)>,
}

impl Lines {
    fn block(&mut self, name: &str, labels: &[&str], items: &Items, at: At) -> Block {
        let mut block = Block::new(self.name(name, at));
        block.labels.extend(
            labels
                .iter()
                .map(|label| verbatim(&Rendered::Text((*label).into()), Context::Literal).into()),
        );
        let first = self.next;
        self.next += 1;
        let mut items: Vec<&Item> = items.0.iter().collect();
        items.sort_by_key(|item| shape::paragraph(item));
        let mut last_paragraph = None;
        for item in items {
            let paragraph = Some(shape::paragraph(item));
            match &item.content {
                ItemContent::Value(value, context) => {
                    let needs_gap = last_paragraph.is_some() && last_paragraph != paragraph;
                    self.push(&mut block.body, needs_gap, |this| {
                        this.attribute(&item.name, value, *context, item.at).into()
                    });
                }
                _ => self.nested(&mut block.body, &item.name, None, item),
            }
            last_paragraph = paragraph;
        }
        block.body.set_prefer_oneline(block.body.is_empty());
        self.next += usize::from(!block.body.is_empty());
        self.spans.push((first..self.next, at));
        block
    }

    fn nested(&mut self, body: &mut Body, name: &str, first_label: Option<&str>, item: &Item) {
        match &item.content {
            ItemContent::Labelled(inner) => {
                inner.0.iter().for_each(|item| self.nested(body, name, Some(&item.name), item));
            }
            ItemContent::Blocks(blocks, _) => {
                for block in blocks {
                    let labels: Vec<&str> =
                        first_label.into_iter().chain(block.label.as_deref()).collect();
                    self.push(body, !body.is_empty(), |this| {
                        this.block(name, &labels, &block.items, block.at).into()
                    });
                }
            }
            ItemContent::Value(..) => {
                let problem = Problem::new(
                    format!("in HCL, an override cannot add a `{name}` block"),
                    "add it with its builder",
                );
                self.problems.push((problem, item.at));
            }
        }
    }

    fn push(
        &mut self,
        body: &mut Body,
        after_blank_line: bool,
        build: impl FnOnce(&mut Self) -> Structure,
    ) {
        self.next += usize::from(after_blank_line);
        let mut structure = build(self);
        structure.decor_mut().set_prefix(if after_blank_line { "\n" } else { "" });
        body.push(structure);
    }

    fn attribute(&mut self, name: &str, value: &Rendered, context: Context, at: At) -> Attribute {
        let code = heredoc::of(value, context).map(Ident::new_unchecked);
        let (code, first) = (code.unwrap_or_else(|| verbatim(value, context)), self.next);
        self.next += 1 + line_breaks(&code);
        self.spans.push((first..self.next, at));
        Attribute::new(self.name(name, at), Expression::Variable(code.into()))
    }

    fn name(&mut self, name: &str, at: At) -> Ident {
        if is_identifier(name) {
            return Ident::new_unchecked(name);
        }
        let cause = format!("{name:?} cannot name an argument or a block");
        self.problems.push((Problem::new(cause, "use its name in Terraform"), at));
        Ident::new_unchecked("_")
    }
}

/// `value` as code. It is passed as an identifier, because the library writes those unchanged.
fn verbatim(value: &Rendered, context: Context) -> Ident {
    let mut code = String::new();
    push_value(&mut code, value, context);
    Ident::new_unchecked(code)
}

fn push_value(out: &mut String, value: &Rendered, context: Context) {
    match value {
        Rendered::Object(entries) if !entries.is_empty() => {
            out.push_str("{\n");
            for (key, value) in entries {
                // A provider's name in a module call, such as `aws.west`, is an address.
                if context == Context::Address && key.split('.').all(is_identifier) {
                    out.push_str(key);
                } else {
                    push_key(out, key);
                }
                out.push_str(" = ");
                match heredoc::of(value, context) {
                    Some(lines) => out.push_str(&lines),
                    None => push_value(out, value, context),
                }
                out.push('\n');
            }
            out.push('}');
        }
        Rendered::List(items) => {
            let start = out.len();
            if !items.iter().any(|item| matches!(item, Rendered::List(_) | Rendered::Object(_))) {
                value.push_native(out);
                if out.len() - start <= MAX_INLINE_LIST || items.len() == 1 {
                    return;
                }
                out.truncate(start);
            }
            out.push_str("[\n");
            for item in items {
                push_value(out, item, context);
                out.push_str(",\n");
            }
            out.push(']');
        }
        _ => value.push_native(out),
    }
}
