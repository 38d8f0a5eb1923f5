//! The engine's own settings, such as `~/.terraformrc`.

use std::fs;
use std::path::PathBuf;

use cdk_engine::Engine;

/// The text of every file from which either engine may take its settings. It holds credentials.
///
/// The files are in an older HCL, and are only searched: a setting that seems to be there makes us
/// leave more to the engine, which is always safe.
pub struct CliConfig(String);

impl CliConfig {
    pub fn read(engine: &Engine) -> Self {
        let var = |name| engine.var(name).map(PathBuf::from);
        let mut paths = Vec::from_iter(var("TF_CLI_CONFIG_FILE").or(var("TERRAFORM_CONFIG")));
        // A file that is named replaces all the others.
        if paths.is_empty() {
            let home = var("HOME").or_else(dirs::home_dir).unwrap_or_default();
            paths.extend([".terraformrc", ".tofurc"].map(|name| home.join(name)));
            let xdg = var("XDG_CONFIG_HOME").map(|folder| folder.join("opentofu"));
            for folder in xdg.into_iter().chain([home.join(".terraform.d")]) {
                let entries = fs::read_dir(folder).into_iter().flatten().flatten();
                let endings = ["tofurc", ".tfrc", ".tfrc.json"];
                paths.extend(entries.map(|entry| entry.path()).filter(|path| {
                    endings.iter().any(|ending| path.to_string_lossy().ends_with(ending))
                }));
            }
            paths.sort();
        }
        let text = |path| String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
        Self(paths.iter().map(text).collect::<Vec<_>>().join("\n"))
    }

    /// Whether a line that is no comment names `setting`.
    pub fn mentions(&self, setting: &str) -> bool {
        self.lines().any(|line| line.contains(setting))
    }

    /// Whether the user has turned on the engine's own cache of providers.
    pub fn has_plugin_cache(&self, engine: &Engine) -> bool {
        engine.var("TF_PLUGIN_CACHE_DIR").is_some() || self.mentions("plugin_cache_dir")
    }

    /// The lines that may say where providers come from.
    pub fn provider_sources(&self) -> String {
        let words = ["mirror", "direct", "path", "url", "include", "exclude", "template"];
        self.lines().filter(|line| words.iter().any(|word| line.contains(word))).collect()
    }

    fn lines(&self) -> impl Iterator<Item = &str> {
        let is_comment = |line: &str| line.starts_with('#') || line.starts_with("//");
        self.0.lines().map(str::trim).filter(move |line| !is_comment(line))
    }
}
