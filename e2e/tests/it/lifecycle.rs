//! Meta-arguments, provisioners, checks, actions and the blocks that change the state.

use cdk_core::prelude::*;
use cdk_core::untyped;
use e2e::{Project, assert_mentions, faults};
use serde_json::json;
use testkit::{ENGINES, Terraform};

/// A provisioner that adds a line to the file `log`.
fn log(line: impl IntoExpr<String>) -> LocalExec {
    LocalExec::command("echo \"$LINE\" >> log").environment(map! { "LINE" => line.into_expr() })
}

/// The lines that were logged since the last call.
fn logged(project: &Project) -> Vec<String> {
    let lines = project.read("cdktf.out/log").lines().map(Into::into).collect();
    project.write("cdktf.out/log", "");
    lines
}

/// Runs `test` once for each engine, in a new project.
fn with_each_engine(test: impl Fn(&Project, &str)) {
    ENGINES.into_iter().for_each(|engine| test(&Project::default(), engine));
}

fn refusal(terraform: &Terraform) -> String {
    terraform.fail(&["apply", "-auto-approve", "-no-color"]).replace('\n', " ")
}

#[test]
fn lifecycle_rules_shape_the_plan() {
    with_each_engine(|project, engine| {
        let synth = |version: u8| {
            project.synth(|stack| {
                null::Provider::builder().add_to(stack);
                let resource =
                    || null::Resource::builder().triggers(map! { "a.b/c" => version, "kept" => 1 });
                let source = TerraformData::builder().input(version).add_to(stack, "source");
                let sources = TerraformData::builder()
                    .count(2, |data, index| data.input(index * version))
                    .add_to(stack, "sources");
                resource().create_before_destroy(true).add_to(stack, "first");
                resource().ignore_changes(|it| it.triggers()).add_to(stack, "attribute");
                resource().ignore_changes(|it| it.triggers().at("a.b/c")).add_to(stack, "key");
                resource().ignore_changes(|it| it.triggers().at("kept")).add_to(stack, "other_key");
                resource()
                    .ignore_all_changes()
                    .ignore_changes(|it| it.triggers())
                    .add_to(stack, "all");
                TerraformData::builder().replace_triggered_by(&source).add_to(stack, "by_resource");
                TerraformData::builder()
                    .replace_triggered_by(source.input())
                    .add_to(stack, "by_attribute");
                TerraformData::builder()
                    .count(2, |data, index| data.replace_triggered_by(sources.at(index)))
                    .add_to(stack, "by_instance");
                TerraformData::builder().prevent_destroy(true).add_to(stack, "precious");
            })
        };
        let terraform = synth(1).engine(engine, "default");
        terraform.apply();
        synth(2);
        let expected = [
            "create+delete null_resource.first",
            "delete+create null_resource.other_key",
            "delete+create terraform_data.by_attribute",
            "delete+create terraform_data.by_instance[1]",
            "delete+create terraform_data.by_resource",
            "update terraform_data.source",
            "update terraform_data.sources[1]",
        ];
        assert_eq!(terraform.changes(), expected);
        assert_mentions(
            &terraform.fail(&["plan", "-destroy", "-no-color"]),
            &["terraform_data.precious", "prevent_destroy"],
        );
    });
}

#[test]
fn conditions_stop_a_run_and_checks_warn() {
    with_each_engine(|project, engine| {
        project.write("status", "down");
        project.synth(|stack| {
            local::Provider::builder().add_to(stack);
            let broken = Variable::<String>::builder().default("").add_to(stack, "broken");
            let data = TerraformData::builder()
                .input(&broken)
                .precondition(broken.ne("before"), "Stopped before.")
                .postcondition(|data| {
                    (
                        data.output().ne("after"),
                        template!("Stopped {}.", data.output().cast::<String>()),
                    )
                })
                .add_to(stack, "data");
            Output::builder(1)
                .precondition(broken.ne("output"), "Stopped at the output.")
                .depends_on(&data)
                .add_to(stack, "one");
            let check = stack.check("health");
            let status = check
                .data(local::data::File::builder().filename(path::project("status")), "status");
            check.assert(
                status.content().eq("up"),
                template!("The status is {}.", status.content()),
            );
            check.assert(data.id().ne(""), "Never shown.");
        });
        let terraform = project.engine(engine, "default");
        let printed = terraform.apply();
        assert!(
            printed.contains("The status is down.") && !printed.contains("Never shown."),
            "{printed}"
        );
        for place in ["before", "after", "output"] {
            let message = refusal(&terraform.clone().envs([("TF_VAR_broken", place)]));
            assert_mentions(&message, &["Stopped", &format!(" {place}.")]);
        }
        assert_eq!(
            project.config("default")["output"]["one"]["depends_on"],
            json!(["terraform_data.data"])
        );
    });
}

