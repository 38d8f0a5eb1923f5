//! The differences between expected and actual JSON, in words.

use serde_json::Value;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Strictness {
    Exact,
    /// The actual value may have more; see `Found::matches`.
    Subset,
}

/// One entry for each place where the two differ.
pub(super) fn differences(expected: &Value, actual: &Value, strictness: Strictness) -> Vec<String> {
    let mut found = Vec::new();
    compare("", Some(expected), Some(actual), strictness, &mut found);
    found
}

fn compare(
    path: &str,
    expected: Option<&Value>,
    actual: Option<&Value>,
    how: Strictness,
    found: &mut Vec<String>,
) {
    match (expected, actual) {
        (Some(Value::Object(expected)), Some(Value::Object(actual))) => {
            let unexpected = actual
                .keys()
                .filter(|key| how == Strictness::Exact && !expected.contains_key(*key));
            for key in expected.keys().chain(unexpected) {
                compare(&format!("{path}.{key}"), expected.get(key), actual.get(key), how, found);
            }
        }
        (Some(Value::Array(expected)), Some(Value::Array(actual)))
            if expected.len() == actual.len() =>
        {
            for (index, (expected, actual)) in expected.iter().zip(actual).enumerate() {
                compare(&format!("{path}[{index}]"), Some(expected), Some(actual), how, found);
            }
        }
        (Some(Value::Object(_)), Some(Value::Array(blocks)))
            if how == Strictness::Subset && blocks.len() == 1 =>
        {
            compare(path, expected, blocks.first(), how, found);
        }
        (Some(Value::Null), None) if how == Strictness::Subset => {}
        _ if expected == actual => {}
        _ => {
            let show =
                |value: Option<&Value>| value.map_or_else(|| "nothing".into(), Value::to_string);
            let place = path.strip_prefix('.').unwrap_or("the value");
            found.push(format!(
                "{place}\n    expected {}\n    found    {}",
                show(expected),
                show(actual)
            ));
        }
    }
}

#[track_caller]
pub(super) fn assert_none(lead: &str, differences: &[String]) {
    assert!(differences.is_empty(), "{lead}:{}", indented(differences));
}

/// The first of `entries`, each on a new line.
pub(super) fn indented(entries: &[String]) -> String {
    const SHOWN: usize = 30;
    let more = (entries.len() > SHOWN).then(|| format!("… and {} more", entries.len() - SHOWN));
    entries.iter().take(SHOWN).chain(&more).flat_map(|entry| ["\n  ", entry]).collect()
}
