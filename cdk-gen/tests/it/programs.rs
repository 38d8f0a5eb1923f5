//! Programs on generated crates, from `get` to `apply`.

use std::fs;
use std::path::PathBuf;

use cdk_engine::Engine;
use serde_json::json;
use testkit::Terraform;

use crate::sandbox::Sandbox;

#[test]
fn upgrading_random_gives_a_true_report_and_the_program_compiles_unchanged() {
    let sandbox = Sandbox::new(json!(["random@3.1.0"]));
    sandbox.get().run().unwrap();
    sandbox.set_program(
        "upgraded",
        r#"use random::*;
           Provider::builder().add_to(&stack);
           let suffix = String_::builder().length(8).number(false).keepers(map! { "a" => "b" }).add_to(&stack, "suffix");
           let name: String = "pet".to_owned();
           stack.output("name", Pet::builder().prefix(suffix.result()).add_to(&stack, name).id());"#,
    );
    sandbox.cargo(&["run"]);
    let terraform = Terraform::new("terraform", sandbox.root.join("cdktf.out")).init();
    terraform.apply();
    let before = terraform.outputs();

    // A teammate's looser constraint, with the old version recorded, still gives the old version.
    sandbox.ask_for(json!(["random@>= 3.1.0, <= 3.9.0"]));
    sandbox.write(
        "cdktf.lock",
        &sandbox.read("cdktf.lock").replacen("\"3.1.0\"", "\">= 3.1.0, <= 3.9.0\"", 1),
    );
    assert!(testkit::fail(testkit::cargo(&sandbox.root).arg("run")).contains("cargo cdktf get"));
    fs::remove_dir_all(sandbox.root.join("bindings")).unwrap();
    assert_eq!(sandbox.get().run().unwrap().crates[0].origin, "hashicorp/random 3.1.0");
    sandbox.cargo(&["run"]);
    sandbox.get().run().unwrap();
    assert!(!sandbox.cargo(&["run"]).contains("Compiling"));

    let old_code = sandbox.read("bindings/random/src/lib.rs");
    let upgrade = sandbox.get().upgrade(&[]).unwrap().crates.remove(0).upgrade.unwrap();
    assert_eq!((&*upgrade.from, &*upgrade.to), ("3.1.0", "3.9.0"));
    let report = upgrade.report.unwrap();
    assert_eq!(
        Vec::from_iter(report.changes.iter().map(ToString::to_string)),
        ["deprecated: random_password.number", "deprecated: random_string.number"]
    );
    // `random_bytes`, `random_uuid4`, `random_uuid7` and two ephemeral resources; `numeric` twice
    // and `bcrypt_hash`.
    assert_eq!((report.added_types, report.added_fields), (5, 3));

    sandbox.cargo(&["run"]);
    terraform.run(&["init", "-upgrade"]);
    terraform.apply();
    assert_eq!(terraform.outputs(), before);

    // The teammate pulls the new lock file, and has the old bindings.
    sandbox.write("bindings/random/src/lib.rs", &old_code);
    let printed = testkit::fail(testkit::cargo(&sandbox.root).arg("run"));
    assert!(printed.contains("cdktf.lock") && printed.contains("cargo cdktf get"), "{printed}");
    sandbox.write(
        "bindings/random/src/lib.rs",
        &old_code.replace("bindings_format!(2)", "bindings_format!(0)"),
    );
    assert!(
        testkit::fail(testkit::cargo(&sandbox.root).arg("check")).contains("run `cargo cdktf get`")
    );
}

