//! What lies in a stack's folder that synthesis did not write: results, configuration and states.

use std::fs;

use cdk_core::prelude::*;

use crate::sandbox::*;
use crate::team::*;

const DEPLOY: &str = "deploy * --auto-approve";

#[test]
fn files_that_an_apply_writes_outlive_the_output_folder() {
    let checkout = Checkout::new("terraform");
    checkout.write("files/key.pem", "stale");
    let program = |app: &App| {
        let stack = with_files(app.stack("web"));
        stack.copy_in("files");
        local::File::builder().filename("key.pem").content("fresh").add_to(&stack, "key");
        let once = LocalExec::command("mkdir keys; echo generated > keys/id");
        TerraformData::builder().provisioner(|_| once).add_to(&stack, "once");
    };
    checkout.edit_to(program).ok(DEPLOY);
    fs::remove_dir_all(checkout.path("cdktf.out")).unwrap();
    checkout.edit_to(program).ok("diff --detailed-exitcode");
    let contents = || {
        ["key.pem", "keys/id"].map(|name| checkout.read(&format!("cdktf.out/stacks/web/{name}")))
    };
    assert_eq!(contents(), ["fresh", "generated\n"]);
    assert_lacks(&checkout.status(), &["keys/id"]);

    fs::remove_file(checkout.path("files/key.pem")).unwrap();
    checkout.edit_to(program);
    assert_eq!(contents(), ["fresh", "generated\n"]);
}

#[test]
fn configuration_that_the_program_did_not_write_is_applied_only_when_asked_for() {
    let checkout = Checkout::new("terraform");
    let program = |app: &App| _ = data(&app.stack("web"), "site", "x");
    let extra = "resource \"terraform_data\" \"extra\" {}";
    checkout.edit_to(program).write("cdktf.out/stacks/web/extra.tf", extra);
    for command in [DEPLOY, "diff"] {
        assert_has(&checkout.fails(command), &["cdktf.out/stacks/web/extra.tf", "copy_in"]);
    }
    assert_has(&checkout.ok("diff --allow-extra-configuration"), &["2 to create"]);
    checkout.write("cdktf.out/stacks/web/terraform.tfvars", "");
    assert_has(&checkout.fails(DEPLOY), &["extra.tf", "terraform.tfvars"]);
    fs::remove_file(checkout.path("cdktf.out/stacks/web/terraform.tfvars")).unwrap();
    checkout.write("extra.tf", extra);
    checkout.edit_to(|app| {
        program(app);
        app.stack("web").copy_in("extra.tf");
    });
    assert_has(&checkout.ok(DEPLOY), &["2 created"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_state_survives_a_disk_that_fills_up_during_the_apply() {
    for engine in testkit::ENGINES {
        let (checkout, marks) = (Checkout::new(engine), tempfile::tempdir().unwrap());
        let program = |app: &App, is_second: bool| {
            let stack = app.default_stack();
            (0..20).for_each(|number| _ = data(&stack, &format!("old{number}"), number));
            if is_second {
                let command = LocalExec::command(format!(
                    "echo made >> {}/fill; cat /dev/zero > ../fill 2>/dev/null; true",
                    marks.path().display()
                ));
                let fill = TerraformData::builder().provisioner(|_| command).add_to(&stack, "fill");
                for number in 0..20 {
                    let mark = LocalExec::command(format!(
                        "echo made >> {}/{number}",
                        marks.path().display()
                    ));
                    let resource =
                        TerraformData::builder().input("x".repeat(2000)).depends_on(&fill);
                    resource.provisioner(|_| mark).add_to(&stack, format!("new{number}"));
                }
            }
        };
        checkout.edit_to(|app| program(app, false)).ok(DEPLOY);
        checkout.edit_to(|app| program(app, true));
        // The small disk exists only in a namespace of this script's own.
        let script = r#"mkdir ../disk && mount -t tmpfs -o size=16m none ../disk && cp -a . ../disk && cd ../disk || exit
            "$0" deploy --auto-approve; echo "deploy: $?"
            rm fill; rm -r cdktf.out/.terraform
            "$0" destroy --auto-approve; echo "destroy: $?"
            "$0" state restore default && "$0" deploy --auto-approve; echo "again: $?""#;
        let mut command = checkout.program("unshare");
        command.args([
            "-rm",
            "sh",
            "-c",
            &format!("exec 2>&1; {script}"),
            env!("CARGO_BIN_EXE_cargo-cdktf"),
        ]);
        let unsaved = "recorded only in terraform.default@default.tfstate.unsaved";
        assert_has(
            &testkit::succeed(&mut command),
            &[unsaved, "deploy: 1", unsaved, "state restore default", "destroy: 1", "again: 0"],
        );
        // Each was made once, by the first deploy or by the second.
        let read = |name: &str| fs::read_to_string(marks.path().join(name)).unwrap();
        assert!(
            (0..20).all(|number| read(&number.to_string()) == "made\n") && read("fill") == "made\n"
        );
    }
}

#[test]
fn a_state_survives_an_outage_of_its_backend() {
    let storage = Storage::postgres();
    let Storage::Postgres(server) = &storage else { unreachable!() };
    for (engine, is_plain) in [("terraform", false), ("tofu", false), ("terraform", true)] {
        let (checkout, schema) = (Checkout::new(engine), format!("{engine}_{is_plain}"));
        let rename = |from: &str, to: &str| format!("alter table {schema}.{from} rename to {to}");
        let program = |app: &App| {
            let outage =
                format!("psql '{}' -c '{}'", server.connection_string(), rename("states", "away"));
            let resource = TerraformData::builder().provisioner(|_| LocalExec::command(outage));
            resource.add_to(&storage.stack(app, "web", &schema), "it");
        };
        checkout.edit_to(program);
        if is_plain {
            checkout.terraform("web").init().fail(&["apply", "-auto-approve"]);
        } else {
            assert_has(&checkout.fails(DEPLOY), &["could not save its state", "state restore web"]);
            fs::remove_dir_all(checkout.path("cdktf.out")).unwrap();
        }
        server
            .query(&format!("drop table if exists {schema}.states; {}", rename("away", "states")));
        for command in [DEPLOY, "diff", "output", "destroy --auto-approve"] {
            assert_has(
                &checkout.edit_to(program).fails(command),
                &["terraform.web@default.tfstate.unsaved"],
            );
        }
        assert_lacks(&checkout.status(), &["unsaved"]);
        checkout.ok("state restore web");
        checkout.ok("diff --detailed-exitcode");
    }
}
