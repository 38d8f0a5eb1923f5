//! Stacks with a `cloud` block, on a mock of HCP Terraform.

use serde_json::{Value, json};
use testkit::{ENGINES, Execution, Hcp, Workspace};

use crate::sandbox::*;

/// A project whose stack `web` reads a value of the stack `base`. Both leave the host and the
/// organization to the environment.
fn linked_stacks(engine: &'static str) -> Sandbox {
    let project = Sandbox::rust(engine, "--local");
    project.write(
        "src/main.rs",
        r#"use cdk_core::prelude::*;

        fn main() -> cdk_core::Result<()> {
            let app = App::new()?;
            let [base, web] = ["base", "web"].map(|name| {
                let stack = app.stack(name);
                stack.backend(backend::Cloud::builder().workspaces(|w| w.name(name)));
                stack
            });
            let network = TerraformData::builder().input("first").add_to(&base, "network");
            let site = TerraformData::builder().input(network.input()).add_to(&web, "site");
            web.output("network", site.input());
            app.synth()
        }"#,
    );
    project
}

#[test]
fn a_consumer_reads_the_host_and_organization_that_the_environment_names() {
    let mut project = linked_stacks("terraform");
    assert_has(&project.fails("synth"), &["names no organization", "src/main.rs", "TF_CLOUD_ORG"]);

    project.env.push(("TF_CLOUD_ORGANIZATION".into(), "acme".into()));
    project.env.push(("TF_CLOUD_HOSTNAME".into(), "127.0.0.1:1".into()));
    project.ok("synth");
    let config = project.read_json("cdktf.out/stacks/web/cdk.tf.json");
    assert_eq!(
        config["data"]["terraform_remote_state"]["cross-stack-reference-input-base"]["config"],
        json!({"hostname": "127.0.0.1:1", "organization": "acme", "workspaces": {"name": "base"}})
    );
}

/// Starts a mock, and points the project's `cloud` blocks at it.
fn connect(project: &mut Sandbox, execution: Execution) -> Hcp {
    let hcp = Hcp::start(project.engine, execution);
    project.env.extend(hcp.env());
    project.env.push(("TF_CLOUD_HOSTNAME".into(), hcp.hostname().into()));
    project.env.push(("TF_CLOUD_ORGANIZATION".into(), Hcp::ORGANIZATION.into()));
    hcp
}

/// A project with no stack yet, and its mock.
fn start(engine: &'static str, execution: Execution) -> (Sandbox, Hcp) {
    let mut project = Sandbox::with_stacks(engine, json!({}));
    let hcp = connect(&mut project, execution);
    (project, hcp)
}

/// Makes `stack` the project's only stack, `web`, with these settings of `workspaces`.
fn set_stack(project: &Sandbox, hcp: &Hcp, workspaces: Value, stack: Value) {
    let cloud = json!({
        "hostname": hcp.hostname(), "organization": Hcp::ORGANIZATION, "workspaces": workspaces,
    });
    project.set_stacks(json!({"web": with(stack, "terraform", json!({"cloud": cloud}))}));
}

fn workspace(name: &str, execution: Execution) -> Workspace {
    Workspace { name: name.into(), execution, ..Workspace::default() }
}

fn value_in(hcp: &Hcp, workspace: &str) -> Value {
    hcp.state(workspace)["outputs"]["value"]["value"].take()
}

fn deploy_change_and_destroy_linked_stacks(engine: &'static str, execution: Execution) {
    let mut project = linked_stacks(engine);
    let hcp = connect(&mut project, execution);
    assert_has(&project.ok("deploy * --auto-approve"), &["1 created", "network = \"first\""]);
    assert_eq!(hcp.state("web")["outputs"]["network"]["value"], "first");
    assert_eq!(hcp.run_statuses().is_empty(), execution == Execution::Local);

    // The second day starts without the output folder, as a fresh clone does.
    std::fs::remove_dir_all(project.path("cdktf.out")).unwrap();
    assert_eq!(project.ok("diff *").matches("no changes").count(), 2);
    assert_eq!(project.ok("deploy * --auto-approve").matches("no changes").count(), 2);
    project.edit("src/main.rs", "first", "second");
    assert_has(&project.ok("diff base"), &["\"first\"", "\"second\"", "1 to update"]);
    assert!(!hcp.run_statuses().contains(&"planned_and_saved"), "a diff leaves no run to apply");
    project.ok("deploy * --auto-approve");
    assert_has(&project.ok("output web"), &["network = \"second\""]);

    project.ok("destroy * --auto-approve");
    assert_eq!(hcp.workspace_names().len(), 2);
    for name in ["base", "web"] {
        assert_eq!(hcp.state(name)["resources"], json!([]));
    }
}

