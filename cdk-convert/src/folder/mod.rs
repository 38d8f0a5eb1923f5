//! What a source folder holds besides its configuration: modules, files, variable values and state.

pub mod carried;
pub mod state;

use std::collections::{BTreeMap, btree_map};
use std::fs;
use std::path::{Path, PathBuf};

use cdk_project::{Error, files};
use path_clean::PathClean;

use crate::Result;
use crate::config::Config;
use crate::syntax::{self, Block, Comments, Entry, File};

/// The largest file that is read as text.
const LIMIT_MIB: u64 = 16;
const STATE_LIMIT_MIB: u64 = 1024;

const LOCK_FILE: &str = ".terraform.lock.hcl";
const WORKSPACE_FILE: &str = ".terraform/environment";

/// A module that the root calls from a folder, directly or not.
pub struct Child {
    pub folder: PathBuf,
    pub config: Config,
}

/// The names and paths of what is in `folder`, in order.
fn listing(folder: &Path) -> Result<BTreeMap<String, PathBuf>> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
    let entries = entries.map_err(Error::io("read", folder))?.into_iter();
    Ok(entries
        .map(|entry| (entry.file_name().to_string_lossy().into_owned(), entry.path()))
        .collect())
}

/// The name without its ending, and the language that the ending names, if it is a configuration
/// file's.
pub fn language(name: &str) -> Option<(&str, &str)> {
    name.strip_suffix(".json")
        .unwrap_or(name)
        .rsplit_once('.')
        .filter(|(_, ending)| ["tf", "tofu"].contains(ending))
}

/// The configuration files that the engine reads in `folder`.
pub fn configuration_files(folder: &Path, opentofu: bool) -> Result<Vec<File>> {
    let (listing, mut found) = (listing(folder)?, Vec::new());
    for (name, path) in
        listing.iter().filter(|(name, path)| !name.starts_with('.') && !path.is_dir())
    {
        let Some((stem, ending)) = language(name) else { continue };
        let twin = format!(
            "{stem}.{}{}",
            if ending == "tf" { "tofu" } else { "tf" },
            &name[stem.len() + 1 + ending.len()..]
        );
        match (ending == "tofu", opentofu, listing.contains_key(&twin)) {
            (false, true, true) | (true, false, true) => {}
            (true, false, false) => {
                let cause = "only OpenTofu reads this file\n  fix: set TERRAFORM_BINARY_NAME=tofu, or move the file away";
                return Err(Error::invalid(path, cause).into());
            }
            _ => found.push(File { path: path.clone(), text: files::read_text(path, LIMIT_MIB)? }),
        }
    }
    if found.is_empty() {
        return Err(Error::invalid(folder, "this folder has no `.tf` or `.tf.json` file").into());
    }
    Ok(found)
}

/// The source of a module call, if it is a folder.
pub fn local_source(call: &Block) -> Option<String> {
    let source = call.attribute("source")?.as_text()?.replace('\\', "/");
    (source.starts_with("./") || source.starts_with("../")).then_some(source)
}

/// The modules in folders that `root` calls, at any depth.
pub fn children(
    folder: &Path,
    files: &[File],
    root: &Config,
    opentofu: bool,
) -> Result<Vec<Child>> {
    let called = |folder: &Path, files: &[File], config: &Config| {
        let source = |call: &Block| {
            let path = folder.join(local_source(call)?).clean();
            let missing = |_| {
                call.at.fault(format!("there is no module in {}", path.display())).locate(files)
            };
            Some(path.canonicalize().map_err(missing).map(|real| (real, path.clone())))
        };
        config.of_kind("module").filter_map(source).collect::<Result<Vec<_>>>()
    };
    let (mut pending, mut found) = (called(folder, files, root)?, BTreeMap::new());
    while let Some((real, folder)) = pending.pop() {
        if let btree_map::Entry::Vacant(slot) = found.entry(real) {
            let files = configuration_files(&folder, opentofu)?;
            let config = Config::parse(&files).map_err(|fault| fault.locate(&files))?;
            pending.extend(called(&folder, &files, &config)?);
            slot.insert(Child { folder, config });
        }
    }
    Ok(found.into_values().collect())
}

/// The version of each provider in the folder's lock file, by its address.
pub fn locked_versions(folder: &Path) -> Result<BTreeMap<String, String>> {
    let path = folder.join(LOCK_FILE);
    let text = if path.exists() { files::read_text(&path, LIMIT_MIB)? } else { String::new() };
    let file = [File { path, text }];
    let version = |entry: Entry| match entry {
        Entry::Block(block) => {
            Some((block.labels.first()?.clone(), block.attribute("version")?.as_text()?.into()))
        }
        Entry::Attribute(_) => None,
    };
    let body = syntax::parse(&file[0], 0, &mut Comments::default())
        .map_err(|fault| fault.locate(&file))?;
    Ok(body.into_iter().filter_map(version).collect())
}

/// The folder and the version of the module that `init` installed for the call `name`.
pub fn installed_module(folder: &Path, name: &str) -> Option<(PathBuf, Option<String>)> {
    let record: serde_json::Value =
        files::read_json(&folder.join(".terraform/modules/modules.json"), LIMIT_MIB).ok()?;
    let module = record["Modules"].as_array()?.iter().find(|module| module["Key"] == name)?;
    let home = Some(folder.join(module["Dir"].as_str()?)).filter(|home| home.is_dir())?;
    Some((home, module["Version"].as_str().map(Into::into)))
}

/// `path` as seen from `base`, with forward slashes. Both are absolute.
pub fn way(base: &Path, path: &Path) -> String {
    pathdiff::diff_paths(path, base)
        .unwrap_or(path.into())
        .to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}
