//! The values that differ between the two sides of a change.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use serde::Serialize;
use serde_json::Value;

use super::lists::line_up;

/// One value that changes.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct AttributeChange {
    /// Where it is, such as `ingress[0].from_port` or `tags["team name"]`.
    pub path: String,
    /// The old value, if there was one.
    pub before: Option<Shown>,
    /// The new value, if there is one.
    pub after: Option<Shown>,
    /// Whether this is why the resource is replaced.
    pub forces_replacement: bool,
    /// Whether this only puts back what was changed behind the engine's back.
    pub undoes_drift: bool,
}

/// A value in a plan.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Shown {
    /// A string, number or bool, or an empty collection.
    Known(Value),
    /// It is known only after the apply.
    Unknown,
    /// It is a secret.
    Sensitive,
}

/// One side of a change. The engine gives the marks as trees in the shape of the value.
#[derive(Clone, Copy)]
struct Side<'a> {
    value: &'a Value,
    unknown: &'a Value,
    sensitive: &'a Value,
}

impl<'a> Side<'a> {
    const ABSENT: Self =
        Self { value: &Value::Null, unknown: &Value::Null, sensitive: &Value::Null };

    fn at(self, step: impl serde_json::value::Index) -> Self {
        Self {
            value: &self.value[&step],
            unknown: &self.unknown[&step],
            sensitive: &self.sensitive[&step],
        }
    }

    fn keys(self) -> impl Iterator<Item = &'a str> {
        [self.value, self.unknown]
            .into_iter()
            .filter_map(Value::as_object)
            .flatten()
            .map(|(key, _)| key.as_str())
    }

    /// A hash of each item, by which the items of two lists are lined up.
    fn items(self) -> Vec<u64> {
        let hash = |item| BuildHasherDefault::<DefaultHasher>::default().hash_one(item);
        self.value.as_array().into_iter().flatten().map(hash).collect()
    }

    fn is_absent(self) -> bool {
        self.value.is_null() && self.unknown != true
    }

    /// Whether its parts can be compared with those of an object, or of a list.
    fn opens_as(self, is_kind: fn(&Value) -> bool) -> bool {
        self.is_absent() || is_kind(self.value)
    }
}

/// Whether a tree of marks has any.
pub fn has_mark(marks: &Value) -> bool {
    match marks {
        Value::Array(items) => items.iter().any(has_mark),
        Value::Object(fields) => fields.values().any(has_mark),
        mark => mark == true,
    }
}

/// The differences in one of the engine's changes. An unknown top-level attribute is left out
/// unless `shows_unknown`.
pub(crate) fn changed(
    root: &str,
    change: &Value,
    shows_unknown: impl Fn(&str) -> bool,
) -> Vec<AttributeChange> {
    let before = Side {
        value: &change["before"],
        unknown: &Value::Null,
        sensitive: &change["before_sensitive"],
    };
    let after = Side {
        value: &change["after"],
        unknown: &change["after_unknown"],
        sensitive: &change["after_sensitive"],
    };
    let replace_paths = change["replace_paths"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_array)
        .collect();
    let mut walk = Walk { root, replace_paths, steps: Vec::new(), found: Vec::new() };
    walk.compare(before, after);
    let is_noise = |found: &AttributeChange| {
        found.after == Some(Shown::Unknown)
            && !found.forces_replacement
            && !shows_unknown(attribute(&found.path))
    };
    walk.found.into_iter().filter(|found| !is_noise(found)).collect()
}

/// The top-level attribute in which `path` lies.
pub(super) fn attribute(path: &str) -> &str {
    path.split(['.', '[']).next().unwrap_or(path)
}

struct Walk<'a> {
    root: &'a str,
    replace_paths: Vec<&'a Vec<Value>>,
    steps: Vec<Value>,
    found: Vec<AttributeChange>,
}

