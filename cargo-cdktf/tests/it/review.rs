//! Previews of linked stacks, and applying only what was reviewed.

use cdk_core::prelude::*;
use testkit::ENGINES;

use crate::sandbox::*;
use crate::team::*;

const DEPLOY: &str = "deploy * --auto-approve";

#[test]
fn a_stack_that_reads_a_new_value_is_planned_and_fails_the_gate() {
    for engine in ENGINES {
        let checkout = Checkout::new(engine);
        let program = |app: &App, is_pull_request: bool| {
            let (vpc, stack) =
                (data(&app.stack("net"), "vpc", "vpc"), with_files(app.stack("data")));
            data(&stack, "sg", vpc.id());
            match is_pull_request {
                true => _ = data(&stack, "other", vpc.output()),
                false => _ = file(&stack, "database", "database.txt", "rows"),
            }
        };
        assert_has(
            &checkout.edit_to(|app| program(app, false)).ok("diff *"),
            &["data/sg", "input = (known after apply)"],
        );
        checkout.ok(DEPLOY);
        let planned = checkout.edit_to(|app| program(app, true)).fails("diff * --fail-on-destroy");
        assert_has(&planned, &["data/other", "input = \"vpc\"", "DELETE   data/database"]);
        assert!(checkout.path("database.txt").exists());
        // Nothing that was made up stays where plain Terraform could apply it.
        assert_eq!(std::fs::read_dir(checkout.path("cdktf.out/stacks")).unwrap().count(), 2);
        assert_has(
            &checkout.terraform("data").fail(&["plan", "-no-color"]),
            &["cross-stack-output"],
        );
    }
}

#[test]
fn a_preview_keeps_types_text_and_the_known_parts_of_a_value() {
    const TEXT: &str = "${x} %{y} \"q\" \\ \n$${z}";
    for (engine, is_hcl) in [("terraform", false), ("tofu", false), ("terraform", true)] {
        let checkout = Checkout::new(engine);
        let app = App::in_project(&checkout.root).unwrap();
        let app = if is_hcl { app.with_hcl_output() } else { app };
        let (base, web) = (app.stack("base"), app.stack("web"));
        let ids = base.local(
            "ids",
            map! { "a" => data(&base, "a", 1).id(), TEXT => Expr::<String>::new("known") },
        );
        let names = base.local("names", list!["x", "y"].to_set());
        TerraformData::builder()
            .for_each(&ids, |it, each| it.input(each.value))
            .add_to(&web, "by_key");
        TerraformData::builder()
            .for_each(&names, |it, each| it.input(each.value))
            .add_to(&web, "by_name");
        app.synth().unwrap();

        let addresses = |events: Vec<serde_json::Value>| {
            let plan = events
                .into_iter()
                .find(|event| event["type"] == "planned" && event["stack"] == "web")
                .unwrap();
            Vec::from_iter(
                plan["changes"].as_array().unwrap().iter().map(|change| change["address"].clone()),
            )
        };
        let previewed = addresses(checkout.events("diff *"));
        assert_eq!(previewed.len(), 4);
        assert_eq!(previewed, addresses(checkout.events(DEPLOY)));
    }
}

#[test]
fn a_stack_that_cannot_be_planned_is_named_and_fails_every_gate() {
    let checkout = Checkout::new("terraform");
    checkout.edit_to(|app| {
        let keys = fns::split("-", data(&app.stack("base"), "it", 1).id()).to_set();
        TerraformData::builder().for_each(keys, |it, _| it).add_to(&app.stack("web"), "part");
    });
    for flags in ["", " --detailed-exitcode", " --fail-on-destroy", " --save-plan plan.json"] {
        let printed = checkout.fails(&format!("diff *{flags}"));
        assert_has(
            &printed,
            &["Stack web: cannot be planned until base is deployed", "Invalid for_each argument"],
        );
    }
    assert!(!checkout.path("plan.json").exists());
    checkout.ok(DEPLOY);
    checkout.ok("diff * --detailed-exitcode");
}

