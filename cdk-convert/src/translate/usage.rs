//! What a configuration does with a value that has no type, from which a type is guessed.
//!
//! A guess is never wrong in a way that matters, because no type reaches Terraform. A good one
//! replaces many casts by one.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::types::Type;

/// The uses of one value, or of one part of it. Clones share them.
#[derive(Clone, Default)]
pub struct Usage<'a>(Rc<RefCell<Uses<'a>>>);

#[derive(Default)]
struct Uses<'a> {
    casts: Vec<Type<'a>>,
    attributes: BTreeMap<String, Usage<'a>>,
    /// What is looked up in it under a computed key.
    entries: Option<Usage<'a>>,
    /// How often it is used as a collection, for which a struct would need a cast.
    as_collection: usize,
    may_be_missing: bool,
}

/// A type for a value, whose structs are yet to be declared.
#[derive(Clone, PartialEq)]
pub enum Guess<'a> {
    Plain(Type<'a>),
    Map(Box<Self>),
    Object(Vec<Attribute<'a>>),
}

#[derive(Clone, PartialEq)]
pub struct Attribute<'a> {
    pub name: String,
    pub guess: Guess<'a>,
    pub may_be_missing: bool,
}

impl<'a> Usage<'a> {
    pub fn is(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }

    pub fn attribute(&self, name: &str) -> Self {
        self.0.borrow_mut().attributes.entry(name.into()).or_default().clone()
    }

    pub fn entries(&self) -> Self {
        self.0.borrow_mut().entries.get_or_insert_default().clone()
    }

    pub fn note_cast(&self, wanted: &Type<'a>) {
        // A struct's name may be another in the translation that uses the guess.
        if wanted.has_only_built_in_parts() {
            self.0.borrow_mut().casts.push(wanted.clone());
        }
    }

    pub fn note_use_as_collection(&self) {
        self.0.borrow_mut().as_collection += 1;
    }

    pub fn note_may_be_missing(&self) {
        self.0.borrow_mut().may_be_missing = true;
    }

    /// The type that saves the most casts, and how many. There is none if no type saves any.
    pub fn guess(&self) -> Option<(Guess<'a>, usize)> {
        let uses = self.0.borrow();
        let count = |ty: &Type<'a>| uses.casts.iter().filter(|other| *other == ty).count();
        let mut distinct = uses.casts.clone();
        distinct.sort_by_key(Type::name);
        distinct.dedup();
        let plain = distinct.into_iter().map(|ty| (Guess::Plain(ty.clone()), count(&ty)));
        let entries = uses.entries.as_ref().and_then(Self::guess);
        let map = entries.map(|(item, saved)| (Guess::Map(Box::new(item)), saved));

        let (mut attributes, mut saved) = (Vec::new(), 0);
        for (name, usage) in &uses.attributes {
            let Some((guess, count)) = usage.guess() else { continue };
            let may_be_missing = usage.0.borrow().may_be_missing;
            attributes.push(Attribute { name: name.clone(), guess, may_be_missing });
            saved += count;
        }
        let object = (Guess::Object(attributes), saved.saturating_sub(uses.as_collection));
        let all = [object].into_iter().chain(map).chain(plain);
        all.filter(|(_, saved)| *saved > 0).max_by_key(|(_, saved)| *saved)
    }
}
