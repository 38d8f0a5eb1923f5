//! The engine's files are their owner's alone.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use testkit::ENGINES;

use crate::sandbox::*;
use crate::terminal::mode;

#[test]
fn states_are_private_and_provisioners_keep_the_umask() {
    for engine in ENGINES {
        let stack = with(running("touch made"), "output", json!({"a": {"value": 1}}));
        let sandbox = Sandbox::with_stacks(engine, json!({"web": stack}));
        let assert_private = |files: &[&str]| {
            for file in files {
                assert_eq!(mode(&sandbox.path(file)), 0o600, "{file} on {engine}");
            }
        };
        let (state, backup) = ("terraform.web.tfstate", "terraform.web.tfstate.backup");
        sandbox.ok("deploy --auto-approve");
        assert_private(&[state, "cdktf.out/stacks/web/.terraform/terraform.tfstate"]);
        sandbox.write("ours", "");
        assert_eq!(mode(&sandbox.path("made")), mode(&sandbox.path("ours")));
        for unused in [backup, "cdktf.out/stacks/web/errored.tfstate"] {
            assert!(!sandbox.path(unused).exists(), "{unused}");
        }

        // As plain Terraform leaves it.
        let open_up = || fs::set_permissions(sandbox.path(state), Permissions::from_mode(0o644));
        open_up().unwrap();
        sandbox.set_stacks(json!({"web": holding("second")}));
        sandbox.ok("deploy --auto-approve");
        assert_private(&[state, backup]);

        open_up().unwrap();
        let moved = json!({"backend": {"local": {"path": "../../../moved/web.tfstate"}}});
        sandbox.set_stacks(json!({"web": with(holding("second"), "terraform", moved)}));
        sandbox.ok("deploy --auto-approve --migrate-state");
        assert_private(&[state, backup, "terraform.web.tfstate.migrated-1", "moved/web.tfstate"]);
    }
}

#[test]
fn a_state_that_the_engine_cannot_save_is_private_from_the_start() {
    for engine in ENGINES {
        let command = "ls -l cdktf.out/stacks/web/errored.tfstate > listing";
        let sandbox = Sandbox::with_stacks(engine, json!({"web": running(command)}));
        sandbox.ok("deploy --auto-approve --workspace other");
        assert_has(&sandbox.read("listing"), &["-rw-------"]);
        assert_eq!(mode(&sandbox.path("terraform.web.tfstate.d/other/terraform.tfstate")), 0o600);
    }
}
