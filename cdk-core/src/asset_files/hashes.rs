//! The hashes of large files, remembered between runs so that an unchanged one is not even read.

use std::collections::BTreeMap;
use std::fs::{File, Metadata};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use cdk_project::files;

use super::os;

/// A smaller file is hashed about as fast as it is looked up.
const MIN_SIZE_TO_CACHE: u64 = 1 << 20;

/// A file that changed more recently could change again within one tick of its file system's clock,
/// unnoticed.
const MIN_AGE_TO_CACHE: Duration = Duration::from_secs(3);

/// Hashes by the [`os::stamp`] of their file.
#[derive(Default)]
pub(crate) struct Hashes {
    earlier: Option<BTreeMap<String, String>>,
    /// The hashes that this run has used. Only these are saved for the next.
    used: BTreeMap<String, String>,
}

impl Hashes {
    pub(super) fn of(
        &mut self,
        path: &Path,
        metadata: &Metadata,
        output_dir: &Path,
    ) -> io::Result<String> {
        let is_old_enough =
            |changed: &SystemTime| changed.elapsed().is_ok_and(|age| age > MIN_AGE_TO_CACHE);
        let stamp = (metadata.len() >= MIN_SIZE_TO_CACHE).then(|| os::stamp(metadata)).flatten();
        let Some((stamp, _)) = stamp.filter(|(_, changed)| is_old_enough(changed)) else {
            return read(path, metadata);
        };
        let earlier = self
            .earlier
            .get_or_insert_with(|| files::read_json(&file_in(output_dir), 64).unwrap_or_default());
        let hash = match self.used.get(&stamp).or(earlier.get(&stamp)) {
            Some(hash) => hash.clone(),
            None => read(path, metadata)?,
        };
        self.used.insert(stamp, hash.clone());
        Ok(hash)
    }

    /// The content of the file for the next run, if there is anything to remember.
    pub fn to_save(&self) -> Option<Vec<u8>> {
        (!self.used.is_empty())
            .then(|| serde_json::to_vec(&self.used).expect("hashes are plain data"))
    }
}

pub(crate) fn file_in(output_dir: &Path) -> PathBuf {
    output_dir.join(cdk_project::stack_folder::ASSET_HASHES_FILE)
}

pub(super) fn read(path: &Path, metadata: &Metadata) -> io::Result<String> {
    let mut hasher = md5::Context::new();
    let buffer = metadata.len().clamp(1, 1 << 18) as usize;
    io::copy(&mut BufReader::with_capacity(buffer, File::open(path)?), &mut hasher)?;
    Ok(format!("{:X}", hasher.finalize()))
}
