//! What the engine plans and says is reported as it is.

use std::time::Duration;

use serde_json::{Value, json};
use testkit::{ENGINES, Moto};

use crate::sandbox::*;
use crate::workflow::main_rs;

fn planned(sandbox: &Sandbox) -> Value {
    sandbox.events("diff").into_iter().find(|event| event["type"] == "planned").unwrap()
}

#[test]
fn a_number_beyond_64_bits_keeps_every_digit() {
    const LONG: &str = "12345678901234567890123456789";
    for engine in ENGINES {
        let sandbox = Sandbox::with_stacks(engine, json!({"web": {}}));
        sandbox.edit("cdktf.out/manifest.json", "cdk.tf.json", "cdk.tf");
        std::fs::remove_file(sandbox.path("cdktf.out/stacks/web/cdk.tf.json")).unwrap();
        let write_hcl = |last_digit: u8| {
            let text = format!(
                "terraform {{
                   backend \"local\" {{ path = \"../../../terraform.web.tfstate\" }}
                 }}
                 resource \"terraform_data\" \"it\" {{ input = {LONG}{last_digit} }}
                 output \"n\" {{ value = terraform_data.it.output }}\n"
            );
            sandbox.write("cdktf.out/stacks/web/cdk.tf", &text);
        };
        write_hcl(1);
        let printed = sandbox.ok("deploy --auto-approve --outputs-file out.json");
        assert_has(&printed, &[&format!("input = {LONG}1\n"), &format!("n = {LONG}1\n")]);
        assert_has(&sandbox.read("out.json"), &[&format!("\"n\": {LONG}1\n")]);

        write_hcl(2);
        assert_has(&sandbox.ok("diff --save-plan plan"), &[&format!("{LONG}1 -> {LONG}2\n")]);
        assert_has(&sandbox.ok("diff --json"), &[&format!("{{\"known\":{LONG}2}}")]);
        write_hcl(3);
        assert_has(&sandbox.fails("deploy --plan plan"), &["input would change in another way"]);
    }
}

#[test]
fn an_action_is_shown_approved_and_logged() {
    let stack = |word: &str| {
        let trigger = json!({"events": ["after_create"], "actions": ["action.local_command.tell"]});
        let config = json!({"command": "sh", "arguments": ["-c", format!("echo {word}$((1+1))")]});
        json!({"web": {
            "resource": {"terraform_data": {"it": {"lifecycle": {"action_trigger": trigger}}}},
            "action": {"local_command": {"tell": {"config": config}}},
        }})
    };
    // OpenTofu has no actions.
    let sandbox = Sandbox::with_stacks("terraform", stack("one"));
    let line = "* invoke   action.local_command.tell (AfterCreate of terraform_data.it)";
    let printed = sandbox.ok("diff --save-plan plan");
    assert_has(&printed, &[line, "command = \"sh\"", "1 to create, 1 to invoke"]);
    sandbox.set_stacks(stack("other"));
    let refused = sandbox.fails("deploy --plan plan");
    assert_has(&refused, &["not reviewed", "invoke action.local_command.tell", "arguments"]);
    sandbox.set_stacks(stack("one"));
    let printed = sandbox.ok("deploy --plan plan");
    assert_has(&printed, &["1 invoked", "Invoking", "action.local_command.tell: one2", "Invoked"]);

    let invoke = "-- -invoke=action.local_command.tell";
    sandbox.ok("diff --detailed-exitcode --save-plan plan");
    assert_has(&sandbox.fails(&format!("deploy --plan plan {invoke}")), &["not reviewed"]);
    assert_has(&sandbox.exits(2, &format!("diff --detailed-exitcode {invoke}")), &["1 to invoke"]);
    let printed = sandbox.ok(&format!("deploy --auto-approve {invoke}"));
    assert_has(&printed, &["* invoke", "1 invoked", "tell: one2"]);
    assert_lacks(&printed, &["no changes"]);
}

#[test]
fn an_ephemeral_resource_is_no_change() {
    for engine in ENGINES {
        let ephemeral = json!({"random_password": {"it": {"length": 9}}});
        let stack = with(holding("a"), "ephemeral", ephemeral);
        let sandbox = Sandbox::with_stacks(engine, json!({"web": stack}));
        let printed = sandbox.ok("deploy --auto-approve");
        assert_has(&printed, &[": 1 to create\n", ": 1 created\n"]);
        assert_lacks(&printed, &["pdat"]);
    }
}

#[test]
fn an_error_of_init_is_shown() {
    for engine in ENGINES {
        let backend = json!({"backend": {"pg": {"conn_str": "postgres://127.0.0.1:1/none"}}});
        let provider = json!({"required_providers": {"random": {"version": "0.0.1"}}});
        for (settings, message) in [(backend, "connection refused"), (provider, "0.0.1")] {
            let stack = with(holding("a"), "terraform", settings);
            let printed = Sandbox::with_stacks(engine, json!({"web": stack})).fails("diff");
            assert_has(&printed, &[message]);
            assert_lacks(&printed, &["without a message"]);
        }
    }
}

