//! Apply the HCL, convert it, run the Rust, and plan.

mod strings;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;
use testkit::{Moto, Postgres, Terraform};

use crate::sandbox::{Sandbox, assert_has, assert_lacks, take_turn_to_generate};

/// The content of each file below `folder`, without the providers that `init` has linked there.
fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries =
        ignore::WalkBuilder::new(folder).standard_filters(false).build().map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().unwrap().is_file());
    files
        .map(|file| {
            (file.path().strip_prefix(folder).unwrap().into(), fs::read(file.path()).unwrap())
        })
        .collect()
}

fn suite(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/convert").join(name)
}

/// A sandbox with one of the suite's configurations in `old`.
fn with_suite(engine: &'static str, name: &str) -> Sandbox {
    let sandbox = Sandbox::new(engine);
    for (path, content) in contents(&suite(name)) {
        sandbox.write(&format!("old/{}", path.display()), str::from_utf8(&content).unwrap());
    }
    sandbox
}

fn engine_in(sandbox: &Sandbox, folder: &str) -> Terraform {
    Terraform::new(sandbox.engine, sandbox.path(folder)).envs(sandbox.env.clone())
}

/// Runs the project in `folder`, which must have no warning, and returns the engine in its stack's
/// folder.
#[track_caller]
fn run(sandbox: &Sandbox, folder: &str) -> Terraform {
    let output = testkit::run(testkit::cargo(&sandbox.path(folder)).args(["run", "--quiet"]));
    assert_eq!((testkit::printed(&output).as_str(), output.status.success()), ("", true));
    engine_in(sandbox, &format!("{folder}/cdktf.out")).init()
}

#[test]
fn the_whole_language_plans_no_change() {
    let sandbox = with_suite("terraform", "language");
    engine_in(&sandbox, "old").init().apply();
    let before = contents(&sandbox.path("old"));
    let printed = sandbox.ok("convert old --out converted-language");
    assert_has(&printed, &["2 of them as `Expr::raw`", "stays in", "terraform.tfstate"]);
    assert_lacks(&printed, &["warning"]);
    assert!(contents(&sandbox.path("old")) == before, "the source folder has changed");
    let project = contents(&sandbox.path("converted-language"));
    assert!(
        project.keys().all(|path| !path.to_string_lossy().contains("tfstate")),
        "the state was copied"
    );

    // The project needs nothing of the source folder but the state.
    for name in ["modules", "templates", "src", "out"] {
        fs::remove_dir_all(sandbox.path("old").join(name)).unwrap();
    }
    run(&sandbox, "converted-language").assert_settled();
    testkit::succeed(testkit::cargo(&sandbox.path("converted-language")).args(["fmt", "--check"]));

    // What an empty plan cannot show.
    let config = sandbox.read_json("converted-language/cdktf.out/cdk.tf.json");
    let (resources, counted) =
        (&config["resource"], &config["resource"]["local_file"]["counted"]["lifecycle"]);
    assert_eq!(config["variable"]["type"], json!({ "default": "plain" }));
    assert_eq!(config["terraform"]["required_version"], ">= 1.11");
    assert_eq!(
        resources["random_id"]["shared"]["depends_on"],
        json!(["module.single", "random_pet.shared"])
    );
    assert_eq!(resources["random_pet"]["shared"]["provider"], "random.other");
    assert_eq!(counted["ignore_changes"], json!(["file_permission", "directory_permission"]));
    assert_eq!(counted["replace_triggered_by"], json!(["random_id.shared.hex"]));
    assert_eq!(counted["create_before_destroy"], false);
    assert_eq!(
        resources["null_resource"]["zoned"]["provisioner"][1]["local-exec"]["when"],
        "destroy"
    );
    assert_eq!(config["removed"][0]["lifecycle"]["destroy"], false);
    assert_eq!(config["import"].as_array().unwrap().len(), 2);

    let code = |module: &str| sandbox.read(&format!("converted-language/src/{module}.rs"));
    assert_has(
        &code("types"),
        &["pub struct Server {", "// Where it listens.", "#[value(default = 80)]"],
    );
    assert_has(
        &code("variables"),
        &["// Who owns it all.", "let owner = Variable::<String>::builder()"],
    );
    assert_has(
        &code("resources"),
        &["// a string, which Terraform converts", ".length(", "// The last word."],
    );
}

