//! Rust apps, from `init` to `destroy`.

use std::fs;

use serde_json::{Value, json};
use testkit::{ENGINES, Moto};

use crate::sandbox::*;

const SERVICES: &str = r#"use cdk_core::prelude::*;

fn main() -> cdk_core::Result<()> {
    let app = App::new()?;
    let stack = app.default_stack();
    local::Provider::builder().add_to(&stack);
    random::Provider::builder().add_to(&stack);
    for (name, port) in [("front", 8080), ("admin", 9090)] {
        let service = stack.scope("services").scope(name);
        let key = random::Password::builder().length(12).add_to(&service, "key");
        local::File::builder()
            .filename(format!("{port}.conf"))
            .content(template!("port={port} key={}", key.result()))
            .add_to(&service, "config");
    }
    local::File::builder()
        .for_each(map! { "eu" => "paris", "us" => "ohio" }, |file, each| file.filename(each.value).content("region"))
        .add_to(&stack, "regions");
    stack.output("edition", "first");
    app.synth()
}
"#;

/// The one plan of `diff`.
fn plan(sandbox: &Sandbox) -> Value {
    sandbox.events("diff").into_iter().find(|event| event["type"] == "planned").unwrap()
}

#[test]
fn a_new_project_goes_through_the_daily_workflow() {
    for engine in ENGINES {
        let sandbox = Sandbox::rust(engine, "--providers local random");
        assert_has(&sandbox.ok("deploy --auto-approve"), &["greeting = \"Hello, world!\""]);

        sandbox.write("src/main.rs", SERVICES);
        let diff = sandbox.exits(2, "diff --detailed-exitcode");
        assert_has(&diff, &["+ create   default/services/front/config", "6 to create"]);
        assert!(!sandbox.path("cdktf.out/8080.conf").exists());
        sandbox.ok("deploy --auto-approve");
        let config = sandbox.read("cdktf.out/8080.conf");
        assert_has(&sandbox.ok("output"), &["default\n  edition = \"first\""]);
        assert_lacks(&sandbox.ok("diff --detailed-exitcode"), &["Initializing"]);

        // A key of the Rust loop, and one of Terraform's.
        sandbox.edit("src/main.rs", "\"front\"", "\"web\"");
        sandbox.edit("src/main.rs", "\"eu\"", "\"europe\"");
        let diff = sandbox.ok("diff");
        let deletes =
            ["DELETE   default/regions[\"eu\"]", "DELETE   default/services/front/config"];
        assert_has(
            &diff,
            &[&deletes[..], &["may be the same", "before `app.synth()`, at src/main.rs:20:"]]
                .concat(),
        );
        let suggested = Vec::from_iter(
            diff.lines()
                .map(str::trim)
                .filter(|line| line.starts_with("app.") && !line.contains("removed")),
        );
        let scope = r#"app.at("default/services/web").moved_from("front");"#;
        assert!(suggested.len() == 2 && suggested.contains(&scope), "{diff}");
        sandbox.edit(
            "src/main.rs",
            "    app.synth()",
            &format!("{}\n    app.synth()", suggested.join("\n")),
        );
        let moves = plan(&sandbox);
        let actions: Vec<_> =
            moves["changes"].as_array().unwrap().iter().map(|change| &change["action"]).collect();
        assert_eq!((actions, &moves["renames"]), (vec![&json!("move"); 3], &json!([])));
        assert_has(&sandbox.ok("deploy --auto-approve"), &["3 moved"]);
        assert_eq!(sandbox.read("cdktf.out/8080.conf"), config);

        testkit::succeed(sandbox.program("git").args(["init", "--quiet"]));
        let kept = testkit::succeed(sandbox.program("git").args([
            "ls-files",
            "--others",
            "--exclude-standard",
        ]));
        let kept: Vec<_> = kept.lines().filter(|path| !path.starts_with("bindings/")).collect();
        let sources = [".gitignore", "Cargo.lock", "Cargo.toml", "cdktf.json", "cdktf.lock"];
        assert_eq!(
            kept,
            [
                &sources[..],
                &[
                    "cdktf.out/.terraform.lock.hcl",
                    "cdktf.stacks/default.cbdeb48d.json",
                    "src/main.rs"
                ]
            ]
            .concat()
        );

        assert_has(
            &sandbox.ok("destroy --auto-approve"),
            &["6 DELETED", "default/services/web/config"],
        );
        assert!(!sandbox.path("cdktf.out/8080.conf").exists());
    }
}

