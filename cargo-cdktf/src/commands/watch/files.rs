//! Which files `watch` looks at, and how it sees them change.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use cdk_project::stack_folder::is_variable_file;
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
    /// The sources of what the app builds, which may be anywhere. No pattern narrows them.
    inputs: BTreeSet<PathBuf>,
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
            inputs: BTreeSet::new(),
        })
    }

    /// Also watches these files and folders from now on. Returns whether any of them is new.
    pub fn follow(&mut self, inputs: Vec<PathBuf>) -> bool {
        let known = self.inputs.len();
        self.inputs.extend(inputs);
        self.inputs.len() > known
    }

    pub fn snapshot(&self) -> Snapshot {
        // Files of variables are inputs although git ignores them.
        let in_root = fs::read_dir(&self.root).into_iter().flatten().flatten();
        let variables = in_root.map(|entry| entry.path()).filter(|path| holds_variables(path));
        let is_chosen =
            |path: &PathBuf| self.patterns.is_empty() || self.patterns.is_match(self.shorten(path));
        let own = self.walk(&self.root).chain(variables).chain(self.var_files.iter().cloned());
        let all =
            own.filter(is_chosen).chain(self.inputs.iter().flat_map(|input| self.walk(input)));
        let describe = |path: PathBuf| {
            let metadata = path.metadata().ok().filter(|metadata| metadata.is_file())?;
            Some((self.shorten(&path).to_owned(), (metadata.len(), metadata.modified().ok())))
        };
        Snapshot(all.filter_map(describe).collect())
    }

    /// What is at or below `start`, and is neither ignored nor generated.
    fn walk(&self, start: &Path) -> impl Iterator<Item = PathBuf> + use<> {
        let (bases, output_dir) = ([self.root.clone(), start.to_owned()], self.output_dir.clone());
        let generated = self.generated.clone();
        let mut walk = ignore::WalkBuilder::new(start);
        walk.require_git(false).filter_entry(move |entry| {
            let mut relative = bases.iter().filter_map(|base| entry.path().strip_prefix(base).ok());
            entry.path() != output_dir && !relative.any(|path| generated.is_match(path))
        });
        walk.build().flatten().map(ignore::DirEntry::into_path)
    }

    fn shorten<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.root).unwrap_or(path)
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
    /// Adds the files that only `later` has, if they have not been changed since `start`.
    pub fn add_unchanged(&mut self, later: &Self, start: SystemTime) {
        for (path, stamp) in later.0.iter().filter(|(_, (_, modified))| *modified < Some(start)) {
            self.0.entry(path.clone()).or_insert(*stamp);
        }
    }

    /// The files that were made, changed or deleted between this snapshot and `later`.
    pub fn changes(&self, later: &Self) -> BTreeSet<PathBuf> {
        let paths = self.0.keys().chain(later.0.keys());
        paths.filter(|path| self.0.get(*path) != later.0.get(*path)).cloned().collect()
    }
}

fn holds_variables(path: &Path) -> bool {
    is_variable_file(&path.to_string_lossy())
}

fn glob_set<'a>(globs: impl IntoIterator<Item = &'a str>) -> Result<GlobSet> {
    Ok(GlobSet::new(globs.into_iter().map(Glob::new).collect::<Result<Vec<_>, _>>()?)?)
}
