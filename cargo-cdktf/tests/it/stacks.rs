//! Choosing stacks, their order, and what reaches the engine.

use std::process::Command;

use serde_json::{Value, json};
use testkit::{ENGINES, Postgres};

use crate::sandbox::*;

fn producer(value: &str) -> Value {
    with(
        holding(value),
        "output",
        json!({"cross-stack-output-it": {"value": "${terraform_data.it.output}"}}),
    )
}

fn consumer() -> Value {
    let state = json!({"backend": "local", "config": local_backend("base"), "workspace": "${terraform.workspace}"});
    let stack = holding(
        "${data.terraform_remote_state.cross-stack-reference-input-base.outputs.cross-stack-output-it}",
    );
    let stack = with(
        stack,
        "data",
        json!({"terraform_remote_state": {"cross-stack-reference-input-base": state}}),
    );
    with(stack, "after", json!(["base"]))
}

/// The output of a two-stack app that CDKTF 0.21.0 synthesized.
pub fn takeover(engine: &'static str) -> Sandbox {
    let sandbox = Sandbox::new(engine);
    let data = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/takeover/cdktf.out");
    testkit::succeed(Command::new("cp").arg("-r").arg(data).arg(&sandbox.root));
    for stack in ["base", "web"] {
        sandbox.edit(
            &format!("cdktf.out/stacks/{stack}/cdk.tf.json"),
            "PROJECT_DIR",
            sandbox.root.to_str().unwrap(),
        );
    }
    sandbox
}

#[test]
fn the_output_of_cdktf_deploys() {
    for engine in ENGINES {
        let sandbox = takeover(engine);
        let deployed =
            sandbox.ok("deploy * --skip-synth --auto-approve --outputs-file outputs.json");
        assert_has(
            &deployed,
            &["Created base/db-password", "Planning web", "Created web/services/front/config"],
        );
        let pet =
            sandbox.read_json("outputs.json")["base"]["names"]["pet"].as_str().unwrap().to_owned();
        assert_has(&sandbox.read("cdktf.out/stacks/web/front.conf"), &["port=8080", &pet]);
        sandbox.terraform("web").assert_settled();

        let graph = sandbox.ok("graph --skip-synth --resources");
        let nodes = [
            r#"n0["db-password<br>random_password"]"#,
            r#"subgraph s3["web"]"#,
            r#"n3["secret<br>local_file"]"#,
        ];
        assert_has(
            &graph,
            &[&nodes[..], &["n3 --> n0\n  n4 --> n1\n  n4 --> n2\n  n5 --> n1\n  n5 --> n2\n"]]
                .concat(),
        );

        // CDKTF itself prints the password in both of these plans.
        let password = sandbox.read("cdktf.out/stacks/web/secret.txt");
        let replaced = sandbox.ok("diff web --skip-synth -- -replace=local_file.secret");
        assert_has(&replaced, &["1 to REPLACE", "REPLACE  web/secret"]);
        let destroyed = sandbox.ok("destroy * --skip-synth --auto-approve --json");
        assert_lacks(&[deployed, replaced, destroyed].concat(), &[&password]);
        assert!(!sandbox.path("cdktf.out/stacks/web/front.conf").exists());
    }
}

#[test]
fn a_consumer_is_planned_after_its_producer_is_applied() {
    for engine in ENGINES {
        let sandbox =
            Sandbox::with_stacks(engine, json!({"app": consumer(), "base": producer("one")}));
        assert_has(
            &sandbox.exits(2, "diff * --detailed-exitcode"),
            &["Stack app", "input = (known after apply)"],
        );
        assert_has(&sandbox.ok("deploy * --auto-approve"), &["app\n  value = \"one\""]);

        sandbox.set_stacks(json!({"app": consumer(), "base": producer("two")}));
        assert_has(
            &sandbox.ok("diff *"),
            &["input = \"one\" -> \"two\"", "Stack app", "input = \"one\" -> (known after apply)"],
        );
        let deployed = sandbox.ok("deploy * --auto-approve");
        assert_has(&deployed, &["app\n  value = \"two\""]);
        assert_lacks(&deployed, &["Initializing"]);
        sandbox.ok("diff * --detailed-exitcode");

        assert_has(&sandbox.ok("destroy * --auto-approve"), &["Deleted app:", "Deleted base:"]);
        sandbox.ok("destroy * --auto-approve");
    }
}

