//! Stops a program that Cargo may have built from another checkout's sources.
//!
//! Cargo mixes up the packages of two workspaces that share a target folder if their names and
//! relative paths are equal. `cdk-macros` leaves a note there for each crate that is compiled, and
//! says more of why.

use std::env;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use cdk_project::files::real_path;
use cdk_project::{Error, Result};

/// Fails if another workspace has compiled one of this workspace's crates into the running
/// program's target folder, and Cargo may have reused it.
pub(crate) fn ensure_own_build() -> Result<()> {
    if env::var_os(cdk_project::env::TRUST_TARGET_DIR).is_some_and(|value| !value.is_empty()) {
        return Ok(());
    }
    let Some(build) = Build::of_running_program() else { return Ok(()) };
    let Some(note) = build.notes().find(|note| build.may_have_reused(note)) else { return Ok(()) };
    let cause = format!(
        "the package `{}` was also built here from {}, and Cargo cannot tell the two apart, so \
         this program may hold that code instead of its own",
        note.package,
        note.workspace.display()
    );
    let fix = "give each checkout a target folder of its own, as with `CARGO_TARGET_DIR=target`\n\
               or use `cargo cdktf`, which does that for you\n\
               if the other checkout is no longer in use, run `cargo clean` once";
    Err(Error::fixable(&build.profile_dir, cause, fix))
}

/// A program in a target folder, and the workspace that it is run for.
struct Build {
    program: PathBuf,
    /// Such as `target/debug`.
    profile_dir: PathBuf,
    workspace: PathBuf,
}

impl Build {
    /// There is none for a program that was copied out of its target folder.
    fn of_running_program() -> Option<Self> {
        let program = real_path(&env::current_exe().ok()?);
        let folder = program.parent()?;
        let profile_dir = if folder.ends_with("examples") { folder.parent()? } else { folder };
        let package = env::var_os("CARGO_MANIFEST_DIR").unwrap_or(".".into());
        let package = Path::new(&package).canonicalize().ok()?;
        let workspace = package.ancestors().find(|folder| folder.join("Cargo.lock").exists())?;
        Some(Self { profile_dir: profile_dir.into(), workspace: workspace.into(), program })
    }

    fn notes(&self) -> impl Iterator<Item = BuildNote> {
        let entries = fs::read_dir(self.profile_dir.join("cdktf-builds")).into_iter().flatten();
        entries.flatten().filter_map(|entry| BuildNote::read(&entry.path(), &self.profile_dir))
    }

    fn may_have_reused(&self, note: &BuildNote) -> bool {
        !note.is_from(&self.workspace)
            && note.has_package_in(&self.workspace)
            && !note.is_harmless_bindings_for(&self.workspace)
            // In a checkout that is newer than that build, Cargo has compiled everything again.
            && self.oldest_source().is_none_or(|oldest| oldest <= note.compiled)
    }

    /// The time of the oldest of the workspace's files that the program is made of. Cargo lists
    /// them beside the program, as a Makefile rule.
    fn oldest_source(&self) -> Option<SystemTime> {
        let rule = fs::read_to_string(self.program.with_extension("d")).ok()?.replace("\\ ", "\0");
        let files = rule.split_whitespace().skip(1).map(|path| path.replace('\0', " "));
        let own = files.map(|path| real_path(path.as_ref())).filter(|path| {
            path.starts_with(&self.workspace) && !path.starts_with(&self.profile_dir)
        });
        own.map(|path| modified(&path)).min()?
    }
}

/// A record that a crate was compiled. Its file has a line for each field but the last.
struct BuildNote {
    package: String,
    /// The crate's root file, relative to the workspace.
    source: PathBuf,
    /// The first two lines of that file, joined.
    header: String,
    /// When the workspace's folder was made, in nanoseconds. Empty if the system does not say.
    workspace_created: String,
    /// The file gives it relative to the profile's folder if that is inside the workspace.
    workspace: PathBuf,
    compiled: SystemTime,
}

impl BuildNote {
    fn read(path: &Path, profile_dir: &Path) -> Option<Self> {
        let text = fs::read_to_string(path).ok()?;
        let mut lines = text.splitn(5, '\n');
        Some(Self {
            package: lines.next()?.into(),
            source: lines.next()?.into(),
            header: lines.next()?.into(),
            workspace_created: lines.next()?.into(),
            workspace: real_path(&profile_dir.join(lines.next()?)),
            compiled: modified(path)?,
        })
    }

    /// Whether `workspace` compiled the crate, where it is now or before it was moved.
    fn is_from(&self, workspace: &Path) -> bool {
        let is_that_folder = |folder: &Path| {
            let created = folder.metadata().and_then(|folder| folder.created()).ok();
            let created = created.and_then(|time| time.duration_since(UNIX_EPOCH).ok());
            created.is_some_and(|time| time.as_nanos().to_string() == self.workspace_created)
        };
        self.workspace == workspace
            || (is_that_folder(workspace) && !is_that_folder(&self.workspace))
    }

    /// Whether `workspace` has a package of the same name, with the same root file.
    fn has_package_in(&self, workspace: &Path) -> bool {
        let entry = format!("name = \"{}\"", self.package);
        workspace.join(&self.source).exists()
            && fs::read_to_string(workspace.join("Cargo.lock"))
                .map_or(true, |lock_file| lock_file.lines().any(|line| line == entry))
    }

    /// Whether the crate is generated bindings that `workspace` has too, or has generated again
    /// since. They are one file, whose header has a digest of the rest.
    fn is_harmless_bindings_for(&self, workspace: &Path) -> bool {
        let own = workspace.join(&self.source);
        let has_same_header = |file: File| {
            BufReader::new(file).lines().take(2).flatten().collect::<String>() == self.header
        };
        self.header.starts_with("// @generated by `cargo cdktf get`")
            && (modified(&own) > Some(self.compiled) || File::open(own).is_ok_and(has_same_header))
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|metadata| metadata.modified()).ok()
}
