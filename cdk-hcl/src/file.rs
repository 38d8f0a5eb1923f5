//! Which files of a folder make up a module.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use cdk_project::stack_folder::is_configuration_file;
use cdk_project::{Error, Result, files};

/// The largest configuration file that is read.
const LIMIT_MIB: u64 = 16;

/// A configuration file.
#[derive(Debug, Clone)]
pub struct File {
    /// Its path. A name that ends in `.json` chooses the JSON syntax.
    pub path: PathBuf,
    /// Its content.
    pub text: String,
}

/// The engine that a module is read for. Only OpenTofu reads `.tofu` files.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Dialect {
    /// A `.tofu` file with no `.tf` file of the same name is an error, so that nothing is lost.
    Terraform,
    /// A `.tofu` file replaces the `.tf` file of the same name.
    OpenTofu,
    /// Either engine. A `.tofu` file is read unless there is a `.tf` file of the same name.
    Either,
}

/// The parts of a configuration file's name.
#[derive(Clone, Copy, PartialEq)]
struct Name<'a> {
    stem: &'a str,
    is_tofu: bool,
    is_json: bool,
}

impl<'a> Name<'a> {
    fn parse(name: &'a str) -> Option<Self> {
        let native = name.strip_suffix(".json");
        let (stem, ending @ ("tf" | "tofu")) = native.unwrap_or(name).rsplit_once('.')? else {
            return None;
        };
        Some(Self { stem, is_tofu: ending == "tofu", is_json: native.is_some() })
    }

    /// The name of the same file for the other engine.
    fn twin(self) -> String {
        let ending = if self.is_tofu { "tf" } else { "tofu" };
        format!("{}.{ending}{}", self.stem, if self.is_json { ".json" } else { "" })
    }
}

impl File {
    /// Its name without `.tf` or the like.
    pub fn stem(&self) -> String {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        Name::parse(&name).map_or(&*name, |name| name.stem).into()
    }

    /// Whether Terraform merges it into the other files.
    pub(crate) fn is_override(&self) -> bool {
        let stem = self.stem();
        stem == "override" || stem.ends_with("_override")
    }
}

impl AsRef<Path> for File {
    fn as_ref(&self) -> &Path {
        &self.path
    }
}

pub(crate) fn is_json(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "json")
}

/// The names and paths of the files in `folder`, in order.
pub(crate) fn list(folder: &Path, action: &'static str) -> Result<BTreeMap<String, PathBuf>> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
    let entries = entries.map_err(Error::io(action, folder))?.into_iter();
    let named = entries.map(|entry| (entry.file_name().to_string_lossy().into(), entry.path()));
    Ok(named.filter(|(_, path)| !path.is_dir()).collect())
}

/// The configuration files that the engine reads in `folder`. It is an error if there is none.
pub fn read_folder(folder: &Path, dialect: Dialect) -> Result<Vec<File>> {
    let (listing, mut found) = (list(folder, "read the module in")?, Vec::new());
    for (name, path) in listing.iter().filter(|(name, _)| is_configuration_file(name)) {
        let Some(name) = Name::parse(name) else { continue };
        if listing.contains_key(&name.twin()) {
            if name.is_tofu != (dialect == Dialect::OpenTofu) {
                continue;
            }
        } else if name.is_tofu && dialect == Dialect::Terraform {
            let fix = "set TERRAFORM_BINARY_NAME=tofu, or move the file away";
            return Err(Error::fixable(path, "only OpenTofu reads this file", fix));
        }
        found.push(File { path: path.clone(), text: files::read_text(path, LIMIT_MIB)? });
    }
    if found.is_empty() {
        let fix = "name the module's own folder; in a repository or a package, put it after `//`";
        return Err(Error::fixable(folder, "this folder has no `.tf` or `.tf.json` file", fix));
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_dialect_reads_its_own_twin() {
        let folder = tempfile::tempdir().unwrap();
        let write = |name: &str| fs::write(folder.path().join(name), "").unwrap();
        let read = |dialect| {
            let name = |file: File| file.path.file_name().unwrap().display().to_string();
            let files = read_folder(folder.path(), dialect).map_err(|error| error.to_string())?;
            Ok::<_, String>(Vec::from_iter(files.into_iter().map(name)).join(" "))
        };
        ["a.tf", "a.tofu", "a.tf.json", ".hidden.tf", "b.tf~", "c.tfvars"]
            .into_iter()
            .for_each(write);
        assert_eq!(read(Dialect::Terraform).unwrap(), "a.tf a.tf.json");
        assert_eq!(read(Dialect::OpenTofu).unwrap(), "a.tf.json a.tofu");
        write("d.tofu.json");
        assert_eq!(read(Dialect::Either).unwrap(), "a.tf a.tf.json d.tofu.json");
        assert!(read(Dialect::Terraform).unwrap_err().contains("only OpenTofu reads"));
    }
}
