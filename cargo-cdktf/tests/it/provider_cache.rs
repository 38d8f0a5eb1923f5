//! One copy of each provider, for all stacks and projects.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;
use tempfile::TempDir;
use testkit::{ENGINES, succeed};

use crate::sandbox::*;

/// A cache, and a mirror from which the engine has to unpack the `null` provider, as it does from a
/// registry.
struct Machine {
    folder: TempDir,
    engine: &'static str,
    /// Such as `registry.terraform.io/hashicorp/null/3.3.0/linux_amd64`.
    package: PathBuf,
    archive: PathBuf,
}

impl Machine {
    fn new(engine: &'static str) -> Self {
        let (folder, first) = (tempfile::tempdir().unwrap(), project(engine));
        first.ok("validate a");
        let version = first.terraform("a").json(&["version", "-json"]);
        let (address, _) =
            version["provider_selections"].as_object().unwrap().iter().next().unwrap();
        let platform = version["platform"].as_str().unwrap();
        let package = Path::new(address).join("3.3.0").join(platform);
        let name = format!("terraform-provider-null_3.3.0_{platform}.zip");
        let archive = folder.path().join("mirror").join(address).join(name);
        let machine = Self { folder, engine, package, archive };

        fs::create_dir_all(machine.archive.parent().unwrap()).unwrap();
        let files = fs::read_dir(machine.installed(&first, "a")).unwrap();
        let mut zip = Command::new("python3");
        zip.args(["-m", "zipfile", "-c"]).arg(&machine.archive);
        succeed(zip.args(files.map(|file| file.unwrap().path())));
        let mirror = format!("filesystem_mirror {{ path = {:?} }}", machine.path("mirror"));
        fs::write(machine.path("rc"), format!("provider_installation {{\n{mirror}\n}}\n")).unwrap();
        machine
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().canonicalize().unwrap().join(name)
    }

    fn project(&self) -> Sandbox {
        let mut sandbox = project(self.engine);
        for (name, path) in [("CDKTF_CACHE_DIR", "cache"), ("TF_CLI_CONFIG_FILE", "rc")] {
            sandbox.env.push((name.into(), self.path(path).display().to_string()));
        }
        sandbox
    }

    /// Where the files of a stack's provider really are.
    fn installed(&self, sandbox: &Sandbox, stack: &str) -> PathBuf {
        let providers = sandbox.path(&format!("cdktf.out/stacks/{stack}/.terraform/providers"));
        providers.join(&self.package).canonicalize().unwrap()
    }
}

/// The stacks `a` and, after it, `b`.
fn project(engine: &'static str) -> Sandbox {
    let stack = json!({
        "terraform": {"required_providers": {"null": {"source": "hashicorp/null", "version": "3.3"}}},
        "resource": {"null_resource": {"it": {}}},
    });
    Sandbox::with_stacks(
        engine,
        json!({"a": stack, "b": with(stack.clone(), "after", json!(["a"]))}),
    )
}

#[test]
fn projects_share_one_copy_that_is_fetched_once_and_mended() {
    for engine in ENGINES {
        let machine = Machine::new(engine);
        let projects = [(); 3].map(|()| machine.project());
        let start = |it: &Sandbox| testkit::spawn(&mut it.background("deploy * --auto-approve"));
        for run in projects.each_ref().map(start) {
            let output = run.wait_with_output().unwrap();
            assert!(output.status.success(), "{}", testkit::printed(&output));
        }
        let copy = machine.installed(&projects[0], "a");
        assert!(copy.starts_with(machine.path("cache")));
        for project in &projects {
            assert_eq!(["a", "b"].map(|stack| machine.installed(project, stack)), [&*copy; 2]);
        }
        projects[0].terraform("a").init().assert_settled();

        // A new project needs no archive.
        let archive = fs::read(&machine.archive).unwrap();
        fs::write(&machine.archive, "").unwrap();
        machine.project().ok("validate");
        fs::write(&machine.archive, archive).unwrap();

        fs::write(copy.join("terraform-provider-null"), "damaged").unwrap();
        projects[0].ok("diff a --detailed-exitcode");
        assert!(!copy.join("terraform-provider-null").exists());
        // A backup or a CI cache may bring the files back without their permissions.
        for file in fs::read_dir(&copy).unwrap() {
            fs::set_permissions(file.unwrap().path(), PermissionsExt::from_mode(0o644)).unwrap();
        }
        projects[0].ok("diff a --detailed-exitcode");
        fs::remove_dir_all(machine.path("cache")).unwrap();
        projects[1].ok("diff a --detailed-exitcode");
        assert_eq!(machine.installed(&projects[1], "a"), copy);
    }
}

#[test]
fn the_users_own_cache_wins() {
    let machine = Machine::new("terraform");
    let own = machine.path("own");
    fs::create_dir(&own).unwrap();
    let mut by_variable = machine.project();
    by_variable.env.push(("TF_PLUGIN_CACHE_DIR".into(), own.display().to_string()));
    let check = |project: &Sandbox| {
        // The second stack's `init` writes over the program that the first has just run.
        project.ok("deploy a --auto-approve");
        project.ok("deploy * --auto-approve");
        assert!(machine.installed(project, "b").starts_with(&own));
    };
    check(&by_variable);
    let config = fs::read_to_string(machine.path("rc")).unwrap();
    fs::write(machine.path("rc"), format!("{config}plugin_cache_dir = {own:?}\n")).unwrap();
    check(&machine.project());
    assert!(!machine.path("cache/providers").exists());
}

#[test]
fn a_cache_that_cannot_be_written_only_costs_room() {
    let machine = Machine::new("terraform");
    fs::write(machine.path("cache"), "a file is in the way").unwrap();
    let project = machine.project();
    project.ok("deploy a --auto-approve");
    assert!(machine.installed(&project, "a").starts_with(&project.root));
}
