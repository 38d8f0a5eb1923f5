//! Bringing a project's generated crates, `cdktf.lock` and `Cargo.toml` in step with `cdktf.json`.
//!
//! Each kind of generated crate has a `plan` that returns [`Generated`] values and writes nothing.
//! Only when all have succeeded is any file replaced.

pub(crate) mod cargo;
mod changes;
mod config_text;
mod core_copies;
mod crates;
mod generated;
mod json_schemas;
mod library;
mod modules;
mod providers;
mod requests;

use std::collections::HashSet;
use std::path::PathBuf;

use cdk_project::{Config, LockFile, Problem, Project, files};
use path_clean::PathClean;

use crate::emit::Place;
use crate::model::names;
use crate::report::Report;
use crate::schema::Schemas;
use crate::{Error, Result, digest};
use cargo::CargoManifest;
use changes::Changes;
use config_text::ConfigText;
use generated::{Code, Folder, Generated};
pub use modules::cloned_commit;

/// Generates a project's bindings. If any step fails, no file of the project changes.
pub struct Get {
    /// The project folder, the engine, the cache, and where progress goes.
    pub schemas: Schemas,
    /// The folder for generated crates; by default `codeMakerOutput`.
    pub output: PathBuf,
    /// The `Cargo.toml` that depends on them; by default the one in the project folder.
    pub manifest: PathBuf,
    /// Whether to generate even crates that look current.
    pub force: bool,
}

/// What a [`Get`] did or, for [`Get::check`], would do.
#[derive(Debug)]
pub struct Outcome {
    /// Every crate that `cdktf.json` asks for, in its order.
    pub crates: Vec<CrateOutcome>,
    /// The files whose content changed.
    pub changed: Vec<PathBuf>,
    /// The folders of crates that `cdktf.json` no longer asks for. They stay, as another project
    /// may use them.
    pub unused: Vec<PathBuf>,
}

/// One generated crate.
#[derive(Debug)]
pub struct CrateOutcome {
    /// Its Cargo package.
    pub package: String,
    /// The name of the dependency on it, which differs if another has the package's name.
    pub dependency: String,
    /// What it was generated from, such as `hashicorp/aws 6.46.0`.
    pub origin: String,
    /// Where it is. In a library, that is one file.
    pub folder: PathBuf,
    /// Whether any of its files changed.
    pub changed: bool,
    /// Present if it moved to another version.
    pub upgrade: Option<Upgrade>,
    /// Present if it was just generated, and lacks the provider's allowed values.
    pub warning: Option<Problem>,
}

/// A move from one version of a provider to another.
#[derive(Debug)]
pub struct Upgrade {
    /// The version that was recorded.
    pub from: String,
    /// The version now.
    pub to: String,
    /// What changed, unless the old version's schema could not be fetched.
    pub report: Result<Report>,
}

/// What the `plan` of each kind of crate works from.
struct Run<'a> {
    get: &'a Get,
    config: &'a Config,
    /// As it was before this run.
    lock: &'a LockFile,
    /// The names whose recorded version is to be ignored.
    upgrading: &'a [String],
    check_only: bool,
}

impl Run<'_> {
    /// The state of `package`'s code, unless it has to be generated. `inputs` is all that the code
    /// depends on, if that is known without the work.
    fn code_if_no_work(&self, package: &str, inputs: Option<String>) -> Option<Code> {
        let is_current = |inputs: String| match self.place(package) {
            Place::Crate => self.get.folder(package).is_current(&inputs),
            Place::Library(_) => {
                generated::is_current(&library::file(&self.get.schemas.root, package), &inputs)
            }
        };
        if self.get.force {
            None
        } else if inputs.is_some_and(is_current) {
            Some(Code::Current)
        } else {
            self.check_only.then_some(Code::Stale)
        }
    }

    fn place(&self, package: &str) -> Place {
        if self.config.library { Place::Library(library::module(package)) } else { Place::Crate }
    }
}

impl Get {
    /// The default settings for `project`.
    pub fn new(project: &Project) -> Self {
        let (output, manifest) = (project.bindings_dir(), project.root.join("Cargo.toml"));
        Self { schemas: Schemas::new(&project.root), output, manifest, force: false }
    }

    /// Generates what is missing or stale, at the recorded versions. With nothing to do, it starts
    /// no engine and touches none of the project's files.
    pub fn run(&self) -> Result<Outcome> {
        self.write(|_| Ok(Vec::new()))
    }

    /// Says what [`Get::run`] would change, and changes nothing. Unless forced, it needs no engine.
    pub fn check(&self) -> Result<Outcome> {
        Ok(self.plan(&ConfigText::open(&self.schemas.root)?, &[], true)?.0)
    }

    /// `edit` changes `cdktf.json` in memory, and returns the names of the providers to upgrade.
    fn write(&self, edit: impl FnOnce(&mut ConfigText) -> Result<Vec<String>>) -> Result<Outcome> {
        let key = digest(&self.folder("").0.to_string_lossy());
        let _only_writer =
            files::lock(&self.schemas.cache.join("locks").join(key)).map_err(Error::cache)?;
        let mut config = ConfigText::open(&self.schemas.root)?;
        let upgrading = edit(&mut config)?;
        let (outcome, changes) = self.plan(&config, &upgrading, false)?;
        changes.commit().map(|()| outcome)
    }

    /// Works out the files to write. Their order leaves a project that builds, even if the writing
    /// is interrupted.
    fn plan(
        &self,
        config: &ConfigText,
        upgrading: &[String],
        check_only: bool,
    ) -> Result<(Outcome, Changes)> {
        let root = &self.schemas.root;
        let (old_lock, mut lock) = (LockFile::read(root)?, LockFile::default());
        let mut manifest = CargoManifest::open(&root.join(&self.manifest).clean())?;
        let run = Run { get: self, config: &config.config, lock: &old_lock, upgrading, check_only };
        let mut crates = providers::plan(&run, &mut lock)?;
        crates.extend(modules::plan(&run, &mut lock)?);
        crates.extend(json_schemas::plan(&run, &mut lock)?);
        refuse_duplicate_packages(&crates)?;

        let mut changes = Changes::default();
        let dropped = old_lock.names().filter(|name| lock.names().all(|kept| kept != *name));
        let mut dropped = Vec::from_iter(dropped.map(|name| names::package(name)));
        dropped.retain(|package| crates.iter().all(|kept| kept.package != *package));
        let (crates, unused) = if config.config.library {
            (library::stage(self, crates, &dropped, &mut changes)?, Vec::new())
        } else {
            crates::stage(self, crates, &dropped, &mut manifest, &mut changes)?
        };

        changes.write_if_different(&manifest.path, manifest.edited_text());
        changes.write_if_different(&config.path, config.edited_text());
        changes.write_if_different(
            &root.join(LockFile::FILE_NAME),
            (lock != old_lock).then(|| lock.to_text()),
        );
        Ok((Outcome { crates, changed: changes.paths.clone(), unused }, changes))
    }

    fn folder(&self, package: &str) -> Folder {
        Folder(self.schemas.root.join(&self.output).join(package).clean())
    }
}

fn refuse_duplicate_packages(crates: &[Generated]) -> Result<()> {
    let mut seen = HashSet::new();
    match crates.iter().find(|generated| !seen.insert(generated.package.replace('_', "-"))) {
        Some(Generated { package, origin, .. }) => Err(Error::request(
            format!("two entries of cdktf.json would both generate the crate `{package}`"),
            format!("give that of {origin} another `name`"),
        )),
        None => Ok(()),
    }
}
