//! The ways in which a secret is quoted and encoded.

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD};
use cdk_hcl::syntax::escape_template;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

/// What Go escapes in the query of a URL, in its password, in one part of its path, and in the
/// path.
const IN_QUERY: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const IN_ANY_PART: &AsciiSet = &IN_QUERY.remove(b'$').remove(b'&').remove(b'+').remove(b'=');
const IN_PASSWORD: &AsciiSet = &IN_ANY_PART.remove(b',').remove(b';');
const IN_SEGMENT: &AsciiSet = &IN_ANY_PART.remove(b':').remove(b'@');
const IN_PATH: &AsciiSet = &IN_PASSWORD.remove(b':').remove(b'@').remove(b'/');

/// Fewer letters would be found by chance.
const SHORTEST_INNER_BASE64: usize = 6;

/// `text` as it is, in quotes as JSON, Go and HCL write it, and in a URL.
pub fn escaped(text: &str) -> Vec<String> {
    let json = quoted(text);
    let by_go = json.replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026");
    let in_urls = [IN_QUERY, IN_PASSWORD, IN_SEGMENT, IN_PATH]
        .map(|escaped| utf8_percent_encode(text, escaped).to_string());
    let mut all = vec![
        text.to_owned(),
        escape_template(&json),
        // An error may quote a JSON document.
        quoted(&json),
        quoted(&by_go),
        in_urls[0].replace("%20", "+"),
    ];
    all.extend([json, by_go].into_iter().chain(in_urls));
    all.sort();
    all.dedup();
    all
}

fn quoted(text: &str) -> String {
    let json = Value::from(text).to_string();
    json[1..json.len() - 1].to_owned()
}

/// The Base64 of `text` alone, and of a line that has only it.
pub fn whole_base64(text: &str) -> [String; 2] {
    [BASE64_STANDARD.encode(text), BASE64_STANDARD.encode(format!("{text}\n"))]
}

/// What the Base64 of any data that holds `text` must contain, in both alphabets. It depends on
/// where in a group of three bytes the text starts.
pub fn inner_base64(text: &str) -> impl Iterator<Item = String> {
    (0..3_usize).flat_map(move |offset| {
        let bytes = [&[0; 2][..offset], text.as_bytes()].concat();
        // The letters at both ends also depend on the neighbours.
        let (start, end) = ((offset * 8).div_ceil(6), bytes.len() * 8 / 6);
        let inner = BASE64_STANDARD_NO_PAD.encode(&bytes)[start..end.max(start)].to_owned();
        let both = [inner.replace('+', "-").replace('/', "_"), inner];
        both.into_iter().filter(|inner| inner.len() >= SHORTEST_INNER_BASE64)
    })
}

pub fn is_base64_letter(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || "+/-_".contains(letter)
}
