//! What differs between systems.

pub(super) use system::*;

#[cfg(unix)]
mod system {
    use std::fs::Metadata;
    use std::os::unix::fs::MetadataExt;
    use std::path::Path;

    pub fn is_executable(metadata: &Metadata) -> bool {
        metadata.mode() & 0o100 != 0
    }

    pub fn make_link(target: &str, _is_folder: bool, path: &Path) -> std::io::Result<()> {
        std::os::unix::fs::symlink(target, path)
    }
}

#[cfg(windows)]
mod system {
    use std::fs::Metadata;
    use std::os::windows::fs::{symlink_dir, symlink_file};
    use std::path::Path;

    pub fn is_executable(_: &Metadata) -> bool {
        false
    }

    pub fn make_link(target: &str, is_folder: bool, path: &Path) -> std::io::Result<()> {
        let target = target.replace('/', "\\");
        if is_folder { symlink_dir(target, path) } else { symlink_file(target, path) }
    }
}
