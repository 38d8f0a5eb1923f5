//! The program as a provider of its own, for a configuration in HCL.

use std::fs;

use cdk_project::own_providers::{MARK, platform};
use testkit::ENGINES;

use crate::project::*;

const CONFIG: &str = r#"
terraform {
  required_providers {
    acme = { source = "tf.example.com/team/acme" }
  }
}
variable "endpoint" {}
variable "token" {}
variable "label" { default = "from-hcl" }
provider "acme" {
  endpoint = var.endpoint
  token    = var.token
}
data "acme_quota" "east" {}
resource "acme_row" "it" {
  label  = var.label
  limits = { soft = data.acme_quota.east.rows }
}
"#;

/// Puts the program where `cargo cdktf provider build` does, and makes that the only mirror.
fn publish(project: &Project) {
    let mirror = project.root.join("mirror");
    let platform = platform(std::env::consts::OS, std::env::consts::ARCH);
    let folder = mirror.join("tf.example.com/team/acme/1.2.0").join(platform);
    fs::create_dir_all(&folder).unwrap();
    std::os::unix::fs::symlink(FIRST, folder.join("terraform-provider-acme_v1.2.0")).unwrap();
    set_installation(project, &format!("filesystem_mirror {{ path = {mirror:?} }}"));
}

fn set_installation(project: &Project, method: &str) {
    let text = format!("provider_installation {{\n{method}\n}}\n");
    fs::write(project.root.join("settings.tfrc"), text).unwrap();
}

#[test]
fn it_serves_hcl_from_a_mirror_and_under_dev_overrides() {
    for engine in ENGINES {
        let project = Project::new(engine);
        publish(&project);
        fs::write(project.root.join("main.tf"), CONFIG).unwrap();
        let terraform = project.terraform(".").init();
        terraform.apply();
        terraform.assert_settled();
        assert_eq!(project.api.only_row()["limits"], serde_json::json!([20, 100]));

        let folder = project.root.join("dev");
        fs::create_dir(&folder).unwrap();
        std::os::unix::fs::symlink(FIRST, folder.join("terraform-provider-acme")).unwrap();
        fs::remove_dir_all(project.root.join("mirror")).unwrap();
        let entry = format!("\"tf.example.com/team/acme\" = {folder:?}");
        set_installation(&project, &format!("dev_overrides {{\n{entry}\n}}"));
        terraform.envs([("TF_VAR_label", "overridden")]).apply();
        assert_eq!(project.api.only_row()["label"], "overridden");
    }
}

#[test]
fn settings_that_only_the_apply_knows_lose_no_object() {
    let project = Project::new("terraform");
    publish(&project);
    let write = |text: &str| fs::write(project.root.join("main.tf"), text).unwrap();
    let config = CONFIG.replace("var.endpoint", "terraform_data.api.output")
        + "resource \"terraform_data\" \"api\" { input = var.endpoint }\n";
    write(&config);
    let terraform = project.terraform(".").init();
    assert_has(&terraform.fail(&["plan"]), &["not known until the apply", "`depends_on`"]);

    write(&config.replace("\"east\" {}", "\"east\" { depends_on = [terraform_data.api] }"));
    terraform.apply();
    let id = project.api.only_row()["id"].clone();
    let printed = terraform.run(&["apply", "-auto-approve", "-replace=terraform_data.api"]);
    assert_has(&printed, &["No acme_row was checked for drift"]);
    assert_eq!(project.api.only_row()["id"], id);
}

#[test]
fn get_generates_bindings_from_it() {
    let project = Project::new("terraform");
    publish(&project);
    let write = |name: &str, text: &str| fs::write(project.root.join(name), text).unwrap();
    write("cdktf.json", r#"{"terraformProviders": ["tf.example.com/team/acme@1.2.0"]}"#);
    write("Cargo.toml", "[package]\nname = \"app\"\n\n[dependencies]\ncdk-core = \"0.1\"\n");
    let mut get = cdk_gen::Get::new(&cdk_project::Project::open(&project.root).unwrap());
    let settings = [("TF_CLI_CONFIG_FILE", project.root.join("settings.tfrc"))];
    get.schemas.engine = Some(cdk_deploy::Engine::named("terraform").unwrap().envs(settings));
    get.schemas.cache = project.root.join("cache");
    get.run().unwrap();
    assert_has(
        &project.read("bindings/acme/src/lib.rs"),
        &[
            "A row in the API.",
            "Its host and port.",
            "pub struct RowBuilder<S = (crate::missing::label,)>",
            "pub fn limits<R: b::Block<row::Limits>>",
            "pub struct Quota(",
            r#"secrets: "key", write_only: "password""#,
        ],
    );
}

#[test]
fn the_compiled_program_names_its_providers() {
    let program = String::from_utf8_lossy(&fs::read(FIRST).unwrap()).into_owned();
    assert!(["acme", "rust"].iter().all(|name| program.contains(&MARK.join(name))));
}
