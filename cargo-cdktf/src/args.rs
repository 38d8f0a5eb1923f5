//! Groups of flags that several subcommands share.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use cdk_deploy::{Assembly, Assets, Options, Synthesis};
use cdk_project::manifest::Level;
use cdk_project::{Config, Manifest, Project, files, source_map};
use serde_json::Value;

use crate::ui;

/// The project at or above the working folder.
pub fn current_project() -> Result<Project> {
    Ok(Project::find(Path::new("."))?)
}

/// Which app to run, and where it writes.
#[derive(clap::Args)]
pub struct AppArgs {
    /// The shell command that synthesizes, instead of `app` in cdktf.json
    #[arg(long, short, value_name = "COMMAND")]
    app: Option<String>,
    /// The output folder, instead of `output` in cdktf.json
    #[arg(long, short, value_name = "FOLDER")]
    output: Option<PathBuf>,
}

impl AppArgs {
    pub fn project(&self) -> Result<Project> {
        self.overriding(current_project()?)
    }

    /// What the last run synthesized.
    pub fn last_assembly(&self) -> Option<Assembly> {
        Assembly::read(&self.project().ok()?).ok()
    }

    fn overriding(&self, mut project: Project) -> Result<Project> {
        if let Some(app) = &self.app {
            project.config.app.clone_from(app);
        }
        if let Some(output) = &self.output {
            let output = std::path::absolute(output)?;
            project.config.output =
                output.to_str().context("the output folder's path is not UTF-8")?.to_owned();
        }
        Ok(project)
    }
}

/// Where the stacks come from.
#[derive(clap::Args)]
pub struct SourceArgs {
    #[command(flatten)]
    app: AppArgs,
    /// Use the output folder as it is, without running the app
    #[arg(long)]
    skip_synth: bool,
}

impl SourceArgs {
    /// What the last run synthesized, if the app is about to run again.
    pub fn last_assembly(&self) -> Option<Assembly> {
        self.app.last_assembly().filter(|_| !self.skip_synth)
    }

    pub fn assembly(&self, assets: Assets<'_>) -> Result<Assembly> {
        if !self.skip_synth {
            let synthesis = Synthesis { assets, ..Synthesis::default() };
            return Ok(announce(
                Assembly::synthesize_with(&self.app.project()?, &synthesis)?,
                true,
            ));
        }
        // An output folder that was synthesized elsewhere needs no cdktf.json beside it.
        let here = Project { root: Path::new(".").canonicalize()?, config: Config::default() };
        let is_bare = !here.root.join(Project::FILE_NAME).exists()
            && (here.output_dir().join(Manifest::FILE_NAME).exists()
                || Project::find(&here.root).is_err());
        let project = if is_bare { self.app.overriding(here)? } else { self.app.project()? };
        Ok(announce(Assembly::read(&project)?, false))
    }
}

/// Shows what synthesis had to say, unless a Rust app has just done so itself, with the lines of
/// code.
pub fn announce(assembly: Assembly, app_has_run: bool) -> Assembly {
    if app_has_run
        && assembly.stacks().iter().all(|stack| stack.folder.join(source_map::FILE_NAME).exists())
    {
        return assembly;
    }
    for annotation in assembly.stacks().iter().flat_map(|stack| &stack.annotations) {
        let text = format!("{}: {}", annotation.construct_path, annotation.message);
        match annotation.level {
            Level::Info => ui::note(format_args!("note: {text}")),
            Level::Warning => ui::warning(text),
            Level::Error => ui::error(text),
        }
    }
    assembly
}

/// Which stacks to work on, and how to report.
#[derive(clap::Args)]
pub struct StackArgs {
    /// Names of stacks, or globs such as '*'; needed if the app has more than one
    #[arg(value_name = "STACK")]
    pub patterns: Vec<String>,
    /// Print one JSON object a line
    #[arg(long)]
    pub json: bool,
}

/// The values of variables.
#[derive(clap::Args)]
pub struct VariableArgs {
    /// A variable, for the stacks that declare it
    #[arg(long, value_name = "NAME=VALUE")]
    var: Vec<String>,
    /// A file of variables
    #[arg(long, value_name = "FILE")]
    var_file: Vec<PathBuf>,
}

