//! The untyped content of a block. Every builder wraps one.

use super::element::Source;
use super::former::Former;
use super::ids::ElementId;
use super::nested::{Instance, Nested, Nesting, Origin};
use super::term::{Binder, Kind, Name, Term};
use super::tree::Dependency;
use crate::error::At;

/// How Terraform reads a value.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Context {
    /// As an expression, in which a JSON string is a template.
    Template,
    /// As plain data: a variable's default, a description.
    Literal,
    /// As plain data by one engine and as a template by another: a backend's settings, a module's
    /// source.
    Setting,
    /// As an address or keyword that is never evaluated: `depends_on`, `when`.
    Address,
}

#[derive(Clone, Default)]
pub(crate) struct Body {
    /// Sorted by name.
    pub entries: Vec<Entry>,
    /// Boxed, because most blocks have none.
    meta: Option<Box<Meta>>,
}

#[derive(Clone)]
pub(crate) struct Entry {
    pub name: Name,
    pub at: At,
    pub content: Content,
}

#[derive(Clone)]
pub(crate) enum Content {
    Value(Term, Context),
    Nested(Box<Nested>),
}

/// The settings of a block that are not written as they are given: synthesis resolves them first.
#[derive(Clone, Default)]
pub(crate) struct Meta {
    /// The key of a nested block in a map.
    pub key: Option<Term>,
    /// The type or the module of an untyped builder.
    pub source: Option<Source>,
    pub logical_id: Option<(String, At)>,
    pub repetition: Option<Repetition>,
    pub depends_on: Vec<(Dependency, At)>,
    pub provider: Option<(Term, At)>,
    /// A module's provider configurations, by the name that they have inside it.
    pub passed_providers: Vec<(String, Term, At)>,
    /// Its earlier names, oldest first.
    pub former: Vec<(Former, At)>,
    pub import_id: Option<(Term, At)>,
    /// The `check` block that a data source is part of.
    pub check: Option<ElementId>,
    pub overrides: Vec<Override>,
}

/// `for_each` or `count`.
#[derive(Clone)]
pub(crate) struct Repetition {
    pub binder: Binder,
    pub over: Term,
    pub counted: bool,
    pub at: At,
}

/// A change that is made to a block just before it is written.
#[derive(Clone)]
pub(crate) struct Override {
    pub path: Vec<String>,
    /// `None` removes.
    pub value: Option<Term>,
    pub at: At,
}

impl Override {
    /// Splits `path` at each `.` that has no backslash before it.
    pub fn new(path: &str, value: Option<Term>, at: At) -> Self {
        let mut steps: Vec<String> = Vec::new();
        for piece in path.split('.') {
            match steps.last_mut() {
                Some(step) if step.ends_with('\\') => {
                    step.replace_range(step.len() - 1.., &format!(".{piece}"))
                }
                _ => steps.push(piece.into()),
            }
        }
        Self { path: steps, value, at }
    }
}

impl Body {
    pub const EMPTY: Self = Self { entries: Vec::new(), meta: None };

    pub fn meta(&self) -> Option<&Meta> {
        self.meta.as_deref()
    }

    pub fn meta_mut(&mut self) -> &mut Meta {
        self.meta.get_or_insert_default()
    }

    pub fn repetition(&self) -> Option<&Repetition> {
        self.meta()?.repetition.as_ref()
    }

    fn position(&self, name: &str) -> Result<usize, usize> {
        self.entries.binary_search_by(|entry| str::cmp(&entry.name, name))
    }

    pub fn entry(&self, name: &str) -> Option<&Entry> {
        Some(&self.entries[self.position(name).ok()?])
    }

    pub fn value(&self, name: &str) -> Option<&Term> {
        match &self.entry(name)?.content {
            Content::Value(term, _) => Some(term),
            Content::Nested(_) => None,
        }
    }

    /// Whether the argument `name` is the constant `true`.
    pub fn flag(&self, name: &str) -> bool {
        matches!(self.value(name), Some(Term::Bool(true)))
    }

    /// Sets an expression, or with `None` leaves the argument out.
    pub fn set(&mut self, name: impl Into<Name>, value: Option<Term>, at: At) {
        self.set_in(Context::Template, name, value, at);
    }

    pub fn set_in(&mut self, context: Context, name: impl Into<Name>, value: Option<Term>, at: At) {
        self.put(name.into(), value.map(|term| Content::Value(term, context)), at);
    }

    /// Sets a bare word, such as the `destroy` of `when`.
    pub fn set_keyword(&mut self, name: &'static str, word: impl Into<Name>, at: At) {
        self.set_in(Context::Address, name, Some(Term::symbol(word)), at);
    }

    fn put(&mut self, name: Name, content: Option<Content>, at: At) {
        match (self.position(&name), content) {
            (Ok(index), Some(content)) => self.entries[index] = Entry { name, at, content },
            (Err(index), Some(content)) => self.entries.insert(index, Entry { name, at, content }),
            (Ok(index), None) => drop(self.entries.remove(index)),
            (Err(_), None) => {}
        }
    }

    /// The nested blocks called `name`, to add to. They replace an argument of that name.
    pub fn nested(&mut self, name: Name, nesting: Nesting, at: At) -> &mut Vec<Instance> {
        if !matches!(self.entry(&name), Some(Entry { content: Content::Nested(_), .. })) {
            self.put(
                name.clone(),
                Some(Content::Nested(Box::new(Nested { nesting, instances: Vec::new() }))),
                at,
            );
        }
        match self.position(&name).map(|index| &mut self.entries[index].content) {
            Ok(Content::Nested(nested)) => &mut nested.instances,
            _ => unreachable!("the entry was just made"),
        }
    }

    /// The one nested block called `name`, which is made if need be.
    pub fn section(&mut self, name: &'static str, at: At) -> &mut Self {
        let instances = self.nested(name.into(), Nesting::SINGLE, at);
        if instances.is_empty() {
            instances.push(Instance::once(Self::default(), at));
        }
        &mut instances[0].body
    }

    /// Adds one more nested block called `name`.
    pub fn push_block(&mut self, name: &'static str, instance: Instance) {
        self.nested(name.into(), Nesting::ANY_NUMBER, instance.at).push(instance);
    }

    /// Adds to a list of addresses.
    pub fn push_address(&mut self, name: &'static str, address: Term, at: At) {
        let mut addresses = match self.value(name).and_then(Term::kind) {
            Some(Kind::List(earlier)) => earlier.clone(),
            _ => Vec::new(),
        };
        addresses.push(address);
        self.set_in(Context::Address, name, Some(Term::list(addresses)), at);
    }

    /// Calls `visit` with each argument at any depth, and the names that lead to it.
    pub fn for_each_argument<'a>(
        &'a self,
        path: &mut Vec<&'a str>,
        visit: &mut dyn FnMut(&[&str], &'a Term, At),
    ) {
        for entry in &self.entries {
            path.push(&entry.name);
            match &entry.content {
                Content::Value(term, _) => visit(path, term, entry.at),
                Content::Nested(nested) => nested.instances.iter().for_each(|instance| {
                    if let Origin::Whole(term) = &instance.origin {
                        visit(path, term, instance.at);
                    }
                    instance.body.for_each_argument(path, visit);
                }),
            }
            path.pop();
        }
    }
}
