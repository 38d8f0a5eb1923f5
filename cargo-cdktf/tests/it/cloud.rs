//! Stacks with a `cloud` block.

use serde_json::json;

use crate::sandbox::*;

/// A project whose stack `web` reads a value of the stack `base`. Both leave the host and the
/// organization to the environment.
fn linked_stacks(engine: &'static str) -> Sandbox {
    let project = Sandbox::rust(engine, "--local");
    project.write(
        "src/main.rs",
        r#"use cdk_core::prelude::*;

        fn main() -> cdk_core::Result<()> {
            let app = App::new()?;
            let [base, web] = ["base", "web"].map(|name| {
                let stack = app.stack(name);
                stack.backend(backend::Cloud::builder().workspaces(|w| w.name(name)));
                stack
            });
            let network = TerraformData::builder().input("first").add_to(&base, "network");
            let site = TerraformData::builder().input(network.input()).add_to(&web, "site");
            web.output("network", site.input());
            app.synth()
        }"#,
    );
    project
}

#[test]
fn a_consumer_reads_the_host_and_organization_that_the_environment_names() {
    let mut project = linked_stacks("terraform");
    assert_has(&project.fails("synth"), &["names no organization", "src/main.rs", "TF_CLOUD_ORG"]);

    project.env.push(("TF_CLOUD_ORGANIZATION".into(), "acme".into()));
    project.env.push(("TF_CLOUD_HOSTNAME".into(), "127.0.0.1:1".into()));
    project.ok("synth");
    let config = project.read_json("cdktf.out/stacks/web/cdk.tf.json");
    assert_eq!(
        config["data"]["terraform_remote_state"]["cross-stack-reference-input-base"]["config"],
        json!({"hostname": "127.0.0.1:1", "organization": "acme", "workspaces": {"name": "base"}})
    );
}
