//! Module calls: the example, the way from it to a Rust loop, and calls without bindings.

use cdk_core::prelude::*;
use cdk_core::untyped;
use e2e::{Project, assert_mentions, faults};
use serde_json::json;

const SERVICES: [(&str, u16); 2] = [("front", 8080), ("admin", 9090)];

fn with_service_module() -> Project {
    let project = Project::default();
    project.write(
        "modules/service/main.tf",
        include_str!("../../../examples/services-module/modules/service/main.tf"),
    );
    project
}

#[test]
fn going_from_the_module_to_a_rust_loop_only_moves() {
    for engine in testkit::ENGINES {
        let project = with_service_module();
        let terraform = project
            .synth(|stack| services_module::define(stack, &SERVICES))
            .engine(engine, "default");
        terraform.apply();
        terraform.assert_settled();
        assert_eq!(
            terraform.run(&["state", "list"]),
            "module.service[\"admin\"].local_file.config\n\
             module.service[\"front\"].local_file.config\n"
        );
        assert_eq!(project.read("cdktf.out/front.conf"), "name=front\nport=8080\n");
        assert_eq!(
            terraform.outputs(),
            json!({ "config_files": { "admin": "admin.conf", "front": "front.conf" } })
        );

        project.synth(|stack| {
            local::Provider::builder().add_to(stack);
            let group = stack.scope("service");
            for (name, port) in SERVICES {
                let former = format!(r#"module.service["{name}"].local_file.config"#);
                services::service(&group, name, port).edit(|file| file.moved_from(former));
            }
        });
        assert_eq!(
            terraform.changes(),
            [
                "move local_file.service_admin_config_3DA6956E",
                "move local_file.service_front_config_0C03F457"
            ]
        );
        terraform.apply();
        // Once it is applied, the move can go, and what is left is the quick start.
        project.synth(|stack| services::define(stack, &SERVICES));
        assert_eq!(terraform.changes(), [""; 0]);
    }
}

#[test]
fn a_call_without_bindings_applies_and_can_be_renamed() {
    let project = with_service_module();
    let call = || {
        untyped::module("./modules/service").set_argument("name", "${a}").set_argument("port", 1)
    };
    project.synth_app(|app| {
        let stack = app.stack("web");
        stack.output("file", call().add_to(&stack.scope("old"), "call").attr("config_file"));
    });
    let terraform = project.engine("terraform", "web");
    terraform.apply();
    assert_eq!(terraform.outputs(), json!({ "file": "${a}.conf" }));

    project.synth_app(|app| drop(call().moved_from("/old/call").add_to(&app.stack("web"), "new")));
    assert_eq!(terraform.init().changes(), ["move module.new.local_file.config"]);
}

#[test]
fn a_module_gets_the_providers_of_its_scope_and_still_inherits_the_others() {
    let module = r#"
        terraform {
          required_providers {
            random = { source = "hashicorp/random" }
          }
        }
        resource "random_id" "a" { byte_length = 1 }
        resource "null_resource" "b" {}
    "#;
    for engine in testkit::ENGINES {
        let project = Project::default();
        project.write("both/main.tf", module);
        project.synth(|stack| {
            null::Provider::builder().add_to(stack);
            random::Provider::builder().add_to(stack);
            let west = stack.scope("west");
            west.use_provider(&random::Provider::builder().alias("west").add_to(stack));
            untyped::module("./both").add_to(&west, "call");
        });
        let plan = project.engine(engine, "default").plan();
        let calls = plan["configuration"]["root_module"]["module_calls"].as_object().unwrap();
        let resources =
            calls.values().flat_map(|call| call["module"]["resources"].as_array().unwrap());
        assert_eq!(
            Vec::from_iter(resources.map(|one| &one["provider_config_key"])),
            ["null", "random.west"]
        );
    }
}

#[test]
fn faulty_calls_are_reported() {
    let report = faults(|stack| drop(untyped::module("./a/${b}").add_to(stack, "call")));
    assert_mentions(&report, &["${", "modules.rs"]);
}
