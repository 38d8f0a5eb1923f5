//! With the front on and off, plans and final states are equal.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use testkit::{ENGINES, Moto, repo_root, succeed};

use super::using;
use crate::sandbox::*;

/// Runs `story` with the front on and off at the same time, and asserts that it tells the same.
fn same_on_and_off(make: impl Fn() -> Sandbox + Sync, story: impl Fn(&Sandbox) -> Value + Sync) {
    let tell = |is_off| {
        let mut sandbox = make();
        sandbox.set_env("CDKTF_NO_FRONT", if is_off { "1" } else { "" });
        let told = format!("{:#}", story(&sandbox));
        told.replace(sandbox.root.to_str().unwrap(), "ROOT")
    };
    let (on, off) = std::thread::scope(|scope| {
        let off = scope.spawn(|| tell(true));
        (tell(false), off.join().unwrap())
    });
    let difference = similar::TextDiff::from_lines(&off, &on).unified_diff().to_string();
    assert!(on == off, "the front makes a difference:\n{difference}");
}

/// The steps, plans and warnings of a command, by stack. A step would be there twice if the front
/// had been given up.
fn plans(sandbox: &Sandbox, args: &str) -> Value {
    let mut events = sandbox.events(args);
    events.retain(|event| ["started", "planned", "warning"].iter().any(|it| event["type"] == *it));
    events.sort_by_key(|event| event["stack"].to_string());
    events.into()
}

/// The resources and outputs in all local states.
fn states(sandbox: &Sandbox) -> Value {
    let names = fs::read_dir(&sandbox.root).unwrap().map(|entry| entry.unwrap().file_name());
    let names = names.map(|name| name.into_string().unwrap());
    let read = |name: String| {
        let state = sandbox.read_json(&name);
        (name, json!([state["resources"], state["outputs"]]))
    };
    names.filter(|name| name.ends_with(".tfstate")).map(read).collect()
}

/// `value` without the texts and numbers below these keys, which differ between any two runs.
fn without(mut value: Value, keys: &[&str]) -> Value {
    fn blank(value: &mut Value, keys: &[&str], is_below: bool) {
        match value {
            Value::String(_) | Value::Number(_) if is_below => *value = json!("any"),
            Value::Array(items) => items.iter_mut().for_each(|item| blank(item, keys, is_below)),
            Value::Object(fields) => fields
                .iter_mut()
                .for_each(|(key, field)| blank(field, keys, is_below || keys.contains(&&**key))),
            _ => {}
        }
    }
    blank(&mut value, keys, false);
    value
}

#[test]
fn local_features_are_equal_on_both_engines_and_protocols() {
    for engine in ENGINES {
        same_on_and_off(|| Sandbox::with_stacks(engine, json!({})), local_features);
    }
}

