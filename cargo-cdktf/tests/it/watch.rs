//! `watch` deploys every edit, and comes to rest.

use rexpect::session::{PtySession, spawn_command};
use serde_json::{Value, json};
use testkit::{succeed, wait_until};

use crate::sandbox::*;

/// A stack whose value is `value`, and which runs `command` whenever `trigger` changes.
fn stack(value: &str, trigger: &str, command: &str) -> Value {
    let runner = running(command)["resource"]["terraform_data"]["it"].take();
    let mut stack = holding(value);
    stack["resource"]["terraform_data"]["runner"] =
        with(runner, "triggers_replace", json!(trigger));
    stack
}

fn watch(sandbox: &Sandbox) -> PtySession {
    spawn_command(sandbox.command("watch --auto-approve --no-color"), Some(300_000)).unwrap()
}

const TEXT: &str = r#"${file("../../../text")}"#;

#[test]
fn each_edit_of_a_data_file_during_a_run_is_deployed() {
    let pause = format!("touch .at-{TEXT}; {}", await_file(&format!(".after-{TEXT}")));
    let sandbox = Sandbox::with_stacks("terraform", json!({"web": stack(TEXT, TEXT, &pause)}));
    sandbox.write("text", "0");
    sandbox.write(".after-4", "");
    let mut session = watch(&sandbox);
    for run in 0..4 {
        wait_until("the apply runs", || sandbox.path(&format!(".at-{run}")).exists().then_some(()));
        sandbox.write("text", &(run + 1).to_string());
        sandbox.write(&format!(".after-{run}"), "");
    }
    session.exp_string("Watching").unwrap();
    assert_eq!(sandbox.terraform("web").outputs()["value"], "4");
}

#[test]
fn files_that_a_deploy_writes_do_not_keep_it_running() {
    let command = "mkdir -p cdktf.stacks terraform.web.tfstate.files; \
                   echo run | tee -a log cdktf.stacks/web terraform.web.tfstate.files/key";
    let stacks = json!({"web": stack(TEXT, "${timestamp()}", command)});
    let sandbox = Sandbox::with_stacks("terraform", stacks);
    sandbox.write("text", "one");
    let mut session = watch(&sandbox);
    let shown = session.exp_string("Watching").unwrap();
    assert_has(&shown, &["log changes during every run"]);
    assert_eq!(shown.matches("changes during every run").count(), 1, "{shown}");

    let runs = || sandbox.read("log").lines().count();
    let before = runs();
    // The trigger counts whole seconds.
    std::thread::sleep(std::time::Duration::from_secs(1));
    sandbox.write("text", "two");
    assert_has(&session.exp_string("Watching").unwrap(), &["value = \"two\""]);
    assert_eq!(runs(), before + 1);
}

#[test]
fn a_new_project_ignores_files_of_variables_and_watch_still_sees_them() {
    let sandbox = Sandbox::new("terraform");
    sandbox.ok("init");
    succeed(testkit::git(&sandbox.root).args(["init", "--quiet"]));
    let private = [
        "terraform.tfvars",
        "terraform.tfvars.json",
        "db.auto.tfvars",
        "db.auto.tfvars.json",
        "environments/prod.tfvars",
        "terraform.web.tfstate.files/key.pem",
    ];
    let ignored = succeed(testkit::git(&sandbox.root).arg("check-ignore").args(private));
    assert_eq!(Vec::from_iter(ignored.lines()), private);

    sandbox.write("cdktf.json", r#"{"app": "touch cdktf.out/.synth.lock"}"#);
    let variable = json!({"text": {"default": "default"}});
    sandbox.set_stacks(json!({"web": with(holding("${var.text}"), "variable", variable)}));
    let mut session = watch(&sandbox);
    session.exp_string("Watching").unwrap();
    sandbox.write("terraform.tfvars", "text = \"edited\"");
    assert_has(&session.exp_string("Watching").unwrap(), &["value = \"edited\""]);
}
