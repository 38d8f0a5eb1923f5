//! `cdktf.stacks/`: the committed record of every state that the project's stacks have used.
//!
//! It is how a fresh clone knows of a stack that has left the program, or of a backend that has
//! changed. Each state has a file of its own, so that branches merge without a conflict.

mod entry;
mod providers;

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

pub use entry::Entry;

use crate::ordered::SmallMap;
use crate::{Error, Result, files};

/// The entries in one folder.
#[derive(Debug, Clone)]
pub struct Record {
    folder: PathBuf,
    /// Each entry by the path of its file.
    files: SmallMap<PathBuf, Entry>,
}

impl Record {
    /// The record's name in the project folder.
    pub const FOLDER: &str = "cdktf.stacks";

    /// Reads the record of the project at `root`. A missing one is empty.
    pub fn of_project(root: &Path) -> Result<Self> {
        Self::read(root.join(Self::FOLDER))
    }

    /// Reads the record in `folder`. A missing one is empty.
    pub fn read(folder: PathBuf) -> Result<Self> {
        let listing = match fs::read_dir(&folder) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            listing => listing.and_then(Iterator::collect),
        };
        let mut by_file = SmallMap::default();
        for file in listing.map_err(Error::io("read", &folder))?.iter().map(fs::DirEntry::path) {
            let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
            if name.ends_with(".json") && !name.starts_with('.') {
                let entry = Entry::parse(&files::read_text(&file, 16)?, &file)?;
                by_file.insert(file, entry);
            }
        }
        Ok(Self { folder, files: by_file })
    }

    /// The entries, in the order of their files' names.
    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.files.entries().iter().map(|(_, entry)| entry)
    }

    /// The stored entry for the same stack and state as `entry`.
    pub fn find(&self, entry: &Entry) -> Option<&Entry> {
        self.files.get(&self.file_of(entry))
    }

    /// The file in which `entry` is, or would be, stored.
    pub fn file_of(&self, entry: &Entry) -> PathBuf {
        let usual = self.folder.join(entry.file_name());
        if self.files.get(&usual).is_some_and(|stored| stored.is_same(entry)) {
            return usual;
        }
        // A file that was edited or renamed by hand still counts.
        let found = self.files.entries().iter().find(|(_, stored)| stored.is_same(entry));
        found.map_or(usual, |(file, _)| file.clone())
    }

    /// Records a stack as the program now has it, and keeps what earlier runs noted of its state.
    pub fn add(&mut self, mut entry: Entry) -> Result<()> {
        if let Some(stored) = self.find(&entry) {
            entry.inherit(stored);
        }
        self.put(entry)
    }

    /// Stores `entry` as it is. An unchanged file is not touched, whatever its line endings.
    pub fn put(&mut self, entry: Entry) -> Result<()> {
        let file = self.file_of(&entry);
        if self.files.get(&file) == Some(&entry) {
            return Ok(());
        }
        // Runs with different output folders share no lock, so each has a draft of its own.
        let draft = self.folder.join(format!(".{}.draft", std::process::id()));
        let written = fs::create_dir_all(&self.folder)
            .and_then(|()| fs::write(&draft, entry.to_text()))
            .and_then(|()| fs::rename(&draft, &file));
        written
            .inspect_err(|_| drop(fs::remove_file(&draft)))
            .map_err(Error::io("write", &file))?;
        self.files.insert(file, entry);
        Ok(())
    }

    /// Deletes the file of `entry`. Returns its path, if there was one.
    pub fn remove(&mut self, entry: &Entry) -> Result<Option<PathBuf>> {
        let file = self.file_of(entry);
        self.files.remove(&file);
        match fs::remove_file(&file) {
            Ok(()) => Ok(Some(file)),
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
            Err(cause) => Err(Error::io("delete", &file)(cause)),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn entry(key: &str, region: &str) -> Entry {
        let backend = json!({"s3": {"bucket": "b", "key": key, "secret_key": "hidden"}});
        let config =
            json!({"terraform": {"backend": backend}, "provider": {"aws": [{"region": region}]}});
        Entry::new("web", &config, "/p/cdktf.out".as_ref(), "/p".as_ref())
    }

    #[test]
    fn the_stored_format_is_frozen() {
        let root = tempfile::tempdir().unwrap();
        Record::of_project(root.path()).unwrap().add(entry("k", "eu")).unwrap();
        let text = fs::read_to_string(root.path().join("cdktf.stacks/web.12bc4224.json")).unwrap();
        let expected = json!({
            "format": 1,
            "stack": "web",
            "backend": {"type": "s3", "settings": {"bucket": "b", "key": "k"}},
            "config": {"provider": {"aws": [{"region": "eu"}]}},
        });
        assert_eq!(text, format!("{expected:#}\n"));
    }

    #[test]
    fn a_new_state_is_added_and_a_known_one_keeps_its_notes() {
        let root = tempfile::tempdir().unwrap();
        let mut record = Record::of_project(root.path()).unwrap();
        record.add(Entry { dependencies: ["base".into()].into(), ..entry("k", "eu") }).unwrap();
        record.add(entry("k", "us")).unwrap();
        record.add(entry("other", "us")).unwrap();
        let record = Record::of_project(root.path()).unwrap();
        assert_eq!(record.entries().count(), 2);
        let expected = Entry { dependencies: ["base".into()].into(), ..entry("k", "us") };
        assert_eq!(record.find(&expected), Some(&expected));
    }

    #[test]
    fn a_file_from_windows_is_left_alone_and_a_damaged_one_is_refused() {
        let root = tempfile::tempdir().unwrap();
        let file = root.path().join("cdktf.stacks/renamed.JSON");
        let text = entry("k", "eu").to_text();
        let from_windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        files::write_if_changed(&file, from_windows.as_bytes()).unwrap();
        Record::of_project(root.path()).unwrap().add(entry("k", "eu")).unwrap();
        assert_eq!(fs::read_to_string(&file).unwrap(), from_windows);
        assert_eq!(fs::read_dir(file.parent().unwrap()).unwrap().count(), 1);

        for (damaged, expected) in [
            (format!("<<<<<<< HEAD\n{text}"), "finish the merge"),
            (text.replace("\"format\": 1", "\"format\": 2"), "a newer version"),
            (text.replace("\"format\": 1", "\"format\": 2, \"new\": 0"), "a newer version"),
            (text.replace("\"web\"", "\"../web\""), "cannot name a stack"),
        ] {
            fs::write(&file, damaged).unwrap();
            let message = Record::of_project(root.path()).unwrap_err().to_string();
            assert!(message.contains(expected), "{message}");
        }
    }
}
