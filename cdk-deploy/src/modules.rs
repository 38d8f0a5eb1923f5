//! The configuration that the engine reads in a folder: its own, and that of its modules.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use cdk_hcl::{File, Module};
use cdk_project::files;
use cdk_project::json::entries;
use cdk_project::stack_folder::is_configuration_file;
use serde_json::Value;

/// The folders of the modules that `init` has found, at any depth.
pub fn folders(folder: &Path, data_dir: &Path) -> BTreeSet<PathBuf> {
    let list: Value =
        files::read_json(&data_dir.join("modules/modules.json"), 16).unwrap_or_default();
    let modules = list["Modules"].as_array().into_iter().flatten();
    let called = modules.filter(|module| module["Key"] != "");
    called.filter_map(|module| Some(folder.join(module["Dir"].as_str()?))).collect()
}

/// The files in `folder` that either engine may read as configuration or as tests. The engine
/// reports one that cannot be read.
pub fn files_in(folder: &Path) -> Vec<File> {
    let read = |entry: fs::DirEntry| {
        let (name, path) = (entry.file_name().into_string().ok()?, entry.path());
        let is_read = is_configuration_file(&name) || name.contains("test.");
        let text = is_read.then(|| files::read_text(&path, 1024).ok())??;
        Some(File { path, text })
    };
    let mut found =
        Vec::from_iter(fs::read_dir(folder).into_iter().flatten().flatten().filter_map(read));
    found.sort_by(|one, other| one.path.cmp(&other.path));
    found
}

/// The configuration of the local module that `call` in `folder` names, and of those that it calls
/// in turn. `call` is from a plan's `module_calls`. The text is the same with any line ends.
pub fn local_text(folder: &Path, call: &Value) -> String {
    let is_local = |source: &&str| source.starts_with('.') || Path::new(source).is_absolute();
    let Some(source) = call["source"].as_str().filter(is_local) else { return String::new() };
    let folder = folder.join(source);
    let own = files_in(&folder).into_iter().map(|file| file.text.replace("\r\n", "\n"));
    let calls = entries(&call["module"]["module_calls"]);
    own.chain(calls.map(|(_, call)| local_text(&folder, call))).collect()
}

/// Text that changes when a local module, or a file beside `config_file`, asks for another version
/// of a provider. Other modules change only through `init`.
pub fn provider_requirements(config_file: &Path, data_dir: &Path) -> Vec<String> {
    let folder = config_file.parent().unwrap_or(config_file);
    let local = folders(folder, data_dir).into_iter().filter(|it| !it.starts_with(data_dir));
    let files = local.chain([folder.to_owned()]).flat_map(|folder| files_in(&folder));
    let describe = |file: File| {
        let files = [file];
        let requirements = Module::parse(&files).ok().and_then(|it| it.requirements().ok());
        let requests = requirements.and_then(|requirements| {
            let request = |(name, it): (&String, &cdk_hcl::Requirement)| it.request(name).ok();
            requirements.iter().map(request).collect::<Option<Vec<_>>>()
        });
        // Of a file that cannot be understood alone, every change counts.
        requests.map_or_else(|| files[0].text.clone(), |requests| format!("{requests:?}"))
    };
    files
        .filter(|file| file.path != config_file && file.text.contains("provider"))
        .map(describe)
        .collect()
}
