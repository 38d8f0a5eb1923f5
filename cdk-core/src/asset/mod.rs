//! Assets: files of the project that travel with a stack's configuration.
//!
//! The source is read and hashed when the asset is added. [`copy`] puts it into the output folder.

pub(crate) mod copy;
mod credentials;
pub(crate) mod hashes;
#[cfg_attr(not(feature = "assets"), path = "without_feature.rs")]
mod libraries;
pub(crate) mod mirror;
mod os;
mod scan;

use std::panic::Location;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use cdk_project::manifest::Level;
use scan::{Entry, Listing};

use crate::error::{At, Problem};
use crate::expr::term::Kind;
use crate::expr::{Expr, Term};
use crate::synth::logical_id;
use crate::tree::{Annotation, Scope, Tree, path_component};

/// The folder, in a stack's folder, that holds the copies.
const FOLDER: &str = "assets";

/// A file, a folder or a zip archive that is copied beside a stack's configuration, to a path that
/// holds the hash of its content.
///
/// ```
/// # use cdk_core::prelude::*;
/// fn home_page(stack: &Stack) -> Expr<String> {
///     let site = Asset::folder("site").add_to(stack, "site");
///     fns::file(template!("{}/index.html", site.path()))
/// }
/// ```
#[derive(Clone)]
pub struct Asset(Rc<AssetData>);

/// The builder of an [`Asset`].
#[must_use = "call `add_to`"]
pub struct AssetBuilder {
    form: Form,
    source: PathBuf,
    excludes: Vec<String>,
    /// The paths of the credentials to ship.
    includes: Vec<String>,
    hash: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Debug)]
enum Form {
    File,
    Folder,
    Zip,
}

pub(crate) struct AssetData {
    pub construct_path: String,
    pub at: At,
    /// `assets/<logical id>/<hash>`.
    pub folder: String,
    /// What the configuration refers to: the folder, or the one file in it.
    pub path: String,
    /// The hash of the content, even if the path holds another.
    pub digest: String,
    hash: String,
    form: Form,
    entries: Vec<Entry>,
}

impl AssetData {
    /// The files that it was read from.
    pub fn sources(&self) -> impl Iterator<Item = &Path> {
        self.entries.iter().filter_map(|entry| match &entry.content {
            scan::Content::File(file) => Some(&*file.source),
            _ => None,
        })
    }
}

impl Asset {
    /// Starts an asset that is one file. A relative path starts at the project folder.
    pub fn file(source: impl Into<PathBuf>) -> AssetBuilder {
        AssetBuilder::new(Form::File, source.into())
    }

    /// Starts an asset that is a folder. Synthesis output, Terraform state, `.git` and Cargo's
    /// `target` are always left out. So are credentials, such as `.env` and private keys, unless
    /// [`include`](AssetBuilder::include) names them.
    pub fn folder(source: impl Into<PathBuf>) -> AssetBuilder {
        AssetBuilder::new(Form::Folder, source.into())
    }

    /// Starts an asset that is a zip archive of a file, or of what [`folder`](Self::folder) would
    /// copy. The same content gives the same bytes. It needs the Cargo feature `assets`.
    pub fn zip(source: impl Into<PathBuf>) -> AssetBuilder {
        AssetBuilder::new(Form::Zip, source.into())
    }

    /// The path of the copy. Every stack that uses it gets a copy of its own.
    pub fn path(&self) -> Expr<String> {
        Expr::wrap(Term::new(Kind::Asset(self.0.clone())))
    }

    /// The hash in the path. It covers contents, names, executable bits and the targets of links.
    pub fn hash(&self) -> &str {
        &self.0.hash
    }
}

impl AssetBuilder {
    fn new(form: Form, source: PathBuf) -> Self {
        Self { form, source, excludes: Vec::new(), includes: Vec::new(), hash: None }
    }