#[test]
fn a_mistyped_move_and_a_lost_protection_are_pointed_out() {
    let sandbox = Sandbox::rust("terraform", "--local");
    let program = |id: &str, rest: &str| {
        let add = format!(
            "TerraformData::builder().input(\"precious\").prevent_destroy(true).add_to(&app.stack(\"db\"), \
             {id:?});"
        );
        sandbox.write("src/main.rs", &main_rs(&format!("{add}\n{rest}")));
    };
    program("old", "");
    sandbox.ok("deploy --auto-approve");
    let line = r#"app.at("db/new").moved_from("terraform_data.old");"#;
    for rest in ["", &line.replace("old", "odl")] {
        program("new", rest);
        assert_has(&sandbox.ok("diff"), &["1 to DELETE", "DELETE   db/old", line]);
    }

    testkit::succeed(sandbox.program("git").args(["init", "--quiet"]));
    let kept = testkit::succeed(sandbox.program("git").args([
        "ls-files",
        "--others",
        "--exclude-standard",
        "cdktf.out",
    ]));
    assert_eq!(kept, "");
    sandbox.write("cdktf.out/stacks/db/.terraform.lock.hcl", "");
    let kept = testkit::succeed(sandbox.program("git").args([
        "ls-files",
        "--others",
        "--exclude-standard",
        "cdktf.out",
    ]));
    assert_eq!(kept, "cdktf.out/stacks/db/.terraform.lock.hcl\n");
}

const LINKED: &str = r#"
let old = TerraformData::builder().input("one").logical_id("pinned").add_to(&app.stack("eu.base").scope("a"), "it");
app.stack("web").output("text", old.output());
app.stack("web").output("nothing", old.triggers_replace());
"#;

