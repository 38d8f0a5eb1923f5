//! Marking the copies of secrets that the engine has left unmarked.
//!
//! Equal text proves nothing: a parameter store calls a bucket's name sensitive, and a secret may
//! be `true`. So a value is a copy only if it holds a secret, and there is a way for the secret to
//! have got there:
//!
//! - a provider computed it, in an object that has the secret under a mark, or
//! - its expression reads a copy, in this stack or through the output of another.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use aho_corasick::AhoCorasick;
use cdk_project::json::entries;
use serde_json::Value;

use super::objects::{self, Object, mark_of_field, mark_of_item};
use super::readers::Readers;
use super::search::{
    SHORTEST_IN_PLANS, SHORTEST_INSIDE_WORDS, automaton, for_each_leaf, for_each_marked, is_word,
    text_of,
};
use super::spellings;
use crate::config::Config;

/// We do not know which of its attributes a module sets, so there a part of a value is taken for a
/// copy only from this length.
const SHORTEST_PART_IN_MODULES: usize = 16;

/// A string, a number or a bool that is sensitive.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Secret {
    text: String,
    is_string: bool,
}

impl Secret {
    fn of(leaf: &Value) -> Self {
        Self { text: text_of(leaf), is_string: leaf.is_string() }
    }
}

/// The secrets that each output of a stack carries, by the output's name.
pub type Carried = BTreeMap<String, BTreeSet<Secret>>;

/// An index into [`Finder::secrets`].
type SecretId = usize;

/// How plainly a value holds a secret.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Likeness {
    /// It has a short secret among other letters, which may well be chance.
    Faint,
    /// A part of it is the secret, in some spelling.
    Part,
    Equal,
}

/// The secrets that are in the unmarked parts of a value.
type Hits = HashMap<SecretId, Likeness>;

/// Marks the copies in a `document` of `show -json`. `imports` has what each remote state carries,
/// by its address. Returns what the stack's own outputs carry.
pub fn mark(document: &mut Value, config: &Config, imports: &[(String, Carried)]) -> Carried {
    let (mut carried, mut readers) = (Carried::new(), None);
    // A mark on a new value makes the old value a secret too, which may have copies of its own.
    for _ in 0..2 {
        let Some(finder) = Finder::new(document, imports) else { break };
        let mut search = Search::new(&finder, config);
        objects::visit_all(document, &mut |object| search.examine(&object));
        search.import(imports);
        if !search.pending.is_empty() {
            search.follow(readers.get_or_insert_with(|| Readers::of(config)));
        }
        for (block, attributes) in &search.copies {
            if let Some(name) = block.strip_prefix("output.") {
                let secrets = attributes.values().flatten().map(|id| finder.secrets[*id].clone());
                carried.entry(name.to_owned()).or_default().extend(secrets);
            }
        }
        if search.copied.is_empty() {
            break;
        }
        objects::visit_all(document, &mut |object| search.add_marks(object));
    }
    carried
}

fn is_output(block: &str) -> bool {
    block.starts_with("output.")
}

/// Visits the sensitive strings, numbers and bools of a resource. An output is often marked only
/// because it crosses stacks, so it is no source.
fn for_each_secret(object: &Object<'_>, visit: &mut impl FnMut(Secret)) {
    let all_marks = [Some(&*object.marks), object.successor.map(|(_, marks)| marks)];
    for marks in all_marks.into_iter().flatten().filter(|_| !is_output(object.block)) {
        for_each_marked(object.values, marks, &mut |part| {
            for_each_leaf(part, &mut |leaf| visit(Secret::of(leaf)));
        });
    }
}

/// Finds all the secrets of one document at once.
struct Finder {
    /// In order.
    secrets: Vec<Secret>,
    automaton: AhoCorasick,
    /// The secret of each of the automaton's patterns.
    owners: Vec<SecretId>,
}

impl Finder {
    /// `None` if there are no secrets.
    fn new(document: &mut Value, imports: &[(String, Carried)]) -> Option<Self> {
        let imported = imports.iter().flat_map(|(_, carried)| carried.values().flatten());
        let mut secrets = BTreeSet::from_iter(imported.cloned());
        objects::visit_all(document, &mut |object| {
            for_each_secret(&object, &mut |secret| secrets.extend([secret]));
        });
        secrets.retain(|secret| !secret.text.trim().is_empty());
        let (mut patterns, mut owners) = (Vec::new(), Vec::new());
        for (id, Secret { text, .. }) in secrets.iter().enumerate() {
            patterns.extend(spellings::escaped(text));
            patterns.extend(spellings::whole_base64(text));
            patterns.extend(spellings::inner_base64(text));
            owners.resize(patterns.len(), id);
        }
        let automaton = automaton(patterns).filter(|_| !secrets.is_empty())?;
        Some(Self { secrets: Vec::from_iter(secrets), automaton, owners })
    }

    fn id(&self, secret: &Secret) -> Option<SecretId> {
        self.secrets.binary_search(secret).ok()
    }

