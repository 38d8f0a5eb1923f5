//! What is known of an argument before Terraform runs.

use std::collections::BTreeMap;
use std::ops::Index;

use cdk_project::ordered;

use crate::logical_id::logical_id;
use crate::model::body::{Body, Content};
use crate::model::element::ElementKind;
use crate::model::ids::ElementId;
use crate::model::nested::Origin;
use crate::model::term::{Kind, Term};
use crate::model::tree::{SharedTree, Tree};

/// A literal heavier than this repeats its own parts many times over, and would take too long to
/// write out.
const MAX_WEIGHT: u32 = 64 << 20;

/// An argument as far as it is known at synthesis. Indexing never fails: what is not there is
/// `Unset`, and every part of what is `Computed` is too.
///
/// ```
/// # use cdk_core::prelude::*;
/// fn no_public_acl(node: &Node) {
///     match node.argument("acl") {
///         Argument::Text(acl) if acl.starts_with("public") => node.error("nothing may be public"),
///         Argument::Computed => node.error("`acl` must be a literal, so that it can be checked"),
///         _ => {}
///     }
/// }
/// ```
#[derive(Debug, Clone, PartialEq)]
pub enum Argument {
    /// Left out, or null.
    Unset,
    /// `true` or `false`.
    Bool(bool),
    /// A number, rounded if it has more than 53 bits.
    Number(f64),
    /// A string.
    Text(String),
    /// A list or a set, or nested blocks. A dynamic block is one item, with the parts that vary
    /// `Computed`.
    List(Vec<Argument>),
    /// A map, an object, or the content of one nested block.
    Map(BTreeMap<String, Argument>),
    /// Known only when Terraform runs. A policy should refuse it wherever some value would be
    /// refused.
    Computed,
}

impl Argument {
    /// The items of a list, to test with `any` or `all`. What is unset has none, and anything else
    /// is its own only item, so that a `Computed` list is not mistaken for an empty one.
    pub fn items(&self) -> &[Self] {
        match self {
            Self::List(items) => items,
            Self::Unset => &[],
            _ => std::slice::from_ref(self),
        }
    }

    pub(super) fn of_element(shared: &SharedTree, element: ElementId, name: &str) -> Self {
        let tree = &*shared.borrow();
        let (reader, data) = (Reader { shared, tree }, tree.element(element));
        let mut argument =
            data.body.entry(name).map_or(Self::Unset, |entry| reader.content(&entry.content));
        let own = data
            .body
            .meta()
            .into_iter()
            .flat_map(|meta| &meta.overrides)
            .map(|change| (&change.path[..], change));
        let of_stack = tree.stacks[tree.stack_of(element)].overrides.iter();
        for (path, change) in own.chain(
            of_stack.filter_map(|change| Some((reader.inside(element, &change.path)?, change))),
        ) {
            if path.first().is_some_and(|first| first == name) {
                argument.replace(&path[1..], change.value.as_ref().map(|value| reader.term(value)));
            }
        }
        argument
    }

    /// Carries out an override of an entry. One that reaches into a list or into blocks makes them
    /// unknown.
    fn replace(&mut self, path: &[String], new: Option<Self>) {
        if *self == Self::Unset && new.is_some() {
            *self = Self::Map(BTreeMap::new());
        }
        match (path, &mut *self, new) {
            ([], _, new) => *self = new.unwrap_or(Self::Unset),
            ([key], Self::Map(entries), Some(new)) => drop(entries.insert(key.clone(), new)),
            ([key], Self::Map(entries), None) => drop(entries.remove(key)),
            (_, Self::Unset, _) => {}
            _ => *self = Self::Computed,
        }
    }
}

impl Index<&str> for Argument {
    type Output = Self;

