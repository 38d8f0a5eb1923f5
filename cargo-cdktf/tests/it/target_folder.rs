//! Checkouts that share Cargo's target folder run their own program, or write nothing.

use std::fs;
use std::process::Command;

use testkit::{fail, succeed};

use crate::sandbox::*;

/// A clone of `original`, with the same environment.
fn clone_of(original: &Sandbox) -> Sandbox {
    for args in ["init --quiet", "add --all", "commit --quiet --message Start"] {
        succeed(testkit::git(&original.root).args(args.split(' ')));
    }
    let mut clone = Sandbox::new("terraform");
    succeed(testkit::git(&clone.root).arg("clone").arg(&original.root).arg("."));
    clone.env = original.env.clone();
    clone
}

/// A new project in the target folder that all tests share, with the guard on.
fn guarded_project(args: &str) -> Sandbox {
    let mut project = Sandbox::rust("terraform", args);
    project.env.retain(|(name, _)| name != "CDKTF_TRUST_TARGET_DIR");
    project
}

fn cargo(project: &Sandbox, args: &str) -> Command {
    let mut command = project.program(env!("CARGO"));
    command.args(args.split(' '));
    command
}

#[track_caller]
fn assert_runs_and_greets(project: &Sandbox, name: &str) {
    succeed(&mut cargo(project, "run"));
    assert_eq!(project.read_json("cdktf.out/cdk.tf.json")["locals"]["name"], name);
}

#[test]
fn cargo_run_writes_nothing_once_another_checkout_has_built_the_program() {
    let first = guarded_project("--local");
    // Like many programs, this one calls none of our macros.
    first.edit("src/main.rs", r#"template!("Hello, {name}!")"#, "name");
    assert_runs_and_greets(&first, "world");

    let second = clone_of(&first);
    second.edit("src/main.rs", "world", "second");
    succeed(&mut cargo(&second, "check"));
    assert_runs_and_greets(&first, "world");

    // The second checkout only builds.
    succeed(&mut cargo(&second, "build"));
    fs::remove_dir_all(first.path("cdktf.out")).unwrap();
    let message = fail(&mut cargo(&first, "run"));
    assert_has(&message, &["also built here from", second.root.to_str().unwrap(), "fix: give"]);
    assert!(!first.path("cdktf.out").exists());

    // All of its files are newer than the first one's build, so its own build is sound.
    assert_runs_and_greets(&second, "second");
}

#[test]
fn projects_that_share_a_target_folder_may_share_only_equal_bindings() {
    let [first, second] = [(); 2].map(|()| {
        let project = guarded_project("--local");
        // Other tests build a `bindings/random` at the same time.
        project.edit("cdktf.json", r#""app""#, r#""codeMakerOutput": "contested", "app""#);
        project.edit("Cargo.toml", r#"["bindings"]"#, r#"["contested"]"#);
        project.ok("provider add random@3.9.0");
        project
    });
    for project in [&first, &second] {
        assert_runs_and_greets(project, "world");
    }
    second.ok("provider add random@3.1.0");
    assert_runs_and_greets(&second, "world");
    assert_has(&fail(&mut cargo(&first, "run")), &["the package `random` was also built here"]);
}

#[test]
fn a_moved_project_a_copied_program_and_a_second_member_keep_working() {
    let mut project = guarded_project("--local");
    let manifest = project.read("Cargo.toml");
    let name = manifest.split('"').nth(1).unwrap();
    let package = manifest.split("[workspace]").next().unwrap();
    project.write("other/Cargo.toml", &package.replace(name, &format!("{name}-other")));
    project.write("other/src/main.rs", &project.read("src/main.rs").replace("world", "other"));
    project.write("other/cdktf.json", "{}");
    project.edit("Cargo.toml", "[workspace]", "[workspace]\nmembers = [\"other\"]");
    succeed(&mut cargo(&project, "build --workspace"));
    succeed(cargo(&project, "run").current_dir(project.path("other")));
    assert_eq!(project.read_json("other/cdktf.out/cdk.tf.json")["locals"]["name"], "other");
    assert_runs_and_greets(&project, "world");

    let moved = project.root.with_file_name("moved");
    fs::rename(&project.root, &moved).unwrap();
    project.root = moved;
    fs::remove_dir_all(project.path("cdktf.out")).unwrap();
    assert_runs_and_greets(&project, "world");

    let elsewhere = clone_of(&project);
    let built = testkit::repo_root().join("target/nested/debug").join(name);
    succeed(Command::new("cp").arg(built).arg(elsewhere.path("program")));
    succeed(elsewhere.program(elsewhere.path("program")).env_remove("CARGO_MANIFEST_DIR"));
    assert_eq!(elsewhere.read_json("cdktf.out/cdk.tf.json")["locals"]["name"], "world");
}

/// The program does not use `cdk-core`. So it checks nothing itself, like one whose `cdk-core` is
/// older, and it is built in no time.
#[test]
fn the_command_line_runs_the_program_of_its_own_checkout() {
    for uses_config_file in [false, true] {
        let target = tempfile::tempdir().unwrap();
        let mut first = Sandbox::new("terraform");
        first.write("cdktf.json", "{}");
        first.write("Cargo.toml", "[package]\nname = \"infra\"\nedition = \"2024\"\n[workspace]\n");
        first.write(
            "src/main.rs",
            r##"fn main() {
                let manifest = r#"{"version": "0.1.0", "stacks": {}}"#;
                std::fs::write("cdktf.out/manifest.json", manifest).unwrap();
                std::fs::write("ran", "first").unwrap();
            }"##,
        );
        if uses_config_file {
            first.write(".cargo/config.toml", &format!("build.target-dir = {:?}", target.path()));
        } else {
            first.env.push(("CARGO_TARGET_DIR".into(), target.path().to_str().unwrap().into()));
        }
        let second = clone_of(&first);
        second.edit("src/main.rs", "first", "second");

        for (checkout, name) in [(&second, "second"), (&first, "first"), (&second, "second")] {
            succeed(&mut cargo(&second, "build"));
            checkout.ok("synth");
            assert_eq!(checkout.read("ran"), name);
            assert!(!checkout.path("target").exists());
        }
        assert_lacks(&first.ok("synth"), &["Compiling"]);
    }
}
