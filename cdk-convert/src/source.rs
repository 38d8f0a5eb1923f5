//! The steps of a translation, from the files to the program.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cdk_gen::schema::Schema;
use cdk_hcl::{Checked, Dialect, File, ItemKind, Location, Module, ProviderLocks, tfvars};
use cdk_project::{LockFile, Project, ProviderRequest, files};
use serde_json::Value;

use crate::folder::copies::Copies;
use crate::folder::state::{self, State};
use crate::folder::{self, Child, backend};
use crate::outline::Outline;
use crate::paths::{FILES_FOLDER, Paths, is_path, relative_path};
use crate::requests::{self, Bindings, NeededProvider};
use crate::rewrite::loops::NativeLoops;
use crate::translate::{self, Input};
use crate::{Result, program, rewrite};

/// Enough for the deepest expression that the parser takes, in a build without optimisation.
const STACK_BYTES: usize = 256 << 20;

/// How to convert.
#[derive(Debug, Clone, Copy, Default)]
pub struct Options {
    /// Whether a `for_each` over constant data becomes a Rust loop.
    pub native_loops: bool,
    /// Whether a local state moves into the project. Otherwise the project uses it where it is.
    pub move_state: bool,
    /// Whether the engine is OpenTofu, which also reads `.tofu` files.
    pub opentofu: bool,
}

impl Options {
    fn dialect(self) -> Dialect {
        if self.opentofu { Dialect::OpenTofu } else { Dialect::Terraform }
    }
}

/// A configuration that has been read.
pub struct Source {
    files: Vec<File>,
    module: Module,
    options: Options,
    paths: Paths,
    children: Vec<Child>,
    locks: Option<ProviderLocks>,
    copies: Copies,
    state: State,
    notes: Vec<String>,
}

/// The result of a conversion.
#[derive(Debug)]
pub struct Program {
    /// The files of `src/`, by their path in it.
    pub sources: BTreeMap<PathBuf, String>,
    /// How many blocks were converted. Each local counts as one.
    pub blocks: usize,
    /// How many expressions they have, counting each part of another.
    pub expressions: usize,
    /// How many of those became `Expr::raw`.
    pub raw: usize,
    /// What needs the user's attention, each with its file and line where it has one.
    pub notes: Vec<String>,
    /// The entries of the project's `cdktf.json` that ask for its bindings.
    pub requests: Value,
    /// The providers that it uses.
    pub providers: Vec<ProviderRequest>,
    pub(crate) lock: LockFile,
}