#[test]
fn a_reviewed_plan_applies_from_a_fresh_clone_and_nothing_else_does() {
    let (storage, objects) = (Storage::s3(), tempfile::tempdir().unwrap());
    let object = objects.path().join("rows");
    let program = |app: &App, version: u8, edit: &str| {
        let (base, web) =
            (with_files(storage.stack(app, "base", "base")), storage.stack(app, "web", "web"));
        local::File::builder()
            .filename(object.to_str().unwrap())
            .content("rows")
            .add_to(&base, "rows");
        if version > 1 {
            random::Provider::builder().add_to(&base);
            let password = random::Password::builder()
                .length(20)
                .special(false)
                .keepers(map! { "v" => "1" })
                .add_to(&base, "password");
            let size = if edit == "value" { 9 } else { version };
            let settings = object! { "password": password.result(), "size": size };
            let command =
                LocalExec::command(if edit == "provisioner" { "echo other" } else { "true" });
            TerraformData::builder()
                .input(settings)
                .provisioner(|_| command)
                .add_to(&web, "settings");
        }
        if edit == "resource" {
            data(&web, "extra", "x");
        }
    };
    let author = Checkout::with("terraform", &storage);
    author.edit_to(|app| program(app, 1, "")).ok("deploy * --auto-approve -w prod");
    author.edit_to(|app| program(app, 2, "")).ok("diff * -w prod --save-plan plan.json");
    let runner = author.commit().cloned();
    for (edit, expected) in [
        ("resource", "create web/extra"),
        ("value", "input would change in another way"),
        ("provisioner", "has been edited"),
    ] {
        assert_has(
            &runner.edit_to(|app| program(app, 2, edit)).fails("deploy --plan plan.json"),
            &["not reviewed", expected],
        );
    }
    runner.edit_to(|app| program(app, 2, ""));
    assert_has(&runner.fails("deploy --plan plan.json -w dev"), &["and was in s3"]);
    std::fs::remove_file(&object).unwrap();
    assert_has(&runner.fails("deploy --plan plan.json"), &["not reviewed", "create base/rows"]);
    std::fs::write(&object, "rows").unwrap();
    assert_has(&runner.ok("diff base -w prod"), &["1 to create"]);

    assert_has(
        &runner.ok("deploy --plan plan.json"),
        &["Created base/password", "Created web/settings"],
    );
    runner.ok("diff * -w prod --detailed-exitcode");
    runner.ok("deploy --plan plan.json");

    // Now the password is known, and passes through the consumer's preview.
    runner.edit_to(|app| program(app, 3, "")).ok("diff * -w prod --save-plan plan.json");
    let state = runner.terraform("base").envs([("TF_WORKSPACE", "prod")]).json(&["state", "pull"]);
    let password = state["resources"][1]["instances"][0]["attributes"]["result"].as_str().unwrap();
    assert_lacks(&runner.read("plan.json"), &[password, runner.root.to_str().unwrap()]);
    assert_has(&runner.ok("deploy --plan plan.json"), &["1 updated"]);
}

#[test]
fn an_edit_to_a_local_module_after_the_review_is_refused() {
    let checkout = Checkout::new("terraform");
    let resource = |body: &str| format!("resource \"terraform_data\" \"it\" {{\n{body}\n}}\n");
    checkout.write("outer/main.tf", r#"module "inner" { source = "../inner" }"#);
    checkout.write("inner/main.tf", &resource(""));
    let program =
        |app: &App| _ = cdk_core::untyped::module("./outer").add_to(&app.stack("web"), "outer");
    checkout.edit_to(program).ok("diff --save-plan plan.json");
    checkout.write("inner/main.tf", &resource(r#"provisioner "local-exec" { command = "true" }"#));
    assert_has(&checkout.edit_to(program).fails("deploy --plan plan.json"), &["has been edited"]);
    checkout.write("inner/main.tf", &resource("").replace('\n', "\r\n"));
    assert_has(&checkout.edit_to(program).ok("deploy --plan plan.json"), &["1 created"]);
}
