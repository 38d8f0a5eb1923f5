//! A whole conversion: fetching schemas, writing the project, and moving the state.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cdk_engine::Engine;
use cdk_gen::Get;
use cdk_gen::scaffold::{NewProject, Sdk};
use cdk_gen::schema::{Progress, Schemas};
use cdk_project::{LockFile, Project, ProviderRequest, files};
use serde_json::Value;

use crate::folder::state::{self, State};
use crate::requests::NeededProvider;
use crate::rustfmt::{self, Formatting};
use crate::source::{Options, Program, Source};
use crate::{Error, Result};

/// Converts configurations, and asks the engine for the schemas that they need.
pub struct Conversion {
    /// How to convert.
    pub options: Options,
    /// Where progress goes; nowhere by default.
    pub progress: Progress,
}

/// A project that [`Conversion::project`] has made.
#[derive(Debug)]
pub struct Outcome {
    /// The project.
    pub project: Project,
    /// Its program, with the notes that need the user's attention.
    pub program: Program,
    /// Its generated crates.
    pub bindings: cdk_gen::Outcome,
    /// Where it finds its state.
    pub state: State,
    /// The names in the source folder that it did not get, because nothing refers to them.
    pub left_behind: Vec<String>,
    /// The copies in it that git ignores, because their originals were not for committing.
    pub ignored: Vec<String>,
    /// What became of the program's layout.
    pub formatting: Formatting,
}

impl Default for Conversion {
    /// A conversion for the engine that [`Engine::find`] chooses.
    fn default() -> Self {
        // Without an engine, a configuration that has no provider can still be converted.
        let opentofu = Engine::find().is_ok_and(|engine| engine.name().contains("tofu"));
        let options = Options { opentofu, ..Options::default() };
        Self { options, progress: Arc::new(|_, _| Box::new(())) }
    }
}

impl Conversion {
    /// Converts one file's worth of HCL or JSON. `name` is for messages. Each of `providers`
    /// replaces the source and version that the text has for the provider of that name.
    pub fn text(&self, name: &str, text: &str, providers: &[ProviderRequest]) -> Result<Program> {
        let is_json = text.trim_start_matches('\u{feff}').trim_start().starts_with('{');
        let name = format!("{name}{}", if is_json { ".json" } else { "" });
        self.convert(&Source::from_text(&name, text, self.options)?, Path::new("."), providers)
    }

    /// Converts the root module in `folder` to a new project in `out`, whose Cargo package is
    /// called `name`. If that fails, both folders are left as they were.
    pub fn project(
        &self,
        folder: &Path,
        out: &Path,
        name: Option<String>,
        sdk: Sdk,
    ) -> Result<Outcome> {
        let source = Source::from_folder(folder, out, self.options)?;
        let before = Snapshot::of_empty_folder(out)?;
        let program = self.convert(&source, folder, &[])?;
        let new = NewProject { name, sdk, sources: program.sources.clone() };
        // Half a project might lack its state, and would then create everything again.
        self.write(&source, program, &new, out).inspect_err(|_| before.restore())
    }

    /// Fetches all schemas at once, and converts.
    fn convert(
        &self,
        source: &Source,
        folder: &Path,
        chosen: &[ProviderRequest],
    ) -> Result<Program> {
        let schemas = Schemas { progress: self.progress.clone(), ..Schemas::new(folder) };
        let load = |needed: &NeededProvider| {
            let request = chosen.iter().find(|request| request.name == needed.request.name);
            let schema = schemas.load(request.unwrap_or(&needed.request), needed.locked.as_deref());
            let place = source.place_of(needed);
            schema.map_err(|cause| Error::Provider { place, cause: cause.into() })
        };
        let schemas = cdk_gen::in_parallel(&source.providers()?, load);
        source.convert(&schemas.into_iter().collect::<Result<Vec<_>>>()?)
    }

    fn write(
        &self,
        source: &Source,
        program: Program,
        new: &NewProject,
        out: &Path,
    ) -> Result<Outcome> {
        let project = new.create(out)?;
        write_settings(&project.root, &program)?;
        let ignored = source.copy_files(&project)?;
        let mut get = Get::new(&project);
        get.schemas.progress = self.progress.clone();
        let (formatting, bindings) = std::thread::scope(|scope| {
            let formatting = scope.spawn(|| rustfmt::format(&project.root, &program.sources));
            let bindings = get.run();
            (formatting.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), bindings)
        });
        let (formatting, bindings) = (formatting?, bindings?);
        // Last, since it is the one step that changes the source folder.
        source.move_state()?;
        let (state, left_behind) = (source.state().clone(), source.left_behind().to_vec());
        Ok(Outcome { project, program, bindings, state, left_behind, ignored, formatting })
    }
}

/// Asks for the program's bindings, at the versions that it was written for.
fn write_settings(project: &Path, program: &Program) -> Result<()> {
    let mut config: serde_json::Map<String, Value> =
        files::read_json(&project.join(Project::FILE_NAME), 1)?;
    config.extend(program.requests.as_object().cloned().unwrap_or_default());
    for (name, text) in [
        (Project::FILE_NAME, format!("{:#}\n", Value::from(config))),
        (LockFile::FILE_NAME, program.lock.to_text()),
        ("rustfmt.toml", rustfmt::SETTINGS.into()),
    ] {
        files::write_if_changed(&project.join(name), text.as_bytes())?;
    }
    Ok(())
}

/// The new project's folder as it was before the conversion.
struct Snapshot<'a> {
    folder: &'a Path,
    existed: bool,
    entries: BTreeSet<PathBuf>,
    gitignore: Option<Vec<u8>>,
}

impl<'a> Snapshot<'a> {
    /// Refuses a folder that holds anything but hidden entries, such as `.git`.
    fn of_empty_folder(folder: &'a Path) -> Result<Self> {
        let entries = entries(folder);
        if let Some(found) = entries.iter().find(|path| !file_name(path).starts_with('.')) {
            let cause = format!("{} exists already", file_name(found));
            let fix = "choose an empty or a new folder";
            return Err(cdk_project::Error::fixable(folder, cause, fix).into());
        }
        let gitignore = fs::read(folder.join(".gitignore")).ok();
        Ok(Self { folder, existed: folder.exists(), entries, gitignore })
    }

    /// Failures are not reported, because they would hide the error that led here.
    fn restore(&self) {
        // A state is here only if it could not be moved back, and is then the only copy.
        let added = &entries(self.folder) - &self.entries;
        for path in added.iter().filter(|path| !state::is_project_state(&file_name(path))) {
            let _ = fs::remove_dir_all(path).or_else(|_| fs::remove_file(path));
        }
        if let Some(text) = &self.gitignore {
            let _ = fs::write(self.folder.join(".gitignore"), text);
        }
        if !self.existed {
            let _ = fs::remove_dir(self.folder);
        }
    }
}

fn entries(folder: &Path) -> BTreeSet<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
