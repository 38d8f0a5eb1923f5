//! Choosing the parts of a configuration that may be committed.
//!
//! A program may fill any setting from a secret in its environment, so text is kept only under
//! names that are known to be harmless. A provider with any other text is withheld as a whole: with
//! a setting missing, it could reach another account, and take the resources for deleted.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use crate::json::entries;
use crate::ordered;
use crate::state::{text_without_credentials, without_credentials};

/// The last words of the names of settings that say where to connect, and as whom.
const HARMLESS: &str = "alias region zone location project profile environment namespace context \
    cluster organization owner id ids arn name path paths file files host hostname endpoint \
    endpoints address url proxy mode registrations version";

/// Settings that play no part in deleting a resource.
const UNNEEDED: [&str; 4] = ["//", "default_tags", "ignore_tags", "default_labels"];

#[derive(Default)]
pub struct SafeConfig {
    pub config: Map<String, Value>,
    /// The names of the providers that are left out.
    pub withheld: BTreeSet<String>,
}

impl SafeConfig {
    pub fn of(config: &Value) -> Self {
        let (mut safe, mut withheld) = (Value::Object(Map::new()), BTreeSet::new());
        for (name, value) in entries(&config["terraform"]) {
            let is_safe = match name {
                "required_providers" => true,
                "encryption" => is_safe_encryption("", value),
                _ => false,
            };
            if is_safe {
                safe["terraform"][name] = value.clone();
            }
        }
        for (provider, blocks) in entries(&config["provider"]) {
            let mut blocks = blocks.as_array().cloned().unwrap_or_else(|| vec![blocks.clone()]);
            for block in blocks.iter_mut().filter_map(Value::as_object_mut) {
                UNNEEDED.iter().for_each(|name| drop(block.remove(*name)));
            }
            if blocks.iter().all(|block| is_safe("", block)) {
                safe["provider"][provider] = blocks.into();
            } else {
                withheld.insert(provider.to_owned());
            }
        }
        let text = safe.to_string();
        for (name, body) in entries(&config["variable"]) {
            if text.contains(&format!("${{var.{name}}}")) {
                let is_secret = body["sensitive"] == true || body["ephemeral"] == true;
                let is_kept = |(key, value): &(&str, &Value)| match *key {
                    "default" => !is_secret && is_safe(name, value),
                    key => ["type", "sensitive", "ephemeral"].contains(&key),
                };
                let kept = entries(body).filter(is_kept).map(|(key, it)| (key.into(), it.clone()));
                safe["variable"][name] = Value::Object(ordered::collect(kept));
            }
        }
        Self { config: safe.as_object().cloned().unwrap_or_default(), withheld }
    }
}

fn is_safe(name: &str, value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().all(|item| is_safe(name, item)),
        // The services under `endpoints` have names of their own.
        Value::Object(fields) => fields
            .iter()
            .all(|(key, field)| is_safe(if name == "endpoints" { name } else { key }, field)),
        Value::String(text) if is_variable(text) || text == "true" || text == "false" => true,
        Value::String(text) => {
            let last_word = name.rsplit('_').next().unwrap_or(name);
            HARMLESS.split_whitespace().any(|word| word == last_word)
                && !["external_id", "secret_id", "webhook_url"].iter().any(|end| name.ends_with(end))
                && !text.contains("${")
                && !text.contains("%{")
                && without_credentials("", name, value).is_some()
                && text_without_credentials(name, text) == *text
                // Some services take a token in the place of a URL's user.
                && !(text.contains("://") && text.contains('@'))
        }
        _ => true,
    }
}

/// An `encryption` block also has references between its own parts, and names of algorithms.
fn is_safe_encryption(name: &str, value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().all(|item| is_safe_encryption(name, item)),
        Value::Object(fields) => fields.iter().all(|(key, field)| is_safe_encryption(key, field)),
        _ => {
            ["keys", "method", "key_spec", "hash_function"].contains(&name) || is_safe(name, value)
        }
    }
}

/// Whether `text` is nothing but a reference to a variable.
fn is_variable(text: &str) -> bool {
    let name = text.strip_prefix("${var.").and_then(|rest| rest.strip_suffix('}'));
    name.is_some_and(|name| name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_what_is_known_to_be_harmless_is_kept() {
        let aws = json!({"region": "${var.region}", "token": "${var.token}", "endpoints": [{"s3": "http://h"}]});
        let mut tagged = aws.clone();
        tagged["default_tags"] = json!([{"tags": {"team": "a"}}]);
        let safe = SafeConfig::of(&json!({
            "terraform": {"encryption": {"key_provider": {"pbkdf2": {"it": {"passphrase": "x"}}}}},
            "provider": {
                "aws": [tagged],
                "odd": [{"pat": "x"}],
                "in_url": [{"url": "https://x@host"}],
                "linked": [{"host": "${aws_eks_cluster.it.endpoint}"}],
            },
            "variable": {
                "region": {"default": "eu", "description": "x"},
                "token": {"default": "x", "sensitive": true},
                "unused": {"default": "x"},
            },
        }));
        let variables = json!({"region": {"default": "eu"}, "token": {"sensitive": true}});
        assert_eq!(json!(safe.config), json!({"provider": {"aws": [aws]}, "variable": variables}));
        assert_eq!(Vec::from_iter(safe.withheld), ["in_url", "linked", "odd"]);
    }
}
