//! Whole real providers: they compile, and Terraform accepts what programs write with them.

use cdk_gen::model::{Form, Kind, Presence, Provider, Shape};
use serde_json::{Map, Value, json};
use testkit::Terraform;

use crate::exercise::{call_functions, configure, exercise};
use crate::sandbox::Sandbox;

const LARGE: [&str; 4] = ["aws@6.46.0", "google@7.33.0", "azurerm@4.74.0", "kubernetes@3.1.0"];
const SMALL: [&str; 7] = [
    "helm@3.1.2",
    "local@2.9.0",
    "random@3.9.0",
    "null@3.3.0",
    "tls@4.3.0",
    "time@0.14.0",
    "archive@2.8.0",
];

/// How many types of each kind are exercised in each provider, evenly spread.
const SAMPLE: usize = 20;

/// Types whose schemas are unusual, and so are always in the sample.
const UNUSUAL: [&str; 6] = [
    "aws_security_group",
    "aws_db_instance",
    "google_compute_instance",
    "azurerm_virtual_network",
    "kubernetes_deployment_v1",
    "kubernetes_manifest",
];

const ACL: &str = r#"
    let waf = app.stack("waf");
    aws::Provider::builder().add_to(&waf);
    aws::Wafv2WebAcl::builder()
        .scope("REGIONAL")
        .default_action(|action| action.allow(|allow| allow))
        .visibility_config(quiet)
        .rule(|rule| {
            rule.name("abroad").priority(1).action(|action| action.block(|block| block)).visibility_config(quiet).statement(|s| {
                s.or_statement(|or| {
                    or.statement(|s| s.not_statement(|not| not.statement(|s| s.geo_match_statement(|geo| geo.country_codes(["NL"])))))
                        .statement(|s| s.geo_match_statement(|geo| geo.country_codes(["AQ"])))
                })
            })
        })
        .add_to(&waf, "acl");

    use aws::wafv2_web_acl::{VisibilityConfig, VisibilityConfigBuilder};
    fn quiet(config: VisibilityConfigBuilder) -> impl Block<VisibilityConfig> {
        config.cloudwatch_metrics_enabled(false).metric_name("acl").sampled_requests_enabled(false)
    }
"#;

fn name_of(provider: &str) -> &str {
    provider.split('@').next().unwrap()
}

#[test]
fn every_provider_compiles_and_a_broad_sample_validates() {
    let providers = [&LARGE[..], &SMALL[..]].concat();
    let sandbox = Sandbox::lasting("every-provider", json!(providers));
    cdk_gen::Get { force: true, output: "whole-bindings".into(), ..sandbox.get() }.run().unwrap();

    let mut program = ACL.to_owned();
    for name in providers.into_iter().map(name_of) {
        let provider = sandbox.model(name);
        program += &(configure(&provider) + &call_functions(&provider));
        for elements in provider.elements.chunk_by(|a, b| a.kind == b.kind) {
            let step = elements.len().div_ceil(if elements[0].kind == Kind::Resource {
                SAMPLE
            } else {
                SAMPLE / 5
            });
            for (index, element) in elements.iter().enumerate() {
                if index % step == 0 || UNUSUAL.contains(&element.type_name.as_str()) {
                    program += &exercise(
                        &provider,
                        element,
                        &format!("{name}_{:?}_{index}", element.kind).to_lowercase(),
                    );
                }
            }
        }
    }
    sandbox.set_program("every-provider", &program);
    sandbox.cargo(&["run"]);

    // One folder for every run, as `init` reads a gigabyte of providers.
    let read = |path| serde_json::from_str::<Value>(&sandbox.read(path)).unwrap();
    let (mut config, waf) =
        (read("cdktf.out/cdk.tf.json"), read("cdktf.out/stacks/waf/cdk.tf.json"));
    let terraform = Terraform::new("terraform", sandbox.root.join("cdktf.out")).init();
    let errors = |config: &Value| {
        write_in_pieces(&sandbox, config.clone());
        let report: Value = serde_json::from_slice(
            &testkit::run(&mut terraform.command(&["validate", "-json"])).stdout,
        )
        .unwrap();
        Vec::from_iter(
            report["diagnostics"]
                .as_array()
                .unwrap()
                .iter()
                .filter(|found| found["severity"] == "error")
                .cloned(),
        )
    };

    // One fault of each kind is planted, to show that the checks would notice.
    config["resource"]["null_resource"]["planted"] = json!({ "no_such_argument": 1 });
    config["resource"]["aws_wafv2_web_acl"]["acl"] =
        waf["resource"]["aws_wafv2_web_acl"]["acl"].clone();
    let mut found = errors(&config);
    found.retain(|error| {
        !is_a_providers_value_check(error) || error["address"] == "aws_wafv2_web_acl.acl"
    });
    assert!(
        found.len() == 1 && found[0].to_string().contains("no_such_argument"),
        "{:#}",
        json!(found)
    );

    // Terraform skips what refers to a resource that a provider has refused, so the reads get their
    // own run.
    config["resource"]["null_resource"]["planted"] = json!({});
    config["locals"]["planted"] = json!("${null_resource.planted.no_such_attribute}");
    make_arguments_unknown(&sandbox, &mut config);
    let mut found = errors(&config);
    found.retain(|error| {
        !error["address"].as_str().is_some_and(|address| address.starts_with("action."))
    });
    assert!(
        found.len() == 1 && found[0].to_string().contains("no_such_attribute"),
        "{:#}",
        json!(found)
    );

    sandbox.lint(&SMALL.map(name_of));
}

