//! Nothing that a user does to the program or the output folder loses a state, or creates its
//! resources twice.

use std::fs;

use serde_json::{Value, json};
use testkit::{ENGINES, Postgres};

use crate::sandbox::*;
use crate::stacks::takeover;

fn with_backend(backend: Value) -> Value {
    json!({"web": with(holding("x"), "terraform", json!({"backend": backend}))})
}

#[test]
fn a_state_file_that_was_renamed_by_hand_is_followed() {
    let sandbox = Sandbox::with_stacks("terraform", json!({"old": holding("x")}));
    sandbox.ok("deploy --auto-approve");
    sandbox.ok("deploy --auto-approve --workspace prod");
    sandbox.set_stacks(json!({"new": holding("x")}));
    assert_has(&sandbox.fails("deploy --auto-approve"), &["stack old has left the program"]);
    assert_has(&sandbox.ok("diff --ignore-stray-state"), &["1 to create"]);
    assert!(!sandbox.path("terraform.new.tfstate").exists());

    for suffix in ["tfstate", "tfstate.d"] {
        let path = |stack| sandbox.path(&format!("terraform.{stack}.{suffix}"));
        fs::rename(path("old"), path("new")).unwrap();
    }
    let deployed = sandbox.ok("deploy --auto-approve --workspace prod");
    assert_has(&deployed, &["Stack new, workspace prod: no changes"]);
    assert_lacks(&deployed, &["warning"]);
}

#[test]
fn a_local_state_moves_to_a_server_even_without_the_output_folder() {
    let postgres = Postgres::start();
    for engine in ENGINES {
        let sandbox = Sandbox::with_stacks(engine, json!({"web": holding("x")}));
        sandbox.ok("deploy --auto-approve");
        sandbox.ok("deploy --auto-approve --workspace prod");
        // What an app in another language leaves may have no record either.
        for name in ["cdktf.out", "cdktf.stacks"] {
            fs::remove_dir_all(sandbox.path(name)).unwrap();
        }
        let settings = json!({"conn_str": postgres.connection_string(), "schema_name": engine});
        sandbox.set_stacks(with_backend(json!({ "pg": settings })));
        assert_has(
            &sandbox.fails("diff"),
            &["the backend of stack web has changed", "--migrate-state"],
        );
        assert_has(&sandbox.ok("diff --migrate-state --workspace prod"), &["no changes"]);
        assert_has(&sandbox.read("terraform.web.tfstate.migrated-1"), &["terraform_data"]);
        assert_has(&sandbox.ok("deploy --auto-approve"), &["no changes"]);
    }
}

#[test]
fn a_state_path_from_cdktf_may_turn_relative_but_not_lead_elsewhere() {
    for engine in ENGINES {
        let sandbox = takeover(engine);
        sandbox.terraform("base").init().apply();
        let (config, state) =
            ("cdktf.out/stacks/base/cdk.tf.json", sandbox.read("terraform.base.tfstate"));
        sandbox.edit(config, &format!("{}/", sandbox.root.display()), "../../elsewhere/");
        assert_has(
            &sandbox.fails("diff base --skip-synth"),
            &["the backend of stack base has changed"],
        );
        sandbox.edit(config, "../../elsewhere/", "../../../");
        sandbox.ok("diff base --skip-synth --detailed-exitcode");
        assert_eq!(sandbox.read("terraform.base.tfstate"), state);
    }
}

#[test]
fn workspaces_keep_their_states_apart_and_outside_the_output_folder() {
    for engine in ENGINES {
        let stacks = json!({"a": holding("a-${terraform.workspace}"), "b": holding("b-${terraform.workspace}")});
        let mut sandbox = Sandbox::with_stacks(engine, stacks.clone());
        assert_has(
            &sandbox.ok("deploy * --auto-approve --workspace prod"),
            &["Stack a, workspace prod", "a-prod", "b-prod"],
        );
        sandbox.ok("deploy a --auto-approve");
        fs::remove_dir_all(sandbox.path("cdktf.out")).unwrap();
        sandbox.set_stacks(stacks);
        assert_has(&sandbox.ok("output a"), &["a-default"]);
        sandbox.terraform("a").run(&["workspace", "select", "prod"]);
        assert_has(&sandbox.ok("diff a --detailed-exitcode"), &["workspace prod: no changes"]);
        sandbox.env.push(("TF_WORKSPACE".into(), "prod".into()));
        assert_has(&sandbox.ok("diff b --detailed-exitcode"), &["workspace prod: no changes"]);
    }
}

