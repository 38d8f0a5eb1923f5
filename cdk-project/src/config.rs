//! The content of `cdktf.json`.

use serde::Deserialize;

/// The content of `cdktf.json`.
#[derive(Debug, Clone, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Config {
    /// The shell command that synthesizes.
    pub app: String,
    /// Where synthesis writes.
    pub output: String,
    /// Where generated crates go.
    pub code_maker_output: String,
    /// Any JSON, handed to the app.
    pub context: serde_json::Map<String, serde_json::Value>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            app: "cargo run".into(),
            output: "cdktf.out".into(),
            code_maker_output: "bindings".into(),
            context: serde_json::Map::new(),
        }
    }
}
