use std::fs;
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use cdk_project::manifest::{self, Annotation};

use crate::config::Config;
use crate::{Error, Result};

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
    pub(crate) config_file: PathBuf,
    /// The configuration's size and time when the assembly was read. Synthesis leaves an unchanged
    /// file untouched.
    edition: (u64, Option<SystemTime>),
}

impl Stack {
    pub(crate) fn new(output_dir: &Path, entry: manifest::Stack) -> Result<Self> {
        let resolve = |path: &str| {
            if !Path::new(path)
                .components()
                .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
            {
                let cause = format!(
                    "the path {path:?} of stack {} leads out of the output folder",
                    entry.name
                );
                return Err(cdk_project::Error::invalid(
                    &output_dir.join(manifest::Manifest::FILE_NAME),
                    cause,
                ));
            }
            let path = output_dir.join(path);
            path.canonicalize().map_err(cdk_project::Error::io("open", &path))
        };
        let (folder, config_file) =
            (resolve(&entry.working_directory)?, resolve(&entry.synthesized_stack_path)?);
        Ok(Self {
            edition: edition(&config_file)?,
            name: entry.name,
            folder,
            dependencies: entry.dependencies,
            annotations: entry.annotations,
            config_file,
        })
    }

    pub(crate) fn config(&self) -> Result<Config> {
        Config::read(&self.config_file)
    }

    /// Fails if another synthesis, which may have had other settings, has replaced the
    /// configuration.
    pub(crate) fn check_unchanged(&self) -> Result<()> {
        if edition(&self.config_file)? == self.edition {
            return Ok(());
        }
        Err(Error::refused(
            format_args!(
                "another synthesis has replaced {} since this run began",
                self.config_file.display()
            ),
            "run the command again; runs with different settings at the same time each need their own `--output`",
        ))
    }
}

fn edition(file: &Path) -> Result<(u64, Option<SystemTime>)> {
    let metadata = fs::metadata(file).map_err(cdk_project::Error::io("read", file))?;
    Ok((metadata.len(), metadata.modified().ok()))
}
