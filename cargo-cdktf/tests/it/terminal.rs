//! What happens on a terminal.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use rexpect::process::wait::WaitStatus;
use rexpect::session::{PtySession, spawn_command};
use serde_json::json;
use testkit::ENGINES;

use crate::sandbox::*;

pub fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o777
}

pub fn on_terminal(sandbox: &Sandbox, args: &str) -> PtySession {
    let mut command = sandbox.command(args);
    command.env("TERM", "xterm").env_remove("NO_COLOR");
    spawn_command(command, Some(300_000)).unwrap()
}

/// The rest of the output of a session that must end with `code`.
#[track_caller]
pub fn finish(mut session: PtySession, code: i32) -> String {
    let rest = session.exp_eof().unwrap();
    assert!(
        matches!(session.process.wait().unwrap(), WaitStatus::Exited(_, actual) if actual == code),
        "{rest}"
    );
    rest
}

#[test]
fn only_yes_applies_and_it_applies_the_plan_that_was_shown() {
    for engine in ENGINES {
        let sandbox = Sandbox::with_stacks(engine, json!({"web": holding("approved")}));
        let ask = |command: &str| {
            let mut session = on_terminal(&sandbox, &format!("{command} --workspace prod"));
            let shown = session.exp_string("Only `yes` goes ahead: ").unwrap();
            assert_has(
                &shown,
                &["terraform_data.it", "Apply this plan to stack web, workspace prod?"],
            );
            session
        };
        let state = || {
            fs::read_to_string(sandbox.path("terraform.web.tfstate.d/prod/terraform.tfstate"))
                .unwrap_or_default()
        };

        let mut session = ask("deploy");
        session.send_line("y").unwrap();
        assert_has(&finish(session, 1), &["the plan was not approved"]);
        for key in ['c', 'd'] {
            let mut session = ask("deploy");
            session.send_control(key).unwrap();
            assert_has(&finish(session, 1), &["stack web did not finish"]);
        }
        assert_lacks(&state(), &["approved"]);

        let mut session = ask("deploy");
        let private = sandbox.path("cdktf.out/stacks/web/.terraform/cdktf/private");
        let plans: Vec<_> =
            fs::read_dir(&private).unwrap().map(|plan| mode(&plan.unwrap().path())).collect();
        assert_eq!((mode(&private), plans), (0o700, vec![0o600]));
        sandbox.set_stacks(json!({"web": holding("slipped in")}));
        session.send_line("yes").unwrap();
        let rest = finish(session, 0);
        // Live progress erases its lines.
        assert_has(&rest, &["Applying", "\x1b[2K", "1 created", "value = \"approved\""]);

        let mut session = ask("destroy");
        session.send_line("yes").unwrap();
        assert_has(&finish(session, 0), &["1 DELETED"]);
        assert_lacks(&state(), &["approved"]);
    }
}

#[test]
fn an_approved_stack_is_applied_while_the_next_question_is_open() {
    let stack = running("echo noise; echo applied >> made");
    let sandbox = Sandbox::with_stacks("terraform", json!({"a": stack, "b": stack}));
    let mut session = on_terminal(&sandbox, "deploy *");
    session.exp_string("Only `yes` goes ahead: ").unwrap();
    session.send_line("yes").unwrap();
    session.exp_string("Only `yes` goes ahead: ").unwrap();
    testkit::wait_until("the first stack is applied", || {
        sandbox.path("made").exists().then_some(())
    });
    session.send_line("no").unwrap();
    assert_has(&finish(session, 1), &["the plan was not approved"]);
    assert_eq!(sandbox.read("made"), "applied\n");
}

#[test]
fn a_plan_that_went_stale_at_the_question_is_not_applied() {
    let sandbox = Sandbox::with_stacks("terraform", json!({"web": holding("x")}));
    let mut session = on_terminal(&sandbox, "deploy");
    session.exp_string("Only `yes` goes ahead: ").unwrap();
    sandbox.terraform("web").apply();
    let state = sandbox.read("terraform.web.tfstate");
    session.send_line("yes").unwrap();
    assert_has(&finish(session, 1), &["Saved plan"]);
    assert_eq!(sandbox.read("terraform.web.tfstate"), state);
}

#[test]
fn watch_deploys_each_change_and_outlives_a_failure() {
    let stack = holding("${file(\"../../../text\")}");
    let sandbox = Sandbox::with_stacks("terraform", json!({"web": stack}));
    let mut session = on_terminal(&sandbox, "watch --auto-approve --no-color");
    assert_has(&session.exp_string("Watching").unwrap(), &["no file exists"]);
    for text in ["one", "two"] {
        sandbox.write("text", text);
        let shown = session.exp_string("Watching").unwrap();
        assert_eq!(shown.matches(&format!("\n  value = \"{text}\"")).count(), 1, "{shown}");
    }
    session.send_control('c').unwrap();
    assert_lacks(&finish(session, 0), &["Planning"]);
}
