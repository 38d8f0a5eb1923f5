//! The example, deployed by the real aws provider to an imitation of AWS.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use cdk_deploy::{Action, Assembly, Deployer, Engine, Project};
use serde_json::{Value, json};
use tempfile::TempDir;
use testkit::{Moto, Resources};

const LAYERS: [&str; 3] = ["network", "data", "app"];

fn synthesize(context: Value) -> TempDir {
    let project = tempfile::tempdir().unwrap();
    testkit::copy_example(env!("CARGO_MANIFEST_DIR").as_ref(), project.path());
    let mut program = Command::new(env!("CARGO_BIN_EXE_web-service"));
    program.env("CARGO_MANIFEST_DIR", project.path());
    testkit::succeed(program.env("CDKTF_CONTEXT_JSON", context.to_string()));
    project
}

fn folder(project: &Path, stack: &str) -> PathBuf {
    project.join("cdktf.out/stacks").join(stack)
}

#[test]
fn dev_deploys_plans_clean_and_is_destroyed() {
    let moto = Moto::start();
    moto.create_bucket("example-shop-state");
    let project = synthesize(json!({ "zoneId": moto.create_zone("example.com") }));
    let assembly = Assembly::read(&Project::open(project.path()).unwrap()).unwrap();
    let engine = Engine::named("terraform").unwrap().envs(moto.env_without_waits());
    let deployer = Deployer::new(&assembly, engine);

    let preview = deployer.diff(&["dev-*"]).unwrap();
    let outputs = deployer.deploy(&["dev-*"], |plan| !plan.summary.is_destructive()).unwrap();
    assert_eq!(outputs["dev-app"].by_name(false), json!({ "url": "https://dev.shop.example.com" }));

    let states = moto.call(Value::from_iter(LAYERS.map(|layer| {
        let key = format!("dev/{layer}.tfstate");
        json!(["s3", "get_object", { "Bucket": "example-shop-state", "Key": key }])
    })));
    let states = Vec::from_iter(states.iter().map(|state| state["Body"].as_str().unwrap()));
    let mut deployed = Resources::default();
    for (layer, state) in LAYERS.iter().zip(&states) {
        let stack = format!("dev-{layer}");
        deployed.add(&folder(project.path(), &stack), &state.parse().unwrap());
        // With nothing deployed, the preview has listed all that was created, and nothing else.
        let changes = preview[&stack].as_ref().unwrap().changes.iter();
        let announced = changes.filter(|change| change.action != Action::Read);
        let created = deployed.iter().filter(|(path, _)| path.starts_with(&stack));
        assert_eq!(
            BTreeSet::from_iter(announced.map(|change| &change.address)),
            BTreeSet::from_iter(created.map(|(_, resource)| &resource.address)),
        );
    }

    let function = &deployed["dev-app/worker/function"];
    let variables = json!({
        "ORDERS_NAME": deployed["dev-data/orders/table"]["name"],
        "RECEIPTS_NAME": deployed["dev-data/receipts/bucket"]["bucket"],
    });
    assert_eq!(function["environment"][0]["variables"], variables);
    assert_eq!(function["tags"], json!({ "Environment": "dev" }));
    let archive = folder(project.path(), "dev-app").join(function["filename"].as_str().unwrap());
    assert_eq!(function["source_code_size"], fs::metadata(archive).unwrap().len());

    let rule = &deployed["dev-app/api/links/DB/in"];
    assert_eq!(rule["security_group_id"], deployed["dev-data/db/firewall/group"]["id"]);
    assert_eq!(rule["referenced_security_group_id"], deployed["dev-app/api/firewall/group"]["id"]);

    // The service is told where the password is, and no state has it.
    let container = &deployed.json("dev-app/api/task", "container_definitions")[0];
    let mut variables = container["environment"].as_array().unwrap().iter();
    let arn = &variables.find(|variable| variable["name"] == "DB_SECRET_ARN").unwrap()["value"];
    let environment = deployer.environment("dev-app/api").unwrap().variables;
    assert_eq!(*arn, environment["DB_SECRET_ARN"]);
    assert_eq!(environment["AWS_REGION"], "us-east-1");
    let secret = moto.call(json!([["secretsmanager", "get_secret_value", { "SecretId": arn }]]));
    let login: Value = secret[0]["SecretString"].as_str().unwrap().parse().unwrap();
    let password = login["password"].to_string();
    assert!(password.len() > 8 && states.iter().all(|state| !state.contains(&password)));

    let plans = deployer.diff(&["dev-*"]).unwrap();
    for plan in plans.values().map(|plan| plan.as_ref().unwrap()) {
        assert!(!plan.has_changes, "{:#?}", plan.changes);
    }

    let destroyed = deployer.destroy(&["dev-*"], |_| true).unwrap();
    let deleted: usize = destroyed.values().map(|summary| summary.delete).sum();
    assert_eq!(deleted, deployed.iter().count());
}

#[test]
fn prod_is_larger_and_guards_its_data() {
    let project = synthesize(json!({}));
    let all = |stack: &str, type_name: &str| {
        let text = fs::read_to_string(folder(project.path(), stack).join("cdk.tf.json")).unwrap();
        let config: Value = text.parse().unwrap();
        Vec::from_iter(config["resource"][type_name].as_object().unwrap().values().cloned())
    };
    assert_eq!(all("prod-network", "aws_nat_gateway").len(), 2);
    for type_name in ["aws_db_instance", "aws_dynamodb_table", "aws_s3_bucket", "aws_sqs_queue"] {
        for resource in all("prod-data", type_name) {
            assert_eq!(resource["lifecycle"]["prevent_destroy"], true, "{type_name}");
        }
    }
}

#[test]
fn the_program_is_short_and_has_no_way_around_the_types() {
    let source = include_str!("../src/main.rs");
    let code =
        source.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("//"));
    assert!(code.count() <= 90);
    for way_around in [".cast", "::raw", "unchecked", "set_argument", "_override", " as "] {
        assert!(!source.contains(way_around), "{way_around}");
    }
}
