//! Aspects, policies, validations, annotations and context.

use std::cell::Cell;
use std::rc::Rc;

use aws::{S3Bucket, SecurityGroup, SqsQueue};
use cdk_core::prelude::*;
use cdk_core::{testing, untyped};
use e2e::{Project, applied_outputs, assert_mentions, faults};
use serde_json::json;

fn aws_stack() -> Stack {
    let stack = testing::stack();
    aws::Provider::builder().add_to(&stack);
    stack
}

#[test]
fn whatever_can_be_tagged_is_and_the_nearest_tag_wins() {
    let stack = aws_stack();
    stack.tag_all(map! { "team" => "all", "env" => "prod", "tier" => "none" });
    let inner = stack.scope("inner");
    SqsQueue::builder().tags(map! { "tier" => "own" }).add_to(&inner, "queue");
    inner.tag_all(map! { "team" => "inner", "tier" => "inner" });
    SqsQueue::builder().add_to(&stack, "plain");
    aws::Route::builder().route_table_id("table").add_to(&stack, "route");
    aws::data::Ami::builder().add_to(&stack, "image");

    let config = testing::synth(&stack);
    assert_eq!(
        config.at("inner/queue").json()["tags"],
        json!({ "team": "inner", "env": "prod", "tier": "own" })
    );
    assert_eq!(
        config.at("plain").json()["tags"],
        json!({ "team": "all", "env": "prod", "tier": "none" })
    );
    // A data source's tags are a filter.
    for untagged in ["route", "image"] {
        config.at(untagged).assert_matches(object!({ "tags": null }));
    }
}

#[test]
fn terraform_merges_defaults_with_maps_that_only_it_knows() {
    let outputs = applied_outputs("terraform", |stack| {
        random::Provider::builder().add_to(stack);
        let team = stack.local("team", "blue");
        stack.aspect(move |node: &mut Node| {
            node.merge_defaults("keepers", map! { "team" => &team, "env" => "prod" });
        });
        let own = stack.local("own", map! { "env" => "test" });
        stack.output(
            "computed",
            random::Pet::builder().keepers(&own).add_to(stack, "computed").keepers(),
        );
        let absent = stack.local("no", false).then_or_null(&own);
        stack.output(
            "absent",
            random::Pet::builder().keepers(absent).add_to(stack, "absent").keepers(),
        );
    });
    let tags = |env| json!({ "team": "blue", "env": env });
    assert_eq!(outputs, json!({ "computed": tags("test"), "absent": tags("prod") }));
}

#[test]
fn an_aspect_gives_each_instance_a_companion_and_sees_what_it_adds() {
    let outputs = applied_outputs("terraform", |stack| {
        random::Provider::builder().add_to(stack);
        stack.aspect(|pet: &mut Node<random::Pet>| {
            pet.edit(|pet| pet.length(1));
            let scope = pet.scope().scope(pet.id());
            let notes = TerraformData::builder()
                .for_each(pet.instances(), |note, each| note.input(each.value.length()));
            scope.output(
                pet.id(),
                notes
                    .add_to(&scope, "note")
                    .map_values(|note| (note.output(), note.triggers_replace())),
            );
            assert_eq!(pet.handle().is_some(), pet.id() == "one");
        });
        stack
            .aspect(|note: &mut Node<TerraformData>| note.set_argument("triggers_replace", "seen"));
        random::Pet::builder().add_to(stack, "one");
        random::Pet::builder().count(1, |pet, _| pet).add_to(stack, "counted");
        random::Pet::builder().for_each(map! { "a" => 1 }, |pet, _| pet).add_to(stack, "keyed");
    });
    let note = json!([1, "seen"]);
    assert_eq!(
        outputs,
        json!({ "one": { "this": note }, "counted": { "0": note }, "keyed": { "a": note } })
    );
}

fn no_public_bucket(bucket: &Node<S3Bucket>) {
    match bucket.argument("acl") {
        Argument::Text(acl) if acl.starts_with("public") => {
            bucket.error("a bucket must not be public")
        }
        Argument::Computed => bucket.error("`acl` must be a literal"),
        _ => {}
    }
}

