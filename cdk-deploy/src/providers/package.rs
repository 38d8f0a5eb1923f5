//! An installed provider, and whether it is the one that the lock file names.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use cdk_hcl::ProviderLock;
use ring::digest::{Context, SHA256};
use serde::{Deserialize, Serialize};

use super::Memo;

/// How the engines' names for this system start, as in `linux_amd64`.
const SYSTEM: &str = if cfg!(target_os = "macos") { "darwin" } else { std::env::consts::OS };

/// A provider's unpacked files, and its entry in a lock file.
#[derive(Clone, Serialize, Deserialize)]
pub struct Package {
    /// `host/namespace/type`.
    pub address: String,
    /// Such as `.terraform/providers/HOST/NAMESPACE/TYPE/VERSION/linux_amd64`.
    pub folder: PathBuf,
    /// The checksums that the lock file allows.
    pub allowed: Vec<String>,
}

impl Package {
    /// The folder below `data_dir` that has a package of `lock` for each platform.
    pub fn version_folder(data_dir: &Path, lock: &ProviderLock) -> PathBuf {
        data_dir.join("providers").join(&lock.address).join(&lock.version)
    }

    /// The package that the engine would run, unless it is missing or there is a choice.
    pub fn installed(data_dir: &Path, lock: &ProviderLock) -> Option<Self> {
        let entries = fs::read_dir(Self::version_folder(data_dir, lock)).ok()?.flatten();
        let mut folders = entries
            .filter(|entry| entry.file_name().to_string_lossy().starts_with(SYSTEM))
            .map(|entry| entry.path())
            .filter(|path| path.is_dir());
        let folder = folders.next().filter(|_| folders.next().is_none())?;
        Some(Self::at(folder, lock))
    }

    pub fn at(folder: PathBuf, lock: &ProviderLock) -> Self {
        Self { address: lock.address.clone(), folder, allowed: lock.hashes.clone() }
    }

    /// Its program, chosen as the engine does: the first file with a fitting name.
    pub fn program(&self) -> Option<PathBuf> {
        cdk_plugin::client::program_in(&self.folder, self.address.rsplit('/').next()?)
    }

    /// Its `h1:` checksum, if it can be run and the lock file allows it. As with the engine, an
    /// entry with no checksums allows any.
    ///
    /// The checksum is remembered in `cache` until one of the files is touched.
    pub fn verify(&self, cache: Option<&Path>) -> Option<String> {
        // No checksum covers the permission to run it.
        fs::metadata(self.program()?).ok().filter(|it| it.mode() & 0o100 != 0)?;
        let (memo, identity) = (Memo::new(cache, "checksums", 500), self.identity().ok()?);
        let remembered = memo.read(&identity).and_then(|text| String::from_utf8(text).ok());
        let checksum = match remembered {
            Some(checksum) => checksum,
            None => {
                let checksum = self.checksum().ok()?;
                if self.identity().ok()? != identity {
                    return None;
                }
                memo.write(&identity, checksum.as_bytes());
                checksum
            }
        };
        (self.allowed.is_empty() || self.allowed.contains(&checksum)).then_some(checksum)
    }

    /// Text that changes whenever a file does. No program can set a file's time of change.
    fn identity(&self) -> io::Result<String> {
        let describe = |name: String| {
            let it = fs::metadata(self.folder.join(&name))?;
            let times = (it.mtime(), it.mtime_nsec(), it.ctime(), it.ctime_nsec());
            Ok(format!("{:?}\n", (name, it.dev(), it.ino(), it.size(), times)))
        };
        self.files()?.into_iter().map(describe).collect()
    }

    /// The SHA-256 of a list of the files with their own, as `sha256sum` would print it.
    fn checksum(&self) -> io::Result<String> {
        let (mut list, mut buffer) = (Context::new(&SHA256), vec![0; 1 << 18]);
        for name in self.files()? {
            let (mut file, mut content) =
                (File::open(self.folder.join(&name))?, Context::new(&SHA256));
            while let length @ 1.. = file.read(&mut buffer)? {
                content.update(&buffer[..length]);
            }
            list.update(format!("{}  {name}\n", hex::encode(content.finish())).as_bytes());
        }
        Ok(format!("h1:{}", BASE64_STANDARD.encode(list.finish())))
    }

    /// The sorted paths of its files, below its folder.
    pub fn files(&self) -> io::Result<Vec<String>> {
        let mut names = Vec::new();
        for entry in walkdir::WalkDir::new(&self.folder).min_depth(1) {
            let entry = entry?;
            if !entry.file_type().is_dir() {
                let name = entry.path().strip_prefix(&self.folder).ok().and_then(Path::to_str);
                names.push(name.ok_or(io::ErrorKind::InvalidFilename)?.to_owned());
            }
        }
        names.sort();
        Ok(names)
    }
}