#[test]
fn a_slow_lock_is_not_blamed_on_another_run() {
    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let url = format!("http://{}/state", server.server_addr());
    std::thread::spawn(move || {
        for request in server.incoming_requests() {
            if request.method().as_str() == "LOCK" {
                std::thread::sleep(Duration::from_millis(900));
            }
            let status = if request.method().as_str() == "GET" { 404 } else { 200 };
            request.respond(tiny_http::Response::empty(status)).unwrap();
        }
    });
    for engine in ENGINES {
        let backend = json!({"http": {"address": url, "lock_address": url, "unlock_address": url}});
        let stack = with(holding("a"), "terraform", json!({"backend": backend}));
        let printed = Sandbox::with_stacks(engine, json!({"web": stack})).ok("diff");
        assert_has(&printed, &["1 to create"]);
        assert_lacks(&printed.to_lowercase(), &["another run"]);
        // OpenTofu says nothing of a slow lock in its JSON.
        assert!(engine == "tofu" || printed.contains("waiting for the state's lock"), "{printed}");
    }
}

#[test]
fn a_pin_with_two_numbers_keeps_its_hashes() {
    const OTHER_PLATFORM: &str = "h1:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=";
    for engine in ENGINES {
        let pin = json!({"null": {"source": "hashicorp/null", "version": "3.3"}});
        let stack = with(holding("a"), "terraform", json!({"required_providers": pin}));
        let sandbox = Sandbox::with_stacks(engine, json!({"web": stack}));
        let lock_file = "cdktf.out/stacks/web/.terraform.lock.hcl";
        sandbox.ok("validate");
        sandbox.edit(lock_file, "hashes = [", &format!("hashes = [\n    \"{OTHER_PLATFORM}\","));
        assert_has(&sandbox.ok("validate"), &["Initializing"]);
        assert_has(&sandbox.read(lock_file), &[OTHER_PLATFORM]);
    }
}

#[test]
fn drift_is_told_from_the_changes_of_the_program() {
    for engine in ENGINES {
        let stack = |value: &str| {
            let mut stack = holding(value);
            stack["resource"]["local_file"]["it"] =
                json!({"filename": "../../../a", "content": "a"});
            json!({"web": stack})
        };
        let sandbox = Sandbox::with_stacks(engine, stack("old"));
        sandbox.ok("deploy --auto-approve");
        std::fs::remove_file(sandbox.path("a")).unwrap();
        sandbox.set_stacks(stack("new"));
        let lines = [
            "! vanished local_file.it\n",
            "+ create   local_file.it (undoes drift)\n",
            "~ update   terraform_data.it\n",
            "input = \"old\" -> \"new\"\n",
        ];
        assert_has(&sandbox.ok("diff"), &lines);
        assert_eq!(planned(&sandbox)["drift"][0]["address"], "local_file.it");
    }
}

#[test]
fn each_value_says_whether_it_undoes_drift() {
    let moto = Moto::start();
    let stack = |description: &str| {
        let parameter = json!({
            "name": "a", "type": "String", "insecure_value": "ours", "description": description,
        });
        json!({"web": {
            "provider": {"aws": {"region": "us-east-1", "skip_metadata_api_check": true}},
            "resource": {"aws_ssm_parameter": {"it": parameter}},
        }})
    };
    let mut sandbox = Sandbox::with_stacks("terraform", stack("old"));
    sandbox.env.extend(moto.env());
    sandbox.ok("deploy --auto-approve");
    let edit = json!({"Name": "a", "Type": "String", "Value": "theirs", "Overwrite": true});
    moto.call_json("ssm", "AmazonSSM.PutParameter", &edit.to_string());
    let undone = "insecure_value = \"theirs\" -> \"ours\" # undoes drift\n";
    let drifted = ["! drifted  aws_ssm_parameter.it", "insecure_value = \"ours\" -> \"theirs\"\n"];

    let printed = sandbox.ok("diff");
    assert_has(
        &printed,
        &[&drifted[..], &["aws_ssm_parameter.it (undoes drift)", undone]].concat(),
    );
    sandbox.set_stacks(stack("new"));
    let edited =
        ["~ update   aws_ssm_parameter.it\n", "description = \"old\" -> \"new\"\n", undone];
    assert_has(&sandbox.ok("diff"), &[&drifted[..], &edited].concat());
}

#[test]
fn types_that_share_an_id_and_stacks_that_share_a_fault_are_reported_clearly() {
    let sandbox = Sandbox::rust("terraform", "--providers local random");
    let program = r#"
        for stack in ["a", "b", "c"].map(|name| app.stack(name)) {
            local::Provider::builder().add_to(&stack);
            local::File::builder().filename("it").content("").file_permission("644")
                .add_to(&stack, "it");
            TerraformData::builder().add_to(&stack, "it");
            TerraformData::builder().add_to(&stack, "alone");
        }"#;
    sandbox.write("src/main.rs", &main_rs(program));
    let printed = sandbox.ok("deploy a --auto-approve");
    for line in ["a/it (local_file)", "a/it (terraform_data)", "a/alone\n"] {
        assert_has(&printed, &[&format!("Creating {line}")]);
    }

    sandbox.edit("src/main.rs", "\"644\"", "\"rwx\"");
    let printed = sandbox.fails("validate");
    assert_eq!(printed.matches("--> src/main.rs").count(), 1, "{printed}");
    assert_has(&printed, &["in a/it", "the same in stacks b, c", "stacks a, b, c did not finish"]);
}