/// Terraform scans a whole file for each diagnostic's snippet, which in one file would take
/// minutes.
fn write_in_pieces(sandbox: &Sandbox, mut config: Value) {
    for section in ["resource", "data", "ephemeral", "action", "locals"] {
        let entries = config.as_object_mut().unwrap().remove(section).unwrap();
        for (name, entry) in entries.as_object().unwrap() {
            sandbox.write(
                &format!("cdktf.out/{section}-{name}.tf.json"),
                &format!("{:#}", json!({ section: { name: entry } })),
            );
        }
    }
    sandbox.write("cdktf.out/cdk.tf.json", &config.to_string());
}

/// Terraform decodes a block before its provider sees it, and gives only the provider's answers an
/// address.
fn is_a_providers_value_check(error: &Value) -> bool {
    let [address, summary, detail, code] =
        [&error["address"], &error["summary"], &error["detail"], &error["snippet"]["code"]]
            .map(|text| text.as_str().unwrap_or_default());
    let about_the_schema =
        ["Invalid or unknown key", "Value for unconfigurable attribute", "Read-Only Attribute"];
    // No schema tells whether a data source's `id` is an argument, or which fields of a plain
    // object are computed.
    let is_untold = (address.starts_with("data.") && code.contains("\"id\":"))
        || detail.contains("\"subnet.0.id\"");
    !address.is_empty()
        && (is_untold || !about_the_schema.iter().any(|text| summary.contains(text)))
}

/// Gives every argument but `id`, and every block, a value that is unknown during validation, which
/// no provider refuses.
fn make_arguments_unknown(sandbox: &Sandbox, config: &mut Value) {
    fn unknown(provider: &Provider, shape: &Shape, body: &Value) -> Value {
        let mut result = json!({});
        for field in shape.fields.iter().filter(|field| body.get(&field.name).is_some()) {
            if field.name == "id" && field.presence == Presence::Optional {
                continue;
            }
            if let Form::Block { .. } = field.form {
                let given = &body[&field.name];
                let content = unknown(
                    provider,
                    &provider[field.ty.objects()[0].shape],
                    given.get(0).unwrap_or(given),
                );
                result["dynamic"][&field.name] =
                    json!({ "for_each": "${var.unknown}", "content": content });
            } else {
                result[&field.name] = json!("${var.unknown}");
            }
        }
        result
    }

    config["variable"] = json!({ "unknown": {} });
    for name in LARGE.into_iter().chain(SMALL).map(name_of) {
        let provider = sandbox.model(name);
        for (section, kind) in [
            ("resource", Kind::Resource),
            ("data", Kind::DataSource),
            ("ephemeral", Kind::Ephemeral),
        ] {
            for (type_name, bodies) in config[section].as_object_mut().unwrap() {
                let Some(element) = provider.element(kind, type_name) else { continue };
                bodies
                    .as_object_mut()
                    .into_iter()
                    .flat_map(Map::values_mut)
                    .for_each(|body| *body = unknown(&provider, &element.shape, body));
            }
        }
    }
}