    /// Adds the secrets that are in the unmarked parts of `value`, or in its keys.
    fn search(&self, value: &Value, marks: &Value, hits: &mut Hits) {
        match value {
            _ if *marks == true => {}
            Value::Null => {}
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.search(item, &marks[index], hits);
                }
            }
            Value::Object(fields) => {
                for (key, field) in fields {
                    self.search_key(key, hits);
                    self.search(field, &marks[key], hits);
                }
            }
            leaf => self.search_leaf(&Secret::of(leaf), hits),
        }
    }

    /// Most keys are the names of attributes, in which a short secret is mere chance.
    fn search_key(&self, key: &str, hits: &mut Hits) {
        let mut found = Hits::new();
        self.search_leaf(&Secret { text: key.into(), is_string: true }, &mut found);
        for (id, likeness) in found {
            if likeness == Likeness::Equal || self.secrets[id].text.len() >= SHORTEST_IN_PLANS {
                hits.entry(id).or_insert(Likeness::Part);
            }
        }
    }

    fn search_leaf(&self, leaf: &Secret, hits: &mut Hits) {
        for found in self.automaton.find_overlapping_iter(&leaf.text) {
            let id = self.owners[found.pattern()];
            let secret = &self.secrets[id];
            let likeness = match secret.text.len() {
                _ if secret == leaf => Likeness::Equal,
                SHORTEST_IN_PLANS.. => Likeness::Part,
                SHORTEST_INSIDE_WORDS.. if is_word(&leaf.text, &found.range()) => Likeness::Part,
                _ => Likeness::Faint,
            };
            let best = hits.entry(id).or_insert(likeness);
            *best = if likeness > *best { likeness } else { *best };
        }
    }
}

/// The search for the copies in one document.
struct Search<'a> {
    finder: &'a Finder,
    bodies: HashMap<String, &'a Value>,
    /// The hits of all instances, by block and attribute. An output has one, with no name.
    hits: HashMap<String, HashMap<String, Hits>>,
    /// The copies that are found, in the same way.
    copies: HashMap<String, HashMap<String, HashSet<SecretId>>>,
    /// The secrets that have a copy anywhere.
    copied: HashSet<SecretId>,
    /// The copies whose readers are still to be looked at. No attribute stands for any.
    pending: Vec<(String, Option<String>, SecretId)>,
    /// The locals and modules that pass a secret on.
    relays: HashSet<(String, SecretId)>,
}

impl<'a> Search<'a> {
    fn new(finder: &'a Finder, config: &'a Config) -> Self {
        let (hits, copies, copied, pending, relays) = Default::default();
        Self { finder, bodies: config.elements().collect(), hits, copies, copied, pending, relays }
    }

    /// Notes the hits in `object`, and the copies that its provider has made.
    fn examine(&mut self, object: &Object<'_>) {
        let block = object.block;
        let mut by_attribute = Vec::new();
        let mut search = |name, value, marks: &Value| {
            let mut hits = Hits::new();
            self.finder.search(value, marks, &mut hits);
            by_attribute.extend((!hits.is_empty()).then_some((name, hits)));
        };
        if is_output(block) {
            search("", object.values, &Value::Null);
        } else if *object.marks != true {
            entries(object.values).for_each(|(name, it)| search(name, it, &object.marks[name]));
        }

        let mut own = HashSet::new();
        for_each_secret(object, &mut |secret| own.extend(self.finder.id(&secret)));
        // An identifier may have such a part because an argument that is no secret has it.
        let arguments = by_attribute.iter().filter(|(name, _)| self.is_set(block, name));
        let in_arguments = HashSet::<_>::from_iter(arguments.flat_map(|(_, hits)| hits.keys()));
        let is_in_module = block.starts_with("module.");
        for (name, hits) in &by_attribute {
            for (&id, &likeness) in hits {
                let is_copy = match likeness {
                    Likeness::Faint => false,
                    // The reader of a sensitive output may not know that it is one.
                    _ if is_output(block) => *object.marks == true,
                    _ if !own.contains(&id) || self.is_set(block, name) => false,
                    Likeness::Equal => true,
                    Likeness::Part if is_in_module => {
                        self.finder.secrets[id].text.len() >= SHORTEST_PART_IN_MODULES
                    }
                    Likeness::Part => !in_arguments.contains(&id),
                };
                if is_copy && is_in_module {
                    self.pending.push((block.into(), None, id));
                } else if is_copy {
                    self.add_copy(block, name, id);
                }
                let all = self.hits.entry(block.into()).or_default();
                let best = all.entry((*name).into()).or_default().entry(id).or_insert(likeness);
                *best = if likeness > *best { likeness } else { *best };
            }
        }
    }

    /// Whether the program gives a resource's attribute its value.
    fn is_set(&self, block: &str, attribute: &str) -> bool {
        let body = self.bodies.get(block).filter(|_| !block.starts_with("module."));
        body.is_some_and(|body| !body[attribute].is_null() || !body["dynamic"][attribute].is_null())
    }

