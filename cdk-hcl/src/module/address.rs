//! The kinds of a module's items, and the addresses by which they refer to each other.

use std::fmt;
use std::ops::Deref;

use crate::syntax::{Attribute, Block, Entry, Expr, Step};
use crate::{Checked, Location};

/// What an [`Item`] declares.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each is the block of that name")]
pub enum ItemKind {
    Terraform,
    Provider,
    Variable,
    /// One argument of a `locals` block. Its name is the item's label, and it has a `value`.
    Local,
    Output,
    Resource,
    Data,
    Ephemeral,
    Action,
    Module,
    Check,
    Moved,
    Import,
    Removed,
}

/// The keyword of each kind of top-level block, and how many labels it has.
const BLOCKS: [(&str, ItemKind, usize); 14] = [
    ("terraform", ItemKind::Terraform, 0),
    ("provider", ItemKind::Provider, 1),
    ("variable", ItemKind::Variable, 1),
    ("locals", ItemKind::Local, 0),
    ("output", ItemKind::Output, 1),
    ("resource", ItemKind::Resource, 2),
    ("data", ItemKind::Data, 2),
    ("ephemeral", ItemKind::Ephemeral, 2),
    ("action", ItemKind::Action, 2),
    ("module", ItemKind::Module, 1),
    ("check", ItemKind::Check, 1),
    ("moved", ItemKind::Moved, 0),
    ("import", ItemKind::Import, 0),
    ("removed", ItemKind::Removed, 0),
];

impl ItemKind {
    /// The word for one item of this kind, such as `resource` or `local`.
    pub fn keyword(self) -> &'static str {
        match BLOCKS.iter().find(|(_, kind, _)| *kind == self) {
            Some((keyword, ..)) if self != Self::Local => keyword,
            _ => "local",
        }
    }

    /// Whether its first label is the name of a provider's type.
    pub fn has_type(self) -> bool {
        matches!(self, Self::Resource | Self::Data | Self::Ephemeral | Self::Action)
    }
}

/// A top-level block, or one local value.
#[derive(Debug, Clone)]
pub struct Item {
    /// What it declares.
    pub kind: ItemKind,
    /// Its labels and its content.
    pub block: Block,
}

impl Deref for Item {
    type Target = Block;

    fn deref(&self) -> &Block {
        &self.block
    }
}

impl Item {
    /// Checks the keyword and the labels of `block`.
    pub fn of_block(block: Block) -> Checked<Self> {
        let Some(&(_, kind, labels)) = BLOCKS.iter().find(|row| row.0 == block.keyword) else {
            return block.at.refuse(format!("Terraform has no `{}` block", block.keyword));
        };
        block.expect_labels(labels)?;
        match block.labels.iter().find(|label| !crate::syntax::is_identifier(label)) {
            Some(label) => block.at.refuse(format!("{label:?} is not a name that Terraform takes")),
            None => Ok(Self { kind, block }),
        }
    }

    /// An item that no file has as a block.
    pub fn new<const N: usize>(
        kind: ItemKind,
        label: Option<&str>,
        arguments: [(&str, Expr); N],
        at: Location,
    ) -> Self {
        let body = arguments.map(|(name, value)| Entry::Attribute(Attribute::new(name, value, at)));
        let labels = label.into_iter().map(Into::into).collect();
        Self {
            kind,
            block: Block { keyword: kind.keyword().into(), labels, body: body.into(), at },
        }
    }

    /// Its last label, or nothing if it has none.
    pub fn name(&self) -> &str {
        self.labels.last().map_or("", String::as_str)
    }

    /// Its address. A `moved`, `import` or `removed` block has none.
    pub fn address(&self) -> Option<Address> {
        let alias = match self.kind {
            ItemKind::Moved | ItemKind::Import | ItemKind::Removed => return None,
            ItemKind::Provider => self.attribute("alias").and_then(Expr::as_text),
            _ => None,
        };
        Some(Address::new(self.kind, self.labels.iter().map(String::as_str).chain(alias)))
    }
}

/// Its address, or else its keyword.
impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.address() {
            Some(address) => address.fmt(f),
            None => f.write_str(&self.keyword),
        }
    }
}

/// What tells an item from the others of its module.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Address {
    /// The item's kind.
    pub kind: ItemKind,
    /// Its labels. Those of a provider configuration are followed by its alias, if it has one.
    pub names: Vec<String>,
}

impl Address {
    /// The address of the item with this kind and these names.
    pub fn new<'a>(kind: ItemKind, names: impl IntoIterator<Item = &'a str>) -> Self {
        Self { kind, names: names.into_iter().map(Into::into).collect() }
    }

    /// The address that a reference starts with, and the steps after it.
    pub fn at_start_of<'a>(root: &str, steps: &'a [Step]) -> Option<(Self, &'a [Step])> {
        let (kind, type_name) = match root {
            "var" => (ItemKind::Variable, None),
            "local" => (ItemKind::Local, None),
            "module" => (ItemKind::Module, None),
            "resource" => (ItemKind::Resource, None),
            "data" => (ItemKind::Data, None),
            "ephemeral" => (ItemKind::Ephemeral, None),
            "action" => (ItemKind::Action, None),
            _ => (ItemKind::Resource, Some(root)),
        };
        let length = if kind.has_type() && type_name.is_none() { 2 } else { 1 };
        let (names, rest) = steps.split_at_checked(length)?;
        let names: Vec<&str> = names.iter().map(Step::name).collect::<Option<_>>()?;
        Some((Self::new(kind, type_name.into_iter().chain(names)), rest))
    }

    /// The provider configuration that `name` stands for, such as `aws.west`.
    pub fn of_provider(name: &Expr) -> Checked<Self> {
        Ok(Self::new(ItemKind::Provider, name.dotted()?))
    }
}

/// As a reference spells it. What no expression can name is a keyword, a space and its names.
impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (keyword, names) = (self.kind.keyword(), self.names.join("."));
        match self.kind {
            ItemKind::Terraform => f.write_str(keyword),
            ItemKind::Resource => f.write_str(&names),
            ItemKind::Variable => write!(f, "var.{names}"),
            ItemKind::Provider | ItemKind::Output | ItemKind::Check => {
                write!(f, "{keyword} {names}")
            }
            _ => write!(f, "{keyword}.{names}"),
        }
    }
}
