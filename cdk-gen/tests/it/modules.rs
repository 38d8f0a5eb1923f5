//! Bindings for local modules: what is generated, when, and whether calls through them work.

use std::fs;

use cdk_gen::model::{Module, Presence};
use serde_json::{Value, json};
use testkit::{ENGINES, Terraform, repo_root};

use crate::sandbox::Sandbox;

pub fn project(modules: Value) -> Sandbox {
    let sandbox = Sandbox::new(json!([]));
    ask_for(&sandbox, modules);
    sandbox
}

pub fn ask_for(sandbox: &Sandbox, modules: Value) {
    sandbox.write("cdktf.json", &json!({ "terraformModules": modules }).to_string());
}

/// A project with the module of `tests/data`, whose files have gone through `save`.
fn with_awkward_module(save: impl Fn(String) -> String) -> Sandbox {
    let sandbox = project(json!(["./modules/awkward"]));
    for entry in
        fs::read_dir(repo_root().join("cdk-gen/tests/data/module")).unwrap().map(Result::unwrap)
    {
        let text = save(fs::read_to_string(entry.path()).unwrap());
        sandbox.write(&format!("modules/awkward/{}", entry.file_name().display()), &text);
    }
    sandbox
}

#[test]
fn calls_of_an_awkward_module_apply() {
    let sandbox = with_awkward_module(|text| text);
    sandbox.write("Cargo.toml", &sandbox.read("Cargo.toml").replace("\"app\"", "\"module-calls\""));
    sandbox.write("src/main.rs", include_str!("../data/module_calls.rs"));
    sandbox.get().run().unwrap();
    let cargo = |args: &[&str]| {
        let mut cargo = testkit::cargo(&sandbox.root);
        cargo.args(args);
        cargo
    };

    let faults = testkit::fail(&mut cargo(&["run", "--", "faulty"]));
    for expected in
        ["`.pass_provider(\"random.spare\", &provider)`", "`nothing` is stored", "src/main.rs:16"]
    {
        assert!(faults.contains(expected), "no {expected:?} in {faults}");
    }
    let printed = testkit::printed(&testkit::run(&mut cargo(&["run"])));
    assert!(printed.contains("`password` is sensitive"), "{printed}");
    assert!(!printed.contains("generated 1 warning") && !printed.contains("error"), "{printed}");

    let most = json!({
        "untyped": { "a": [1, true] }, "nothing": null, "pair": ["b", 2], "zones": ["a", "z"],
        "listeners": [
            { "port": 80, "protocol": "tcp", "health": null },
            { "port": 53, "protocol": "udp", "health": { "path": "/up", "interval": 30 } },
        ],
        "disks": { "boot": { "size": 10, "type": "ssd" } },
        "routes": { "out": [{ "to": "gateway" }] },
        "type": "fancy", "add_to": true, "replicas": 3, "labels": { "team": "web" },
    });
    let least = json!({
        "untyped": 1, "nothing": null, "pair": ["a", 1], "zones": [], "listeners": [], "disks": {},
        "routes": {},
        "type": "plain", "add_to": false, "replicas": 2, "labels": {},
    });
    let expected = json!({
        "name": "${not.code}", "most": most, "least": least, "second_port": 54,
        "copies": ["copy-0", "copy-1"],
        "password": "literal", "passwords": ["unset", "unset"],
    });
    for engine in ENGINES {
        let terraform = Terraform::new(engine, sandbox.root.join("cdktf.out/stacks/calls")).init();
        // An engine refuses an output that holds a secret and is not marked.
        terraform.apply();
        terraform.assert_settled();
        assert_eq!(terraform.outputs(), expected, "{engine}");
        let state: Value = serde_json::from_str(&sandbox.read("terraform.calls.tfstate")).unwrap();
        assert_eq!(state["outputs"]["name"]["sensitive"], Value::Null);
        for resource in state["resources"].as_array().unwrap() {
            assert_eq!(
                resource["provider"].as_str().unwrap().ends_with(".other"),
                resource["name"] == "spare"
            );
        }
        fs::remove_file(sandbox.root.join("terraform.calls.tfstate")).unwrap();
    }

    ask_for(&sandbox, json!(["../elsewhere/awkward"]));
    let stale = testkit::fail(&mut cargo(&["run"]));
    assert!(
        stale.contains("bindings of `awkward`") && stale.contains("run `cargo cdktf get`"),
        "{stale}"
    );

    let call = "let _ = awkward::Awkward::builder().untyped(1).listeners(|l| \
        l.protocol(\"udp\")).add_to(stack, \"a\");";
    sandbox.write(
        "src/main.rs",
        &format!("use cdk_core::prelude::*; fn f(stack: &Stack) {{ {call} }} fn main() {{}}"),
    );
    let errors = testkit::fail(&mut cargo(&["build"]));
    for argument in ["name", "port"] {
        assert!(errors.contains(&format!("missing required argument `{argument}`")), "{errors}");
    }
}