    fn import(&mut self, imports: &[(String, Carried)]) {
        for (block, carried) in imports {
            for (output, secrets) in carried {
                for id in secrets.iter().filter_map(|secret| self.finder.id(secret)) {
                    self.pending.push((block.clone(), Some(output.clone()), id));
                    self.note_copy(block, "outputs", id);
                }
            }
        }
    }

    /// Follows each copy to all that reads it.
    fn follow(&mut self, readers: &Readers) {
        while let Some((block, attribute, id)) = self.pending.pop() {
            if attribute.is_none() {
                if !self.relays.insert((block.clone(), id)) {
                    continue;
                }
                self.add_computed_copies(&block, id);
            }
            for reader in readers.of_block(&block) {
                let reads_another = attribute.is_some()
                    && reader.attribute.is_some()
                    && attribute != reader.attribute;
                if !reads_another && !reader.reveals {
                    self.arrive(&reader.block, reader.argument.as_deref(), id);
                }
            }
        }
    }

    /// Notes the copies in `block`, whose `argument` reads a copy of the secret `id`.
    fn arrive(&mut self, block: &str, argument: Option<&str>, id: SecretId) {
        if argument == Some("depends_on") {
            return;
        }
        if block.starts_with("local.") || block.starts_with("module.") {
            return self.pending.push((block.into(), None, id));
        }
        let mut holders = self.attributes_with(block, id, Likeness::Faint);
        holders.retain(|name| argument.is_none_or(|argument| argument == name));
        if !holders.is_empty() {
            holders.iter().for_each(|name| self.add_copy(block, name, id));
            self.add_computed_copies(block, id);
        }
    }

    /// Notes what providers have made of the secret `id` in a block that was given it.
    fn add_computed_copies(&mut self, block: &str, id: SecretId) {
        for name in self.attributes_with(block, id, Likeness::Part) {
            if !self.is_set(block, &name) {
                self.add_copy(block, &name, id);
            }
        }
    }

    fn attributes_with(&self, block: &str, id: SecretId, least: Likeness) -> Vec<String> {
        let all = self.hits.get(block).into_iter().flatten();
        let holders = all.filter(|(_, hits)| hits.get(&id).is_some_and(|found| *found >= least));
        holders.map(|(name, _)| name.clone()).collect()
    }

    fn add_copy(&mut self, block: &str, attribute: &str, id: SecretId) {
        if self.note_copy(block, attribute, id) && !is_output(block) {
            self.pending.push((block.into(), Some(attribute.into()), id));
        }
    }

    /// Returns whether the copy is new.
    fn note_copy(&mut self, block: &str, attribute: &str, id: SecretId) -> bool {
        // What a sensitive output carries has no copy in this stack for that.
        self.copied.extend((!is_output(block)).then_some(id));
        self.copies.entry(block.into()).or_default().entry(attribute.into()).or_default().insert(id)
    }

    fn add_marks(&self, Object { block, values, marks, successor }: Object<'_>) {
        let Some(hits) = self.hits.get(block) else { return };
        let mark = |name: &str, value: &Value, next: Option<&Value>, marks: &mut Value| {
            let found = self.copies.get(block).and_then(|copies| copies.get(name));
            // The expression of an old value is gone, so any copied secret in it counts.
            let is_old = next.is_some_and(|next| next != value);
            self.mark_leaves(value, marks, &|id, likeness| {
                found.is_some_and(|found| found.contains(&id))
                    || is_old && likeness > Likeness::Faint && self.copied.contains(&id)
            })
        };
        if is_output(block) {
            if mark("", values, successor.map(|(next, _)| next), &mut Value::Null) {
                *marks = true.into();
            }
        } else if *marks != true {
            for name in hits.keys() {
                let next = successor.map(|(next, _)| &next[name]);
                mark(name, &values[name], next, mark_of_field(marks, name));
            }
        }
    }

    /// Marks each part of `value` with a secret that `counts`. Returns whether there is any.
    fn mark_leaves(
        &self,
        value: &Value,
        marks: &mut Value,
        counts: &impl Fn(SecretId, Likeness) -> bool,
    ) -> bool {
        let (mut hits, mut has_any) = (Hits::new(), false);
        match value {
            _ if *marks == true => {}
            Value::Null => {}
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    has_any |= self.mark_leaves(item, mark_of_item(marks, index), counts);
                }
            }
            Value::Object(fields) => {
                for (key, field) in fields {
                    self.finder.search_key(key, &mut hits);
                    has_any |= self.mark_leaves(field, mark_of_field(marks, key), counts);
                }
            }
            leaf => self.finder.search_leaf(&Secret::of(leaf), &mut hits),
        }
        let is_copy = hits.into_iter().any(|(id, likeness)| counts(id, likeness));
        if is_copy {
            *marks = true.into();
        }
        has_any || is_copy
    }
}
