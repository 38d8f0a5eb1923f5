//! Puts an assembly into the output folder, replacing only what synthesis wrote there before.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;

use cdk_project::files::{self, Batch, real_path};
use cdk_project::manifest::{self, Level, Manifest};
use cdk_project::own_providers::Catalog;
use cdk_project::stack_folder::KeptFiles;
use cdk_project::state::{ENGINE_STATE_FILE, ENGINE_WORKSPACE_DIR};
use cdk_project::{Error, Problem, Record, source_map};

use super::assembly::Assembly;
use super::{record, version_gates};
use crate::error::Result;
use crate::settings::{Format, Settings};

pub(crate) fn write(assembly: &Assembly, settings: &Settings) -> Result<()> {
    let folder = &settings.output_dir;
    // The lock file also names the program that writes here.
    let lock_path = folder.join(Manifest::LOCK_FILE_NAME);
    let mut lock = files::lock(&lock_path)?;
    let last_program = files::read_text(&lock_path, 1)?;
    let last_program = last_program.trim();
    if let Some(program) = settings
        .program
        .as_ref()
        .filter(|program| !last_program.is_empty() && *program != last_program)
    {
        let cause = format!(
            "this folder was written by the program `{last_program}`, not by `{program}`; \
             sharing it, each would plan to destroy the other's resources"
        );
        let fix = "give each program a cdktf.json of its own; if the program was only renamed, \
                   delete this file";
        return Err(Error::fixable(&lock_path, cause, fix).into());
    }

    let own_providers = Catalog::of_running_program(folder)?;
    let mut batch = Batch::default();
    let mut stale = Vec::new();
    for stack in &assembly.stacks {
        let config = folder.join(&stack.entry.synthesized_stack_path);
        ensure_generated(&config, settings.format.opening())?;
        ensure_no_stranded_state(&stack.entry, folder)?;
        let stage = if stack.holds_secrets { Batch::stage_private } else { Batch::stage };
        stage(&mut batch, &config.with_file_name(source_map::FILE_NAME), &stack.source_map)?;
        stage(&mut batch, &config, &stack.config)?;
        let metadata_path = folder.join(&stack.entry.stack_metadata_path);
        match &stack.metadata {
            Some(metadata) => {
                ensure_generated(&metadata_path, Format::Json.opening())?;
                batch.stage(&metadata_path, metadata.as_bytes())?;
            }
            None if stack.is_module => {}
            None => stale.push((metadata_path, Format::Json.opening())),
        }
        // Terraform would read both formats, and find everything declared twice.
        let other = settings.format.other();
        stale.push((config.with_file_name(other.file_name()), other.opening()));
        for (name, text) in &stack.requirements {
            let path = config.with_file_name(name);
            match text {
                Some(text) => {
                    ensure_generated(&path, version_gates::OPENING)?;
                    batch.stage(&path, text.as_bytes())?;
                }
                None => stale.push((path, version_gates::OPENING)),
            }
        }
    }
    let manifest = assembly.manifest();
    let manifest_path = folder.join(Manifest::FILE_NAME);
    ensure_generated(&manifest_path, "{\"stacks\"")?;
    let manifest_text =
        serde_json::to_string_pretty(&manifest).expect("a manifest is plain data") + "\n";
    batch.stage(&manifest_path, manifest_text.as_bytes())?;
    if let Some(hashes) = &assembly.asset_hashes {
        batch.stage(&crate::asset_files::hashes::file_in(folder), hashes)?;
    }
    let deployed = || assembly.stacks.iter().filter(|stack| !stack.is_module);
    let record = record::update(deployed().map(|stack| (&stack.entry, &stack.recorded)), settings)?;
    for manifest::Stack { name, working_directory, .. } in deployed().map(|stack| &stack.entry) {
        KeptFiles::new(&settings.project.root, name, &folder.join(working_directory)).update()?;
        own_providers.equip(&folder.join(working_directory), folder)?;
    }
    for stack in &assembly.stacks {
        crate::asset_files::copy::update(
            &folder.join(&stack.entry.working_directory),
            &stack.assets,
        )?;
        stack.mirror.update(&folder.join(&stack.entry.working_directory))?;
    }
    own_providers.save(folder)?;
    batch.commit()?;
    for (path, opening) in stale {
        if path.is_file() && ensure_generated(&path, opening).is_ok() {
            fs::remove_file(&path).map_err(Error::io("delete", &path))?;
        }
    }
    // Written every time, since the command line goes by the file's time.
    let program = settings.program.as_deref().unwrap_or(last_program);
    lock.set_len(0)
        .and_then(|()| writeln!(lock, "{program}"))
        .map_err(Error::io("write", &lock_path))?;

    if !settings.caller_reports_annotations {
        report(assembly, &manifest, &record, folder);
    }
    Ok(())
}

