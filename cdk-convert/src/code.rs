//! Rust code as a tree, and its layout in lines.
//!
//! rustfmt leaves alone any statement that has a long string in it or is very deep, and all macros
//! with braces. So the code is laid out here, in the same style.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::rc::Rc;

pub const WIDTH: usize = 100;
const INDENT: usize = 4;

/// rustfmt's time multiplies with each level of brackets.
const RUSTFMT_DEPTH: usize = 9;

/// Cheap to clone.
#[derive(Clone)]
pub struct Code(Rc<Node>);

enum Node {
    Word(String),
    /// A string literal of several lines.
    Text(String),
    /// Parts that follow each other on a line.
    Row(Vec<Code>),
    List {
        open: String,
        items: Vec<Code>,
        close: &'static str,
    },
    /// A receiver, and its method calls with their dots.
    Chain(Code, Vec<Code>),
    Closure(String, Code),
    Commented(Vec<String>, Code),
    /// Parts on lines of their own, such as an attribute and its item.
    Lines(Vec<Code>),
    /// Statements that stand apart from those around them.
    Paragraph(Vec<Code>),
    /// A head such as `for x in y `, and statements in braces.
    Block(Code, Vec<Code>),
}

impl<T: Into<String>> From<T> for Code {
    fn from(word: T) -> Self {
        Self::new(Node::Word(word.into()))
    }
}

/// Joins words and code on one line.
macro_rules! row {
    ($($part:expr),+ $(,)?) => {
        $crate::code::Code::row(vec![$($crate::code::Code::from($part)),+])
    };
}
pub(crate) use row;

impl Code {
    fn new(node: Node) -> Self {
        Self(Rc::new(node))
    }

    pub fn row(parts: Vec<Self>) -> Self {
        Self::new(Node::Row(parts))
    }

    /// Items between commas. An `open` that ends in a space has it only while all is on one line.
    pub fn list(
        open: impl Into<String>,
        items: impl IntoIterator<Item = Self>,
        close: &'static str,
    ) -> Self {
        Self::new(Node::List { open: open.into(), items: items.into_iter().collect(), close })
    }

    /// A struct literal that ends in `rest`, which starts with two dots.
    pub fn struct_with_rest(name: &str, fields: Vec<Self>, rest: &str) -> Self {
        Self::list(format!("{name} {{ "), fields.into_iter().chain([rest.into()]), " }")
    }

    pub fn call(function: &str, arguments: impl IntoIterator<Item = Self>) -> Self {
        Self::list(format!("{function}("), arguments, ")")
    }

    pub fn closure(parameters: impl Into<String>, body: Self) -> Self {
        Self::new(Node::Closure(parameters.into(), body))
    }

    pub fn lines(lines: Vec<Self>) -> Self {
        Self::new(Node::Lines(lines))
    }

    pub fn paragraph(statements: Vec<Self>) -> Self {
        Self::new(Node::Paragraph(statements))
    }

    pub fn block(head: Self, statements: Vec<Self>) -> Self {
        Self::new(Node::Block(head, statements))
    }

    /// A string literal.
    pub fn string(text: &str) -> Self {
        if text.trim_end().contains('\n') {
            return Self::new(Node::Text(text.into()));
        }
        let needs_escapes = text.contains(['"', '\\']) && !text.contains('\n');
        verbatim(text).filter(|_| needs_escapes).unwrap_or_else(|| format!("{text:?}")).into()
    }

    pub fn method(&self, name: &str, arguments: impl IntoIterator<Item = Self>) -> Self {
        self.commented_method(Vec::new(), name, arguments)
    }

    pub fn commented_method(
        &self,
        comments: Vec<String>,
        name: &str,
        arguments: impl IntoIterator<Item = Self>,
    ) -> Self {
        let call = Self::list(format!(".{name}("), arguments, ")").with_comments(comments);
        Self::new(match &*self.0 {
            Node::Chain(receiver, calls) => {
                Node::Chain(receiver.clone(), calls.iter().cloned().chain([call]).collect())
            }
            _ => Node::Chain(self.clone(), vec![call]),
        })
    }