pub(crate) fn with_deep_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    std::thread::scope(|scope| {
        let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let worker = worker.map_err(cdk_project::Error::io("start a thread in", Path::new(".")))?;
        worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Where `path` is or, once it is created, will be.
fn real_path(path: &Path) -> Result<PathBuf> {
    let absolute = std::path::absolute(path).map_err(cdk_project::Error::io("find", path))?;
    Ok(files::real_path(&absolute))
}

impl Source {
    /// Reads one file's worth of configuration. `name` is for messages, and says whether it is
    /// JSON.
    pub fn from_text(name: &str, text: &str, options: Options) -> Result<Self> {
        with_deep_stack(|| {
            Self::parse(vec![File { path: name.into(), text: text.into() }], options)
        })
    }

    /// Reads the root module in `folder`, for a project that will be in `project`. It changes
    /// nothing.
    pub fn from_folder(folder: &Path, project: &Path, options: Options) -> Result<Self> {
        with_deep_stack(|| {
            let mut source =
                Self::parse(cdk_hcl::read_folder(folder, options.dialect())?, options)?;
            source.read_folder_contents(&real_path(folder)?, &real_path(project)?)?;
            Ok(source)
        })
    }

    fn parse(files: Vec<File>, options: Options) -> Result<Self> {
        let module = Module::parse(&files)?;
        if module.items().is_empty() {
            return Err(Location { file: 0, line: 1, last_line: 1 }
                .fault("there is no block to convert")
                .locate(&files)
                .into());
        }
        let (paths, children, locks, copies, notes) = Default::default();
        Ok(Self {
            files,
            module,
            options,
            paths,
            children,
            locks,
            copies,
            state: State::None,
            notes,
        })
    }

    /// Finds the modules, the state and the files that go with the configuration.
    fn read_folder_contents(&mut self, folder: &Path, project: &Path) -> Result<()> {
        if folder.starts_with(project)
            && (folder == project || folder.starts_with(project.join(FILES_FOLDER)))
        {
            let cause = "the project cannot be made in the folder that it is converted from";
            return Err(cdk_project::Error::fixable(project, cause, "name a new folder").into());
        }
        folder::gitignore::check_none_is_ignored(folder, &self.files)?;
        self.children =
            folder::children(folder, &self.files, &self.module, self.options.dialect())?;
        self.locks = Some(ProviderLocks::read(folder)?);
        if let names @ [_, ..] = &backend::complete(&mut self.module, folder)?[..] {
            self.notes.push(format!(
                "`init` gave the backend a credential in `{}`, which is left out; supply it again",
                names.join("`, `")
            ));
        }
        let kept =
            state::point_at_existing(&mut self.module, folder, project, self.options.move_state);
        self.state = kept.map_err(|fault| fault.locate(&self.files))?;
        self.state.check(folder)?;
        if let Some(name) = state::workspace(folder) {
            self.notes
                .push(format!("the workspace `{name}` stays selected until cdktf.out is deleted"));
        }
        self.copies =
            Copies::choose(folder, &self.module, &self.children, self.state.files(), project)?;

        let automatic = tfvars::automatic_files(folder)?;
        let automatic = automatic.iter().map(|path| relative_path(folder, path));
        let files = (!self.copies.files.is_empty()).then(|| FILES_FOLDER.into());
        // The copy of a module could not find one that it calls outside the folder.
        let mut inside = self.children.iter().filter(|child| child.folder.starts_with(folder));
        let modules_stay = inside.any(|child| {
            let mut sources = child
                .module
                .of_kind(ItemKind::Module)
                .filter_map(|call| folder::local_source(call));
            sources.any(|source| !path_clean::clean(child.folder.join(source)).starts_with(folder))
        });
        self.paths = Paths {
            modules_stay,
            source: Some(folder.into()),
            inside: format!("{}/", FILES_FOLDER),
            outside: format!("{}/", relative_path(project, folder)),
            copied: files.into_iter().chain(automatic).collect(),
            credentials: self.copies.credentials(folder, project),
        };
        for child in
            self.children.iter().filter(|child| modules_stay || !child.folder.starts_with(folder))
        {
            let mut has_paths = false;
            child
                .module
                .items()
                .iter()
                .for_each(|item| item.walk(&mut |expr| has_paths |= is_path(expr, &["module"])));
            let change = if has_paths {
                ", and its `path.module` changes; a plan may show that"
            } else {
                ""
            };
            self.notes.push(format!(
                "the module in {} is used where it is{change}",
                child.folder.display()
            ));
        }
        Ok(())
    }

    /// The providers whose schemas [`convert`](Self::convert) needs.
    pub fn providers(&self) -> Result<Vec<NeededProvider>> {
        requests::providers(&self.module, &self.children, self.locks.as_ref())
            .map_err(|fault| fault.locate(&self.files).into())
    }

    /// The file and the line at which the configuration first names `provider`.
    pub fn place_of(&self, provider: &NeededProvider) -> String {
        self.place(provider.at)
    }

    fn place(&self, at: Location) -> String {
        format!("{}:{}", self.files[at.file].path.display(), at.line)
    }

    /// Where the project will find its state.
    pub fn state(&self) -> &State {
        &self.state
    }

    /// The names in the source folder that the project does not get, because nothing refers to
    /// them.
    pub fn left_behind(&self) -> &[String] {
        &self.copies.left
    }

    /// Writes the program. `schemas` are those of [`providers`](Self::providers), in that order.
    pub fn convert(&self, schemas: &[Schema]) -> Result<Program> {
        let providers = self.providers()?;
        with_deep_stack(|| {
            self.translate(&providers, schemas).map_err(|fault| fault.locate(&self.files).into())
        })
    }

    fn translate(&self, providers: &[NeededProvider], schemas: &[Schema]) -> Checked<Program> {
        let mut bindings = Bindings::default();
        providers
            .iter()
            .zip(schemas)
            .try_for_each(|(needed, schema)| bindings.add_provider(needed, schema))?;
        if let Some(folder) = &self.paths.source {
            self.module
                .of_kind(ItemKind::Module)
                .try_for_each(|call| bindings.add_module(call, folder, &self.paths))?;
        }
        let mut module = self.module.clone();
        rewrite::add_implied_providers(&mut module)?;
        let (loops, mut notes) = if self.options.native_loops {
            NativeLoops::extract(&mut module)
        } else {
            Default::default()
        };
        notes.extend(carriage_return_notes(&module));

        let mut outline = Outline::new(&module, &loops, &self.files, &bindings.crates())?;
        let built_in = &translate::built_in_shape();
        let input = Input {
            module: &module,
            loops: &loops,
            bindings: &bindings,
            paths: &self.paths,
            built_in,
            opentofu: self.options.opentofu,
            import_ids: &BTreeMap::new(),
        };
        let mut translation = translate::translate(input, &mut outline)?;
        notes.append(&mut translation.notes);
        let notes = notes.iter().map(|note| format!("{}: {}", self.place(note.at), note.problem));
        let (expressions, raw) = (translation.expressions, translation.raw);
        let (requests, lock) = bindings.requests();
        Ok(Program {
            sources: program::write(&outline, translation, self.files.len(), &self.paths),
            blocks: self.module.items().len(),
            expressions,
            raw,
            notes: self.notes.iter().cloned().chain(notes).collect(),
            requests,
            providers: providers.iter().map(|needed| needed.request.clone()).collect(),
            lock,
        })
    }

    /// Gives `project` the files that the program reads. Returns those that git ignores.
    pub(crate) fn copy_files(&self, project: &Project) -> Result<Vec<String>> {
        let Some(folder) = &self.paths.source else { return Ok(Vec::new()) };
        self.copies.write(folder, &project.root, &project.output_dir())
    }

    /// Moves the state into the project, if [`state`](Self::state) says so. Only this changes the
    /// source folder.
    pub(crate) fn move_state(&self) -> Result<()> {
        self.paths.source.as_ref().map_or(Ok(()), |folder| self.state.relocate(folder))
    }
}

/// A heredoc in a file with CRLF line endings has them in its value, which is easily missed.
fn carriage_return_notes(module: &Module) -> Vec<cdk_hcl::Fault> {
    let mut places = Vec::new();
    for item in module.items() {
        item.walk(&mut |expr| {
            let is_heredoc = expr.at.last_line > expr.at.line;
            if is_heredoc && expr.as_text().is_some_and(|text| text.contains("\r\n")) {
                places.push(expr.at);
            }
        });
    }
    places.dedup();
    let note = "this heredoc has CRLF line endings, which the program keeps as Terraform does; \
                if it was deployed with LF, convert a checkout that has LF";
    places.into_iter().map(|at| at.fault(note)).collect()
}
