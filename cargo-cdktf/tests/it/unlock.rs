//! The lock of a run that was killed.

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};
use testkit::{ENGINES, Moto, Postgres, wait_until};

use crate::sandbox::*;

/// A project whose apply writes down the engine's process id, and waits.
fn slow_project(engine: &'static str, backend: Value) -> Sandbox {
    let command = format!("echo $PPID > pid.new; mv pid.new pid; {}", await_file("go"));
    let stack = with(running(&command), "terraform", json!({ "backend": backend }));
    Sandbox::with_stacks(engine, json!({ "web": stack }))
}

/// Starts a deploy, runs `meanwhile` while it holds the lock, and kills its engine.
fn kill_a_deploy(sandbox: &Sandbox, flags: &str, meanwhile: impl FnOnce()) {
    let deploy = testkit::spawn(&mut sandbox.background(&format!("deploy --auto-approve{flags}")));
    let pid = wait_until("the apply runs", || std::fs::read_to_string(sandbox.path("pid")).ok());
    meanwhile();
    // The provisioner's parent is the engine, which leads a process group of its own.
    let engine = Pid::from_raw(pid.trim().parse().unwrap()).unwrap();
    kill_process_group(engine, Signal::KILL).unwrap();
    assert!(!deploy.wait_with_output().unwrap().status.success());
    sandbox.write("go", "");
}

#[test]
fn a_lock_left_on_s3_is_released_by_following_the_message() {
    let moto = Moto::start();
    moto.create_bucket("states");
    moto.create_lock_table("locks");
    let kinds = [
        ("use_lockfile", json!(true), ""),
        ("dynamodb_table", json!("locks"), " --workspace prod"),
    ];
    for (engine, (setting, value, flags)) in
        ENGINES.iter().flat_map(|e| kinds.clone().map(|k| (e, k)))
    {
        let key = format!("{engine}-{setting}");
        let s3 = json!({"bucket": "states", "key": key, "use_path_style": true, setting: value});
        let mut sandbox = slow_project(engine, json!({ "s3": s3 }));
        sandbox.env.extend(moto.env());
        kill_a_deploy(&sandbox, flags, || {
            assert_has(&sandbox.fails("unlock web any"), &["another run is busy with stack web"]);
        });

        // The next run is on another machine.
        std::fs::remove_dir_all(sandbox.path("cdktf.out/stacks/web/.terraform")).unwrap();
        let deploy = format!("deploy --auto-approve --lock-timeout 0s{flags}");
        let refusal = sandbox.fails(&deploy);
        assert_has(&refusal, &["Who:", "Created:", "If it has ended"]);
        assert_lacks(&refusal, &["-lock=false"]);
        let advice = refusal.split_once("`cargo cdktf ").unwrap().1.split_once('`').unwrap().0;

        assert_has(&sandbox.fails(&format!("unlock web wrong{flags}")), &["does not match"]);
        assert_has(&sandbox.fails("unlock web any -w prdo"), &["there is no workspace prdo"]);
        assert_has(&sandbox.ok(advice), &["Unlocked the state of stack web"]);
        sandbox.ok(&deploy);
    }
}

#[test]
fn a_local_or_pg_lock_ends_with_the_run_that_held_it() {
    let postgres = Postgres::start();
    let pg = json!({"pg": {"conn_str": postgres.connection_string()}});
    for backend in [json!({"local": local_backend("web")}), pg] {
        let sandbox = slow_project("terraform", backend);
        kill_a_deploy(&sandbox, "", || {
            // Another output folder has a lock of its own, so only the state's stops this run.
            for file in ["manifest.json", "stacks/web/cdk.tf.json"] {
                sandbox
                    .write(&format!("other/{file}"), &sandbox.read(&format!("cdktf.out/{file}")));
            }
            let refusal = sandbox.fails("diff --skip-synth --output other --lock-timeout 0s");
            assert_has(&refusal, &["Another run is using this state", "so wait for it"]);
            assert_lacks(&refusal, &["cargo cdktf unlock"]);
        });
        assert_has(&sandbox.fails("unlock web any"), &["cannot be left behind"]);
        sandbox.ok("deploy --auto-approve");
    }
}
