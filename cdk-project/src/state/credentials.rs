//! Telling a backend's credentials from its address, so that only the address is stored or shared.
//!
//! It goes by name, so that one rule covers the typed backends, the untyped ones and settings yet
//! to come.

use serde_json::Value;

fn has_credential_name(name: &str) -> bool {
    const PARTS: [&str; 13] = [
        "password",
        "passphrase",
        "secret",
        "token",
        "credentials",
        "access_key",
        "private_key",
        "client_key",
        "encryption_key",
        "customer_key",
        "customer_provided_key",
        "http_auth",
        "headers",
    ];
    const NOT_THE_SECRET_ITSELF: [&str; 5] =
        ["_file", "_files", "_path", "secret_suffix", "kms_encryption_key"];
    let name = name.to_ascii_lowercase();
    // Kubernetes' `exec` may hold secrets anywhere, and no one form of it is valid on both engines.
    let is_listed =
        PARTS.iter().any(|part| name.contains(part)) || matches!(&*name, "exec" | "sig");
    is_listed
        && !name.starts_with("skip_")
        && !NOT_THE_SECRET_ITSELF.iter().any(|end| name.ends_with(end))
}

/// Whether the whole setting `name` of a `kind` backend is a credential. `text` is its value, if
/// that is a string.
pub fn is_credential(kind: &str, name: &str, text: Option<&str>) -> bool {
    match (kind, name) {
        // Azure's certificate includes its private key.
        ("azurerm", "client_certificate") => true,
        // This is either a key as JSON or the path of a file.
        ("gcs", "credentials") => text.is_none_or(|text| text.contains(['{', '"', '\n'])),
        _ => has_credential_name(name),
    }
}

/// The text of the setting `name`, without any password or token inside it.
pub fn text_without_credentials(name: &str, text: &str) -> String {
    match text.split_once("://") {
        Some((scheme, rest)) if !scheme.contains('=') => {
            format!("{scheme}://{}", url_without_credentials(rest))
        }
        _ if name == "conn_str" => {
            let (pairs, rest) = keyword_pairs(text);
            let kept = pairs.into_iter().filter(|(keyword, _)| !has_credential_name(keyword));
            kept.map(|(_, pair)| pair).chain([rest]).collect()
        }
        _ => text.into(),
    }
}

/// The setting `name` without the credentials in it, or `None` if it is one.
pub(crate) fn without_credentials(kind: &str, name: &str, value: &Value) -> Option<Value> {
    if is_credential(kind, name, value.as_str()) {
        return None;
    }
    Some(match value {
        Value::String(text) => text_without_credentials(name, text).into(),
        Value::Array(items) => {
            items.iter().filter_map(|item| without_credentials(kind, name, item)).collect()
        }
        Value::Object(fields) => {
            let keep = |(key, field): (&String, _)| {
                Some((key.clone(), without_credentials(kind, key, field)?))
            };
            Value::Object(crate::ordered::collect(fields.iter().filter_map(keep)))
        }
        other => other.clone(),
    })
}

/// `url` has no scheme. It is cut as text, since parsing would respell it and refuse PostgreSQL's
/// lists of hosts.
fn url_without_credentials(url: &str) -> String {
    let (base, query) = url.split_once('?').unwrap_or((url, ""));
    let authority = base.split('/').next().unwrap_or_default();
    let mut kept = match authority.rfind('@').and_then(|at| Some((authority[..at].find(':')?, at)))
    {
        Some((colon, at)) => [&base[..colon], &base[at..]].concat(),
        None => base.into(),
    };
    let parameters = query.split('&').filter(|pair| {
        pair.split('=').next().is_some_and(|name| !name.is_empty() && !has_credential_name(name))
    });
    for (index, parameter) in parameters.enumerate() {
        kept.extend([if index == 0 { "?" } else { "&" }, parameter]);
    }
    kept
}

/// Splits PostgreSQL's other form, `host=db password='a \' b'`, into each keyword with the text of
/// its whole pair, and whatever follows the last pair.
pub(super) fn keyword_pairs(text: &str) -> (Vec<(&str, &str)>, &str) {
    let (mut pairs, mut rest) = (Vec::new(), text);
    while let Some((keyword, after)) = rest.split_once('=') {
        let value = after.trim_start();
        let quoted = value.starts_with('\'');
        let mut escaped = false;
        let end = value.char_indices().skip(quoted.into()).find(|(_, letter)| {
            let ends = !escaped && if quoted { *letter == '\'' } else { letter.is_whitespace() };
            escaped = !escaped && *letter == '\\';
            ends
        });
        let remaining = end.map_or(0, |(end, _)| value.len() - end - usize::from(quoted));
        let pair;
        (pair, rest) = rest.split_at(rest.len() - remaining);
        pairs.push((keyword.trim(), pair));
    }
    (pairs, rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_credentials_are_taken_out() {
        for (kind, name, given, expected) in [
            ("s3", "secret_key", "x", None),
            ("s3", "skip_credentials_validation", "true", Some("true")),
            ("s3", "key", "a/b", Some("a/b")),
            ("s3", "web_identity_token_file", "/t", Some("/t")),
            ("kubernetes", "secret_suffix", "web", Some("web")),
            ("azurerm", "customer_provided_key", "x", None),
            ("gcs", "credentials", "keys/ci.json", Some("keys/ci.json")),
            ("gcs", "credentials", r#"{"private_key": "x"}"#, None),
            (
                "http",
                "address",
                "https://me:p@ss@h:8/a@b?token=x&v=1",
                Some("https://me@h:8/a@b?v=1"),
            ),
            (
                "pg",
                "conn_str",
                "postgres://me@a:1,b:2/db?password=x",
                Some("postgres://me@a:1,b:2/db"),
            ),
            ("pg", "conn_str", r"host=db password = 'a \' ://b' user=me", Some("host=db user=me")),
            ("pg", "conn_str", "host=db  user='m e' ", Some("host=db  user='m e' ")),
        ] {
            let kept = without_credentials(kind, name, &given.into());
            assert_eq!(kept.as_ref().and_then(Value::as_str), expected, "{given}");
        }
    }
}
