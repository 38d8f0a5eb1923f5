//! What a source folder holds besides its configuration: modules, files, variable values and state.

pub mod backend;
pub mod copies;
pub mod gitignore;
pub mod state;

use std::collections::{BTreeMap, btree_map};
use std::path::{Path, PathBuf};

use cdk_hcl::syntax::Block;
use cdk_hcl::{Dialect, File, Item, ItemKind, Module};
use cdk_project::files;
use cdk_project::module_source::is_relative_path;
use cdk_project::stack_folder::{DATA_DIR, SELECTED_WORKSPACE_FILE};
use path_clean::PathClean;

use crate::Result;

const STATE_LIMIT_MIB: u64 = 1024;

/// A module that the root calls from a folder, directly or not.
pub struct Child {
    pub folder: PathBuf,
    pub module: Module,
}

/// Where `init` keeps what it knows of `folder`.
fn data_folder(folder: &Path) -> PathBuf {
    let named = std::env::var_os("TF_DATA_DIR").filter(|name| !name.is_empty());
    folder.join(named.unwrap_or_else(|| DATA_DIR.into()))
}

/// The file that names the selected workspace.
fn workspace_file(folder: &Path) -> PathBuf {
    data_folder(folder).join(SELECTED_WORKSPACE_FILE)
}

/// The source of a module call, if it is a folder.
pub fn local_source(call: &Block) -> Option<String> {
    let source = call.attribute("source")?.as_text()?.replace('\\', "/");
    is_relative_path(&source).then_some(source)
}

/// The modules in folders that `root` calls, at any depth.
pub fn children(
    folder: &Path,
    files: &[File],
    root: &Module,
    dialect: Dialect,
) -> Result<Vec<Child>> {
    let called = |folder: &Path, files: &[File], module: &Module| {
        let source = |call: &Item| {
            let path = folder.join(local_source(call)?).clean();
            let missing = |_| {
                call.at.fault(format!("there is no module in {}", path.display())).locate(files)
            };
            Some(path.canonicalize().map_err(missing).map(|real| (real, path.clone())))
        };
        module.of_kind(ItemKind::Module).filter_map(source).collect::<cdk_hcl::Result<Vec<_>>>()
    };
    let (mut pending, mut found) = (called(folder, files, root)?, BTreeMap::new());
    while let Some((real, folder)) = pending.pop() {
        if let btree_map::Entry::Vacant(slot) = found.entry(real) {
            let files = cdk_hcl::read_folder(&folder, dialect)?;
            let module = Module::parse(&files)?;
            pending.extend(called(&folder, &files, &module)?);
            slot.insert(Child { folder, module });
        }
    }
    Ok(found.into_values().collect())
}

/// A remote module that `init` has installed.
pub struct InstalledModule {
    /// Where its files are.
    pub folder: PathBuf,
    /// Its version, if it is from a registry.
    pub version: Option<String>,
    /// Its commit, if it is from Git.
    pub commit: Option<String>,
}

/// The module that `init` installed in `folder` for the call `name` of `source`.
pub fn installed_module(folder: &Path, name: &str, source: &str) -> Option<InstalledModule> {
    let modules = data_folder(folder).join("modules");
    let record: serde_json::Value = files::read_json(&modules.join("modules.json"), 16).ok()?;
    let module = record["Modules"].as_array()?.iter().find(|module| module["Key"] == name)?;
    Some(InstalledModule {
        folder: Some(folder.join(module["Dir"].as_str()?)).filter(|home| home.is_dir())?,
        version: module["Version"].as_str().map(Into::into),
        commit: cdk_gen::cloned_commit(source, &modules.join(name)).ok()?,
    })
}
