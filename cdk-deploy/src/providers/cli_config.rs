//! The engine's own settings, such as `~/.terraformrc`.

use cdk_engine::Engine;

/// The text of every file from which either engine may take its settings. It holds credentials.
///
/// The files are in an older HCL, and are only searched: a setting that seems to be there makes us
/// leave more to the engine, which is always safe.
pub struct CliConfig(String);

impl CliConfig {
    pub fn read(engine: &Engine) -> Self {
        Self(engine.settings_texts().join("\n"))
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
