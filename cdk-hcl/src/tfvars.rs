//! Files that give variables their values.

use std::path::{Path, PathBuf};

use cdk_project::{Result, files};
use serde_json::Value;

/// The largest file that is read.
const LIMIT_MIB: u64 = 64;

pub use cdk_project::stack_folder::is_variable_file;

/// The files in `folder` that the engine loads unasked, in rising order of precedence.
pub fn automatic_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for (name, path) in crate::file::list(folder, "read")? {
        if cdk_project::stack_folder::is_automatic_variable_file(&name) && path.is_file() {
            found.push((name.contains(".auto.tfvars"), path));
        }
    }
    found.sort();
    Ok(found.into_iter().map(|(_, path)| path).collect())
}

/// The values in the file at `path`, as an object. No error quotes the file.
pub fn read(path: &Path) -> Result<Value> {
    crate::to_json::data(path, &files::read_text(path, LIMIT_MIB)?)
}

#[cfg(test)]
mod tests {
    #[test]
    fn automatic_files_come_in_the_engines_order() {
        let folder = tempfile::tempdir().unwrap();
        let names =
            ["terraform.tfvars", "terraform.tfvars.json", "a.auto.tfvars.json", "b.auto.tfvars"];
        for name in names.iter().chain(&["prod.tfvars"]) {
            std::fs::write(folder.path().join(name), "").unwrap();
        }
        let expected = names.map(|name| folder.path().join(name));
        assert_eq!(super::automatic_files(folder.path()).unwrap(), expected);
    }
}
