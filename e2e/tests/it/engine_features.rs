//! An engine that lacks a feature of the stack names it.

use cdk_core::prelude::*;
use e2e::{Project, assert_mentions};
use testkit::Terraform;

/// Terraform 1.9 or OpenTofu 1.9.
fn old(engine: &str) -> String {
    format!(
        "{}/old-engines/bin/{engine}",
        std::env::var("CDKTF_TOOLS").expect("scripts/tools.sh sets it")
    )
}

fn refusal(project: &Project, engine: &str) -> String {
    Terraform::new(engine, project.folder("default")).fail(&["init", "-no-color"])
}

#[test]
fn an_old_engine_names_each_feature_that_it_lacks() {
    let project = Project::default();
    project.synth(|stack| {
        aws::Provider::builder().add_to(stack);
        random::Provider::builder().add_to(stack);
        let token = Variable::<String>::builder().ephemeral(true).add_to(stack, "token");
        let password = random::ephemeral::Password::builder().length(8).add_to(stack, "password");
        aws::SsmParameter::builder()
            .name("a")
            .type_("String")
            .value_wo(password.result())
            .add_to(stack, "secret");
        stack.output("token", fns::ephemeralasnull(token));
        stack.output("code", fns::encode_expr(1));
        stack.removed("terraform_data.gone", Removal::forget());
    });
    for engine in testkit::ENGINES {
        let message = refusal(&project, &old(engine));
        let features = [
            "needed for ephemeral resources, in ephemeral.random_password.password",
            "needed for ephemeral variables, in var.token",
            "needed for ephemeralasnull(), in output.token",
            "\">= 1.11\" # needed for write-only arguments, in aws_ssm_parameter.secret",
        ];
        assert_mentions(&message, &features);
        for feature in ["removed blocks", "the built-in provider's functions"] {
            assert_eq!(message.contains(feature), engine == "tofu", "{message}");
        }
    }
}

#[test]
fn an_old_engine_runs_what_it_has() {
    for engine in testkit::ENGINES {
        let project = Project::default();
        project.synth(|stack| {
            time::Provider::builder().add_to(stack);
            let least = Variable::<u8>::builder().default(1).add_to(stack, "least");
            Variable::<u8>::builder()
                .default(2)
                .validation(|n| (n.ge(least), "Too low."))
                .add_to(stack, "most");
            let text = fns::templatestring(stack.local("pattern", "${a}!"), map! { "a" => 1 });
            stack.output(
                "all",
                (text, fns::issensitive(1), time::functions::duration_parse("1h").minutes()),
            );
        });
        let terraform = project.engine(&old(engine), "default");
        terraform.apply();
        assert_eq!(terraform.outputs()["all"], serde_json::json!(["1!", false, 60]));
    }
}

#[test]
fn each_engine_names_what_only_the_other_has() {
    let project = Project::default();
    project.synth(|stack| {
        local::Provider::builder().add_to(stack);
        local::action::Command::builder().command("true").add_to(stack, "run");
    });
    assert_mentions(
        &refusal(&project, "tofu"),
        &["OpenTofu up to 1.12 lacks actions, used in action.local_command.run"],
    );
    project.synth(|stack| stack.output("text", fns::urldecode("a")));
    assert_mentions(
        &refusal(&project, "terraform"),
        &["Terraform up to 1.15 lacks urldecode(), used in output.text"],
    );
}

#[test]
fn the_files_go_with_the_feature_and_a_users_file_stays() {
    let project = Project::default();
    let exist = || {
        ["tf", "tofu"].map(|ending| {
            project.folder("default").join("cdk-engine").with_extension(ending).exists()
        })
    };
    project.synth(|stack| stack.output("text", fns::urldecode("a")));
    assert_eq!(exist(), [true, true]);
    project.synth(|stack| stack.output("text", "a"));
    assert_eq!(exist(), [false, false]);

    project.write("cdktf.out/cdk-engine.tf", "locals {}");
    project.synth(|stack| stack.output("text", "a"));
    let error = project
        .try_synth(|app| app.default_stack().output("text", fns::urldecode("a")))
        .unwrap_err();
    assert_mentions(&error.to_string(), &["cdk-engine.tf", "synthesis did not write this file"]);
    assert_eq!(project.read("cdktf.out/cdk-engine.tf"), "locals {}");
}

#[test]
fn the_programs_own_required_version_holds() {
    let project = Project::default();
    project.synth(|stack| stack.required_version(">= 1.10").output("text", "a"));
    for engine in testkit::ENGINES {
        assert_mentions(&refusal(&project, &old(engine)), &["Core version", ">= 1.10"]);
        project.engine(engine, "default");
    }
}

/// Expressions, a move and a backend setting that Terraform 1.9 or OpenTofu 1.9 cannot run.
fn recent_forms(stack: &Stack) {
    let size = Variable::<u8>::builder().default(Null).add_to(stack, "size");
    stack.output("guarded", size.is_not_null() & size.gt(1));
    stack.output("last", fns::element(fns::tolist(["a", "b"]), -1));
    TerraformData::builder().moved_from(Former::address("null_resource.old")).add_to(stack, "new");
    stack.moved("aws_alb.a", "aws_lb.a");
}

#[test]
fn an_old_engine_names_recent_expressions_and_moves() {
    let project = Project::default();
    project.synth(recent_forms);
    for engine in testkit::ENGINES {
        let message = refusal(&project, &old(engine));
        let everywhere =
            ["skips its right side, in output.guarded", "negative index, in output.last"];
        assert_mentions(&message, &everywhere);
        for moved in ["to terraform_data, in terraform_data.new", "to another resource type"] {
            assert_eq!(message.contains(moved), engine == "tofu", "{message}");
        }
        let current = project.engine(engine, "default");
        current.apply();
        assert_eq!(current.outputs(), serde_json::json!({ "guarded": false, "last": "b" }));
    }
}

#[test]
fn an_old_engine_names_a_recent_backend_setting_in_the_producer_and_its_consumer() {
    let (project, moto) = (Project::default(), testkit::Moto::start());
    project.synth_app(|app| {
        let s3 = backend::S3::builder().bucket("b").key("k").region("us-east-1").use_lockfile(true);
        app.stack("base").backend(s3);
        app.stack("web").output("value", app.stack("base").local("value", 1));
    });
    for engine in testkit::ENGINES {
        for (stack, user) in [("base", "the backend"), ("web", "output.value")] {
            let old = Terraform::new(&old(engine), project.folder(stack)).envs(moto.env());
            let expected = format!("\">= 1.10\" # needed for use_lockfile, in {user}");
            assert_mentions(&old.fail(&["init", "-no-color"]), &[&expected]);
        }
    }
}
