//! Running the program that synthesizes.

use std::fs;
use std::process::Stdio;

use cdk_engine::os;
use cdk_project::stack_folder::APP_LOCK_FILE;
use cdk_project::{Manifest, Project, env, files};

use crate::{Error, Result, target_folder};

/// Runs the project's app, which must write the output folder.
pub fn run(project: &Project, hcl: bool) -> Result<()> {
    if project.config.library {
        let cause =
            format!("{} is a construct library, which has no stacks", project.root.display());
        return Err(Error::refused(cause, "run this in an app that uses it"));
    }
    let (app, output_dir) = (&project.config.app, project.output_dir());
    let hcl = hcl || env::asks_for_hcl();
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
