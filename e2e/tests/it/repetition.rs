//! `for_each`, `count` and dynamic blocks.

use std::collections::BTreeMap;

use cdk_core::prelude::*;
use cdk_core::untyped;
use e2e::{Project, assert_mentions};
use serde_json::json;

use crate::cases::{judge, judge_in, results};

#[derive(Value)]
struct Page {
    name: &'static str,
    lines: Vec<&'static str>,
}

#[test]
fn resources_data_sources_and_modules_repeat() {
    let module = "variable \"word\" {}\noutput \"loud\" { value = upper(var.word) }";
    judge_in(
        |project| project.write("loud/main.tf", module),
        |cases| {
            let stack = &cases.stack.clone();
            local::Provider::builder().add_to(stack);
            let pages =
                [Page { name: "a", lines: vec!["1", "2"] }, Page { name: "b", lines: vec![] }];
            let pages = cases.variable("pages", pages);
            let files = local::File::builder()
                .for_each(pages.key_by(|page| page.name()), |file, each| {
                    file.filename(template!("{}.txt", each.key))
                        .content(each.value.lines().join("+"))
                })
                .add_to(stack, "file");
            let read = local::data::File::builder()
                .for_each(&files, |data, each| data.filename(each.value.filename()))
                .add_to(stack, "read");
            let counted = TerraformData::builder()
                .count(pages.len(), |data, index| {
                    data.input(pages.at(&index).lines().map(|line| (line, &index)))
                })
                .add_to(stack, "1st");
            let first = local::data::File::builder()
                .count(1, |data, index| data.filename(files.values().at(index).filename()))
                .add_to(stack, "first");
            let none = TerraformData::builder().count(0, |data, _| data).add_to(stack, "none");
            let by_word = untyped::module("./loud")
                .for_each(list!["x", "y"].to_set(), |module, each| {
                    module.set_argument("word", each.value)
                })
                .add_to(stack, "by_word");
            let by_number = untyped::module("./loud")
                .count(2, |module, index| module.set_argument("word", template!("n{index}")))
                .add_to(stack, "by_number");
            files.edit(|file| file.file_permission("0600"));
            results! { cases,
                read.map_values(|file| file.content()) => { "a": "1+2", "b": "" },
                files.at("a").file_permission() => "0600",
                counted.splat(|data| data.output()) => [[["1", 0], ["2", 0]], []],
                first.one().content() => "1+2",
                none.splat(|data| data.id()).one() => null,
                by_word.map_values(|module| module.attr("loud")) => { "x": "X", "y": "Y" },
                by_number.at(1).attr("loud") => "N1",
            }
        },
    );
}

#[test]
fn a_dynamic_block_is_typed_and_may_be_absent() {
    judge(|cases| {
        let stack = &cases.stack.clone();
        tls::Provider::builder().add_to(stack);
        let key = tls::PrivateKey::builder().algorithm("ED25519").add_to(stack, "key");
        let owners =
            cases.variable("owners", BTreeMap::from([("web", vec!["Ops"]), ("db", vec![])]));
        let requests = tls::CertRequest::builder()
            .for_each(owners, |request, host| {
                request.private_key_pem(key.private_key_pem()).subject(|subject| {
                    subject.for_each(host.value, |subject, owner| {
                        subject.common_name(host.key).organization(owner.value)
                    })
                })
            })
            .add_to(stack, "request");
        let subjects = |request: tls::CertRequest| {
            request.subject().map(|of| (of.common_name(), of.organization()))
        };
        results! { cases, requests.map_values(subjects) => { "db": [], "web": [["web", "Ops"]] } }
    });
}

#[test]
fn a_literal_for_each_is_computed_once() {
    let project = Project::default();
    project.synth(|stack| {
        let items = Expr::from_entries((0..1000).map(|number| (format!("k{number}"), number)));
        TerraformData::builder()
            .for_each(items, |data, each| data.input(each.value))
            .add_to(stack, "many");
    });
    let config = project.config("default");
    assert_eq!(
        config["resource"]["terraform_data"]["many"]["for_each"],
        "${local.for_each-terraform_data-many}"
    );
    assert_eq!(config["locals"]["for_each-terraform_data-many"]["k999"], json!(999));
    assert_mentions(&project.terraform().run(&["plan", "-no-color"]), &["1000 to add"]);
}

#[test]
fn only_if_follows_a_condition_on_resources_and_on_blocks() {
    for engine in testkit::ENGINES {
        let outputs = e2e::applied_outputs(engine, |stack| {
            tls::Provider::builder().add_to(stack);
            let key = tls::PrivateKey::builder().algorithm("ED25519").add_to(stack, "key");
            for (name, holds) in [("on", true), ("off", false)] {
                let wanted = Variable::<bool>::builder().default(holds).add_to(stack, name);
                let data = TerraformData::builder().only_if(&wanted, |data| data.input(name));
                let request = tls::CertRequest::builder()
                    .private_key_pem(key.private_key_pem())
                    .subject(|subject| {
                        subject.only_if(&wanted, |subject| subject.common_name(name))
                    })
                    .with_each(["a", "b"], |request, host| request.dns_names([host]))
                    .add_to(stack, name);
                let names = request.subject().map(|subject| subject.common_name());
                let object = stack.local(name, object!({ "here": null }));
                let found = ["here", "gone"].map(|key| object.attr(key).or_if_missing(1));
                stack.output(
                    name,
                    (data.add_to(stack, name).len(), names, request.dns_names(), found),
                );
            }
        });
        let expected = serde_json::json!({ "on": [1, ["on"], ["b"], [null, 1]], "off": [0, [], ["b"], [null, 1]] });
        assert_eq!(outputs, expected);
    }
}

#[test]
fn a_block_that_is_there_only_once_is_read_with_or_without_an_index() {
    let stack = cdk_core::testing::stack();
    aws::Provider::builder().add_to(&stack);
    let disk = aws::Instance::builder().add_to(&stack, "web").root_block_device();
    stack.output("sizes", [disk.volume_size(), disk.at(0).volume_size(), disk.len()]);
    let (size, list) = (
        "${aws_instance.web.root_block_device[0].volume_size}",
        "${length(aws_instance.web.root_block_device)}",
    );
    let synthesized = cdk_core::testing::synth(&stack);
    assert_eq!(
        synthesized.json()["output"]["sizes"]["value"],
        serde_json::json!([size, size, list])
    );
}
