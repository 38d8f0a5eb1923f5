//! The files of a new project. [`Get`](crate::Get) then adds its providers.

mod membership;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cdk_project::{Project, files};
use toml_edit::{Array, DocumentMut, InlineTable, Item, value};

use crate::{Error, Result};

/// The folder in a project for [`Sdk::Copy`].
const SDK_FOLDER: &str = "sdk";

/// The description of a project to create.
#[derive(Debug, Clone)]
pub struct NewProject {
    /// The name of its Cargo package; by default, one made from the folder's name.
    pub name: Option<String>,
    /// Where its `cdk-core` comes from.
    pub sdk: Sdk,
    /// The files of `src/`, by their path in it.
    pub sources: BTreeMap<PathBuf, String>,
}

/// Where a project's `cdk-core` comes from.
#[derive(Debug, Clone, PartialEq)]
pub enum Sdk {
    /// The crate's folder, as an absolute path.
    Path(PathBuf),
    /// A git repository.
    Git {
        /// Its URL.
        url: String,
        /// A commit or a tag; by default, the newest commit.
        rev: Option<String>,
    },
    /// Files to keep in the project's `sdk` folder: a folder for the crate and for each that it
    /// needs, and their workspace's manifest unless they come from packages.
    Copy(Vec<(PathBuf, Vec<u8>)>),
}

impl NewProject {
    /// Writes the project into `folder`. An existing `.gitignore` is added to; if any other file is
    /// in the way, nothing is written.
    pub fn create(&self, folder: &Path) -> Result<Project> {
        let mut manifest = self.manifest(folder, include_bytes!("manifest.toml"))?;
        let core = |purpose| with_provider_comment(self.core_source(), purpose);
        manifest["dependencies"]["cdk-core"] = core("For resources written in Rust");
        manifest["patch"]["crates-io"]["cdk-core"] = core("For a library that has such resources");
        if let (Sdk::Copy(_), Some(list)) =
            (&self.sdk, manifest["workspace"]["exclude"].as_array_mut())
        {
            list.push(SDK_FOLDER);
        }
        if let Some((workspace, _)) = membership::listing_workspace(folder) {
            self.ensure_sdk_fits_in(&workspace)?;
            membership::make_member(&mut manifest);
        }
        // CDKTF's command line knows a project by `language` and `app`.
        let own_files = [
            ("Cargo.toml", &*manifest.to_string()),
            (Project::FILE_NAME, include_str!("config.json")),
        ];
        self.write(folder, &own_files, include_str!("gitignore.txt"))
    }

    /// Like [`Self::create`], for a construct library.
    ///
    /// It names only a version of `cdk-core`, so that each app can give it the app's own copy. The
    /// copy for its own builds is in Cargo's configuration, where `cargo package` finds it too.
    pub fn create_library(&self, folder: &Path) -> Result<Project> {
        if let Some((workspace, root)) = membership::listing_workspace(folder) {
            self.ensure_sdk_fits_in(&workspace)?;
            self.ensure_core_is_patched(folder, &workspace, &root)?;
        }
        let mut manifest = self.manifest(folder, include_bytes!("library/manifest.toml"))?;
        manifest["dependencies"]["cdk-core"] = value(env!("CARGO_PKG_VERSION"));
        let cargo_config = format!(
            "{}cdk-core = {}\n",
            include_str!("library/cargo-config.toml"),
            self.core_source()
        );
        let own_files = [
            ("Cargo.toml", &*manifest.to_string()),
            (".cargo/config.toml", &cargo_config),
            (Project::FILE_NAME, include_str!("library/config.json")),
        ];
        self.write(folder, &own_files, "/target/\n")
    }

    /// A copy of the SDK that is a workspace of its own cannot be inside a member of another.
    fn ensure_sdk_fits_in(&self, workspace: &Path) -> Result<()> {
        let Sdk::Copy(sdk) = &self.sdk else { return Ok(()) };
        if sdk.iter().all(|(path, _)| path != Path::new("Cargo.toml")) {
            return Ok(());
        }
        Err(Error::request(
            format!(
                "this folder is a member of the workspace in {}, so it cannot hold a copy of the SDK",
                workspace.display()
            ),
            "name a checkout or a git URL with `--sdk`, or choose a folder that is not a member",
        ))
    }

    /// Cargo does not read a member's own configuration when it runs in the root, and could then
    /// build nothing in the workspace.
    fn ensure_core_is_patched(
        &self,
        folder: &Path,
        workspace: &Path,
        root: &DocumentMut,
    ) -> Result<()> {
        if root.get("patch").and_then(|patch| patch.get("crates-io")?.get("cdk-core")).is_some() {
            return Ok(());
        }
        let mut source = self.core_source();
        if let Sdk::Copy(_) = self.sdk {
            let copy = folder.join(SDK_FOLDER).join("cdk-core");
            let copy = files::real_path(&std::path::absolute(&copy).unwrap_or(copy));
            source["path"] = files::relative_path(&workspace.with_file_name(""), &copy).into();
        }
        Err(Error::request(
            "this folder is a member of a workspace, in whose root Cargo looks for a library's \
             cdk-core",
            format!(
                "first add `cdk-core = {source}` under `[patch.crates-io]` in {}",
                workspace.display()
            ),
        ))
    }

