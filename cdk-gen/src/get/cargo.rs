//! The user's `Cargo.toml`: where its `cdk-core` comes from, and its dependencies on generated
//! crates.
//!
//! The file is read directly, because `cargo metadata` fails until the generated crates exist.

use std::path::{Path, PathBuf};

use cdk_project::files;
use cdk_project::files::relative_path;
use path_clean::PathClean;
use toml_edit::{DocumentMut, InlineTable, Item, Table, TableLike};

use super::generated::Folder;
use crate::{Error, Result};

/// The keys of a dependency that say where it comes from.
const SOURCE_KEYS: [&str; 6] = ["git", "branch", "tag", "rev", "version", "registry"];

/// The table of settings for single packages in `cargo build`.
const PROFILES: [&str; 3] = ["profile", "dev", "package"];

pub struct CargoManifest {
    pub path: PathBuf,
    document: DocumentMut,
    uses_crlf: bool,
    edited: bool,
    /// The manifest that `workspace = true` refers to.
    workspace: Option<(PathBuf, DocumentMut)>,
}

/// A dependency, with `workspace = true` followed.
struct Dependency<'a> {
    key: &'a str,
    item: &'a Item,
    /// The manifest that `item` is in.
    manifest: &'a Path,
}

impl Dependency<'_> {
    fn text(&self, key: &str) -> Option<&str> {
        self.item.get(key).or((key == "version").then_some(self.item))?.as_str()
    }

    fn folder(&self) -> Option<PathBuf> {
        Some(self.manifest.with_file_name(self.text("path")?).clean())
    }
}

impl CargoManifest {
    pub fn open(path: &Path) -> Result<Self> {
        if !path.exists() {
            let fix = "run this in the folder of the Rust package that uses the bindings, or \
                       `cargo cdktf init` to make one";
            return Err(Error::request(format!("there is no {}", path.display()), fix));
        }
        let (document, uses_crlf) = read(path)?;
        let named = document.get("package").and_then(|package| package.get("workspace")?.as_str());
        let start = named.map_or_else(
            || path.to_owned(),
            |folder| path.with_file_name(folder).clean().join("Cargo.toml"),
        );
        let workspace = start.parent().and_then(workspace_around);
        Ok(Self { path: path.to_owned(), document, uses_crlf, edited: false, workspace })
    }

    /// The dependency through which a crate in `folder` gets the very `cdk-core` that this package
    /// uses.
    pub fn cdk_core_from(&self, folder: &Path) -> Result<InlineTable> {
        let Some(core) = self.cdk_core() else {
            let cause = format!(
                "{} does not depend on cdk-core, which generated crates need",
                self.path.display()
            );
            return Err(Error::request(cause, "add `cdk-core` to its `[dependencies]`"));
        };
        let mut table = InlineTable::new();
        match core.text("path").zip(core.folder()) {
            Some((written, _)) if Path::new(written).is_absolute() => {
                table.extend([("path", written)])
            }
            Some((_, target)) => table.extend([("path", relative_path(folder, &target))]),
            None => {
                table.extend(SOURCE_KEYS.into_iter().filter_map(|key| Some((key, core.text(key)?))))
            }
        }
        // Features are the user's choice.
        table.insert("default-features", false.into());
        Ok(table)
    }

    /// Makes sure of a dependency on the crate in `folder`, and returns the name that it has.
    pub fn depend_on(&mut self, package: &str, folder: &Path) -> Result<String> {
        if let Some(key) = self.key_of(folder) {
            return Ok(key);
        }
        // A dependency of this name that is not ours stays, such as the crate `time` beside the
        // provider.
        let is_taken = |key: &str| {
            let is_ours = |folder: PathBuf| !folder.exists() || Folder(folder).is_generated();
            let mut same_name =
                self.dependencies().filter(|found| found.key.replace('_', "-") == key);
            same_name.any(|found| !found.folder().is_some_and(is_ours))
        };
        let mut key = package.to_owned();
        while is_taken(&key) {
            key += "-bindings";
        }
        let path = relative_path(self.path.parent().unwrap_or(Path::new("")), folder);
        let table = self.table()?;
        if let Some(moved) = table
            .get_mut(&key)
            .and_then(|item| item.as_table_like_mut()?.get_mut("path")?.as_value_mut())
        {
            let decor = moved.decor().clone();
            *moved = path.into();
            *moved.decor_mut() = decor;
        } else {
            let mut entry =
                InlineTable::from_iter((key != package).then_some(("package", package)));
            entry.insert("path", path.into());
            table.insert(&key, toml_edit::value(entry));
        }
        self.edited = true;
        Ok(key)
    }

    /// Removes the dependency on the crate in `folder`, and the profile that Cargo would then warn
    /// of.
    pub fn stop_depending_on(&mut self, folder: &Path) -> Result<()> {
        let Some(key) = self.key_of(folder) else { return Ok(()) };
        self.edited |= self.table()?.remove(&key).is_some();
        self.forget_profile(&folder.file_name().unwrap_or_default().to_string_lossy());
        Ok(())
    }

