//! Which providers the engine's own configuration replaces with development builds.
//!
//! The file is read here because asking the engine would start it on every `get`. It is HCL 1,
//! whose quoted argument names no HCL 2 parser takes.

use std::sync::LazyLock;

use cdk_engine::Engine;
use regex::Regex;

/// Whether `source` is under `dev_overrides` for `engine`.
pub fn is_overridden(engine: &Engine, source: &str) -> bool {
    engine
        .settings_texts()
        .into_iter()
        .flat_map(|text| overridden(&text))
        .any(|address| cdk_project::providers::is_same_source(&address, source))
}

fn overridden(config: &str) -> Vec<String> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?s:/\*.*?\*/)|(?:#|//).*|"(?:[^"\\]|\\.)*"|dev_overrides|\}"#)
            .expect("the pattern is valid")
    });
    let tokens = TOKEN
        .find_iter(config)
        .map(|token| token.as_str())
        .filter(|token| !token.starts_with(['#', '/']));
    let block = tokens.skip_while(|token| token.trim_matches('"') != "dev_overrides").skip(1);
    block
        .take_while(|token| *token != "}")
        .step_by(2)
        .map(|key| key.trim_matches('"').to_lowercase())
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_live_entries_count() {
        let config = r#"
            # dev_overrides { "a/commented" = "/x" }
            provider_installation {
              dev_overrides {
                "Acme/One" = "/a//b#}"
                // "acme/off" = "/b"
                /* "acme/gone" = "/c" */ "example.com/acme/two" = "C:\\d"
              }
              filesystem_mirror { path = "/mirror" }
            }"#;
        assert_eq!(super::overridden(config), ["acme/one", "example.com/acme/two"]);
    }
}
