//! Running the program that synthesizes.

use std::fs;
use std::path::Path;
use std::process::Stdio;

use cdk_engine::os;
use cdk_project::assets::Needs;
use cdk_project::stack_folder::APP_LOCK_FILE;
use cdk_project::{Manifest, Project, env, files};

use crate::{Error, Result, target_folder};

/// How to run the app, for [`Assembly::synthesize_with`](crate::Assembly::synthesize_with). Start
/// from `Synthesis::default()`.
#[derive(Debug, Clone, Copy, Default)]
pub struct Synthesis<'a> {
    /// Whether to ask for HCL.
    pub hcl: bool,
    /// The assets that must be made.
    pub assets: Assets<'a>,
    /// A file in which the app names the sources of what it builds.
    pub inputs_file: Option<&'a Path>,
}

/// The assets that a command needs. The app builds no other, and goes on if another is missing.
#[derive(Debug, Clone, Copy, Default)]
pub enum Assets<'a> {
    /// Those of every stack.
    #[default]
    All,
    /// Those of the stacks that these patterns choose, as `diff` and `deploy` need.
    Of(&'a [String]),
    /// The same without those that have to be built, as `validate` needs.
    SourcesOf(&'a [String]),
    /// None, as `destroy` and `output` need.
    None,
}

/// Runs the project's app, which must write the output folder.
pub fn run(project: &Project, synthesis: &Synthesis<'_>, needs: &Needs) -> Result<()> {
    if project.config.library {
        let cause =
            format!("{} is a construct library, which has no stacks", project.root.display());
        return Err(Error::refused(cause, "run this in an app that uses it"));
    }
    let (app, output_dir) = (&project.config.app, project.output_dir());
    let hcl = synthesis.hcl || env::asks_for_hcl();
    let app = &match app.strip_prefix("cargo run") {
        Some(rest) if hcl && (rest.is_empty() || rest.starts_with(' ')) => {
            format!("cargo run --features cdk-core/hcl{rest}")
        }
        _ => app.clone(),
    };
    // Another run must not replace the app's output before we have read it.
    let _lock = files::lock(&output_dir.join(APP_LOCK_FILE))?;
    let mut command = os::shell(app);
    command
        .current_dir(&project.root)
        .stdout(Stdio::from(std::io::stderr()))
        .env(env::OUTDIR, &output_dir);
    // If Cargo started this process, the variable would lead the app to our project instead of
    // its own.
    command.env_remove("CARGO_MANIFEST_DIR");
    target_folder::isolate(&mut command, project);
    if hcl {
        command.env(env::HCL_OUTPUT, "true");
    }
    command.env(env::ASSETS, serde_json::to_string(needs).expect("the needs are plain data"));
    command.envs(synthesis.inputs_file.map(|file| (env::INPUTS_FILE, file)));
    // A Rust app reads cdktf.json itself, so a context too large for the environment can stay
    // out of it.
    let context = serde_json::Value::Object(project.config.context.clone()).to_string();
    if std::env::var_os(env::CONTEXT_JSON).is_none() && context.len() < 30_000 {
        command.env(env::CONTEXT_JSON, context);
    }

    // An app that synthesizes writes one of two files. This one is dated back first, because some
    // file systems give two writes in one second the same time.
    if let Ok(lock_file) =
        fs::File::options().append(true).open(output_dir.join(Manifest::LOCK_FILE_NAME))
    {
        let _ = lock_file.set_modified(std::time::UNIX_EPOCH);
    }
    let write_times = || {
        [Manifest::FILE_NAME, Manifest::LOCK_FILE_NAME].map(|name| {
            fs::metadata(output_dir.join(name)).and_then(|metadata| metadata.modified()).ok()
        })
    };
    let before = write_times();
    let status = command.status().map_err(cdk_project::Error::io("run", app.as_ref()))?;
    if !status.success() {
        return Err(Error::App { command: app.clone(), status });
    }
    if write_times() == before {
        let cause = format!("`{app}` did not synthesize anything into {}", output_dir.display());
        return Err(Error::refused(cause, "end the program's `main` with `app.synth()`"));
    }
    Ok(())
}
