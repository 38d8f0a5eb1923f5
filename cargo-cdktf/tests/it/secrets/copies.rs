//! Secrets that a provider copies or quotes with no mark.

use cdk_core::prelude::*;
use serde_json::{Value, json};
use testkit::{ENGINES, Postgres};

use crate::sandbox::*;
use crate::team::{Checkout, data};

const EXPORT: &str = "cross-stack-output-value";
const READ: &str =
    "data.terraform_remote_state.cross-stack-reference-input-base.outputs.cross-stack-output-value";

/// `stack`, with what it needs to read the stack `base` in this backend.
fn reading_base(mut stack: Value, backend: &str, config: Value) -> Value {
    stack["after"] = json!(["base"]);
    stack["data"]["terraform_remote_state"]["cross-stack-reference-input-base"] =
        json!({"backend": backend, "config": config});
    stack
}

fn echoing(text: &str) -> Value {
    json!([{"local-exec": {"command": format!("echo 'it is {text}.'")}}])
}

/// The sides of each value that the plans in `events` change, by stack, address and path.
fn planned_values(events: &[Value]) -> Value {
    let mut all = json!({});
    for plan in events.iter().filter(|event| event["type"] == "planned") {
        for change in plan["changes"].as_array().unwrap() {
            for one in change["attributes"].as_array().unwrap() {
                let names = [&plan["stack"], &change["address"], &one["path"]];
                let key = names.map(|name| name.as_str().unwrap()).join(" ");
                all[key] = json!([one["before"], one["after"]]);
            }
        }
    }
    all
}

#[test]
fn a_copy_is_hidden_whatever_its_type_and_length_and_equal_values_are_not() {
    for engine in ENGINES {
        let copy = |part: &str| format!("${{terraform_data.copy.output.{part}}}");
        let base = json!({
            "variable": {"secrets": {"type": "any", "sensitive": true}},
            "resource": {"terraform_data": {
                "copy": {"input": "${var.secrets}", "provisioner": echoing("${self.output.pin}")},
                "public": {"input": {"flag": true, "pin": 731, "text": "q"}},
            }},
            "locals": {"pin": copy("pin")},
            "output": {
                "flag": {"value": copy("flag")},
                "text": {"value": copy("text")},
                "inside": {"value": "pin${local.pin}"},
                "encoded": {"value": "${base64encode(terraform_data.copy.output.text)}"},
                "shown": {"value": "${nonsensitive(var.secrets.pin)}"},
                "public": {"value": "${terraform_data.public.output}"},
                EXPORT: {"value": "${terraform_data.copy.output}"},
            },
        });
        let web = json!({
            "resource": {"terraform_data": {"it": {"input": [format!("${{{READ}}}"), "public"]}}},
            "output": {"again": {"value": "${terraform_data.it.output[0].flag}"}},
        });
        let web = reading_base(web, "local", local_backend("base"));
        let sandbox = Sandbox::with_stacks(engine, json!({"base": base, "web": web}));
        let set_pin = |pin: u32| {
            let text = format!("secrets = {{ flag = true, pin = {pin}, text = \"q\" }}");
            sandbox.write("terraform.tfvars", &text);
        };

        set_pin(731);
        let printed = sandbox.ok("deploy * --auto-approve --outputs-file deployed.json");
        assert_has(&printed, &["it is (sensitive)."]);
        sandbox.ok("output * --outputs-file read.json");
        let public = json!({"public": {"flag": true, "pin": 731, "text": "q"}, "shown": 731});
        for file in ["deployed.json", "read.json"] {
            assert_eq!(sandbox.read_json(file), json!({"base": public, "web": {}}), "{engine}");
        }
        assert_has(&sandbox.ok("output web"), &["again = (sensitive)"]);

        set_pin(842);
        let values = planned_values(&sandbox.events("diff *"));
        assert_eq!(values["base terraform_data.copy output"], json!(["sensitive", "unknown"]));
        sandbox.ok("deploy base --auto-approve");
        let values = planned_values(&sandbox.events("diff web"));
        assert_eq!(values["web terraform_data.it input[0].pin"], json!(["sensitive", "sensitive"]));
        assert_lacks(&values.to_string(), &["731", "842"]);
    }
}

