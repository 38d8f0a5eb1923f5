//! The values that providers and JSON Schemas allow, as constants and in documentation.

use std::collections::BTreeSet;

use cdk_gen::model::{Kind, Numbers, Provider};
use serde_json::json;
use testkit::Terraform;

use crate::sandbox::Sandbox;

/// The strings that the provider allows at `path`, which starts with the name of a resource.
fn strings(provider: &Provider, path: &str) -> Option<String> {
    let path = Vec::from_iter(path.split('.'));
    let allowed =
        provider.allowed(provider.element(Kind::Resource, path[0]).unwrap(), &path[1..])?;
    Some(Vec::from_iter(allowed.strings.iter().cloned()).join(" "))
}

#[test]
fn aws_names_its_lists_and_ranges() {
    let include = [
        "aws_directory_service_trust",
        "aws_dynamodb_table",
        "aws_instance",
        "aws_s3_bucket_lifecycle_configuration",
        "aws_sqs_queue",
        "aws_vpclattice_resource_gateway",
        "aws_wafv2_web_acl",
    ];
    let sandbox = Sandbox::new(json!([{ "name": "aws", "version": "6.46.0", "include": include }]));
    let aws = sandbox.model("aws");
    let repeated = "aws_wafv2_web_acl.rule.statement.or_statement.statement.not_statement.\
                    statement.label_match_statement.scope";
    // All but the first are asked for after `aws_dynamodb_global_secondary_index` has panicked.
    for (path, expected) in [
        // Its values have spaces and are listed without quotes, so they cannot be told apart.
        ("aws_directory_service_trust.trust_direction", None),
        ("aws_dynamodb_table.billing_mode", Some("PAY_PER_REQUEST PROVISIONED")),
        ("aws_dynamodb_table.attribute.type", Some("B N S")),
        ("aws_dynamodb_table.name", None),
        // From the newer SDK.
        ("aws_vpclattice_resource_gateway.ip_address_type", Some("DUALSTACK IPV4 IPV6")),
        ("aws_s3_bucket_lifecycle_configuration.rule.status", Some("Disabled Enabled")),
        // It is validated only without `capacity_reservation_target`.
        (
            "aws_instance.capacity_reservation_specification.capacity_reservation_preference",
            Some("capacity-reservations-only none open"),
        ),
        (repeated, Some("LABEL NAMESPACE")),
    ] {
        assert_eq!(strings(&aws, path).as_deref(), expected, "{path}");
    }
    let queue = aws.element(Kind::Resource, "aws_sqs_queue").unwrap();
    let delay = aws.allowed(queue, &["delay_seconds"]).unwrap();
    assert_eq!(delay.numbers, [Numbers::Between("0".into(), "900".into())]);

    let code = cdk_gen::provider_code(&aws);
    for expected in [
        "/// Allowed values: `PAY_PER_REQUEST`, `PROVISIONED`. The constants are in \
         `dynamodb_table::billing_mode`.",
        "/// Allowed values: 0 to 900.",
        "/// A nested block or object, described at \
         <https://registry.terraform.io/providers/hashicorp/aws/6.46.0/docs/resources/instance>.",
    ] {
        assert!(code.contains(expected), "no {expected:?}");
    }
}

#[test]
fn both_engines_give_the_same_constants_and_a_program_applies_with_them() {
    let sandbox = Sandbox::new(json!(["tls@4.3.0", "helm@3.1.2"]));
    let generated = BTreeSet::from(["tofu", "terraform"].map(|engine| {
        cdk_gen::Get { force: true, ..sandbox.watched_get(engine) }.run().unwrap();
        let code = ["tls", "helm"].map(|name| sandbox.read(&format!("bindings/{name}/src/lib.rs")));
        let is_about_values = |line: &&str| line.contains("pub const") || line.contains("Allowed");
        String::from_iter(code.concat().lines().filter(is_about_values))
    }));
    assert_eq!(generated.len(), 1);
    // Helm's is in a nested attribute, which only version 6 of the protocol has.
    assert_eq!(
        strings(&sandbox.model("helm"), "helm_release.set.type").unwrap(),
        "auto literal string"
    );

    // The values are cached with the schema.
    assert!(sandbox.engine_ran());
    let again = cdk_gen::Get { force: true, ..sandbox.watched_get("terraform") }.run().unwrap();
    assert!(again.changed.is_empty() && !sandbox.engine_ran());

    sandbox.ask_for(json!(["tls@4.3.0"]));
    sandbox.get().run().unwrap();
    sandbox.set_program(
        "constants",
        r#"use tls::private_key::{algorithm, ecdsa_curve};
           tls::Provider::builder().add_to(&stack);
           let key = tls::PrivateKey::builder().algorithm(algorithm::ECDSA);
           let key = key.ecdsa_curve(ecdsa_curve::P384);
           stack.output("curve", key.add_to(&stack, "key").ecdsa_curve());"#,
    );
    sandbox.cargo(&["run"]);
    let terraform = Terraform::new("terraform", sandbox.root.join("cdktf.out")).init();
    terraform.apply();
    assert_eq!(terraform.outputs(), json!({ "curve": "P384" }));
}

