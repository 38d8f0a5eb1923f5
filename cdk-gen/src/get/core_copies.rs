//! Explains a failed build in which a library does not have the app's `cdk-core`.
//!
//! The compiler then says only that a `Scope` is not a `Scope`, and Cargo names no remedy.

use std::path::Path;
use std::process::Command;

use cdk_project::Problem;
use cdk_project::files::real_path;
use toml_edit::Table;

use super::Get;
use super::cargo::{CargoManifest, read};

/// How `Cargo.lock` starts the source of a package from Git.
const FROM_GIT: &str = "git+";

impl Get {
    /// Why the project cannot be built, if that is because a library asks for another `cdk-core`.
    pub fn conflict_over_cdk_core(&self) -> Option<Problem> {
        let app = CargoManifest::open(&self.manifest).ok()?;
        let workspace = app.workspace_path();
        let own = app.cdk_core_from(workspace.parent()?).ok().map(|mut source| {
            source.remove("default-features");
            source.fmt();
            source
        })?;
        let patch = |table: &str| {
            format!("add `cdk-core = {own}` under `[patch.{table}]` in {}", workspace.display())
        };
        let release = "use a release of the library that is for this project's version of cdk-core";

        if let Some(library) = with_another_folder(&app) {
            let cause = format!("the library `{library}` has its own copy of cdk-core, by path");
            let version = env!("CARGO_PKG_VERSION");
            let fix = format!(
                "in the library write `cdk-core = \"{version}\"`, and {}",
                patch("crates-io")
            );
            return Some(Problem::new(cause, fix));
        }
        if let Some(library) = unresolved(&app.path) {
            let cause = format!("Cargo finds no cdk-core for the library `{library}`");
            return Some(Problem::new(
                cause,
                format!("{}\nif it is there, {release}", patch("crates-io")),
            ));
        }
        let (library, copy) = with_another_in_lock_file(&app)?;
        let text = |key| copy.get(key).and_then(|item| item.as_str()).unwrap_or_default();
        let cause =
            format!("the library `{library}` has its own copy of cdk-core {}", text("version"));
        let table = match text("source").strip_prefix(FROM_GIT) {
            Some(url) => format!("{:?}", url.split(['?', '#']).next().unwrap_or(url)),
            None => "crates-io".into(),
        };
        Some(Problem::new(cause, format!("{}\nif it is there, {release}", patch(&table))))
    }
}

/// A dependency by path that has `cdk-core` in another folder than the app does.
fn with_another_folder(app: &CargoManifest) -> Option<&str> {
    let own = app.cdk_core_folder().map(|folder| real_path(&folder));
    let differs = |folder: &Path| {
        let library = CargoManifest::open(&folder.join("Cargo.toml")).ok();
        let theirs = library.and_then(|library| library.cdk_core_folder());
        let is_bindings = super::Folder(folder.into()).is_generated();
        !is_bindings && theirs.is_some_and(|theirs| Some(real_path(&theirs)) != own)
    };
    app.local_dependencies().find(|(_, folder)| differs(folder)).map(|(name, _)| name)
}

/// The package whose requirement of `cdk-core` Cargo cannot meet.
fn unresolved(manifest: &Path) -> Option<String> {
    let mut cargo = Command::new("cargo");
    cargo.args(["tree", "--depth=0", "--color=never"]).current_dir(manifest.parent()?);
    let printed = String::from_utf8_lossy(&cargo.output().ok()?.stderr).into_owned();
    let error = printed.split_once("error: ")?.1;
    let package = error.split_once("required by package `")?.1.split(' ').next()?;
    error.lines().take(2).any(|line| line.contains("`cdk-core")).then(|| package.into())
}

/// A package that the lock file gives another `cdk-core` than the app, and the entry of that copy.
fn with_another_in_lock_file(app: &CargoManifest) -> Option<(String, Table)> {
    let (lock, _) = read(&app.workspace_path().with_file_name("Cargo.lock")).ok()?;
    let packages = lock.get("package")?.as_array_of_tables()?;
    let text = |package: &Table, key| {
        package.get(key).and_then(|it| it.as_str()).unwrap_or_default().to_owned()
    };
    // With two copies, a dependency is written `NAME VERSION`, with `(SOURCE)` if that is needed.
    let core_of = |package: &Table| {
        let mut names =
            package.get("dependencies")?.as_array()?.iter().filter_map(|it| it.as_str());
        names.find_map(|name| Some(name.strip_prefix("cdk-core ")?.to_owned()))
    };
    let own =
        core_of(packages.iter().find(|package| Some(&*text(package, "name")) == app.package())?)?;
    packages.iter().find_map(|library| {
        let theirs = core_of(library).filter(|theirs| *theirs != own)?;
        let (version, source) = theirs.split_once(" (").unwrap_or((&theirs, ""));
        let is_theirs = |copy: &&Table| {
            text(copy, "name") == "cdk-core"
                && text(copy, "version") == version
                && text(copy, "source").starts_with(source.trim_end_matches(')'))
        };
        Some((text(library, "name"), packages.iter().find(is_theirs)?.clone()))
    })
}
