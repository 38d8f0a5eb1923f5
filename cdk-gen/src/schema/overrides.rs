//! Which providers the engine's own configuration replaces with development builds.
//!
//! The file is read here because asking the engine would start it on every `get`. It is HCL 1,
//! whose quoted argument names no HCL 2 parser takes.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use cdk_engine::Engine;
use regex::Regex;

use super::without_default_host;

/// Whether `source` is under `dev_overrides` for `engine`.
pub fn is_overridden(engine: &Engine, source: &str) -> bool {
    let texts = config_files(engine).into_iter().filter_map(|path| fs::read_to_string(path).ok());
    texts
        .flat_map(|text| overridden(&text))
        .any(|address| without_default_host(&address) == without_default_host(source))
}

fn config_files(engine: &Engine) -> Vec<PathBuf> {
    let command = engine.command(".".as_ref());
    let variable = |name: &str| -> Option<OsString> {
        let given = command
            .get_envs()
            .find(|(key, _)| *key == name)
            .and_then(|(_, value)| value.map(Into::into));
        given.or_else(|| std::env::var_os(name)).filter(|value| !value.is_empty())
    };
    if let Some(path) = variable("TF_CLI_CONFIG_FILE").or_else(|| variable("TERRAFORM_CONFIG")) {
        return vec![path.into()];
    }
    let (home, roaming) =
        (dirs::home_dir().unwrap_or_default(), dirs::config_dir().unwrap_or_default());
    let of_tofu = [home.join(".tofurc"), roaming.join("tofu.rc"), roaming.join("opentofu/tofurc")];
    let of_both = [home.join(".terraformrc"), roaming.join("terraform.rc")];
    let main = of_tofu
        .into_iter()
        .filter(|_| engine.name().contains("tofu"))
        .chain(of_both)
        .find(|path| path.exists());
    let folders = [home.join(".terraform.d"), roaming.join("terraform.d")];
    let others =
        folders.into_iter().flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
    others
        .filter(|path| path.extension().is_some_and(|extension| extension == "tfrc"))
        .chain(main)
        .collect()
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
