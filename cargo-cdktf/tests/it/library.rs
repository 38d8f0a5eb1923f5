//! A construct library, from `init --lib` to the apps that use it.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use testkit::{repo_root, succeed};

use crate::sandbox::*;

const LIBRARY: &str = r#"
/// Adds a pet that is named after `parent`.
#[track_caller]
pub fn child(scope: &Scope, parent: &impl cdk_core::SameAs<bindings::random::Pet>) -> bindings::random::Pet {
    bindings::random::Pet::builder().prefix(parent.rebind().id()).add_to(&scope.scope("child"), "pet")
}
"#;

/// The provider is called `dice` here, and `random` in the library.
const APP: &str = r#"
use cdk_core::prelude::*;

fn main() -> cdk_core::Result<()> {
    let app = App::new()?;
    let stack = app.default_stack();
    dice::Provider::builder().add_to(&stack);
    app.aspect(|pet: &mut Node<dice::Pet>| pet.edit(|pet| pet.separator("+").length(1)));
    app.policy(|pet: &Node<dice::Pet>| pet.warn("a policy was here"));

    let parent = dice::Pet::builder().add_to(&stack, "parent");
    let child: dice::Pet = pets::child(&stack, &parent).rebind();
    stack.output("name", child.id());
    app.synth()
}
"#;

fn library(range: &str) -> Sandbox {
    let library = Sandbox::rust_named("terraform", "pets", "--lib");
    library.ok(&format!("provider add random@{range} --include random_pet"));
    let tests = "#[cfg(test)]";
    library.edit("src/lib.rs", tests, &format!("{LIBRARY}\n{tests}"));
    library
}

fn app(version: &str, include: Value) -> Sandbox {
    let app = Sandbox::rust("terraform", "--local");
    let provider =
        json!({"name": "dice", "source": "random", "version": version, "include": include});
    // Tests share a target folder, in which bindings that differ need different paths.
    let folder = format!("bindings/{version}-{}", include.as_array().map_or(0, Vec::len));
    let config = json!({"terraformProviders": [provider], "codeMakerOutput": folder});
    app.write("cdktf.json", &config.to_string());
    app.ok("get");
    app.write("src/main.rs", APP);
    app
}

/// Makes `line` the app's only dependency on the library.
fn depend(app: &Sandbox, line: &str) {
    let manifest = app.read("Cargo.toml");
    let lines = Vec::from_iter(manifest.lines().filter(|line| !line.starts_with("pets =")));
    app.write(
        "Cargo.toml",
        &lines.join("\n").replace("[dependencies]", &format!("[dependencies]\n{line}")),
    );
}

fn commit_all(folder: &std::path::Path) -> String {
    for args in
        [&["init", "--quiet"][..], &["add", "--all"], &["commit", "--quiet", "--message", "All"]]
    {
        succeed(testkit::git(folder).args(args));
    }
    format!("file://{}", folder.display())
}

/// Offline, Cargo would not even fetch from a folder.
fn fetch(app: &Sandbox) {
    succeed(app.program("cargo").arg("tree").env("CARGO_NET_OFFLINE", "false"));
}

#[test]
fn one_library_serves_two_provider_versions_by_path_by_git_and_from_its_package() {
    let library = library(">=3.1,<4");
    assert_has(&succeed(library.program("cargo").args(["test", "--lib"])), &["1 passed"]);
    assert_has(&library.fails("synth"), &["is a construct library"]);
    library.ok("get --check");
    let url = commit_all(&library.root);
    let packed = testkit::run(library.program("cargo").args(["package"]));
    assert!(packed.status.success(), "{}", testkit::printed(&packed));
    let target = library.env.iter().find(|(name, _)| name == "CARGO_TARGET_DIR").unwrap();
    let archive = format!("{}/package/pets-0.1.0.crate", target.1);
    let unpacked = tempfile::tempdir().unwrap();
    succeed(Command::new("tar").args(["xzf", &archive]).current_dir(&unpacked));

    for (version, include) in
        [("3.1.0", json!(null)), ("3.9.0", json!(["random_id", "random_pet"]))]
    {
        let app = app(version, include);
        depend(&app, &format!("pets = {{ path = {} }}", json!(library.root)));
        let printed = app.ok("deploy --auto-approve");
        assert_eq!(printed.matches("a policy was here").count(), 2, "{printed}");
        let name = app.terraform("default").outputs()["name"].as_str().unwrap().to_owned();
        assert_eq!(name.split('+').count(), 2, "{name}");
        let config = app.read_json("cdktf.out/cdk.tf.json");
        let required = json!({"dice": {"source": "hashicorp/random", "version": version}});
        assert_eq!(config["terraform"]["required_providers"], required);

        depend(&app, &format!("pets = {{ git = {url:?} }}"));
        fetch(&app);
        app.ok("diff --detailed-exitcode");

        depend(&app, "pets = \"0.1\"");
        let package = json!(unpacked.path().join("pets-0.1.0"));
        app.edit(
            "Cargo.toml",
            "[patch.crates-io]",
            &format!("[patch.crates-io]\npets.path = {package}"),
        );
        app.ok("diff --detailed-exitcode");
    }
}