    /// Writes `own_files`, the sources and any copy of the SDK, and adds `ignored` to `.gitignore`.
    fn write(&self, folder: &Path, own_files: &[(&str, &str)], ignored: &str) -> Result<Project> {
        let mut new_files = Vec::from_iter(
            own_files.iter().map(|(path, text)| (folder.join(path), text.as_bytes().to_vec())),
        );
        new_files.extend(
            self.sources
                .iter()
                .map(|(path, text)| (folder.join("src").join(path), text.clone().into_bytes())),
        );
        if let Sdk::Copy(sdk) = &self.sdk {
            for (path, content) in sdk {
                let content = if path.ends_with("Cargo.toml") {
                    manifest_for_copy(path, content, sdk)?
                } else {
                    content.clone()
                };
                new_files.push((folder.join(SDK_FOLDER).join(path), content));
            }
        }
        if let Some((path, _)) = new_files.iter().find(|(path, _)| path.symlink_metadata().is_ok())
        {
            return Err(Error::request(
                format!("{} exists already", path.display()),
                "choose an empty or a new folder",
            ));
        }

        let ignore_file = folder.join(".gitignore");
        let existing = if ignore_file.exists() {
            files::read_text(&ignore_file, 16)? + "\n"
        } else {
            String::new()
        };
        new_files.push((ignore_file, (existing + ignored).into_bytes()));
        let mut batch = files::Batch::default();
        new_files.iter().try_for_each(|(path, content)| batch.stage(path, content).map(drop))?;
        batch.commit()?;
        Ok(Project::open(folder)?)
    }

    fn manifest(&self, folder: &Path, template: &[u8]) -> Result<DocumentMut> {
        let mut manifest = parse(Path::new("Cargo.toml"), template)?;
        let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
        let folder_name = folder.file_name().unwrap_or_default().to_string_lossy();
        manifest["package"]["name"] =
            value(package_name(self.name.as_deref().unwrap_or(&folder_name)));
        Ok(manifest)
    }

    fn core_source(&self) -> InlineTable {
        InlineTable::from_iter(match &self.sdk {
            Sdk::Path(path) => vec![("path", path.to_string_lossy().into_owned())],
            Sdk::Git { url, rev } => [("git", url.clone())]
                .into_iter()
                .chain(rev.clone().map(|rev| ("rev", rev)))
                .collect(),
            Sdk::Copy(_) => vec![("path", format!("{SDK_FOLDER}/cdk-core"))],
        })
    }
}

/// The source of `cdk-core`, followed by a comment with that of `cdk-provider`. Only the programs
/// that need that crate should compile it.
fn with_provider_comment(core: InlineTable, purpose: &str) -> Item {
    let mut provider = core.clone();
    if let Some(path) = provider.get_mut("path") {
        let parent = path.as_str().unwrap_or_default().trim_end_matches("cdk-core");
        *path = format!("{parent}cdk-provider").into();
    }
    let comment = format!("\n# {purpose}:\n# cdk-provider = {provider}");
    value(toml_edit::Value::from(core).decorated(" ", comment))
}

/// Turns `wanted` into a name that Cargo accepts for a package and its program.
fn package_name(wanted: &str) -> String {
    let words = wanted
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty());
    let name = words.collect::<Vec<_>>().join("-").to_lowercase();
    let is_reserved =
        ["build", "deps", "examples", "incremental"].contains(&&*name) || name.starts_with("cdk-");
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) && !is_reserved {
        return name;
    }
    format!("infra-{name}").trim_end_matches('-').to_owned()
}

/// Rewrites a manifest of the SDK so that it refers only to what the copy has, which is no test and
/// no other crate.
fn manifest_for_copy(path: &Path, content: &[u8], sdk: &[(PathBuf, Vec<u8>)]) -> Result<Vec<u8>> {
    let mut manifest = parse(path, content)?;
    manifest.retain(|key, _| {
        !["dev-dependencies", "test", "bench", "example", "profile"].contains(&key)
    });
    let is_copied = |folder: &str| sdk.iter().any(|(path, _)| path.starts_with(folder));
    // Packaging has left only a version in each dependency on another crate of the SDK.
    let dependencies = manifest.get_mut("dependencies").and_then(Item::as_table_mut);
    for (name, source) in dependencies.into_iter().flat_map(|table| table.iter_mut()) {
        if is_copied(&name) && source.get("version").is_some() {
            source["path"] = value(format!("../{}", name.get()));
        }
    }
    if let Some(workspace) = manifest.get_mut("workspace").and_then(Item::as_table_mut) {
        workspace.retain(|key, _| !["default-members", "exclude"].contains(&key));
        workspace["members"] = value(Array::from_iter(["cdk-*"]));
        if let Some(dependencies) = workspace.get_mut("dependencies").and_then(Item::as_table_mut) {
            dependencies.retain(|_, source| {
                source.get("path").and_then(Item::as_str).is_none_or(is_copied)
            });
        }
    }
    Ok(manifest.to_string().into_bytes())
}

fn parse(path: &Path, content: &[u8]) -> Result<DocumentMut> {
    Ok(String::from_utf8_lossy(content)
        .parse()
        .map_err(|cause| cdk_project::Error::invalid(path, cause))?)
}

#[cfg(test)]
mod tests {
    use super::package_name;

    #[test]
    fn any_folder_gives_a_package_name() {
        for (folder, name) in [
            ("My Infra", "my-infra"),
            ("2027", "infra-2027"),
            ("build", "infra-build"),
            ("基盤", "infra"),
        ] {
            assert_eq!(package_name(folder), name);
        }
    }
}
