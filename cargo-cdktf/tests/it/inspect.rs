//! `state list` and `state show`.

use serde_json::json;
use testkit::ENGINES;

use crate::sandbox::*;

#[test]
fn a_state_is_listed_and_shown_by_construct_path_without_its_secrets() {
    for engine in ENGINES {
        let project = Sandbox::rust(engine, "--providers random");
        project.write(
            "src/main.rs",
            r#"use cdk_core::prelude::*;

fn main() -> cdk_core::Result<()> {
    let app = App::new()?;
    let (data, web) = (app.stack("data"), app.stack("web"));
    random::Provider::builder().add_to(&data);
    let db = data.scope("db");
    let password = random::Password::builder().length(20).special(false).add_to(&db, "password");
    TerraformData::builder().input(password.result()).add_to(&db, "user");
    TerraformData::builder().input("kept").add_to(&data, "dbx");
    TerraformData::builder().input("page").add_to(&web, "site");
    app.synth()
}"#,
        );
        assert_has(&project.ok("state list"), &["no resource is deployed"]);
        project.ok("deploy * --auto-approve");
        let state = project.read_json("terraform.data.tfstate");
        let password = state["resources"][0]["instances"][0]["attributes"]["result"].as_str();

        // A fresh clone has no output folder.
        std::fs::remove_dir_all(project.path("cdktf.out")).unwrap();
        let list = project.ok("state list");
        assert_has(
            &list,
            &["data/db/password  random_password.", "data/db/user", "data/dbx", "web/site"],
        );
        assert_lacks(&list, &["Initializing"]);
        assert_eq!(
            project.events("state list web"),
            [json!({"stack": "web", "name": "web/site", "address": "terraform_data.site"})]
        );

        let shown = project.ok("state show data/db");
        assert_has(&shown, &["data/db/password", "length = 20", "result = (sensitive)"]);
        assert_has(&shown, &["data/db/user", "input = (sensitive)", "output = (sensitive)"]);
        assert_lacks(&shown, &[password.unwrap(), "dbx"]);
        assert_lacks(&project.ok("state show data --json"), &[password.unwrap()]);
        let site = project.events("state show terraform_data.site");
        assert_eq!(site[0]["attributes"]["input"], json!({"known": "page"}));

        assert_has(&project.fails("state show data/d"), &["`data/d`", "cargo cdktf state list"]);
        assert_has(&project.fails("state list -w prdo"), &["nothing is deployed in the workspace"]);
        assert!(!project.path("terraform.data.tfstate.d/prdo").exists());
    }
}

#[test]
fn a_missing_state_is_not_listed_as_empty_and_a_stack_that_left_is_listed_by_name() {
    let sandbox = Sandbox::with_stacks("terraform", json!({"a": holding("a"), "b": holding("b")}));
    sandbox.ok("deploy * --auto-approve");
    sandbox.set_stacks(json!({"a": holding("a")}));
    assert_has(&sandbox.ok("state list b"), &["terraform_data.it  in stack b"]);
    std::fs::remove_file(sandbox.path("terraform.a.tfstate")).unwrap();
    assert_has(&sandbox.fails("state list a"), &["terraform.a.tfstate is missing"]);
}