#[test]
fn linked_stacks_work_with_local_execution() {
    for engine in ENGINES {
        deploy_change_and_destroy_linked_stacks(engine, Execution::Local);
    }
}

#[test]
fn linked_stacks_work_with_remote_execution() {
    deploy_change_and_destroy_linked_stacks("terraform", Execution::Remote);
}

#[test]
fn a_remote_run_takes_variables_hides_secrets_and_reports_a_failure() {
    for engine in ENGINES {
        let (project, hcp) = start(engine, Execution::Remote);
        let variable = json!({"word": {"sensitive": true}});
        let provisioner = json!([{"local-exec": {"command": "echo ${var.word} >&2; exit 1"}}]);
        let resource = json!({"terraform_data": {"it": {"provisioner": provisioner}}});
        let stack = json!({"variable": variable, "resource": resource});
        set_stack(&project, &hcp, json!({"name": "web"}), stack);
        let printed = project.fails("deploy --auto-approve --var word=hunter2");
        assert_has(&printed, &["1 to create", "local-exec provisioner error"]);
        assert_lacks(&printed, &["hunter2"]);
        assert_eq!(hcp.run_statuses(), ["errored"]);
    }
}

#[test]
fn a_workspace_connected_to_version_control_can_be_diffed_but_not_deployed() {
    for engine in ENGINES {
        let (project, hcp) = start(engine, Execution::Remote);
        hcp.add(Workspace { has_vcs: true, ..workspace("web", Execution::Remote) });
        set_stack(&project, &hcp, json!({"name": "web"}), holding("one"));
        assert_has(&project.fails("deploy --auto-approve"), &["connected to version control"]);
        assert_eq!(hcp.upload_count(), 0);
        assert_has(&project.ok("diff"), &["input = \"one\"", "1 to create"]);
        assert_eq!(hcp.run_statuses(), ["planned_and_finished"]);
    }
}

