//! The example, applied by the real aws provider to an imitation of AWS.

use serde_json::Value;
use testkit::{Moto, Terraform};

#[test]
fn applies_and_then_plans_clean() {
    let project = testkit::run_example(env!("CARGO_BIN_EXE_aws-web"), env!("CARGO_MANIFEST_DIR"));
    let moto = Moto::start();
    let terraform =
        Terraform::new("terraform", project.path().join("cdktf.out")).envs(moto.env()).init();
    terraform.apply();
    terraform.assert_settled();

    let state = terraform.json(&["state", "pull"]);
    let all = |type_name: &str, attribute: &str| -> Vec<&Value> {
        let of_type = state["resources"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|resource| resource["type"] == type_name);
        of_type.map(|resource| &resource["instances"][0]["attributes"][attribute]).collect()
    };
    assert_eq!(all("aws_s3_bucket", "region"), ["us-west-2"]);
    assert_eq!(all("aws_instance", "availability_zone"), ["us-east-1a", "us-east-1b"]);
    assert_eq!(all("aws_security_group", "ingress")[0].as_array().unwrap().len(), 2);
    let policy: Value =
        serde_json::from_str(all("aws_iam_role_policy", "policy")[0].as_str().unwrap()).unwrap();
    assert_eq!(
        policy["Statement"][0]["Resource"],
        format!("{}/*", all("aws_s3_bucket", "arn")[0].as_str().unwrap())
    );
}
