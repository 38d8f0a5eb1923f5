//! Which providers the engine's own configuration replaces with development builds.
//!
//! The file is read here because asking the engine would start it on every `get`. It is HCL 1,
//! whose quoted argument names no HCL 2 parser takes.

use std::path::PathBuf;
use std::sync::LazyLock;

use cdk_engine::Engine;
use regex::Regex;

/// The folder that has the build of `source`, if that is under `dev_overrides` for `engine`.
pub fn folder(engine: &Engine, source: &str) -> Option<PathBuf> {
    engine
        .settings_texts()
        .into_iter()
        .flat_map(|text| overridden(&text))
        .find(|(address, _)| cdk_project::providers::is_same_source(address, source))
        .map(|(_, folder)| folder.into())
}

/// Each address with its folder.
fn overridden(config: &str) -> Vec<(String, String)> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?s:/\*.*?\*/)|(?:#|//).*|"(?:[^"\\]|\\.)*"|dev_overrides|\}"#)
            .expect("the pattern is valid")
    });
    let tokens = TOKEN
        .find_iter(config)
        .map(|token| token.as_str())
        .filter(|token| !token.starts_with(['#', '/']));
    let block = tokens.skip_while(|token| token.trim_matches('"') != "dev_overrides").skip(1);
    let strings = block.take_while(|token| *token != "}");
    let strings = Vec::from_iter(strings.map(|token| {
        serde_json::from_str(token).unwrap_or_else(|_| token.trim_matches('"').to_owned())
    }));
    strings.chunks_exact(2).map(|entry| (entry[0].to_lowercase(), entry[1].clone())).collect()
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
        let expected = [("acme/one", "/a//b#}"), ("example.com/acme/two", r"C:\d")];
        assert_eq!(
            super::overridden(config),
            expected.map(|(key, path)| (key.into(), path.into()))
        );
    }
}