/// Stacks that need a file of the project, each with the path that it names.
fn stacks_that_need_project_files(project: &Sandbox) -> [(&'static str, Value); 2] {
    project.write("modules/site/main.tf", "output \"value\" { value = \"a.txt\" }");
    project.write("pages/a.txt", "");
    let module = json!({"site": {"source": "../../../modules/site"}});
    [
        ("modules/site", with(holding("${module.site.value}"), "module", module)),
        // Without the folder this is not an error, but an empty set.
        ("pages", holding(r#"${join(",", fileset("../../../pages", "*"))}"#)),
    ]
}

#[test]
fn files_outside_the_upload_are_refused_unless_the_run_is_local() {
    let (project, hcp) = start("terraform", Execution::Remote);
    for (path, stack) in stacks_that_need_project_files(&project) {
        set_stack(&project, &hcp, json!({"name": "web"}), stack);
        for command in ["diff", "deploy --auto-approve"] {
            assert_has(&project.fails(command), &["stack web", path, "fix:", "copy_in"]);
        }
    }
    assert_eq!(hcp.upload_count(), 0);

    let (project, hcp) = start("terraform", Execution::Local);
    for (_, stack) in stacks_that_need_project_files(&project) {
        set_stack(&project, &hcp, json!({"name": "web"}), stack);
        project.ok("deploy --auto-approve");
        assert_eq!(value_in(&hcp, "web"), "a.txt");
    }
}

#[test]
fn a_workspace_with_a_working_directory_gets_the_whole_project() {
    for (working_directory, works) in [("cdktf.out/stacks/web", true), ("", false)] {
        let (project, hcp) = start("terraform", Execution::Remote);
        let working_directory = working_directory.into();
        hcp.add(Workspace { working_directory, ..workspace("web", Execution::Remote) });
        project.write(".terraformignore", "target/\n");
        let [_, (_, stack)] = stacks_that_need_project_files(&project);
        set_stack(&project, &hcp, json!({"name": "web"}), stack);
        if works {
            project.ok("deploy --auto-approve");
            assert_eq!(value_in(&hcp, "web"), "a.txt");
        } else {
            assert_has(&project.fails("deploy --auto-approve"), &["pages", "working directory"]);
            assert_eq!(hcp.state("web"), Value::Null);
        }
    }
}

#[test]
fn a_module_and_a_file_that_are_copied_in_reach_a_remote_run() {
    let mut project = Sandbox::rust("terraform", "--local");
    let hcp = connect(&mut project, Execution::Remote);
    project.write("files/site/main.tf", "output \"name\" { value = \"site\" }");
    project.write("files/motd", "hello");
    project.write(
        "src/main.rs",
        r#"use cdk_core::prelude::*;

        fn main() -> cdk_core::Result<()> {
            let app = App::new()?;
            let stack = app.stack("web");
            stack.backend(backend::Cloud::builder().workspaces(|w| w.name("web")));
            // Here
            cdk_core::untyped::module("./files/site").add_to(&stack, "site");
            stack.output("value", fns::file(path::project("files/motd")));
            app.synth()
        }"#,
    );
    assert_has(&project.fails("deploy --auto-approve"), &["files/motd", "files/site", "copy_in"]);
    project.edit("src/main.rs", "// Here", r#"stack.copy_in("files");"#);
    project.ok("deploy --auto-approve");
    assert_eq!(value_in(&hcp, "web"), "hello");
}

#[test]
fn the_workspace_option_chooses_among_tagged_workspaces_and_refuses_any_other() {
    for engine in ENGINES {
        let (project, hcp) = start(engine, Execution::Local);
        for name in ["dev", "prod"] {
            hcp.add(Workspace { tags: vec!["web".into()], ..workspace(name, Execution::Local) });
        }
        set_stack(&project, &hcp, json!({"tags": ["web"]}), holding("${terraform.workspace}"));
        assert_has(&project.fails("diff"), &["stack web", "fix:", "--workspace"]);
        for name in ["dev", "prod"] {
            project.ok(&format!("deploy --auto-approve --workspace {name}"));
            assert_eq!(value_in(&hcp, name), name);
        }
        assert_has(&project.ok("diff --workspace dev"), &["no changes"]);
        for command in ["deploy", "destroy"] {
            let printed = project.fails(&format!("{command} --auto-approve --workspace prdo"));
            assert_has(&printed, &["prdo", "fix:"]);
        }
        project.terraform("web").run(&["workspace", "select", "prod"]);
        assert_has(&project.ok("output"), &["value = \"prod\""]);
        project.ok("destroy --auto-approve --workspace dev");
        assert_eq!([value_in(&hcp, "dev"), value_in(&hcp, "prod")], [Value::Null, json!("prod")]);
        assert_eq!(hcp.workspace_names(), ["dev", "prod"]);

        let (project, hcp) = start(engine, Execution::Local);
        set_stack(&project, &hcp, json!({"name": "web"}), holding("one"));
        let printed = project.fails("deploy --auto-approve --workspace dev");
        assert_has(&printed, &["stack web", "dev", "fix:", "tags"]);
        assert_eq!(hcp.workspace_names(), [""; 0]);
        for _ in 0..2 {
            project.ok("deploy --auto-approve --workspace web");
        }
        assert_eq!(value_in(&hcp, "web"), "one");
    }
}

#[test]
fn a_state_is_migrated_to_and_from_a_workspace() {
    for (engine, execution) in [("terraform", Execution::Remote), ("tofu", Execution::Local)] {
        let (project, hcp) = start(engine, execution);
        project.set_stacks(json!({"web": holding("one")}));
        project.ok("deploy --auto-approve");
        let resources = project.read_json("terraform.web.tfstate")["resources"].take();

        for name in ["first", "second"] {
            set_stack(&project, &hcp, json!({"name": name}), holding("one"));
            assert_has(&project.fails("deploy --auto-approve"), &["--migrate-state"]);
            assert_has(&project.ok("deploy --auto-approve --migrate-state"), &["no changes"]);
            assert_eq!(hcp.state(name)["resources"], resources);
        }

        project.set_stacks(json!({"web": holding("one")}));
        assert_has(&project.ok("deploy --auto-approve --migrate-state"), &["no changes"]);
        assert_eq!(project.read_json("terraform.web.tfstate")["resources"], resources);
        project.terraform("web").assert_settled();
    }
}
