//! What a pull request sees of a plan: the comment, and the check that nothing is destroyed.

use serde_json::{Value, json};
use testkit::ENGINES;

use crate::sandbox::*;

const COMMENT: &str = "diff * --format markdown --fail-on-destroy --save-plan plan.json";

/// The standard output of a command that must exit with `code`.
#[track_caller]
fn comment(sandbox: &Sandbox, code: i32, args: &str) -> String {
    let output = testkit::run(&mut sandbox.command(args));
    assert_eq!(output.status.code(), Some(code), "{}", testkit::printed(&output));
    String::from_utf8(output.stdout).unwrap()
}

fn resources(resources: Value) -> Value {
    json!({"resource": {"terraform_data": resources}})
}

#[test]
fn the_comment_starts_with_what_is_lost_and_the_check_fails_on_it() {
    let mut project = Sandbox::rust("terraform", "--local");
    project.write(
        "src/main.rs",
        r#"use cdk_core::prelude::*;

fn main() -> cdk_core::Result<()> {
    let is_edited = std::env::var("EDITED").is_ok();
    let app = App::new()?;
    let [net, data, idle] = ["net", "data", "idle"].map(|name| app.stack(name));
    let range = if is_edited { "10.1.0.0/16" } else { "10.0.0.0/16" };
    let vpc = TerraformData::builder().triggers_replace(range).add_to(&net, "vpc");
    TerraformData::builder().input(vpc.id()).add_to(&data, "firewall");
    TerraformData::builder().add_to(&idle, "same");
    let queue = if is_edited { "tasks" } else { "jobs" };
    TerraformData::builder().input("the queue of the workers").add_to(&data, queue);
    if is_edited {
        let password = fns::sensitive("correct horse battery");
        TerraformData::builder().input(password).add_to(&net, "user");
    } else {
        TerraformData::builder().triggers_replace("rows").add_to(&data, "database");
    }
    app.synth()
}"#,
    );
    assert_has(&comment(&project, 0, COMMENT), &["## Plan: 5 to create, in 3 stacks", "<details>"]);
    project.ok("deploy --plan plan.json");
    assert!(comment(&project, 0, COMMENT).starts_with("## Plan: no changes\n"));

    project.env.push(("EDITED".into(), "1".into()));
    std::fs::remove_file(project.path("plan.json")).unwrap();
    let text = comment(&project, 1, COMMENT);
    assert!(
        text.starts_with("## Plan: 2 to create, 1 to update, 1 to REPLACE, 2 to DELETE"),
        "{text}"
    );
    assert_has(
        &text,
        &[
            "### 3 resources deleted or replaced",
            "- **REPLACE** `net/vpc`, **used by** `data`",
            "because of `triggers_replace`",
            "- **DELETE** `data/database`",
            "### Likely renames",
            r#"`app.at("data/tasks").moved_from("terraform_data.jobs");`"#,
            "<details><summary><code>net</code>",
            "+ create   net/user",
            "input = (sensitive)",
            "No changes in:\n`idle`",
        ],
    );
    assert_lacks(&text, &["correct horse"]);
    assert!(!project.path("plan.json").exists());
    let printed = project.fails("diff * --fail-on-destroy");
    assert_has(&printed, &["deletes or replaces 3 resources", "DELETE data/database"]);
    assert_eq!(comment(&project, 0, "diff * --format markdown"), text);

    project.edit("src/main.rs", "app.synth()", "app.synth(");
    assert_has(&comment(&project, 1, COMMENT), &["INCOMPLETE", "The run failed", "cargo run"]);
}

#[test]
fn a_stack_without_a_plan_is_named_first_and_fails_the_check() {
    for engine in ENGINES {
        let unknown = json!({"for_each": "${toset([timestamp()])}"});
        let sandbox = Sandbox::with_stacks(
            engine,
            json!({
                "base": holding("new"),
                "broken": resources(json!({"it": {"input": "${var.missing}"}})),
                "late": with(resources(json!({"it": unknown})), "after", json!(["base"])),
            }),
        );
        let text = comment(&sandbox, 1, COMMENT);
        assert!(text.starts_with("## Plan: INCOMPLETE, with at least 1 to create\n"), "{text}");
        assert_has(
            &text,
            &[
                "### No plan for 2 stacks",
                "- `broken`",
                "undeclared input variable",
                "- `late`",
                "until base is deployed",
                "Invalid for_each",
                "<code>base</code>",
            ],
        );
        assert_has(&sandbox.fails("diff base late --fail-on-destroy"), &["to late is not known"]);
        assert!(!sandbox.path("plan.json").exists());
    }
}