#[test]
fn for_each_stays_or_becomes_a_loop_that_only_moves() {
    let sandbox = with_suite("tofu", "loops");
    engine_in(&sandbox, "old").init().apply();
    sandbox.ok("convert old --out converted-for-each");
    run(&sandbox, "converted-for-each").assert_settled();
    assert_has(
        &sandbox.read("converted-for-each/src/main.rs"),
        &[".for_each(vm_configs.key_by(|v| v.name()), |b, each|"],
    );

    sandbox.write("old/terraform.tfstate.backup", "earlier");
    let printed =
        sandbox.ok("init converted-loops --from-terraform-project old --native-loops --move-state");
    assert_has(
        &printed,
        &[
            "main.tf:49: `terraform_data.awaited` keeps",
            "`terraform_data.clashing` keeps",
            "moved from",
        ],
    );
    let code = sandbox.read("converted-loops/src/main.rs");
    assert_has(
        &code,
        &[
            "pub struct VmConfig {",
            "// The large one.",
            "for vm_config in &vm_configs {",
            ".moved_from(",
        ],
    );
    assert_eq!(code.matches("\"alpha\"").count(), 1, "{code}");

    assert!(!sandbox.path("old/terraform.tfstate").exists());
    assert!(!sandbox.path("old/terraform.tfstate.backup").exists());
    assert_eq!(sandbox.read("converted-loops/terraform.default.tfstate.backup"), "earlier");
    assert_has(&engine_in(&sandbox, "old").fail(&["plan", "-no-color"]), &["moved_to_rust.tf"]);
    assert_has(&sandbox.fails("convert old --out again"), &["was converted before"]);
    let converted = run(&sandbox, "converted-loops");
    let changes = converted.changes();
    assert!(
        changes.len() == 10 && changes.iter().all(|change| change.starts_with("move ")),
        "{changes:?}"
    );
    assert!(changes.contains(&"move module.port-http.terraform_data.port".into()), "{changes:?}");
    let outputs = converted.plan()["output_changes"].take();
    assert!(
        outputs.as_object().unwrap().values().all(|change| change["actions"] == json!(["no-op"])),
        "{outputs}"
    );
}

