//! Keeping the engine's files to their owner.
//!
//! The engine creates files that everyone can read, and keeps the mode of one that exists. So we
//! create them first. A umask would do too, but providers and provisioners would inherit it.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::Result;

/// Closes `file` to everyone but its owner, if it exists and is ours.
pub fn restrict(file: &Path) {
    #[cfg(unix)]
    if let Ok(metadata) = fs::metadata(file) {
        use std::os::unix::fs::PermissionsExt;
        let mode = metadata.permissions().mode();
        if metadata.is_file() && mode & 0o077 != 0 {
            // Only the owner can do this, and some file systems have no modes.
            let _ = fs::set_permissions(file, fs::Permissions::from_mode(mode & 0o700));
        }
    }
    #[cfg(not(unix))]
    let _ = file;
}

/// The same for a local state and all that is named after it, such as its backups. Plain Terraform
/// may have made them.
pub fn restrict_state(state: &Path) {
    let start = state.file_name().unwrap_or_default().as_encoded_bytes();
    let neighbours = state.parent().and_then(|folder| fs::read_dir(folder).ok());
    for entry in neighbours.into_iter().flatten().flatten() {
        let name = entry.file_name();
        if matches!(name.as_encoded_bytes().strip_prefix(start), Some([] | [b'.', ..])) {
            restrict(&entry.path());
        }
    }
}

/// Makes `file` exist and be private, and leaves what it holds.
fn create(file: &Path) -> io::Result<()> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    file.parent().map(fs::create_dir_all).transpose()?;
    match options.write(true).create_new(true).open(file) {
        Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => restrict(file),
        created => drop(created?),
    }
    Ok(())
}

/// A private file that the engine may write. If it has not by the drop, the file is deleted.
pub struct Placeholder(PathBuf);

impl Placeholder {
    pub fn new(file: PathBuf) -> Self {
        // Where we cannot create the file, the engine cannot either, and says so if it matters.
        let _ = create(&file);
        Self(file)
    }

    /// Prepares a local state that is about to be written, and holds the place of its backup. The
    /// engine takes an empty state for none. That file stays, since another run may have it open.
    pub fn for_state(state: &Path) -> Result<Self> {
        create(state).map_err(cdk_project::Error::io("create", state))?;
        Ok(Self::new(state.with_added_extension("backup")))
    }
}

impl Drop for Placeholder {
    fn drop(&mut self) {
        if fs::symlink_metadata(&self.0).is_ok_and(|file| file.is_file() && file.len() == 0) {
            let _ = fs::remove_file(&self.0);
        }
    }
}
