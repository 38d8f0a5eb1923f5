//! Checks that the contestants planned and deployed the same.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use cdk_project::files;
use cdk_project::json::entries;
use serde_json::{Value, json};

use crate::contest::{Contest, Contestant, Side};

/// Something of each resource, by its address.
type Outcome = BTreeMap<String, Value>;

/// The changes that every side plans for the first stack: each action, with the new values that are
/// known and are no secrets or collections.
pub fn equal_plans(contest: &Contest) -> Result<Outcome> {
    equal(contest, |side| match side.who {
        Contestant::Ours => our_plan(side),
        Contestant::Plain | Contestant::Cdktn => terraforms_plan(side),
    })
}

/// The attributes that every side has in its states.
pub fn equal_states(contest: &Contest) -> Result<Outcome> {
    equal(contest, |side| {
        let mut outcome = Outcome::new();
        for stack in contest.work.stacks() {
            let file = side.folder.join(format!("terraform.{stack}.tfstate"));
            let state: Value = files::read_json(&file, 1024)?;
            for resource in items(&state["resources"]).filter(|it| it["mode"] == "managed") {
                let mut attributes = resource["instances"][0]["attributes"].clone();
                // This counts the deploys, of which CDK Terrain makes fewer.
                attributes["version"].take();
                outcome.insert(format!("{stack} {}", resource["name"]), attributes);
            }
        }
        Ok(outcome)
    })
}

fn equal(contest: &Contest, read: impl Fn(&Side) -> Result<Outcome>) -> Result<Outcome> {
    let ours = read(&contest.sides[0])?;
    for side in &contest.sides[1..] {
        let theirs = read(side)?;
        ensure!(
            ours == theirs,
            "{:?} has {}, and we have {}",
            side.who,
            json!(theirs),
            json!(ours)
        );
    }
    Ok(ours)
}

fn our_plan(side: &Side) -> Result<Outcome> {
    let job = side.job("cargo cdktf diff stack0 --json");
    job.time()?;
    let printed = job.printed()?;
    let mut events = printed.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let plan = events.find(|event| event["type"] == "planned").context("there is no plan")?;
    let change = |change: &Value| {
        let values = items(&change["attributes"])
            .map(|it| (it["path"].as_str().unwrap_or_default(), &it["after"]["known"]))
            .filter(|(path, _)| !path.contains(['.', '[']));
        (change["address"].to_string(), summary(&change["action"], values))
    };
    Ok(items(&plan["changes"]).map(change).collect())
}

fn terraforms_plan(side: &Side) -> Result<Outcome> {
    let job = side.terraform(&["plan -out=plan >/dev/null", "show -json plan"]);
    job.time()?;
    let plan: Value = serde_json::from_str(&job.printed()?)?;
    let change = |resource: &Value| {
        let change = &resource["change"];
        let values = entries(&change["after"]).filter(|(name, value)| {
            change["before"][name] != **value && change["after_sensitive"][name] != true
        });
        (resource["address"].to_string(), summary(&change["actions"][0], values))
    };
    let changes = items(&plan["resource_changes"]);
    Ok(changes.filter(|it| it["change"]["actions"][0] != "no-op").map(change).collect())
}

fn summary<'a>(action: &Value, values: impl Iterator<Item = (&'a str, &'a Value)>) -> Value {
    let is_simple = |value: &Value| value.is_string() || value.is_number() || value.is_boolean();
    json!([action, BTreeMap::from_iter(values.filter(|(_, value)| is_simple(value)))])
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
