//! Reading with a size limit, and writing that never leaves half a file.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Component, Path, PathBuf};

use serde::de::DeserializeOwned;

use crate::{Error, Result};

/// Reads UTF-8 text of at most `limit_mib` MiB, without its byte order mark.
pub fn read_text(path: &Path, limit_mib: u64) -> Result<String> {
    let limit = limit_mib << 20;
    let mut text = String::new();
    let file = File::open(path).map_err(Error::io("read", path))?;
    let stated_size = file.metadata().map_err(Error::io("read", path))?.len();
    if stated_size <= limit {
        file.take(limit + 1).read_to_string(&mut text).map_err(Error::io("read", path))?;
    }
    if stated_size.max(text.len() as u64) > limit {
        return Err(Error::invalid(
            path,
            format!("the file is larger than the limit of {limit_mib} MiB"),
        ));
    }
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    Ok(text)
}

/// Reads a JSON file of at most `limit_mib` MiB.
pub fn read_json<T: DeserializeOwned>(path: &Path, limit_mib: u64) -> Result<T> {
    serde_json::from_str(&read_text(path, limit_mib)?).map_err(|cause| Error::invalid(path, cause))
}

/// Replaces one file atomically, unless it holds `content` already. Returns whether it changed.
pub fn write_if_changed(path: &Path, content: &[u8]) -> Result<bool> {
    let mut batch = Batch::default();
    let changed = batch.stage(path, content)?;
    batch.commit()?;
    Ok(changed)
}

/// Files that are all written out before any replaces its predecessor, so that a full disk changes
/// nothing. Dropping the batch discards them.
///
/// A file's draft has a fixed name, so the next run clears up after a killed one. Writers that may
/// run at the same time hold a [`lock`].
#[derive(Debug, Default)]
pub struct Batch {
    staged: Vec<PathBuf>,
}

impl Batch {
    /// Writes `content` beside `path`, creating folders as needed, unless `path` holds it already.
    /// Returns whether the file will change.
    pub fn stage(&mut self, path: &Path, content: &[u8]) -> Result<bool> {
        self.stage_as(path, content, false)
    }

    /// Like [`stage`](Self::stage), for a file that on Unix only its owner may read.
    pub fn stage_private(&mut self, path: &Path, content: &[u8]) -> Result<bool> {
        self.stage_as(path, content, true)
    }

    fn stage_as(&mut self, path: &Path, content: &[u8], is_private: bool) -> Result<bool> {
        if holds(path, content) && !(is_private && others_may_read(path)) {
            return Ok(false);
        }
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
        }
        self.staged.push(path.to_owned());
        let write = || {
            // One that a killed run left may be read-only.
            let _ = fs::remove_file(draft_of(path));
            let mut options = File::options();
            #[cfg(unix)]
            std::os::unix::fs::OpenOptionsExt::mode(
                &mut options,
                if is_private { 0o600 } else { 0o666 },
            );
            let mut draft = options.write(true).create(true).truncate(true).open(draft_of(path))?;
            if !is_private && let Ok(previous) = fs::metadata(path) {
                draft.set_permissions(previous.permissions())?;
            }
            draft.write_all(content)
        };
        write().map_err(Error::io("write", path))?;
        Ok(true)
    }

    /// Puts the staged files in place, in the order in which they were staged.
    pub fn commit(mut self) -> Result<()> {
        for path in &self.staged {
            fs::rename(draft_of(path), path).map_err(Error::io("replace", path))?;
        }
        self.staged.clear();
        Ok(())
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        for path in &self.staged {
            // A draft that stays behind is harmless: nothing reads it.
            let _ = fs::remove_file(draft_of(path));
        }
    }
}

#[cfg(unix)]
fn others_may_read(path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    fs::metadata(path).is_ok_and(|file| file.mode() & 0o044 != 0)
}

#[cfg(not(unix))]
fn others_may_read(_: &Path) -> bool {
    false
}

/// Waits for the exclusive lock on the file at `path`, which is created with its folders if need
/// be. The lock ends when the returned file is dropped or the process dies.
pub fn lock(path: &Path) -> Result<File> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
    }
    let file =
        File::options().create(true).append(true).open(path).map_err(Error::io("write", path))?;
    file.lock().map_err(Error::io("lock", path))?;
    Ok(file)
}

/// Creates a folder, and those above it, that on Unix only its owner can enter.
pub fn create_private_dir(folder: &Path) -> std::io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

/// Lets everyone run the file, on a system that has such a permission.
pub fn make_executable(path: &Path) -> std::io::Result<()> {
    #[cfg_attr(not(unix), allow(unused_mut))]
    let mut permissions = fs::metadata(path)?.permissions();
    #[cfg(unix)]
    std::os::unix::fs::PermissionsExt::set_mode(&mut permissions, 0o755);
    fs::set_permissions(path, permissions)
}

/// Where `path` is or, once it is created, will be: with links and `..` resolved.
pub fn real_path(path: &Path) -> PathBuf {
    let mut real = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(real.pop()),
            _ => real.push(component),
        }
        real = real.canonicalize().unwrap_or(real);
    }
    real
}

/// `path` as seen from the folder `base`, [`with_forward_slashes`]. Links are not followed.
pub fn relative_path(base: &Path, path: &Path) -> String {
    with_forward_slashes(pathdiff::diff_paths(path, base).as_deref().unwrap_or(path))
}

/// `path` in the form that Cargo and Terraform take on every system.
pub fn with_forward_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// A plain `.draft` could be a file of the user's.
fn draft_of(path: &Path) -> PathBuf {
    path.with_added_extension("cdktf.draft")
}

/// Compares piece by piece, so that a large file is never in memory twice.
fn holds(path: &Path, content: &[u8]) -> bool {
    let Ok(mut file) = File::open(path) else { return false };
    let mut buffer = vec![0; content.len().clamp(1, 1 << 16)];
    file.metadata().is_ok_and(|metadata| metadata.len() == content.len() as u64)
        && content.chunks(buffer.len()).all(|expected| {
            let actual = &mut buffer[..expected.len()];
            file.read_exact(actual).is_ok() && actual == expected
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unchanged_file_is_not_rewritten() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a/b.json");
        assert!(write_if_changed(&path, b"one").unwrap());
        assert!(!write_if_changed(&path, b"one").unwrap());
        assert!(write_if_changed(&path, b"two").unwrap());
        assert_eq!(fs::read(&path).unwrap(), b"two");
    }

    #[test]
    fn a_draft_of_the_users_stays() {
        let folder = tempfile::tempdir().unwrap();
        let theirs = folder.path().join("cdktf.json.draft");
        fs::write(&theirs, "mine").unwrap();
        write_if_changed(&folder.path().join("cdktf.json"), b"{}").unwrap();
        assert_eq!(fs::read(theirs).unwrap(), b"mine");
    }

    #[test]
    fn a_dropped_batch_changes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        fs::write(&path, "old").unwrap();
        Batch::default().stage(&path, b"new").unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn reading_drops_the_byte_order_mark_and_names_the_limit() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        fs::write(&path, "\u{feff}{}").unwrap();
        assert_eq!(read_text(&path, 1).unwrap(), "{}");
        fs::write(&path, vec![b' '; (1 << 20) + 1]).unwrap();
        assert!(read_text(&path, 1).unwrap_err().to_string().contains("limit of 1 MiB"));
    }
}
