//! The real google provider accepts the example.

use serde_json::{Value, json};
use testkit::Terraform;

#[test]
fn validates_with_the_real_provider() {
    let project = testkit::run_example(env!("CARGO_BIN_EXE_gcp-vms"), env!("CARGO_MANIFEST_DIR"));
    let folder = project.path().join("cdktf.out");
    let verdict = Terraform::new("terraform", &folder).init().json(&["validate", "-json"]);
    assert_eq!(verdict["diagnostics"], json!([]));

    let config: Value =
        serde_json::from_slice(&std::fs::read(folder.join("cdk.tf.json")).unwrap()).unwrap();
    let instances = config["resource"]["google_compute_instance"].as_object().unwrap();
    assert_eq!(
        Vec::from_iter(instances.keys()),
        ["instance-alpha", "instance-bravo", "instance-charlie"]
    );
    assert_eq!(instances["instance-bravo"]["zone"], "${local.region}-b");
    let is_public =
        |name: &str| instances[name]["network_interface"].to_string().contains("access_config");
    assert!(is_public("instance-alpha") && !is_public("instance-bravo"));
}