impl VariableArgs {
    /// The default options, with these variables.
    pub fn options(&self) -> Result<Options> {
        // Clap's own message would repeat the argument, which may be a secret.
        let split = |var: &String| {
            var.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned()))
        };
        let Some(vars) = self.var.iter().map(split).collect() else {
            bail!("each `--var` takes NAME=VALUE")
        };
        Ok(Options { vars, var_files: self.var_file.clone(), ..Options::default() })
    }
}

/// How to plan.
#[derive(clap::Args)]
pub struct PlanArgs {
    #[command(flatten)]
    variables: VariableArgs,
    /// The workspace, which is created if need be
    #[arg(long, short, value_name = "NAME")]
    workspace: Option<String>,
    /// How long to wait for the state's lock
    #[arg(long, value_name = "DURATION", default_value_t = Options::default().lock_timeout)]
    lock_timeout: String,
    /// How many stacks may run at once; -1 for all
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    #[arg(default_value_t = Options::default().parallelism as isize)]
    parallelism: isize,
    /// How many operations Terraform may run at once in a stack
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    terraform_parallelism: Option<isize>,
    /// Only bring the state up to date with the real resources
    #[arg(long)]
    refresh_only: bool,
    /// Move the state if a stack's backend has changed
    #[arg(long)]
    migrate_state: bool,
    /// Go ahead although a dependency is not up to date, or another stack uses what is deleted
    #[arg(long)]
    ignore_missing_stack_dependencies: bool,
    /// Start a stack from an empty state although an earlier state may have its resources
    #[arg(long)]
    ignore_stray_state: bool,
    /// Also apply .tf files in a stack's folder that the program did not put there
    #[arg(long)]
    allow_extra_configuration: bool,
    /// More arguments for `terraform plan`, such as -target=ADDRESS
    #[arg(last = true, value_name = "TERRAFORM_ARGS")]
    plan_args: Vec<String>,
}

impl PlanArgs {
    pub fn options(&self) -> Result<Options> {
        Ok(Options {
            workspace: self.workspace.clone(),
            lock_timeout: self.lock_timeout.clone(),
            parallelism: self.parallelism.try_into().unwrap_or(usize::MAX),
            engine_parallelism: self.terraform_parallelism.and_then(|limit| limit.try_into().ok()),
            refresh_only: self.refresh_only,
            migrate_state: self.migrate_state,
            ignore_missing_dependencies: self.ignore_missing_stack_dependencies,
            ignore_stray_state: self.ignore_stray_state,
            allow_extra_configuration: self.allow_extra_configuration,
            plan_args: self.plan_args.clone(),
            ..self.variables.options()?
        })
    }
}

/// Where to save outputs.
#[derive(clap::Args)]
pub struct OutputsFileArgs {
    /// Write the outputs to this JSON file
    #[arg(long, value_name = "FILE")]
    outputs_file: Option<PathBuf>,
    /// Put sensitive outputs in it too, and make it readable by its owner only
    #[arg(long, requires = "outputs_file")]
    outputs_file_include_sensitive_outputs: bool,
}

impl OutputsFileArgs {
    /// Saves what `content` gives when it is told whether to include sensitive outputs.
    pub fn write(&self, content: impl FnOnce(bool) -> Value) -> Result<()> {
        let Some(path) = &self.outputs_file else { return Ok(()) };
        let text = format!("{:#}\n", content(self.outputs_file_include_sensitive_outputs));
        let write = || -> Result<()> {
            let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
            if path.exists() && !path.is_file() {
                // A device or a pipe is written to, never replaced.
                std::fs::write(&path, text)?;
            } else if self.outputs_file_include_sensitive_outputs {
                let folder = path.parent().unwrap_or(&path);
                std::fs::create_dir_all(folder)?;
                let mut private = tempfile::NamedTempFile::new_in(folder)?;
                private.write_all(text.as_bytes())?;
                private.persist(&path)?;
            } else {
                files::write_if_changed(&path, text.as_bytes())?;
            }
            Ok(())
        };
        write().with_context(|| format!("cannot save the outputs in {}", path.display()))
    }
}
