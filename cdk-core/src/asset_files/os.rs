//! What differs between systems.

pub(super) use system::*;

#[cfg(unix)]
mod system {
    use std::fs::Metadata;
    use std::os::unix::fs::MetadataExt;
    use std::path::Path;
    use std::time::{Duration, SystemTime};

    /// Text that differs after any change to a file, and the time of the last. Unlike the time of
    /// modification, no program can set that time.
    pub fn stamp(file: &Metadata) -> Option<(String, SystemTime)> {
        let changed =
            Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec().try_into().ok()?);
        let stamp = format!(
            "{} {} {} {}.{} {changed:?}",
            file.dev(),
            file.ino(),
            file.len(),
            file.mtime(),
            file.mtime_nsec()
        );
        Some((stamp, SystemTime::UNIX_EPOCH + changed))
    }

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

    /// On Windows a program can set all of a file's times, so none proves that it is unchanged.
    pub fn stamp(_: &Metadata) -> Option<(String, std::time::SystemTime)> {
        None
    }

    pub fn is_executable(_: &Metadata) -> bool {
        false
    }

    pub fn make_link(target: &str, is_folder: bool, path: &Path) -> std::io::Result<()> {
        let target = target.replace('/', "\\");
        if is_folder { symlink_dir(target, path) } else { symlink_file(target, path) }
    }
}
