//! Lists and hashes the source of an asset.

use std::fs::{self, Metadata};
use std::io;
use std::path::{Component, Path, PathBuf};

use cdk_project::assets::Needs;
use cdk_project::files::{real_path, with_forward_slashes};
use cdk_project::stack_folder::{DATA_DIR, is_variable_file};
use cdk_project::state::is_state_name;
use cdk_project::{Problem, Project, Record, credential_files, ordered};

use super::data::{Content, Entry, Form, SourceFile};
use super::hashes::Hashes;
use super::{excludes, os};

/// Which files an asset is to hold.
pub(crate) struct Selection {
    pub form: Form,
    pub source: PathBuf,
    pub excludes: Vec<String>,
    /// The paths of the credentials to ship.
    pub includes: Vec<String>,
}

impl Selection {
    pub fn new(form: Form, source: PathBuf) -> Self {
        Self { form, source, excludes: Vec::new(), includes: Vec::new() }
    }
}

/// What is kept while the sources of one app's assets are read.
#[derive(Default)]
pub(crate) struct Scanner {
    pub project_dir: PathBuf,
    pub output_dir: PathBuf,
    pub hashes: Hashes,
    pub needs: Needs,
    /// Whether the output folder is used at all, which it is not in a unit test.
    pub has_output: bool,
}

/// What was found in the source of an asset.
#[derive(Default)]
pub(crate) struct Listing {
    /// What the asset holds, sorted by name, so that a folder comes before what is in it.
    pub entries: Vec<Entry>,
    /// The names of the credentials that were left out, sorted.
    pub credentials: Vec<String>,
}

pub(crate) fn list(asset: &Selection, scanner: &mut Scanner) -> Result<Listing, Problem> {
    let given = scanner.project_dir.join(&asset.source);
    let unreadable = |cause| {
        let cause = format!("cannot read the asset {}: {cause}", given.display());
        Problem::new(cause, "check the path; a relative one starts at the folder of cdktf.json")
    };
    let root = given.canonicalize().map_err(unreadable)?;
    let metadata = fs::metadata(&root).map_err(unreadable)?;
    let output_dir = real_path(&scanner.output_dir);
    let refuse = |what, fix| Err(Problem::new(format!("{} {what}", given.display()), fix));
    match (asset.form, metadata.is_dir()) {
        (Form::File, true) => refuse("is a folder", "use `Asset::folder` or `Asset::zip`"),
        (Form::Folder, false) => refuse("is not a folder", "use `Asset::file`"),
        (_, true) if root == output_dir => {
            refuse("is the output folder", "name the folder of the sources")
        }
        (_, true) => walk(&root, &output_dir, asset, scanner),
        (_, false) if !asset.excludes.is_empty() => {
            refuse("is one file, so nothing can be excluded", "remove `exclude`")
        }
        (_, false) => {
            let (name, content) = (file_name(&given)?, file(&root, &metadata, scanner)?);
            let entries = vec![Entry { name: name.into(), content }];
            Ok(Listing { entries, credentials: Vec::new() })
        }
    }
}

