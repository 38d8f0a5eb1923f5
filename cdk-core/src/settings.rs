//! What an app learns from its project and its environment.

use std::env;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use cdk_project::assets::Needs;
use cdk_project::files::{real_path, relative_path};
use cdk_project::{LockFile, Project, Result};

pub(crate) struct Settings {
    pub project: Project,
    pub lock: LockFile,
    pub output_dir: PathBuf,
    /// The name of the running program, if it found the project by itself.
    pub program: Option<String>,
    /// Whether whoever started the app prints annotations, and acts on errors among them.
    pub caller_reports_annotations: bool,
    pub format: Format,
    /// The assets that whoever started the app needs.
    pub assets: Needs,
    /// False for the app of a unit test.
    pub writes: bool,
}

/// The syntax in which stacks are written.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Format {
    Json,
    Hcl,
}

impl Settings {
    pub fn from_environment() -> Result<Self> {
        let mut settings = Self::of(Project::of_app()?)?;
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        if let Some(folder) = variable(cdk_project::env::OUTDIR) {
            settings.output_dir = settings.project.root.join(folder);
        }
        settings.program = env::current_exe()
            .ok()
            .and_then(|path| Some(path.file_stem()?.to_string_lossy().into()));
        settings.caller_reports_annotations =
            variable(cdk_project::env::CONTINUE_ON_ERROR_ANNOTATIONS).is_some();
        settings.assets = Needs::from_environment()?;
        if cdk_project::env::asks_for_hcl() {
            settings.format = Format::Hcl;
        }
        if let Some(json) = variable(cdk_project::env::CONTEXT_JSON) {
            settings.project.config.context.extend(parse_context(json.as_encoded_bytes())?);
        }
        Ok(settings)
    }

    pub fn of_project(folder: &Path) -> Result<Self> {
        Project::open(folder).and_then(Self::of)
    }

    fn of(project: Project) -> Result<Self> {
        crate::target_folder::ensure_own_build()?;
        let (lock, defaults) = (LockFile::read(&project.root)?, Self::in_memory(PathBuf::new()));
        let (output_dir, assets) = (project.output_dir(), Needs::default());
        Ok(Self { lock, output_dir, project, assets, writes: true, ..defaults })
    }

    /// As if `root` held an empty `cdktf.json`.
    pub fn in_memory(root: PathBuf) -> Self {
        let project = Project { root, config: Default::default() };
        let (lock, output_dir) = (LockFile::default(), project.output_dir());
        Self {
            project,
            lock,
            output_dir,
            program: None,
            caller_reports_annotations: false,
            format: Format::Json,
            assets: Needs { stacks: None, builds: false },
            writes: false,
        }
    }

    /// The relative path from a folder in the output folder to the project folder, such as
    /// `../../..`.
    ///
    /// The system resolves `..` from where a folder really is, so links are followed first.
    pub fn path_to_project(&self, working_directory: &str) -> String {
        let folder = real_path(&self.output_dir.join(working_directory));
        let way = relative_path(&folder, &self.project.root);
        if way.is_empty() { ".".into() } else { way }
    }
}

/// The entries in the value of `CDKTF_CONTEXT_JSON`.
fn parse_context(text: &[u8]) -> Result<serde_json::Map<String, serde_json::Value>> {
    let invalid = |cause: &dyn Display| {
        let fix = r#"set this variable to a JSON object, such as {"env": "prod"}"#;
        cdk_project::Error::fixable(cdk_project::env::CONTEXT_JSON.as_ref(), cause, fix)
    };
    let text = str::from_utf8(text).map_err(|cause| invalid(&cause))?;
    serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|cause| invalid(&cause))
}
