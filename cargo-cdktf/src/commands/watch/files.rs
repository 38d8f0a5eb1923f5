//! Which files `watch` looks at, and how it sees them change.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use cdk_project::{Project, Record};
use globset::{Glob, GlobSet};

use crate::ui;

/// Polling needs no limit on watches, and works on network and container mounts too.
const INTERVAL: Duration = Duration::from_millis(300);

/// What Cargo, synthesis and deploys write in the project folder, besides the output folder.
const GENERATED: [&str; 3] = ["target", Record::FOLDER, "*.tfstate*"];

pub struct WatchedFiles {
    root: PathBuf,
    output_dir: PathBuf,
    generated: GlobSet,
    /// The project's `watchPattern`. If it is empty, every file is watched.
    patterns: GlobSet,
    var_files: Vec<PathBuf>,
}

/// The size and time of each watched file, by its path from the project folder.
#[derive(Clone, PartialEq)]
pub struct Snapshot(BTreeMap<PathBuf, (u64, Option<SystemTime>)>);

impl WatchedFiles {
    pub fn new(project: &Project, var_files: &[PathBuf]) -> Result<Self> {
        let patterns = project.config.watch_pattern.iter().flatten();
        Ok(Self {
            root: project.root.clone(),
            output_dir: project.output_dir(),
            generated: glob_set(GENERATED)?,
            patterns: glob_set(patterns.map(|glob| glob.trim_start_matches("./")))?,
            var_files: var_files.to_vec(),
        })
    }

    pub fn snapshot(&self) -> Snapshot {
        let (root, output_dir) = (self.root.clone(), self.output_dir.clone());
        let generated = self.generated.clone();
        let mut walk = ignore::WalkBuilder::new(&self.root);
        walk.require_git(false).filter_entry(move |entry| {
            let path = entry.path();
            path != output_dir && !generated.is_match(path.strip_prefix(&root).unwrap_or(path))
        });
        let unignored = walk.build().flatten().map(ignore::DirEntry::into_path);

        // Files of variables are inputs although git ignores them.
        let in_root = fs::read_dir(&self.root).into_iter().flatten().flatten();
        let variables = in_root.map(|entry| entry.path()).filter(|path| holds_variables(path));

        let describe = |path: PathBuf| {
            let metadata = path.metadata().ok().filter(|metadata| metadata.is_file())?;
            let path = path.strip_prefix(&self.root).unwrap_or(&path);
            (self.patterns.is_empty() || self.patterns.is_match(path))
                .then(|| (path.to_owned(), (metadata.len(), metadata.modified().ok())))
        };
        let all = unignored.chain(variables).chain(self.var_files.iter().cloned());
        Snapshot(all.filter_map(describe).collect())
    }

    /// Returns once the files differ from `start` and have stopped changing, or on an interrupt.
    pub fn wait_for_change(&self, start: &Snapshot) -> Snapshot {
        let mut last = start.clone();
        while !ui::interrupt().is_raised() {
            std::thread::sleep(INTERVAL);
            let now = self.snapshot();
            if now == last && now != *start {
                break;
            }
            last = now;
        }
        last
    }
}

impl Snapshot {
    /// The files that were made, changed or deleted between this snapshot and `later`.
    pub fn changes(&self, later: &Self) -> BTreeSet<PathBuf> {
        let paths = self.0.keys().chain(later.0.keys());
        paths.filter(|path| self.0.get(*path) != later.0.get(*path)).cloned().collect()
    }
}

fn holds_variables(path: &Path) -> bool {
    [".tfvars", ".tfvars.json"].iter().any(|ending| path.to_string_lossy().ends_with(ending))
}

fn glob_set<'a>(globs: impl IntoIterator<Item = &'a str>) -> Result<GlobSet> {
    Ok(GlobSet::new(globs.into_iter().map(Glob::new).collect::<Result<Vec<_>, _>>()?)?)
}
