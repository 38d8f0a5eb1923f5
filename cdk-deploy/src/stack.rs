//! One stack of an assembly.

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use cdk_project::assets::Skipped;
use cdk_project::files::real_path;
use cdk_project::manifest::{self, Annotation, Intent, JSON_CONFIG, Manifest};
use cdk_project::state::Backend;

use crate::config::Config;
use crate::{Action, Change, Error, Result, Shown};

/// A file's size and time. Synthesis leaves an unchanged file untouched.
type Stamp = Option<(u64, Option<SystemTime>)>;

/// One stack of an [`Assembly`](crate::Assembly).
#[derive(Debug, Clone)]
pub struct Stack {
    /// Its name.
    pub name: String,
    /// The folder in which the engine runs, with symbolic links resolved.
    pub folder: PathBuf,
    /// The names of the stacks that must be deployed first.
    pub dependencies: Vec<String>,
    /// Messages that its constructs attached.
    pub annotations: Vec<Annotation>,
    pub(crate) intent: Intent,
    /// The assets that the last synthesis was not asked to make.
    pub(crate) skipped_assets: Vec<Skipped>,
    pub(crate) config_file: PathBuf,
    /// That of the configuration, when the assembly was read.
    stamp: Stamp,
    config: Arc<OnceLock<Config>>,
}

impl Stack {
    pub(crate) fn new(output_dir: &Path, entry: manifest::Stack) -> Result<Self> {
        let resolve = |path: &str| {
            let stays_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
            if Path::new(path).components().all(stays_inside) {
                return Ok(real_path(&output_dir.join(path)));
            }
            let cause =
                format!("the path {path:?} of stack {} leads out of the output folder", entry.name);
            Err(cdk_project::Error::invalid(&output_dir.join(Manifest::FILE_NAME), cause))
        };
        let config_file = resolve(&entry.synthesized_stack_path)?;
        Ok(Self {
            folder: resolve(&entry.working_directory)?,
            stamp: stamp(&config_file),
            name: entry.name,
            dependencies: entry.dependencies,
            annotations: entry.annotations,
            intent: entry.intent,
            skipped_assets: entry.skipped_assets,
            config_file,
            config: Arc::default(),
        })
    }

    /// The stack `name` where synthesis would write it, whether or not its folder exists.
    pub(crate) fn named(output_dir: &Path, name: &str) -> Result<Self> {
        Self::new(output_dir, manifest::Stack::new(name, JSON_CONFIG))
    }

    /// The configuration, which is read once.
    pub(crate) fn config(&self) -> Result<&Config> {
        if let Some(config) = self.config.get() {
            return Ok(config);
        }
        let config = Config::read(&self.config_file)?;
        Ok(self.config.get_or_init(|| config))
    }

    /// The backend that the configuration names, in the project at `root`.
    pub(crate) fn backend(&self, root: &Path) -> Result<Backend> {
        Ok(Backend::of_config(&self.config()?.tree, &self.folder, root))
    }

    /// Fails if a plan would deploy an earlier copy of an asset, or none.
    pub(crate) fn check_assets(&self) -> Result<()> {
        let Some(Skipped { construct_path, .. }) = self.skipped_assets.first() else {
            return Ok(());
        };
        Err(Error::refused(
            format_args!(
                "the last synthesis had no use for the asset {construct_path}, and left it out"
            ),
            "run the command without `--skip-synth`, or run `cargo cdktf synth` just before it",
        ))
    }

    /// Whether `change` is in the plan only because an asset was skipped.
    pub(crate) fn is_due_to_skipped_asset(&self, change: &Change) -> bool {
        let is_skipped = |after: &Option<Shown>| {
            let Some(Shown::Known(value)) = after else { return false };
            let text = value.as_str().unwrap_or_default();
            self.skipped_assets.iter().any(|asset| text.contains(&asset.path))
        };
        let mut values = change.attributes.iter().map(|attribute| &attribute.after);
        change.action == Action::Update
            && values.clone().any(is_skipped)
            && values.all(|after| is_skipped(after) || *after == Some(Shown::Unknown))
    }

    /// Fails if another synthesis, which may have had other settings, has replaced the
    /// configuration.
    pub(crate) fn check_unchanged(&self) -> Result<()> {
        if stamp(&self.config_file) == self.stamp {
            return Ok(());
        }
        Err(Error::refused(
            format_args!(
                "another synthesis has replaced {} since this run began",
                self.config_file.display()
            ),
            "run the command again; runs with different settings at the same time each need their \
             own `--output`",
        ))
    }
}

fn stamp(file: &Path) -> Stamp {
    fs::metadata(file).ok().map(|metadata| (metadata.len(), metadata.modified().ok()))
}
