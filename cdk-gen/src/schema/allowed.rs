//! The values that arguments allow, which no provider's schema lists.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::model::Kind;

/// What is known of the values of one argument, or of each item if it is a collection.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Allowed {
    /// Sorted, because some providers list them in a random order.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub strings: BTreeSet<String>,
    /// Alternatives, in the provider's order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub numbers: Vec<Numbers>,
    /// Whether the provider has another rule for the argument, which may allow more.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_other_rule: bool,
}

impl Allowed {
    /// Adds the values of `other` as alternatives.
    pub fn merge(&mut self, other: &Self) {
        self.strings.extend(other.strings.iter().cloned());
        for numbers in &other.numbers {
            if !self.numbers.contains(numbers) {
                self.numbers.push(numbers.clone());
            }
        }
        self.has_other_rule |= other.has_other_rule;
    }

    /// Whether it names no value.
    pub fn is_empty(&self) -> bool {
        self.strings.is_empty() && self.numbers.is_empty()
    }
}

/// Some numbers, in decimal.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Numbers {
    /// This one.
    Exactly(String),
    /// This one and all above it.
    AtLeast(String),
    /// These two and all between them.
    Between(String, String),
}

/// What a provider said of one type, or of one block in it.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct BlockAnswers {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub arguments: BTreeMap<String, Allowed>,
    /// Every block that it was asked about, even if it named no values there.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub blocks: BTreeMap<String, BlockAnswers>,
}

/// What a provider said of all its types. This is cached, as JSON.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Answers(BTreeMap<String, BlockAnswers>);

impl Answers {
    /// The cached file's extension. Raise its number when probing finds other values than before.
    pub const EXTENSION: &str = "values-1";

    pub fn get(&self, kind: Kind, type_name: &str) -> Option<&BlockAnswers> {
        self.0.get(&key(kind, type_name))
    }

    #[cfg(unix)]
    pub fn insert(&mut self, kind: Kind, type_name: &str, answers: BlockAnswers) {
        self.0.insert(key(kind, type_name), answers);
    }
}

/// A provider's own configuration has whatever name the project gives it, so its key has none.
fn key(kind: Kind, type_name: &str) -> String {
    if kind == Kind::Provider { kind.noun().into() } else { format!("{} {type_name}", kind.noun()) }
}

/// Why a schema comes without [`Answers`].
#[derive(Debug, Clone, PartialEq)]
pub enum Unasked {
    /// It was saved in a file, so there is no provider to ask.
    SavedSchema,
    /// Asking failed on this machine, for this reason.
    Failed(String),
}
