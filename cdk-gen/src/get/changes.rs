//! The files that a run of `get` replaces and removes, once all its steps have succeeded.

use std::fs;
use std::path::{Path, PathBuf};

use cdk_project::files;

use super::generated::is_marked;
use crate::Result;

#[derive(Default)]
pub struct Changes {
    /// Every file that changes, or would if the run were more than a check.
    pub paths: Vec<PathBuf>,
    writes: Vec<(PathBuf, String)>,
    removals: Vec<PathBuf>,
}

impl Changes {
    /// Notes that `path` should hold `text`, unless it does, with whatever line endings.
    pub fn write_if_different(&mut self, path: &Path, text: Option<String>) {
        let differs =
            |text: &String| !fs::read_to_string(path).is_ok_and(|old| old.lines().eq(text.lines()));
        if let Some(text) = text.filter(differs) {
            self.paths.push(path.to_owned());
            self.writes.push((path.to_owned(), text));
        }
    }

    /// Notes that the file at `path` should go, if it is a generated one.
    pub fn remove_if_generated(&mut self, path: PathBuf) {
        if is_marked(&path) {
            self.paths.push(path.clone());
            self.removals.push(path);
        }
    }

    /// Writes the files in the order in which they were noted, and then removes the others.
    pub fn commit(self) -> Result<()> {
        let mut batch = files::Batch::default();
        for (path, text) in self.writes {
            // A file that is a symbolic link stays one.
            batch.stage(&path.canonicalize().unwrap_or(path), text.as_bytes())?;
        }
        batch.commit()?;
        for path in self.removals {
            fs::remove_file(&path).map_err(cdk_project::Error::io("remove", &path))?;
            // This ends at the first folder that has anything else in it.
            let _ = path.ancestors().skip(1).try_for_each(fs::remove_dir);
        }
        Ok(())
    }
}
