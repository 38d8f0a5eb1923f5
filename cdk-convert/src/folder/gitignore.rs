//! Keeping out of git whatever was kept out of it in the source folder, and keeping in what was in.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use cdk_hcl::{File, tfvars};
use cdk_project::files;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::Result;
use crate::paths::{FILES_FOLDER, relative_path};

const FILE_NAME: &str = ".gitignore";

/// Adds to the `.gitignore` of `project`, which has got `copies` from the source `folder`. Each is
/// a file or a folder with its copy, and a folder comes before its content. Returns the copies that
/// are now ignored.
pub fn extend(folder: &Path, project: &Path, copies: &[(PathBuf, PathBuf)]) -> Result<Vec<String>> {
    let (mut rules, committed) = (Rules::around(folder), committed_files(folder));
    let (mut ignored, mut kept) = (Vec::<String>::new(), Vec::new());
    for (original, copy) in copies {
        let path = relative_path(project, copy);
        if ignored.last().is_some_and(|outer| Path::new(&path).starts_with(outer)) {
            continue;
        }
        // The copy of a link has the content of its target, which git never saw through the link.
        let real = files::real_path(original);
        let is_committed = committed.contains(&real);
        if !is_committed && (rules.ignore(original) || rules.ignore(&real)) {
            ignored.push(path);
        } else if is_committed && tfvars::is_variable_file(&path) {
            kept.push(path);
        }
    }

    let (old, new) = (folder.join(FILE_NAME), project.join(FILE_NAME));
    let old = if old.is_file() { files::read_text(&old, 16)? } else { String::new() };
    let own = files::read_text(&new, 16)?;
    let has_files = project.join(FILES_FOLDER).exists();
    let moved = old.lines().filter(|_| has_files).filter_map(moved_rule).collect();
    let mut text = section("The rules of the Terraform folder, for its files.", moved);
    // Later rules win, so an old exception cannot let a state file in.
    text += &format!("{own}\n");
    text += &section(
        "These were committed, and a clone needs their values.",
        kept.iter().map(|path| format!("!{}", exact_rule(path))).collect(),
    );
    text += &section(
        "The originals of these were not for committing.",
        ignored.iter().map(|path| exact_rule(path)).collect(),
    );
    files::write_if_changed(&new, format!("{}\n", text.trim_end()).as_bytes())?;
    Ok(ignored)
}

/// Fails if git ignores one of the configuration `files` in `folder`. It may hold secrets, and its
/// blocks would become part of the Rust, which is committed.
pub fn check_none_is_ignored(folder: &Path, files: &[File]) -> Result<()> {
    let (mut rules, committed) = (Rules::around(folder), committed_files(folder));
    // Then nothing tells one file from another.
    if rules.ignore(folder) {
        return Ok(());
    }
    let mut paths = files.iter().filter_map(|file| Some(folder.join(file.path.file_name()?)));
    let Some(ignored) = paths.find(|path| !committed.contains(path) && rules.ignore(path)) else {
        return Ok(());
    };
    Err(cdk_project::Error::fixable(
        &ignored,
        "git ignores this file, but what it holds would be in the Rust that you commit",
        "move any secret in it to a variable and a `.tfvars` file, and then stop ignoring it",
    )
    .into())
}

fn section(title: &str, rules: Vec<String>) -> String {
    if rules.is_empty() { String::new() } else { format!("# {title}\n{}\n\n", rules.join("\n")) }
}

/// A rule of the source folder, changed to apply below [`FILES_FOLDER`] and nowhere else.
fn moved_rule(line: &str) -> Option<String> {
    if line.trim().is_empty() || line.starts_with('#') {
        return None;
    }
    let (negation, pattern) = line.strip_prefix('!').map_or(("", line), |rest| ("!", rest));
    let is_anchored = pattern.trim_end().trim_end_matches('/').contains('/');
    let depth = if is_anchored { "" } else { "**/" };
    Some(format!("{negation}/{FILES_FOLDER}/{depth}{}", pattern.trim_start_matches('/')))
}

/// The rule that matches only `path`.
fn exact_rule(path: &str) -> String {
    path.chars().fold(String::from("/"), |mut rule, letter| {
        let _ = match letter {
            '*' | '?' | '[' | '\\' | ' ' => write!(rule, "\\{letter}"),
            // A rule cannot hold a line break.
            '\n' | '\r' => write!(rule, "?"),
            _ => write!(rule, "{letter}"),
        };
        rule
    })
}

/// The files below `folder` that git tracks. There is none without git or a repository.
fn committed_files(folder: &Path) -> HashSet<PathBuf> {
    let output = Command::new("git").args(["ls-files", "-z"]).current_dir(folder).output();
    let names = output.map(|output| output.stdout).unwrap_or_default();
    String::from_utf8_lossy(&names).split_terminator('\0').map(|name| folder.join(name)).collect()
}

/// The ignore files of a repository, each read when it is first needed.
struct Rules {
    /// The repository's folder, or the source folder if that is in no repository.
    top: PathBuf,
    by_folder: HashMap<PathBuf, Gitignore>,
}

impl Rules {
    fn around(folder: &Path) -> Self {
        let top = folder.ancestors().find(|above| above.join(".git").exists()).unwrap_or(folder);
        Self { top: top.into(), by_folder: HashMap::new() }
    }

    /// Whether git would leave `path` out. It leaves out all that is outside the repository.
    fn ignore(&mut self, path: &Path) -> bool {
        let top = self.top.clone();
        let mut levels = path.ancestors().take_while(|level| *level != top);
        !path.starts_with(&top) || levels.any(|level| self.match_exactly(level, &top))
    }

    /// The nearest file that has a rule for `path` decides.
    fn match_exactly(&mut self, path: &Path, top: &Path) -> bool {
        let mut folders = path.ancestors().skip(1).take_while(|folder| folder.starts_with(top));
        let verdict = folders.find_map(|folder| {
            let rules = self.by_folder.entry(folder.into()).or_insert_with(|| {
                let mut rules = GitignoreBuilder::new(folder);
                // As in git, a missing file and a malformed line have no effect.
                rules.add(folder.join(".git/info/exclude"));
                rules.add(folder.join(FILE_NAME));
                rules.build().unwrap_or_else(|_| Gitignore::empty())
            });
            let found = rules.matched(path, path.is_dir());
            (!found.is_none()).then(|| found.is_ignore())
        });
        verdict == Some(true)
    }
}
