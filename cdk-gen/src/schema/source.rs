//! Asking the engine for schemas and providers for their allowed values, and caching both.

use std::any::Any;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cdk_engine::Engine;
use cdk_hcl::ProviderLocks;
use cdk_project::stack_folder::DATA_DIR;
use cdk_project::{ProviderRequest, env, files};
use serde_json::json;

use super::allowed::{Answers, Unasked};
use super::{Schema, Workspace, overrides};
use crate::{Error, Result, digest};

const NOT_ON_THIS_SYSTEM: &str = "that needs Linux or macOS";

/// Told of each long step, as a verb and its subject. What it returns is dropped when the step
/// ends.
pub type Progress = Arc<dyn Fn(&str, &str) -> Box<dyn Any> + Send + Sync>;

/// Where a project's schemas come from.
#[derive(Clone)]
pub struct Schemas {
    /// The project folder: saved schemas are relative to it, and the engine starts in it.
    pub root: PathBuf,
    /// The engine to ask. By default [`Engine::find`], and only once one is needed.
    pub engine: Option<Engine>,
    /// The folder of cached schemas: `CDKTF_CACHE_DIR`, or `cdktf-rs` in the user's cache folder.
    pub cache: PathBuf,
    /// Whether to ask the engine even for a cached schema.
    pub refresh: bool,
    /// Where progress goes; nowhere by default.
    pub progress: Progress,
}

impl Schemas {
    /// The usual sources, for the project in `root`.
    pub fn new(root: &Path) -> Self {
        let cache = cdk_engine::cache_folder(std::env::var_os(env::CACHE_DIR))
            .unwrap_or_else(|| root.join("target/cdktf-rs"));
        Self {
            root: root.to_owned(),
            engine: None,
            cache,
            refresh: false,
            progress: Arc::new(|_, _| Box::new(())),
        }
    }

    /// The schema for `request`: that of `version` if given, or else of the newest version that it
    /// allows.
    pub fn load(&self, request: &ProviderRequest, version: Option<&str>) -> Result<Schema> {
        if let Some(path) = &request.schema {
            return Schema::read(&self.root.join(path), &request.source);
        }
        let engine = self.engine()?;
        if let Some(folder) = overrides::folder(&engine, &request.source) {
            // A development build has no version, and `init` would look for it in a registry.
            let installation = Installation::new(self, request, None)?;
            return Ok(installation.read(Some(&self.root.join(folder)))?.0);
        }
        let exact = request.exact_version();
        let version = version.or(exact.as_deref());
        let cached = version.and_then(|known| self.cached(&engine, request, known));
        match cached {
            Some(schema) if is_complete(&schema) => Ok(schema),
            // The allowed values are not worth failing for, as when there is no network.
            Some(schema) => self.fetch(&engine, request, version).or_else(|cause| {
                Ok(Schema { answers: Err(Unasked::Failed(cause.to_string())), ..schema })
            }),
            None => self.fetch(&engine, request, version.or(request.version.as_deref())),
        }
    }

    /// Installs the provider, and reads it unless the cache has the version that the engine chose.
    fn fetch(
        &self,
        engine: &Engine,
        request: &ProviderRequest,
        constraint: Option<&str>,
    ) -> Result<Schema> {
        let installation = Installation::new(self, request, constraint)?;
        let Some((version, package)) = installation.install()? else {
            return Ok(installation.read(None)?.0);
        };
        let entry = self.cache_entry(engine, request, &version);
        let _only_writer = files::lock(&entry.with_extension("lock")).map_err(Error::cache)?;
        let store = |path: &Path, text: &str| {
            files::write_if_changed(path, text.as_bytes()).map_err(Error::cache)
        };
        let schema = match self.cached(engine, request, &version) {
            Some(schema) if is_complete(&schema) => return Ok(schema),
            Some(schema) => Schema { answers: probe(&package, request), ..schema },
            None => {
                let (schema, json) = installation.read(Some(&package))?;
                store(&entry, &json)?;
                schema
            }
        };
        // A failure is not stored, because it may pass.
        if let Ok(answers) = &schema.answers {
            let json = serde_json::to_string(answers).expect("the keys are strings");
            store(&entry.with_extension(Answers::EXTENSION), &json)?;
        }
        Ok(Schema { version: Some(version), ..schema })
    }

    /// Whether `request` is served by a build under `dev_overrides`, whose schema may change at any
    /// time.
    pub(crate) fn is_overridden(&self, request: &ProviderRequest) -> bool {
        request.schema.is_none()
            && self
                .engine()
                .is_ok_and(|engine| overrides::folder(&engine, &request.source).is_some())
    }

    pub(crate) fn engine(&self) -> Result<Engine> {
        Ok(self.engine.clone().map_or_else(Engine::find, Ok)?)
    }

