//! Rust code as a tree, and its layout in lines.
//!
//! rustfmt leaves alone any statement that has a long string in it or is very deep, and all macros
//! with braces. So the code is laid out here, in rustfmt's manner.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::rc::Rc;

pub const WIDTH: usize = 120;
const INDENT: usize = 4;

/// rustfmt's time multiplies with each level of brackets.
const RUSTFMT_DEPTH: usize = 9;

/// Cheap to clone.
#[derive(Clone)]
pub struct Code(Rc<Node>);

enum Node {
    Word(String),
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
    ($($part:expr),+ $(,)?) => { $crate::code::Code::row(vec![$($crate::code::Code::from($part)),+]) };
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

    /// A string literal. Text of several lines keeps them.
    pub fn string(text: &str) -> Self {
        let is_printable =
            |letter: char| "\n\"'\\".contains(letter) || letter.escape_debug().len() == 1;
        let has_lines = text.trim_end().contains('\n') && !text.contains(" \n");
        if !text.chars().all(is_printable) || !has_lines && !text.contains(['"', '\\']) {
            return format!("{text:?}").into();
        }
        if !text.contains(['"', '\\']) {
            return format!("\"{text}\"").into();
        }
        let fences = (0..4).map(|count| "#".repeat(count));
        match fences
            .filter(|_| has_lines || !text.contains('\n'))
            .find(|fence| !text.contains(&format!("\"{fence}")))
        {
            Some(fence) => format!("r{fence}\"{text}\"{fence}").into(),
            None => format!("{text:?}").into(),
        }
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
        let call = Self::list(format!(".{name}("), arguments, ")").below(comments);
        Self::new(match &*self.0 {
            Node::Chain(receiver, calls) => {
                Node::Chain(receiver.clone(), calls.iter().cloned().chain([call]).collect())
            }
            _ => Node::Chain(self.clone(), vec![call]),
        })
    }

    /// With comment lines above it. It must be a statement, an item of a list or a call in a chain.
    pub fn below(self, comments: Vec<String>) -> Self {
        if comments.is_empty() { self } else { Self::new(Node::Commented(comments, self)) }
    }

    /// The code on one line, if it has at most `room` bytes.
    pub fn on_one_line(&self, room: usize) -> Option<String> {
        let mut line = String::new();
        self.push_flat(&mut line, room).map(|()| line)
    }

    fn push_flat(&self, line: &mut String, room: usize) -> Option<()> {
        match &*self.0 {
            Node::Word(word) if word.len() > room || word.contains('\n') => return None,
            Node::Word(word) => line.push_str(word),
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
            Node::Word(_) => (None, &[]),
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
    pub fn guarded(self) -> Self {
        if self.depth() > RUSTFMT_DEPTH {
            Self::lines(vec!["#[rustfmt::skip]".into(), self])
        } else {
            self
        }
    }

    /// Whether it can start on the line of the call whose last argument it is.
    fn hugs(&self, is_alone: bool) -> bool {
        match &*self.0 {
            Node::Closure(..) => true,
            Node::List { open, .. } => is_alone || open.ends_with(['[', '{', ' ']),
            _ => false,
        }
    }
}

/// Text that is being laid out.
#[derive(Default)]
pub struct Page {
    pub text: String,
    line_start: usize,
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
            Node::List { open, items, close } => self.list(open, items, close, indent, reserved),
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
        let hugs = open.ends_with('(') && open != "(" && last.hugs(others.is_empty());
        let start = Code::list(open, others.iter().cloned().chain(["".into()]), "");
        if let Some(start) = hugs.then(|| start.on_one_line(self.room(20))).flatten() {
            self.text.push_str(&start);
            self.code(last, indent, reserved + close.len());
            return self.text.push_str(close);
        }
        self.text.push_str(open.trim_end());
        for item in items {
            self.line(indent + INDENT);
            self.code(item, indent + INDENT, 1);
            self.text.push(',');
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