fn local_features(sandbox: &Sandbox) -> Value {
    sandbox.write("chart/Chart.yaml", "{apiVersion: v2, name: demo, version: 1.0.0}");
    sandbox.write("chart/templates/a.yaml", "{kind: ConfigMap, metadata: {name: demo}}");
    sandbox.write("outer/main.tf", r#"module "inner" { source = "./inner" }"#);
    let own_type = r#"resource "time_offset" "own" {
        base_rfc3339 = "2020-01-01T00:00:00Z"
        offset_days  = 1
    }"#;
    sandbox.write("outer/inner/main.tf", own_type);
    // Helm speaks protocol 6, and the others 5.
    let pins = "local=2.9.0 null=3.3.0 random=3.9.0 time=0.14.0 helm=3.1.2";
    let year = r#"${provider::time::rfc3339_parse("${2000 + count.index}-01-01T00:00:00Z").year}"#;
    let mut stack = json!({
        "module": {"outer": {"source": "../../../outer"}},
        "data": {"helm_template": {"it": {"name": "it", "chart": "../../../chart"}}},
        "ephemeral": {"random_password": {"it": {"length": 12}}},
        "import": [{"to": "random_integer.imported", "id": "15,1,50"}],
        "resource": {
            "local_file": {"dropped": {"filename": "dropped", "content": "soon only in the state"}},
            "null_resource": {"old": {"triggers": {"a": "b"}}},
            "random_integer": {"imported": {"min": 1, "max": 50}},
            "time_static": {"it": {
                "count": 30,
                "rfc3339": "2020-01-01T00:00:00Z",
                "triggers": {"year": year},
                "lifecycle": {"precondition": [{
                    "condition": "${length(ephemeral.random_password.it.result) == 12}",
                    "error_message": "The password is not open.",
                }]},
            }},
        },
        "output": {"chart": {"value": "${data.helm_template.it.manifest}"}},
    });
    // OpenTofu has no actions. Their progress is a stream.
    let has_action = sandbox.engine == "terraform";
    if has_action {
        let config =
            json!({"command": "sh", "arguments": ["-c", "echo ran; touch ../../../acted"]});
        stack["action"]["local_command"]["it"]["config"] = config;
        stack["resource"]["random_integer"]["fixed"] = json!({
            "min": 1, "max": 1,
            "lifecycle": {"action_trigger": [
                {"events": ["after_create"], "actions": ["action.local_command.it"]},
            ]},
        });
    }
    sandbox.set_stacks(json!({ "web": using(pins, stack.clone()) }));
    let first = [plans(sandbox, "validate"), plans(sandbox, "deploy --auto-approve")];
    assert_eq!(sandbox.path("acted").exists(), has_action);
    let deployed = states(sandbox);
    assert_has(&deployed.to_string(), &["ConfigMap", "2020-01-02"]);

    stack["resource"].as_object_mut().unwrap().retain(|kind, _| kind.starts_with(['r', 't']));
    stack["resource"]["terraform_data"]["new"] = json!({"triggers_replace": {"a": "b"}});
    stack["moved"] = json!([{"from": "null_resource.old", "to": "terraform_data.new"}]);
    sandbox.set_stacks(json!({ "web": using(pins, stack) }));
    let second = plans(sandbox, "deploy --auto-approve");
    assert_has(&second.to_string(), &["local_file.dropped", "null_resource.old"]);
    assert!(!sandbox.path("cdktf.out/stacks/web/dropped").exists());
    without(json!([first, deployed, second, states(sandbox)]), &["id"])
}

