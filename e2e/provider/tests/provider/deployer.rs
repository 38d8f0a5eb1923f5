//! The library behind `cargo cdktf`, under the tests' `provider_installation`.

use std::fs;
use std::sync::Mutex;

use cdk_deploy::{Assembly, Deployer, Engine, Error, Event};
use serde_json::json;
use testkit::ENGINES;

use crate::project::*;

/// Runs `command` on what the program last wrote. There must be no warning but of a dropped stack.
fn with_deployer<T>(project: &Project, command: impl FnOnce(&Deployer<'_>) -> T) -> T {
    let assembly = Assembly::read(&cdk_deploy::Project::open(&project.root).unwrap()).unwrap();
    let settings = project.root.join("installation.tfrc");
    let mirror = project.root.join("empty");
    fs::create_dir_all(&mirror).unwrap();
    let text =
        format!("provider_installation {{\n filesystem_mirror {{ path = {mirror:?} }}\n}}\n");
    fs::write(&settings, text).unwrap();
    let engine = Engine::named(project.engine).unwrap().envs(project.variables());
    let warnings = Mutex::new(String::new());
    let deployer = Deployer::new(&assembly, engine.envs([("TF_CLI_CONFIG_FILE", settings)]));
    let result = command(&deployer.on_event(|_, event| {
        if let Event::Warning(warning) = event
            && !warning.summary.contains("has left the program")
        {
            *warnings.lock().unwrap() += &warning.to_string();
        }
    }));
    assert_eq!(warnings.into_inner().unwrap(), "");
    result
}

fn deploy(project: &Project) -> Result<serde_json::Value, Error> {
    let outputs = with_deployer(project, |deployer| deployer.deploy(&["*"], |_| true))?;
    Ok(outputs.iter().map(|(stack, outputs)| (stack, outputs.by_name(true))).collect())
}

/// Leaves what a fresh clone has, beside a state.
fn clone_afresh(project: &Project) {
    fs::remove_dir_all(project.root.join("cdktf.out")).unwrap();
}

#[test]
fn stacks_deploy_in_a_fresh_clone_and_a_dropped_one_is_destroyed_by_the_mended_code() {
    for engine in ENGINES {
        let project = Project::new(engine);
        project.synth(FIRST, json!({"label": "stubborn", "consumer": true, "quota": true}));
        let outputs = deploy(&project).unwrap();
        assert_eq!(outputs["consumer"]["marked"], project.api.only_row()["id"]);
        let lock_file = project.read("cdktf.out/stacks/consumer/.terraform.lock.hcl");
        assert_has(&lock_file, &["cdktf.invalid/program/rust", "h1:"]);
        assert_lacks(&lock_file, &["acme"]);
        project.terraform(FOLDER).assert_settled();
        assert!(!project.root.join("terraform.main.tfstate.files").exists());

        clone_afresh(&project);
        project.synth(FIRST, json!({"label": "stubborn", "marker": true, "quota": true}));
        with_deployer(&project, |deployer| deployer.destroy(&["consumer"], |_| true)).unwrap();
        deploy(&project).unwrap();

        project.synth(SECOND, json!({"title": "STUBBORN"}));
        let refusal = deploy(&project).unwrap_err().to_string();
        assert_has(&refusal, &["no longer has the type `rust_marker`", "state rm ADDRESS"]);
        let forget = ["state", "rm", "rust_marker.marker"];
        assert!(with_deployer(&project, |it| it.exec("main", &forget)).unwrap().success());

        clone_afresh(&project);
        project.synth(SECOND, json!({"stack": "other"}));
        with_deployer(&project, |deployer| deployer.destroy(&["main"], |_| true)).unwrap();
        assert!(project.api.rows().is_empty());
    }
}

#[test]
fn the_last_object_of_a_provider_is_deleted_when_only_the_state_names_it() {
    for engine in ENGINES {
        let project = Project::new(engine);
        project.synth(FIRST, json!({"label": "a", "marker": true}));
        deploy(&project).unwrap();
        clone_afresh(&project);
        project.synth(FIRST, json!({}));
        deploy(&project).unwrap();
        assert_lacks(&project.read("terraform.main.tfstate"), &["rust_marker", "acme_row"]);
        assert!(project.api.rows().is_empty());
    }
}

#[test]
fn an_error_is_shown_at_its_line_of_rust() {
    let project = Project::new("terraform");
    let source = include_str!("../../src/bin/first-edition.rs");
    let line = |code: &str| {
        let index = source.lines().position(|line| line.contains(code)).unwrap();
        format!("first-edition.rs:{}:", index + 1)
    };
    for (wanted, message, lines) in [
        (json!({"label": "a b"}), "`label`: a label has no space", [".label(", "has no space"]),
        (json!({"label": "a", "soft": 101}), "`limits`: soft > hard", [".limits(", "soft > hard"]),
        (json!({"label": "a", "soft": 1_u64 << 32}), "`limits.soft`: expected a", [".limits("; 2]),
        (json!({"label": "panics"}), "the code panicked", ["row.add_to(", "panic!("]),
    ] {
        project.synth(FIRST, wanted);
        let error = deploy(&project).unwrap_err().to_string();
        assert_has(&error, &[message, &line(lines[0]), &line(lines[1])]);
    }
}