#[test]
fn the_model_has_names_types_and_descriptions() {
    let module = Module::read(
        &"./my_module".parse().unwrap(),
        &repo_root().join("cdk-gen/tests/data/module"),
    )
    .unwrap();
    assert_eq!((&*module.crate_ident(), &*module.names.handle), ("my_module", "MyModule"));
    let required = module.inputs.fields.iter().filter(|input| input.presence == Presence::Required);
    assert_eq!(Vec::from_iter(required.map(|input| &input.name)), ["listeners", "name", "untyped"]);
    let input = |name| module.inputs.field(name).unwrap();
    let types = ["replicas", "labels", "routes", "disks"].map(|name| input(name).ty.to_string());
    assert_eq!(types, ["number", "map(string)", "map(list(any))", "map(object)"]);
    assert_eq!(
        input("name").docs.description,
        "What to call it: one of [a, b] or <name>.\n\n    panic!()\n"
    );
    assert_eq!(input("labels").docs.description, "From JSON.\n\nDefault: `{}`");
    assert_eq!(
        input("password").docs.description,
        "",
        "a sensitive default stays out of the documentation"
    );
    assert_eq!(module.outputs.field("ports").unwrap().getter.as_deref(), Some("ports"));
}

#[test]
fn how_files_are_saved_makes_no_difference() {
    let clean = with_awkward_module(|text| text);
    let windows = with_awkward_module(|text| format!("\u{feff}{}", text.replace('\n', " \r\n")));
    for ignored in
        [".hidden.tf", "main.tf~", "#main.tf#", "examples/main.tf", "variables.tofu", "a.tfvars"]
    {
        windows.write(&format!("modules/awkward/{ignored}"), "variable \"name\" {");
    }
    let code = |sandbox: &Sandbox| {
        sandbox.get().run().unwrap();
        sandbox.read("bindings/awkward/src/lib.rs")
    };
    assert_eq!(code(&windows), code(&clean));
}

#[test]
fn a_key_that_a_json_file_repeats_counts_each_time() {
    let sandbox = project(json!(["./db"]));
    let text = r#"{ "variable": { "first": {} }, "variable": { "second": {} } }"#;
    sandbox.write("db/main.tf.json", text);
    let module = Module::read(&"./db".parse().unwrap(), &sandbox.root.join("db")).unwrap();
    let names = Vec::from_iter(module.inputs.fields.iter().map(|input| &input.name));
    assert_eq!(names, ["first", "second"]);
}

