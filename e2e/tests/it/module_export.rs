//! A stack as a module that hand-written HCL calls.

use cdk_core::prelude::*;
use cdk_project::Manifest;
use e2e::{Project, assert_formatted, assert_mentions};
use serde_json::json;
use testkit::Terraform;

fn greeter(app: &App) {
    let stack = app.stack("greeter");
    stack.export_as_module().backend(backend::Local::builder().path("unused.tfstate"));
    local::Provider::builder().add_to(&stack);
    let backup = local::Provider::builder().alias("backup").add_to(&stack);
    let name = stack.variable::<String>("name");
    let words = Asset::folder("words").add_to(&stack, "words");
    let text =
        template!("{} {name}{}", fns::file(template!("{}/hello", words.path())), fns::file("mark"));
    let file = local::File::builder()
        .filename(template!("{name}.txt"))
        .content(&text)
        .add_to(&stack, "file");
    local::File::builder()
        .filename(template!("{name}.bak"))
        .content(&text)
        .provider(&backup)
        .add_to(&stack, "copy");
    stack.output("text", file.content());
    stack.output(
        "answer",
        cdk_core::untyped::module("./inner").add_to(&stack, "inner").attr("answer"),
    );
}

const ROOT: &str = r#"
terraform {
  required_providers {
    local = { source = "hashicorp/local" }
  }
}

provider "local" {}

provider "local" {
  alias = "second"
}

module "greeter" {
  source    = "../../cdktf.out/modules/greeter"
  for_each  = toset(["ada", "bob"])
  providers = { local = local, local.backup = local.second }
  name      = each.key
}

output "all" {
  value = module.greeter
}
"#;

#[test]
fn a_hand_written_root_applies_it_with_for_each() {
    for (engine, project) in
        testkit::ENGINES.into_iter().zip([Project::default(), Project::default().with_hcl_output()])
    {
        project.write("words/hello", "Hello");
        project.write("mark", "!");
        project.write("inner/main.tf", "output \"answer\" { value = 42 }");
        project.write("live/prod/main.tf", ROOT);
        project.synth_app(greeter);
        assert_formatted(&project.root().join("cdktf.out"));

        // The engine refuses `for_each` on a module that configures a provider, and warns of a
        // backend in one.
        let terraform = Terraform::new(engine, project.root().join("live/prod")).init();
        assert_eq!(terraform.json(&["validate", "-json"])["diagnostics"], json!([]));
        terraform.apply();
        terraform.assert_settled();
        assert_eq!(
            terraform.outputs()["all"]["ada"],
            json!({ "text": "Hello ada!", "answer": 42 })
        );
        assert_eq!(project.read("live/prod/bob.bak"), "Hello bob!");
        assert_mentions(
            &project.read("live/prod/terraform.tfstate"),
            &["/hashicorp/local\\\"].second"],
        );

        let manifest = Manifest::read(&project.folder("default")).unwrap();
        assert!(
            manifest.stacks.is_empty()
                && manifest.dropped_stacks(&project.folder("default")).is_empty()
        );
    }
}

#[test]
fn it_leaves_the_version_of_a_provider_to_its_caller() {
    let stack = cdk_core::testing::stack();
    local::Provider::builder().add_to(stack.export_as_module());
    cdk_core::untyped::provider("random", "hashicorp/random", "~> 3.6").add_to(&stack);
    let required =
        cdk_core::testing::synth(&stack).json()["terraform"]["required_providers"].clone();
    assert!(required["local"]["version"].as_str().unwrap().starts_with(">= 2."), "{required}");
    assert_eq!(required["random"]["version"], "~> 3.6");
}

#[test]
fn it_can_hand_an_ephemeral_value_to_its_caller() {
    let root = r#"
        module "login" { source = "./cdktf.out/modules/login" }
        output "stored" { value = [ephemeralasnull(module.login.token)] }
    "#;
    for engine in testkit::ENGINES {
        let project = Project::default();
        project.write("main.tf", root);
        project.synth_app(|app| {
            let stack = app.stack("login");
            let token =
                Variable::<String>::builder().default("x").ephemeral(true).add_to(&stack, "token");
            Output::builder(token).ephemeral(true).add_to(stack.export_as_module(), "token");
        });
        let terraform = Terraform::new(engine, project.root()).init();
        terraform.apply();
        assert_eq!(terraform.outputs(), json!({ "stored": [null] }));
    }
}