#[test]
fn a_policy_refuses_a_public_bucket_however_it_became_one() {
    let stack = aws_stack();
    stack.policy(no_public_bucket);
    let bucket = |acl: Expr<String>| S3Bucket::builder().set_argument("acl", acl);
    let (public, private) = (|| Expr::new("public-read"), || Expr::new("private"));
    bucket(private()).add_to(&stack, "private");
    bucket(public()).remove_override("acl").add_to(&stack, "mended");
    bucket(public()).add_to(&stack, "literal");
    let line = line!() - 1;
    bucket(stack.local("acl", public())).add_to(&stack, "local");
    bucket(stack.variable::<String>("acl")).add_to(&stack, "variable");
    bucket(private()).add_override("acl", public()).add_to(&stack, "override");
    bucket(private()).add_to(&stack, "stack");
    stack.add_override("resource.aws_s3_bucket.stack.acl", public());
    untyped::resource("aws_s3_bucket").set_argument("acl", public()).add_to(&stack, "untyped");
    bucket(private()).add_to(&stack.scope("late"), "aspect");
    stack.scope("late").aspect(move |node: &mut Node| node.set_argument("acl", public()));

    let error = testing::try_synth(&stack).unwrap_err();
    let refused: Vec<_> =
        error.faults().iter().map(|fault| &fault.construct_path["default/".len()..]).collect();
    assert_eq!(
        refused,
        ["literal", "local", "variable", "override", "stack", "untyped", "late/aspect"]
    );
    assert_eq!(error.faults()[0].location.line(), line);
}

#[test]
fn a_policy_reads_nested_blocks() {
    let stack = aws_stack();
    stack.policy(|group: &Node<SecurityGroup>| {
        for rule in group.argument("ingress").items() {
            group.warn(format!(
                "{} {:?} {:?}",
                group.id(),
                rule["from_port"],
                rule["cidr_blocks"].items()
            ));
        }
    });
    let ports = stack.variable::<Vec<u16>>("ports");
    SecurityGroup::builder()
        .ingress(|rule| rule.from_port(22).cidr_blocks(["0.0.0.0/0"]))
        .ingress(|rule| rule.for_each(&ports, |rule, port| rule.from_port(port.value)))
        .add_to(&stack, "a");
    SecurityGroup::builder()
        .ingress(|rules| rules.whole(Expr::raw("var.rules")))
        .add_to(&stack, "b");
    SecurityGroup::builder().add_to(&stack, "c");
    let expected =
        ["a Computed []", "a Number(22.0) [Text(\"0.0.0.0/0\")]", "b Computed [Computed]"];
    assert_eq!(testing::synth(&stack).warnings(), expected);
}

#[test]
fn a_second_synthesis_applies_no_aspect_again_but_judges_anew() {
    let app = testing::app();
    let (stack, visits) = (app.stack("web"), Rc::new(Cell::new(0)));
    let counter = visits.clone();
    app.aspect(move |node: &mut Node<TerraformData>| {
        counter.set(counter.get() + 1);
        node.edit(|data| data.provisioner(|_| LocalExec::command("true")));
    });
    app.policy(|node: &Node| {
        if node.argument("input") == "bad" {
            node.warn("bad input");
        }
    });
    let first = TerraformData::builder().input("bad").add_to(&stack, "first");
    let once = testing::synth(&stack);
    assert_eq!(once.warnings(), ["bad input"]);
    assert_eq!(testing::synth(&stack).warnings(), ["bad input"]);
    assert_eq!(testing::synth(&stack).json(), once.json());

    first.edit(|data| data.input("good"));
    TerraformData::builder().add_to(&stack, "second");
    assert_eq!(testing::synth(&stack).warnings(), [""; 0]);
    assert_eq!(visits.get(), 2);
}

#[test]
fn validations_and_annotations_name_their_construct() {
    let error = faults(|stack| {
        let pool = stack.scope("pool");
        pool.validate(|members: &[Node<TerraformData>]| match members.len() {
            0 => Err("a pool needs a member".into()),
            _ => Ok(()),
        });
        TerraformData::builder().add_to(stack, "outside").error("not here");
    });
    assert_mentions(
        &error,
        &["a pool needs a member", "(default/pool)", "not here", "(default/outside)"],
    );

    let project = Project::default();
    project.synth(|stack| {
        TerraformData::builder().count(2, |data, _| data).add_to(stack, "data").at(1).warn("old")
    });
    let annotations =
        &cdk_project::Manifest::read(&project.folder("default")).unwrap().stacks["default"]
            .annotations;
    assert_eq!(
        json!(annotations),
        json!([{ "constructPath": "default/data", "level": "@cdktf/warn", "message": "old" }])
    );
}

#[test]
fn context_is_typed() {
    let project = Project::default();
    project.write("cdktf.json", r#"{ "context": { "zones": ["a", "b"], "size": 300 } }"#);
    let app = App::in_project(project.root()).unwrap();
    assert_eq!(app.context::<Vec<String>>("zones").unwrap(), ["a", "b"]);
    assert_eq!(app.stack("web").context::<u16>("size").unwrap(), 300);
    assert_eq!(app.context::<Option<bool>>("debug").unwrap(), None);
    assert!(app.set_context("debug", true).context::<bool>("debug").unwrap());
    assert_mentions(
        &app.context::<u8>("size").unwrap_err().to_string(),
        &["`size` does not fit `u8`", "aspects.rs:"],
    );
    assert_mentions(
        &app.context::<u8>("zone").unwrap_err().to_string(),
        &["no entry `zone`", "did you mean `zones`?"],
    );
}
