//! For the two files that are too large to be built as a value first: a configuration and its
//! source map.

/// Appends `text` as a JSON string.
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
