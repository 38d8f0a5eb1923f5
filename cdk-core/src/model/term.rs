//! The untyped tree behind every expression.

use std::borrow::Cow;
use std::fmt::Display;
use std::rc::Rc;

use cdk_project::Problem;

use super::tree::Reference;
use crate::asset_files::data::AssetData;
use crate::schema::ProviderSchema;

/// A name that is either borrowed from a schema or given by the user.
pub(crate) type Name = Cow<'static, str>;

/// How deep an expression may nest. Deeper ones are never built, so every walk over a term may
/// recurse, and so may its destructor. Unoptimized, the walks then fit into the 1 MiB stack of a
/// main thread on Windows.
pub(crate) const MAX_DEPTH: u16 = 300;

/// An untyped expression. It is immutable, and cheap to clone.
#[derive(Clone)]
pub enum Term {
    /// `null`
    Null,
    /// `true` or `false`
    Bool(bool),
    /// A whole number.
    Int(i64),
    /// Text, which is never code.
    Text(Rc<str>),
    /// Anything else.
    Node(Rc<Node>),
}

/// An operation, with some cached facts about it and its operands.
pub struct Node {
    pub(crate) kind: Kind,
    depth: u16,
    /// Whether it is plain data, which Terraform cannot fail to evaluate.
    constant: bool,
    /// Roughly the length of its text, with shared parts counted each time.
    pub(crate) weight: u32,
    /// The loop variables that it uses and does not itself bind.
    pub(crate) free: Box<[Binder]>,
}