#[test]
fn aliases_keep_their_regions_and_accounts() {
    same_on_and_off(
        || Sandbox::with_stacks("terraform", json!({})),
        |sandbox| {
            let moto = Moto::start();
            let places = [("us-east-1", "111111111111"), ("eu-west-1", "222222222222")];
            let mut stack = json!({"provider": {"aws": []}});
            for (index, (region, account)) in places.into_iter().enumerate() {
                let role = json!({"role_arn": format!("arn:aws:iam::{account}:role/deploy")});
                let provider =
                    json!({"alias": format!("p{index}"), "region": region, "assume_role": [role]});
                stack["provider"]["aws"].as_array_mut().unwrap().push(provider);
                stack["resource"]["aws_cloudwatch_log_group"][format!("g{index}")] = json!({
                    "provider": format!("aws.p{index}"), "count": 4, "name": "group-${count.index}",
                });
            }
            sandbox.set_stacks(json!({ "web": using("aws=6.46.0", stack) }));
            let printed = succeed(sandbox.command("deploy --auto-approve --json").envs(moto.env()));
            let states = states(sandbox);
            let groups = states["terraform.web.tfstate"][0].as_array().unwrap();
            assert_eq!(groups.len(), places.len());
            for (group, (region, account)) in groups.iter().zip(places) {
                for instance in group["instances"].as_array().unwrap() {
                    let arn = instance["attributes"]["arn"].as_str().unwrap();
                    assert!(arn.starts_with(&format!("arn:aws:logs:{region}:{account}:")), "{arn}");
                }
            }
            let plan = printed.lines().find(|line| line.contains(r#""type":"planned""#));
            json!([plan.unwrap(), states])
        },
    );
}

#[test]
fn a_provider_that_must_be_asked_for_its_schema_is_equal() {
    let stack = json!({"resource": {"random_integer": {"it": {"min": 1, "max": 9, "seed": "a"}}}});
    same_on_and_off(
        || Sandbox::with_stacks("terraform", json!({"web": using("random=3.1.0", stack.clone())})),
        |sandbox| json!([plans(sandbox, "deploy --auto-approve"), states(sandbox)]),
    );
}

/// An example with local providers is deployed, and its states are compared but for their values,
/// many of which are random. One on AWS is planned against moto, and any other is validated.
///
/// With `DEPLOY_AWS_EXAMPLES=1` those on AWS are deployed too, which takes minutes.
#[test]
fn every_example_is_equal() {
    let folders = fs::read_dir(repo_root().join("examples")).unwrap();
    let folders = folders.map(|entry| entry.unwrap().path());
    let packages = Vec::from_iter(folders.filter(|folder| folder.join("src/main.rs").exists()));
    let name = |package: &Path| package.file_name().unwrap().to_str().unwrap().to_owned();
    // With this feature, the build is the one that `e2e` makes.
    let mut build = testkit::cargo(repo_root());
    build.args(["build", "--locked", "--bins", "--features=cdk-core/hcl"]);
    succeed(build.args(packages.iter().map(|package| format!("--package={}", name(package)))));

    for package in &packages {
        let synthesis = |sandbox: &Sandbox| {
            let mut program =
                sandbox.program(repo_root().join("target/nested/debug").join(name(package)));
            program.env("CARGO_MANIFEST_DIR", &sandbox.root);
            program
        };
        let make = || {
            let sandbox = Sandbox::new("terraform");
            testkit::copy_example(package, &sandbox.root);
            if !sandbox.path("cdktf.json").exists() {
                sandbox.write("cdktf.json", "{}");
            }
            if name(package) == "rust-function" {
                // The example's program is built already, and any handler gives the same plan.
                sandbox.write("Cargo.toml", "package = { name = 'archiver', edition = '2024' }");
                sandbox.write("src/main.rs", "fn main() {}");
            }
            succeed(&mut synthesis(&sandbox));
            sandbox
        };
        same_on_and_off(make, |sandbox| example_story(sandbox, synthesis(sandbox)));
    }
}

/// Goes as far as the example's providers allow without reaching anything but this machine.
fn example_story(sandbox: &Sandbox, synthesis: Command) -> Value {
    let manifest = sandbox.read_json("cdktf.out/manifest.json");
    let stacks = manifest["stacks"].as_object().unwrap();
    let mut providers = BTreeSet::new();
    for stack in stacks.values() {
        let file = format!("cdktf.out/{}", stack["synthesizedStackPath"].as_str().unwrap());
        let required = sandbox.read_json(&file)["terraform"]["required_providers"].take();
        providers.extend(required.as_object().into_iter().flat_map(|it| it.keys().cloned()));
    }
    let has_any = !providers.is_empty();
    providers
        .retain(|name| !["archive", "local", "null", "random", "time", "tls"].contains(&&**name));

    if providers.is_empty() && has_any {
        let plans = plans(sandbox, "deploy * --auto-approve --skip-synth");
        let states = without(states(sandbox), &["attributes", "value"]);
        assert_ne!(states, json!({}));
        sandbox.ok("diff * --detailed-exitcode --skip-synth");
        json!([without(plans, &["known"]), states])
    } else if providers == BTreeSet::from(["aws".to_owned()]) {
        let moto = Moto::start();
        moto.create_bucket("example-shop-state");
        if std::env::var_os("DEPLOY_AWS_EXAMPLES").is_some() {
            let names = Vec::from_iter(stacks.keys().filter(|name| !name.starts_with("prod-")));
            return deploy_on_moto(sandbox, &moto, synthesis, &names);
        }
        let (first, _) = stacks.iter().find(|(_, it)| it["dependencies"] == json!([])).unwrap();
        let printed =
            succeed(sandbox.command(&format!("diff {first} --skip-synth")).envs(moto.env()));
        assert_has(&printed, &["to create"]);
        printed.into()
    } else {
        plans(sandbox, "validate --skip-synth")
    }
}

/// The plans and the final states of `stacks`, without the values that moto makes up.
fn deploy_on_moto(
    sandbox: &Sandbox,
    moto: &Moto,
    mut synthesis: Command,
    stacks: &[&String],
) -> Value {
    let context = json!({ "zoneId": moto.create_zone("example.com") });
    succeed(synthesis.env("CDKTF_CONTEXT_JSON", context.to_string()));
    let run = |args: &str| {
        let mut command = sandbox.command(args);
        succeed(command.args(stacks).arg("--skip-synth").envs(moto.env_without_waits()))
    };
    let printed = run("deploy --auto-approve --json");
    let events = printed.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let mut plans = Vec::from_iter(events.filter(|event| event["type"] == "planned"));
    plans.sort_by_key(|plan| plan["stack"].to_string());
    assert!(plans.len() >= stacks.len());
    run("diff --detailed-exitcode");
    let state = |stack: &&String| {
        let mut state = sandbox.terraform(stack).envs(moto.env()).json(&["state", "pull"]);
        without(state["resources"].take(), &["attributes", "identity", "private"])
    };
    json!([without(plans.into(), &["known"]), Vec::from_iter(stacks.iter().map(state))])
}
