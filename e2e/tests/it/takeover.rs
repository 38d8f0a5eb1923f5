//! Taking over the state of an app that CDKTF 0.21.0 synthesized.

use std::fs;

use cdk_core::Asset;
use cdk_core::prelude::*;
use e2e::Project;
use local::File;
use testkit::Terraform;

const SITE_HASH: &str = "24D8676A8F3C75C98978583BED78B4CC";

fn same_app(app: &App) {
    let base = app.stack("base");
    random::Provider::builder().add_to(&base);
    let password = random::Password::builder().length(16).add_to(&base, "db-password");
    let names = base.scope("names");
    let pet = random::Pet::builder().length(2).add_to(&names, "Resource");
    names.output("names_pet_58D006D7", pet.id());
    let zones = random::Shuffle::builder().input(["a", "b", "c"]).add_to(&base, "zones");

    let web = app.stack("web");
    local::Provider::builder().add_to(&web);
    let env = Variable::<String>::builder().default("dev").add_to(&web, "env");
    let site = Asset::folder("site").hash(SITE_HASH).add_to(&web, "site").path();
    File::builder().filename("secret.txt").content(password.result()).add_to(&web, "secret");
    for (name, port) in [("front", 8080), ("admin", 9090)] {
        let (cluster, zones) = (pet.id(), zones.result().join(","));
        File::builder()
            .filename(format!("{name}.conf"))
            .content(template!(
                "name={name}\nport={port}\nenv={env}\n\
                cluster={cluster}\nzones={zones}\nsite={site}\n"
            ))
            .file_permission("0600")
            .add_to(&web.scope("services").scope(name), "config");
    }
}

#[test]
fn the_same_app_in_rust_changes_only_sensitivity() {
    let project = Project::default();
    let original = testkit::repo_root().join("cargo-cdktf/tests/data/takeover/cdktf.out");
    let read = |path: &str| fs::read_to_string(original.join(path)).unwrap();
    for file in ["manifest.json", "stacks/base/cdk.tf.json", "stacks/web/cdk.tf.json"] {
        project.write(
            &format!("cdktf.out/{file}"),
            read(file).replace("PROJECT_DIR", project.root().to_str().unwrap()),
        );
    }
    for file in ["index.html", "css/main.css"] {
        let copy = format!("stacks/web/assets/site/{SITE_HASH}/{file}");
        project.write(&format!("site/{file}"), read(&copy));
        project.write(&format!("cdktf.out/{copy}"), read(&copy));
    }
    for stack in ["base", "web"] {
        project.engine("terraform", stack).apply();
    }

    project.synth_app(same_app);
    for stack in ["base", "web"] {
        let terraform = Terraform::new("terraform", project.folder(stack));
        // The state's path turned from absolute to relative, and is still the same file.
        terraform.run(&["init", "-reconfigure"]);
        let plan = terraform.plan();
        let resources = plan["resource_changes"].as_array().unwrap();
        assert_eq!(resources.len(), 3);
        let outputs =
            plan["output_changes"].as_object().into_iter().flat_map(|outputs| outputs.values());
        for change in resources.iter().map(|resource| &resource["change"]).chain(outputs) {
            assert!(
                ["no-op", "update"]
                    .map(|action| serde_json::json!([action]))
                    .contains(&change["actions"]),
                "{change}"
            );
            assert_eq!(change["before"], change["after"]);
        }
    }
}