#[test]
fn init_runs_when_it_is_needed_and_only_then() {
    for engine in ENGINES {
        let providers = json!({"local": {"source": "hashicorp/local", "version": "2.9.0"}, "null": {"source": "hashicorp/null"}});
        let stack = json!({"terraform": {"required_providers": providers}, "module": {"m": {"source": "../../../module"}}});
        let sandbox = Sandbox::with_stacks(engine, json!({"web": stack}));
        sandbox.write("module/main.tf", "");
        let inits = |args| sandbox.ok(args).matches("Initializing").count();
        assert_eq!(
            [inits("validate"), inits("validate"), inits("diff"), inits("diff"), inits("validate")],
            [1, 0, 1, 0, 0]
        );

        sandbox.write("module/main.tf", "resource \"random_pet\" \"pet\" {}");
        assert_eq!([inits("diff"), inits("diff")], [1, 0]);
        fs::remove_dir_all(sandbox.path("cdktf.out/stacks/web/.terraform/providers")).unwrap();
        assert_eq!([inits("output"), inits("diff")].iter().sum::<usize>(), 1);

        // As after `provider upgrade`. Only the provider whose pin moved loses its entry.
        let lock_file = "cdktf.out/stacks/web/.terraform.lock.hcl";
        let before = sandbox.read(lock_file);
        sandbox.edit(lock_file, "\"2.9.0\"", "\"2.8.0\"");
        assert_eq!(inits("diff"), 1);
        assert_eq!(sandbox.read(lock_file), before);
        sandbox.edit(lock_file, "\"3.3.0\"", "\"3.2.0\"");
        assert_has(&sandbox.fails("diff"), &["hashicorp/null", "3.2.0"]);
    }
}

#[test]
fn two_deploys_at_once_apply_once() {
    let stack = running(&format!("echo once >> made; {}", await_file("go")));
    let sandbox = Sandbox::with_stacks("terraform", json!({"web": stack}));
    let first = testkit::spawn(&mut sandbox.background("deploy --auto-approve"));
    testkit::wait_until("the first applies", || sandbox.path("made").exists().then_some(()));
    let log = fs::File::create(sandbox.path("log")).unwrap();
    let second = testkit::spawn(sandbox.background("deploy --auto-approve").stderr(log));
    testkit::wait_until("the second waits", || {
        sandbox.read("log").contains("Waiting for another run").then_some(())
    });
    sandbox.write("go", "");
    let [first, second] = [first, second].map(|run| run.wait_with_output().unwrap());
    assert!(first.status.success() && second.status.success(), "{}", sandbox.read("log"));
    assert_has(&testkit::printed(&second), &["no changes"]);
    assert_eq!((sandbox.read("made"), sandbox.resources("web").len()), ("once\n".into(), 1));
}

#[test]
fn another_runs_configuration_is_never_deployed() {
    let first = running(&format!("touch begun; {}", await_file("go")));
    let sandbox = Sandbox::with_stacks(
        "terraform",
        json!({"a": first, "b": with(holding("mine"), "after", json!(["a"]))}),
    );
    let run = testkit::spawn(&mut sandbox.background("deploy * --auto-approve"));
    testkit::wait_until("the first stack applies", || sandbox.path("begun").exists().then_some(()));
    sandbox.edit("cdktf.out/stacks/b/cdk.tf.json", "mine", "theirs");
    sandbox.write("go", "");
    assert_has(
        &testkit::printed(&run.wait_with_output().unwrap()),
        &["another synthesis has replaced", "stack b did not"],
    );
    assert!(!sandbox.path("terraform.b.tfstate").exists());
}

#[test]
fn deploys_from_two_machines_take_turns_at_the_state() {
    let postgres = Postgres::start();
    let backend = json!({"backend": {"pg": {"conn_str": postgres.connection_string()}}});
    let stack = with(running(&format!("touch made; {}", await_file("go"))), "terraform", backend);
    let [here, there] = [(); 2].map(|()| Sandbox::with_stacks("terraform", json!({"web": stack})));
    there.ok("diff");
    let first = testkit::spawn(&mut here.background("deploy --auto-approve"));
    testkit::wait_until("the first applies", || here.path("made").exists().then_some(()));
    assert_has(
        &there.fails("deploy --auto-approve --lock-timeout 0s"),
        &["Error acquiring the state lock"],
    );
    let log = fs::File::create(there.path("log")).unwrap();
    let second = testkit::spawn(there.background("deploy --auto-approve").stderr(log));
    testkit::wait_until("the second waits", || {
        there.read("log").contains("for the state's lock").then_some(())
    });
    here.write("go", "");
    assert!(first.wait_with_output().unwrap().status.success());
    assert_has(&testkit::printed(&second.wait_with_output().unwrap()), &["no changes"]);
    assert!(!there.path("made").exists());
}

