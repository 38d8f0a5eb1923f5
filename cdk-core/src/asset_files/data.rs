//! What an asset holds.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::SystemTime;
use std::{fs, io};

use cdk_project::Problem;

use super::recipe::AnyRecipe;
use crate::error::At;

/// The folder, in a stack's folder, that holds the copies.
pub(crate) const FOLDER: &str = "assets";

/// The name of the file that an archive is copied to.
pub(crate) const ARCHIVE: &str = "archive.zip";

/// Its `Debug` text is a part of the hash, so the names are frozen.
#[derive(Clone, Copy, PartialEq, Debug)]
pub(crate) enum Form {
    File,
    Folder,
    Zip,
}

/// An asset whose source has been read, unless it has an `absence`.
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
    /// Why it has no entries. Its path is then that of an earlier copy, if there is one.
    pub absence: Option<Absence>,
}

pub(crate) enum Absence {
    /// The source is not there, which is a fault only for a stack that is needed.
    NoSource(Problem),
    /// It has to be built, which synthesis does if its stack is needed.
    Unbuilt { recipe: AnyRecipe, built: RefCell<Option<Rc<AssetData>>> },
}

impl AssetData {
    /// The asset as it is now: what has been built for it, or else itself.
    pub fn current(self: &Rc<Self>) -> Rc<Self> {
        match &self.absence {
            Some(Absence::Unbuilt { built, .. }) => built.borrow().clone(),
            _ => None,
        }
        .unwrap_or_else(|| self.clone())
    }

    pub fn set_built(&self, result: Rc<Self>) {
        if let Some(Absence::Unbuilt { built, .. }) = &self.absence {
            built.replace(Some(result));
        }
    }

    /// The archive that takes this one's place, and holds `entries`.
    pub fn with_entries(&self, entries: Vec<Entry>) -> Self {
        let digest = digest(Form::Zip, &entries);
        let folder = format!("{}/{digest}", self.folder_of_all_copies());
        Self {
            construct_path: self.construct_path.clone(),
            at: self.at,
            path: format!("{folder}/{ARCHIVE}"),
            folder,
            hash: digest.clone(),
            digest,
            form: Form::Zip,
            entries,
            absence: None,
        }
    }

    /// `assets/<logical id>`.
    pub fn folder_of_all_copies(&self) -> &str {
        self.folder.rsplit_once('/').map_or(&self.folder, |(above, _)| above)
    }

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
