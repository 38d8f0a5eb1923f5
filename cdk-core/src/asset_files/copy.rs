//! Brings the `assets` folder of a stack up to date.
//!
//! A ledger in that folder lists each path that synthesis wrote, with a fingerprint. It tells which
//! copies are current, and which files may be deleted: anything else there is the user's, or
//! Terraform's.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;
use std::time::SystemTime;

use cdk_project::{Error, Result, files, ordered};

use super::data::{AssetData, Content, Entry, FOLDER, Form};
use super::{archive, os};

const LEDGER: &str = ".written.json";

/// The fingerprint of each path, which is relative to the stack's folder.
pub(super) type Ledger = BTreeMap<String, String>;

pub(super) enum Wanted<'a> {
    Copy(&'a Content),
    Archive(&'a [Entry]),
    AsItIs,
}

/// Copies what is missing or differs, and deletes the copies that `assets` no longer has.
pub(crate) fn update(stack_dir: &Path, assets: &[Rc<AssetData>]) -> Result<()> {
    let folder = stack_dir.join(FOLDER);
    let ledger_path = folder.join(LEDGER);
    let written_at = fs::metadata(&ledger_path).and_then(|ledger| ledger.modified()).ok();
    if assets.is_empty() && written_at.is_none() {
        return Ok(());
    }
    // Without a readable ledger everything is copied again, and nothing is deleted.
    let before: Ledger = files::read_json(&ledger_path, 1024).unwrap_or_default();
    let mut wanted = wanted(assets);
    // The earlier copy of an asset that was not made stays, since a deploy may be using it.
    for asset in assets.iter().filter(|asset| asset.absence.is_some()) {
        let folder = asset.folder_of_all_copies();
        let is_its = |(path, _): &(&String, &String)| Path::new(path).starts_with(folder);
        let copy = before.range(folder.to_owned()..).filter(is_its);
        wanted.extend(copy.map(|(path, old)| (path.clone(), (old.clone(), Wanted::AsItIs))));
    }

    // Old copies stay until the new ones are complete, unless both are in the same folder, which
    // happens with an explicit hash.
    let live: HashSet<&str> = assets.iter().map(|asset| &*asset.folder).collect();
    let blocks_new_copy = |path: &str| {
        path.match_indices('/').nth(2).is_some_and(|(end, _)| live.contains(&path[..end]))
    };
    let is_stale =
        |(path, old): &(&String, &String)| wanted.get(*path).is_none_or(|(new, _)| new != *old);
    let stale = || before.iter().rev().filter(is_stale).map(|(path, _)| path);
    stale().filter(|path| blocks_new_copy(path)).try_for_each(|path| remove(stack_dir, path))?;

    fs::create_dir_all(&folder).map_err(Error::io("create", &folder))?;
    // New paths are listed first, with no fingerprint, so that the next run clears up if this one
    // is cut short.
    if wanted.keys().any(|path| !before.contains_key(path)) {
        let mut announced = before.clone();
        wanted.keys().for_each(|path| _ = announced.entry(path.clone()).or_default());
        save(&ledger_path, &announced)?;
    }
    let mut has_written = false;
    for (path, (fingerprint, what)) in &wanted {
        let target = stack_dir.join(path);
        let found = fs::symlink_metadata(&target).ok();
        let is_listed = before.get(path) == Some(fingerprint);
        if !(is_listed && found.as_ref().is_some_and(|found| what.is_intact(found, written_at))) {
            what.write(&target, found.as_ref(), &folder.join(".draft"))
                .map_err(Error::io("write", &target))?;
            has_written = true;
        }
    }
    stale()
        .filter(|path| !wanted.contains_key(*path))
        .try_for_each(|path| remove(stack_dir, path))?;

    if assets.is_empty() {
        return remove(stack_dir, &format!("{FOLDER}/{LEDGER}"))
            .and_then(|()| remove(stack_dir, FOLDER));
    }
    let after = wanted.iter().map(|(path, (fingerprint, _))| (path.clone(), fingerprint.clone()));
    let changed = save(&ledger_path, &ordered::collect(after))?;
    if has_written && !changed {
        let touched = File::options()
            .write(true)
            .open(&ledger_path)
            .and_then(|file| file.set_modified(SystemTime::now()));
        touched.map_err(Error::io("write", &ledger_path))?;
    }
    Ok(())
}

/// The hash in the path of the copy that the stack in `stack_dir` has of the asset `logical_id`.
pub(crate) fn last_hash(stack_dir: &Path, logical_id: &str) -> Option<String> {
    let ledger: Ledger = files::read_json(&stack_dir.join(FOLDER).join(LEDGER), 1024).ok()?;
    let above = format!("{FOLDER}/{logical_id}/");
    let complete = ledger.iter().filter(|(_, fingerprint)| !fingerprint.is_empty());
    let mut below = complete.filter_map(|(path, _)| path.strip_prefix(&above));
    below.find(|rest| !rest.contains('/')).map(Into::into)
}

/// Writes a ledger. Returns whether it changed.
pub(super) fn save(path: &Path, ledger: &Ledger) -> Result<bool> {
    files::write_if_changed(path, &serde_json::to_vec(ledger).expect("a ledger is plain data"))
}

fn wanted(assets: &[Rc<AssetData>]) -> BTreeMap<String, (String, Wanted<'_>)> {
    let copy = |content| (Content::fingerprint(content), Wanted::Copy(content));
    let mut wanted = BTreeMap::new();
    for asset in assets.iter().filter(|asset| asset.absence.is_none()) {
        wanted.extend(
            [asset.folder_of_all_copies(), &asset.folder]
                .map(|folder| (folder.into(), copy(&Content::Folder))),
        );
        if asset.form == Form::Zip {
            wanted.insert(
                asset.path.clone(),
                (format!("zip {}", asset.digest), Wanted::Archive(&asset.entries)),
            );
        } else {
            let path = |entry: &Entry| format!("{}/{}", asset.folder, entry.name);
            wanted.extend(asset.entries.iter().map(|entry| (path(entry), copy(&entry.content))));
        }
    }
    wanted
}

impl Wanted<'_> {
    /// Whether nobody has touched the copy since the ledger was written.
    fn is_intact(&self, found: &Metadata, written_at: Option<SystemTime>) -> bool {
        let is_old_file = found.is_file() && found.modified().ok() <= written_at;
        match self {
            Self::Copy(Content::Folder) => found.is_dir(),
            Self::Copy(Content::Link(_)) => found.is_symlink(),
            Self::Copy(Content::File(file)) => {
                is_old_file
                    && found.len() == file.size
                    && os::is_executable(found) == file.executable
            }
            Self::Archive(_) => is_old_file,
            Self::AsItIs => true,
        }
    }

    /// Replaces `target`, where `found` is now, in one step.
    pub(super) fn write(
        &self,
        target: &Path,
        found: Option<&Metadata>,
        draft: &Path,
    ) -> io::Result<()> {
        // A run that failed may have left a draft.
        let _ = fs::remove_file(draft);
        match self {
            Self::Copy(Content::Folder) if found.is_some_and(Metadata::is_dir) => return Ok(()),
            Self::Copy(Content::Folder) => return fs::create_dir(target),
            Self::Copy(Content::Link(link)) => {
                os::make_link(link, target.with_file_name(link).is_dir(), draft)?
            }
            Self::Copy(Content::File(file)) => {
                fs::copy(&file.source, draft).and_then(|_| file.ensure_unchanged())?
            }
            Self::AsItIs => return Ok(()),
            Self::Archive(entries) => archive::write_zip(entries, draft)?,
        }
        fs::rename(draft, target)
    }
}

