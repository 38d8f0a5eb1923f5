//! Writes a document as `cdk.tf.json`, and notes which call wrote which bytes.

use std::ops::Range;

use cdk_project::json::push_string;
use cdk_project::source_map;

use super::document::{ItemContent, Items, NestedBlock, TopBlock, Writer};
use crate::error::{At, Fault};
use crate::model::body::Context;
use crate::model::element::ElementData;
use crate::render::{Rendered, TemplatePart, is_plain, push_template_text};

#[derive(Default)]
pub(super) struct JsonWriter {
    out: String,
    /// The spaces that start a line at the present depth.
    indentation: String,
    /// Whether the innermost object or array has an entry yet.
    has_entry: bool,
    /// The keys around the last block, outermost first, each with the bracket that closes its
    /// value.
    open: Vec<(String, char)>,
    map: source_map::Writer,
    /// The spans inside the block that is being written.
    spans: Vec<(Range<usize>, At)>,
    scratch: String,
}

impl JsonWriter {
    /// Starts a configuration whose `"//"` holds `metadata`.
    pub fn new(metadata: &serde_json::Value) -> Self {
        let mut writer = Self::default();
        writer.begin('{');
        writer.key("//");
        writer.out += &format!("{metadata:#}").replace('\n', "\n  ");
        writer
    }

    /// One argument's value, outside any configuration.
    pub fn single_value(value: &Rendered) -> Vec<u8> {
        let mut writer = Self::default();
        writer.value(value, Context::Template);
        writer.out.into_bytes()
    }
}

impl Writer for JsonWriter {
    fn block(&mut self, block: TopBlock<'_>, _: Option<&ElementData>) -> Vec<Fault> {
        let TopBlock { keyword, labels, items, .. } = &block;
        let repeats = *keyword == "provider" || labels.is_empty() && *keyword != "terraform";
        let key = |index: usize| if index == 0 { *keyword } else { labels[index - 1] };
        let around = labels.len() + usize::from(repeats);
        let kept = self
            .open
            .iter()
            .take(around)
            .enumerate()
            .take_while(|(index, open)| open.0 == key(*index))
            .count();
        self.close_to(kept);
        for index in kept..around {
            let [open, close] =
                if repeats && index + 1 == around { ['[', ']'] } else { ['{', '}'] };
            self.key(key(index));
            self.begin(open);
            self.open.push((key(index).into(), close));
        }

        let start = if repeats { self.line() } else { self.key(key(labels.len())) };
        match &items.0[..] {
            [local] if *keyword == "locals" => self.content(&local.content),
            _ => {
                self.begin('{');
                if block.has_metadata {
                    self.metadata(&block.construct_path, key(labels.len()));
                }
                self.items(items);
                self.end('}');
            }
        }
        self.map.element(
            block.address,
            &block.construct_path,
            &(start..self.out.len(), block.at),
            &self.spans,
        );
        self.spans.clear();
        Vec::new()
    }

    fn finish(mut self: Box<Self>) -> (Vec<u8>, source_map::Writer) {
        self.close_to(0);
        self.end('}');
        self.out.push('\n');
        (self.out.into_bytes(), self.map)
    }
}

impl JsonWriter {
    fn close_to(&mut self, kept: usize) {
        while self.open.len() > kept
            && let Some((_, bracket)) = self.open.pop()
        {
            self.end(bracket);
        }
    }

    fn metadata(&mut self, path: &str, logical_id: &str) {
        self.quoted_key(r#""//": "#);
        self.begin('{');
        self.quoted_key(r#""metadata": "#);
        self.begin('{');
        self.quoted_key(r#""path": "#);
        self.string(path);
        self.quoted_key(r#""uniqueId": "#);
        self.string(logical_id);
        self.end('}');
        self.end('}');
    }

    fn items(&mut self, items: &Items) {
        for item in &items.0 {
            let start = self.key(&item.name);
            self.content(&item.content);
            self.spans.push((start..self.out.len(), item.at));
        }
    }

    fn object(&mut self, items: &Items) {
        self.begin('{');
        self.items(items);
        self.end('}');
    }

    fn content(&mut self, content: &ItemContent) {
        match content {
            ItemContent::Value(value, context) => self.value(value, *context),
            ItemContent::Labelled(inner) => self.object(inner),
            ItemContent::Blocks(blocks, true) if blocks.len() == 1 => self.nested(&blocks[0]),
            ItemContent::Blocks(blocks, _) => {
                self.begin('[');
                for block in blocks {
                    let start = self.line();
                    self.nested(block);
                    self.spans.push((start..self.out.len(), block.at));
                }
                self.end(']');
            }
        }
    }

    fn nested(&mut self, block: &NestedBlock) {
        let Some(label) = &block.label else { return self.object(&block.items) };
        self.begin('{');
        self.key(label);
        self.object(&block.items);
        self.end('}');
    }

    fn value(&mut self, value: &Rendered, context: Context) {
        match value {
            Rendered::Null => self.out.push_str("null"),
            Rendered::Bool(flag) => self.out.push_str(if *flag { "true" } else { "false" }),
            Rendered::Number(digits) => self.out.push_str(digits),
            Rendered::Text(text) => self.text(text, context),
            Rendered::Code(code) if context == Context::Address => self.string(code),
            Rendered::Code(code) => self.composed(|out| out.extend(["${", code, "}"])),
            Rendered::Template(parts) => self.composed(|out| {
                for (index, part) in parts.iter().enumerate() {
                    match part {
                        TemplatePart::Text(text) => {
                            push_template_text(out, text, index + 1 < parts.len())
                        }
                        TemplatePart::Code(code) => out.extend(["${", code, "}"]),
                    }
                }
            }),
            Rendered::List(items) => {
                self.begin('[');
                for item in items {
                    self.line();
                    self.value(item, context);
                }
                self.end(']');
            }
            Rendered::Object(entries) => {
                self.begin('{');
                for (key, value) in entries {
                    self.line();
                    self.text(key, context);
                    self.out.push_str(": ");
                    self.value(value, context);
                }
                self.end('}');
            }
        }
    }

    fn text(&mut self, text: &str, context: Context) {
        match context {
            Context::Template if !is_plain(text, false) => {
                self.composed(|out| push_template_text(out, text, false))
            }
            _ => self.string(text),
        }
    }

    fn composed(&mut self, compose: impl FnOnce(&mut String)) {
        let mut text = std::mem::take(&mut self.scratch);
        text.clear();
        compose(&mut text);
        self.string(&text);
        self.scratch = text;
    }

    fn string(&mut self, text: &str) {
        push_string(&mut self.out, text);
    }

    /// Starts the next entry of an object, and returns where.
    fn key(&mut self, key: &str) -> usize {
        let start = self.line();
        self.string(key);
        self.out.push_str(": ");
        start
    }

    /// Like [`key`](Self::key), for one that every resource has, and that needs no escape.
    fn quoted_key(&mut self, key: &str) {
        self.line();
        self.out.push_str(key);
    }

    /// Starts the next entry of an object or array, and returns where.
    fn line(&mut self) -> usize {
        self.out.push_str(if self.has_entry { ",\n" } else { "\n" });
        self.out.push_str(&self.indentation);
        self.has_entry = true;
        self.out.len()
    }

    fn begin(&mut self, bracket: char) {
        self.out.push(bracket);
        self.indentation.push_str("  ");
        self.has_entry = false;
    }

    fn end(&mut self, bracket: char) {
        self.indentation.truncate(self.indentation.len() - 2);
        if std::mem::replace(&mut self.has_entry, false) {
            self.line();
        }
        self.out.push(bracket);
        self.has_entry = true;
    }
}
