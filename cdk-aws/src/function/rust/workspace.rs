//! The project's Cargo workspace, as `cargo metadata` describes it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_derive::Deserialize;

use super::Failure;
use super::cargo::{cargo, output_of};

#[derive(Deserialize)]
pub(super) struct Workspace {
    #[serde(rename = "workspace_root")]
    pub root: PathBuf,
    pub target_directory: PathBuf,
    /// Cargo reads its settings, and rustup its toolchain file, from here up.
    #[serde(skip)]
    pub project_dir: PathBuf,
    packages: Vec<Package>,
}

#[derive(Deserialize)]
pub(super) struct Package {
    pub id: String,
    name: String,
    manifest_path: PathBuf,
    targets: Vec<Target>,
    dependencies: Vec<Dependency>,
}

#[derive(Deserialize)]
struct Target {
    name: String,
    kind: Vec<String>,
}

#[derive(Deserialize)]
struct Dependency {
    path: Option<PathBuf>,
    kind: Option<String>,
}

impl Package {
    fn binaries(&self) -> impl Iterator<Item = &str> {
        self.targets.iter().filter(|target| target.kind == ["bin"]).map(|target| &*target.name)
    }

    fn folder(&self) -> &Path {
        self.manifest_path.parent().unwrap_or(&self.manifest_path)
    }
}

impl Workspace {
    pub fn around(project_dir: &Path) -> Result<Self, Failure> {
        let fix = "put the project in the Cargo workspace that has the function's binary";
        let mut command = cargo(project_dir);
        let json = output_of(command.args(["metadata", "--no-deps", "--format-version=1"]), fix)?;
        let workspace: Self = serde_json::from_str(&json).map_err(|cause| {
            Failure::new(format!("cannot read what `cargo metadata` says: {cause}"), fix)
        })?;
        Ok(Self { project_dir: project_dir.into(), ..workspace })
    }

    /// The package that has `binary`.
    pub fn owner(&self, binary: &str) -> Result<&Package, Failure> {
        let has_it = |package: &&Package| package.binaries().any(|name| name == binary);
        match Vec::from_iter(self.packages.iter().filter(has_it))[..] {
            [only] => Ok(only),
            [] => {
                let known = Vec::from_iter(self.packages.iter().flat_map(Package::binaries));
                Err(Failure::new(
                    format!("the Cargo workspace has no binary `{binary}`"),
                    format!(
                        "add its package to `workspace.members` in {}, or name one of {}",
                        self.root.join("Cargo.toml").display(),
                        known.join(", "),
                    ),
                ))
            }
            [first, second, ..] => Err(Failure::new(
                format!("both {} and {} have a binary `{binary}`", first.name, second.name),
                "rename one of the binaries",
            )),
        }
    }

    /// The folders of `packages` and of the local packages that they use, and the workspace's own
    /// two files.
    pub fn sources<'a>(&'a self, packages: impl Iterator<Item = &'a Package>) -> Vec<PathBuf> {
        let (mut pending, mut folders) =
            (Vec::from_iter(packages.map(Package::folder)), BTreeSet::new());
        while let Some(folder) = pending.pop() {
            let package = self.packages.iter().find(|package| package.folder() == folder);
            if let (true, Some(package)) = (folders.insert(folder), package) {
                let used =
                    package.dependencies.iter().filter(|one| one.kind.as_deref() != Some("dev"));
                pending.extend(used.filter_map(|dependency| dependency.path.as_deref()));
            }
        }
        let own = ["Cargo.toml", "Cargo.lock"].map(|name| self.root.join(name));
        folders.into_iter().map(PathBuf::from).chain(own).collect()
    }
}