#[test]
fn an_unclear_choice_is_refused() {
    let sandbox =
        Sandbox::with_stacks("terraform", json!({"app": consumer(), "base": producer("one")}));
    for (args, expected) in [
        ("deploy --auto-approve", "several stacks: base, app"),
        ("deploy ap --auto-approve", "no stack matches `ap`"),
        ("deploy [ --auto-approve", "unclosed character class"),
        ("deploy *", "no terminal to ask on; nothing was changed"),
        ("destroy *", "pass `--auto-approve`"),
        ("diff * --var colour=red", "no chosen stack has a variable `colour`"),
        ("diff * --var colour", "NAME=VALUE"),
        ("diff * --var-file missing.tfvars", "cannot read missing.tfvars"),
        ("diff * -- -out=plan", "`-out` cannot be passed on"),
        ("diff * --app true", "`true` did not synthesize anything"),
        ("diff * --app false", "`false` failed"),
        ("diff * --skip-synth --output elsewhere", "synthesize first"),
        ("diff --no-such-flag", "unexpected argument"),
    ] {
        assert_has(&sandbox.fails(args), &[expected]);
    }
    let missing =
        testkit::fail(sandbox.command("diff *").env("TERRAFORM_BINARY_NAME", "no-such-engine"));
    assert_has(&missing, &["cannot find `no-such-engine`", "fix: install"]);
    assert!(!sandbox.path("cdktf.out/stacks/base/.terraform").exists(), "the engine never ran");

    assert_eq!(sandbox.ok("list"), "base\napp   after base\n");
    assert_eq!(sandbox.ok("graph"), "flowchart RL\n  n0[\"base\"]\n  n1[\"app\"]\n  n1 --> n0\n");
    assert_has(
        &sandbox.ok("graph --format dot"),
        &["digraph {", "n0 [label=\"base\"]", "n1 -> n0\n}"],
    );
    assert_has(&sandbox.ok("completion bash"), &["--auto-approve"]);
    assert!(sandbox.events("debug")[0]["engine-version"].as_str().unwrap().starts_with("1."));
    sandbox.ok("deploy * --auto-approve");
    assert_has(
        &sandbox.fails("destroy base --auto-approve"),
        &["the chosen stacks are needed by app"],
    );
    sandbox.ok("destroy base --auto-approve --ignore-missing-stack-dependencies");
}

#[test]
fn a_damaged_manifest_is_refused() {
    let sandbox =
        Sandbox::with_stacks("terraform", json!({"a": {"after": ["b"]}, "b": {"after": ["a"]}}));
    assert_has(&sandbox.fails("list"), &["manifest.json", "stack a depends on"]);
    sandbox.edit("cdktf.out/manifest.json", "\"stacks/a\"", "\"../..\"");
    assert_has(&sandbox.fails("list"), &["leads out of the output folder"]);
    sandbox.write("cdktf.out/manifest.json", "{\"stacks\":");
    assert_has(&sandbox.fails("list"), &["manifest.json", "EOF"]);
}

#[test]
fn when_one_stack_fails_the_others_finish_and_dependants_do_not_start() {
    // Each of the two waits for the other, so they can only end by running at the same time.
    let bad = running(&format!("{}; touch failing; exit 3", await_file("begun")));
    let slow = running(&format!("touch begun; {}; sleep 1", await_file("failing")));
    let dependant = with(holding("x"), "after", json!(["bad"]));
    let later = with(holding("x"), "after", json!(["slow"]));
    let stacks = json!({"bad": bad, "slow": slow, "dependant": dependant, "later": later});
    let sandbox = Sandbox::with_stacks("terraform", stacks);
    let printed = sandbox.fails("deploy * --auto-approve");
    assert_has(
        &printed,
        &[
            "exit status 3",
            "dependant: not started, because bad",
            "stacks bad, dependant did not finish",
        ],
    );
    assert_eq!([sandbox.resources("slow"), sandbox.resources("later")], [["terraform_data.it"]; 2]);
    assert!(!sandbox.path("terraform.dependant.tfstate").exists());
    sandbox.ok("diff slow later --detailed-exitcode --lock-timeout 0s");
}

