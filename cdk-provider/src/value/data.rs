//! A Terraform value without its type.

use std::collections::BTreeMap;
use std::fmt;

use cdk_core::Value as _;
use cdk_core::binding::{self, Term};
use serde_json::value::RawValue;
use unicode_normalization::UnicodeNormalization;

/// A value. It may hold a secret.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Data {
    /// No value.
    #[default]
    Null,
    /// A value that the plan does not know yet.
    Unknown,
    /// `true` or `false`.
    Bool(bool),
    /// Decimal digits with no exponent, since Terraform's numbers fit no Rust type.
    Number(String),
    /// A string.
    Text(String),
    /// A list or a set.
    List(Vec<Data>),
    /// A map or an object.
    Map(BTreeMap<String, Data>),
}

impl Data {
    /// An object with these attributes.
    pub fn object<'a>(attributes: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        Self::Map(attributes.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
    }

    /// The attribute `name`, which is null if there is none.
    pub(crate) fn get(&self, name: &str) -> &Self {
        match self {
            Self::Map(entries) => entries.get(name).unwrap_or(&Self::Null),
            _ => &Self::Null,
        }
    }

    /// Sets an attribute of an object.
    pub(crate) fn set(&mut self, name: &str, value: Self) {
        if let Self::Map(entries) = self {
            entries.insert(name.to_owned(), value);
        }
    }

    /// The attributes of this object and of `other`, which wins.
    pub(crate) fn merged(mut self, other: Self) -> Self {
        if let (Self::Map(own), Self::Map(other)) = (&mut self, other) {
            own.extend(other);
        }
        self
    }

    /// The items of a list, or the values of a map.
    pub(crate) fn items(&self) -> Box<dyn Iterator<Item = &Self> + '_> {
        match self {
            Self::List(items) => Box::new(items.iter()),
            Self::Map(entries) => Box::new(entries.values()),
            _ => Box::new(std::iter::empty()),
        }
    }

    /// The same collection with each item changed. Any other value stays.
    pub(crate) fn map_items(&self, mut change: impl FnMut(&Self) -> Self) -> Self {
        match self {
            Self::List(items) => Self::List(items.iter().map(change).collect()),
            Self::Map(entries) => {
                Self::Map(entries.iter().map(|(key, item)| (key.clone(), change(item))).collect())
            }
            other => other.clone(),
        }
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub(crate) fn is_wholly_known(&self) -> bool {
        !matches!(self, Self::Unknown) && self.items().all(Self::is_wholly_known)
    }

    /// The same value with 0 for each infinity and NaN, which no state can hold.
    pub(crate) fn finite(&self) -> Self {
        match self {
            Self::Number(digits) if !digits.ends_with(|last: char| last.is_ascii_digit()) => {
                Self::Number("0".into())
            }
            other => other.map_items(Self::finite),
        }
    }

    /// Reads JSON, and keeps every digit of its numbers.
    pub(crate) fn from_json(json: &str) -> serde_json::Result<Self> {
        let json = json.trim();
        Ok(match json.as_bytes() {
            b"null" => Self::Null,
            [b't' | b'f', ..] => Self::Bool(serde_json::from_str(json)?),
            [b'-' | b'0'..=b'9', ..] => Self::Number(json.into()),
            [b'[', ..] => {
                let items = serde_json::from_str::<Vec<&RawValue>>(json)?.into_iter();
                Self::List(items.map(|it| Self::from_json(it.get())).collect::<Result<_, _>>()?)
            }
            [b'{', ..] => {
                let entry =
                    |(key, it): (_, &RawValue)| Self::from_json(it.get()).map(|it| (key, it));
                let entries = serde_json::from_str::<BTreeMap<String, _>>(json)?.into_iter();
                Self::Map(entries.map(entry).collect::<Result<_, _>>()?)
            }
            _ => Self::Text(serde_json::from_str(json)?),
        })
    }

    /// The value as a literal in a configuration.
    pub fn to_term(&self) -> Term {
        match self {
            Self::Null | Self::Unknown => cdk_core::Null.to_term(),
            Self::Bool(flag) => flag.to_term(),
            // The digits are those of one of Rust's numbers.
            Self::Number(digits) => (digits.parse::<i128>().map(|it| it.to_term()))
                .or_else(|_| digits.parse::<u128>().map(|it| it.to_term()))
                .unwrap_or_else(|_| digits.parse().unwrap_or(f64::NAN).to_term()),
            Self::Text(text) => text.to_term(),
            Self::List(items) => {
                binding::any_list(items.iter().map(Self::to_term).collect()).to_term()
            }
            Self::Map(entries) => binding::entries(
                entries.iter().map(|(key, value)| (key.to_term(), value.to_term())).collect(),
            ),
        }
    }
}

/// Text as the engine keeps it, which is in Unicode's composed form.
pub fn composed(text: &str) -> String {
    if text.is_ascii() { text.into() } else { text.nfc().collect() }
}

impl fmt::Debug for Data {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Unknown => f.write_str("(unknown)"),
            Self::Bool(flag) => flag.fmt(f),
            Self::Number(digits) => f.write_str(digits),
            Self::Text(text) => text.fmt(f),
            Self::List(items) => items.fmt(f),
            Self::Map(entries) => entries.fmt(f),
        }
    }
}