fn remove(stack_dir: &Path, path: &str) -> Result<()> {
    Path::new(path)
        .strip_prefix(FOLDER)
        .map_or(Ok(()), |relative| remove_below(&stack_dir.join(FOLDER), relative))
}

/// Deletes one path of a ledger. A folder that still holds something stays.
pub(super) fn remove_below(root: &Path, relative: &Path) -> Result<()> {
    // The ledger is only a file, so it is not trusted to stay inside the folder, by name or through
    // a link.
    let is_plain = relative.components().all(|step| matches!(step, Component::Normal(_)));
    let mut folders =
        relative.ancestors().skip(1).take_while(|folder| folder.components().count() > 0);
    if !is_plain || folders.any(|folder| root.join(folder).is_symlink()) {
        return Ok(());
    }
    let path = PathBuf::from_iter(root.iter().chain(relative));
    let is_folder = fs::symlink_metadata(&path).is_ok_and(|found| found.is_dir());
    let harmless = [ErrorKind::NotFound, ErrorKind::NotADirectory, ErrorKind::DirectoryNotEmpty];
    match if is_folder { fs::remove_dir(&path) } else { fs::remove_file(&path) } {
        Err(cause) if !harmless.contains(&cause.kind()) => Err(Error::io("delete", &path)(cause)),
        _ => Ok(()),
    }
}