#[test]
fn a_workspace_and_paths_outside_the_folder_are_kept() {
    let sandbox = Sandbox::new("terraform");
    sandbox.write("shared/motd.txt", "hello");
    sandbox.write("shared/name/main.tf", r#"output "name" { value = "shared" }"#);
    let wrapper = "module \"name\" { source = \"../../../shared/name\" }\n\
                   output \"name\" { value = module.name.name }";
    sandbox.write("envs/prod/wrapper/main.tf", wrapper);
    sandbox.write("network/main.tf", r#"output "id" { value = "net-1" }"#);
    sandbox.write("envs/prod/README.md", "Nothing reads this.");
    sandbox.write(
        "envs/prod/main.tf",
        r#"terraform {
             backend "local" { path = "states/prod.json" }
           }
           module "name" { source = "./wrapper" }
           data "terraform_remote_state" "network" {
             backend = "local"
             config  = { path = "../../network/terraform.tfstate" }
           }
           resource "terraform_data" "it" {
             input = [file("${path.module}/../../shared/motd.txt"), module.name.name,
                      terraform.workspace,
                      data.terraform_remote_state.network.outputs.id]
           }"#,
    );
    engine_in(&sandbox, "network").apply();
    let old = engine_in(&sandbox, "envs/prod").init();
    old.run(&["workspace", "new", "blue"]);
    sandbox.write(
        "envs/prod/remote_override.tf",
        r#"data "terraform_remote_state" "network" { workspace = "default" }"#,
    );
    old.apply();

    let printed = sandbox.ok("convert envs/prod --out converted-workspace");
    assert_has(
        &printed,
        &["`blue` stays selected", "used where it is", "main.tf:7: `../../network/", "README.md"],
    );
    run(&sandbox, "converted-workspace").assert_settled();
    let mut diff = sandbox.command("diff --skip-synth --detailed-exitcode");
    testkit::succeed(diff.current_dir(sandbox.path("converted-workspace")));
}

#[test]
fn a_partial_backend_and_rules_that_live_elsewhere_are_kept() {
    let (mut sandbox, moto) = (Sandbox::new("terraform"), Moto::start());
    sandbox.env.extend(moto.env());
    testkit::succeed(Command::new("curl").args([
        "-fsS",
        "--noproxy",
        "*",
        "-XPUT",
        &format!("{}/states", moto.endpoint()),
    ]));
    sandbox.write("old/main.tf", &fs::read_to_string(suite("cloud").join("main.tf")).unwrap());
    let old = engine_in(&sandbox, "old");
    old.run(&["init", "-backend-config=key=web.tfstate"]);
    old.apply();
    assert_has(&sandbox.ok("convert old --out converted-cloud"), &["the same `s3` backend"]);
    // The group's `dynamic "ingress"` has no items, so the rule of the other resource stays.
    assert!(run(&sandbox, "converted-cloud").changes().is_empty());
    assert_has(&sandbox.read("converted-cloud/src/main.rs"), &[".ingress(", ".keep_when_empty()"]);
    assert_has(&sandbox.read("converted-cloud/cdktf.json"), &["include", "aws_security_group"]);
}

#[test]
fn the_golden_configurations_plan_no_change() {
    let sandbox = Sandbox::new("terraform");
    for (path, content) in contents(&testkit::repo_root().join("cdk-convert/tests/golden")) {
        if path.extension().unwrap() == "tf" {
            sandbox.write(&format!("old/{}", path.display()), str::from_utf8(&content).unwrap());
        }
    }
    sandbox.write("old/windows.tf", "output \"crlf\" {\r\n  value = <<-E\r\n  a\r\n  E\r\n}\r\n");
    sandbox.write("shared/motd.txt", "hello");
    for name in [".env", ".ssh/id_rsa", "a/key.pem", "b.tfvars"] {
        sandbox.write(&format!("old/app/{name}"), "-----BEGIN PRIVATE KEY-----");
    }
    sandbox.write(
        "old/credentials.tf",
        r#"variable "app" { default = "app" }
           output "shipped" { value = fileset(var.app, "**") }"#,
    );
    sandbox.write(
        "old/outside.tf",
        r#"variable "motd" { default = "../shared/motd.txt" }
           output "motd" { value = file(var.motd) }"#,
    );
    engine_in(&sandbox, "old").apply();
    assert_lacks(&sandbox.ok("convert old --out converted-golden"), &["rustfmt"]);
    testkit::succeed(testkit::cargo(&sandbox.path("converted-golden")).args(["fmt", "--check"]));
    run(&sandbox, "converted-golden").assert_settled();
    for (path, code) in contents(&sandbox.path("converted-golden/src")) {
        let is_wide = |line: &str| line.len() > 100;
        assert!(!str::from_utf8(&code).unwrap().lines().any(is_wide), "{}", path.display());
    }
}

#[test]
fn a_fault_in_a_dynamic_block_with_no_items_is_a_warning() {
    let sandbox = with_suite("terraform", "dead-dynamic");
    engine_in(&sandbox, "old").init().apply();
    let printed = sandbox.ok("convert old --out converted-dead-dynamic");
    assert_has(&printed, &["warning", "main.tf:11: `local.forgotten` is not declared"]);
    assert_has(&printed, &["`random_pet.gone` is not declared", "no function `uper`"]);
    let converted = run(&sandbox, "converted-dead-dynamic");
    converted.assert_settled();
    let printed = converted.fail(&["plan", "-no-color", r#"-var=owners=["a"]"#]);
    assert_has(&printed, &["`local.forgotten` is not declared"]);
}

#[test]
fn a_configuration_file_that_git_ignores_does_not_become_rust() {
    let sandbox = Sandbox::new("terraform");
    sandbox.write("old/.gitignore", "*_override.tf\n");
    sandbox.write("old/main.tf", r#"variable "key" {}"#);
    sandbox.write("old/my_override.tf", r#"variable "key" { default = "private" }"#);
    assert_has(&sandbox.fails("convert old --out new"), &["my_override.tf", "git ignores this"]);
    assert!(!sandbox.path("new").exists());
}

#[test]
fn git_takes_from_the_project_what_it_took_from_the_source() {
    let sandbox = Sandbox::new("terraform");
    let git = |folder: &str, args: &str| {
        testkit::succeed(sandbox.program("git").args(["-C", folder]).args(args.split(' ')))
    };
    sandbox.write("repo/.gitignore", "/infra/local*.env\n/vault/\n");
    sandbox.write("repo/infra/.gitignore", "/secrets/\n*.pem\n!public.pem\nsrc/\n/mine.tfvars\n");
    let secret = ["secrets/key", "keys/a.pem", "local [1].env", "../vault/key", "keys/excluded"];
    let names = [&secret[..], &["keys/public.pem", "mine.tfvars", "terraform.tfvars"]].concat();
    names.iter().for_each(|name| sandbox.write(&format!("repo/infra/{name}"), ""));
    #[cfg(unix)]
    std::os::unix::fs::symlink("../../vault/key", sandbox.path("repo/infra/keys/link")).unwrap();
    sandbox.write(
        "repo/infra/main.tf",
        r#"output "a" { value = [file("secrets/key"), file("keys/a.pem"), "local [1].env"] }"#,
    );
    git("repo", "init -q");
    sandbox.write("repo/.git/info/exclude", "excluded\n");
    git("repo", "add -A");

    assert_has(&sandbox.ok("convert repo/infra --out new"), &["Ignored", "files/secrets"]);
    assert!(sandbox.path("new/files/secrets/key").exists());
    sandbox.write("new/files/later.pem", "");
    git("new", "init -q");
    git("new", "add -A");
    let staged = git("new", "ls-files files src *.tfvars");
    assert_eq!(staged, "files/keys/public.pem\nsrc/main.rs\nterraform.tfvars\n");
}

#[test]
fn a_module_from_git_stays_at_the_commit_that_was_deployed() {
    let (sandbox, origin) = (Sandbox::new("terraform"), tempfile::tempdir().unwrap());
    let git = |args: &str| {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
        testkit::succeed(git.args(args.split(' ')).current_dir(&origin))
    };
    let commit = |value: u8| {
        fs::write(origin.path().join("main.tf"), format!("output a {{ value = {value} }}"))
            .unwrap();
        git("add -A");
        git("commit -qm change");
    };
    git("init -qb main");
    commit(1);
    let source = format!("git::file://{}?ref=main", origin.path().display());
    let hcl = format!("module m {{ source = {source:?} }}\noutput a {{ value = module.m.a }}");
    sandbox.write("old/main.tf", &hcl);
    engine_in(&sandbox, "old").init().apply();
    commit(2);
    sandbox.ok("convert old --out converted-git");
    run(&sandbox, "converted-git").assert_settled();
}

#[test]
fn an_output_that_showed_a_copy_of_a_secret_is_hidden() {
    let sandbox = Sandbox::new("terraform");
    sandbox.write(
        "old/main.tf",
        r#"resource "random_password" "it" { length = 12 }
           resource "terraform_data" "it" { input = random_password.it.result }
           locals { copy = terraform_data.it.output }
           output "copy" { value = local.copy }
           output "id" { value = terraform_data.it.id }"#,
    );
    engine_in(&sandbox, "old").init().apply();
    sandbox.ok("convert old --out converted-secret");
    testkit::succeed(testkit::cargo(&sandbox.path("converted-secret")).args(["run", "--quiet"]));
    let converted = engine_in(&sandbox, "converted-secret/cdktf.out").init();
    assert!(converted.changes().is_empty());
    let outputs = converted.plan()["planned_values"]["outputs"].take();
    assert_eq!([&outputs["copy"]["sensitive"], &outputs["id"]["sensitive"]], [true, false]);
}

#[test]
fn a_refusal_leaves_nothing_behind() {
    let sandbox = Sandbox::new("terraform");
    let refused = |hcl: &str, parts: &[&str]| {
        sandbox.write("old/main.tf", hcl);
        assert_has(&sandbox.fails("convert old --out new"), parts);
        assert!(!sandbox.path("new").exists());
    };
    refused(
        "resource \"random_pet\" \"a\" {\n  lenght = 1\n}",
        &["main.tf:2:", "`lenght`", "did you mean `length`"],
    );
    refused(
        "\nresource \"random_pets\" \"a\" {}",
        &["main.tf:2:", "no resource `random_pets`", "`random_pet`"],
    );
    refused("resource \"random_id\" \"a\" {}", &["main.tf:1:", "`random_id` needs `byte_length`"]);
    refused("resource \"random_pet\" \"a\" {\n  length {}\n}", &["main.tf:2:", "needs a `=`"]);
    refused("\n\nresource \"nonesuch_thing\" \"a\" {}", &["main.tf:3", "hashicorp/nonesuch"]);
    refused("module \"a\" {\n  source = \"./gone\"\n}", &["main.tf:1:", "there is no module in"]);

    sandbox.write("old/terraform.tfstate", r#"{"resources": [{"mode": "managed"}]}"#);
    refused("terraform {\n  backend \"pg\" {}\n}", &["terraform.tfstate", "-migrate-state"]);
    sandbox.write("old/main.tf", "output \"a\" { value = 1 }");
    assert_has(&sandbox.fails("convert old --out old"), &["a new folder"]);
    sandbox.write("taken/notes.txt", "");
    assert_has(&sandbox.fails("convert old --out taken"), &["notes.txt exists already"]);
    assert_has(&sandbox.fails("init new --move-state"), &["--from-terraform-project"]);

    // The move is the last step, and the project is taken back if it fails.
    sandbox.write("old/.terraform.tfstate.lock.info", "");
    assert_has(&sandbox.fails("convert old --out new --move-state"), &["the state is in use"]);
    fs::remove_file(sandbox.path("old/.terraform.tfstate.lock.info")).unwrap();
    sandbox.write("old/moved_to_rust.tf", "");
    assert_has(&sandbox.fails("convert old --out new --move-state"), &["moved_to_rust.tf"]);
    assert!(sandbox.path("old/terraform.tfstate").exists() && !sandbox.path("new").exists());
    sandbox.write("new/.gitignore", "mine\n");
    sandbox.fails("convert old --out new --move-state");
    assert_eq!(contents(&sandbox.path("new")), [(".gitignore".into(), b"mine\n".into())].into());
}

#[test]
fn standard_input_gives_the_program_of_the_manual() {
    let sandbox = Sandbox::new("terraform");
    let manual = fs::read_to_string(testkit::repo_root().join("docs/from-hcl.md")).unwrap();
    let sample = |fence: &str| manual.split_once(fence).unwrap().1.split_once("```").unwrap().0;
    sandbox.write("sample.tf", sample("```hcl\n"));
    let input = fs::File::open(sandbox.path("sample.tf")).unwrap();
    assert_eq!(
        testkit::succeed(sandbox.command("convert").stdin(input)),
        sample("```rust,no_run\n")
    );
}

/// `scripts/compare-conversion.py` with `args`, split at spaces.
fn comparison(sandbox: &Sandbox, args: &str) -> Command {
    take_turn_to_generate();
    let cargo = testkit::cargo(&sandbox.root);
    let mut compare = sandbox.program("python3");
    compare.envs(cargo.get_envs().filter_map(|(name, value)| Some((name, value?))));
    compare.arg(testkit::repo_root().join("scripts/compare-conversion.py")).args(args.split(' '));
    compare.args(["--tool", env!("CARGO_BIN_EXE_cargo-cdktf")]);
    compare
}

#[test]
fn the_comparison_tool_takes_a_deployed_root_with_a_backend() {
    let (sandbox, postgres) = (Sandbox::new("terraform"), Postgres::start());
    sandbox.write(
        "old/main.tf",
        r#"terraform {
             backend "pg" {}
           }
           resource "random_pet" "it" { count = 2 }
           output "names" { value = random_pet.it[*].id }"#,
    );
    let old = engine_in(&sandbox, "old");
    let server = format!("-backend-config=conn_str={}", postgres.connection_string());
    old.run(&["init", &server, "-backend-config=schema_name=pets"]);
    old.apply();
    let same = ["no inputs: the same (2 resources, 1 outputs)"];
    assert_has(&testkit::succeed(&mut comparison(&sandbox, "old --deployed")), &same);
    // With mocks, the backend is not needed.
    drop(postgres);
    assert_has(&testkit::succeed(&mut comparison(&sandbox, "old")), &same);
}

#[test]
fn the_comparison_tool_tells_equal_plans_from_different_ones() {
    let sandbox = Sandbox::new("terraform");
    sandbox.write("one.tfvars", "size = 1");
    // The absolute path of the working folder is the one thing that a conversion cannot keep.
    sandbox.write("two.tfvars", "size = 2");
    sandbox.write(
        "module/main.tf",
        r#"variable "size" {}
           resource "random_pet" "it" { prefix = var.size == 1 ? "fixed" : path.cwd }"#,
    );
    let printed = testkit::fail(&mut comparison(&sandbox, "module one.tfvars two.tfvars"));
    assert_has(
        &printed,
        &["0 compiler warnings", "one.tfvars: the same (1 resources", "two.tfvars: DIFFERENT"],
    );
}
