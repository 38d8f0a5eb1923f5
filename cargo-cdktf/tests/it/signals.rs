//! Ctrl-C and worse, in the middle of an apply.

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::Child;

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};
use testkit::{Postgres, wait_until};

use crate::sandbox::*;

const ROUNDS: usize = 25;
const PER_ROUND: usize = 16;

/// A stack with a resource block for each round. Each instance leaves its address in `made/`, and
/// the last ones wait for the file `go`, so that the apply cannot end before the signal.
struct Victim {
    sandbox: Sandbox,
    postgres: Option<Postgres>,
}

impl Victim {
    fn new(engine: &'static str, postgres: Option<Postgres>) -> Self {
        let block = |round| {
            let mark = format!("touch 'made/terraform_data.r{round}[${{count.index}}]'");
            let command = format!(
                "{mark}; [ ${{count.index}} -lt {} ] || {}",
                PER_ROUND - 2,
                await_file("go")
            );
            (
                format!("r{round}"),
                with(
                    running(&command)["resource"]["terraform_data"]["it"].take(),
                    "count",
                    json!(PER_ROUND),
                ),
            )
        };
        let mut stack =
            json!({"resource": {"terraform_data": Value::from_iter((0..=ROUNDS).map(block))}});
        if let Some(postgres) = &postgres {
            stack["terraform"] =
                json!({"backend": {"pg": {"conn_str": postgres.connection_string()}}});
        }
        let sandbox = Sandbox::with_stacks(engine, json!({"web": stack}));
        fs::create_dir(sandbox.path("made")).unwrap();
        Self { sandbox, postgres }
    }

    fn made(&self) -> Vec<String> {
        let files = fs::read_dir(self.sandbox.path("made")).unwrap();
        files.map(|file| file.unwrap().file_name().into_string().unwrap()).collect()
    }

    /// Starts a deploy in a process group of its own, as a shell does, and returns at a moment that
    /// varies by round.
    fn start(&self, round: usize) -> Child {
        let enough = self.made().len() + 1 + round % PER_ROUND;
        let args =
            format!("deploy --auto-approve --lock-timeout 0s -- -target=terraform_data.r{round}");
        let mut run = testkit::spawn(self.sandbox.background(&args).process_group(0));
        wait_until("the apply is under way", || {
            (self.made().len() >= enough || run.try_wait().unwrap().is_some()).then_some(())
        });
        run
    }

    fn is_locked(&self) -> bool {
        match &self.postgres {
            Some(postgres) => {
                postgres.query("select count(*) from pg_locks where locktype = 'advisory'") != "0"
            }
            None => self.sandbox.path(".terraform.web.tfstate.lock.info").exists(),
        }
    }

    fn assert_nothing_is_lost(&self) {
        let tracked = self.sandbox.resources("web");
        let lost: Vec<_> =
            self.made().into_iter().filter(|address| !tracked.contains(address)).collect();
        assert_eq!(lost, [""; 0]);
    }

    fn suffer(&self, interrupts: usize) {
        for round in 0..interrupts {
            let run = self.start(round);
            // An impatient user, and at times a closed terminal or a cancelled job as well.
            for signal in
                [Signal::INT, Signal::INT, [Signal::INT, Signal::TERM, Signal::HUP][round % 3]]
            {
                let _ = kill_process_group(Pid::from_child(&run), signal);
                std::thread::sleep(std::time::Duration::from_millis(3));
            }
            let output = run.wait_with_output().unwrap();
            assert_has(&testkit::printed(&output), &["interrupted; stack web did not finish"]);
            assert_eq!((output.status.code(), self.is_locked()), (Some(1), false));
            self.assert_nothing_is_lost();
        }

        let (before, run) = (self.made().len(), self.start(ROUNDS));
        kill_process_group(Pid::from_child(&run), Signal::KILL).unwrap();
        run.wait_with_output().unwrap();
        assert!(self.is_locked(), "the engine goes on");
        self.sandbox.write("go", "");
        wait_until("the engine has finished alone", || (!self.is_locked()).then_some(()));
        assert_eq!(self.made().len(), before + PER_ROUND);
        self.assert_nothing_is_lost();
        self.sandbox.ok(&format!("diff --detailed-exitcode -- -target=terraform_data.r{ROUNDS}"));
        assert_eq!(
            fs::read_dir(self.sandbox.path("cdktf.out/stacks/web/.terraform/cdktf/private"))
                .unwrap()
                .count(),
            0
        );
    }
}

#[test]
fn signals_lose_no_local_state() {
    Victim::new("terraform", None).suffer(ROUNDS);
    Victim::new("tofu", None).suffer(3);
}

#[test]
fn signals_lose_no_state_in_postgres() {
    Victim::new("terraform", Some(Postgres::start())).suffer(ROUNDS);
    Victim::new("tofu", Some(Postgres::start())).suffer(3);
}
