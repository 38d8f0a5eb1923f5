//! Temporary folders beside a stack's own, in which a relative path means the same.

use std::fs;
use std::path::Path;
use std::time::Duration;

use cdk_engine::os;
use tempfile::TempDir;

use crate::Result;

const PREFIX: &str = ".cdktf-temporary-";

/// No run lasts this long, so a folder of this age was left by one that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

/// Makes a folder that only its owner can enter and that git ignores. It is deleted on drop.
pub fn create(stack_folder: &Path) -> Result<TempDir> {
    let parent = stack_folder.parent().unwrap_or(stack_folder);
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        if entry.file_name().to_string_lossy().starts_with(PREFIX) && age() > Some(ABANDONED_AFTER)
        {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
    let create = || {
        fs::create_dir_all(parent)?;
        let folder = tempfile::Builder::new().prefix(PREFIX).tempdir_in(parent)?;
        os::make_private(folder.path())?;
        fs::write(folder.path().join(".gitignore"), "*\n").map(|()| folder)
    };
    Ok(create().map_err(cdk_project::Error::io("write in", parent))?)
}
