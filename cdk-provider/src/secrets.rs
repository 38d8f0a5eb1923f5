//! The values of sensitive and write-only fields that this process has seen.
//!
//! Errors and the log get their text from the user's code, and from the servers that it calls, so
//! either may quote a secret.

use std::collections::BTreeSet;
use std::sync::{PoisonError, RwLock};

use crate::value::{Data, Field, Shape};

/// What stands in the place of a secret.
pub const HIDDEN: &str = "(sensitive)";

/// A shorter text occurs by chance, and hiding it would show what it is.
const SHORTEST: usize = 4;

static KNOWN: RwLock<BTreeSet<String>> = RwLock::new(BTreeSet::new());

/// Hides the secrets of `object` from now on.
pub fn learn(fields: &[Field], object: &Data) {
    for field in fields {
        if field.sensitive || field.write_only {
            learn_all(object.get(field.name));
        } else if field.shape.has_secrets() {
            learn_inside(field.shape, object.get(field.name));
        }
    }
}

fn learn_inside(shape: Shape, value: &Data) {
    match shape {
        Shape::Object(fields) => learn(fields, value),
        Shape::List(item) | Shape::Set(item) | Shape::Map(item) => {
            value.items().for_each(|it| learn_inside(*item, it));
        }
        _ => {}
    }
}

fn learn_all(value: &Data) {
    let (Data::Text(text) | Data::Number(text)) = value else {
        return value.items().for_each(learn_all);
    };
    // The log is read by the line, and `{:?}` and JSON each have escapes of their own.
    let quoted = [format!("{text:?}"), serde_json::Value::from(&**text).to_string()];
    let unquoted = quoted.iter().map(|it| &it[1..it.len() - 1]);
    let spellings = text.lines().map(str::trim).chain(unquoted).filter(|it| it.len() >= SHORTEST);
    KNOWN.write().unwrap_or_else(PoisonError::into_inner).extend(spellings.map(str::to_owned));
}

/// `text` without any secret.
pub fn hide(text: &str) -> String {
    // All are found before any is replaced, as they may overlap.
    let mut is_secret = vec![false; text.len()];
    for secret in KNOWN.read().unwrap_or_else(PoisonError::into_inner).iter() {
        text.match_indices(secret).for_each(|(at, _)| is_secret[at..][..secret.len()].fill(true));
    }
    let (mut rest, mut hidden) = (text, String::new());
    for run in is_secret.chunk_by(PartialEq::eq) {
        let part;
        (part, rest) = rest.split_at(run.len());
        hidden += if run[0] { HIDDEN } else { part };
    }
    hidden
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_hidden_by_the_line_in_quotes_and_where_it_overlaps_another() {
        let key = "first \"line\"\nsecond-line";
        learn_all(&Data::List([key, "line-two", "no"].map(|it| Data::Text(it.into())).into()));
        assert_eq!(hide(&format!("é {key:?} no")), "é \"(sensitive)\" no");
        assert_eq!(hide("a second-line-two b"), "a (sensitive) b");
    }
}