#[test]
fn a_secret_that_this_apply_makes_is_hidden_in_logs_in_any_encoding() {
    for engine in ENGINES {
        let text = "${self.output}";
        let spellings = [
            text,
            "${base64encode(\"user:${self.output}\")}",
            "${urlencode(self.output)}",
            "${jsonencode(self.output)}",
        ];
        let stack = json!({
            "resource": {
                "random_password": {
                    "it": {"length": 16, "override_special": "<& /", "min_special": 4},
                },
                "terraform_data": {
                    "copy": {
                        "input": "${random_password.it.result}",
                        "provisioner": echoing(&spellings.join(" or ")),
                    },
                    "unrelated": {"provisioner": echoing("live")},
                },
            },
            "output": {"copy": {"value": "${terraform_data.copy.output}"}},
        });
        let sandbox = Sandbox::with_stacks(engine, json!({"web": stack}));
        let printed = sandbox.ok("deploy --auto-approve");
        let hidden = "it is (sensitive) or (sensitive) or (sensitive) or \"(sensitive)\".";
        assert_has(&printed, &["it is live.", "Created web: terraform_data.unrelated"]);
        assert_has(&printed, &["copy = (sensitive)", hidden]);
        let state = sandbox.read_json("terraform.web.tfstate");
        assert_lacks(&printed, &[state["outputs"]["copy"]["value"].as_str().unwrap()]);
    }
}

#[test]
fn an_error_in_a_consumer_hides_the_secret_of_a_producer_that_was_not_chosen() {
    let postgres = Postgres::start();
    for engine in ENGINES {
        let backend = json!({"conn_str": postgres.connection_string(), "schema_name": engine});
        let base = json!({
            "terraform": {"backend": {"pg": backend}},
            "resource": {"random_password": {"it": {"length": 20, "special": false}}},
            "output": {EXPORT: {"value": "${random_password.it.result}", "sensitive": true}},
        });
        let file = json!({"filename": format!("db://app:${{{READ}}}@db")});
        let web = reading_base(json!({"data": {"local_file": {"it": file}}}), "pg", backend);
        let sandbox = Sandbox::with_stacks(engine, json!({"base": base, "web": web}));
        sandbox.ok("deploy base --auto-approve");
        let password = sandbox.terraform("base").run(&["output", "-raw", EXPORT]);
        for args in ["diff web", "diff * --json", "deploy web --auto-approve"] {
            let printed = sandbox.fails(args);
            assert_has(&printed, &["db://app:(sensitive)@db"]);
            assert_lacks(&printed, &[password.trim()]);
        }
    }
}

#[test]
fn a_copy_stays_hidden_once_the_program_no_longer_reads_its_stack() {
    const TOKEN: &str = "an-unmarked-token";
    let checkout = Checkout::new("terraform");
    checkout.write(
        "vault/main.tf",
        r#"variable "token" {}
           resource "terraform_data" "it" { input = var.token }
           output "copy" { value = terraform_data.it.output }"#,
    );
    let program = |app: &App, reads: bool| {
        let (base, web) = (app.stack("base"), app.stack("web"));
        let token = Variable::<String>::builder().sensitive(true).add_to(&base, "token");
        let vault = cdk_core::untyped::module("./vault")
            .set_argument("token", &token)
            .add_to(&base, "vault");
        let value: Expr<String> =
            if reads { vault.attr("copy").cast::<String>() } else { "plain".into_expr() };
        data(&web, "user", &value);
        web.output("token", &value);
    };
    checkout
        .edit_to(|app| program(app, true))
        .ok(&format!("deploy * --auto-approve --var token={TOKEN}"));
    checkout.edit_to(|app| program(app, false));
    for command in ["diff web", "state show web/user", "output web"] {
        assert_lacks(&checkout.ok(command), &[TOKEN]);
    }
}