    /// An entry of a map, or an argument of the only nested block. Several blocks have no one
    /// value, so there it is `Computed`; go through their [`items`](Self::items).
    fn index(&self, key: &str) -> &Self {
        match self {
            Self::Map(entries) => entries.get(key).unwrap_or(&Self::Unset),
            Self::List(blocks) if blocks.len() == 1 => &blocks[0][key],
            Self::List(blocks) if blocks.len() > 1 => &Self::Computed,
            Self::Computed => self,
            _ => &Self::Unset,
        }
    }
}

impl PartialEq<&str> for Argument {
    fn eq(&self, other: &&str) -> bool {
        matches!(self, Self::Text(text) if text == other)
    }
}

impl PartialEq<bool> for Argument {
    fn eq(&self, other: &bool) -> bool {
        *self == Self::Bool(*other)
    }
}

struct Reader<'a> {
    shared: &'a SharedTree,
    tree: &'a Tree,
}

impl Reader<'_> {
    fn content(&self, content: &Content) -> Argument {
        let nested = match content {
            Content::Value(term, _) => return self.term(term),
            Content::Nested(nested) => nested,
        };
        let blocks = nested.instances.iter().flat_map(|instance| match &instance.origin {
            Origin::Whole(term) => self.term(term).items().to_vec(),
            _ => vec![self.body(&instance.body)],
        });
        Argument::List(blocks.collect())
    }

    fn body(&self, body: &Body) -> Argument {
        let entries =
            body.entries.iter().map(|it| (it.name.to_string(), self.content(&it.content)));
        Argument::Map(ordered::collect(entries))
    }

    fn term(&self, term: &Term) -> Argument {
        match (term, term.kind()) {
            (Term::Null, _) => Argument::Unset,
            (Term::Bool(flag), _) => Argument::Bool(*flag),
            (Term::Int(number), _) => Argument::Number(*number as f64),
            (Term::Text(text), _) => Argument::Text(text.to_string()),
            _ if term.weight() > MAX_WEIGHT => Argument::Computed,
            (_, Some(Kind::Number(digits))) => {
                digits.parse().map_or(Argument::Computed, Argument::Number)
            }
            (_, Some(Kind::List(items))) => {
                Argument::List(items.iter().map(|item| self.term(item)).collect())
            }
            (_, Some(Kind::Object(entries))) => {
                let mut map = BTreeMap::new();
                for (key, value) in entries {
                    let Some(key) = key.as_text() else { return Argument::Computed };
                    map.insert(key.to_owned(), self.term(value));
                }
                Argument::Map(map)
            }
            (_, Some(Kind::Call(call))) if call.provider.is_none() && call.function == "toset" => {
                call.arguments.first().map_or(Argument::Computed, |items| self.term(items))
            }
            (_, Some(Kind::Reference(reference))) => {
                let Some(element) = reference.id_in(self.shared) else { return Argument::Computed };
                let data = self.tree.element(element);
                let value = data
                    .body
                    .value("value")
                    .filter(|value| data.kind == ElementKind::Local && value.is_constant());
                value.map_or(Argument::Computed, |value| self.term(value))
            }
            _ => Argument::Computed,
        }
    }

    /// The rest of the path of a stack's override, if it starts with the keyword and the labels of
    /// `element`.
    fn inside<'p>(&self, element: ElementId, path: &'p [String]) -> Option<&'p [String]> {
        fn after<'p>(path: &'p [String], label: &str) -> Option<&'p [String]> {
            path.split_first().filter(|(first, _)| *first == label).map(|(_, rest)| rest)
        }
        let data = self.tree.element(element);
        let mut rest = after(path, data.kind.keyword())?;
        if data.kind.has_type() {
            rest = after(rest, data.type_name())?;
        }
        match (data.kind, data.body.meta().and_then(|meta| meta.logical_id.as_ref())) {
            (ElementKind::Provider, _) => after(rest, data.type_name()),
            (ElementKind::Variable | ElementKind::Output, _) => after(rest, &data.id),
            (_, Some((id, _))) => after(rest, id),
            (_, None) => after(rest, &logical_id(&self.tree.element_steps(element)[1..])?),
        }
    }
}
