//! However the tool was installed, the project that it makes builds and applies.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use testkit::{Terraform, cargo, repo_root, succeed};

use crate::sandbox::*;

/// One test, so that the second build reuses the dependencies of the first without waiting on its
/// lock.
#[test]
fn the_tool_works_when_installed_from_git_or_from_its_package() {
    let repository = commit_working_tree();
    let url = format!("file://{}", repository.display());
    let sandbox = Sandbox::new("terraform");
    // Offline, Cargo would not even fetch from a folder.
    succeed(
        install(&sandbox)
            .args(["--git", &url, "--locked", "cargo-cdktf"])
            .env("CARGO_NET_OFFLINE", "false"),
    );
    assert_has(&try_out(&sandbox, "from-git"), &["cdk-core = { git = \"file://", "rev = "]);

    let is_crate = |name: &String| name.starts_with("cdk-") || name == "cargo-cdktf";
    let crates: Vec<_> = names_in(&repository).filter(is_crate).collect();
    let mut package = cargo(&repository);
    package.args(["package", "--no-verify", "--target-dir"]).arg(sandbox.path("packed"));
    succeed(package.args(crates.iter().flat_map(|name| ["--package", name])));
    let mut install = install(&sandbox);
    let folder = |name: &str| format!("packed/{name}-{}", env!("CARGO_PKG_VERSION"));
    for name in &crates {
        let archive = format!("package/{name}-{}.crate", env!("CARGO_PKG_VERSION"));
        succeed(Command::new("tar").args(["xzf", &archive]).current_dir(sandbox.path("packed")));
        install.args([
            "--config",
            &format!("patch.crates-io.{name}.path = {:?}", sandbox.path(&folder(name))),
        ]);
    }
    succeed(install.args(["--force", "--path", &folder("cargo-cdktf")]));
    fs::remove_dir_all(sandbox.path("packed")).unwrap();
    assert_has(&try_out(&sandbox, "from-package"), &["cdk-core = { path = \"sdk/cdk-core\" }"]);
}

/// A repository of the sources as they are now. Its place and dates are fixed, so that Cargo caches
/// it once.
fn commit_working_tree() -> PathBuf {
    let repository = Path::new(env!("CARGO_TARGET_TMPDIR")).join("repository");
    let _ = fs::remove_dir_all(&repository);
    fs::create_dir_all(&repository).unwrap();
    let git = |args: &[&str]| {
        let mut git = Command::new("git");
        git.args([
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@localhost",
            "-c",
            "commit.gpgsign=false",
        ]);
        let date = "2026-01-01T00:00:00Z";
        succeed(
            git.args(args)
                .current_dir(&repository)
                .envs([("GIT_AUTHOR_DATE", date), ("GIT_COMMITTER_DATE", date)]),
        );
    };
    git(&["init", "--quiet"]);
    git(&["--work-tree", repo_root().to_str().unwrap(), "add", "--all"]);
    git(&["commit", "--quiet", "--message", "Sources"]);
    git(&["reset", "--quiet", "--hard"]);
    repository
}

fn names_in(folder: &Path) -> impl Iterator<Item = String> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap())
}

fn install(sandbox: &Sandbox) -> Command {
    let mut command = cargo(&sandbox.root);
    command.args(["install", "--debug", "--root", "."]);
    command
}

/// Makes a project with the installed tool, applies it with plain Cargo and Terraform, and returns
/// its manifest.
fn try_out(sandbox: &Sandbox, name: &str) -> String {
    succeed(sandbox.program(sandbox.path("bin/cargo-cdktf")).args([
        "init",
        name,
        "--providers",
        "random",
    ]));
    succeed(cargo(&sandbox.path(name)).arg("run"));
    let terraform = Terraform::new("terraform", sandbox.path(name).join("cdktf.out")).init();
    terraform.apply();
    assert_eq!(terraform.outputs()["greeting"], "Hello, world!");
    sandbox.read(&format!("{name}/Cargo.toml"))
}
