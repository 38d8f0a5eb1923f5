//! The providers that `init` installs: finding them, checking them, and keeping one copy of each.
//!
//! | File | Job |
//! |---|---|
//! | `package` | An installed provider, and whether it matches the lock file |
//! | `cache`, `cli_config` | The one copy for all projects; the user's own settings, which win |
//! | `own` | The providers that the program serves |

mod cache;
mod cli_config;
mod own;
mod package;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use cdk_engine::Engine;
use cdk_project::{env, files};
use ring::digest::SHA256;

pub use cache::ProviderCache;
pub use cli_config::CliConfig;
pub use own::{install_own, is_about_own};
pub use package::Package;

/// The folder that all projects share, in the environment of `engine`.
pub fn cache_folder(engine: &Engine) -> Option<PathBuf> {
    cdk_engine::cache_folder(engine.var(env::CACHE_DIR).map(Into::into))
}

/// SHA-256, in hexadecimal.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(ring::digest::digest(&SHA256, bytes.as_ref()))
}

/// The length of a [`digest`].
const CHECKSUM_BYTES: usize = 64;

/// Files that save work, of which only the most recently used are kept. Any run may add or drop one
/// at any time, and a folder that cannot be written only costs time. Each file starts with the
/// checksum of its content, so that a damaged one counts as missing.
pub struct Memo {
    folder: Option<PathBuf>,
    capacity: usize,
}

impl Memo {
    pub fn new(cache: Option<&Path>, name: &str, capacity: usize) -> Self {
        Self { folder: cache.map(|cache| cache.join(name)), capacity }
    }

    pub fn read(&self, key: &str) -> Option<Vec<u8>> {
        let path = self.folder.as_ref()?.join(digest(key));
        let _ = File::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
        let mut checksum = fs::read(path).ok()?;
        let content =
            (checksum.len() >= CHECKSUM_BYTES).then(|| checksum.split_off(CHECKSUM_BYTES))?;
        (checksum == digest(&content).as_bytes()).then_some(content)
    }

    pub fn write(&self, key: &str, content: &[u8]) {
        let Some(folder) = &self.folder else { return };
        let write = || -> std::io::Result<()> {
            files::create_private_dir(folder)?;
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(digest(content).as_bytes())?;
            file.write_all(content)?;
            file.persist(folder.join(digest(key)))?;
            let dated =
                |entry: fs::DirEntry| Some((entry.metadata().ok()?.modified().ok()?, entry.path()));
            let mut entries = Vec::from_iter(fs::read_dir(folder)?.flatten().filter_map(dated));
            entries.sort();
            entries.iter().rev().skip(self.capacity).try_for_each(|(_, path)| fs::remove_file(path))
        };
        let _ = write();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_memo_counts_as_missing() {
        let cache = tempfile::tempdir().unwrap();
        let memo = Memo::new(Some(cache.path()), "schemas", 1);
        memo.write("key", b"sensitive: true");
        assert_eq!(memo.read("key").unwrap(), b"sensitive: true");

        let path = cache.path().join("schemas").join(digest("key"));
        let whole = fs::read_to_string(&path).unwrap();
        for damaged in [&whole.replace("true", "null"), &whole[..70], &whole[..9], ""] {
            fs::write(&path, damaged).unwrap();
            assert_eq!(memo.read("key"), None);
        }
    }
}