#[test]
fn a_version_outside_the_range_or_a_second_cdk_core_is_traced_to_the_library() {
    let (library, app) = (library("~>3.5"), app("3.1.0", json!(["random_pet"])));
    // The other test builds a package of this name in the same target folder.
    library.edit("Cargo.toml", "\"0.1.0\"\nedition", "\"0.2.0\"\nedition");
    depend(&app, &format!("pets = {{ path = {} }}", json!(library.root)));
    assert_has(
        &app.fails("synth"),
        &[
            "the library `pets` works with hashicorp/random ~>3.5, but this stack has 3.1.0",
            "`cargo cdktf provider upgrade \"dice@~>3.5\"`",
        ],
    );
    app.ok("provider upgrade dice@~>3.5");
    app.ok("synth");

    let manifest = app.read("Cargo.toml");
    let patch = format!(
        "[patch.crates-io]\ncdk-core = {{ path = {} }}",
        json!(repo_root().join("cdk-core"))
    );
    app.edit("Cargo.toml", &patch, "");
    assert_has(
        &app.fails("synth"),
        &[
            "Cargo finds no cdk-core for the library `pets`",
            "fix: add `cdk-core = { path = ",
            "under `[patch.crates-io]`",
        ],
    );
    app.write("Cargo.toml", &manifest);

    // This stands for another checkout of the SDK.
    let version = format!("{:?}", env!("CARGO_PKG_VERSION"));
    library.write(
        "other/Cargo.toml",
        &format!("[package]\nname = \"cdk-core\"\nversion = {version}\nedition = \"2024\"\n"),
    );
    library.write("other/src/lib.rs", "");
    library.edit("Cargo.toml", &format!("cdk-core = {version}"), "cdk-core = { path = \"other\" }");
    assert_has(
        &app.fails("synth"),
        &["the library `pets` has its own copy of cdk-core, by path", "fix: in the library write"],
    );

    let url = commit_all(&library.path("other"));
    library.edit("Cargo.toml", "path = \"other\"", &format!("git = {url:?}"));
    fetch(&app);
    let refusal = app.fails("synth");
    assert_has(&refusal, &["the library `pets` has its own copy of cdk-core 0."]);
    let table = refusal.split_once("` under `").unwrap().1.split_once('`').unwrap().0;
    app.write("Cargo.toml", &format!("{manifest}\n{}", patch.replace("[patch.crates-io]", table)));

    app.ok("synth");
}

#[test]
fn a_library_has_only_narrow_bindings_that_replace_no_file_of_its_own() {
    let library = Sandbox::new("terraform");
    library.ok("init --lib");
    let types = Value::from_iter((0..3000).map(|n| (format!("acme_r{n}"), json!({"block": {}}))));
    let schemas = json!({"acme/acme": {"resource_schemas": types}});
    library.write(
        "schema.json",
        &json!({"format_version": "1.0", "provider_schemas": schemas}).to_string(),
    );
    let acme = json!({"source": "acme/acme", "schema": "schema.json"});
    library
        .write("cdktf.json", &json!({"library": true, "terraformProviders": [acme]}).to_string());
    assert_has(&library.fails("get"), &["every user of this library", "--include"]);
    library.write("cdktf.json", r#"{"library": true}"#);
    library.write("src/bindings/null.rs", "// Mine.");
    assert_has(&library.fails("provider add null"), &["did not write", "null.rs"]);
    assert_eq!(library.read("src/bindings/null.rs"), "// Mine.");

    library.ok("provider add time");
    library.write("module/main.tf", "");
    library.write("cdktf.json", r#"{"library": true, "terraformModules": ["./module"]}"#);
    assert_has(&library.fails("get"), &["do not have its folder ./module"]);
    library.write("cdktf.json", r#"{"library": true}"#);
    library.ok("get");
    assert_lacks(&library.read("src/bindings/mod.rs"), &["time"]);
    assert_eq!(fs::read_dir(library.path("src/bindings")).unwrap().count(), 2);
}
