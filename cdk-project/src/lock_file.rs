//! `cdktf.lock`: what the requests in `cdktf.json` resolved to.

use std::collections::BTreeMap;
use std::path::Path;

use serde_derive::Deserialize;

use crate::{Error, ModuleRequest, ProviderRequest, Result, files};

/// The content of `cdktf.lock`, which is committed so that everyone generates the same bindings.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "tools", derive(serde_derive::Serialize))]
// A damaged key must not pass for a missing one, which would choose the version anew.
#[serde(default, deny_unknown_fields)]
pub struct LockFile {
    /// Every provider that bindings were generated for, by name.
    pub providers: BTreeMap<String, LockedProvider>,
    /// Every module that bindings were generated for, by name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub modules: BTreeMap<String, LockedModule>,
    /// The path of every file of JSON Schemas that bindings were generated for, by name.
    #[serde(rename = "jsonSchemas", skip_serializing_if = "BTreeMap::is_empty")]
    pub json_schemas: BTreeMap<String, String>,
}

/// One provider's entry in the [`LockFile`].
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[cfg_attr(feature = "tools", derive(serde_derive::Serialize))]
#[serde(deny_unknown_fields)]
pub struct LockedProvider {
    /// The source address that was asked for.
    pub source: String,
    /// The version constraint that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub constraint: Option<String>,
    /// The version that was chosen. A saved schema or a development build has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
}

/// One module's entry in the [`LockFile`].
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[cfg_attr(feature = "tools", derive(serde_derive::Serialize))]
#[serde(deny_unknown_fields)]
pub struct LockedModule {
    /// The source that was asked for.
    pub source: String,
    /// The version constraint that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub constraint: Option<String>,
    /// The version that was chosen, for a module from a registry.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// The commit that was checked out, for a module from Git.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
}

impl LockedModule {
    /// The entry for `request` before anything is chosen.
    pub fn unresolved(request: &ModuleRequest) -> Self {
        Self {
            source: request.source.clone(),
            constraint: request.version.clone(),
            version: None,
            commit: None,
        }
    }
}

impl LockFile {
    /// The file's name, in the project folder.
    pub const FILE_NAME: &str = "cdktf.lock";

    /// Reads the lock file of the project in `root`. A missing one is empty.
    pub fn read(root: &Path) -> Result<Self> {
        let path = root.join(Self::FILE_NAME);
        if !path.exists() {
            return Ok(Self::default());
        }
        let fix = "restore it, or delete it and run `cargo cdktf get`, which chooses the \
                   newest allowed versions";
        let text = files::read_text(&path, 16)?;
        serde_json::from_str(&text).map_err(|cause| Error::fixable(&path, cause, fix))
    }

    /// The text of the file.
    #[cfg(feature = "tools")]
    pub fn to_text(&self) -> String {
        format!("{:#}\n", serde_json::json!(self))
    }

    /// The names of all entries.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.providers.keys().chain(self.modules.keys()).chain(self.json_schemas.keys())
    }

    /// The entry for `request`, unless its source or constraint has changed since.
    pub fn module_for(&self, request: &ModuleRequest) -> Option<&LockedModule> {
        let locked = self.modules.get(&request.name)?;
        (locked.source == request.source && locked.constraint == request.version).then_some(locked)
    }

    /// The version that was chosen for `request`, unless its source or constraint has changed
    /// since.
    pub fn version_for(&self, request: &ProviderRequest) -> Option<&str> {
        let locked = self.providers.get(&request.name)?;
        locked
            .version
            .as_deref()
            .filter(|_| locked.source == request.source && locked.constraint == request.version)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_key_does_not_unlock_a_version() {
        let root = tempfile::tempdir().unwrap();
        for text in [
            r#"{"Providers": {}}"#,
            r#"{"providers": {"a": {"source": "a/a", "verson": "1.0.0"}}}"#,
        ] {
            std::fs::write(root.path().join(LockFile::FILE_NAME), text).unwrap();
            let message = LockFile::read(root.path()).unwrap_err().to_string();
            assert!(
                message.contains("unknown field") && message.contains("fix: restore it"),
                "{message}"
            );
        }
    }
}
