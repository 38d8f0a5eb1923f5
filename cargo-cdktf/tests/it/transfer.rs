//! Moving resources from one stack to another.

use cdk_core::prelude::*;

use crate::sandbox::*;
use crate::team::*;

const DEPLOY: &str = "deploy * --auto-approve";

#[test]
fn a_table_moves_between_stacks_and_keeps_its_row() {
    let storage = Storage::s3();
    let Storage::S3(moto) = &storage else { unreachable!() };
    let checkout = Checkout::with("terraform", &storage);
    let program = |app: &App, home: &str| {
        let stacks = ["app", "data"].map(|name| storage.stack(app, name, name));
        for stack in &stacks {
            aws::Provider::builder()
                .skip_credentials_validation(true)
                .skip_requesting_account_id(true)
                .add_to(stack);
        }
        let table = aws::DynamodbTable::builder()
            .name("orders")
            .billing_mode("PAY_PER_REQUEST")
            .hash_key("id");
        let table = table
            .attribute(|key| key.name("id").type_("S"))
            .add_to(&app.stack(home).scope("store"), "orders");
        data(&stacks[0], "user", table.arn());
    };
    checkout.edit_to(|app| program(app, "app")).ok(DEPLOY);
    moto.dynamodb("PutItem", r#"{"TableName": "orders", "Item": {"id": {"S": "first order"}}}"#);

    let refused = checkout.edit_to(|app| program(app, "data")).fails(DEPLOY);
    assert_has(
        &refused,
        &[
            "of stack app seems to be data/store/orders now",
            r#"app.at("data/store/orders").moved_from(Former::stack("app", "aws_dynamodb_table.store_orders_"#,
        ],
    );
    checkout.edit_to(|app| {
        program(app, "data");
        app.stack("data").scope("store").moved_from(Former::stack("app", "store"));
    });
    assert_lacks(&checkout.ok(DEPLOY), &["Creating", "Deleting"]);
    assert_has(&moto.dynamodb("Scan", r#"{"TableName": "orders"}"#), &["first order"]);
    assert_has(&checkout.resources("data").concat(), &["aws_dynamodb_table.store_orders_"]);
}

fn moving(storage: &Storage, app: &App, home: &str, says_so: bool) {
    let stacks = ["old", "new"].map(|name| storage.stack(app, name, name));
    data(&stacks[0], "stays", "x");
    let rows = TerraformData::builder()
        .input("rows")
        .when(says_so, |it| it.moved_from(Former::stack("old", "rows")));
    rows.add_to(&app.stack(home), "rows");
}

#[test]
fn until_a_move_is_deployed_nothing_else_destroys_or_creates_its_objects() {
    let (storage, checkout) = (Storage::local(), Checkout::new("tofu"));
    checkout.edit_to(|app| moving(&storage, app, "old", false)).ok(DEPLOY);
    let line = r#"app.at("new/rows").moved_from(Former::stack("old", "terraform_data.rows"));"#;
    assert_has(&checkout.edit_to(|app| moving(&storage, app, "new", false)).ok("diff *"), &[line]);

    checkout.edit_to(|app| moving(&storage, app, "new", true));
    for stack in ["old", "new"] {
        assert_has(
            &checkout.terraform(stack).init().fail(&["apply", "-auto-approve", "-no-color"]),
            &["needs-cargo-cdktf-deploy"],
        );
        for command in ["deploy", "destroy"] {
            assert_has(
                &checkout.fails(&format!("{command} {stack} --auto-approve")),
                &["`cargo cdktf deploy old new`"],
            );
        }
    }
    let planned = checkout.ok("diff * --save-plan plan.json");
    assert_has(&planned, &["terraform_data.rows comes from terraform_data.rows in stack old"]);
    assert_lacks(&planned, &["create", "DELETE", "cross-stack"]);
    checkout.ok("deploy --plan plan.json");
    ["old", "new"].into_iter().for_each(|stack| checkout.terraform(stack).assert_settled());

    // A new workspace has nothing to move, and the line may go once it has been deployed.
    assert_has(&checkout.ok("deploy * --auto-approve -w dev"), &["Created new/rows"]);
    let tidied = checkout.edit_to(|app| moving(&storage, app, "new", false)).ok(DEPLOY);
    assert_lacks(&tidied, &["DELETE", "cross-stack"]);
    assert_eq!(checkout.resources("new"), ["terraform_data.rows"]);
}

#[test]
fn a_move_that_the_program_does_not_declare_is_refused_from_either_side() {
    let checkout = Checkout::new("terraform");
    let program = |app: &App, home: &str| {
        ["old", "new"].into_iter().for_each(|name| _ = with_files(app.stack(name)));
        file(&app.stack(home), home, "rows", "rows");
    };
    checkout.edit_to(|app| program(app, "old")).ok(DEPLOY);
    checkout.edit_to(|app| program(app, "new"));
    for stacks in ["old", "new", "*"] {
        assert_has(
            &checkout.fails(&format!("deploy {stacks} --auto-approve")),
            &[r#"Former::stack("old", "local_file.old")"#],
        );
    }
    checkout.edit_to(|app| {
        program(app, "new");
        app.stack("old").removed("local_file.old", Removal::destroy());
    });
    assert_has(&checkout.fails("deploy new --auto-approve"), &["still has as local_file.old"]);
    assert_has(&checkout.ok(DEPLOY), &["Deleted old", "Creating new"]);
    assert!(checkout.path("rows").exists());
}

#[test]
fn a_resource_can_leave_a_stack_that_has_left_the_program() {
    let (storage, checkout) = (Storage::local(), Checkout::new("terraform"));
    checkout.edit_to(|app| _ = data(&storage.stack(app, "old", "old"), "rows", "x")).ok(DEPLOY);
    checkout.edit_to(|app| {
        let stack = storage.stack(app, "new", "new");
        data(&stack.scope("store"), "rows", "x");
        stack.scope("store").moved_from(Former::stack("old", "/"));
    });
    assert_has(&checkout.fails("destroy old --auto-approve"), &["`cargo cdktf deploy new`"]);
    assert_lacks(&checkout.ok(DEPLOY), &["Creating", "warning"]);
    assert_lacks(&checkout.ok(DEPLOY), &["warning"]);
    assert_lacks(&checkout.status(), &["cdktf.stacks/old."]);
    assert_has(&checkout.ok("deploy --auto-approve -w dev"), &["1 created"]);
}

#[test]
fn a_misspelt_or_reverted_move_creates_nothing_a_second_time() {
    let (storage, checkout) = (Storage::local(), Checkout::new("terraform"));
    let before = |app: &App| _ = data(&storage.stack(app, "old", "old"), "rows", "x");
    let after = |app: &App, source: &str| {
        storage.stack(app, "old", "old");
        let rows = TerraformData::builder().input("x").moved_from(Former::stack(source, "rows"));
        rows.add_to(&storage.stack(app, "new", "new"), "rows");
    };
    checkout.edit_to(before).ok(DEPLOY);
    let older = checkout.commit().cloned();
    assert_has(&checkout.edit_to(|app| after(app, "odl")).fails(DEPLOY), &["odl, which this"]);
    checkout.edit_to(|app| after(app, "old")).ok(DEPLOY);
    assert_has(&older.edit_to(before).fails(DEPLOY), &["has moved from stack old to stack new"]);
    assert_has(&older.ok("deploy --auto-approve --ignore-stray-state"), &["1 created"]);
}

#[test]
fn a_delete_waits_for_a_stack_that_names_the_object_and_cannot_be_planned() {
    let checkout = Checkout::new("terraform");
    let program = |app: &App, other: &str, home: &str| {
        for name in ["old", other] {
            data(&with_files(app.stack(name)), name.trim_end_matches("er"), "x");
        }
        file(&app.stack(home), "rows", "rows", "rows");
    };
    checkout.edit_to(|app| program(app, "new", "old")).ok(DEPLOY);
    checkout.edit_to(|app| program(app, "newer", "newer"));
    assert_has(&checkout.fails("deploy old --auto-approve"), &["seems to give to stack newer"]);
    assert!(checkout.path("rows").exists());
}

/// A wrapper in the engine's place kills the command line before or after one of its two saves.
#[cfg(unix)]
#[test]
fn a_move_that_is_killed_at_any_step_is_finished_by_the_next_run() {
    const WRAPPER: &str = r#"#!/bin/sh
        case "$1 $2 $(cat backend.tf.json 2>/dev/null)" in *preview.tfstate*) ;; "state push "*)
            step() { echo >> "$STEPS"; [ "$(wc -l < "$STEPS")" -ne "$KILL_AT" ] || { kill -9 $PPID; exit 1; }; }
            step; terraform "$@" || exit; step; exit 0;;
        esac
        exec terraform "$@""#;
    for storage in Storage::all() {
        let checkout = Checkout::with("terraform", &storage);
        checkout.write("engine", WRAPPER);
        testkit::succeed(checkout.program("chmod").args(["+x", "engine"]));
        for step in 1..=4 {
            let deploy = format!("deploy * --auto-approve -w step{step}");
            let rows = |stack: &str| {
                let state = checkout
                    .terraform(stack)
                    .envs([("TF_WORKSPACE", format!("step{step}"))])
                    .json(&["state", "pull"]);
                let found =
                    state["resources"].as_array().unwrap().iter().find(|one| one["name"] == "rows");
                found.map(|one| one["instances"][0]["attributes"]["id"].clone())
            };
            checkout.edit_to(|app| moving(&storage, app, "old", false)).ok(&deploy);
            let id = rows("old");
            let mut killed =
                checkout.edit_to(|app| moving(&storage, app, "new", true)).command(&deploy);
            killed
                .env("TERRAFORM_BINARY_NAME", checkout.path("engine"))
                .env("KILL_AT", step.to_string());
            assert_eq!(
                testkit::run(killed.env("STEPS", checkout.path(&format!("steps{step}"))))
                    .status
                    .code(),
                None
            );
            assert_lacks(&checkout.ok(&deploy), &["Creating", "Deleting"]);
            assert_eq!((rows("old"), rows("new")), (None, id), "step {step}");
        }
    }
}