    /// With comment lines above it. It must be a statement, an item of a list or a call in a chain.
    pub fn with_comments(self, comments: Vec<String>) -> Self {
        if comments.is_empty() { self } else { Self::new(Node::Commented(comments, self)) }
    }

    /// The code on one line, if it has at most `room` bytes.
    pub fn on_one_line(&self, room: usize) -> Option<String> {
        let mut line = String::new();
        self.push_flat(&mut line, room).map(|()| line)
    }

    fn push_flat(&self, line: &mut String, room: usize) -> Option<()> {
        match &*self.0 {
            Node::Word(word) | Node::Text(word) if word.len() > room => return None,
            Node::Word(word) => line.push_str(word),
            Node::Text(text) => write!(line, "{text:?}").ok()?,
            Node::Row(parts) => parts.iter().try_for_each(|part| part.push_flat(line, room))?,
            Node::List { open, items, close } if items.is_empty() => {
                line.extend([open.trim_end(), close.trim_start()])
            }
            Node::List { open, items, close } => {
                for (index, item) in items.iter().enumerate() {
                    line.push_str(if index == 0 { open } else { ", " });
                    item.push_flat(line, room)?;
                }
                line.push_str(close);
            }
            Node::Chain(receiver, calls) => {
                [receiver]
                    .into_iter()
                    .chain(calls)
                    .try_for_each(|part| part.push_flat(line, room))?;
            }
            Node::Closure(parameters, body) => {
                line.extend(["|", parameters, "| "]);
                body.push_flat(line, room)?;
            }
            Node::Commented(..) | Node::Lines(_) | Node::Paragraph(_) | Node::Block(..) => {
                return None;
            }
        }
        (line.len() <= room).then_some(())
    }

    fn children(&self) -> impl Iterator<Item = &Self> {
        let (first, rest): (Option<&Self>, &[Self]) = match &*self.0 {
            Node::Word(_) | Node::Text(_) => (None, &[]),
            Node::Row(parts)
            | Node::Lines(parts)
            | Node::Paragraph(parts)
            | Node::List { items: parts, .. } => (None, parts),
            Node::Chain(first, rest) | Node::Block(first, rest) => (Some(first), rest),
            Node::Closure(_, inner) | Node::Commented(_, inner) => (Some(inner), &[]),
        };
        first.into_iter().chain(rest)
    }

    /// Adds the names that the code uses without a path, some of which need an import.
    pub fn collect_names<'a>(&'a self, names: &mut BTreeSet<&'a str>) {
        if let Node::Word(text) | Node::List { open: text, .. } = &*self.0
            && !text.contains('"')
        {
            let paths = text
                .split(|letter: char| !letter.is_ascii_alphanumeric() && !"_:".contains(letter));
            names.extend(paths.filter_map(|path| path.split(':').next()));
        }
        self.children().for_each(|part| part.collect_names(names));
    }

    /// How many brackets are open at most, not counting empty ones.
    fn depth(&self) -> usize {
        let inner = self.children().map(Self::depth).max();
        inner.map_or(0, |inner| inner + usize::from(matches!(*self.0, Node::List { .. })))
    }

    /// The statement, marked if rustfmt would take minutes over it.
    pub fn skipped_if_deep(self) -> Self {
        if self.depth() > RUSTFMT_DEPTH {
            Self::lines(vec!["#[rustfmt::skip]".into(), self])
        } else {
            self
        }
    }

    /// Whether it can start on the line of the call whose last argument it is.
    fn can_start_inline(&self, is_alone: bool) -> bool {
        match &*self.0 {
            Node::Closure(..) => true,
            Node::List { open, .. } => is_alone || open.ends_with(['[', '{', ' ']),
            _ => false,
        }
    }
}

