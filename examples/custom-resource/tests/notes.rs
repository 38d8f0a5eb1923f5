//! The example, applied, changed and destroyed.

#![cfg(unix)]

use std::fs;

use testkit::{ENGINES, Terraform};

#[test]
fn the_files_follow_the_program() {
    for engine in ENGINES {
        let project =
            testkit::run_example(env!("CARGO_BIN_EXE_custom-resource"), env!("CARGO_MANIFEST_DIR"));
        let read = |name| fs::read_to_string(project.path().join(name)).ok();
        let terraform = Terraform::new(engine, project.path().join("cdktf.out"));
        // The tests' `provider_installation` hides that folder.
        terraform.run(&["init", "-plugin-dir=terraform.d/plugins"]);
        terraform.apply();
        terraform.assert_settled();
        assert_eq!(read("motd.txt").unwrap(), "Hello, world!\n");

        terraform.clone().envs([("TF_VAR_greeting", "Hi")]).apply();
        assert_eq!(read("index.txt").unwrap(), "motd.txt has 11 bytes\n");
        terraform.run(&["destroy", "-auto-approve"]);
        assert_eq!([read("motd.txt"), read("index.txt")], [None, None]);
    }
}
