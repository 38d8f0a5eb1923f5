//! Sensitive values reach no output, even where the engine or a provider prints them.

mod copies;
#[cfg(unix)]
mod files;
#[cfg(unix)]
mod planted;

use serde_json::json;
use testkit::ENGINES;

use crate::sandbox::*;

const TOKEN: &str = "t0ken\"<";

#[test]
fn no_command_prints_a_secret() {
    for engine in ENGINES {
        let stack = |suffix: &str| {
            json!({
                "variable": {"token": {"type": "string", "sensitive": true}},
                "resource": {
                    "random_password": {"it": {"length": 20, "special": false}},
                    // Its `output` is a copy of `input` that the engine does not mark.
                    "terraform_data": {"copy": {"input": {
                        "a": "${var.token}",
                        "b": format!("${{random_password.it.result}}{suffix}"),
                    }}},
                },
                "output": {
                    "password": {"value": "${random_password.it.result}", "sensitive": true},
                    "plain": {"value": 1},
                },
            })
        };
        let mut sandbox = Sandbox::with_stacks(engine, json!({"web": stack("")}));
        sandbox.env.push(("TF_VAR_token".into(), TOKEN.into()));
        let mut printed = sandbox.ok("deploy --auto-approve --outputs-file public.json");
        assert_has(&printed, &["input.a = (sensitive)", "password = (sensitive)\n  plain = 1"]);
        assert_eq!(sandbox.read_json("public.json"), json!({"web": {"plain": 1}}));

        sandbox.set_stacks(json!({"web": stack("!")}));
        printed +=
            &sandbox.ok("output --outputs-file all.json --outputs-file-include-sensitive-outputs");
        for args in ["output --json", "diff", "diff --json", "destroy --auto-approve --json"] {
            printed += &sandbox.ok(args);
        }
        assert_lacks(
            &printed,
            &["t0ken", sandbox.read_json("all.json")["web"]["password"].as_str().unwrap()],
        );
        #[cfg(unix)]
        assert_eq!(crate::terminal::mode(&sandbox.path("all.json")), 0o600);
    }
}

#[test]
fn an_error_that_quotes_a_secret_is_masked() {
    for engine in ENGINES {
        let failing =
            json!([{"local-exec": {"command": "echo ${random_password.it.result}; exit 1"}}]);
        let stacks = json!({
            "early": {
                "variable": {"mode": {"type": "string", "sensitive": true}},
                "resource": {"local_file": {
                    "it": {"filename": "x", "content": "x", "file_permission": "${var.mode}"},
                }},
            },
            "late": {"resource": {
                "random_password": {"it": {"length": 20, "special": false}},
                "terraform_data": {"it": {"provisioner": failing}},
            }},
        });
        let sandbox = Sandbox::with_stacks(engine, stacks);
        sandbox.write("mode.tfvars", "mode = \"t0ken-in-a-file\"");
        for args in [
            "diff early --var-file mode.tfvars",
            "diff early --json --var mode=t0ken-typed",
            "diff early -- -var-file ../../../mode.tfvars",
        ] {
            let printed = sandbox.fails(args);
            assert_has(&printed, &["(sensitive)"]);
            assert_lacks(&printed, &["t0ken", "\"file_permission\""]);
        }

        let mut command = sandbox.command("diff early");
        let printed = testkit::fail(command.env("TF_CLI_ARGS_plan", "-var 'mode=t0ken in flags'"));
        assert_has(&printed, &["(sensitive)"]);
        assert_lacks(&printed, &["t0ken"]);

        // This secret does not exist until the apply that fails.
        let printed = sandbox.fails("deploy late --auto-approve");
        let state = sandbox.read_json("terraform.late.tfstate");
        assert_has(&printed, &["Error running command 'echo (sensitive); exit 1'"]);
        assert_lacks(
            &printed,
            &[state["resources"][0]["instances"][0]["attributes"]["result"].as_str().unwrap()],
        );
    }
}
