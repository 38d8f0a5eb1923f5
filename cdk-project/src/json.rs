//! Reading and writing Terraform's JSON syntax.

use serde_json::Value;

/// Appends `text` as a JSON string. A configuration and its source map are too large to be built as
/// a value first.
pub fn push_string(out: &mut String, text: &str) {
    // `cargo run` builds without optimization, where the library takes ten times as long over plain
    // text as this loop does, and would be half of all synthesis.
    let mut rest = text.as_bytes();
    while let [b' '..=b'!' | b'#'..=b'[' | b']'.., after @ ..] = rest {
        rest = after;
    }
    if rest.is_empty() {
        out.push('"');
        out.push_str(text);
        out.push('"');
    } else {
        out.push_str(&serde_json::to_string(text).expect("any text is a JSON string"));
    }
}

/// The entries of an object, or of a list of objects, which Terraform's JSON syntax allows in its
/// place.
pub fn entries(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let objects = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    objects.iter().filter_map(Value::as_object).flatten().map(|(key, value)| (key.as_str(), value))
}
