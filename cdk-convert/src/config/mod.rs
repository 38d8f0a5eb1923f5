//! A module's files as one list of items, with its override files applied.

pub mod constants;
pub mod loops;
mod overrides;
pub mod providers;

use std::collections::HashMap;

use crate::syntax::{self, At, Attribute, Block, Checked, Comments, Entry, Expr, File, Kind, Step};

/// The keyword of the item that each attribute of a `locals` block becomes.
pub const LOCAL: &str = "local";

#[derive(Default, Clone)]
pub struct Config {
    /// The top-level blocks in the order of their files. All `terraform` blocks are merged into
    /// one.
    pub items: Vec<Block>,
    addresses: HashMap<String, usize>,
    pub comments: Comments,
}

/// Whether Terraform merges the file of this name into the others.
fn is_override(file: &File) -> bool {
    let stem = file.stem();
    stem == "override" || stem.ends_with("_override")
}

impl Config {
    pub fn parse(files: &[File]) -> Checked<Self> {
        let mut config = Self::default();
        let mut overriding = Vec::new();
        for (index, file) in files.iter().enumerate() {
            for entry in syntax::parse(file, index, &mut config.comments)? {
                let Entry::Block(block) = entry else {
                    return entry
                        .at()
                        .refuse(format!("`{}` is an argument outside any block", entry.name()));
                };
                for item in config.split(block)? {
                    match is_override(file) {
                        true => overriding.push(item),
                        false => config.add(item, files)?,
                    }
                }
            }
        }
        for item in overriding {
            match config.find(&address(&item)) {
                Some(base) => overrides::merge(&mut config.items[base], item)?,
                None if ["terraform", "provider"].contains(&&*item.keyword) => {
                    config.add(item, files)?
                }
                None => {
                    return item.at.refuse(format!(
                        "there is no `{}` for this block to override",
                        address(&item)
                    ));
                }
            }
        }
        Ok(config)
    }

    /// The items that a top-level block stands for.
    fn split(&mut self, block: Block) -> Checked<Vec<Block>> {
        block.expect_labels(match &*block.keyword {
            "resource" | "data" | "ephemeral" | "action" => 2,
            "variable" | "output" | "module" | "provider" | "check" => 1,
            "terraform" | "locals" | "moved" | "import" | "removed" => 0,
            other => return block.at.refuse(format!("Terraform has no `{other}` block")),
        })?;
        if let Some(label) =
            block.labels.iter().find(|label| hcl_edit::Ident::try_new(label.as_str()).is_err())
        {
            return block.at.refuse(format!("{label:?} is not a name that Terraform takes"));
        }
        if block.keyword != "locals" {
            return Ok(vec![block]);
        }
        block.body.iter().take(1).for_each(|first| self.comments.forward(block.at, first.at()));
        let local = |entry: Entry| match entry {
            Entry::Attribute(Attribute { name, value, at, .. }) => {
                Ok(block_of(LOCAL, &name, [("value", value)], at))
            }
            Entry::Block(_) => Err(entry.unexpected("locals")),
        };
        block.body.into_iter().map(local).collect()
    }

    fn add(&mut self, item: Block, files: &[File]) -> Checked<()> {
        let address = address(&item);
        match self.find(&address).map(|first| &mut self.items[first]) {
            Some(settings) if item.keyword == "terraform" => settings.body.extend(item.body),
            Some(Block { at: first, .. }) => {
                let (file, line) = (files[first.file].path.display(), first.line);
                return item.at.refuse(format!(
                    "`{address}` is declared twice; the first time is {file}:{line}"
                ));
            }
            None => {
                self.addresses.extend((!address.is_empty()).then_some((address, self.items.len())));
                self.items.push(item);
            }
        }
        Ok(())
    }

    /// Replaces the `backend` block, or adds one.
    pub fn set_backend(&mut self, backend: Option<Block>) {
        if self.find("terraform").is_none() && backend.is_some() {
            let at =
                At { file: self.items.first().map_or(0, |first| first.at.file), ..At::default() };
            let settings =
                Block { keyword: "terraform".into(), labels: Vec::new(), body: Vec::new(), at };
            self.set_items([settings].into_iter().chain(self.items.clone()).collect());
        }
        if let Some(settings) = self.find("terraform") {
            let body = &mut self.items[settings].body;
            let first = body.iter().position(|entry| entry.name() == "backend");
            body.splice(first.map_or(0..0, |first| first..first + 1), backend.map(Entry::Block));
        }
    }

