//! Asking the engine for schemas, and caching its answers.

use std::any::Any;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cdk_engine::Engine;
use cdk_hcl::ProviderLocks;
use cdk_project::{ProviderRequest, env, files};
use serde_json::json;

use super::{Schema, Workspace, overrides};
use crate::{Error, Result, digest};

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
        let is_overridden = overrides::is_overridden(&engine, &request.source);
        let exact = request.exact_version();
        let version = version.or(exact.as_deref());
        if let Some(schema) = version
            .filter(|_| !is_overridden)
            .and_then(|known| self.cached(&engine, request, known))
        {
            return Ok(schema);
        }

        // A development build has no version, and `init` would look for it in a registry.
        let constraint = version.or(request.version.as_deref()).filter(|_| !is_overridden);
        let installation = Installation::new(self, request, constraint)?;
        let version = if is_overridden { None } else { installation.install()? };
        let entry = version.as_ref().map(|version| self.cache_entry(&engine, request, version));
        let _only_writer = entry
            .as_ref()
            .map(|entry| files::lock(&entry.with_extension("lock")))
            .transpose()
            .map_err(Error::cache)?;
        if let Some(schema) =
            version.as_ref().and_then(|version| self.cached(&engine, request, version))
        {
            return Ok(schema);
        }
        let json = installation.schema()?;
        let schema =
            Schema::parse(&json, &request.source, &format!("the answer of {}", request.source))?;
        if let Some(entry) = entry {
            files::write_if_changed(&entry, json.as_bytes()).map_err(Error::cache)?;
        }
        Ok(Schema { version, ..schema })
    }

    /// Whether `request` is served by a build under `dev_overrides`, whose schema may change at any
    /// time.
    pub(crate) fn is_overridden(&self, request: &ProviderRequest) -> bool {
        request.schema.is_none()
            && self.engine().is_ok_and(|engine| overrides::is_overridden(&engine, &request.source))
    }

    pub(crate) fn engine(&self) -> Result<Engine> {
        Ok(self.engine.clone().map_or_else(Engine::find, Ok)?)
    }

    /// A damaged entry counts as none, and is written again.
    fn cached(&self, engine: &Engine, request: &ProviderRequest, version: &str) -> Option<Schema> {
        let entry = (!self.refresh).then(|| self.cache_entry(engine, request, version))?;
        Some(Schema {
            version: Some(version.to_owned()),
            ..Schema::read(&entry, &request.source).ok()?
        })
    }

    fn cache_entry(&self, engine: &Engine, request: &ProviderRequest, version: &str) -> PathBuf {
        // An older engine leaves out what it does not know, such as actions. Its size and time
        // stand for its version, which only starting it would tell.
        let build = fs::metadata(engine.path()).ok().map(|file| (file.len(), file.modified().ok()));
        let key = digest(&format!("{build:?} {} {version}", request.source));
        self.cache.join("schemas").join(engine.name()).join(format!("{key}.json"))
    }
}

/// A temporary configuration that requires one provider.
struct Installation<'a> {
    schemas: &'a Schemas,
    /// The source and constraint, for messages.
    provider: String,
    folder: Workspace<'a>,
}

impl<'a> Installation<'a> {
    fn new(
        schemas: &'a Schemas,
        request: &ProviderRequest,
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
        Ok(Self { schemas, provider, folder })
    }

    /// Returns the version that the engine chose. Its built-in provider has none.
    fn install(&self) -> Result<Option<String>> {
        let _step = (self.schemas.progress)("Installing", &self.provider);
        self.run(&["init", "-backend=false", "-no-color"])?;
        let locks = ProviderLocks::read(self.folder.path())?;
        let version = locks.providers().first().map(|provider| provider.version.clone());
        // `init` has just verified the package. Without checksums the next command does not read
        // all of it again.
        locks.drop_hashes()?;
        Ok(version)
    }

    fn schema(&self) -> Result<String> {
        let _step = (self.schemas.progress)("Reading", &format!("the schema of {}", self.provider));
        self.run(&["providers", "schema", "-json", "-no-color"])
    }

    fn run(&self, args: &[&str]) -> Result<String> {
        match self.folder.run(args)? {
            (output, None) => Ok(output),
            (_, Some(printed)) => Err(Error::provider(&self.provider, &printed)),
        }
    }
}
