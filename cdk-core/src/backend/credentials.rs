//! Telling a backend's credentials from its address, so that only the address reaches another
//! stack's state.
//!
//! It goes by name, so that one rule covers the typed backends, the untyped ones and settings yet
//! to come.

use crate::expr::Term;
use crate::expr::term::Kind;

fn is_credential(name: &str) -> bool {
    const PARTS: [&str; 11] = [
        "password",
        "secret",
        "token",
        "credentials",
        "access_key",
        "private_key",
        "client_key",
        "encryption_key",
        "customer_key",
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

/// The setting `name` of a backend without the credentials in it, or `None` if it is one. `found`
/// is set if anything was taken out.
pub(super) fn without_credentials(
    kind: &str,
    name: &str,
    value: &Term,
    found: &mut bool,
) -> Option<Term> {
    // Azure's certificate includes its private key.
    if is_credential(name) || (kind, name) == ("azurerm", "client_certificate") {
        *found = true;
        return None;
    }
    if let Some(Kind::Object(entries)) = value.kind() {
        let kept = entries.iter().filter_map(|(key, value)| {
            Some((key.clone(), without_credentials(kind, key.as_text()?, value, found)?))
        });
        return Some(Term::object(kept.collect()));
    }
    let Some(text) = value.as_text() else { return Some(value.clone()) };
    let kept = match text.split_once("://") {
        Some((scheme, rest)) if !scheme.contains('=') => {
            format!("{scheme}://{}", url_without_credentials(rest))
        }
        _ if name == "conn_str" => keywords_without_credentials(text),
        _ => text.into(),
    };
    *found |= kept != text;
    Some(Term::text(&kept))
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
        pair.split('=').next().is_some_and(|name| !name.is_empty() && !is_credential(name))
    });
    for (index, parameter) in parameters.enumerate() {
        kept.extend([if index == 0 { "?" } else { "&" }, parameter]);
    }
    kept
}

/// PostgreSQL's other form: `host=db password='a \' b'`.
fn keywords_without_credentials(text: &str) -> String {
    let mut kept = String::new();
    let mut rest = text;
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
        if !is_credential(keyword.trim()) {
            kept.push_str(pair);
        }
    }
    kept + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_credentials_are_taken_out() {
        for (name, given, expected) in [
            ("secret_key", "x", None),
            ("skip_credentials_validation", "true", Some("true")),
            ("key", "a/b", Some("a/b")),
            ("secret_suffix", "web", Some("web")),
            ("web_identity_token_file", "/t", Some("/t")),
            (
                "address",
                "https://me:p@ss@host:8/a@b?token=x&v=1",
                Some("https://me@host:8/a@b?v=1"),
            ),
            ("conn_str", "postgres://me@a:1,b:2/db?password=x", Some("postgres://me@a:1,b:2/db")),
            ("conn_str", r"host=db password = 'a \' ://b' user=me", Some("host=db user=me")),
            ("conn_str", "host=db  user='m e' ", Some("host=db  user='m e' ")),
        ] {
            let mut found = false;
            let kept = without_credentials("pg", name, &Term::text(given), &mut found);
            assert_eq!(kept.as_ref().and_then(Term::as_text), expected);
            assert_eq!(found, expected != Some(given), "{given}");
        }
    }
}
