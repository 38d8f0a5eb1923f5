//! The example, deployed by the real aws provider to an imitation of AWS.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use cdk_deploy::{Action, Assembly, Deployer, Engine, Project};
use serde_json::{Value, json};
use testkit::{Moto, Terraform};

const DEV: [&str; 3] = ["dev-network", "dev-data", "dev-app"];

fn folder(project: &Path, stack: &str) -> PathBuf {
    project.join("cdktf.out/stacks").join(stack)
}

#[test]
fn dev_deploys_plans_clean_and_is_destroyed() {
    let project = testkit::run_example(env!("CARGO_BIN_EXE_platform"), env!("CARGO_MANIFEST_DIR"));
    let moto = Moto::start();
    moto.create_bucket("example-shop-state");
    let assembly = Assembly::read(&Project::open(project.path()).unwrap()).unwrap();
    let deployer = Deployer::new(&assembly, Engine::named("terraform").unwrap().envs(moto.env()));

    let preview = deployer.diff(&["dev-*"]).unwrap();
    let outputs = deployer.deploy(&["dev-*"], |plan| !plan.summary.is_destructive()).unwrap();
    assert_eq!(outputs["dev-app"].by_name(false), json!({ "function": "shop-dev-intake" }));

    let states = DEV.map(|stack| {
        Terraform::new("terraform", folder(project.path(), stack))
            .envs(moto.env())
            .json(&["state", "pull"])
    });
    // With nothing deployed, the preview has listed all that was created, and nothing else.
    for (stack, state) in DEV.iter().zip(&states) {
        let changes = preview[*stack].as_ref().unwrap().changes.iter();
        let announced = changes
            .filter(|change| change.action != Action::Read)
            .map(|change| change.address.clone());
        let state = cdk_engine::State::parse(state.to_string().as_bytes()).unwrap().unwrap();
        let created = state.objects().map(|object| object.address);
        assert_eq!(BTreeSet::from_iter(announced), BTreeSet::from_iter(created), "{stack}");
    }
    let resources = states.iter().flat_map(|state| state["resources"].as_array().unwrap());
    let managed = Vec::from_iter(resources.filter(|resource| resource["mode"] == "managed"));
    let find = |type_name: &str, id: &str| {
        let is_it =
            |one: &&&Value| one["type"] == type_name && one["name"].as_str().unwrap().contains(id);
        &managed.iter().find(is_it).unwrap()["instances"][0]["attributes"]
    };
    let function = find("aws_lambda_function", "function");
    let tables = json!({ "CUSTOMERS": "shop-dev-customers", "ORDERS": "shop-dev-orders" });
    assert_eq!(function["environment"][0]["variables"], tables);
    assert_eq!(
        function["vpc_config"][0]["subnet_ids"],
        json!([find("aws_subnet", "zone-a")["id"]])
    );
    assert_eq!(
        function["tags"],
        json!({ "Project": "shop", "Environment": "dev", "Layer": "app" })
    );
    let archive = folder(project.path(), "dev-app").join(function["filename"].as_str().unwrap());
    assert_eq!(function["source_code_size"], fs::metadata(archive).unwrap().len());
    let policy: Value =
        find("aws_iam_role_policy", "orders")["policy"].as_str().unwrap().parse().unwrap();
    assert_eq!(policy["Statement"][0]["Resource"], find("aws_dynamodb_table", "orders")["arn"]);

    let plans = deployer.diff(&["dev-*"]).unwrap();
    assert!(
        DEV.iter().all(|stack| plans[*stack].as_ref().is_some_and(|plan| !plan.has_changes)),
        "{plans:#?}"
    );

    let destroyed = deployer.destroy(&["dev-*"], |_| true).unwrap();
    assert_eq!(destroyed.values().map(|summary| summary.delete).sum::<usize>(), managed.len());
}

#[test]
fn prod_is_larger_and_guards_its_data() {
    let project = testkit::run_example(env!("CARGO_BIN_EXE_platform"), env!("CARGO_MANIFEST_DIR"));
    let resources = |stack: &str| {
        let text = fs::read_to_string(folder(project.path(), stack).join("cdk.tf.json")).unwrap();
        text.parse::<Value>().unwrap()["resource"].take()
    };
    assert_eq!(resources("prod-network")["aws_subnet"].as_object().unwrap().len(), 2);
    let tables = resources("prod-data")["aws_dynamodb_table"].take();
    assert_eq!(
        ["customers", "orders"].map(|id| &tables[id]["deletion_protection_enabled"]),
        [true, true]
    );
}
