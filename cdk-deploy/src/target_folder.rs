//! Keeps a project's build apart from those of other checkouts.
//!
//! Where two workspaces share a target folder, Cargo mixes up their packages if the names and
//! relative paths are equal, and runs the wrong program.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use cdk_project::Project;
use cdk_project::env::TRUST_TARGET_DIR;
use serde::Deserialize;

/// The folders that `cargo metadata` reports.
#[derive(Deserialize)]
struct CargoFolders {
    workspace_root: PathBuf,
    /// Holds the finished programs.
    target_directory: PathBuf,
    /// Holds everything else. It is the target folder, unless it is set.
    build_directory: PathBuf,
}

/// If Cargo would build `project` outside its workspace, makes `app` use a folder of the
/// workspace's own in there.
pub(crate) fn isolate(app: &mut Command, project: &Project) {
    let is_trusted = env::var_os(TRUST_TARGET_DIR).is_some_and(|value| !value.is_empty());
    if is_trusted {
        return;
    }
    let Some(folders) = cargo_folders(&project.root) else { return };
    let workspace = &folders.workspace_root;
    let name = format!("{:x}", md5::compute(workspace.as_os_str().as_encoded_bytes()));
    let mut redirect = |variable: &str, shared: &Path| {
        // `..` in a setting is still in the path here.
        if !cdk_project::files::real_path(shared).starts_with(workspace) {
            app.env(variable, shared.join("cdktf").join(&name[..16]));
            app.env(TRUST_TARGET_DIR, "true");
        }
    };
    redirect("CARGO_BUILD_BUILD_DIR", &folders.build_directory);
    // Any other command may look for the finished program where it usually is.
    if project.config.app.starts_with("cargo run") {
        redirect("CARGO_TARGET_DIR", &folders.target_directory);
    }
}

/// The folders, unless nothing moves them or Cargo knows no package in `root`. Asking Cargo would
/// add a tenth to the time after an edit, so the usual cases are settled without it.
fn cargo_folders(root: &Path) -> Option<CargoFolders> {
    let rare_variables = ["CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"];
    if !rare_variables.iter().any(|name| env::var_os(name).is_some()) && !config_may_move(root) {
        let target = root.join(env::var_os("CARGO_TARGET_DIR")?);
        let manifest = fs::read_to_string(root.join("Cargo.toml")).unwrap_or_default();
        if manifest.lines().any(|line| line == "[workspace]") {
            return Some(CargoFolders {
                workspace_root: root.into(),
                target_directory: target.clone(),
                build_directory: target,
            });
        }
    }
    let mut cargo = Command::new("cargo");
    cargo.args(["metadata", "--no-deps", "--format-version=1"]).current_dir(root);
    serde_json::from_slice(&cargo.stdin(Stdio::null()).output().ok()?.stdout).ok()
}

/// Whether one of Cargo's configuration files for `root` may set either folder.
fn config_may_move(root: &Path) -> bool {
    let home = env::var_os("CARGO_HOME").map(PathBuf::from);
    let home = home.or_else(|| Some(env::home_dir()?.join(".cargo")));
    let folders = root.ancestors().map(|folder| folder.join(".cargo")).chain(home);
    let files = folders.flat_map(|folder| ["config.toml", "config"].map(|name| folder.join(name)));
    let mut texts = files.filter_map(|file| fs::read_to_string(file).ok());
    texts.any(|text| ["target-dir", "build-dir", "include"].iter().any(|key| text.contains(key)))
}