pub(crate) enum Kind {
    /// The digits of a number that is not an `i64`.
    Number(Box<str>),
    List(Vec<Term>),
    /// Sorted by key, if every key is text.
    Object(Vec<(Term, Term)>),
    Template(Vec<Term>),
    Reference(Reference),
    /// A name that Terraform or synthesis defines, such as `path.module`.
    Symbol(Name),
    /// A path relative to the project folder.
    ProjectPath(Rc<str>),
    /// The path of an asset's copy in the folder of the stack that uses it.
    Asset(Rc<AssetData>),
    Bound(Binder, Part),
    Attribute(Term, Name),
    Index(Term, Term),
    Call(Box<Call>),
    Unary(&'static str, Term),
    Binary(&'static str, Box<[Term; 2]>),
    Conditional(Box<[Term; 3]>),
    For(Box<For>),
    Raw(Box<str>),
    /// A mistake, which synthesis reports at the place where the term is used.
    Invalid(Box<Problem>),
}

pub(crate) struct Call {
    pub provider: Option<&'static ProviderSchema>,
    pub function: Name,
    pub arguments: Vec<Term>,
    /// Whether the last argument is a list that is spread, with `...`.
    pub spread: bool,
}

impl Call {
    /// Whether its first argument is the path of what it reads.
    pub fn reads_file(&self) -> bool {
        self.function.starts_with("file") || self.function == "templatefile"
    }
}

pub(crate) struct For {
    pub binder: Binder,
    pub collection: Term,
    pub result: ForResult,
    pub value: Term,
    pub filter: Option<Term>,
}

pub(crate) enum ForResult {
    List,
    /// A list whose `value` is a path below the item: `collection[*].path`.
    Splat,
    Map(Term),
    Groups(Term),
}

/// The identity of one loop's variables. Their names are chosen when the loop is rendered, so they
/// never shadow each other.
#[derive(Clone, Default)]
pub(crate) struct Binder(Rc<()>);

impl PartialEq for Binder {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl Binder {
    pub fn key(&self) -> Term {
        Term::new(Kind::Bound(self.clone(), Part::Key))
    }

    pub fn value(&self) -> Term {
        Term::new(Kind::Bound(self.clone(), Part::Value))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Part {
    Key,
    Value,
}

impl Kind {
    /// Calls `visit` with each operand, and whether Terraform may skip it or catch its failure.
    pub fn for_each_child<'a>(&'a self, visit: &mut dyn FnMut(&'a Term, bool)) {
        match self {
            Self::List(items) | Self::Template(items) => {
                items.iter().for_each(|item| visit(item, false))
            }
            Self::Object(entries) => entries.iter().for_each(|(key, value)| {
                visit(key, false);
                visit(value, false);
            }),
            Self::Attribute(operand, _) | Self::Unary(_, operand) => visit(operand, false),
            Self::Index(collection, key) => {
                visit(collection, false);
                visit(key, false);
            }
            Self::Call(call) => {
                let catches = matches!(&*call.function, "try" | "can");
                call.arguments.iter().for_each(|argument| visit(argument, catches));
            }
            Self::Binary(operator, operands) => {
                operands
                    .iter()
                    .for_each(|operand| visit(operand, matches!(*operator, "&&" | "||")));
            }
            Self::Conditional(parts) => {
                parts.iter().enumerate().for_each(|(index, part)| visit(part, index > 0))
            }
            Self::For(each) => {
                visit(&each.collection, false);
                if let ForResult::Map(key) | ForResult::Groups(key) = &each.result {
                    visit(key, true);
                }
                visit(&each.value, true);
                each.filter.iter().for_each(|filter| visit(filter, true));
            }
            Self::Number(_)
            | Self::Reference(_)
            | Self::Symbol(_)
            | Self::ProjectPath(_)
            | Self::Asset(_)
            | Self::Bound(..)
            | Self::Raw(_)
            | Self::Invalid(_) => {}
        }
    }

    /// The part of [`Node::weight`] that does not come from operands.
    pub fn own_weight(&self) -> u32 {
        match self {
            Self::Raw(code) => saturate(code.len()),
            Self::Reference(_) => 32,
            _ => 8,
        }
    }
}

fn saturate(length: usize) -> u32 {
    length.try_into().unwrap_or(u32::MAX)
}

impl Term {
    pub(crate) fn new(kind: Kind) -> Self {
        let mut depth = 0;
        let mut weight = kind.own_weight();
        let mut constant =
            matches!(kind, Kind::Number(_) | Kind::List(_) | Kind::Object(_) | Kind::Template(_));
        let mut free = Vec::new();
        kind.for_each_child(&mut |child, _| {
            weight = weight.saturating_add(child.weight());
            let Self::Node(node) = child else { return };
            depth = depth.max(node.depth);
            constant &= node.constant;
            for binder in &node.free {
                if !free.contains(binder) {
                    free.push(binder.clone());
                }
            }
        });
        match &kind {
            Kind::Bound(binder, _) => free.push(binder.clone()),
            Kind::For(each) => free.retain(|binder| *binder != each.binder),
            _ => {}
        }
        if depth >= MAX_DEPTH {
            return Self::too_deep();
        }
        Self::Node(Rc::new(Node { kind, depth: depth + 1, constant, weight, free: free.into() }))
    }

    /// The fault for a term that is too deep. It has the greatest depth itself, so any term that
    /// is built on it is refused too.
    fn too_deep() -> Self {
        let problem = Problem::new(
            format!("an expression is nested deeper than the limit of {MAX_DEPTH} levels"),
            "collect the parts in a list and pass it to one function, such as `fns::sum`, \
             `fns::anytrue` or `fns::merge`",
        );
        let kind = Kind::Invalid(Box::new(problem));
        Self::Node(Rc::new(Node {
            kind,
            depth: MAX_DEPTH,
            constant: false,
            weight: 0,
            free: Box::new([]),
        }))
    }

    pub(crate) fn text(text: &str) -> Self {
        Self::Text(text.into())
    }

    pub(crate) fn invalid(cause: impl Display, fix: impl Display) -> Self {
        Self::new(Kind::Invalid(Box::new(Problem::new(cause, fix))))
    }

    pub(crate) fn symbol(name: impl Into<Name>) -> Self {
        Self::new(Kind::Symbol(name.into()))
    }

    /// `terraform.workspace`
    pub(crate) fn workspace() -> Self {
        Self::symbol("terraform.workspace")
    }

    pub(crate) fn list(items: Vec<Self>) -> Self {
        Self::new(Kind::List(items))
    }

    pub(crate) fn object(mut entries: Vec<(Self, Self)>) -> Self {
        if entries.iter().all(|(key, _)| matches!(key, Self::Text(_))) {
            entries.sort_by(|a, b| a.0.as_text().cmp(&b.0.as_text()));
            if let Some(pair) =
                entries.windows(2).find(|pair| pair[0].0.as_text() == pair[1].0.as_text())
            {
                let key = pair[0].0.as_text().unwrap_or_default();
                return Self::invalid(
                    format!("a map has the key {key:?} twice"),
                    "remove or rename one of them",
                );
            }
        }
        Self::new(Kind::Object(entries))
    }

    /// Joins strings. Short text is joined at once; long text stays shared.
    pub(crate) fn template(parts: Vec<Self>) -> Self {
        let is_short_text = |part: &Self| part.as_text().is_some_and(|text| text.len() <= 4096);
        if parts.iter().all(is_short_text) {
            return Self::text(&parts.iter().filter_map(Self::as_text).collect::<String>());
        }
        match &parts[..] {
            [start @ Self::Node(node), rest @ ..]
                if node.depth > 16 && matches!(node.kind, Kind::Template(_)) =>
            {
                start.appended(Self::new(Kind::Template(rest.to_vec())))
            }
            _ => Self::new(Kind::Template(parts)),
        }
    }

    /// Joins two templates, and merges neighbouring parts of equal depth. This keeps the tree
    /// balanced, and so shallow, when a loop adds to a text line by line.
    fn appended(&self, mut end: Self) -> Self {
        let mut start = self;
        while let Some(Kind::Template(parts)) = start.kind()
            && let [earlier, last] = &parts[..]
            && last.depth() <= end.depth()
        {
            (start, end) = (earlier, Self::new(Kind::Template(vec![last.clone(), end])));
        }
        Self::new(Kind::Template(vec![start.clone(), end]))
    }

    fn depth(&self) -> u16 {
        match self {
            Self::Node(node) => node.depth,
            _ => 0,
        }
    }

    pub(crate) fn call(function: impl Into<Name>, arguments: impl Into<Vec<Self>>) -> Self {
        let call = Call {
            provider: None,
            function: function.into(),
            arguments: arguments.into(),
            spread: false,
        };
        Self::new(Kind::Call(Box::new(call)))
    }

    pub(crate) fn binary(operator: &'static str, left: Self, right: Self) -> Self {
        Self::new(Kind::Binary(operator, Box::new([left, right])))
    }

    pub(crate) fn conditional(condition: Self, then: Self, otherwise: Self) -> Self {
        Self::new(Kind::Conditional(Box::new([condition, then, otherwise])))
    }

    pub(crate) fn attribute(&self, name: impl Into<Name>) -> Self {
        Self::new(Kind::Attribute(self.clone(), name.into()))
    }

    pub(crate) fn index(&self, key: Self) -> Self {
        Self::new(Kind::Index(self.clone(), key))
    }

    pub(crate) fn is_null(&self) -> Self {
        Self::binary("==", self.clone(), Self::Null)
    }

    /// A `for` expression over `self` with no filter. `body` gets the loop's variables.
    pub(crate) fn for_each(&self, body: impl FnOnce(&Binder) -> (ForResult, Self)) -> Self {
        let binder = Binder::default();
        let (result, value) = body(&binder);
        Self::new(Kind::For(Box::new(For {
            binder,
            collection: self.clone(),
            result,
            value,
            filter: None,
        })))
    }

    /// The list of what `change` makes of each item.
    pub(crate) fn map_items(&self, change: fn(Self) -> Self) -> Self {
        match self.kind() {
            Some(Kind::List(items)) => Self::list(items.iter().cloned().map(change).collect()),
            _ => self.for_each(|item| (ForResult::List, change(item.value()))),
        }
    }

    /// An item of a tuple.
    pub(crate) fn part(&self, index: u8) -> Self {
        match self.kind() {
            Some(Kind::List(items)) if usize::from(index) < items.len() => {
                items[usize::from(index)].clone()
            }
            _ => self.index(Self::Int(index.into())),
        }
    }

    /// Calls a conversion such as `toset`, unless `self` is already a call of it.
    pub(crate) fn converted(self, function: &'static str) -> Self {
        match (self.kind(), function, &self) {
            (Some(Kind::Call(call)), ..)
                if call.provider.is_none() && call.function == function =>
            {
                self
            }
            (Some(Kind::Number(digits)), "tostring", _) => Self::text(digits),
            (_, "tostring", Self::Int(number)) => Self::text(&number.to_string()),
            (_, "tostring", Self::Bool(flag)) => Self::text(&flag.to_string()),
            _ => Self::call(function, [self]),
        }
    }

    pub(crate) fn kind(&self) -> Option<&Kind> {
        match self {
            Self::Node(node) => Some(&node.kind),
            _ => None,
        }
    }

    pub(crate) fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    pub(crate) fn as_reference(&self) -> Option<&Reference> {
        match self.kind()? {
            Kind::Reference(reference) => Some(reference),
            _ => None,
        }
    }

    pub(crate) fn is_constant(&self) -> bool {
        !matches!(self, Self::Node(node) if !node.constant)
    }

    pub(crate) fn weight(&self) -> u32 {
        match self {
            Self::Node(node) => node.weight,
            Self::Text(text) => saturate(text.len() + 4),
            _ => 8,
        }
    }

    /// The term at the start of a chain of attributes and indexes.
    pub(crate) fn root(&self) -> &Self {
        match self.kind() {
            Some(Kind::Attribute(base, _) | Kind::Index(base, _)) => base.root(),
            _ => self,
        }
    }

    /// Whether this is the item of `binder`, followed by nothing but attributes and constant
    /// indexes.
    pub(crate) fn is_path_below(&self, binder: &Binder) -> bool {
        match self.kind() {
            Some(Kind::Attribute(base, _)) => base.is_path_below(binder),
            Some(Kind::Index(base, key)) => key.is_constant() && base.is_path_below(binder),
            Some(Kind::Bound(bound, Part::Value)) => bound == binder,
            _ => false,
        }
    }
}
