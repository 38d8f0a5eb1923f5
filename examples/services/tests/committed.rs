//! The committed output of the quick start is what the program writes.

use std::fs;
use std::process::Command;

#[test]
fn the_committed_output_is_fresh_from_any_folder() {
    let project = tempfile::tempdir().unwrap();
    let subfolder = project.path().join("a b/é");
    fs::create_dir_all(&subfolder).unwrap();
    fs::copy(testkit::repo_root().join("cdktf.json"), project.path().join("cdktf.json")).unwrap();
    testkit::succeed(
        Command::new(env!("CARGO_BIN_EXE_services"))
            .env_remove("CARGO_MANIFEST_DIR")
            .current_dir(subfolder),
    );

    for file in
        ["cdktf.out/cdk.tf.json", "cdktf.out/manifest.json", "cdktf.stacks/default.cbdeb48d.json"]
    {
        let [written, committed] = [project.path(), testkit::repo_root()]
            .map(|root| fs::read_to_string(root.join(file)).unwrap());
        assert_eq!(written, committed.replace("\r\n", "\n"), "run `cargo run`, and commit {file}");
    }
}

#[test]
fn another_program_may_not_write_the_same_folder() {
    let project = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    fs::write(project.path().join("cdktf.json"), "{}").unwrap();
    let other = project.path().join("other");
    fs::hard_link(env!("CARGO_BIN_EXE_services"), &other).unwrap();
    testkit::succeed(
        Command::new(env!("CARGO_BIN_EXE_services")).env("CARGO_MANIFEST_DIR", project.path()),
    );

    let message = testkit::fail(Command::new(other).env("CARGO_MANIFEST_DIR", project.path()));
    assert!(message.contains("written by the program `services`, not by `other`"), "{message}");
}

#[test]
fn outside_a_project_the_error_says_what_to_do() {
    let folder = tempfile::tempdir().unwrap();
    let message = testkit::fail(
        Command::new(env!("CARGO_BIN_EXE_services")).env("CARGO_MANIFEST_DIR", folder.path()),
    );
    assert!(
        message.contains("there is no cdktf.json") && message.contains("cargo cdktf init"),
        "{message}"
    );
}

/// A limit on the size of files is a full disk if its signal is ignored, and a kill in mid-write if
/// it is not.
#[cfg(unix)]
#[test]
fn a_full_disk_or_a_kill_leaves_the_earlier_output() {
    let project = tempfile::tempdir().unwrap();
    let config = project.path().join("cdktf.out/cdk.tf.json");
    fs::create_dir(config.parent().unwrap()).unwrap();
    fs::write(project.path().join("cdktf.json"), "{}").unwrap();
    fs::write(&config, r#"{"//": "earlier"}"#).unwrap();
    let after = |setup: &str| {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("{setup}; exec \"$0\""), env!("CARGO_BIN_EXE_services")]);
        shell.env("CARGO_MANIFEST_DIR", project.path()).current_dir(project.path());
        shell
    };

    let message = testkit::fail(&mut after("trap '' XFSZ; ulimit -f 2"));
    assert!(message.contains("cannot write") && message.contains("cdk.tf.json"), "{message}");
    testkit::fail(&mut after("ulimit -c 0; ulimit -f 2"));
    assert_eq!(fs::read_to_string(&config).unwrap(), r#"{"//": "earlier"}"#);

    testkit::succeed(&mut after("true"));
    let mut files: Vec<_> =
        fs::read_dir(config.parent().unwrap()).unwrap().map(|f| f.unwrap().file_name()).collect();
    files.sort();
    assert_eq!(files, [".synth.lock", "cdk.tf.json", "manifest.json", "source-map.json"]);
}
