//! Cargo, for packages that tests write.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::{repo_root, succeed};

/// Cargo in `folder`, which holds a package or workspace of its own.
///
/// It starts from this repository's `Cargo.lock`, so it needs no network, and shares one target
/// folder with all other tests, so `cdk-core` is built once. Programs that tests run therefore need
/// distinct package names. Cargo knows a package by its path below its workspace, so generated
/// crates that differ but are built by concurrent tests, or kept between runs, need distinct
/// folders too. The product's own guard against such a mix-up is off.
pub fn cargo(folder: &Path) -> Command {
    if !folder.join("Cargo.lock").exists() {
        fs::copy(repo_root().join("Cargo.lock"), folder.join("Cargo.lock"))
            .expect("the folder is writable");
    }
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(folder).env("CARGO_TARGET_DIR", repo_root().join("target/nested"));
    command.envs([
        ("CARGO_NET_OFFLINE", "true"),
        ("CARGO_INCREMENTAL", "0"),
        ("CARGO_PROFILE_DEV_DEBUG", "false"),
    ]);
    command.env("CARGO_TERM_COLOR", "never").env("CDKTF_TRUST_TARGET_DIR", "true");
    command
}

/// Copies the files of the example in `package` into `project`, without those that running it left
/// behind.
#[track_caller]
pub fn copy_example(package: &Path, project: &Path) {
    fs::create_dir_all(project).expect("the folder is writable");
    for entry in fs::read_dir(package)
        .expect("the example is there")
        .map(|entry| entry.expect("a readable folder"))
    {
        let (name, source) = (entry.file_name(), entry.path());
        if name == "target"
            || name == "cdktf.out"
            || name == "cdktf.stacks"
            || name.to_string_lossy().contains(".tfstate")
        {
            continue;
        }
        if source.is_dir() {
            copy_example(&source, &project.join(name));
        } else {
            fs::copy(source, project.join(name)).expect("the folder is writable");
        }
    }
}

/// Runs an example's `program` in a temporary copy of `package`, so that neither output nor state
/// lands in the repository.
#[track_caller]
pub fn run_example(program: &str, package: &str) -> TempDir {
    let project = tempfile::tempdir().expect("a temporary folder");
    copy_example(Path::new(package), project.path());
    succeed(Command::new(program).env("CARGO_MANIFEST_DIR", project.path()));
    project
}

/// Makes `project` a workspace of its own with the example `rust-function`, as a user would have
/// it. The infrastructure's package is called `name`.
#[track_caller]
pub fn copy_rust_function(project: &Path, name: &str) {
    copy_example(&repo_root().join("examples/rust-function"), project);
    fs::copy(repo_root().join("Cargo.lock"), project.join("Cargo.lock")).expect("a lock file");
    let crates = ["cdk-aws", "cdk-core", "cdk-link"]
        .map(|name| format!("{name} = {{ path = {:?} }}\n", repo_root().join(name)));
    let workspace = format!(
        "[workspace]\nmembers = [\"archiver\", \"links\"]\n\
         package = {{ version = \"0.1.0\", edition = \"2024\", license = \"MIT\" }}\nlints = {{}}\n\
         [workspace.dependencies]\nserde_json = \"1\"\n{}[profile.dev]\ndebug = false\n",
        crates.concat()
    );
    let manifest = fs::read_to_string(project.join("Cargo.toml")).expect("a manifest");
    let manifest = manifest.replace("\"rust-function\"", &format!("{name:?}")) + &workspace;
    fs::write(project.join("Cargo.toml"), manifest).expect("the folder is writable");
}
