//! `provider build`. The tests in `e2e/provider` have an engine run such a package.

use std::process::Command;

use cdk_project::own_providers::{MARK, platform};

use crate::sandbox::*;

#[test]
fn the_program_is_built_into_the_layout_of_a_mirror() {
    let mut sandbox = Sandbox::new("terraform");
    sandbox.env.push(("CARGO_TARGET_DIR".into(), "target".into()));
    // This has the mark of a provider, and builds a hundred times faster than a real one.
    let program = |text| format!("fn main() {{ print!(\"{}notes{} {text}\") }}", MARK[0], MARK[1]);
    sandbox.write("Cargo.toml", "[package]\nname = \"infra\"\nedition = \"2024\"\n[workspace]\n");
    sandbox.write("src/main.rs", &program("first"));

    let build = "provider build tf.example.com/acme/notes@1.2.0";
    sandbox.ok(build);
    let platform = platform(std::env::consts::OS, std::env::consts::ARCH);
    let folder = "mirror/tf.example.com/acme/notes/1.2.0";
    let packaged = sandbox.path(&format!("{folder}/{platform}/terraform-provider-notes_v1.2.0"));
    let prints = || testkit::succeed(&mut Command::new(&packaged));
    assert!(prints().ends_with("first"));
    sandbox.ok(build);

    sandbox.write("src/main.rs", &program("second"));
    assert_has(&sandbox.fails(build), &["another build of 1.2.0", "a new version"]);
    assert!(prints().ends_with("first"));
    sandbox.ok(&format!("{build} --force"));
    assert!(prints().ends_with("second"));

    sandbox.ok(&format!("{build} --program target/release/infra --target x86_64-pc-windows-gnu"));
    let for_windows = format!("{folder}/windows_amd64/terraform-provider-notes_v1.2.0.exe");
    assert!(sandbox.path(&for_windows).exists());
    for (release, message) in [
        ("tf.example.com/acme/other@1.0.0", "one that it has: notes"),
        ("acme/notes@1.0.0", "needs a host"),
        ("../acme/notes@1.0.0", "needs a host"),
        ("tf.example.com/acme/notes@1.0", "three numbers"),
    ] {
        assert_has(&sandbox.fails(&format!("provider build {release}")), &[message]);
    }
}