/// `text` as a literal with no escapes, if it can be read and edited safely in that form.
fn verbatim(text: &str) -> Option<String> {
    let is_visible = |letter: char| "\n\"'\\".contains(letter) || letter.escape_debug().len() == 1;
    // Editors remove spaces at the end of a line.
    if !text.chars().all(is_visible) || text.contains(" \n") {
        return None;
    }
    if !text.contains(['"', '\\']) {
        return Some(format!("\"{text}\""));
    }
    let mut fences = (0..4).map(|count| "#".repeat(count));
    let fence = fences.find(|fence| !text.contains(&format!("\"{fence}")))?;
    Some(format!("r{fence}\"{text}\"{fence}"))
}

/// The lines of a literal whose value does not depend on how they are indented. Each but the last
/// ends in a backslash, after which Rust skips all white space.
fn continued_lines(text: &str) -> Vec<String> {
    let escape = |line: &str| {
        let quoted = format!("{line:?}");
        let inner = &quoted[1..quoted.len() - 1];
        inner.strip_prefix(' ').map_or_else(|| inner.into(), |rest| format!("\\x20{rest}"))
    };
    let lines = Vec::from_iter(text.split_inclusive('\n').map(escape));
    format!("\"{}\"", lines.join("\\\n ")).lines().map(Into::into).collect()
}

/// Whether rustfmt cannot parse what follows `open`. It then indents the lines as they come, and
/// does not always notice that one is inside a string.
fn is_opaque(open: &str) -> bool {
    ["map!", "object!", "#["].iter().any(|start| open.starts_with(start))
}

/// Text that is being laid out.
#[derive(Default)]
pub struct Page {
    pub text: String,
    line_start: usize,
    /// Whether the code that is being written is inside an [opaque](is_opaque) macro or attribute.
    is_in_opaque: bool,
}

impl Page {
    fn line(&mut self, indent: usize) {
        self.text.truncate(self.text.trim_end_matches(' ').len());
        self.text.push('\n');
        self.line_start = self.text.len();
        let _ = write!(self.text, "{:indent$}", "");
    }

    /// Writes statements or items. One of several lines stands apart from its neighbours.
    pub fn statements(&mut self, statements: &[Code], indent: usize) {
        let mut follows_long = false;
        for (index, statement) in statements.iter().enumerate() {
            let is_long = statement.on_one_line(WIDTH.saturating_sub(indent)).is_none();
            if index > 0 && (is_long || follows_long) {
                self.line(0);
            }
            if index > 0 {
                self.line(indent);
            }
            follows_long = is_long;
            self.code(statement, indent, 0);
        }
    }

    fn room(&self, reserved: usize) -> usize {
        WIDTH.saturating_sub(self.text.len() - self.line_start + reserved)
    }

    /// `reserved` is the width of what must follow on the last line.
    fn code(&mut self, code: &Code, indent: usize, reserved: usize) {
        if let Some(line) = code.on_one_line(self.room(reserved)) {
            return self.text.push_str(&line);
        }
        match &*code.0 {
            Node::Word(word) => self.text.push_str(word),
            Node::Row(parts) => parts.iter().for_each(|part| self.code(part, indent, reserved + 1)),
            Node::Text(text) => match verbatim(text).filter(|_| !self.is_in_opaque) {
                Some(literal) => self.text.push_str(&literal),
                None => {
                    let lines = continued_lines(text).into_iter().map(Code::from);
                    self.code(&Code::lines(lines.collect()), indent, reserved);
                }
            },
            Node::List { open, items, close } => {
                let was_in_opaque = self.is_in_opaque;
                self.is_in_opaque |= is_opaque(open);
                self.list(open, items, close, indent, reserved);
                self.is_in_opaque = was_in_opaque;
            }
            Node::Chain(receiver, calls) => self.chain(receiver, calls, indent, reserved),
            Node::Closure(parameters, body) => {
                self.code(
                    &Code::block(format!("|{parameters}| ").into(), vec![body.clone()]),
                    indent,
                    reserved,
                );
            }
            Node::Commented(comments, inner) => {
                for comment in comments {
                    self.text.push_str(format!("// {comment}").trim_end());
                    self.line(indent);
                }
                self.code(inner, indent, reserved);
            }
            Node::Lines(lines) => {
                for (index, line) in lines.iter().enumerate() {
                    if index > 0 {
                        self.line(indent);
                    }
                    self.code(line, indent, reserved);
                }
            }
            Node::Paragraph(statements) => self.statements(statements, indent),
            Node::Block(head, statements) => {
                self.code(head, indent, 1);
                self.text.push('{');
                if !statements.is_empty() {
                    self.line(indent + INDENT);
                    self.statements(statements, indent + INDENT);
                    self.line(indent);
                }
                self.text.push('}');
            }
        }
    }

