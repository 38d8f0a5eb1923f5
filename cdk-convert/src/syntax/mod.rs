//! One syntax tree for both of Terraform's syntaxes, with the line of every part.

mod comments;
pub mod json;
mod native;
mod scan;
mod template;

use std::path::PathBuf;

pub use comments::Comments;

use crate::Error;

/// Lines of one file.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct At {
    pub file: usize,
    pub line: usize,
    pub last_line: usize,
}

/// What is wrong, and where.
#[derive(Debug)]
pub struct Fault {
    pub at: At,
    pub cause: String,
}

pub type Checked<T> = Result<T, Fault>;

impl At {
    pub fn fault(self, cause: impl Into<String>) -> Fault {
        Fault { at: self, cause: cause.into() }
    }

    pub fn refuse<T>(self, cause: impl Into<String>) -> Checked<T> {
        Err(self.fault(cause))
    }
}

/// A file of the configuration.
pub struct File {
    pub path: PathBuf,
    pub text: String,
}

impl File {
    /// Its name without `.tf` or the like.
    pub fn stem(&self) -> String {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        crate::folder::language(&name).map_or(&*name, |(stem, _)| stem).into()
    }
}

impl Fault {
    pub fn locate(self, files: &[File]) -> Error {
        Error::Source {
            file: files[self.at.file].path.clone(),
            line: self.at.line,
            cause: self.cause,
        }
    }
}

/// Parses the file with the number `index`, and adds its comments to `comments`.
pub fn parse(file: &File, index: usize, comments: &mut Comments) -> Checked<Body> {
    let text = file.text.strip_prefix('\u{feff}').unwrap_or(&file.text).replace("\r\n", "\n");
    let lines = Lines::of(&text, index);
    match file.path.extension().is_some_and(|extension| extension == "json") {
        true => json::parse(&text, &lines),
        false => native::parse(&text, &lines, comments),
    }
}

/// Where the lines of a file start.
struct Lines {
    file: usize,
    starts: Vec<usize>,
}

impl Lines {
    fn of(text: &str, file: usize) -> Self {
        Self {
            file,
            starts: [0]
                .into_iter()
                .chain(text.match_indices('\n').map(|(index, _)| index + 1))
                .collect(),
        }
    }

    fn line(&self, offset: usize) -> usize {
        self.starts.partition_point(|start| *start <= offset)
    }

    fn at(&self, span: std::ops::Range<usize>) -> At {
        let last_line = self.line(span.end.saturating_sub(1).max(span.start));
        At { file: self.file, line: self.line(span.start), last_line }
    }
}

pub type Body = Vec<Entry>;

#[derive(Debug, Clone)]
pub enum Entry {
    Attribute(Attribute),
    Block(Block),
}

#[derive(Debug, Clone)]
pub struct Attribute {
    pub name: String,
    pub value: Expr,
    /// Whether it comes from JSON, where only the schema tells it from a block.
    pub may_be_block: bool,
    pub at: At,
}

#[derive(Debug, Clone)]
pub struct Block {
    pub keyword: String,
    pub labels: Vec<String>,
    pub body: Body,
    pub at: At,
}

impl Entry {
    /// The argument or the kind of block that it sets.
    pub fn name(&self) -> &str {
        match self {
            Self::Attribute(attribute) => &attribute.name,
            Self::Block(block) if block.keyword == "dynamic" => {
                block.labels.first().unwrap_or(&block.keyword)
            }
            Self::Block(block) => &block.keyword,
        }
    }

    pub fn at(&self) -> At {
        match self {
            Self::Attribute(attribute) => attribute.at,
            Self::Block(block) => block.at,
        }
    }

    pub fn unexpected(&self, place: &str) -> Fault {
        let noun = if matches!(self, Self::Block(_)) { "block" } else { "argument" };
        self.at().fault(format!("`{place}` has no {noun} `{}`", self.name()))
    }
}

impl Block {
    pub fn attribute(&self, name: &str) -> Option<&Expr> {
        self.attributes().find(|attribute| attribute.name == name).map(|attribute| &attribute.value)
    }

    pub fn required(&self, name: &str) -> Checked<&Expr> {
        self.attribute(name)
            .ok_or_else(|| self.at.fault(format!("this `{}` block needs `{name}`", self.keyword)))
    }