fn walk(
    root: &Path,
    output_dir: &Path,
    asset: &Selection,
    scanner: &mut Scanner,
) -> Result<Listing, Problem> {
    let is_excluded = excludes::excluder(&asset.excludes)?;
    let is_store = credential_files::is_store(root);
    let is_included = |name: &str| {
        is_store || asset.includes.iter().any(|path| Path::new(name).starts_with(path))
    };
    let mut left_out = Vec::new();
    let (mut entries, mut pending) = (Vec::new(), vec![(root.to_owned(), String::new())]);
    while let Some((folder, prefix)) = pending.pop() {
        for found in fs::read_dir(&folder).map_err(unreadable(&folder))? {
            let found = found.map_err(unreadable(&folder))?;
            let path = found.path();
            let metadata = found.metadata().map_err(unreadable(&path))?;
            let own_name = found.file_name();
            let name = format!("{prefix}{}", own_name.to_string_lossy());
            if path == output_dir
                || is_never_shipped(&folder, &own_name.to_string_lossy())
                || is_excluded(&name, metadata.is_dir())
            {
                continue;
            }
            if !metadata.is_dir()
                && credential_files::is_credential(&name, &path, metadata.len())
                && !is_included(&name)
            {
                left_out.push(name);
                continue;
            }
            file_name(&path)?;
            let content = if metadata.is_symlink() {
                link(&path, prefix.matches('/').count())?
            } else if metadata.is_dir() {
                pending.push((path, format!("{name}/")));
                Content::Folder
            } else {
                file(&path, &metadata, scanner)?
            };
            entries.push(Entry { name, content });
        }
    }
    ordered::sort_by(&mut entries, |a, b| a.name.cmp(&b.name));
    ordered::sort(&mut left_out);
    let is_missing = |path: &&String| entries.binary_search_by(|it| it.name.cmp(path)).is_err();
    match asset.includes.iter().find(is_missing) {
        Some(path) => Err(Problem::new(
            format!(
                "`{path}` is to be included, but it is not in {} or is left out",
                root.display()
            ),
            "name a file or a folder inside the source; state and what `exclude` matches stay out",
        )),
        None => Ok(Listing { entries, credentials: left_out }),
    }
}

/// State and a project's variables hold secrets, and the rest is written by tools, so it would
/// change the hash.
fn is_never_shipped(folder: &Path, name: &str) -> bool {
    match &*name.to_ascii_lowercase() {
        "cdktf.out" | DATA_DIR | ".git" => true,
        "target"
            if folder.join("Cargo.toml").exists()
                || folder.join(name).join("CACHEDIR.TAG").exists() =>
        {
            true
        }
        Record::FOLDER if folder.join(Project::FILE_NAME).exists() => true,
        name if is_variable_file(name) && folder.join(Project::FILE_NAME).exists() => true,
        name => is_state_name(name),
    }
}

fn file(path: &Path, metadata: &Metadata, scanner: &mut Scanner) -> Result<Content, Problem> {
    if !metadata.is_file() {
        let cause =
            format!("{} is a socket, a pipe or a device, which cannot be copied", path.display());
        return Err(Problem::new(cause, "leave it out with `exclude`"));
    }
    let digest =
        scanner.hashes.of(path, metadata, &scanner.output_dir).map_err(unreadable(path))?;
    let (size, modified, executable) =
        (metadata.len(), metadata.modified().ok(), os::is_executable(metadata));
    Ok(Content::File(SourceFile { source: path.into(), size, executable, modified, digest }))
}

/// A link is kept and never followed, so a cycle is harmless. It is `depth` folders below the
/// asset's root.
fn link(path: &Path, depth: usize) -> Result<Content, Problem> {
    let target = fs::read_link(path).map_err(unreadable(path))?;
    let stays_inside = target.components().try_fold(depth, |depth, step| match step {
        Component::ParentDir => depth.checked_sub(1),
        Component::CurDir => Some(depth),
        _ => Some(depth + 1),
    });
    match (stays_inside, target.to_str()) {
        (Some(_), Some(_)) => Ok(Content::Link(with_forward_slashes(&target))),
        (Some(_), None) => Err(not_unicode(&target)),
        (None, _) => Err(Problem::new(
            format!(
                "the link {} leads out of the asset, to {}, so its copy would be broken",
                path.display(),
                target.display()
            ),
            "replace it with what it points to, or leave it out with `exclude`",
        )),
    }
}

fn file_name(path: &Path) -> Result<&str, Problem> {
    path.file_name().and_then(|name| name.to_str()).ok_or_else(|| not_unicode(path))
}

fn not_unicode(path: &Path) -> Problem {
    Problem::new(
        format!("the name {path:?} is not Unicode"),
        "rename it, or leave it out with `exclude`",
    )
}

fn unreadable(path: &Path) -> impl Fn(io::Error) -> Problem {
    let path = path.to_owned();
    move |cause| {
        Problem::new(
            format!("cannot read {}: {cause}", path.display()),
            "make it readable, or leave it out with `exclude`",
        )
    }
}