    /// Replaces all items.
    fn set_items(&mut self, items: Vec<Block>) {
        self.addresses =
            items.iter().map(address).zip(0..).filter(|(address, _)| !address.is_empty()).collect();
        self.items = items;
    }

    pub fn find(&self, address: &str) -> Option<usize> {
        self.addresses.get(address).copied()
    }

    /// The blocks of one kind inside the `terraform` block.
    pub fn settings<'a>(&'a self, keyword: &'a str) -> impl Iterator<Item = &'a Block> {
        self.find("terraform")
            .into_iter()
            .flat_map(move |settings| self.items[settings].blocks(keyword))
    }

    pub fn of_kind<'a>(&'a self, keyword: &'a str) -> impl Iterator<Item = &'a Block> {
        self.items.iter().filter(move |item| item.keyword == keyword)
    }

    /// The item that an expression starts from, if it is a reference to one.
    pub fn target(&self, expr: &Expr) -> Option<usize> {
        let Kind::Reference(root, steps) = &expr.kind else { return None };
        self.find(&referenced(root, steps)?.0)
    }

    /// Calls `visit` with each item that `block` refers to, and the name of the argument that does
    /// so.
    pub fn references<'a>(&self, block: &'a Block, visit: &mut dyn FnMut(usize, &'a str)) {
        for entry in &block.body {
            let Attribute { name, value, .. } = match entry {
                Entry::Attribute(attribute) if attribute.name == "ignore_changes" => continue,
                Entry::Attribute(attribute) => attribute,
                Entry::Block(inner) => {
                    self.references(inner, visit);
                    continue;
                }
            };
            let quoted = value.items().into_iter().flatten().filter(|_| name == "depends_on");
            let configurations = providers::configurations(name, value).into_iter();
            let named = quoted.filter_map(|item| self.target(&item.unquoted().ok()?));
            let named = named.chain(configurations.filter_map(|address| self.find(&address)));
            named.for_each(|target| visit(target, name));
            value.free_references(&mut Vec::new(), &mut |root, steps| {
                referenced(root, steps)
                    .and_then(|(address, _)| self.find(&address))
                    .into_iter()
                    .for_each(|target| {
                        visit(target, name);
                    });
            });
        }
    }
}

/// A block with one label and some arguments.
fn block_of<const N: usize>(
    keyword: &str,
    label: &str,
    arguments: [(&str, Expr); N],
    at: At,
) -> Block {
    let body = arguments.map(|(name, value)| Attribute {
        name: name.into(),
        value,
        may_be_block: false,
        at,
    });
    Block {
        keyword: keyword.into(),
        labels: vec![label.into()],
        body: body.map(Entry::Attribute).into(),
        at,
    }
}

/// How a reference spells the item. It is empty for blocks that have no name.
pub fn address(item: &Block) -> String {
    let labels = item.labels.join(".");
    match (&*item.keyword, item.attribute("alias").and_then(Expr::as_text)) {
        ("moved" | "import" | "removed", _) => String::new(),
        ("terraform", _) => "terraform".into(),
        ("resource", _) => labels,
        ("variable", _) => format!("var.{labels}"),
        ("provider", Some(alias)) => format!("provider {labels}.{alias}"),
        // With a space, no expression can name them.
        (keyword @ ("provider" | "output" | "check"), _) => format!("{keyword} {labels}"),
        (keyword, _) => format!("{keyword}.{labels}"),
    }
}

/// The address at the start of a reference, and the steps after it.
pub fn referenced<'a>(root: &str, steps: &'a [Step]) -> Option<(String, &'a [Step])> {
    let length = if matches!(root, "data" | "ephemeral" | "action" | "resource") { 2 } else { 1 };
    let (names, rest) = steps.split_at_checked(length)?;
    let root = Some(Some(root)).filter(|_| root != "resource");
    let names: Option<Vec<&str>> = root.into_iter().chain(names.iter().map(Step::name)).collect();
    Some((names?.join("."), rest))
}
