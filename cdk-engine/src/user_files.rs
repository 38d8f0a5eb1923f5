//! Files of the user that all projects share: the engine's settings, and our cache.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use crate::Engine;

/// Where providers and their schemas are cached: the `named` folder, which is the value of
/// `CDKTF_CACHE_DIR`, or else `cdktf-rs` in the user's cache folder.
pub fn cache_folder(named: Option<OsString>) -> Option<PathBuf> {
    match named.filter(|folder| !folder.is_empty()) {
        Some(named) => std::path::absolute(named).ok(),
        None => Some(dirs::cache_dir()?.join("cdktf-rs")),
    }
}

impl Engine {
    /// The text of every file from which either engine may take its settings, such as
    /// `~/.terraformrc`. They hold credentials.
    pub fn settings_texts(&self) -> Vec<String> {
        let text = |path| Some(String::from_utf8_lossy(&fs::read(path).ok()?).into_owned());
        self.settings_files().into_iter().filter_map(text).collect()
    }

    fn settings_files(&self) -> Vec<PathBuf> {
        let var = |name| self.var(name).map(PathBuf::from);
        // A file that is named replaces all the others.
        if let Some(named) = var("TF_CLI_CONFIG_FILE").or(var("TERRAFORM_CONFIG")) {
            return vec![named];
        }
        let home = var("HOME").or_else(dirs::home_dir).unwrap_or_default();
        let config = var("XDG_CONFIG_HOME").or_else(dirs::config_dir).unwrap_or_default();
        let mut paths = vec![
            home.join(".terraformrc"),
            home.join(".tofurc"),
            config.join("terraform.rc"),
            config.join("tofu.rc"),
        ];
        for folder in
            [home.join(".terraform.d"), config.join("terraform.d"), config.join("opentofu")]
        {
            let entries = fs::read_dir(folder).into_iter().flatten().flatten();
            let endings = ["tofurc", ".tfrc", ".tfrc.json"];
            paths.extend(entries.map(|entry| entry.path()).filter(|path| {
                endings.iter().any(|ending| path.to_string_lossy().ends_with(ending))
            }));
        }
        paths.sort();
        paths
    }
}
