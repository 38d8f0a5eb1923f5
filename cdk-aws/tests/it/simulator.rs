//! An offline simulator of IAM, which has AWS's list of actions and their resources.

use std::process::Command;

use cdk_aws::action;
use serde_json::{Value, json};

/// Each question is `{"describe": action}` or `{"simulate": simulation}`.
pub fn ask(questions: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, Value::from_iter(questions).to_string()).unwrap();
    let mut node = Command::new("node");
    node.args(["--eval", include_str!("simulator.cjs")]).arg(file.path());
    serde_json::from_str(&testkit::succeed(&mut node)).unwrap()
}

#[test]
fn every_action_with_a_constant_exists_under_that_name() {
    let names = Vec::from_iter(action::ALL.iter().map(|action| action.name()));
    let asked = names.iter().chain(&["s3:GetObjekt"]);
    let mut answers = ask(asked.map(|name| json!({ "describe": name })));
    assert_eq!(answers.pop(), Some(Value::Null));
    for (name, answer) in names.iter().zip(answers) {
        assert_eq!(answer["name"], *name);
    }
}
