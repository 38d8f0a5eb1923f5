//! The example, validated by the real providers. With no cluster to apply it to, its values are
//! evaluated apart.

use std::fs;

use serde_json::{Value, json};
use testkit::Terraform;

#[test]
fn validates_and_gives_the_values_that_the_schemas_ask_for() {
    let project =
        testkit::run_example(env!("CARGO_BIN_EXE_helm-and-crd"), env!("CARGO_MANIFEST_DIR"));
    let folder = project.path().join("cdktf.out");
    Terraform::new("terraform", &folder).init().run(&["validate", "-no-color"]);

    // The same arguments, on resources that need no provider.
    let text = fs::read_to_string(folder.join("cdk.tf.json")).unwrap();
    let config: Value =
        serde_json::from_str(&text.replace("helm_release.shop", "terraform_data.shop.output"))
            .unwrap();
    let (release, backup) = (
        &config["resource"]["helm_release"]["shop"],
        &config["resource"]["kubernetes_manifest"]["backup"],
    );
    let apart = json!({
        "variable": { "shop_version": { "default": "1.10" }, "zones": { "default": ["a", "b"] } },
        "resource": { "terraform_data": { "shop": { "input": { "name": release["name"],
            "values": release["values"] } } } },
        "output": {
            "values": { "value": "${yamldecode(terraform_data.shop.output.values[0])}" },
            "manifest": { "value": backup["manifest"] },
        },
    });
    let scratch = tempfile::tempdir().unwrap();
    fs::write(scratch.path().join("main.tf.json"), apart.to_string()).unwrap();
    let terraform = Terraform::new("terraform", scratch.path());
    terraform.apply();

    let values = json!({
        "replicaCount": 4,
        "image": { "tag": "1.10" },
        "env": [{ "name": "PORT", "value": "8080" }, { "name": "GREETING",
            "value": "Welcome to version 1.10" }],
        "podLabels": { "app.kubernetes.io/version": "1.10" },
    });
    let manifest = json!({
        "apiVersion": "storage.example.com/v1",
        "kind": "Backup",
        "metadata": { "name": "nightly", "namespace": "default" },
        "spec": {
            "release": "shop",
            "schedule": "0 3 * * *",
            "targets": [{ "url": "s3://shop-a", "encrypt": true }, { "url": "s3://shop-b",
                "encrypt": true }],
        },
    });
    assert_eq!(terraform.outputs(), json!({ "values": values, "manifest": manifest }));
}