    /// A damaged entry counts as none, and is written again.
    fn cached(&self, engine: &Engine, request: &ProviderRequest, version: &str) -> Option<Schema> {
        let entry = (!self.refresh).then(|| self.cache_entry(engine, request, version))?;
        let schema = Schema::read(&entry, &request.source).ok()?;
        let answers = super::read_file(&entry.with_extension(Answers::EXTENSION)).ok();
        let answers = answers.and_then(|json| serde_json::from_str(&json).ok());
        let answers = answers.ok_or_else(|| Unasked::Failed(NOT_ON_THIS_SYSTEM.into()));
        Some(Schema { version: Some(version.to_owned()), answers, ..schema })
    }

    fn cache_entry(&self, engine: &Engine, request: &ProviderRequest, version: &str) -> PathBuf {
        // An older engine leaves out what it does not know, such as actions. Its size and time
        // stand for its version, which only starting it would tell.
        let build = fs::metadata(engine.path()).ok().map(|file| (file.len(), file.modified().ok()));
        let key = digest(&format!("{build:?} {} {version}", request.source));
        self.cache.join("schemas").join(engine.name()).join(format!("{key}.json"))
    }
}

/// Whether installing the provider could add nothing to this cached schema.
fn is_complete(schema: &Schema) -> bool {
    schema.answers.is_ok() || !cfg!(unix)
}

/// Asks the provider in the folder `package` for its allowed values.
#[cfg(unix)]
fn probe(package: &Path, request: &ProviderRequest) -> std::result::Result<Answers, Unasked> {
    // On a thread of its own, since the caller may be in an async runtime already.
    let mut answers =
        crate::in_parallel(&[package], |package| super::probe::probe(package, request.type_name()));
    answers.remove(0).map_err(Unasked::Failed)
}

#[cfg(not(unix))]
fn probe(_: &Path, _: &ProviderRequest) -> std::result::Result<Answers, Unasked> {
    Err(Unasked::Failed(NOT_ON_THIS_SYSTEM.into()))
}

/// A temporary configuration that requires one provider.
struct Installation<'a> {
    schemas: &'a Schemas,
    request: &'a ProviderRequest,
    /// The source and constraint, for messages.
    provider: String,
    folder: Workspace<'a>,
}

impl<'a> Installation<'a> {
    fn new(
        schemas: &'a Schemas,
        request: &'a ProviderRequest,
        constraint: Option<&str>,
    ) -> Result<Self> {
        let folder = Workspace::new(schemas)?;
        let (mut requirement, mut provider) =
            (json!({ "source": request.source }), request.source.clone());
        if let Some(constraint) = constraint {
            requirement["version"] = constraint.into();
            provider += &format!(" {constraint}");
        }
        let config =
            json!({ "terraform": { "required_providers": { &request.name: requirement } } });
        folder.configure(&config)?;
        Ok(Self { schemas, request, provider, folder })
    }

    /// Returns the version that the engine chose, and the folder of its package. The built-in
    /// provider has neither.
    fn install(&self) -> Result<Option<(String, PathBuf)>> {
        let _step = (self.schemas.progress)("Installing", &self.provider);
        self.run(&["init", "-backend=false", "-no-color"])?;
        let locks = ProviderLocks::read(self.folder.path())?;
        let installed = locks.providers().first().map(|lock| {
            let providers = self.folder.path().join(DATA_DIR).join("providers");
            let platforms = providers.join(&lock.address).join(&lock.version);
            // The folder is new, so it has only this machine's platform.
            let entries = fs::read_dir(&platforms).into_iter().flatten().flatten();
            let package = entries.map(|entry| entry.path()).find(|path| path.is_dir());
            (lock.version.clone(), package.unwrap_or(platforms))
        });
        // `init` has just verified the package. Without checksums the next command does not read
        // all of it again.
        locks.drop_hashes()?;
        Ok(installed)
    }

    /// The schema, and the engine's JSON of it. The provider in `package` is probed meanwhile.
    fn read(&self, package: Option<&Path>) -> Result<(Schema, String)> {
        let _step = (self.schemas.progress)("Reading", &format!("the schema of {}", self.provider));
        let request = self.request;
        std::thread::scope(|scope| {
            let probing = scope.spawn(move || match package {
                Some(package) => probe(package, request),
                None => Ok(Answers::default()),
            });
            let json = self.run(&["providers", "schema", "-json", "-no-color"])?;
            let origin = format!("the answer of {}", request.source);
            let schema = Schema::parse(&json, &request.source, &origin)?;
            let answers = probing.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            Ok((Schema { answers, ..schema }, json))
        })
    }

    fn run(&self, args: &[&str]) -> Result<String> {
        match self.folder.run(args)? {
            (output, None) => Ok(output),
            (_, Some(printed)) => Err(Error::provider(&self.provider, &printed)),
        }
    }
}
