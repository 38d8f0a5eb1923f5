//! Assets: files of the project that travel with a stack's configuration.
//!
//! The source is read and hashed when the asset is added. Synthesis copies it into the output
//! folder.

use std::panic::Location;
use std::path::PathBuf;
use std::rc::Rc;

use cdk_project::Problem;
use cdk_project::manifest::Level;

use crate::asset_files::data::{AssetData, Entry, FOLDER, Form, digest};
use crate::asset_files::scan::{self, Listing, Selection};
use crate::construct::{Scope, Stack};
use crate::error::{At, Locate};
use crate::expr::Expr;
use crate::logical_id::logical_id;
use crate::model::ids::StackId;
use crate::model::term::{Kind, Term};
use crate::model::tree::{Annotation, Tree, path_component};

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
    selection: Selection,
    hash: Option<String>,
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
        let selection = Selection { form, source, excludes: Vec::new(), includes: Vec::new() };
        Self { selection, hash: None }
    }

    /// Leaves out what matches `pattern`, which is read like a line of a `.gitignore` in the source
    /// folder. It needs the Cargo feature `assets`.
    pub fn exclude(mut self, pattern: impl Into<String>) -> Self {
        self.selection.excludes.push(pattern.into());
        self
    }

    /// Ships the credentials at or below `path`, which is relative to the source folder. Without
    /// this call they are left out, with a warning.
    pub fn include(mut self, path: impl AsRef<str>) -> Self {
        self.selection
            .includes
            .push(path.as_ref().trim_start_matches("./").trim_matches('/').into());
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
        let (at, stack, id) = (Location::caller(), scope.stack_id(), path_component(id.as_ref()));
        let tree = &mut *scope.tree.borrow_mut();
        let mut ids = tree.scope_steps(scope.id);
        ids.push(&id);
        let (construct_path, name) =
            (ids.join("/"), logical_id(&ids[1..]).unwrap_or_else(|| "Default".into()));

        let advice = "ship one with `include`, or drop this warning with `exclude`";
        let entries = self.read(tree, (stack, &construct_path, at), advice);
        let digest = digest(self.selection.form, &entries);
        let hash = self.hash.unwrap_or_else(|| digest.clone());
        let folder = format!("{FOLDER}/{name}/{hash}");
        let path = match (self.selection.form, entries.first()) {
            (Form::File, Some(file)) => format!("{folder}/{}", file.name),
            (Form::Zip, _) => format!("{folder}/archive.zip"),
            _ => folder.clone(),
        };
        let data = AssetData {
            construct_path,
            at,
            folder,
            path,
            digest,
            hash,
            form: self.selection.form,
            entries,
        };
        let data = Rc::new(data);
        tree.stacks[stack].assets.push(data.clone());
        Asset(data)
    }

    /// What the source holds. A fault, or a warning with `advice` on the credentials that were left
    /// out, goes to the construct at `place`.
    fn read(&self, tree: &mut Tree, place: (StackId, &str, At), advice: &str) -> Vec<Entry> {
        let (stack, construct_path, at) = place;
        let listing = self.check().and_then(|()| scan::list(&self.selection, &mut tree.scanner));
        let Listing { entries, credentials } = listing.unwrap_or_else(|problem| {
            tree.faults.push(problem.at(construct_path, at));
            Listing::default()
        });
        if !credentials.is_empty() {
            const SHOWN: usize = 10;
            let more = if credentials.len() > SHOWN { ", and more" } else { "" };
            let names = credentials[..credentials.len().min(SHOWN)].join("`, `");
            let source = self.selection.source.display();
            let message =
                format!("credentials in {source} are left out: `{names}`{more}; {advice}");
            let (construct_path, level) = (construct_path.into(), Level::Warning);
            tree.annotations.push(Annotation { stack, construct_path, level, message, at });
        }
        entries
    }

    fn check(&self) -> Result<(), Problem> {
        if !cfg!(feature = "assets")
            && (self.selection.form == Form::Zip || !self.selection.excludes.is_empty())
        {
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

impl Stack {
    /// Copies a file of the project, or all that a folder holds, into the stack's folder, where
    /// Terraform runs.
    ///
    /// A relative path in an argument then finds it, as it does beside `.tf` files, and so does
    /// [`path::module`](crate::path::module). A path or a module source inside the folder is
    /// written as that of its copy. A copy is renewed when its original changes, and deleted with
    /// it; what Terraform writes stays. Credentials in a folder are left out, with a warning.
    #[track_caller]
    pub fn copy_in(&self, path: impl AsRef<str>) -> &Self {
        self.copy_in_including(path, [""; 0])
    }

    /// Like [`copy_in`](Self::copy_in), and also copies the credentials at or below each of
    /// `credentials`, which are relative to the folder.
    #[track_caller]
    pub fn copy_in_including(
        &self,
        path: impl AsRef<str>,
        credentials: impl IntoIterator<Item: AsRef<str>>,
    ) -> &Self {
        let (path, construct_path) =
            (path.as_ref().trim_start_matches("./").trim_end_matches('/'), self.path());
        let form = if self.tree.borrow().scanner.project_dir.join(path).is_dir() {
            Form::Folder
        } else {
            Form::File
        };
        let asset = AssetBuilder::new(form, path.into());
        let asset = credentials.into_iter().fold(asset, AssetBuilder::include);
        let place = (self.stack_id(), &*construct_path, Location::caller());
        let advice = "copy one with `copy_in_including`, or move it out of the folder";
        let entries = asset.read(&mut self.tree.borrow_mut(), place, advice);
        let mut added = Ok(());
        self.change(|stack| added = stack.mirror.add(path, form, entries));
        if let Err(problem) = added {
            self.tree.borrow_mut().faults.push(problem.at(&construct_path, Location::caller()));
        }
        self
    }
}