    pub fn attributes(&self) -> impl Iterator<Item = &Attribute> {
        self.body.iter().filter_map(|entry| match entry {
            Entry::Attribute(attribute) => Some(attribute),
            Entry::Block(_) => None,
        })
    }

    pub fn blocks<'a>(&'a self, keyword: &'a str) -> impl Iterator<Item = &'a Block> {
        self.body.iter().filter_map(move |entry| match entry {
            Entry::Block(block) if block.keyword == keyword => Some(block),
            _ => None,
        })
    }

    /// Refuses all other arguments and blocks, so that none is dropped.
    pub fn only(&self, attributes: &[&str], blocks: &[&str]) -> Checked<()> {
        let is_known = |entry: &&Entry| match entry {
            Entry::Attribute(attribute) => attributes.contains(&&*attribute.name),
            Entry::Block(block) => blocks.contains(&&*block.keyword),
        };
        self.body
            .iter()
            .find(|entry| !is_known(entry))
            .map_or(Ok(()), |entry| Err(entry.unexpected(&self.keyword)))
    }

    pub fn expect_labels(&self, count: usize) -> Checked<()> {
        match self.labels.len() {
            found if found == count => Ok(()),
            found => self
                .at
                .refuse(format!("a `{}` block takes {count} labels, not {found}", self.keyword)),
        }
    }

    /// Calls `visit` with every expression at any depth, outer ones first.
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        for entry in &self.body {
            match entry {
                Entry::Attribute(attribute) => attribute.value.walk(visit),
                Entry::Block(block) => block.walk(visit),
            }
        }
    }
}

#[derive(Debug, Clone)]
pub struct Expr {
    pub kind: Kind,
    pub at: At,
}

#[derive(Debug, Clone)]
pub enum Kind {
    Null,
    Bool(bool),
    /// The digits as written, since a float would round them.
    Number(String),
    Text(String),
    /// A string made of parts.
    Template(Vec<Expr>),
    Tuple(Vec<Expr>),
    Object(Vec<(Expr, Expr)>),
    /// A name, such as `var`, and the steps after it.
    Reference(String, Vec<Step>),
    /// Steps after anything else.
    Traversal(Box<Expr>, Vec<Step>),
    Call(Call),
    Unary(&'static str, Box<Expr>),
    Binary(&'static str, Box<[Expr; 2]>),
    Conditional(Box<[Expr; 3]>),
    For(Box<For>),
}

#[derive(Debug, Clone)]
pub enum Step {
    Attribute(String),
    Index(Expr),
    /// `[*]`, with the steps that apply to each item.
    Splat(Vec<Step>),
}

#[derive(Debug, Clone)]
pub struct Call {
    pub name: String,
    pub arguments: Vec<Expr>,
    /// Whether the last argument is followed by `...`.
    pub spread: bool,
}

#[derive(Debug, Clone)]
pub struct For {
    pub key_name: Option<String>,
    pub value_name: String,
    pub collection: Expr,
    pub result: ForResult,
    pub value: Expr,
    pub filter: Option<Expr>,
}

#[derive(Debug, Clone)]
pub enum ForResult {
    List,
    Map(Expr),
    Groups(Expr),
    /// `%{ for }`
    Text,
}

impl For {
    /// The parts in which the loop's names are bound.
    pub fn inside(&self) -> impl Iterator<Item = &Expr> {
        let key = match &self.result {
            ForResult::Map(key) | ForResult::Groups(key) => Some(key),
            ForResult::List | ForResult::Text => None,
        };
        key.into_iter().chain([&self.value]).chain(&self.filter)
    }
}

impl Step {
    /// The name that `.name` or `["name"]` asks for.
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Attribute(name) => Some(name),
            Self::Index(key) => key.as_text(),
            Self::Splat(_) => None,
        }
    }

    fn keys(steps: &[Self]) -> Vec<&Expr> {
        let of_step = |step| match step {
            &Self::Attribute(_) => Vec::new(),
            Self::Index(key) => vec![key],
            Self::Splat(inner) => Self::keys(inner),
        };
        steps.iter().flat_map(of_step).collect()
    }
}

impl Expr {
    pub fn text(text: impl Into<String>, at: At) -> Self {
        Self { kind: Kind::Text(text.into()), at }
    }

    pub fn as_text(&self) -> Option<&str> {
        match &self.kind {
            Kind::Text(text) => Some(text),
            _ => None,
        }
    }

