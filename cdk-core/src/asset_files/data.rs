//! What an asset holds.

use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use crate::error::At;

/// The folder, in a stack's folder, that holds the copies.
pub(crate) const FOLDER: &str = "assets";

/// Its `Debug` text is a part of the hash, so the names are frozen.
#[derive(Clone, Copy, PartialEq, Debug)]
pub(crate) enum Form {
    File,
    Folder,
    Zip,
}

/// An asset whose source has been read.
pub(crate) struct AssetData {
    pub construct_path: String,
    pub at: At,
    /// `assets/<logical id>/<hash>`.
    pub folder: String,
    /// What the configuration refers to: the folder, or the one file in it.
    pub path: String,
    /// The hash of the content, even if the path holds another.
    pub digest: String,
    pub hash: String,
    pub form: Form,
    pub entries: Vec<Entry>,
}

impl AssetData {
    /// The files that it was read from.
    pub fn sources(&self) -> impl Iterator<Item = &Path> {
        self.entries.iter().filter_map(|entry| match &entry.content {
            Content::File(file) => Some(&*file.source),
            _ => None,
        })
    }
}

pub(crate) struct Entry {
    /// Its path inside the asset, with `/`.
    pub name: String,
    pub content: Content,
}

pub(crate) enum Content {
    Folder,
    Link(String),
    File(SourceFile),
}

pub(crate) struct SourceFile {
    pub source: PathBuf,
    pub size: u64,
    pub executable: bool,
    pub modified: Option<SystemTime>,
    pub digest: String,
}

impl Content {
    /// Text that differs whenever the content does.
    pub fn fingerprint(&self) -> String {
        match self {
            Self::Folder => "folder".into(),
            Self::Link(target) => format!("link {target}"),
            Self::File(file) => {
                format!("{} {}", if file.executable { "program" } else { "file" }, file.digest)
            }
        }
    }
}

impl SourceFile {
    /// Fails if the file has changed since it was hashed. A copy of the new content under the old
    /// hash would never be renewed.
    pub fn ensure_unchanged(&self) -> io::Result<()> {
        let now = fs::metadata(&self.source)?;
        if (now.len(), now.modified().ok()) == (self.size, self.modified) {
            return Ok(());
        }
        let source = self.source.display();
        Err(io::Error::other(format!(
            "{source} changed after its asset was added; add the asset once it is complete"
        )))
    }
}

pub(crate) fn digest(form: Form, entries: &[Entry]) -> String {
    let mut hasher = md5::Context::new();
    hasher.consume(format!("{form:?}\0"));
    entries.iter().for_each(|entry| {
        hasher.consume(format!("{}\0{}\0", entry.name, entry.content.fingerprint()))
    });
    format!("{:X}", hasher.finalize())
}
