//! Blocks and their arguments.

use super::expr::Expr;
use crate::{Checked, Fault, Location};

/// The content of a file or a block.
pub type Body = Vec<Entry>;

/// One part of a [`Body`].
#[derive(Debug, Clone)]
pub enum Entry {
    /// An argument.
    Attribute(Attribute),
    /// A block.
    Block(Block),
}

/// An argument, as in `name = value`.
#[derive(Debug, Clone)]
pub struct Attribute {
    /// Its name.
    pub name: String,
    /// Its value.
    pub value: Expr,
    /// Whether it comes from JSON, where only the schema tells it from a block.
    pub may_be_block: bool,
    /// Where it is.
    pub at: Location,
}

/// A block, as in `keyword "label" { .. }`.
#[derive(Debug, Clone)]
pub struct Block {
    /// The word that it starts with.
    pub keyword: String,
    /// Its labels.
    pub labels: Vec<String>,
    /// Its content.
    pub body: Body,
    /// Where it is.
    pub at: Location,
}

impl Attribute {
    /// An argument that is certainly no block.
    pub fn new(name: impl Into<String>, value: Expr, at: Location) -> Self {
        Self { name: name.into(), value, may_be_block: false, at }
    }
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

    /// Where it is.
    pub fn at(&self) -> Location {
        match self {
            Self::Attribute(attribute) => attribute.at,
            Self::Block(block) => block.at,
        }
    }

    /// The fault of having this entry in a block called `place`.
    pub fn unexpected(&self, place: &str) -> Fault {
        let noun = if matches!(self, Self::Block(_)) { "block" } else { "argument" };
        self.at().fault(format!("`{place}` has no {noun} `{}`", self.name()))
    }
}

impl Block {
    /// The value of the argument `name`.
    pub fn attribute(&self, name: &str) -> Option<&Expr> {
        self.attributes().find(|attribute| attribute.name == name).map(|attribute| &attribute.value)
    }

    /// The value of the argument `name`, which must be there.
    pub fn required(&self, name: &str) -> Checked<&Expr> {
        self.attribute(name)
            .ok_or_else(|| self.at.fault(format!("this `{}` block needs `{name}`", self.keyword)))
    }

    /// Its arguments.
    pub fn attributes(&self) -> impl Iterator<Item = &Attribute> {
        self.body.iter().filter_map(|entry| match entry {
            Entry::Attribute(attribute) => Some(attribute),
            Entry::Block(_) => None,
        })
    }

    /// Its blocks with this keyword.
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

    /// Refuses any other number of labels.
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