    /// A bare word, such as the `destroy` of `when`, which older configurations put in quotes.
    pub fn as_keyword(&self) -> Option<&str> {
        match &self.kind {
            Kind::Reference(name, steps) if steps.is_empty() => Some(name),
            _ => self.as_text(),
        }
    }

    /// An address, which older configurations put in quotes.
    pub fn unquoted(&self) -> Checked<Self> {
        self.as_text().map_or_else(|| Ok(self.clone()), |text| native::parse_bare(text, self.at))
    }

    pub fn constant_text(&self) -> Checked<&str> {
        self.as_text().ok_or_else(|| self.at.fault("this must be plain text"))
    }

    pub fn constant_bool(&self) -> Checked<bool> {
        match &self.kind {
            Kind::Bool(flag) => Ok(*flag),
            _ => self
                .as_text()
                .and_then(|text| text.parse().ok())
                .ok_or_else(|| self.at.fault("expected true or false")),
        }
    }

    pub fn items(&self) -> Checked<&[Self]> {
        match &self.kind {
            Kind::Tuple(items) => Ok(items),
            _ => self.at.refuse("this must be a list in brackets"),
        }
    }

    pub fn entries(&self) -> Checked<&[(Self, Self)]> {
        match &self.kind {
            Kind::Object(entries) => Ok(entries),
            _ => self.at.refuse("this must be an object in braces"),
        }
    }

    /// The names of a reference that is only names and dots, such as `aws.west`.
    pub fn dotted(&self) -> Checked<Vec<&str>> {
        let names = match &self.kind {
            Kind::Text(text) => Some(text.split('.').collect()),
            Kind::Reference(root, steps) => {
                [Some(&**root)].into_iter().chain(steps.iter().map(Step::name)).collect()
            }
            _ => None,
        };
        names.ok_or_else(|| self.at.fault("expected a name, such as `aws` or `aws.west`"))
    }

    pub fn children(&self) -> Vec<&Self> {
        match &self.kind {
            Kind::Null | Kind::Bool(_) | Kind::Number(_) | Kind::Text(_) => Vec::new(),
            Kind::Template(items) | Kind::Tuple(items) => items.iter().collect(),
            Kind::Object(entries) => entries.iter().flat_map(|(key, value)| [key, value]).collect(),
            Kind::Reference(_, steps) => Step::keys(steps),
            Kind::Traversal(base, steps) => {
                [&**base].into_iter().chain(Step::keys(steps)).collect()
            }
            Kind::Call(call) => call.arguments.iter().collect(),
            Kind::Unary(_, operand) => vec![operand],
            Kind::Binary(_, operands) => operands.iter().collect(),
            Kind::Conditional(parts) => parts.iter().collect(),
            Kind::For(each) => [&each.collection].into_iter().chain(each.inside()).collect(),
        }
    }

    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Self)) {
        visit(self);
        self.children().into_iter().for_each(|child| child.walk(visit));
    }

    /// Calls `visit` with each reference to a name that neither `bound` nor a loop inside has.
    pub fn free_references<'a>(
        &'a self,
        bound: &mut Vec<&'a str>,
        visit: &mut dyn FnMut(&'a str, &'a [Step]),
    ) {
        match &self.kind {
            Kind::Reference(name, steps) if !bound.contains(&&**name) => visit(name, steps),
            Kind::For(each) => {
                each.collection.free_references(bound, visit);
                let outer = bound.len();
                bound.extend(each.key_name.iter().chain([&each.value_name]).map(String::as_str));
                each.inside().for_each(|part| part.free_references(bound, visit));
                return bound.truncate(outer);
            }
            _ => {}
        }
        self.children().into_iter().for_each(|child| child.free_references(bound, visit));
    }

    /// Whether it reads `name` from outside.
    pub fn mentions(&self, name: &str) -> bool {
        let mut found = false;
        self.free_references(&mut Vec::new(), &mut |root, _| found |= root == name);
        found
    }
}

/// Of several entries with one key, Terraform keeps the last.
pub fn object(mut entries: Vec<(Expr, Expr)>) -> Kind {
    let mut seen = std::collections::HashSet::new();
    entries.reverse();
    entries.retain(|(key, _)| key.as_text().is_none_or(|key| seen.insert(key.to_owned())));
    entries.reverse();
    Kind::Object(entries)
}
