//! However the tool was installed, the project that it makes builds and applies.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use testkit::{Terraform, cargo, repo_root, succeed};

use crate::sandbox::*;

const COPIED_SDK: &str = r#"cdk-core = { path = "sdk/cdk-core" }"#;

/// This is one test, so that the builds share their dependencies without waiting for each other.
#[test]
fn the_tool_works_when_installed_from_git_a_checkout_or_its_package() {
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

    // This is how git clones on Windows by default.
    let clone = ["clone", "--config", "core.symlinks=false", &url, "checkout"];
    succeed(testkit::git(&sandbox.root).args(clone));
    let checkout = sandbox.path("checkout");
    succeed(install(&sandbox).args(["--force", "--locked", "--path", "checkout/cargo-cdktf"]));
    assert_has(&try_out(&sandbox, "from-checkout"), &["checkout/cdk-core\" }"]);

    let crates = published_crates(&checkout);
    let mut package = cargo(&checkout);
    package.args(["package", "--no-verify", "--target-dir"]).arg(sandbox.path("packed"));
    succeed(package.args(crates.iter().flat_map(|name| ["--package", name])));
    fs::remove_dir_all(checkout).unwrap();
    assert_has(&try_out(&sandbox, "from-deleted-checkout"), &[COPIED_SDK]);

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
    assert_has(&try_out(&sandbox, "from-package"), &[COPIED_SDK]);
}

/// Git can check a link out as a text file, which would then be packaged in place of its target.
#[test]
fn the_repository_has_no_symbolic_link_and_each_crate_has_the_licenses() {
    let files = succeed(testkit::git(repo_root()).args(["ls-files", "--stage"]));
    let links = Vec::from_iter(files.lines().filter(|line| line.starts_with("120000")));
    assert_eq!(links, [""; 0]);
    for name in published_crates(repo_root()) {
        for license in ["LICENSE-APACHE", "LICENSE-MIT"] {
            let copy = fs::read(repo_root().join(&name).join(license)).ok();
            assert!(copy == fs::read(repo_root().join(license)).ok(), "copy {license} to {name}");
        }
    }
}

/// A repository of the sources as they are now. Its place and dates are fixed, so that Cargo caches
/// it once.
fn commit_working_tree() -> PathBuf {
    let repository = Path::new(env!("CARGO_TARGET_TMPDIR")).join("repository");
    let _ = fs::remove_dir_all(&repository);
    fs::create_dir_all(&repository).unwrap();
    let git = |args: &[&str]| {
        let date = "2026-01-01T00:00:00Z";
        let dates = [("GIT_AUTHOR_DATE", date), ("GIT_COMMITTER_DATE", date)];
        succeed(testkit::git(&repository).args(args).envs(dates));
    };
    git(&["init", "--quiet"]);
    git(&["--work-tree", repo_root().to_str().unwrap(), "add", "--all"]);
    git(&["commit", "--quiet", "--message", "Sources"]);
    repository
}

fn published_crates(checkout: &Path) -> Vec<String> {
    let entries = fs::read_dir(checkout).unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| name.starts_with("cdk-") || name == "cargo-cdktf").collect()
}

fn install(sandbox: &Sandbox) -> Command {
    let mut command = cargo(&sandbox.root);
    command.args(["install", "--debug", "--root", "."]);
    command
}

/// Makes a project with the installed tool, applies it with plain Cargo and Terraform, and returns
/// its manifest.
fn try_out(sandbox: &Sandbox, name: &str) -> String {
    take_turn_to_generate();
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
    let manifest = sandbox.read(&format!("{name}/Cargo.toml"));

    // The other crates come from the same place, and bring no second copy of any.
    let core = manifest.lines().find(|line| line.starts_with("cdk-core = ")).unwrap();
    let all = ["cdk-aws", "cdk-link", "cdk-core"].map(|name| core.replace("cdk-core", name));
    sandbox.write(&format!("{name}/Cargo.toml"), &manifest.replacen(core, &all.join("\n"), 1));
    let duplicates =
        succeed(cargo(&sandbox.path(name)).args(["tree", "--duplicates", "--depth=0"]));
    assert_lacks(&duplicates, &["cdk-aws", "cdk-core", "cdk-link"]);
    if name == "from-package" {
        succeed(cargo(&sandbox.path(name)).arg("check"));
    }

    // Cargo must find `cdk-provider` and all that it needs. Building it again would take too long.
    sandbox.edit(&format!("{name}/Cargo.toml"), "# cdk-provider", "cdk-provider");
    fs::copy(repo_root().join("Cargo.lock"), sandbox.path(name).join("Cargo.lock")).unwrap();
    let tree = succeed(cargo(&sandbox.path(name)).args(["tree", "--package", "cdk-provider"]));
    assert_has(&tree, &["cdk-core", "cdk-plugin", "cdk-provider-macros"]);
    manifest
}