/// The program of a public provider, wherever the engine installs it from.
pub fn provider_binary(sandbox: &Sandbox, name: &str) -> PathBuf {
    sandbox.write(&format!("../{name}/main.tf"), &format!("provider \"{name}\" {{}}"));
    Terraform::new("terraform", sandbox.outside(name)).init();
    let mut paths = vec![sandbox.outside(name).join(".terraform/providers")];
    loop {
        let path = paths.pop().expect("`init` installs the provider");
        if path.is_dir() {
            paths.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.file_name().unwrap().to_string_lossy().starts_with("terraform-provider-") {
            return path;
        }
    }
}

#[test]
fn a_development_build_is_never_cached_and_its_resource_lives_and_dies() {
    let sandbox = Sandbox::new(json!(["tf.example.com/acme/in-house@~> 1.0"]));
    let overrides =
        format!("\"tf.example.com/acme/in-house\" = {}", json!(sandbox.outside("build")));
    sandbox.write(
        "../build/terraformrc",
        &format!("provider_installation {{\n dev_overrides {{\n {overrides}\n }}\n}}\n"),
    );
    let env =
        [("TF_CLI_CONFIG_FILE", sandbox.outside("build/terraformrc").to_str().unwrap().to_owned())];
    let mut get = sandbox.get();
    get.schemas.engine = Some(Engine::named("terraform").unwrap().envs(env.clone()));
    for (build, has) in [("null", "pub struct NullResource("), ("local", "pub struct LocalFile(")] {
        let program = format!("build/terraform-provider-in-house{}", std::env::consts::EXE_SUFFIX);
        fs::copy(provider_binary(&sandbox, build), sandbox.outside(&program)).unwrap();
        get.run().unwrap();
        assert!(sandbox.read("bindings/in-house/src/lib.rs").contains(has));
    }
    assert!(get.run().unwrap().changed.is_empty());

    let synthesize = |content: &str| {
        let file = format!(
            "in_house::LocalFile::builder().filename(\"../made.txt\").content({content:?}).add_to(&stack, \
             \"made\");"
        );
        sandbox.set_program(
            "in-house-app",
            &format!("in_house::Provider::builder().add_to(&stack);\n{file}"),
        );
        sandbox.cargo(&["run"]);
    };
    synthesize("one");
    let terraform = Terraform::new("terraform", sandbox.root.join("cdktf.out")).envs(env).init();
    terraform.apply();
    assert_eq!(sandbox.read("made.txt"), "one");
    terraform.assert_settled();

    sandbox.write("made.txt", "drifted");
    terraform.run(&["apply", "-refresh-only", "-auto-approve"]);
    assert_eq!(terraform.run(&["state", "list"]), "");
    terraform.apply();

    synthesize("two");
    assert_eq!(terraform.changes(), ["delete+create local_file.made"]);
    terraform.apply();
    assert_eq!(sandbox.read("made.txt"), "two");
    terraform.run(&["destroy", "-auto-approve"]);
    assert!(!sandbox.root.join("made.txt").exists());
}

/// As with `google` and `google-beta`, or with a fork beside its original.
#[test]
fn two_providers_with_the_same_types_each_manage_their_own() {
    let sandbox = Sandbox::new(
        json!(["null@3.3.0", { "name": "null-beta", "source": "acme/null", "version": "9.0.0" }]),
    );
    let binary = provider_binary(&sandbox, "null");
    for package in ["hashicorp/null/3.3.0", "acme/null/9.0.0"] {
        let folder = sandbox
            .outside("mirror/registry.terraform.io")
            .join(package)
            .join(binary.parent().unwrap().file_name().unwrap());
        fs::create_dir_all(&folder).unwrap();
        fs::copy(&binary, folder.join(binary.file_name().unwrap())).unwrap();
    }
    let mirror = format!("filesystem_mirror {{ path = {} }}", json!(sandbox.outside("mirror")));
    sandbox.write("../terraformrc", &format!("provider_installation {{\n {mirror}\n}}\n"));
    let env = [("TF_CLI_CONFIG_FILE", sandbox.outside("terraformrc").to_str().unwrap().to_owned())];
    let mut get = sandbox.watched_get("terraform");
    get.schemas.engine = Some(Engine::named("terraform").unwrap().envs(env.clone()));
    get.run().unwrap();

    sandbox.set_program(
        "twins",
        r#"null::Provider::builder().add_to(&stack);
           null_beta::Provider::builder().add_to(&stack);
           let first = null::Resource::builder().add_to(&stack, "first");
           null_beta::Resource::builder().triggers(map! { "after" => first.id() }).add_to(&stack, "second");"#,
    );
    sandbox.cargo(&["run"]);
    let plan = Terraform::new("terraform", sandbox.root.join("cdktf.out")).envs(env).init().plan();
    let owners = [0, 1].map(|index| plan["resource_changes"][index]["provider_name"].clone());
    assert_eq!(owners, ["registry.terraform.io/hashicorp/null", "registry.terraform.io/acme/null"]);
}
