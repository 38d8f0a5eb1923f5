//! Expressions.

use crate::{Checked, Location};

/// An expression. `Display` writes it in the native syntax.
#[derive(Debug, Clone)]
pub struct Expr {
    /// What it is.
    pub kind: Kind,
    /// Where it is.
    pub at: Location,
}

/// The forms of an [`Expr`]. Parentheses leave no trace.
#[derive(Debug, Clone)]
pub enum Kind {
    /// `null`
    Null,
    /// `true` or `false`
    Bool(bool),
    /// The digits as written, since a float would round them.
    Number(String),
    /// A string with no interpolation, with its escapes resolved.
    Text(String),
    /// A string made of parts.
    Template(Vec<Expr>),
    /// `[a, b]`
    Tuple(Vec<Expr>),
    /// `{ key = value }`. A bare key is text.
    Object(Vec<(Expr, Expr)>),
    /// A name, such as `var`, and the steps after it.
    Reference(String, Vec<Step>),
    /// Steps after anything else.
    Traversal(Box<Expr>, Vec<Step>),
    /// A call of a function.
    Call(Call),
    /// An operator and its operand.
    Unary(&'static str, Box<Expr>),
    /// An operator and its two operands.
    Binary(&'static str, Box<[Expr; 2]>),
    /// `condition ? then : otherwise`, or `%{ if }`.
    Conditional(Box<[Expr; 3]>),
    /// A `for` expression or directive.
    For(Box<For>),
}

/// One step into a value.
#[derive(Debug, Clone)]
pub enum Step {
    /// `.name`
    Attribute(String),
    /// `[key]`
    Index(Expr),
    /// `[*]`, with the steps that apply to each item.
    Splat(Vec<Step>),
}

/// A call of a function.
#[derive(Debug, Clone)]
pub struct Call {
    /// The function, with any namespace, as in `provider::aws::arn_parse`.
    pub name: String,
    /// Its arguments.
    pub arguments: Vec<Expr>,
    /// Whether the last argument is followed by `...`.
    pub spread: bool,
}

/// `for key_name, value_name in collection : value if filter`
#[derive(Debug, Clone)]
pub struct For {
    /// The name of each key or index.
    pub key_name: Option<String>,
    /// The name of each item.
    pub value_name: String,
    /// What it runs over.
    pub collection: Expr,
    /// What it makes of the values.
    pub result: ForResult,
    /// The value for each item.
    pub value: Expr,
    /// The condition that an item must meet.
    pub filter: Option<Expr>,
}

/// What a [`For`] makes.
#[derive(Debug, Clone)]
pub enum ForResult {
    /// A tuple.
    List,
    /// An object, with this key for each value.
    Map(Expr),
    /// An object that has a tuple of values for each key.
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
    /// A plain string.
    pub fn text(text: impl Into<String>, at: Location) -> Self {
        Self { kind: Kind::Text(text.into()), at }
    }

    /// Its text, if it is a plain string.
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

    /// Its text. It must be a plain string.
    pub fn constant_text(&self) -> Checked<&str> {
        self.as_text().ok_or_else(|| self.at.fault("this must be plain text"))
    }

    /// Its value. It must be `true` or `false`, with or without quotes.
    pub fn constant_bool(&self) -> Checked<bool> {
        match &self.kind {
            Kind::Bool(flag) => Ok(*flag),
            _ => self
                .as_text()
                .and_then(|text| text.parse().ok())
                .ok_or_else(|| self.at.fault("expected true or false")),
        }
    }

    /// Its items. It must be a tuple.
    pub fn items(&self) -> Checked<&[Self]> {
        match &self.kind {
            Kind::Tuple(items) => Ok(items),
            _ => self.at.refuse("this must be a list in brackets"),
        }
    }

    /// Its keys and values. It must be an object.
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

    /// The expressions directly inside it.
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

    /// Calls `visit` with it and with every expression inside it, outer ones first.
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

/// An object. Of several entries with one key, Terraform keeps the last.
pub fn object(mut entries: Vec<(Expr, Expr)>) -> Kind {
    let mut seen = std::collections::HashSet::new();
    entries.reverse();
    entries.retain(|(key, _)| key.as_text().is_none_or(|key| seen.insert(key.to_owned())));
    entries.reverse();
    Kind::Object(entries)
}