#[test]
fn provisioners_run_in_order_and_after_what_they_depend_on() {
    with_each_engine(|project, engine| {
        project.synth(|stack| {
            let (early, late) = (stack.scope("early"), stack.scope("late"));
            let slow = TerraformData::builder().provisioner(|_| LocalExec::command("sleep 0.3"));
            slow.provisioner(|_| log("early")).add_to(&early.scope("inner"), "slow");
            late.depends_on(&early);
            let middle = TerraformData::builder()
                .input("mine")
                .provisioner(|_| log("z"))
                .provisioner(|_| LocalExec::command("exit 1").on_failure(OnFailure::Continue))
                .provisioner(|this| log(this.output().cast::<String>()))
                .provisioner(|_| {
                    LocalExec::command("echo \"${0}\" >> cdktf.out/log")
                        .interpreter(["bash", "-c"])
                        .working_dir("..")
                })
                .provisioner(|this| {
                    log(template!("goodbye {}", this.output().cast::<String>())).when_destroying()
                })
                .add_to(&late, "middle");
            TerraformData::builder()
                .depends_on(&middle)
                .count(1, |data, index| data.provisioner(|_| log(index)))
                .add_to(stack, "last");
        });
        let terraform = project.engine(engine, "default");
        terraform.apply();
        assert_eq!(logged(project), ["early", "z", "mine", "bash", "0"]);
        terraform.run(&["destroy", "-auto-approve"]);
        assert_eq!(logged(project), ["goodbye mine"]);
    });
}

#[test]
fn remote_provisioners_validate() {
    with_each_engine(|project, engine| {
        project.synth(|stack| {
            TerraformData::builder()
                .input("127.0.0.1")
                .connection(|this| {
                    Connection::host(this.output().cast::<String>()).user("root").port(2222)
                })
                .provisioner(|_| RemoteExec::inline(["true"]))
                .provisioner(|_| FileUpload::source("files/a", "/a"))
                .provisioner(|_| RemoteExec::script("start.sh").on_failure(OnFailure::Fail))
                .provisioner(|_| RemoteExec::scripts(["a.sh", "/b.sh"]))
                .provisioner(|this| {
                    FileUpload::content(this.id(), "C:/id")
                        .connection(Connection::host("127.0.0.1").type_("winrm").https(true))
                })
                .add_to(stack, "machine");
        });
        assert_eq!(
            project.engine(engine, "default").json(&["validate", "-json"])["diagnostics"],
            json!([])
        );
        let provisioners =
            &project.config("default")["resource"]["terraform_data"]["machine"]["provisioner"];
        assert_eq!(provisioners[1]["file"]["source"], "../files/a");
        assert_eq!(provisioners[3]["remote-exec"]["scripts"], json!(["../a.sh", "/b.sh"]));
    });
}

#[test]
fn an_element_uses_its_own_provider_or_its_scopes() {
    with_each_engine(|project, engine| {
        let module = "terraform {\n required_providers {\n random = {\n source = \
                      \"hashicorp/random\"\n configuration_aliases = [random.extra]\n}\n}\n}\n\
                      resource \"random_pet\" \"plain\" {}\nresource \"random_pet\" \"extra\" { \
                      provider = random.extra }";
        project.write("pets/main.tf", module);
        project.synth(|stack| {
            random::Provider::builder().add_to(stack);
            let [east, west] = ["east", "west"]
                .map(|alias| random::Provider::builder().alias(alias).add_to(stack));
            let scope = stack.scope("Default");
            scope.use_provider(&east);
            random::Pet::builder().add_to(stack, "a");
            random::Pet::builder().add_to(&scope, "b");
            random::Pet::builder().provider(&west).add_to(&scope, "c");
            untyped::module("./pets").pass_provider("random.extra", &west).add_to(&scope, "pets");
        });
        let terraform = project.engine(engine, "default");
        terraform.apply();
        let state = terraform.json(&["state", "pull"]);
        let used = state["resources"].as_array().unwrap().iter().map(|resource| {
            let alias = resource["provider"].as_str().unwrap().rsplit(']').next().unwrap();
            format!("{}{alias}", resource["name"].as_str().unwrap())
        });
        assert_eq!(Vec::from_iter(used), ["a", "b.east", "c.west", "extra.west", "plain.east"]);
    });
}

