use std::path::{Path, PathBuf};

use crate::{Config, Error, Result, files};

/// A folder with a `cdktf.json`. Local state lives in it, and paths in the file are relative to it.
#[derive(Debug, Clone)]
pub struct Project {
    /// The folder, with symbolic links resolved.
    pub root: PathBuf,
    /// The content of `cdktf.json`.
    pub config: Config,
}

impl Project {
    /// The name of the file that marks a project.
    pub const FILE_NAME: &str = "cdktf.json";

    /// Opens the project of the running program: the nearest at or above the package that Cargo is
    /// running, or outside Cargo the working folder.
    pub fn of_app() -> Result<Self> {
        Self::find(
            std::env::var_os("CARGO_MANIFEST_DIR").as_deref().map_or(Path::new("."), Path::new),
        )
    }

    /// Opens the nearest project at or above `start`.
    pub fn find(start: &Path) -> Result<Self> {
        let start = start.canonicalize().map_err(Error::io("open", start))?;
        match start.ancestors().find(|folder| folder.join(Self::FILE_NAME).exists()) {
            Some(root) => Self::open(root),
            None => Err(Error::NoProject(start)),
        }
    }

    /// Opens the project whose `cdktf.json` is in `root`.
    pub fn open(root: &Path) -> Result<Self> {
        let root = root.canonicalize().map_err(Error::io("open", root))?;
        let path = root.join(Self::FILE_NAME);
        let config = Config::parse(&files::read_text(&path, 16)?)
            .map_err(|problem| Error::Invalid { path, problem })?;
        Ok(Self { root, config })
    }

    /// The folder that synthesis writes, unless [`env::OUTDIR`](crate::env::OUTDIR) names another.
    pub fn output_dir(&self) -> PathBuf {
        self.root.join(&self.config.output)
    }

    /// The folder that holds the generated crates.
    pub fn bindings_dir(&self) -> PathBuf {
        self.root.join(&self.config.code_maker_output)
    }
}