/// Refuses a file that is not ours or CDKTF's, both of which start with `opening`. A file that
/// was cut short within its opening is accepted.
fn ensure_generated(path: &Path, opening: &str) -> Result<()> {
    if !fs::exists(path).map_err(Error::io("read", path))? {
        return Ok(());
    }
    let mut start = Vec::new();
    File::open(path)
        .and_then(|file| file.take(256).read_to_end(&mut start))
        .map_err(Error::io("read", path))?;
    let opening = opening.bytes().filter(u8::is_ascii_graphic);
    if start
        .into_iter()
        .filter(u8::is_ascii_graphic)
        .zip(opening)
        .all(|(found, ours)| found == ours)
    {
        return Ok(());
    }
    let cause = "synthesis did not write this file, so it will not replace it";
    let fix = "move or delete it, or name another `output` folder in cdktf.json";
    Err(Error::fixable(path, cause, fix).into())
}

/// With no `workspace_dir`, as in CDKTF, Terraform keeps the states of workspaces in the stack's
/// folder. It would not find them any more, and would create everything again.
fn ensure_no_stranded_state(stack: &manifest::Stack, output_dir: &Path) -> Result<()> {
    let Some(state) = &stack.local_state else { return Ok(()) };
    let folder = output_dir.join(&stack.working_directory);
    let old = folder.join(ENGINE_WORKSPACE_DIR);
    let mut workspaces = fs::read_dir(&old).into_iter().flatten().flatten();
    if !workspaces.any(|workspace| workspace.path().join(ENGINE_STATE_FILE).exists()) {
        return Ok(());
    }
    let cause = "this folder holds the states of workspaces, which Terraform would no longer find";
    let target = real_path(&folder.join(&state.workspace_dir));
    Err(Error::fixable(&old, cause, format_args!("move it to {}", target.display())).into())
}

fn report(assembly: &Assembly, manifest: &Manifest, record: &Record, folder: &Path) {
    for annotation in &assembly.annotations {
        let level = if annotation.level == Level::Info { "info" } else { "warning" };
        eprintln!(
            "{level}: {}\n  --> {} ({})",
            annotation.message, annotation.at, annotation.construct_path
        );
    }
    for manifest::Stack { name, .. } in manifest.dropped_stacks(folder) {
        if !record.entries().any(|entry| entry.stack == name && !entry.forgotten) {
            continue;
        }
        let heir = manifest.stacks.values().find(|stack| {
            stack.intent.former_names.contains(&name)
                || stack.intent.arrivals.iter().any(|one| one.from_stack == name)
        });
        let problem = match heir {
            Some(heir) => Problem::new(
                format_args!(
                    "the state of the stack `{name}` may not have moved to `{}` yet",
                    heir.name
                ),
                "`cargo cdktf deploy` moves it; until then, do not use plain Terraform",
            ),
            None => Problem::new(
                format_args!(
                    "the program no longer has the stack `{name}`, but what that stack created \
                     may still exist"
                ),
                format_args!("run `cargo cdktf destroy {name}` if it should not"),
            ),
        };
        eprintln!("warning: {problem}");
    }
}
