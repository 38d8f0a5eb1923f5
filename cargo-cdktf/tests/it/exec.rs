//! `exec`, which hands a stack to the engine.

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use testkit::{ENGINES, wait_until};

use crate::sandbox::*;
use crate::terminal::{finish, on_terminal};

fn with_variable() -> Value {
    with(holding("${var.size}"), "variable", json!({"size": {"type": "string"}}))
}

#[test]
fn the_engine_gets_the_workspace_and_the_variables_and_its_status_is_passed_on() {
    for engine in ENGINES {
        let sandbox =
            Sandbox::with_stacks(engine, json!({"web": with_variable(), "b": holding("b")}));
        sandbox.write("terraform.tfvars", "size = \"small\"");
        let plan = "exec web -w prod -- plan -detailed-exitcode -no-color -out=saved";
        assert_has(&sandbox.exits(2, plan), &["\"small\"", "Initializing"]);
        assert_has(&sandbox.ok("exec web -w prod -- apply saved"), &["checks neither for renames"]);
        sandbox.ok(plan);
        assert_has(&sandbox.exits(2, &plan.replace(" -- ", " --var size=big -- ")), &["\"big\""]);
        let raw = testkit::succeed(&mut sandbox.command("exec web -w prod -- output -raw value"));
        assert_eq!(raw, "small");
        for args in ["validate", "graph", "state list", "providers", "-version", "init -upgrade"] {
            sandbox.ok(&format!("exec web -w prod -- {args}"));
        }
        sandbox.ok("exec web -w prod -- state mv terraform_data.it terraform_data.other");
        let backup = sandbox.read("terraform.web.tfstate.d/prod/terraform.tfstate.backup-1");
        assert_has(&backup, &[r#""it""#]);
        assert_has(&sandbox.ok("state list web -w prod"), &["terraform_data.other"]);
        sandbox.fails("exec web -w prod -- state rm terraform_data.it");

        assert_has(&sandbox.fails("exec -- plan"), &["one stack", "b, web"]);
        assert_has(&sandbox.fails("exec web -- -chdir=.. plan"), &["leave `-chdir` out"]);
        let mistyped = sandbox.fails("exec web -w prdo -- destroy -auto-approve");
        assert_has(&mistyped, &["nothing is deployed in the workspace prdo", "prod"]);

        // What `exec` has applied is on record, so the survey misses its state.
        std::fs::remove_dir_all(sandbox.path("terraform.web.tfstate.d")).unwrap();
        let again = sandbox.fails("exec web -w prod -- apply -auto-approve");
        assert_has(&again, &["would be created a second time"]);
    }
}

#[test]
fn a_changed_backend_stops_the_engine_before_it_starts() {
    let sandbox = Sandbox::with_stacks("terraform", json!({"web": holding("a")}));
    sandbox.ok("deploy --auto-approve");
    let backend = json!({"backend": {"local": local_backend("elsewhere")}});
    sandbox.set_stacks(json!({"web": with(holding("a"), "terraform", backend)}));
    for args in ["apply -auto-approve", "init -reconfigure"] {
        assert_has(
            &sandbox.fails(&format!("exec -- {args}")),
            &["backend of stack web has changed"],
        );
    }
    assert!(!sandbox.path("terraform.elsewhere.tfstate").exists());
}

#[test]
fn the_engine_has_the_terminal() {
    for engine in ENGINES {
        let sandbox = Sandbox::with_stacks(engine, json!({"web": with_variable()}));
        let mut session = on_terminal(&sandbox, "exec --var size=small -- apply -no-color");
        session.exp_string("Enter a value:").unwrap();
        session.send_line("yes").unwrap();
        assert_has(&finish(session, 0), &["Apply complete"]);
        assert_eq!(sandbox.resources("web"), ["terraform_data.it"]);
    }
}

#[test]
fn an_interrupt_reaches_the_engine_once_with_a_terminal_and_without() {
    let slow = running(&format!("touch started; {}", await_file("never")));
    let start = || Sandbox::with_stacks("terraform", json!({"web": slow}));
    let started = |sandbox: &Sandbox| {
        wait_until("the provisioner runs", || sandbox.path("started").exists().then_some(()));
    };
    let check = |sandbox: &Sandbox, printed: &str| {
        assert_has(printed, &["Interrupt received"]);
        assert_lacks(printed, &["Two interrupts"]);
        assert_eq!(sandbox.resources("web"), ["terraform_data.it"]);
    };

    let sandbox = start();
    let mut session = on_terminal(&sandbox, "exec -- apply -auto-approve");
    started(&sandbox);
    session.send_control('c').unwrap();
    check(&sandbox, &finish(session, 1));

    let sandbox = start();
    let child = testkit::spawn(&mut sandbox.background("exec -- apply -auto-approve"));
    started(&sandbox);
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    check(&sandbox, &testkit::printed(&child.wait_with_output().unwrap()));
}