    /// Leaves out what matches `pattern`, which is read like a line of a `.gitignore` in the source
    /// folder. It needs the Cargo feature `assets`.
    pub fn exclude(mut self, pattern: impl Into<String>) -> Self {
        self.excludes.push(pattern.into());
        self
    }

    /// Ships the credentials at or below `path`, which is relative to the source folder. Without
    /// this call they are left out, with a warning.
    pub fn include(mut self, path: impl AsRef<str>) -> Self {
        self.includes.push(path.as_ref().trim_start_matches("./").trim_matches('/').into());
        self
    }

    /// Puts `hash` into the path in place of the content's, such as the one that CDKTF computed.
    /// The copy still follows the source, but Terraform sees no new path when it changes.
    pub fn hash(mut self, hash: impl Into<String>) -> Self {
        self.hash = Some(hash.into());
        self
    }

    /// Reads and hashes the source, and adds the asset to the stack of `scope`.
    #[track_caller]
    pub fn add_to(self, scope: &Scope, id: impl AsRef<str>) -> Asset {
        let (at, stack, id) =
            (Location::caller(), scope.stack_index(), path_component(id.as_ref()));
        let tree = &mut *scope.tree.borrow_mut();
        let mut ids = tree.scope_ids(scope.index);
        ids.push(&id);
        let (construct_path, name) =
            (ids.join("/"), logical_id(&ids[1..]).unwrap_or_else(|| "Default".into()));

        let advice = "ship one with `include`, or drop this warning with `exclude`";
        let entries = self.read(tree, (stack, &construct_path, at), advice);
        let digest = scan::digest(self.form, &entries);
        let hash = self.hash.unwrap_or_else(|| digest.clone());
        let folder = format!("{FOLDER}/{name}/{hash}");
        let path = match (self.form, entries.first()) {
            (Form::File, Some(file)) => format!("{folder}/{}", file.name),
            (Form::Zip, _) => format!("{folder}/archive.zip"),
            _ => folder.clone(),
        };
        let data =
            AssetData { construct_path, at, folder, path, digest, hash, form: self.form, entries };
        let data = Rc::new(data);
        tree.stacks[stack as usize].assets.push(data.clone());
        Asset(data)
    }

    /// What the source holds. A fault, or a warning with `advice` on the credentials that were left
    /// out, goes to the construct at `place`.
    fn read(&self, tree: &mut Tree, place: (u32, &str, At), advice: &str) -> Vec<Entry> {
        let (stack, construct_path, at) = place;
        let listing = self.check().and_then(|()| scan::list(self, &mut tree.surroundings));
        let Listing { entries, credentials } = listing.unwrap_or_else(|problem| {
            tree.faults.push(problem.at(construct_path, at));
            Listing::default()
        });
        if !credentials.is_empty() {
            const SHOWN: usize = 10;
            let more = if credentials.len() > SHOWN { ", and more" } else { "" };
            let names = credentials[..credentials.len().min(SHOWN)].join("`, `");
            let source = self.source.display();
            let message =
                format!("credentials in {source} are left out: `{names}`{more}; {advice}");
            let (construct_path, level) = (construct_path.into(), Level::Warning);
            tree.annotations.push(Annotation { stack, construct_path, level, message, at });
        }
        entries
    }

    fn check(&self) -> Result<(), Problem> {
        if !cfg!(feature = "assets") && (self.form == Form::Zip || !self.excludes.is_empty()) {
            return Err(Problem::new(
                "zip archives and excludes need the feature `assets` of cdk-core",
                "add `features = [\"assets\"]` to `cdk-core` in Cargo.toml",
            ));
        }
        let is_safe = |hash: &str| {
            (1..=128).contains(&hash.len())
                && hash.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte))
                && hash.trim_matches('.') == hash
        };
        match &self.hash {
            Some(hash) if !is_safe(hash) => Err(Problem::new(
                format!("{hash:?} cannot be the hash of an asset, because it names a folder"),
                "use up to 128 letters, digits, `_`, `-` and inner dots",
            )),
            _ => Ok(()),
        }
    }
}