    /// Undoes [`Self::disable_incremental`].
    pub fn forget_profile(&mut self, package: &str) {
        let packages = PROFILES.into_iter().try_fold(self.document.as_table_mut(), |table, key| {
            table.get_mut(key)?.as_table_mut()
        });
        let is_ours = |profile: &Table| profile.len() == 1 && profile.contains_key("incremental");
        if let Some(packages) =
            packages.filter(|all| all.get(package).and_then(Item::as_table).is_some_and(is_ours))
        {
            packages.remove(package);
            self.edited = true;
        }
    }

    /// Turns incremental compilation off for `package`, unless the user has settings for it. A
    /// generated crate is never edited, so its incremental cache only adds a third to the build.
    pub fn disable_incremental(&mut self, package: &str) {
        // Cargo takes profiles only from a workspace's root.
        if self.workspace.as_ref().is_some_and(|(root, _)| *root != self.path) {
            return;
        }
        let packages = PROFILES.into_iter().try_fold(self.document.as_table_mut(), |table, key| {
            let mut inner = Table::new();
            inner.set_implicit(true);
            table.entry(key).or_insert(inner.into()).as_table_mut()
        });
        let is_off_for_all =
            |all: &Table| all.get("*").is_some_and(|profile| profile.get("incremental").is_some());
        if let Some(packages) =
            packages.filter(|all| !all.contains_key(package) && !is_off_for_all(all))
        {
            packages.insert(package, Table::from_iter([("incremental", false)]).into());
            self.edited = true;
        }
    }

    /// The new text, if anything was edited.
    pub fn edited_text(&self) -> Option<String> {
        let text = self.edited.then(|| self.document.to_string())?;
        Some(if self.uses_crlf { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text })
    }

    /// The folder of `cdk-core`, if the package depends on it by path.
    pub fn cdk_core_folder(&self) -> Option<PathBuf> {
        self.cdk_core()?.folder()
    }

    /// The name and the folder of each dependency that has a path.
    pub fn local_dependencies(&self) -> impl Iterator<Item = (&str, PathBuf)> {
        self.dependencies().filter_map(|found| Some((found.key, found.folder()?)))
    }

    /// The name of the Cargo package.
    pub fn package(&self) -> Option<&str> {
        self.document.get("package")?.get("name")?.as_str()
    }

    /// The manifest that has the lock file beside it, and whose patches count.
    pub fn workspace_path(&self) -> &Path {
        self.workspace.as_ref().map_or(&self.path, |(path, _)| path)
    }

    fn cdk_core(&self) -> Option<Dependency<'_>> {
        self.dependencies().find(|found| found.text("package").unwrap_or(found.key) == "cdk-core")
    }

    fn key_of(&self, folder: &Path) -> Option<String> {
        self.dependencies()
            .find(|found| found.folder().as_deref() == Some(folder))
            .map(|found| found.key.to_owned())
    }

    /// A manifest with no package of its own offers generated crates to its members.
    fn is_virtual(&self) -> bool {
        !self.document.contains_key("package") && self.document.contains_key("workspace")
    }

    fn dependencies(&self) -> impl Iterator<Item = Dependency<'_>> {
        let owner =
            if self.is_virtual() { &self.document["workspace"] } else { self.document.as_item() };
        let tables = ["dependencies", "dev-dependencies"]
            .into_iter()
            .filter_map(|name| owner.get(name)?.as_table_like());
        tables.flat_map(TableLike::iter).map(|(key, item)| {
            let inherited =
                self.workspace.as_ref().filter(|_| item.get("workspace").is_some()).and_then(
                    |(path, document)| {
                        Some(Dependency {
                            key,
                            item: document["workspace"].get("dependencies")?.get(key)?,
                            manifest: path,
                        })
                    },
                );
            inherited.unwrap_or(Dependency { key, item, manifest: &self.path })
        })
    }

    fn table(&mut self) -> Result<&mut dyn TableLike> {
        let owner = if self.is_virtual() {
            &mut self.document["workspace"]
        } else {
            self.document.as_item_mut()
        };
        let table = owner
            .as_table_like_mut()
            .map(|owner| owner.entry("dependencies").or_insert(Table::new().into()));
        let invalid =
            || cdk_project::Error::invalid(&self.path, "`dependencies` is not a table").into();
        table.and_then(Item::as_table_like_mut).ok_or_else(invalid)
    }
}

/// The nearest manifest of a workspace, from `folder` upwards.
pub fn workspace_around(folder: &Path) -> Option<(PathBuf, DocumentMut)> {
    folder.ancestors().map(|folder| folder.join("Cargo.toml")).find_map(|candidate| {
        let (document, _) = read(&candidate).ok()?;
        document.contains_key("workspace").then_some((candidate, document))
    })
}

pub fn read(path: &Path) -> Result<(DocumentMut, bool)> {
    let text = files::read_text(path, 16)?;
    Ok((
        text.parse().map_err(|cause| cdk_project::Error::invalid(path, cause))?,
        text.contains("\r\n"),
    ))
}
