//! Assets: files of the project that travel with a stack's configuration.
//!
//! The source is read and hashed when the asset is added. Synthesis copies it into the output
//! folder.

use std::panic::Location;
use std::path::PathBuf;
use std::rc::Rc;

use cdk_project::Problem;
use cdk_project::manifest::{self, JSON_CONFIG, Level};

use crate::asset_files::copy;
use crate::asset_files::data::{ARCHIVE, Absence, AssetData, Entry, FOLDER, Form, digest};
use crate::asset_files::recipe::{AnyRecipe, Recipe};
use crate::asset_files::scan::{self, Listing, Selection};
use crate::cargo_features::{FeatureAssets, FeatureZip};
use crate::construct::{Scope, Stack};
use crate::error::{At, Locate};
use crate::expr::Expr;
use crate::logical_id::logical_id;
use crate::model::ids::StackId;
use crate::model::term::{Kind, Term};
use crate::model::tree::{Annotation, Tree, path_component};

/// What stands for the hash of an asset that has never been made.
const NOT_MADE: &str = "not-made";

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
    /// copy. The same content gives the same bytes. It needs the Cargo feature `zip`.
    pub fn zip(source: impl Into<PathBuf> + FeatureZip) -> AssetBuilder {
        AssetBuilder::new(Form::Zip, source.into())
    }

    /// Adds a zip archive that holds one program under the name `file_name`, and returns its path.
    ///
    /// Synthesis builds the program by `recipe`, unless the command has no use for it. It needs the
    /// Cargo feature `zip`.
    #[track_caller]
    pub fn built(
        scope: &Scope,
        id: impl AsRef<str>,
        file_name: impl Into<String>,
        recipe: impl Recipe,
    ) -> Expr<String> {
        let recipe = AnyRecipe::new(recipe, file_name.into());
        AssetBuilder::new(Form::Zip, PathBuf::new()).add(scope, id.as_ref(), Some(recipe)).path()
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
        Self { selection: Selection::new(form, source), hash: None }
    }

    /// Leaves out what matches `pattern`, which is read like a line of a `.gitignore` in the source
    /// folder. It needs the Cargo feature `assets`.
    pub fn exclude(mut self, pattern: impl Into<String> + FeatureAssets) -> Self {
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
        self.add(scope, id.as_ref(), None)
    }

    #[track_caller]
    fn add(self, scope: &Scope, id: &str, recipe: Option<AnyRecipe>) -> Asset {
        let (at, stack, id) = (Location::caller(), scope.stack_id(), path_component(id));
        let tree = &mut *scope.tree.borrow_mut();
        let mut ids = tree.scope_steps(scope.id);
        ids.push(&id);
        let (construct_path, name) =
            (ids.join("/"), logical_id(&ids[1..]).unwrap_or_else(|| "Default".into()));

        let absence = self.absence(tree, (stack, &construct_path, at), recipe);
        let advice = "ship one with `include`, or drop this warning with `exclude`";
        let entries = match absence {
            Some(_) => Vec::new(),
            None => self.read(tree, (stack, &construct_path, at), advice),
        };
        let digest = digest(self.selection.form, &entries);
        let hash = self.hash.unwrap_or_else(|| match absence {
            Some(_) => last_hash(tree, stack, &name).unwrap_or_else(|| NOT_MADE.into()),
            None => digest.clone(),
        });
        let folder = format!("{FOLDER}/{name}/{hash}");
        let source_name = self.selection.source.file_name().unwrap_or_default().to_string_lossy();
        let file_name = entries.first().map_or(&*source_name, |file| &file.name);
        let path = match self.selection.form {
            Form::File => format!("{folder}/{file_name}"),
            Form::Zip => format!("{folder}/{ARCHIVE}"),
            Form::Folder => folder.clone(),
        };
        let form = self.selection.form;
        let data =
            AssetData { construct_path, at, folder, path, digest, hash, form, entries, absence };
        let data = Rc::new(data);
        tree.stacks[stack].assets.push(data.clone());
        Asset(data)
    }

    /// Why the source is not to be read now, if it is not.
    fn absence(
        &self,
        tree: &mut Tree,
        (stack, construct_path, at): (StackId, &str, At),
        recipe: Option<AnyRecipe>,
    ) -> Option<Absence> {
        if let Some(recipe) = recipe {
            tree.faults.extend(self.check().err().map(|problem| problem.at(construct_path, at)));
            return Some(Absence::Unbuilt { recipe, built: Default::default() });
        }
        let is_needed = tree.scanner.needs.covers(&tree.stacks[stack].name);
        let source = tree.scanner.project_dir.join(&self.selection.source);
        if is_needed || source.exists() || self.check().is_err() {
            return None;
        }
        scan::list(&self.selection, &mut tree.scanner).err().map(Absence::NoSource)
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
        // A library calls `Asset::built` and leaves the feature to the app, so it has no bound.
        if !cfg!(feature = "zip") && self.selection.form == Form::Zip {
            return Err(Problem::new(
                "zip archives need the feature `zip` of cdk-core",
                "add `features = [\"zip\"]` to `cdk-core` in Cargo.toml",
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

/// The hash of the copy that an earlier synthesis made. With it, a command that skips an asset
/// leaves the configuration as it was, and so disturbs no deploy that is running.
fn last_hash(tree: &Tree, stack: StackId, logical_id: &str) -> Option<String> {
    let folder = manifest::Stack::new(&tree.stacks[stack].name, JSON_CONFIG).working_directory;
    let stack_dir = tree.scanner.has_output.then(|| tree.scanner.output_dir.join(folder))?;
    copy::last_hash(&stack_dir, logical_id)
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