    fn list(&mut self, open: &str, items: &[Code], close: &str, indent: usize, reserved: usize) {
        let Some((last, others)) = items.split_last() else {
            return self.text.extend([open.trim_end(), close.trim_start()]);
        };
        let is_inline =
            open.ends_with('(') && open != "(" && last.can_start_inline(others.is_empty());
        let start = Code::list(open, others.iter().cloned().chain(["".into()]), "");
        if let Some(start) = is_inline.then(|| start.on_one_line(self.room(20))).flatten() {
            self.text.push_str(&start);
            self.code(last, indent, reserved + close.len());
            return self.text.push_str(close);
        }
        self.text.push_str(open.trim_end());
        for item in items {
            self.line(indent + INDENT);
            self.code(item, indent + INDENT, 1);
            // No comma may follow the rest of a struct.
            if !matches!(&*item.0, Node::Word(word) if word.starts_with("..")) {
                self.text.push(',');
            }
        }
        self.line(indent);
        self.text.push_str(close.trim_start());
    }

    fn chain(&mut self, receiver: &Code, calls: &[Code], indent: usize, reserved: usize) {
        let is_commented = |call: &Code| matches!(*call.0, Node::Commented(..));
        let first_line = self.line_start;
        self.code(receiver, indent, 0);
        let is_short = self.text.len() - self.line_start <= indent + INDENT;
        // After a closing bracket on a line of its own, the calls are not indented.
        let inner = if self.line_start == first_line { indent + INDENT } else { indent };
        for (index, call) in calls.iter().enumerate() {
            let reserved = if index + 1 == calls.len() { reserved } else { 0 };
            let is_only = calls.len() == 1
                && call.on_one_line(WIDTH.saturating_sub(inner + reserved)).is_none();
            let stays =
                !is_commented(call) && (is_only || index == 0 && is_short && inner > indent);
            if !stays {
                self.line(inner);
            }
            self.code(call, if is_only && stays { indent } else { inner }, reserved);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_string_has_its_value_however_it_is_written() {
        let long = "x".repeat(WIDTH);
        for text in ["\n  - ", "a \n  b", "\"#\n\\ \"####", "\r\n\t\u{202e}\n\n  é", "a\n  b\n"] {
            for (text, open) in [
                (text.into(), "f("),
                (format!("{text}{long}"), "f("),
                (format!("{text}{long}"), "map!("),
            ] {
                let mut page = Page::default();
                page.statements(&[Code::list(open, [Code::string(&text)], ")")], INDENT);
                let literal = page.text[open.len()..].trim_end_matches([')', ',', ' ', '\n']);
                assert_eq!(syn::parse_str::<syn::LitStr>(literal).unwrap().value(), text);
                let is_indented_safely =
                    literal.trim().lines().rev().skip(1).all(|line| line.ends_with('\\'));
                assert!(!is_opaque(open) || is_indented_safely, "{literal}");
            }
        }
    }
}
