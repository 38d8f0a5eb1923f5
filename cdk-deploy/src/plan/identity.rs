//! Whether some arguments name the very object that a state tracks.
//!
//! Most arguments say nothing of that: any two passwords may have the same length. An argument
//! identifies an object if it has one of a few usual names, or if its value is a part of the `id`
//! that the provider gave the object.

use serde_json::Value;

/// The arguments that give an object its name in most providers.
const NAMING: [&str; 4] = ["name", "filename", "bucket", "identifier"];

/// The arguments that say where a name holds.
const PLACING: [&str; 5] = ["region", "project", "location", "namespace", "resource_group_name"];

/// What separates the parts of an `id`.
const SEPARATORS: [char; 4] = ['/', ':', ',', '|'];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Sameness {
    /// They name it.
    Same,
    /// They name another object.
    Different,
    /// None of them identifies an object.
    Unknown,
}

/// Compares the `attributes` of an object with the known `arguments` of a resource.
pub fn compare<'a>(
    attributes: &Value,
    arguments: impl Iterator<Item = (&'a str, &'a Value)>,
) -> Sameness {
    let mut sameness = Sameness::Unknown;
    for (name, value) in arguments {
        let found = match name {
            // Kubernetes has its name and namespace in a block.
            "metadata" => compare(&attributes[name][0], cdk_project::json::entries(value)),
            _ => match (attributes[name].as_str().filter(|old| !old.is_empty()), value.as_str()) {
                (Some(old), Some(new)) if old == new && is_name(attributes, name, old) => {
                    Sameness::Same
                }
                (Some(old), Some(new)) if old != new && identifies(attributes, name, old) => {
                    Sameness::Different
                }
                _ => Sameness::Unknown,
            },
        };
        match found {
            Sameness::Different => return found,
            Sameness::Same => sameness = found,
            Sameness::Unknown => {}
        }
    }
    sameness
}

/// The attributes that give an object its name, with their values.
pub fn names(attributes: &Value) -> impl Iterator<Item = (&str, &str)> {
    let fields = attributes.as_object().into_iter().flatten();
    let texts = fields.filter_map(|(name, value)| Some((name.as_str(), value.as_str()?)));
    texts.filter(|(name, text)| !text.is_empty() && is_name(attributes, name, text))
}

fn is_name(attributes: &Value, name: &str, text: &str) -> bool {
    let before = attributes["id"].as_str().and_then(|id| id.strip_suffix(text));
    let ends_id = before.is_some_and(|before| before.is_empty() || before.ends_with(SEPARATORS));
    NAMING.contains(&name) || name != "id" && !PLACING.contains(&name) && ends_id
}

fn identifies(attributes: &Value, name: &str, text: &str) -> bool {
    let id = attributes["id"].as_str().unwrap_or_default();
    let is_part = |(start, _): (usize, &str)| {
        let (before, after) = (&id[..start], &id[start + text.len()..]);
        (before.is_empty() || before.ends_with(SEPARATORS))
            && (after.is_empty() || after.starts_with(SEPARATORS))
    };
    NAMING.contains(&name) || PLACING.contains(&name) || id.match_indices(text).any(is_part)
}

#[cfg(test)]
mod tests {
    use cdk_project::json::entries;
    use serde_json::json;

    use super::*;

    #[test]
    fn only_arguments_that_identify_an_object_count() {
        let object = json!({"id": "b/a/x", "bucket": "b", "key": "a/x", "content": "1"});
        let policy = json!({"id": "web:default", "role": "web", "name": "default"});
        let pod = json!({"id": "n/a", "metadata": [{"name": "a", "namespace": "n"}]});
        for (attributes, arguments, expected) in [
            (&json!({"id": "none", "length": 20}), json!({"length": 20}), Sameness::Unknown),
            (&object, json!({"key": "a/x", "content": "2"}), Sameness::Same),
            (&object, json!({"bucket": "b", "key": "a/y", "content": "1"}), Sameness::Different),
            (&policy, json!({"name": "default", "role": "api"}), Sameness::Different),
            (&pod, json!({"metadata": [{"name": "a", "namespace": "n"}]}), Sameness::Same),
            (&pod, json!({"metadata": [{"name": "a", "namespace": "m"}]}), Sameness::Different),
        ] {
            assert_eq!(compare(attributes, entries(&arguments)), expected, "{arguments}");
        }
    }
}