#[test]
fn only_a_change_of_the_interface_regenerates() {
    let sandbox = project(json!(["./db"]));
    let get = || sandbox.watched_get("terraform");
    sandbox.write("db/main.tf", "variable \"size\" {}\n");
    get().run().unwrap();

    sandbox.write("db/resources.tf", "resource \"terraform_data\" \"a\" {}\n");
    let before = sandbox.files();
    assert!(get().run().unwrap().changed.is_empty() && get().check().unwrap().changed.is_empty());
    assert!(sandbox.files() == before);

    sandbox.write(
        "db/outputs.tf",
        "output \"url\" {\n  type = object({ host = string })\n  value = { host = \"a\" }\n}\n",
    );
    assert_eq!(get().check().unwrap().changed, [sandbox.root.join("bindings/db/src/lib.rs")]);
    get().run().unwrap();
    assert!(sandbox.read("bindings/db/src/lib.rs").contains("pub fn url(&self) -> db::UrlOutput"));
    assert!(!sandbox.engine_ran());

    ask_for(&sandbox, json!([]));
    assert_eq!(get().run().unwrap().unused, [sandbox.root.join("bindings/db")]);
    assert!(!sandbox.read("Cargo.toml").contains("bindings/db"));
}

#[test]
fn faults_in_a_module_name_their_cause() {
    let deep =
        format!("variable \"a\" {{ type = {}string{} }}", "list(".repeat(5000), ")".repeat(5000));
    for (file, text, expected) in [
        ("more.tf", "variable \"a\" {", "more.tf"),
        ("more.tf", "variable \"size\" {}", "`var.size` is declared twice"),
        ("more.tf", "variable {}", "takes 1 labels, not 0"),
        ("more.tf", "output \"a b\" {}", "\"a b\" is not a name"),
        (
            "more.tf",
            "variable \"a\" { type = list(text) }",
            "more.tf: line 1: `text` is not a type constraint",
        ),
        ("more.tf", "variable \"a\" { type = optional(string) }", "is not a type constraint"),
        ("more.tf", &deep, "nesting depth"),
        (
            "more.tf.json",
            r#"{ "variable": { "a": { "type": "list(" } } }"#,
            "more.tf.json: line 1: ",
        ),
        ("override.tf", "variable \"a\" {}", "no `var.a` for this block to override"),
    ] {
        let sandbox = project(json!(["./db"]));
        sandbox.write("db/main.tf", "variable \"size\" {}\n");
        sandbox.write(&format!("db/{file}"), text);
        sandbox.assert_refused(expected, || sandbox.get().run());
    }

    let sandbox = project(json!([]));
    sandbox.write("a/db/main.tf", "");
    sandbox.write("b/db/main.tf", "");
    for (modules, expected) in [
        (json!(["./missing"]), "cannot read the module in"),
        (json!(["./a"]), "has no `.tf` or `.tf.json` file"),
        (json!(["a/db"]), "write `./a/db`"),
        (json!(["./a/db", "./b/db"]), "both generate the crate `db`"),
    ] {
        ask_for(&sandbox, modules);
        sandbox.assert_refused(expected, || sandbox.get().run());
    }
    sandbox.assert_refused("did you mean `db`?", || sandbox.get().upgrade_modules(&["dbs".into()]));
}

#[test]
fn tag_all_reaches_a_modules_tags_and_keeps_their_default() {
    let sandbox = project(json!(["./tagged"]));
    let module = r#"
        variable "tags" {
          type    = map(string)
          default = { Module = "tagged", Team = "theirs" }
        }
        variable "pools" {
          type    = list(map(any))
          default = []
        }
        output "seen" { value = [var.tags, var.pools] }"#;
    sandbox.write("tagged/main.tf", module);
    sandbox.get().run().unwrap();
    sandbox.set_program(
        "tagged-modules",
        r#"app.tag_all(map! { "Team" => "ours", "Env" => "dev" });
        stack.output("plain", tagged::Tagged::builder().add_to(&stack, "plain").seen());
        let own = tagged::Tagged::builder().tags(map! { "Env" => "own" });
        stack.output("own", own.pools(object!([{ "size": 1 }])).add_to(&stack, "own").seen());"#,
    );
    sandbox.cargo(&["run"]);
    let terraform = Terraform::new("terraform", sandbox.root.join("cdktf.out")).init();
    terraform.apply();
    let expected = json!({
        "plain": [{ "Env": "dev", "Module": "tagged", "Team": "theirs" }, []],
        "own": [{ "Env": "own", "Team": "ours" }, [{ "size": 1 }]],
    });
    assert_eq!(terraform.outputs(), expected);
}
