//! A planned value with gaps: the parts that were unknown or secret when it was reviewed.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::attributes::has_mark;
use crate::secrets::{MASK, Secrets};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pattern {
    /// Exactly this value.
    Is(Value),
    /// Anything, since it was not known.
    Unknown,
    /// Anything, since nobody saw it.
    Sensitive,
    /// A text with these parts, and a secret between each two.
    Around(Vec<String>),
    List(Vec<Pattern>),
    Object(BTreeMap<String, Pattern>),
}

impl Pattern {
    /// The pattern of `value`. The engine gives both kinds of marks in the shape of the value.
    pub fn of(value: &Value, unknown: &Value, sensitive: &Value, secrets: &Secrets) -> Self {
        let is_shown = |text: &str| secrets.hide_in_plan(text) == text;
        let pattern = match value {
            _ if *unknown == true => Self::Unknown,
            _ if *sensitive == true => Self::Sensitive,
            Value::String(text) if !is_shown(text) => {
                Self::Around(secrets.hide_in_plan(text).split(MASK).map(Into::into).collect())
            }
            Value::Number(number) if !is_shown(&number.to_string()) => Self::Sensitive,
            Value::Array(items) => {
                let item =
                    |(index, item)| Self::of(item, &unknown[index], &sensitive[index], secrets);
                Self::List(items.iter().enumerate().map(item).collect())
            }
            Value::Object(_) if !keys(value, unknown).into_iter().all(is_shown) => Self::Sensitive,
            Value::Object(_) => {
                let field = |key: &str| {
                    (key.to_owned(), Self::of(&value[key], &unknown[key], &sensitive[key], secrets))
                };
                Self::Object(keys(value, unknown).into_iter().map(field).collect())
            }
            plain => Self::Is(plain.clone()),
        };
        let is_exact = |part: &Self| matches!(part, Self::Is(_));
        match &pattern {
            Self::List(parts) if parts.iter().all(is_exact) => Self::Is(value.clone()),
            Self::Object(parts) if parts.values().all(is_exact) => Self::Is(value.clone()),
            _ => pattern,
        }
    }

    /// Whether `value`, with these `unknown` marks, is what was reviewed.
    pub fn allows(&self, value: &Value, unknown: &Value) -> bool {
        match (self, value) {
            (Self::Unknown | Self::Sensitive, _) => true,
            _ if *unknown == true => false,
            (Self::Is(reviewed), _) => {
                !has_mark(unknown)
                    && (reviewed == value || is_nothing(reviewed) && is_nothing(value))
            }
            (Self::Around(parts), Value::String(text)) => has_parts(text, parts),
            (Self::List(patterns), Value::Array(items)) => {
                let fits =
                    |pattern: &Self, index: usize| pattern.allows(&items[index], &unknown[index]);
                let in_order = patterns.len() == items.len()
                    && (0..items.len()).all(|index| fits(&patterns[index], index));
                // A set is sorted anew once its items are known, and equal items merge.
                in_order
                    || items.len() <= patterns.len()
                        && (0..items.len())
                            .all(|index| patterns.iter().any(|pattern| fits(pattern, index)))
                        && patterns
                            .iter()
                            .all(|pattern| (0..items.len()).any(|index| fits(pattern, index)))
            }
            (Self::Object(patterns), Value::Object(_)) => {
                let mut all =
                    keys(value, unknown).into_iter().chain(patterns.keys().map(String::as_str));
                all.all(|key| {
                    patterns
                        .get(key)
                        .unwrap_or(&Self::Is(Value::Null))
                        .allows(&value[key], &unknown[key])
                })
            }
            _ => false,
        }
    }
}

/// An unknown field is among the marks only.
fn keys<'a>(value: &'a Value, unknown: &'a Value) -> BTreeSet<&'a str> {
    [value, unknown]
        .into_iter()
        .filter_map(Value::as_object)
        .flatten()
        .map(|(key, _)| key.as_str())
        .collect()
}

/// Many providers do not tell these apart.
fn is_nothing(value: &Value) -> bool {
    value.is_null()
        || *value == ""
        || value.as_array().is_some_and(Vec::is_empty)
        || value.as_object().is_some_and(|fields| fields.is_empty())
}

fn has_parts(text: &str, parts: &[String]) -> bool {
    let [first, middle @ .., last] = parts else { return false };
    let inner = text.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    inner
        .and_then(|inner| {
            middle.iter().try_fold(inner, |rest, part| Some(rest.split_once(part)?.1))
        })
        .is_some()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_gaps_may_differ_and_no_secret_is_kept() {
        let mut secrets = Secrets::default();
        secrets.learn_text("hunter2hunter2");
        let value = json!({"url": "db://hunter2hunter2@a", "key": "k3y", "rules": [{"port": 1}, {"port": 2, "to": "x"}]});
        let pattern = Pattern::of(
            &value,
            &json!({"id": true, "rules": [{"to": true}, {}]}),
            &json!({"key": true}),
            &secrets,
        );
        assert!(
            ["hunter", "k3y"].iter().all(|secret| !json!(pattern).to_string().contains(secret))
        );

        let known = json!({"id": "1", "url": "db://other@a", "key": "new", "rules": [{"port": 2, "to": "x"}, {"port": 1, "to": "y"}]});
        assert!(pattern.allows(&known, &Value::Null));
        for (pointer, other) in
            [("/url", json!("db://other@b")), ("/rules/1/port", json!(22)), ("/rules", json!([]))]
        {
            let mut edited = known.clone();
            *edited.pointer_mut(pointer).unwrap() = other;
            assert!(!pattern.allows(&edited, &Value::Null), "{edited}");
        }
        assert!(!pattern.allows(&known, &json!({"url": true})));
    }
}
