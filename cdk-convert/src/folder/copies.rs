//! Which files of the source folder the project gets.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use cdk_hcl::syntax::{Block, Entry, Expr, Kind};
use cdk_hcl::{Module, ProviderLocks, tfvars};
use cdk_project::{Error, files};
use walkdir::{DirEntry, WalkDir};

use super::{Child, STATE_LIMIT_MIB, gitignore, workspace_file};
use crate::Result;
use crate::paths::{FILES_FOLDER, is_never_copied, is_path, relative_path, relative_start};
use cdk_project::credential_files::is_credential;
use cdk_project::stack_folder::is_configuration_file;

/// The entries of the source folder, by what becomes of them.
#[derive(Default)]
pub struct Copies {
    /// Those that go into [`FILES_FOLDER`].
    pub files: Vec<String>,
    /// Files of variable values, which go into the project folder.
    variables: Vec<String>,
    /// Those that stay behind, because nothing refers to them.
    pub left: Vec<String>,
    /// The state files, whatever their names.
    state: Vec<PathBuf>,
}

impl Copies {
    /// Takes each entry whose name is in a string of the configuration, in its variable values or
    /// in its `state`. Takes all if the configuration runs a program, or computes the first step of
    /// a path.
    pub fn choose(
        folder: &Path,
        root: &Module,
        children: &[Child],
        state: Vec<PathBuf>,
        project: &Path,
    ) -> Result<Self> {
        let (mut copies, listing) = (Self { state, ..Self::default() }, listing(folder)?);
        copies.variables =
            listing.keys().filter(|name| tfvars::is_variable_file(name)).cloned().collect();
        let values = copies
            .variables
            .iter()
            .map(|name| folder.join(name))
            .chain(copies.state.iter().cloned());
        let values = values
            .map(|path| files::read_text(&path, STATE_LIMIT_MIB))
            .collect::<cdk_project::Result<Vec<_>>>()?;
        let mut texts = Vec::from_iter(values.iter().map(String::as_str));
        let modules = || [root].into_iter().chain(children.iter().map(|child| &child.module));
        modules().flat_map(|module| module.items()).for_each(|item| add_strings(item, &mut texts));
        let takes_all = modules().any(|module| {
            runs_programs(module) || computes_paths(module, std::ptr::eq(module, root))
        });

        for (name, path) in listing {
            let is_own = is_configuration_file(&name) && path.is_file()
                || [ProviderLocks::FILE_NAME, ".gitignore"].contains(&&*name);
            if is_own || tfvars::is_variable_file(&name) || !copies.is_copied(&path, project) {
                continue;
            }
            let is_called = children.iter().any(|child| child.folder.starts_with(&path));
            let is_needed = is_called
                || takes_all && !name.starts_with('.')
                || texts.iter().any(|text| has_word(text, &name));
            if is_needed && path.exists() { &mut copies.files } else { &mut copies.left }
                .push(name);
        }
        Ok(copies)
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

    /// The paths in [`FILES_FOLDER`] that the program must name as credentials.
    pub fn credentials(&self, folder: &Path, project: &Path) -> Vec<String> {
        let mut found = Vec::new();
        for name in &self.files {
            let entries = WalkDir::new(folder.join(name)).follow_links(true).sort_by_file_name();
            let entries = entries.into_iter().filter_entry(|it| self.is_copied(it.path(), project));
            // What cannot be read is reported when it is copied.
            for entry in entries.flatten().filter(|entry| !entry.file_type().is_dir()) {
                let (path, size) = (
                    relative_path(folder, entry.path()),
                    entry.metadata().map_or(0, |it| it.len()),
                );
                found.extend(is_credential(&path, entry.path(), size).then_some(path));
            }
        }
        found
    }

    /// Makes the copies in `project`, whose output folder is `output`. Returns those that git
    /// ignores.
    pub fn write(&self, folder: &Path, project: &Path, output: &Path) -> Result<Vec<String>> {
        let mut made = Vec::new();
        let files = self.files.iter().map(|name| (name, project.join(FILES_FOLDER)));
        for (name, target) in files.chain(self.variables.iter().map(|name| (name, project.into())))
        {
            made.extend(self.copy_tree(&folder.join(name), &target.join(name), project)?);
        }
        // The providers' checksums, and the selected workspace, without which a plan would be for
        // another state.
        for (from, to) in [
            (folder.join(ProviderLocks::FILE_NAME), ProviderLocks::FILE_NAME),
            (workspace_file(folder), ".terraform/environment"),
        ] {
            if from.exists() {
                self.copy_tree(&from, &output.join(to), project)?;
            }
        }
        gitignore::extend(folder, project, &made)
    }

    /// Copies what links lead to, since a link may lead out of the folder. Returns each
    /// original with its copy.
    fn copy_tree(&self, from: &Path, to: &Path, project: &Path) -> Result<Vec<(PathBuf, PathBuf)>> {
        let mut made = Vec::new();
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
            made.push((entry.into_path(), target));
        }
        Ok(made)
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

fn runs_programs(module: &Module) -> bool {
    let is_program = |kind: &String| ["external", "local_command", "local-exec"].contains(&&**kind);
    let blocks = module
        .items()
        .iter()
        .flat_map(|item| [&item.block].into_iter().chain(item.blocks("provisioner")));
    blocks.filter_map(|block| block.labels.first()).any(is_program)
}

fn has_word(text: &str, name: &str) -> bool {
    let joins = |letter: char| letter.is_alphanumeric() || "_-.".contains(letter);
    text.match_indices(name).any(|(start, _)| {
        !text[..start].ends_with(joins) && !text[start + name.len()..].starts_with(joins)
    })
}

/// Whether `module` may reach an entry of the root's folder without spelling out its name.
fn computes_paths(module: &Module, is_root: bool) -> bool {
    let is_written_out = |path: &Expr| {
        relative_start(path).is_some_and(|(start, rest)| {
            let start = start.trim_start_matches("./");
            !["", "."].contains(&start) && (start.contains('/') || rest.is_empty())
        })
    };
    let is_folder =
        |expr: &Expr| is_path(expr, &["root", "cwd"]) || is_root && is_path(expr, &["module"]);
    let (mut folders, mut written_out, mut reads_computed) = (0, 0, false);
    for item in module.items() {
        item.walk(&mut |expr| match &expr.kind {
            Kind::Template(parts) if is_folder(&parts[0]) => {
                written_out += usize::from(is_written_out(expr))
            }
            Kind::Call(call) if call.name.contains("file") => {
                reads_computed |= call
                    .arguments
                    .first()
                    .is_some_and(|path| !path.mentions("path") && !is_written_out(path));
            }
            _ => folders += usize::from(is_folder(expr)),
        });
    }
    reads_computed || folders > written_out
}

/// The names and paths of what is in `folder`, in order.
fn listing(folder: &Path) -> Result<BTreeMap<String, PathBuf>> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
    let entries = entries.map_err(Error::io("read", folder))?.into_iter();
    Ok(entries
        .map(|entry| (entry.file_name().to_string_lossy().into_owned(), entry.path()))
        .collect())
}
