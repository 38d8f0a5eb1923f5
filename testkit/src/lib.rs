//! Real tools for this workspace's tests. `scripts/tools.sh` installs them; a missing one fails the
//! test.

mod cargo;
mod hcp;
mod moto;
mod moto_client;
mod postgres;
mod states;
mod terraform;

use std::path::Path;
use std::process::{Child, Command, Output};
use std::time::{Duration, Instant};

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;

pub use cargo::{cargo, copy_example, copy_rust_function, run_example};
pub use hcp::{Execution, Hcp, Workspace};
pub use moto::Moto;
pub use postgres::Postgres;
pub use states::{Resource, Resources};
pub use terraform::{ENGINES, Terraform};

/// The root of the repository.
pub fn repo_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the crate is in the repository")
}

/// Git in `folder`, able to commit whatever the machine's settings are.
pub fn git(folder: &Path) -> Command {
    let settings = ["user.name=test", "user.email=test@localhost", "commit.gpgsign=false"];
    let mut git = Command::new("git");
    git.current_dir(folder).args(settings.iter().flat_map(|setting| ["-c", setting]));
    git
}

/// Runs `command`, whatever its exit status.
#[track_caller]
pub fn run(command: &mut Command) -> Output {
    match command.output() {
        Ok(output) => output,
        Err(error) => {
            panic!("cannot start {command:?}: {error}\nRun the tests with scripts/test.sh.")
        }
    }
}

/// Starts `command` without waiting for it.
#[track_caller]
pub fn spawn(command: &mut Command) -> Child {
    match command.spawn() {
        Ok(child) => child,
        Err(error) => {
            panic!("cannot start {command:?}: {error}\nRun the tests with scripts/test.sh.")
        }
    }
}

/// Calls `check` until it gives a value. After five minutes, it fails with a message that
/// names `what`.
#[track_caller]
pub fn wait_until<T>(what: &str, mut check: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = check() {
            return value;
        }
        assert!(start.elapsed() < Duration::from_secs(300), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Runs `command`, which must succeed, and returns its standard output.
#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    let output = run(command);
    assert!(output.status.success(), "{command:?} failed:\n{}", printed(&output));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// Runs `command`, which must fail, and returns all that it printed.
#[track_caller]
pub fn fail(command: &mut Command) -> String {
    let output = run(command);
    assert!(!output.status.success(), "{command:?} should have failed:\n{}", printed(&output));
    printed(&output)
}

/// Standard output, then standard error.
pub fn printed(output: &Output) -> String {
    format!(
        "{}{}",
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr)
    )
}

/// The same `count` values of `strategy` on every run, so that one Terraform run can judge them
/// all.
pub fn samples<S: Strategy>(strategy: S, count: usize) -> Vec<S::Value> {
    let mut runner = TestRunner::deterministic();
    (0..count)
        .map(|_| strategy.new_tree(&mut runner).expect("the strategy has values").current())
        .collect()
}