#[test]
fn stacks_that_share_a_database_take_turns_at_their_first_apply() {
    let postgres = Postgres::start();
    let stack = |schema: &str| {
        with(running("sleep 1"), "terraform", json!({"backend": {"pg": {"schema_name": schema}}}))
    };
    let mut sandbox = Sandbox::with_stacks(
        "terraform",
        json!({"a": stack("a"), "b": stack("b"), "c": stack("c")}),
    );
    sandbox.env.push(("PG_CONN_STR".into(), postgres.connection_string()));
    sandbox.ok("deploy * --auto-approve");
    for schema in ["a", "b", "c"] {
        assert_has(
            &postgres.query(&format!("select data from {schema}.states")),
            &["terraform_data"],
        );
    }
}

#[test]
fn variables_arrive_as_typed() {
    let text = r#"a b; $(touch pwned) `x` "q" 'r' \n $HOME ${x} *=é | & > #"#;
    let names = ["typed", "from_file", "automatic", "standard"];
    let variables: Value = names.iter().map(|name| (*name, json!({"type": "string"}))).collect();
    let outputs: Value =
        names.iter().map(|name| (*name, json!({"value": format!("${{var.{name}}}")}))).collect();
    let mut variables = variables;
    variables["fleeting"] = json!({"type": "string", "ephemeral": true});
    for engine in ENGINES {
        let stacks =
            json!({"one": {"variable": variables, "output": outputs}, "other": holding("x")});
        let sandbox = Sandbox::with_stacks(engine, stacks);
        sandbox.write("terraform.tfvars", "standard = \"1\"\nautomatic = \"1\"\n");
        sandbox.write("x.auto.tfvars.json", r#"{"automatic": "2", "from_file": "2"}"#);
        sandbox.write("sub/mine.tfvars", "from_file = \"3\"\r\ntyped = \"3\"\r\n");
        let mut deploy = sandbox
            .command("deploy * --auto-approve --var-file mine.tfvars --var fleeting=x --var");
        let deployed =
            testkit::run(deploy.arg(format!("typed={text}")).current_dir(sandbox.path("sub")));
        assert!(deployed.status.success(), "{}", testkit::printed(&deployed));
        assert_lacks(&testkit::printed(&deployed), &["undeclared"]);
        sandbox.write("typo.auto.tfvars", "standrad = 1");
        assert_has(&sandbox.ok("diff other"), &["warning: Value for undeclared variable"]);
        sandbox.ok("output one --outputs-file outputs.json");
        let expected =
            json!({"one": {"typed": text, "from_file": "3", "automatic": "2", "standard": "1"}});
        assert_eq!(sandbox.read_json("outputs.json"), expected);
    }
}

#[test]
fn arguments_reach_the_engine_and_events_come_as_json() {
    let file = |name: &str| json!({"filename": name, "content": "x"});
    let stack = json!({"resource": {"local_file": {"a": file("a"), "b": file("b")}}});
    let sandbox = Sandbox::with_stacks("terraform", json!({"one": stack}));
    let args = "deploy --json --auto-approve --terraform-parallelism 1 -- -target local_file.b \
        -lock-timeout 3s -lock=true";
    let events = testkit::succeed(&mut sandbox.command(args));
    let expected = [
        r#""step":"init""#,
        r#""type":"planned""#,
        r#""stage":"done""#,
        r#""type":"applied""#,
        r#""type":"outputs""#,
    ];
    assert_has(&events, &expected);
    assert_eq!(sandbox.resources("one"), ["local_file.b"]);

    std::fs::remove_file(sandbox.path("cdktf.out/stacks/one/b")).unwrap();
    assert_has(&sandbox.ok("deploy --auto-approve --refresh-only"), &["vanished local_file.b"]);
    assert_eq!(sandbox.resources("one"), [""; 0]);
    let planned =
        sandbox.events("diff").into_iter().find(|event| event["type"] == "planned").unwrap();
    assert_eq!((&planned["stack"], &planned["summary"]["create"]), (&json!("one"), &json!(2)));
}
