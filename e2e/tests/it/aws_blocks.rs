//! The forms of blocks that only a cloud provider has, applied to an imitation of AWS.

use std::collections::BTreeMap;

use cdk_core::prelude::*;
use cdk_core::untyped;
use e2e::Project;
use serde_json::json;
use testkit::Moto;

#[derive(Value)]
struct Grant {
    action: &'static str,
    tags: BTreeMap<&'static str, &'static str>,
}

/// Dynamic blocks two deep, between static ones, in an element with `for_each`.
fn policies(stack: &Stack) -> Expr<Map<Dynamic>> {
    let grant = Grant { action: "s3:GetObject", tags: BTreeMap::from([("team", "web")]) };
    let grants = Variable::<Map<Vec<Grant>>>::builder()
        .default(map! { "logs" => [grant] })
        .add_to(stack, "grants");
    let documents =
        untyped::data_source("aws_iam_policy_document").for_each(grants, |document, bucket| {
            let fixed = |sid: &'static str| {
                move |statement: untyped::UntypedBlock| statement.set_argument("sid", sid)
            };
            document
                .set_block("statement", fixed("First"))
                .set_block("statement", |statement| {
                    statement.for_each(&bucket.value, |statement, grant| {
                        statement.set_argument("actions", [grant.value.action()]).set_block(
                            "condition",
                            |condition| {
                                condition.for_each(grant.value.tags(), |condition, tag| {
                                    condition
                                        .set_argument("test", "StringEquals")
                                        .set_argument("variable", tag.key)
                                        .set_argument(
                                            "values",
                                            [template!(
                                                "{}/{}/{}", bucket.key, grant.key, tag.value
                                            )],
                                        )
                                })
                            },
                        )
                    })
                })
                .set_block("statement", fixed("Last"))
        });
    documents.add_to(stack, "policy").map_values(|policy| {
        fns::jsondecode(policy.attr("json").cast::<String>()).attr("Statement")
    })
}

fn program(stack: &Stack, has_rules: bool) {
    aws::Provider::builder().add_to(stack);
    stack.output("policies", policies(stack));

    let ports = Variable::<Vec<u16>>::builder().default([80, 443]).add_to(stack, "ports");
    let group = aws::SecurityGroup::builder().name("web");
    let group = match has_rules {
        true => group
            .ingress(|rule| rule.from_port(22).to_port(22).protocol("tcp").self_(true))
            .ingress(|rule| {
                rule.for_each(ports, |rule, port| {
                    rule.from_port(&port.value)
                        .to_port(&port.value)
                        .protocol("tcp")
                        .cidr_blocks(["10.0.0.0/8"])
                })
            })
            .add_to(stack, "group"),
        false => group.ingress(|rule| rule.none()).add_to(stack, "group"),
    };
    stack.output("ports", group.ingress().map(|rule| rule.to_port()).to_set());
    let copy =
        aws::SecurityGroup::builder().name("copy").egress(|rule| rule.whole(group.ingress()));
    stack.output("copied", copy.add_to(stack, "copy").egress().len());

    let secret = Variable::<String>::builder().ephemeral(true).add_to(stack, "secret");
    aws::SsmParameter::builder()
        .name("secret")
        .type_("String")
        .value_wo(secret)
        .value_wo_version(1)
        .add_to(stack, "secret");
}

#[test]
fn attribute_blocks_nested_dynamic_blocks_and_write_only_arguments_apply() {
    for engine in testkit::ENGINES {
        let (project, moto) = (Project::default(), Moto::start());
        project.synth(|stack| program(stack, true));
        let terraform = project
            .engine(engine, "default")
            .envs(moto.env())
            .envs([("TF_VAR_secret", "fleeting")]);
        terraform.apply();
        let outputs = terraform.outputs();
        assert_eq!((&outputs["ports"], &outputs["copied"]), (&json!([22, 80, 443]), &json!(3)));
        let statements = json!([
            { "Sid": "First", "Effect": "Allow" },
            { "Effect": "Allow", "Action": "s3:GetObject",
                "Condition": { "StringEquals": { "team": "logs/0/web" } } },
            { "Sid": "Last", "Effect": "Allow" },
        ]);
        assert_eq!(outputs["policies"], json!({ "logs": statements }));
        assert!(!project.read("terraform.default.tfstate").contains("fleeting"));

        project.synth(|stack| {
            program(stack, false);
            let stored = aws::data::SsmParameter::builder().name("secret").add_to(stack, "stored");
            stack.output("stored", stored.value());
            if engine == "terraform" {
                let imported = aws::SsmParameter::builder()
                    .name("secret")
                    .type_("String")
                    .value(stored.value());
                Import::to(&imported.add_to(stack, "imported"))
                    .identity(map! { "name" => "secret" })
                    .add_to(stack);
            }
        });
        let printed = terraform.apply();
        assert_eq!(printed.contains("1 imported"), engine == "terraform", "{printed}");
        let outputs = terraform.outputs();
        assert_eq!((&outputs["ports"], &outputs["stored"]), (&json!([]), &json!("fleeting")));
    }
}

#[test]
fn the_last_rule_goes_with_the_last_item_unless_the_loop_keeps_it() {
    let (project, moto) = (Project::default(), Moto::start());
    project.synth(|stack| {
        aws::Provider::builder().add_to(stack);
        let ports = stack.variable::<Vec<u16>>("ports");
        let rules = |rule: aws::security_group::IngressBuilder| {
            rule.protocol("tcp")
                .cidr_blocks(["0.0.0.0/0"])
                .for_each(&ports, |rule, port| rule.from_port(&port.value).to_port(&port.value))
        };
        let group = |name: &str| aws::SecurityGroup::builder().name(name);
        let keeping = |rule| rules(rule).keep_when_empty();
        for (name, group) in [
            ("plain", group("plain").ingress(rules)),
            ("kept", group("kept").ingress(keeping)),
            ("mixed", group("mixed").ingress(keeping).ingress(rules)),
        ] {
            stack.output(name, group.add_to(stack, name).ingress().map(|rule| rule.to_port()));
        }
    });
    let with_ports = |ports| project.terraform().envs(moto.env()).envs([("TF_VAR_ports", ports)]);
    with_ports("[22]").apply();
    let terraform = with_ports("[]");
    terraform.apply();
    terraform.assert_settled();
    assert_eq!(terraform.outputs(), json!({ "plain": [], "kept": [22], "mixed": [] }));
}