#[cfg(unix)]
const TWO_STACKS: &str = r#"
let (_unused, base, web) = (app.default_stack(), app.stack("base"), app.stack("web"));
random::Provider::builder().add_to(&base);
let password = random::Password::builder().length(20).special(false).add_to(&base, "password");
let copy = TerraformData::builder().input(password.result()).add_to(&web, "copy");
TerraformData::builder().input("last").depends_on(&copy).add_to(&app.stack("after"), "it");
"#;

#[cfg(unix)]
#[test]
fn a_rust_app_keeps_its_state_in_the_project_through_links_and_workspaces() {
    let sandbox = Sandbox::rust("terraform", "--providers random");
    sandbox.write("src/main.rs", &crate::workflow::main_rs(TWO_STACKS));
    let elsewhere = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(elsewhere.path(), sandbox.path("cdktf.out")).unwrap();
    assert_has(&sandbox.ok("list"), &["base\nweb    after base\nafter  after web\n"]);
    assert!(
        !sandbox.path("cdktf.out/cdk.tf.json").exists(),
        "an unused default stack is not written"
    );

    let mut printed = sandbox.ok("deploy * --auto-approve --workspace prod");
    let state = |stack: &str| {
        sandbox.read_json(&format!("terraform.{stack}.tfstate.d/prod/terraform.tfstate"))
    };
    let password = state("base")["resources"][0]["instances"][0]["attributes"]["result"]
        .as_str()
        .unwrap()
        .to_owned();
    assert_has(&state("web").to_string(), &[&password]);

    fs::remove_file(sandbox.path("cdktf.out")).unwrap();
    sandbox.ok("diff * --workspace prod --detailed-exitcode");
    printed += &sandbox.ok("diff web --workspace prod -- -replace=terraform_data.copy");
    printed += &sandbox.ok("destroy * --auto-approve --workspace prod --json");
    assert_lacks(&printed, &[&password]);

    // A program that no longer synthesizes must not deploy what it wrote last time.
    sandbox.edit("src/main.rs", "app.synth()", "Ok(())");
    assert_has(&sandbox.fails("deploy * --auto-approve"), &["did not synthesize anything"]);
}

#[test]
fn no_workspace_or_environment_gives_two_stacks_one_state() {
    let mut sandbox =
        Sandbox::with_stacks("terraform", json!({"a": holding("a"), "b": holding("b")}));
    for name in ["..", ".", ""] {
        let printed = sandbox.fails(&format!("deploy * --auto-approve --workspace={name}"));
        assert_has(&printed, &["cannot name a workspace"]);
    }
    fs::create_dir_all(sandbox.path("terraform.a.tfstate.d/prod")).unwrap();
    assert_has(&sandbox.fails("diff a --workspace Prod"), &["Prod and prod differ only in case"]);

    sandbox.env.push(("TF_DATA_DIR".into(), sandbox.path("data").display().to_string()));
    assert_has(
        &sandbox.fails("deploy b --auto-approve --migrate-state"),
        &["stacks a and b have one data folder"],
    );
    sandbox.env.push(("TF_DATA_DIR".into(), "data".into()));
    sandbox.env.push(("TF_CLI_ARGS_init".into(), "-backend-config=path=../../../one.json".into()));
    sandbox.ok("diff a");
    assert_has(&sandbox.fails("deploy b --auto-approve"), &["gives stacks b and a the same state"]);

    sandbox.env.pop();
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let host = server.local_addr().unwrap().to_string();
    let tagged =
        |tag| json!({"hostname": host, "organization": "acme", "workspaces": {"tags": [tag]}});
    let in_cloud = |tag| json!({"terraform": {"cloud": tagged(tag)}});
    sandbox.set_stacks(json!({"a": in_cloud("a"), "b": in_cloud("b")}));
    assert_has(
        &sandbox.fails("deploy * --auto-approve -w prod"),
        &["would share the state of the workspace prod"],
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_disk_that_is_nearly_full_gets_no_apply_and_lost_output_is_a_failure() {
    let sandbox = Sandbox::with_stacks("terraform", json!({"web": holding("x")}));
    // A plan fits within this limit on the size of a file.
    let mut limited = sandbox.program("sh");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 1000; exec \"$0\" deploy --auto-approve"]);
    let printed = testkit::printed(&testkit::run(limited.arg(env!("CARGO_BIN_EXE_cargo-cdktf"))));
    assert_has(&printed, &["1 to create", "too little room", "nothing was applied"]);
    assert!(!sandbox.path("terraform.web.tfstate").exists());

    let output =
        sandbox.command("list").stdout(fs::File::create("/dev/full").unwrap()).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_has(&testkit::printed(&output), &["its output was lost"]);
}
