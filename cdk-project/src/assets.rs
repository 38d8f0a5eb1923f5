//! Which assets a run of the app is to make.
//!
//! A command such as `output` needs no asset, and `deploy web` only those of `web`. The app then
//! builds no other, and goes on if the source of another is missing.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use serde_derive::{Deserialize, Serialize};

use crate::{Error, Result, env as names, ordered};

/// The assets that the caller of the app needs. It is the JSON in [`names::ASSETS`].
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[cfg_attr(feature = "tools", derive(serde_derive::Serialize))]
pub struct Needs {
    /// The stacks whose assets must be there. `None` is all of them.
    pub stacks: Option<Vec<String>>,
    /// Whether that includes the assets which have to be built.
    pub builds: bool,
}

impl Default for Needs {
    fn default() -> Self {
        Self { stacks: None, builds: true }
    }
}

impl Needs {
    /// What the environment asks for, which by default is everything.
    pub fn from_environment() -> Result<Self> {
        let Some(json) = env::var_os(names::ASSETS).filter(|json| !json.is_empty()) else {
            return Ok(Self::default());
        };
        serde_json::from_str(&json.to_string_lossy())
            .map_err(|cause| Error::fixable(names::ASSETS.as_ref(), cause, "unset this variable"))
    }

    /// Whether the assets of `stack` must be there.
    pub fn covers(&self, stack: &str) -> bool {
        self.stacks.as_ref().is_none_or(|stacks| stacks.iter().any(|name| name == stack))
    }
}

/// An asset that a stack refers to, and that the last synthesis did not make. The stack's folder
/// has the copy from an earlier synthesis, or none.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "tools", derive(serde_derive::Deserialize))]
#[serde(rename_all = "camelCase")]
pub struct Skipped {
    /// The asset's place in the construct tree.
    pub construct_path: String,
    /// Its path in the configuration.
    pub path: String,
}

/// Adds `inputs` to the file that [`names::INPUTS_FILE`] names, if it names one.
pub fn report_inputs(inputs: &[PathBuf]) -> io::Result<()> {
    let Some(file) = env::var_os(names::INPUTS_FILE).filter(|file| !file.is_empty()) else {
        return Ok(());
    };
    let mut all = reported_inputs(file.as_ref());
    all.extend_from_slice(inputs);
    ordered::sort_unique(&mut all);
    fs::write(file, serde_json::to_vec(&all)?)
}

/// The files and folders that the app has named in `file` as the sources of what it builds.
pub fn reported_inputs(file: &Path) -> Vec<PathBuf> {
    crate::files::read_json(file, 16).unwrap_or_default()
}
