//! Remembering which local states have held resources, so that a missing file is not taken for a
//! first deploy.
//!
//! The note goes into the record, which tells a fresh clone once it is committed. A copy goes into
//! git's own folder, which all worktrees share and `git clean` leaves alone.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Mutex, OnceLock};

use cdk_project::record::{Entry, Record};

use crate::Result;
use crate::context::lock;

pub struct Notes<'a> {
    root: &'a Path,
    pub record: Mutex<Record>,
    /// `None` outside a repository.
    in_git: OnceLock<Option<Mutex<Record>>>,
}

impl<'a> Notes<'a> {
    pub fn new(root: &'a Path) -> Result<Self> {
        Ok(Self { root, record: Mutex::new(Record::of_project(root)?), in_git: OnceLock::new() })
    }

    /// The lineage of each of the entry's workspaces that was seen with resources.
    pub fn deployed(&self, entry: &Entry) -> BTreeMap<String, String> {
        let noted = |record: &Mutex<Record>| Some(lock(record).find(entry)?.deployed.clone());
        self.records(entry).filter_map(noted).flatten().collect()
    }

    /// Notes the lineage of a workspace's state that has resources, or with `None` that it has
    /// none.
    pub fn set_deployed(
        &self,
        entry: &Entry,
        workspace: &str,
        lineage: Option<&str>,
    ) -> Result<()> {
        for (index, record) in self.records(entry).enumerate() {
            let (mut record, is_copy) = (lock(record), index > 0);
            let bare = (is_copy && lineage.is_some())
                .then(|| Entry::of_backend(&entry.stack, &entry.backend));
            let Some(mut noted) = record.find(entry).cloned().or(bare) else { continue };
            match lineage {
                Some(lineage) => noted.deployed.insert(workspace.into(), lineage.into()),
                None => noted.deployed.remove(workspace),
            };
            match is_copy {
                // Git's folder may be another user's, as in a container, and the record will do.
                true if noted.deployed.is_empty() => drop(record.remove(&noted)),
                true => drop(record.put(noted)),
                false => record.put(noted)?,
            }
        }
        Ok(())
    }

    /// Drops the entry and all that was noted of it. Returns its file, if it was in the record.
    pub fn remove(&self, entry: &Entry) -> Result<Option<PathBuf>> {
        self.records(entry).skip(1).for_each(|copy| drop(lock(copy).remove(entry)));
        Ok(lock(&self.record).remove(entry)?)
    }

    /// Whether git has ever been given `file`, in any branch.
    pub fn is_committed(&self, file: &Path) -> bool {
        let file = file.to_string_lossy();
        git(self.root, &["log", "--all", "-1", "--format=%h", "--", &file])
            .is_some_and(|found| !found.is_empty())
    }

    /// The name of the branch that is checked out.
    pub fn branch(&self) -> Option<String> {
        git(self.root, &["branch", "--show-current"])
    }

    /// The record, and then its copy, if the entry's states are local.
    fn records(&self, entry: &Entry) -> impl Iterator<Item = &Mutex<Record>> {
        let open_copy = || {
            let answer = git(self.root, &["rev-parse", "--git-common-dir", "--show-prefix"])?;
            let (git_dir, project) = answer.split_once('\n').unwrap_or((&answer, ""));
            let folder = self.root.join(git_dir).join("cdktf").join(project).join(Record::FOLDER);
            Record::read(folder).ok().map(Mutex::new)
        };
        let records = entry
            .backend
            .is_local()
            .then(|| [Some(&self.record), self.in_git.get_or_init(open_copy).as_ref()]);
        records.into_iter().flatten().flatten()
    }
}

/// `None` outside a repository, or without git.
fn git(folder: &Path, args: &[&str]) -> Option<String> {
    let output =
        Command::new("git").args(args).current_dir(folder).stdin(Stdio::null()).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
}