impl Walk<'_> {
    fn compare<'v>(&mut self, before: Side<'v>, after: Side<'v>) {
        if before.value == after.value && !has_mark(after.unknown) {
            return;
        }
        // A value that stops or starts being a secret is hidden on both sides.
        let is_secret = before.sensitive == true || after.sensitive == true;
        let keys: BTreeSet<&str> = before.keys().chain(after.keys()).collect();
        let (old, new) = (before.items(), after.items());
        let opens = |is_kind| !is_secret && before.opens_as(is_kind) && after.opens_as(is_kind);
        if opens(Value::is_object) && !keys.is_empty() {
            keys.into_iter()
                .for_each(|key| self.descend(key.into(), before.at(key), after.at(key)));
        } else if opens(Value::is_array) && old.len() + new.len() > 0 {
            for (old, new) in line_up(&old, &new) {
                let item = |side: Side<'v>, index: Option<usize>| {
                    index.map_or(Side::ABSENT, |it| side.at(it))
                };
                self.descend(new.or(old).into(), item(before, old), item(after, new));
            }
        } else {
            self.record(before, after, has_mark(before.sensitive) || has_mark(after.sensitive));
        }
    }

    fn descend<'v>(&mut self, step: Value, before: Side<'v>, after: Side<'v>) {
        self.steps.push(step);
        self.compare(before, after);
        self.steps.pop();
    }

    fn record(&mut self, before: Side<'_>, after: Side<'_>, is_secret: bool) {
        let show = |side: Side<'_>| match side.value {
            _ if side.unknown == true => Some(Shown::Unknown),
            Value::Null => None,
            _ if is_secret => Some(Shown::Sensitive),
            value => Some(Shown::Known(value.clone())),
        };
        let forces_replacement =
            self.replace_paths.iter().any(|path| path.iter().zip(&self.steps).all(|(a, b)| a == b));
        self.found.push(AttributeChange {
            path: self.path(),
            before: show(before),
            after: show(after),
            forces_replacement,
            undoes_drift: false,
        });
    }

    fn path(&self) -> String {
        let is_name = |key: &&str| {
            !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "_-".contains(c))
        };
        let steps = self.steps.iter().map(|step| {
            step.as_str().filter(is_name).map_or(format!("[{step}]"), |key| format!(".{key}"))
        });
        format!("{}{}", self.root, steps.collect::<String>()).trim_start_matches('.').to_owned()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn lines(change: &Value) -> Vec<String> {
        let show = |side: &Option<Shown>| match side {
            Some(Shown::Known(value)) => value.to_string(),
            Some(other) => format!("{other:?}"),
            None => "-".into(),
        };
        let found = changed("", change, |attribute| attribute != "id");
        let mark = |found: &AttributeChange| if found.forces_replacement { " !" } else { "" };
        found
            .iter()
            .map(|found| {
                format!(
                    "{} {} {}{}",
                    found.path,
                    show(&found.before),
                    show(&found.after),
                    mark(found)
                )
            })
            .collect()
    }

    #[test]
    fn only_what_differs_is_listed() {
        let change = json!({
            "before": {
                "id": "1", "list": ["a", "c"], "tags": {"a b": 1, "same": 0},
                "rule": [{"port": 1, "to": "x"}],
            },
            "after": {
                "list": ["a", "b", "c"], "tags": {"a b": 2, "same": 0}, "rule": [{"port": 2}],
            },
            "after_unknown": {"id": true, "rule": [{"to": true}]},
            "replace_paths": [["tags"]],
        });
        let expected = [
            r#"list[1] - "b""#,
            "rule[0].port 1 2",
            r#"rule[0].to "x" Unknown"#,
            r#"tags["a b"] 1 2 !"#,
        ];
        assert_eq!(lines(&change), expected);
    }

    #[test]
    fn a_mark_on_either_side_hides_both_and_all_below() {
        let change = json!({
            "before": {"was": "a", "map": {"key": "b"}, "mixed": {"inner": "e"}},
            "after": {"was": "c", "map": {"key": "d"}, "mixed": "f"},
            "before_sensitive": {"was": true, "mixed": {"inner": true}},
            "after_sensitive": {"map": true},
        });
        assert_eq!(
            lines(&change),
            ["map Sensitive Sensitive", "mixed Sensitive Sensitive", "was Sensitive Sensitive"]
        );
    }
}
