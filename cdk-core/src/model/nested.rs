//! Nested blocks, and attributes that are written like them.

use cdk_project::Problem;

use super::body::{Body, Content};
use super::term::{Binder, For, ForResult, Kind, Name, Term};
use crate::error::At;

/// How many of a nested block there are, and how they are collected.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    /// At most one.
    Single,
    /// In order.
    List,
    /// In no order.
    Set,
    /// Under keys.
    Map,
}

/// What the schema says about a nested block.
#[derive(Clone, Copy)]
pub(crate) struct Nesting {
    pub mode: Mode,
    pub min: u32,
    /// 0 is no limit.
    pub max: u32,
    /// Set if it is an attribute, not a block: the fields that must be there even when they are
    /// null.
    pub object_fields: Option<&'static str>,
}

impl Nesting {
    pub const SINGLE: Self = Self { mode: Mode::Single, min: 0, max: 0, object_fields: None };
    pub const ANY_NUMBER: Self = Self { mode: Mode::List, ..Self::SINGLE };

    pub fn limit(&self) -> Option<usize> {
        if self.mode == Mode::Single {
            Some(1)
        } else {
            (self.max > 0).then_some(self.max as usize)
        }
    }
}

/// All the nested blocks of one name.
#[derive(Clone)]
pub(crate) struct Nested {
    pub nesting: Nesting,
    pub instances: Vec<Instance>,
}

/// One nested block, or one loop of them.
#[derive(Clone)]
pub(crate) struct Instance {
    /// The block's label, such as a provisioner's type.
    pub label: Option<Name>,
    pub origin: Origin,
    pub body: Body,
    pub at: At,
}

/// How often an [`Instance`] is written.
#[derive(Clone)]
pub(crate) enum Origin {
    Once,
    /// Once, with a variable that stands for the element that the block is in.
    WithSelf(Binder),
    /// Once for each item of a collection.
    ForEach(Binder, Term, WhenEmpty),
    /// Not a block, but the attribute's whole value.
    Whole(Term),
}

/// What a loop with no items means for an attribute that is written like blocks.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum WhenEmpty {
    /// The empty list, which removes what exists.
    Remove,
    /// Null, which leaves what exists alone. This is what `dynamic` does in HCL.
    Keep,
}

impl Instance {
    pub fn once(body: Body, at: At) -> Self {
        Self { label: None, origin: Origin::Once, body, at }
    }

    pub fn key(&self) -> Option<&Term> {
        self.body.meta()?.key.as_ref()
    }

    /// Whether it is exactly one block.
    pub fn is_static(&self) -> bool {
        matches!(self.origin, Origin::Once | Origin::WithSelf(_))
    }
}

impl Nested {
    /// What is wrong with the number or the form of the blocks.
    pub fn problem(&self, name: &str) -> Option<Problem> {
        let count = self.instances.iter().filter(|instance| instance.is_static()).count();
        let is_whole = |instance: &Instance| matches!(instance.origin, Origin::Whole(_));
        let wants_keys = self.nesting.mode == Mode::Map;
        let (cause, fix) = if let Some(limit) = self.nesting.limit().filter(|limit| count > *limit)
        {
            (
                format!("`{name}` is given {count} times, but at most {limit} may be"),
                "each call adds a block: merge them",
            )
        } else if count == self.instances.len() && count < self.nesting.min as usize {
            (
                format!(
                    "`{name}` is given {count} times, but at least {} must be",
                    self.nesting.min
                ),
                "add another",
            )
        } else if self.nesting.object_fields.is_none() && self.instances.iter().any(is_whole) {
            (
                format!("`{name}` is a block, which cannot be set from one expression"),
                "use `for_each` instead of `whole`",
            )
        } else if self
            .instances
            .iter()
            .any(|instance| !is_whole(instance) && instance.key().is_some() != wants_keys)
        {
            match wants_keys {
                true => (
                    format!("`{name}` is a map, so each entry needs a key"),
                    "call `.keyed(key)` in its closure",
                ),
                false => {
                    (format!("`{name}` is not a map, so it has no keys"), "remove `.keyed(..)`")
                }
            }
        } else {
            return None;
        };
        Some(Problem::new(cause, fix))
    }

    /// The same blocks, where the schema allows only one.
    pub fn single(&self) -> Self {
        Self {
            nesting: Nesting { mode: Mode::Single, ..self.nesting },
            instances: self.instances.clone(),
        }
    }

    /// The blocks as the value of an attribute.
    pub fn to_term(&self, name: &str) -> Term {
        if let Some(problem) = self.problem(name) {
            return Term::new(Kind::Invalid(Box::new(problem)));
        }
        let is_map = self.nesting.mode == Mode::Map;
        let key = |instance: &Instance| instance.key().cloned().unwrap_or(Term::Null);
        let collection = |run: &[Instance]| match (run.first().map(|first| &first.origin), is_map) {
            (Some(Origin::Whole(term)), _) => term.clone(),
            (Some(Origin::ForEach(binder, collection, _)), _) => {
                Term::new(Kind::For(Box::new(For {
                    binder: binder.clone(),
                    collection: collection.clone(),
                    result: if is_map { ForResult::Map(key(&run[0])) } else { ForResult::List },
                    value: self.object(&run[0]),
                    filter: None,
                })))
            }
            (_, true) => Term::object(
                run.iter().map(|instance| (key(instance), self.object(instance))).collect(),
            ),
            (_, false) => Term::list(run.iter().map(|instance| self.object(instance)).collect()),
        };
        let runs: Vec<&[Instance]> =
            self.instances.chunk_by(|a, b| a.is_static() && b.is_static()).collect();
        let all = || match runs[..] {
            [] => collection(&[]),
            [run] => collection(run),
            _ if is_map => {
                Term::call("merge", runs.iter().map(|run| collection(run)).collect::<Vec<_>>())
            }
            // `concat` takes no sets, and a `for` makes a sequence of anything.
            _ => {
                let sequence = |run: &&[Instance]| match run[0].origin {
                    Origin::Whole(_) => {
                        collection(run).for_each(|item| (ForResult::List, item.value()))
                    }
                    _ => collection(run),
                };
                Term::call("concat", runs.iter().map(sequence).collect::<Vec<_>>())
            }
        };
        let keeps = |it: &Instance| matches!(it.origin, Origin::ForEach(.., WhenEmpty::Keep));
        match (self.nesting.mode, &self.instances[..]) {
            (Mode::Single, []) => Term::Null,
            (Mode::Single, [only]) if only.is_static() => self.object(only),
            (Mode::Single, [Instance { origin: Origin::Whole(term), .. }]) => term.clone(),
            (Mode::Single, _) => Term::call("one", [all()]),
            (_, [_, ..]) if self.instances.iter().all(keeps) => {
                let all = all();
                let has_any = Term::binary(">", Term::call("length", [all.clone()]), Term::Int(0));
                Term::conditional(has_any, all, Term::Null)
            }
            _ => all(),
        }
    }

    fn object(&self, instance: &Instance) -> Term {
        let given = instance.body.entries.iter().map(|entry| match &entry.content {
            Content::Value(term, _) => (Term::text(&entry.name), term.clone()),
            Content::Nested(nested) => (Term::text(&entry.name), nested.to_term(&entry.name)),
        });
        let fields = self.nesting.object_fields.unwrap_or_default().split_ascii_whitespace();
        let unset = fields.filter(|field| instance.body.entry(field).is_none());
        Term::object(given.chain(unset.map(|field| (Term::text(field), Term::Null))).collect())
    }
}
