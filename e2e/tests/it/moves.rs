//! Refactoring without destruction.

use cdk_core::prelude::*;
use e2e::Project;
use local::File;
use testkit::Terraform;

fn data(scope: &Scope, id: &str) -> TerraformData {
    TerraformData::builder().add_to(scope, id)
}

#[track_caller]
fn assert_only_moves(terraform: &Terraform, count: usize) {
    let changes = terraform.changes();
    assert!(
        changes.len() == count && changes.iter().all(|change| change.starts_with("move ")),
        "{changes:#?}"
    );
}

#[test]
fn one_call_moves_everything_in_a_scope() {
    let contents = |scope: &Scope| {
        data(scope, "a");
        data(&scope.scope("inner"), "b");
        TerraformData::builder().count(2, |b, _| b).add_to(scope, "counted");
        TerraformData::builder().logical_id("pinned").add_to(scope, "c");
        scope.local("value", 1);
    };
    for engine in testkit::ENGINES {
        let project = Project::default();
        let terraform =
            project.synth(|stack| contents(&stack.scope("old"))).engine(engine, "default");
        terraform.apply();
        project.synth(|stack| contents(stack.scope("new").moved_from("old")));
        assert_only_moves(&terraform, 4);
        project.synth(|stack| contents(stack.scope("group").scope("new").moved_from("/old")));
        assert_only_moves(&terraform, 4);
        project.synth_app(|app| {
            app.at("default/new").moved_from("old");
            contents(&app.default_stack().scope("new"));
        });
        terraform.apply();
        terraform.assert_settled();
    }
}

#[test]
fn a_state_at_any_earlier_address_follows_the_chain() {
    let latest = |stack: &Stack| {
        let scope = stack.scope("s2");
        scope.moved_from("/").moved_from("s1");
        TerraformData::builder().moved_from("r1").moved_from("r2").add_to(&scope, "r3");
    };
    for (scope, id) in [("Default", "r1"), ("s1", "r1"), ("s1", "r3"), ("s2", "r2")] {
        let project = Project::default();
        let terraform = project.synth(|stack| drop(data(&stack.scope(scope), id))).terraform();
        terraform.apply();
        project.synth(latest);
        assert_only_moves(&terraform, 1);
    }
}

#[test]
fn a_for_each_becomes_a_rust_loop() {
    let names = ["front", "admin"];
    let project = Project::default();
    project.synth(|stack| {
        local::Provider::builder().add_to(stack);
        File::builder()
            .for_each(Expr::new(names).to_set(), |b, each| b.filename(&each.key).content("x"))
            .add_to(stack, "main");
    });
    let terraform = project.terraform();
    terraform.apply();
    project.synth_app(|app| {
        let stack = app.default_stack();
        local::Provider::builder().add_to(&stack);
        for name in names {
            let file = File::builder().filename(name).content("x");
            let file = file.when(name == "front", |b| {
                b.moved_from(r#"local_file.main["front"]"#).moved_from("between")
            });
            file.add_to(&stack.scope(name), "config");
        }
        data(&stack.scope("admin"), "config");
        app.at("default/admin/config").moved_from(r#"local_file.main["admin"]"#);
    });
    let changes = terraform.changes();
    let actions: Vec<&str> =
        changes.iter().map(|change| change.split('.').next().unwrap()).collect();
    assert_eq!(actions, ["create terraform_data", "move local_file", "move local_file"]);
}

#[test]
fn a_resource_can_change_its_type() {
    let project = Project::default();
    project.synth(|stack| {
        null::Provider::builder().add_to(stack);
        null::Resource::builder().add_to(stack, "old");
    });
    let terraform = project.terraform();
    terraform.apply();
    project.synth(|stack| {
        null::Provider::builder().add_to(stack);
        TerraformData::builder()
            .moved_from(Former::address("null_resource.old"))
            .add_to(stack, "new");
    });
    assert_only_moves(&terraform, 1);
}
