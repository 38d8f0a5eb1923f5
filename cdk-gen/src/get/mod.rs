//! Bringing a project's generated crates, `cdktf.lock` and `Cargo.toml` in step with `cdktf.json`.
//!
//! Each kind of generated crate has a `plan` that returns [`Generated`] values and writes nothing.
//! Only when all have succeeded is any file replaced.

mod cargo;
mod config_text;
mod generated;
mod json_schemas;
mod modules;
mod providers;
mod requests;

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

use cdk_project::{Config, LockFile, Project, files};
use path_clean::PathClean;

use crate::model::names;
use crate::report::Report;
use crate::schema::Schemas;
use crate::{Error, Result, digest};
use cargo::CargoManifest;
use config_text::ConfigText;
use generated::{Code, Folder, Generated};
pub use modules::cloned_commit;

/// Above this size of code, a crate takes more than a second to build.
const LARGE_CRATE_BYTES: usize = 1 << 20;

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
    /// Where it is.
    pub folder: PathBuf,
    /// Whether any of its files changed.
    pub changed: bool,
    /// Present if it moved to another version.
    pub upgrade: Option<Upgrade>,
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
        if self.get.force {
            None
        } else if inputs.is_some_and(|inputs| self.get.folder(package).is_current(&inputs)) {
            Some(Code::Current)
        } else {
            self.check_only.then_some(Code::Stale)
        }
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
        let (outcome, writes) = self.plan(&config, &upgrading, false)?;
        let mut batch = files::Batch::default();
        for (path, text) in writes {
            // A file that is a symbolic link stays one.
            batch.stage(&path.canonicalize().unwrap_or(path), text.as_bytes())?;
        }
        batch.commit()?;
        Ok(outcome)
    }

    /// Works out the files to write. Their order leaves a project that builds, even if the writing
    /// is interrupted.
    fn plan(
        &self,
        config: &ConfigText,
        upgrading: &[String],
        check_only: bool,
    ) -> Result<(Outcome, Vec<(PathBuf, String)>)> {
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
        let mut unused = Vec::from_iter(dropped.map(|name| self.folder(&names::package(name)).0));
        unused.retain(|folder| crates.iter().all(|kept| self.folder(&kept.package).0 != *folder));
        unused.iter().try_for_each(|folder| manifest.stop_depending_on(folder))?;
        unused.retain(|folder| folder.exists());
        let crates = crates
            .into_iter()
            .map(|generated| self.stage_crate(generated, &mut manifest, &mut changes));
        let crates = crates.collect::<Result<_>>()?;

        changes.write_if_different(&manifest.path, manifest.edited_text());
        changes.write_if_different(&config.path, config.edited_text());
        changes.write_if_different(
            &root.join(LockFile::FILE_NAME),
            (lock != old_lock).then(|| lock.to_text()),
        );
        Ok((Outcome { crates, changed: changes.paths, unused }, changes.writes))
    }

    /// Adds the files of one crate to `changes`, and its dependency to `manifest`.
    fn stage_crate(
        &self,
        generated: Generated,
        manifest: &mut CargoManifest,
        changes: &mut Changes,
    ) -> Result<CrateOutcome> {
        let (folder, earlier_changes) = (self.folder(&generated.package), changes.paths.len());
        folder.check_replaceable()?;
        let cargo_toml = generated::manifest(&generated, &manifest.cdk_core_from(&folder.0)?);
        let Generated { package, origin, code, upgrade, .. } = generated;
        if matches!(&code, Code::New(text) if text.len() > LARGE_CRATE_BYTES) {
            manifest.disable_incremental(&package);
        }
        match code {
            Code::Current => {}
            Code::Stale => changes.paths.push(folder.code_path()),
            Code::New(text) => changes.write_if_different(&folder.code_path(), Some(text)),
        }
        changes.write_if_different(&folder.manifest_path(), Some(cargo_toml));
        let (dependency, changed) =
            (manifest.depend_on(&package, &folder.0)?, changes.paths.len() > earlier_changes);
        Ok(CrateOutcome { package, dependency, origin, folder: folder.0, changed, upgrade })
    }

    fn folder(&self, package: &str) -> Folder {
        Folder(self.schemas.root.join(&self.output).join(package).clean())
    }
}

#[derive(Default)]
struct Changes {
    paths: Vec<PathBuf>,
    writes: Vec<(PathBuf, String)>,
}

impl Changes {
    /// Notes that `path` should hold `text`, unless it does, with whatever line endings.
    fn write_if_different(&mut self, path: &std::path::Path, text: Option<String>) {
        let differs =
            |text: &String| !fs::read_to_string(path).is_ok_and(|old| old.lines().eq(text.lines()));
        if let Some(text) = text.filter(differs) {
            self.paths.push(path.to_owned());
            self.writes.push((path.to_owned(), text));
        }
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