#[test]
fn objects_are_imported_moved_and_removed() {
    with_each_engine(|project, engine| {
        let number = || random::Integer::builder().min(1).max(99);
        let numbers = |stack: &Stack, id: &str| {
            number().for_each(list!["a", "b"].to_set(), |number, _| number).add_to(stack, id)
        };
        project.synth(|stack| {
            random::Provider::builder().add_to(stack);
            let one = number().import_from("11,1,99").add_to(stack, "one");
            let counted = number().count(1, |number, _| number).add_to(stack, "counted");
            Import::to(&counted.at(0)).id("22,1,99").add_to(stack);
            let keyed = numbers(stack, "keyed");
            Import::for_each(map! { "a" => 33, "b" => 44 }, |each| {
                Import::to(&keyed.at(each.key)).id(template!("{},1,99", each.value))
            })
            .add_to(stack);
            let addressed = number().add_to(stack, "addressed");
            Import::to_address("random_integer.addressed").id("55,1,99").add_to(stack);
            TerraformData::builder().input("data").add_to(stack, "data");
            let all = list![one, counted.at(0), keyed.at("a"), keyed.at("b"), addressed];
            stack.output("all", all.map(|number| number.result()));
        });
        let terraform = project.engine(engine, "default");
        terraform.apply();
        terraform.assert_settled();
        assert_eq!(terraform.outputs()["all"], json!([11, 22, 33, 44, 55]));

        project.synth(|stack| {
            random::Provider::builder().add_to(stack);
            numbers(stack, "renamed");
            stack.moved("random_integer.keyed", "random_integer.renamed");
            number().add_to(stack, "single");
            stack.moved("random_integer.counted[0]", "random_integer.single");
            stack.removed("random_integer.one", Removal::forget());
            stack.removed("random_integer.addressed", Removal::destroy());
            let farewell =
                Removal::destroy().provisioner(|this| log(this.attr("output").cast::<String>()));
            stack.removed("terraform_data.data", farewell);
        });
        let expected = [
            "delete random_integer.addressed",
            "delete terraform_data.data",
            "forget random_integer.one",
            "move random_integer.renamed[\"a\"]",
            "move random_integer.renamed[\"b\"]",
            "move random_integer.single",
        ];
        assert_eq!(terraform.changes(), expected);
        terraform.apply();
        assert_eq!(logged(project), ["data"]);
    });
}

#[test]
fn actions_run_at_their_events() {
    let project = Project::default();
    project.synth(|stack| {
        local::Provider::builder().add_to(stack);
        let version = stack.variable::<u8>("release");
        let command =
            || local::action::Command::builder().command("sh").arguments(["-c", "cat >> log"]);
        let created = command().stdin("created\n").add_to(stack, "created");
        let updated = command()
            .for_each(list!["updated"].to_set(), |action, each| {
                action.stdin(template!("{} {version}\n", each.key))
            })
            .add_to(stack, "updated");
        TerraformData::builder()
            .input(&version)
            .action_trigger([Event::AfterCreate], &created, true)
            .action_trigger([Event::BeforeUpdate], &updated.at("updated"), version.gt(2))
            .add_to(stack, "data");
    });
    let terraform = project.terraform();
    for version in ["1", "2", "3"] {
        terraform.clone().envs([("TF_VAR_release", version)]).apply();
    }
    assert_eq!(logged(&project), ["created", "updated 3"]);
}

#[test]
fn what_would_pass_synthesis_and_fail_later_names_both_places() {
    let message = faults(|stack| {
        random::Provider::builder().add_to(stack);
        random::Provider::builder().add_to(stack);
    });
    assert_mentions(&message, &["configured twice", ".alias("]);
    assert_eq!(message.matches("lifecycle.rs:").count(), 2, "{message}");

    let message = faults(|stack| {
        let data = TerraformData::builder().add_to(stack, "data");
        Import::to(&data).id(data.id()).add_to(stack);
    });
    assert_mentions(&message, &["cycle", "default/data (", "default/import ("]);

    let message = faults(|stack| {
        let data = TerraformData::builder().add_to(stack, "data");
        data.edit(|builder| builder.import_from(data.id()));
    });
    assert_mentions(&message, &["cycle", "default/data ("]);

    let message = faults(|stack| {
        let first = TerraformData::builder().add_to(stack, "first");
        let second = TerraformData::builder().input(first.id()).add_to(stack, "second");
        first.edit(|builder| builder.input(second.id()));
    });
    assert_mentions(&message, &["cycle", "default/first (", "default/second ("]);
}