#[cfg(unix)]
#[test]
fn a_provider_that_cannot_be_asked_gives_bindings_that_say_why_a_constant_is_missing() {
    use std::fs;
    use std::os::unix::fs::PermissionsExt;

    let sandbox = Sandbox::new(json!(["tls"]));
    let real = crate::programs::provider_binary(&sandbox, "tls");
    let overrides = format!("\"hashicorp/tls\" = {}", json!(sandbox.outside("build")));
    let settings = format!("provider_installation {{\n dev_overrides {{\n {overrides}\n }}\n}}\n");
    sandbox.write("../build/terraformrc", &settings);
    let env = [("TF_CLI_CONFIG_FILE", sandbox.outside("build/terraformrc"))];
    let mut get = sandbox.get();
    get.schemas.engine = Some(cdk_engine::Engine::named("terraform").unwrap().envs(env));
    let generate = |first_line: &str| {
        let program = sandbox.outside("build/terraform-provider-tls");
        fs::write(&program, format!("#!/bin/sh\n{first_line}\nexec {real:?}\n")).unwrap();
        fs::set_permissions(program, PermissionsExt::from_mode(0o755)).unwrap();
        get.run().unwrap().crates.remove(0).warning
    };
    sandbox.set_program(
        "unasked",
        "let _ = (app.stack(\"a\"), stack, tls::private_key::algorithm::RSA);",
    );

    // Only the engine passes its environment on.
    let warning = generate("[ -n \"$TF_CLI_CONFIG_FILE\" ] || exit 3").unwrap().to_string();
    assert!(warning.contains("no constants") && warning.contains("exit status: 3"), "{warning}");
    let errors = testkit::fail(testkit::cargo(&sandbox.root).arg("build"));
    assert!(errors.contains("could not be asked. Run `cargo cdktf get --force`"), "{errors}");

    assert!(generate("").is_none());
    sandbox.cargo(&["build"]);
}

#[test]
fn an_enum_gives_constants_at_each_place_where_a_type_is_used() {
    let tags =
        |values: &[&str]| json!({ "properties": { "tags": { "items": { "enum": values } } } });
    let schema = json!({
        "properties": {
            "type": { "$ref": "#/$defs/policy", "description": "When to pull." },
            "narrowed": { "allOf": [{ "$ref": "#/$defs/policy" }, { "enum": ["Never", "Other"] }] },
            "byName": { "additionalProperties": { "enum": ["a\"b", "*"] } },
            "first": tags(&["one"]),
            "second": tags(&["two"]),
            "third": tags(&["two"]),
        },
        "$defs": { "policy": { "enum": ["IfNotPresent", "Never"] } },
    });
    let sandbox = Sandbox::new(json!([]));
    sandbox.write("cdktf.json", r#"{ "jsonSchemas": ["enums.json"] }"#);
    sandbox.write("enums.json", &schema.to_string());
    sandbox.get().run().unwrap();
    sandbox.set_program(
        "with-enums",
        r#"use enums::enums::*;
           let all = [type_::IF_NOT_PRESENT, narrowed::NEVER, by_name::A_B];
           assert_eq!(all, ["IfNotPresent", "Never", "a\"b"]);
           assert_eq!([first::tags::ONE, third::tags::TWO], ["one", "two"]);
           let fill = |one_type: FirstBuilder| one_type.tags([second::tags::TWO]);
           stack.output("value", ::enums::Enums::builder().second(fill).build());"#,
    );
    sandbox.cargo(&["run"]);

    sandbox.set_program("with-enums", "use enums::enums::{narrowed::OTHER, second::tags::ONE};");
    let errors = testkit::fail(testkit::cargo(&sandbox.root).arg("build"));
    assert!(errors.contains("no `OTHER` in") && errors.contains("no `ONE` in"), "{errors}");
}

#[test]
fn the_compiler_misses_a_required_block_and_explains_a_saved_schema() {
    let block =
        |mode: &str, min: u32| json!({ "nesting_mode": mode, "min_items": min, "block": {} });
    let outer =
        json!({ "nesting_mode": "list", "block": { "block_types": { "inner": block("set", 2) } } });
    let thing = json!({
        "attributes": { "size": { "type": "string", "optional": true } },
        "block_types": { "spec": block("single", 1), "outer": outer, "spare": block("list", 0) },
    });
    let provider = json!({
        "provider": { "block": { "block_types": { "features": block("list", 1) } } },
        "resource_schemas": { "acme_thing": { "block": thing } },
    });
    let sandbox = Sandbox::with_resources(json!({}));
    sandbox.write("schema.json", &crate::sandbox::saved_schema("acme/acme", provider).to_string());
    assert!(sandbox.get().run().unwrap().crates[0].warning.is_none());
    let errors_of = |body| {
        sandbox.set_program("required-blocks", body);
        testkit::fail(testkit::cargo(&sandbox.root).arg("build"))
    };
    let errors = errors_of(
        r#"acme::Provider::builder().add_to(&stack);
           acme::Thing::builder().outer(|outer| outer).add_to(&stack, "thing");"#,
    );
    for name in ["features", "spec", "inner"] {
        assert!(errors.contains(&format!("missing required argument `{name}`")), "{errors}");
    }
    assert!(!errors.contains("`spare`"), "{errors}");
    let errors = errors_of("let _ = acme::thing::size::LARGE;");
    assert!(errors.contains("A saved schema has no allowed values"), "{errors}");
}
