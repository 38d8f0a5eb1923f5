//! Logical ids, and the faults that would make an address wrong.

use std::collections::{HashMap, HashSet};

use cdk_core::prelude::*;
use e2e::{Project, assert_mentions, faults};
use local::File;
use serde_json::Value as Json;

fn add_at(stack: &Stack, path: &[&str]) {
    let (id, scopes) = path.split_last().unwrap();
    let scope = scopes.iter().fold(Scope::clone(stack), |scope, id| scope.scope(id));
    TerraformData::builder().add_to(&scope, id);
}

fn logical_id(path: &[&str]) -> String {
    let config = Project::default().synth(|stack| add_at(stack, path)).config("default");
    config["resource"]["terraform_data"].as_object().unwrap().keys().next().unwrap().clone()
}

/// The file was produced by running CDKTF 0.21.0.
#[test]
fn logical_ids_are_those_of_cdktf() {
    let cases: Vec<Json> = serde_json::from_str(include_str!("../data/logical-ids.json")).unwrap();
    assert_eq!(cases.len(), 22);
    for case in cases {
        let path: Vec<&str> =
            case["path"].as_array().unwrap().iter().map(|id| id.as_str().unwrap()).collect();
        assert_eq!(logical_id(&path), case["id"], "{path:?}");
    }
}

#[test]
fn ids_that_terraform_would_refuse_become_valid() {
    let cases: [(&[&str], &str); 7] = [
        (&["1st"], "_1st_EC31383C"),
        (&["-x"], "_-x_D25C186E"),
        (&[""], "_D41D8CD9"),
        (&[".."], "_58B9E70B"),
        (&["日本"], "_4DBED2E6"),
        (&["10", "a"], "_10_a_E03F09C6"),
        (&["a\nb"], "a--b"),
    ];
    assert_eq!(cases.map(|(path, _)| logical_id(path)), cases.map(|(_, id)| id));
    let project = Project::default();
    project.synth(|stack| cases.iter().for_each(|(path, _)| add_at(stack, path)));
    assert_eq!(project.terraform().changes().len(), cases.len());
}

#[test]
fn two_types_may_share_an_id_and_an_explicit_id_is_kept() {
    let project = Project::default();
    project.synth(|stack| {
        local::Provider::builder().add_to(stack);
        File::builder().filename("a").content("a").add_to(stack, "main");
        TerraformData::builder().input(stack.local("main", 1)).add_to(stack, "main");
        TerraformData::builder().logical_id("Kept-1").add_to(&stack.scope("deep"), "x");
    });
    let expected =
        ["create local_file.main", "create terraform_data.Kept-1", "create terraform_data.main"];
    assert_eq!(project.terraform().changes(), expected);
}

#[test]
fn all_faults_are_reported_at_once_and_earlier_output_stays() {
    let project = Project::default();
    let before = project
        .synth(|stack| services::define(stack, &[("front", 1)]))
        .read("cdktf.out/cdk.tf.json");
    let first_line = line!() + 3;
    let error = project.try_synth(|app| {
        let stack = app.default_stack();
        TerraformData::builder().add_to(&stack, "a.b");
        TerraformData::builder().add_to(&stack, "ab");
        File::builder().filename("x").add_to(&stack.scope("files"), "x");
        TerraformData::builder().logical_id("1x").add_to(&stack, "y");
        TerraformData::builder().add_to(&stack, "Default");
    });

    let error = error.unwrap_err();
    let lines: Vec<u32> =
        error.faults().iter().map(|fault| fault.location.line() - first_line).collect();
    assert_eq!(lines, [1, 2, 3, 4]);
    assert_mentions(
        &format!("{error:?}"),
        &[
            &format!(
                "two elements have the address `terraform_data.ab`; the other is default/a.b \
                 ({}:{first_line}:",
                file!()
            ),
            "(default/ab)\n  fix: give one of them another id",
            "`local_file` needs the provider `local`, which this stack does not configure",
            "(default/files/x)\n  fix: add `local::Provider::builder().add_to(&stack);`",
            "\"1x\" is not a valid logical id",
            "every id in the path is `Default`",
        ],
    );
    assert_eq!(project.read("cdktf.out/cdk.tf.json"), before);
}

#[test]
fn one_wrong_line_in_a_loop_does_not_bury_the_rest() {
    let message = faults(|stack| (0..100).for_each(|_| add_at(stack, &["same"])));
    assert_mentions(&message, &["found 1 fault"]);
    let message = faults(|stack| {
        (0..100).for_each(|n| drop(File::builder().filename("x").add_to(stack, format!("f{n}"))))
    });
    assert_mentions(&message, &["found 100 faults", "and 95 more"]);
}

#[test]
fn a_value_of_another_app_is_a_fault() {
    let other = Project::default();
    let foreign = App::in_project(other.root()).unwrap().default_stack().local("x", 1);
    assert_mentions(&faults(|stack| stack.output("x", &foreign)), &["another `App`"]);
}

#[test]
fn the_output_does_not_depend_on_order_or_on_the_folder() {
    let config = |reversed: bool| {
        let mut names: Vec<String> = (0..30).map(|n| format!("n{n}")).collect();
        if reversed {
            names.reverse();
        }
        let project = Project::default();
        project.synth(|stack| {
            stack.output("map", names.iter().map(|name| (name, name)).collect::<HashMap<_, _>>());
            stack.output("set", names.iter().collect::<HashSet<_>>());
            names.iter().for_each(|name| add_at(stack, &[name, "x"]));
        });
        project.read("cdktf.out/cdk.tf.json")
    };
    assert_eq!(config(false), config(true));
}

#[test]
fn providers_are_chosen_by_element_then_scope_then_stack() {
    let project = Project::default();
    project.synth(|stack| {
        local::Provider::builder().add_to(stack);
        let [east, west] =
            ["east", "west"].map(|alias| local::Provider::builder().alias(alias).add_to(stack));
        let inner = stack.scope("outer").use_provider(&east).scope("inner");
        let file = |name: &str| File::builder().filename(name).content("x").logical_id(name);
        file("plain").add_to(stack, "a");
        file("scoped").add_to(&inner, "b");
        file("own").provider(&west).add_to(&inner, "c");
    });
    let plan = project.terraform().plan();
    let resources = plan["configuration"]["root_module"]["resources"].as_array().unwrap();
    let used: Vec<_> = resources
        .iter()
        .map(|r| (r["name"].as_str().unwrap(), r["provider_config_key"].as_str().unwrap()))
        .collect();
    assert_eq!(used, [("own", "local.west"), ("plain", "local"), ("scoped", "local.east")]);
}

#[test]
fn bindings_that_are_out_of_step_with_the_project_say_so() {
    let project = Project::default();
    project.write("cdktf.json", r#"{ "terraformProviders": ["hashicorp/local@1.0.0"] }"#);
    let error = project.try_synth(|app| services::define(&app.default_stack(), &[])).unwrap_err();
    assert_mentions(&error.to_string(), &["the bindings of `local`", "run `cargo cdktf get`"]);
}
