//! Which files of the source folder the project gets.

use std::fs;
use std::path::{Path, PathBuf};

use cdk_project::{Error, files};
use walkdir::{DirEntry, WalkDir};

use super::{Child, LOCK_FILE, STATE_LIMIT_MIB, WORKSPACE_FILE, language, listing};
use crate::Result;
use crate::config::Config;
use crate::syntax::{Block, Entry, Expr, Kind};
use crate::translate::{is_path, relative_start};

/// The folder of the project that holds them. At its root, a `src` or a `Cargo.toml` would meet the
/// project's own.
pub const FOLDER: &str = "files";

/// What stays behind at any depth: it is large, or there must be only one of it.
pub fn is_never_copied(name: &str) -> bool {
    [".git", ".terraform"].contains(&name)
        || name.split('.').skip(1).any(|ending| ending == "tfstate")
}

fn is_variable_file(name: &str) -> bool {
    name.ends_with(".tfvars") || name.ends_with(".tfvars.json")
}

/// The entries of the source folder, by what becomes of them.
#[derive(Default)]
pub struct Carried {
    /// Those that go into [`FOLDER`].
    pub files: Vec<String>,
    /// Files of variable values, which go into the project folder.
    variables: Vec<String>,
    /// Those that nothing refers to.
    pub left: Vec<String>,
    /// The state files, whatever their names.
    state: Vec<PathBuf>,
}

impl Carried {
    /// Takes each entry whose name is in a string of the configuration, in its variable values or
    /// in its `state`. Takes all if the configuration runs a program, or computes the first step of
    /// a path.
    pub fn choose(
        folder: &Path,
        root: &Config,
        children: &[Child],
        state: Vec<PathBuf>,
        project: &Path,
    ) -> Result<Self> {
        let (mut carried, listing) = (Self { state, ..Self::default() }, listing(folder)?);
        carried.variables = listing.keys().filter(|name| is_variable_file(name)).cloned().collect();
        let values = carried
            .variables
            .iter()
            .map(|name| folder.join(name))
            .chain(carried.state.iter().cloned());
        let values = values
            .map(|path| files::read_text(&path, STATE_LIMIT_MIB))
            .collect::<cdk_project::Result<Vec<_>>>()?;
        let mut texts = Vec::from_iter(values.iter().map(String::as_str));
        let configs = || [root].into_iter().chain(children.iter().map(|child| &child.config));
        configs().flat_map(|config| &config.items).for_each(|item| add_strings(item, &mut texts));
        let takes_all = configs().any(|config| {
            runs_programs(config) || computes_paths(config, std::ptr::eq(config, root))
        });

        for (name, path) in listing {
            let is_own = language(&name).is_some() && path.is_file()
                || [LOCK_FILE, ".gitignore"].contains(&&*name);
            if is_own || is_variable_file(&name) || !carried.is_copied(&path, project) {
                continue;
            }
            let is_called = children.iter().any(|child| child.folder.starts_with(&path));
            let is_needed = is_called
                || takes_all && !name.starts_with('.')
                || texts.iter().any(|text| has_word(text, &name));
            if is_needed && path.exists() { &mut carried.files } else { &mut carried.left }
                .push(name);
        }
        Ok(carried)
    }

    fn is_copied(&self, path: &Path, project: &Path) -> bool {
        let is_state = self
            .state
            .iter()
            .any(|state| *state == path || state.with_added_extension("backup") == path);
        path != project
            && !is_state
            && !is_never_copied(&path.file_name().unwrap_or_default().to_string_lossy())
    }

    /// The files of variable values that the engine loads unasked.
    pub fn automatic_variables(&self) -> impl Iterator<Item = &String> {
        let is_automatic =
            |name: &str| name == "terraform.tfvars" || name.ends_with(".auto.tfvars");
        self.variables.iter().filter(move |name| is_automatic(name.trim_end_matches(".json")))
    }

    pub fn copy(&self, folder: &Path, project: &Path, output: &Path) -> Result<()> {
        let into = |target: PathBuf| move |name: &String| (folder.join(name), target.join(name));
        let mut copies = Vec::from_iter(self.files.iter().map(into(project.join(FOLDER))));
        copies.extend(self.variables.iter().map(into(project.into())));
        // The providers' checksums, and the selected workspace, without which a plan would be for
        // another state.
        let settings = [LOCK_FILE, WORKSPACE_FILE].map(String::from);
        copies.extend(settings.iter().map(into(output.into())).filter(|(from, _)| from.exists()));
        copies.iter().try_for_each(|(from, to)| self.copy_tree(from, to, project))
    }

    /// Copies what links lead to, since a link may lead out of the folder.
    fn copy_tree(&self, from: &Path, to: &Path, project: &Path) -> Result<()> {
        let is_copied = |entry: &DirEntry| self.is_copied(entry.path(), project);
        for entry in WalkDir::new(from).follow_links(true).into_iter().filter_entry(is_copied) {
            let entry = entry.map_err(|cause| Error::invalid(from, cause))?;
            let target =
                PathBuf::from_iter(to.iter().chain(entry.path().iter().skip(from.iter().count())));
            let folder = if entry.file_type().is_dir() {
                &target
            } else {
                target.parent().unwrap_or(project)
            };
            fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
            if entry.file_type().is_file() {
                fs::copy(entry.path(), &target).map_err(Error::io("copy", entry.path()))?;
            }
        }
        Ok(())
    }
}

fn add_strings<'a>(block: &'a Block, texts: &mut Vec<&'a str>) {
    for entry in
        block.body.iter().filter(|entry| !["description", "error_message"].contains(&entry.name()))
    {
        match entry {
            Entry::Attribute(attribute) => {
                attribute.value.walk(&mut |expr| texts.extend(expr.as_text()))
            }
            Entry::Block(inner) => add_strings(inner, texts),
        }
    }
}

fn runs_programs(config: &Config) -> bool {
    let is_program = |kind: &String| ["external", "local_command", "local-exec"].contains(&&**kind);
    let blocks =
        config.items.iter().flat_map(|item| [item].into_iter().chain(item.blocks("provisioner")));
    blocks.filter_map(|block| block.labels.first()).any(is_program)
}

fn has_word(text: &str, name: &str) -> bool {
    let joins = |letter: char| letter.is_alphanumeric() || "_-.".contains(letter);
    text.match_indices(name).any(|(start, _)| {
        !text[..start].ends_with(joins) && !text[start + name.len()..].starts_with(joins)
    })
}

/// Whether `config` may reach an entry of the root's folder without spelling out its name.
fn computes_paths(config: &Config, is_root: bool) -> bool {
    let is_spelt = |path: &Expr| {
        relative_start(path).is_some_and(|(start, rest)| {
            let start = start.trim_start_matches("./");
            !["", "."].contains(&start) && (start.contains('/') || rest.is_empty())
        })
    };
    let is_folder =
        |expr: &Expr| is_path(expr, &["root", "cwd"]) || is_root && is_path(expr, &["module"]);
    let (mut folders, mut spelt, mut reads_computed) = (0, 0, false);
    for item in &config.items {
        item.walk(&mut |expr| match &expr.kind {
            Kind::Template(parts) if is_folder(&parts[0]) => spelt += usize::from(is_spelt(expr)),
            Kind::Call(call) if call.name.contains("file") => {
                reads_computed |= call
                    .arguments
                    .first()
                    .is_some_and(|path| !path.mentions("path") && !is_spelt(path));
            }
            _ => folders += usize::from(is_folder(expr)),
        });
    }
    reads_computed || folders > spelt
}