#[test]
fn the_links_between_stacks_stay_out_of_sight() {
    let mut sandbox = Sandbox::rust("terraform", "--local");
    let undeployed =
        ["this reads a value that stack eu.base has not deployed yet", "--> src/main.rs:"];
    for engine in ENGINES {
        sandbox.engine = engine;
        let run = |code, command: &str| {
            sandbox.exits(code, &command.replace('@', &format!("--workspace {engine}")))
        };
        sandbox.write("src/main.rs", &main_rs(LINKED));
        assert_has(&run(0, "diff * @"), &["text = (known after apply)"]);
        assert_has(&run(1, "diff web @"), &undeployed);
        let deployed = run(0, "deploy * --auto-approve @");
        assert_has(
            &deployed,
            &[
                "+ export   1 value for other stacks",
                "text = \"one\"",
                "Read the state of stack eu.base",
            ],
        );
        assert_lacks(&deployed, &["cross-stack"]);

        sandbox.edit("src/main.rs", ".logical_id(\"pinned\")", "");
        sandbox.edit("src/main.rs", "scope(\"a\")", "scope(\"b\")");
        let failed = run(1, "diff web @");
        assert_has(&failed, &undeployed);
        assert_lacks(&failed, &["cross-stack"]);

        // The scope's line does not fit an address that was pinned, so the next plan gives another.
        let scope = r#"app.at("eu.base/b").moved_from("a");"#;
        assert_has(&run(0, "diff eu.base @"), &[scope]);
        sandbox.edit("src/main.rs", "app.synth()", &format!("{scope} app.synth()"));
        assert_has(
            &run(0, "diff eu.base @"),
            &[r#"app.at("eu.base/b/it").moved_from("terraform_data.pinned");"#],
        );
        fs::remove_dir_all(sandbox.path("cdktf.out")).unwrap();
    }
}

const FAULTS: &str = r#"
let queues = app.stack("queues");
aws::Provider::builder().region("us-east-1").add_to(&queues);
aws::SqsQueue::builder()
    .name("jobs")
    .tags(map! { "note" => "one\ntwo\nthrée" })
    .visibility_timeout_seconds(99999999)
    .add_to(&queues, "jobs");

let checked = app.stack("checked");
let size = Variable::<i64>::builder().default(3).add_to(&checked, "size");
TerraformData::builder()
    .input("a\nb")
    .precondition(size.gt(5), "The size must exceed five.")
    .add_to(&checked.scope("pool"), "guard");

for id in 0..9 {
    TerraformData::builder().precondition(size.gt(9), "Too small.").add_to(&checked, format!("loop{id}"));
}
for stack in ["applied", "quoted", "near"] {
    local::Provider::builder().add_to(&app.stack(stack));
}
local::File::builder()
    .filename("/dev/null/file")
    .content("a\nb")
    .add_to(&app.stack("applied"), "unwritable");

local::SensitiveFile::builder().filename("/dev/null/hunter22").content("hunter\x322").add_to(&app.stack("quoted"), "it");
local::SensitiveFile::builder().filename("it").file_permission("rwx").content("hun\x74er3").add_to(&app.stack("near"), "it");
"#;

#[test]
fn errors_are_shown_at_the_rust_that_caused_them() {
    let moto = Moto::start();
    let mut sandbox = Sandbox::rust("terraform", "--providers local");
    sandbox.ok("provider add aws --include aws_sqs_queue");
    sandbox.env.extend(moto.env());
    let program = main_rs(FAULTS);
    sandbox.write("src/main.rs", &program);
    let at = |call: &str| {
        let (line, text) =
            (1..).zip(program.lines()).find(|(_, text)| text.contains(call)).unwrap();
        [
            format!("--> src/main.rs:{line}:{}", text.find(call).unwrap() + 1),
            format!("{line} | {text}"),
        ]
    };
    for engine in ENGINES {
        sandbox.engine = engine;
        let printed = sandbox.fails("deploy * --auto-approve");
        for (call, label, message) in [
            ("visibility_timeout_seconds(99999999)", "queues/jobs", "(aws_sqs_queue.jobs)"),
            (
                "precondition(size.gt(5), \"The size must exceed five.\")",
                "checked/pool/guard",
                "var.size is 3",
            ),
            (
                "add_to(&app.stack(\"applied\"), \"unwritable\")",
                "applied/unwritable",
                "not a directory",
            ),
        ] {
            let [place, line] = at(call);
            assert_has(
                &printed,
                &[&place, &line, &format!(" {} in {label}", "^".repeat(call.len())), message],
            );
        }
        assert_has(
            &printed,
            &[&at("add_to(&app.stack(\"quoted\")")[0], "/dev/null/(sensitive)", "in quoted/it"],
        );
        assert_has(
            &printed,
            &[&at("file_permission")[0], "file_permission(\"rwx\").content(…)\n", "in near/it"],
        );
        assert_has(
            &printed,
            &["error: expected visibility_timeout_seconds to be in the range (0 - 43200)"],
        );
        assert_eq!(printed.matches("note: Too small.").count(), 1);
        assert_has(
            &printed,
            &["note: Too small.", "the same in terraform_data.loop", ", and 3 more"],
        );
        assert_lacks(&printed, &["cdk.tf.json:", "hunter", "er3"]);
        assert_has(&sandbox.fails("validate queues"), &[&at("visibility_timeout_seconds")[0]]);
        fs::remove_dir_all(sandbox.path("cdktf.out")).unwrap();
    }
}

#[test]
fn the_compiler_names_the_feature_that_an_asset_needs() {
    let sandbox = Sandbox::rust("terraform", "--providers local");
    for (asset, feature) in
        [(r#"Asset::zip("src")"#, "zip"), (r#"Asset::folder("src").exclude("*.md")"#, "assets")]
    {
        let program = format!(r#"{asset}.add_to(&app.default_stack(), "code");"#);
        sandbox.write("src/main.rs", &main_rs(&program));
        let error = sandbox.fails("synth");
        assert_has(&error, &["error[E0277]", &format!("add `features = [{feature:?}]`")]);
    }
}

const FOR_HCL: &str = r#"
let stack = app.default_stack();
local::Provider::builder().add_to(&stack);
let mode = Variable::<String>::builder().default("0600").add_to(&stack, "mode");
let file = local::SensitiveFile::builder()
    .filename("a.txt")
    .content("hunter22")
    .file_permission(mode)
    .add_to(&stack, "file");
TerraformData::builder().input(list![file.filename(), "hunter22"]).add_to(&stack.scope("the"), "copy");
"#;

#[test]
fn hcl_output_is_deployed_like_json() {
    let sandbox = Sandbox::rust("terraform", "--providers local");
    sandbox.write("src/main.rs", &main_rs(FOR_HCL));
    let without_feature =
        testkit::fail(testkit::cargo(&sandbox.root).arg("run").env("SYNTH_HCL_OUTPUT", "1"));
    assert_has(&without_feature, &["needs the feature `hcl`"]);
    sandbox.ok("synth --hcl");
    assert_has(&sandbox.read("cdktf.out/cdk.tf"), &["resource \"local_sensitive_file\" \"file\""]);
    assert_has(&sandbox.ok("graph --resources --skip-synth"), &["the/copy", "n1 --> n0"]);
    let error = sandbox.fails("diff --skip-synth --var mode=rwx");
    assert_has(&error, &["src/main.rs:12:6", ".file_permission(mode)", "in default/file"]);
    assert_lacks(&sandbox.ok("deploy --skip-synth --auto-approve"), &["hunter22"]);
    sandbox.ok("diff --detailed-exitcode");

    let deep =
        format!("locals {{\n  a = {}\"hunter22\"{}\n}}\n", "lower(".repeat(99), ")".repeat(99));
    sandbox.ok("synth --hcl");
    sandbox.write("cdktf.out/cdk.tf", &deep);
    let error = sandbox.fails("diff --skip-synth");
    assert_has(&error, &["line 2", "64 nested levels"]);
    assert_lacks(&error, &["hunter22"]);
}

#[test]
fn the_cdktn_command_line_deploys_a_rust_app() {
    let sandbox = Sandbox::rust("terraform", "--providers random");
    let stacks = r#"
        random::Provider::builder().add_to(&app.stack("base"));
        let pet = random::Pet::builder().prefix("pet").add_to(&app.stack("base"), "pet");
        app.stack("web").output("host", template!("{}.internal", pet.id()));
    "#;
    sandbox.write("src/main.rs", &main_rs(stacks));
    assert_eq!(sandbox.read_json("cdktf.json")["app"], "cargo run");
    let mut cdktn = sandbox.program("cdktn");
    cdktn.env("HOME", sandbox.path("home")).env("CI", "1");
    testkit::succeed(cdktn.args([
        "deploy",
        "*",
        "--auto-approve",
        "--outputs-file",
        "outputs.json",
    ]));
    let pet = sandbox.read_json("terraform.base.tfstate")["resources"][0]["instances"][0]["attributes"]["id"].take();
    assert_eq!(
        sandbox.read_json("outputs.json")["web"]["host"],
        format!("{}.internal", pet.as_str().unwrap())
    );
    sandbox.ok("diff * --detailed-exitcode");
}

#[test]
fn init_replaces_nothing() {
    let sandbox = Sandbox::new("terraform");
    sandbox.write("a/src/main.rs", "mine");
    assert_has(&sandbox.fails("init a"), &["main.rs exists already"]);
    assert_has(&sandbox.fails("init b --sdk nowhere"), &["there is no cdk-core in nowhere"]);
    assert_has(&sandbox.fails("init b --providers a/b/c/d"), &["a/b/c/d"]);
    assert_eq!(
        (sandbox.read("a/src/main.rs"), sandbox.path("a/cdktf.json").exists()),
        ("mine".into(), false)
    );
    assert!(!sandbox.path("b").exists());

    sandbox.write("c/.gitignore", "mine");
    sandbox.ok("init c --sdk file:///somewhere/sdk.git#v1 --project-name Shop");
    assert_has(&sandbox.read("c/.gitignore"), &["mine\n", "*.tfstate"]);
    assert_has(
        &sandbox.read("c/Cargo.toml"),
        &["name = \"shop\"", r#"{ git = "file:///somewhere/sdk.git", rev = "v1" }"#],
    );
}

#[test]
fn init_joins_a_workspace_that_lists_the_folder() {
    let mut sandbox = Sandbox::new("terraform");
    sandbox.write("Cargo.toml", "[workspace]\nresolver = \"3\"\nmembers = [\"crates/*\"]\n");
    sandbox.use_shared_target_folder();
    sandbox.ok("init crates/member-infra");
    assert_has(&sandbox.read("crates/member-infra/Cargo.toml"), &["\n# [profile.dev]\n"]);
    // Cargo would refuse a second root, and warn of a member's profiles and patches.
    let built = testkit::run(testkit::cargo(&sandbox.root).args(["run", "-p", "member-infra"]));
    assert_lacks(&testkit::printed(&built), &["warning", "error"]);
    assert!(sandbox.path("crates/member-infra/cdktf.out/cdk.tf.json").exists());

    let refusal = sandbox.fails("init crates/member-library --lib");
    let patch = refusal.split('`').find(|part| part.starts_with("cdk-core = ")).unwrap();
    sandbox.edit("Cargo.toml", "*\"]\n", &format!("*\"]\n[patch.crates-io]\n{patch}\n"));
    sandbox.ok("init crates/member-library --lib");
    testkit::succeed(testkit::cargo(&sandbox.root).args(["build", "-p", "member-library"]));

    sandbox.ok("init apart");
    assert_has(&sandbox.read("apart/Cargo.toml"), &["\n[workspace]\n", "\n[profile.dev]\n"]);
}

pub fn main_rs(body: &str) -> String {
    format!(
        "use cdk_core::prelude::*;\n\nfn main() -> cdk_core::Result<()> {{\nlet app = \
         App::new()?;\n{body}\napp.synth()\n}}\n"
    )
}

#[test]
fn a_feature_that_the_engine_lacks_is_named() {
    let sandbox = Sandbox::with_stacks("terraform", json!({"web": holding("a")}));
    sandbox.ok("diff");
    let requirement = "terraform {\n  required_version = \">= 1.99\" # needed for time travel\n}\n";
    sandbox.write("cdktf.out/stacks/web/cdk-engine.tf", requirement);
    assert_has(
        &sandbox.fails("diff"),
        &["Unsupported Terraform Core version", "needed for time travel"],
    );
}
