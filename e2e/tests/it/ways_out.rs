//! Untyped elements, arguments and blocks, and overrides.

use cdk_core::prelude::*;
use cdk_core::untyped;
use e2e::Project;
use serde_json::json;

use crate::cases::{judge, results};

#[test]
fn a_provider_works_without_bindings() {
    judge(|cases| {
        let stack = &cases.stack.clone();
        untyped::provider("tls", "hashicorp/tls", "~> 4.0").add_to(stack);
        untyped::provider("time", "hashicorp/time", "").add_to(stack);
        let key = untyped::resource("tls_private_key")
            .set_argument("algorithm", "ED25519")
            .add_to(stack, "key");
        let pem = key.attr("private_key_pem");
        let request = untyped::resource("tls_cert_request")
            .set_argument("private_key_pem", &pem)
            .set_block("subject", |subject| subject.set_argument("common_name", "${name}"))
            .add_to(stack, "request");
        let public = untyped::data_source("tls_public_key")
            .set_argument("private_key_pem", pem)
            .add_to(stack, "public");
        untyped::ephemeral("tls_private_key")
            .set_argument("algorithm", "ED25519")
            .add_to(stack, "fleeting");
        results! { cases,
            request.attr("subject").at(0).attr("common_name") => "${name}",
            public.attr("algorithm") => "ED25519",
            fns::call("provider::time::duration_parse", ["1m"]).attr("seconds") => 60,
        }
    });
}

#[test]
fn a_providers_function_needs_no_configuration() {
    judge(|cases| {
        results! { cases,
            time::functions::rfc3339_parse("2024-02-29T00:00:00Z").year_day() => 60,
            local::functions::direxists(path::project("cdktf.out")) => true,
        }
    });
}

#[test]
fn overrides_reach_into_arguments_blocks_and_the_stack() {
    judge(|cases| {
        let stack = &cases.stack.clone();
        tls::Provider::builder().add_to(stack);
        let key = tls::PrivateKey::builder().algorithm("ED25519").add_to(stack, "key");
        let request = || tls::CertRequest::builder().private_key_pem(key.private_key_pem());
        let changed = request()
            .subject(|subject| subject.common_name("old").country("NL"))
            .add_override("subject.0.common_name", workspace())
            .remove_override("subject.country")
            .add_override("lifecycle.create_before_destroy", true)
            .add_override("lifecycle.ignore_changes", ["dns_names"])
            .add_override("depends_on", ["tls_private_key.key"])
            .add_to(stack, "changed");
        let added = request().add_override("subject.common_name", "${new}").add_to(stack, "added");
        let data = TerraformData::builder()
            .input(object!({ "list": [1, 2], "gone": 1 }))
            .add_override("input.a\\.b.c", 1)
            .remove_override("input.list.0")
            .remove_override("input.gone")
            .add_to(stack, "data");
        stack.add_override("resource.terraform_data.data.input.late", true);
        stack.add_override("terraform.required_providers.tls.version", ">= 4.0");
        let subject = changed.subject().at(0);
        results! { cases,
            (subject.common_name(), subject.country()) => ["default", null],
            added.subject().at(0).common_name() => "${new}",
            data.output() => { "list": [2], "a.b": { "c": 1 }, "late": true },
        }
    });
}

#[test]
fn absent_null_and_removed_differ_and_nothing_empty_is_written() {
    let project = Project::default();
    project.synth(|stack| {
        tls::Provider::builder().add_to(stack);
        let request = || tls::CertRequest::builder().private_key_pem("key");
        request()
            .dns_names(None::<Vec<String>>)
            .subject(|subject| false.then_some(subject))
            .add_to(stack, "absent");
        request().dns_names(Null).subject(|subject| subject.none()).add_to(stack, "null");
        request().dns_names(["a"]).remove_override("dns_names").add_to(stack, "removed");
        request().dns_names(["a"]).add_override("dns_names", Null).add_to(stack, "nulled");
        request()
            .subject(|subject| subject)
            .add_override("subject", Null)
            .add_to(stack, "no_block");
    });
    let config = project.config("default");
    let requests = &config["resource"]["tls_cert_request"];
    let keys =
        |id: &str| Vec::from_iter(requests[id].as_object().unwrap().keys().map(String::as_str));
    for id in ["absent", "removed"] {
        assert_eq!(keys(id), ["//", "private_key_pem"]);
    }
    for id in ["null", "nulled"] {
        assert_eq!(keys(id), ["//", "dns_names", "private_key_pem"]);
        assert_eq!(requests[id]["dns_names"], json!(null));
    }
    assert_eq!(
        Vec::from_iter(config.as_object().unwrap().keys()),
        ["//", "provider", "resource", "terraform"]
    );
    for engine in testkit::ENGINES {
        let plan = project.engine(engine, "default").plan();
        for change in plan["resource_changes"].as_array().unwrap() {
            assert_eq!(change["change"]["after"]["subject"], json!([]), "{}", change["address"]);
        }
    }
}

#[test]
fn a_block_of_an_unknown_kind_is_written() {
    let project = Project::default();
    project.synth(|stack| {
        stack.block("future", &["a"], |block| block.set_argument("text", "${x}"));
    });
    assert_eq!(project.config("default")["future"], json!({ "a": { "text": "$${x}" } }));
}
