//! Writes a document as `cdk.tf.json`, and notes which call wrote which bytes.

use cdk_project::source_map::{Element, SourceMap, Span};

use super::document::{ItemContent, Items, NestedBlock, TopBlock};
use super::format::{Writer, position};
use crate::error::{At, Fault};
use crate::expr::push_template_text;
use crate::expr::render::{Context, Rendered, TemplatePart};
use crate::tree::element::ElementData;

#[derive(Default)]
pub(super) struct JsonWriter {
    out: Vec<u8>,
    depth: usize,
    /// The keys around the last block, outermost first, each with the bracket that closes its value.
    open: Vec<(String, u8)>,
    map: SourceMap,
    /// The spans inside the block that is being written.
    spans: Vec<Span>,
    scratch: String,
}

impl JsonWriter {
    /// Starts a configuration whose `"//"` holds `metadata`.
    pub fn new(metadata: &serde_json::Value) -> Self {
        let mut writer = Self::default();
        writer.begin(b'{');
        writer.key("//");
        writer.out.extend(format!("{metadata:#}").replace('\n', "\n  ").bytes());
        writer
    }

    /// One argument's value, outside any configuration.
    pub fn lone_value(value: &Rendered) -> Vec<u8> {
        let mut writer = Self::default();
        writer.value(value, Context::Template);
        writer.out
    }
}

impl Writer for JsonWriter {
    fn block(&mut self, block: TopBlock<'_>, _: Option<&ElementData>) -> Vec<Fault> {
        let TopBlock { keyword, labels, items, .. } = &block;
        let repeats = *keyword == "provider" || labels.is_empty() && *keyword != "terraform";
        let key = |index: usize| if index == 0 { *keyword } else { labels[index - 1] };
        let around = labels.len() + usize::from(repeats);
        let kept = self.open.iter().take(around).enumerate().take_while(|(index, open)| open.0 == key(*index)).count();
        self.close_to(kept);
        for index in kept..around {
            let [open, close] = if repeats && index + 1 == around { *b"[]" } else { *b"{}" };
            self.key(key(index));
            self.begin(open);
            self.open.push((key(index).into(), close));
        }

        let start = if repeats { self.line() } else { self.key(key(labels.len())) };
        match &items.0[..] {
            [local] if *keyword == "locals" => self.content(&local.content),
            _ => {
                self.begin(b'{');
                if block.has_metadata {
                    self.metadata(&block.construct_path, key(labels.len()));
                }
                self.items(items);
                self.end(b'}');
            }
        }
        let span = self.span(start, block.at);
        let spans = self.spans.drain(..).collect();
        self.map.elements.push(Element(block.address.into(), block.construct_path, span, spans));
        Vec::new()
    }

    fn finish(mut self: Box<Self>) -> (Vec<u8>, SourceMap) {
        self.close_to(0);
        self.end(b'}');
        self.out.push(b'\n');
        (self.out, self.map)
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
        for key in ["//", "metadata"] {
            self.key(key);
            self.begin(b'{');
        }
        for (key, text) in [("path", path), ("uniqueId", logical_id)] {
            self.key(key);
            self.string(text);
        }
        self.end(b'}');
        self.end(b'}');
    }

    fn items(&mut self, items: &Items) {
        for item in &items.0 {
            let start = self.key(&item.name);
            self.content(&item.content);
            let span = self.span(start, item.at);
            self.spans.push(span);
        }
    }

    fn object(&mut self, items: &Items) {
        self.begin(b'{');
        self.items(items);
        self.end(b'}');
    }

    fn content(&mut self, content: &ItemContent) {
        match content {
            ItemContent::Value(value, context) => self.value(value, *context),
            ItemContent::Labelled(inner) => self.object(inner),
            ItemContent::Blocks(blocks, true) if blocks.len() == 1 => self.nested(&blocks[0]),
            ItemContent::Blocks(blocks, _) => {
                self.begin(b'[');
                for block in blocks {
                    let start = self.line();
                    self.nested(block);
                    let span = self.span(start, block.at);
                    self.spans.push(span);
                }
                self.end(b']');
            }
        }
    }

    fn nested(&mut self, block: &NestedBlock) {
        let Some(label) = &block.label else { return self.object(&block.items) };
        self.begin(b'{');
        self.key(label);
        self.object(&block.items);
        self.end(b'}');
    }

    fn value(&mut self, value: &Rendered, context: Context) {
        match value {
            Rendered::Null => self.out.extend_from_slice(b"null"),
            Rendered::Bool(flag) => self.out.extend_from_slice(if *flag { b"true" } else { b"false" }),
            Rendered::Number(digits) => self.out.extend_from_slice(digits.as_bytes()),
            Rendered::Text(text) => self.text(text, context),
            Rendered::Code(code) if context == Context::Address => self.string(code),
            Rendered::Code(code) => self.composed(|out| out.extend(["${", code, "}"])),
            Rendered::Template(parts) => self.composed(|out| {
                for (index, part) in parts.iter().enumerate() {
                    match part {
                        TemplatePart::Text(text) => push_template_text(out, text, index + 1 < parts.len()),
                        TemplatePart::Code(code) => out.extend(["${", code, "}"]),
                    }
                }
            }),
            Rendered::List(items) => {
                self.begin(b'[');
                for item in items {
                    self.line();
                    self.value(item, context);
                }
                self.end(b']');
            }
            Rendered::Object(entries) => {
                self.begin(b'{');
                for (key, value) in entries {
                    self.line();
                    self.text(key, context);
                    self.out.extend_from_slice(b": ");
                    self.value(value, context);
                }
                self.end(b'}');
            }
        }
    }

    fn text(&mut self, text: &str, context: Context) {
        match context {
            Context::Template => self.composed(|out| push_template_text(out, text, false)),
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
        serde_json::to_writer(&mut self.out, text).expect("writing to memory succeeds");
    }

    /// Starts the next entry of an object, and returns where.
    fn key(&mut self, key: &str) -> usize {
        let start = self.line();
        self.string(key);
        self.out.extend_from_slice(b": ");
        start
    }

    /// Starts the next entry of an object or array, and returns where.
    fn line(&mut self) -> usize {
        if !self.is_at_opening() {
            self.out.push(b',');
        }
        self.indent();
        self.out.len()
    }

    fn is_at_opening(&self) -> bool {
        matches!(self.out[..], [.., b'{' | b'['])
    }

    fn indent(&mut self) {
        self.out.push(b'\n');
        self.out.resize(self.out.len() + 2 * self.depth, b' ');
    }

    fn begin(&mut self, bracket: u8) {
        self.out.push(bracket);
        self.depth += 1;
    }

    fn end(&mut self, bracket: u8) {
        self.depth -= 1;
        if !self.is_at_opening() {
            self.indent();
        }
        self.out.push(bracket);
    }

    fn span(&mut self, start: usize, at: At) -> Span {
        Span(start as u32, self.out.len() as u32, position(&mut self.map, at))
    }
}
