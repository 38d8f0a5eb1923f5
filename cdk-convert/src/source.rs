//! The steps of a conversion, from the files to the program.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cdk_gen::schema::Schema;
use cdk_project::{LockFile, LockedProvider, Project, files};
use serde_json::{Value, json};

use crate::config::Config;
use crate::folder::carried::{self, Carried};
use crate::folder::state::{self, State};
use crate::folder::{self, Child};
use crate::outline::Outline;
use crate::requests::{self, Bindings, NeededProvider};
use crate::syntax::{At, Checked, Fault, File};
use crate::translate::{self, Input, Paths, is_path};
use crate::{Result, program};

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

/// A configuration that has been read.
pub struct Source {
    files: Vec<File>,
    config: Config,
    options: Options,
    paths: Paths,
    children: Vec<Child>,
    locked: BTreeMap<String, String>,
    carried: Carried,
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
    lock: LockFile,
}

fn with_deep_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    std::thread::scope(|scope| {
        let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let worker = worker.map_err(cdk_project::Error::io("start a thread in", Path::new(".")))?;
        worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Where `path` is or, once it is created, will be.
fn real_path(path: &Path) -> Result<PathBuf> {
    let absolute =
        path_clean::clean(std::path::absolute(path).map_err(cdk_project::Error::io("find", path))?);
    let real = absolute.ancestors().find_map(|start| {
        Some(start.canonicalize().ok()?.join(absolute.strip_prefix(start).ok()?))
    });
    Ok(real.unwrap_or(absolute).components().collect())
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
                Self::parse(folder::configuration_files(folder, options.opentofu)?, options)?;
            source.look_around(&real_path(folder)?, &real_path(project)?)?;
            Ok(source)
        })
    }

    fn parse(files: Vec<File>, options: Options) -> Result<Self> {
        let config = Config::parse(&files).map_err(|fault| fault.locate(&files))?;
        if config.items.is_empty() {
            return Err(At { file: 0, line: 1, last_line: 1 }
                .fault("there is no block to convert")
                .locate(&files));
        }
        let (paths, children, locked, carried, notes) = Default::default();
        Ok(Self {
            files,
            config,
            options,
            paths,
            children,
            locked,
            carried,
            state: State::None,
            notes,
        })
    }

    fn look_around(&mut self, folder: &Path, project: &Path) -> Result<()> {
        if folder.starts_with(project)
            && (folder == project || folder.starts_with(project.join(carried::FOLDER)))
        {
            let cause = "the project cannot be made in the folder that it is converted from\n  fix: name a new folder";
            return Err(cdk_project::Error::invalid(project, cause).into());
        }
        self.children = folder::children(folder, &self.files, &self.config, self.options.opentofu)?;
        self.locked = folder::locked_versions(folder)?;
        if let names @ [_, ..] = &state::complete_backend(&mut self.config, folder)[..] {
            self.notes.push(format!(
                "the backend got `{}` from `init`; supply that again",
                names.join("`, `")
            ));
        }
        let kept = state::keep(&mut self.config, folder, project, self.options.move_state);
        self.state = kept.map_err(|fault| fault.locate(&self.files))?;
        self.state.check(folder)?;
        if let Some(name) = state::workspace(folder) {
            self.notes
                .push(format!("the workspace `{name}` stays selected until cdktf.out is deleted"));
        }
        self.carried =
            Carried::choose(folder, &self.config, &self.children, self.state.files(), project)?;

        let files = (!self.carried.files.is_empty()).then(|| carried::FOLDER.into());
        // The copy of a module could not find one that it calls outside the folder.
        let mut inside = self.children.iter().filter(|child| child.folder.starts_with(folder));
        let modules_stay = inside.any(|child| {
            let mut sources = child.config.of_kind("module").filter_map(folder::local_source);
            sources.any(|source| !path_clean::clean(child.folder.join(source)).starts_with(folder))
        });
        self.paths = Paths {
            modules_stay,
            source: Some(folder.into()),
            inside: format!("{}/", carried::FOLDER),
            outside: format!("{}/", folder::way(project, folder)),
            copied: files.into_iter().chain(self.carried.automatic_variables().cloned()).collect(),
        };
        for child in
            self.children.iter().filter(|child| modules_stay || !child.folder.starts_with(folder))
        {
            let mut has_paths = false;
            child
                .config
                .items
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
        requests::providers(&self.config, &self.children, &self.locked)
            .map_err(|fault| fault.locate(&self.files))
    }

    /// The file and the line at which the configuration first names `provider`.
    pub fn place_of(&self, provider: &NeededProvider) -> String {
        self.place(provider.at)
    }

    fn place(&self, at: At) -> String {
        format!("{}:{}", self.files[at.file].path.display(), at.line)
    }

    /// Where the project will find its state.
    pub fn state(&self) -> &State {
        &self.state
    }

    /// The names in the source folder that the project does not get, because nothing refers to
    /// them.
    pub fn left_behind(&self) -> &[String] {
        &self.carried.left
    }

    /// Writes the program. `schemas` are those of [`providers`](Self::providers), in that order.
    pub fn convert(&self, schemas: &[Schema]) -> Result<Program> {
        let providers = self.providers()?;
        with_deep_stack(|| {
            self.translate(&providers, schemas).map_err(|fault| fault.locate(&self.files))
        })
    }

    fn translate(&self, providers: &[NeededProvider], schemas: &[Schema]) -> Checked<Program> {
        let mut bindings = Bindings::default();
        providers
            .iter()
            .zip(schemas)
            .try_for_each(|(needed, schema)| bindings.add_provider(needed, schema))?;
        if let Some(folder) = &self.paths.source {
            self.config
                .of_kind("module")
                .try_for_each(|call| bindings.add_module(call, folder, &self.paths))?;
        }
        let mut config = self.config.clone();
        config.imply_providers(&config.requirements()?);
        let mut notes = if self.options.native_loops { config.extract_loops() } else { Vec::new() };
        notes.extend(self.converted_heredocs());

        let mut outline = Outline::new(&config, &self.files, &bindings.crates())?;
        let built_in = &translate::built_in_shape();
        let input = Input {
            config: &config,
            bindings: &bindings,
            paths: &self.paths,
            built_in,
            opentofu: self.options.opentofu,
        };
        let mut translation = translate::translate(input, &mut outline)?;
        notes.append(&mut translation.notes);
        let notes = notes.iter().map(|note| format!("{}: {}", self.place(note.at), note.cause));
        let (expressions, raw) = (translation.expressions, translation.raw);
        let (requests, lock) = requests_of(&bindings);
        Ok(Program {
            sources: program::write(&outline, translation, self.files.len(), &self.paths.copied),
            blocks: self.config.items.len(),
            expressions,
            raw,
            notes: self.notes.iter().cloned().chain(notes).collect(),
            requests,
            lock,
        })
    }

    /// Terraform keeps the carriage returns of a heredoc, and the program has none.
    fn converted_heredocs(&self) -> impl Iterator<Item = Fault> {
        self.files.iter().enumerate().filter_map(|(file, File { text, .. })| {
            let line = text
                .split_inclusive('\n')
                .position(|line| line.contains("<<") && line.ends_with("\r\n"))?
                + 1;
            Some(
                At { file, line, last_line: line }.fault(
                    "this file's heredocs lose their carriage returns; a plan may show that",
                ),
            )
        })
    }

    /// Gives `project`, which has the sources of `program`, all else but its bindings and its
    /// state.
    pub fn furnish(&self, project: &Project, program: &Program) -> Result<()> {
        let config_path = project.root.join(Project::FILE_NAME);
        let mut config: serde_json::Map<String, Value> = files::read_json(&config_path, 1)?;
        config.extend(program.requests.as_object().cloned().unwrap_or_default());
        files::write_if_changed(&config_path, format!("{:#}\n", Value::from(config)).as_bytes())?;
        files::write_if_changed(
            &project.root.join(LockFile::FILE_NAME),
            program.lock.to_text().as_bytes(),
        )?;
        let style = format!("max_width = {}\nuse_small_heuristics = \"Max\"\n", crate::code::WIDTH);
        files::write_if_changed(&project.root.join("rustfmt.toml"), style.as_bytes())?;
        let Some(folder) = &self.paths.source else { return Ok(()) };

        // What was kept out of version control, such as a file of secrets, stays out. The project's
        // own rules win.
        let (old, new) = (folder.join(".gitignore"), project.root.join(".gitignore"));
        if old.is_file() {
            let both = format!(
                "{}\n\n{}",
                files::read_text(&old, 16)?.trim_end(),
                files::read_text(&new, 16)?
            );
            files::write_if_changed(&new, both.as_bytes())?;
        }
        self.carried.copy(folder, &project.root, &project.output_dir())
    }

    /// Moves the state into the project, if [`state`](Self::state) says so. Only this changes the
    /// source folder.
    pub fn move_state(&self) -> Result<()> {
        self.paths.source.as_ref().map_or(Ok(()), |folder| self.state.relocate(folder))
    }
}

/// The entries of `cdktf.json`, and the versions that the program was written for.
fn requests_of(bindings: &Bindings) -> (Value, LockFile) {
    let without_nulls = |mut entry: Value| {
        entry
            .as_object_mut()
            .into_iter()
            .for_each(|fields| fields.retain(|_, value| !value.is_null()));
        entry
    };
    let (mut lock, mut providers) = (LockFile::default(), Vec::new());
    for (name, provider) in &bindings.providers {
        let request = provider.request.clone();
        providers.push(without_nulls(
            json!({ "name": name, "source": request.source, "version": request.version, "include": request.include }),
        ));
        let locked = LockedProvider {
            source: request.source,
            constraint: request.version,
            version: provider.version.clone(),
        };
        lock.providers.insert(name.clone(), locked);
    }
    let modules = BTreeMap::from_iter(
        bindings.modules.values().map(|module| (&module.request.name, &module.request)),
    );
    let module = |request: &&cdk_project::ModuleRequest| {
        without_nulls(
            json!({ "name": request.name, "source": request.source, "version": request.version }),
        )
    };
    (
        json!({ "terraformProviders": providers, "terraformModules": Vec::from_iter(modules.values().map(module)) }),
        lock,
    )
}
