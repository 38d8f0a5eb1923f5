//! `cargo run && terraform apply`.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use serde_json::json;
use testkit::ENGINES;

use crate::api::{KEY, TOKEN};
use crate::project::*;

const STATE: &str = "terraform.main.tfstate";

#[test]
fn a_row_goes_through_its_whole_life() {
    for engine in ENGINES {
        let project = Project::new(engine);
        let api = &project.api;
        project.synth(FIRST, json!({"label": "a", "marker": true, "quota": true}));
        let terraform = project.terraform(FOLDER).init();
        let lock_file = project.read(&format!("{FOLDER}/.terraform.lock.hcl"));

        let plan = terraform.plan();
        let mut changes = plan["resource_changes"].as_array().unwrap().iter();
        let change = &changes.find(|it| it["type"] == "acme_row").unwrap()["change"];
        assert_eq!(change["after_unknown"]["limits"]["soft"], true);
        assert_eq!(
            [&change["after"]["zone"], &change["after"]["limits"]["hard"]],
            [&json!("east"), &json!(100)]
        );
        terraform.apply();
        terraform.assert_settled();
        let created = api.only_row();
        assert_eq!(json!([created["limits"], created["password"]]), json!([[5, 100], PASSWORD]));
        assert_eq!(terraform.outputs(), json!({"quota": 20, "key": created["key"]}));
        assert_lacks(&project.read(STATE), &[PASSWORD, TOKEN]);

        // The marker is replaced whenever the row's id may change.
        project.synth(FIRST, json!({"label": "b", "marker": true}));
        assert_has(&terraform.apply(), &["0 added, 1 changed, 0 destroyed"]);
        let (updated, id) = (api.only_row(), created["id"].as_str().unwrap());
        assert_eq!(json!([updated["id"], updated["label"]]), json!([id, "b"]));

        api.rows().get_mut(id).unwrap()["label"] = json!("drifted");
        assert_has(&terraform.apply(), &["\"drifted\" -> \"b\"", "0 added, 1 changed"]);
        assert_eq!(api.only_row()["label"], "b");

        project.synth(FIRST, json!({"label": "b", "zone": "west", "marker": true}));
        assert_has(&terraform.apply(), &["forces replacement", "2 added, 0 changed, 2 destroyed"]);
        assert_ne!(api.only_row()["id"], id);

        api.rows().clear();
        assert_has(&terraform.apply(), &["acme_row.row will be created"]);
        let row = api.only_row();

        terraform.run(&["state", "rm", "acme_row.row"]);
        let wanted = json!({"label": "b", "zone": "west", "marker": true, "import": row["id"]});
        project.synth(FIRST, wanted);
        assert_has(&terraform.apply(), &["1 imported, 0 added, 0 changed, 0 destroyed"]);
        assert_eq!(api.only_row(), row);

        // From here on the program is another build, with no `init`.
        project.synth(SECOND, json!({"title": "B"}));
        let refusal = terraform.fail(&["apply", "-auto-approve"]);
        assert_has(&refusal, &["no longer has the type `rust_marker`", "put the type back"]);
        project.synth(FIRST, json!({"label": "stubborn", "zone": "west"}));
        assert_has(&terraform.apply(), &["0 added, 1 changed, 1 destroyed"]);
        project.synth(FIRST, json!({}));
        assert_has(&terraform.fail(&["apply", "-auto-approve"]), &["cannot delete it"]);

        // A plan of the first edition has a state that the second would misread.
        project.synth(FIRST, json!({}));
        terraform.run(&["plan", "-out=old.plan"]);
        project.synth(SECOND, json!({}));
        terraform.fail(&["apply", "old.plan"]);
        assert_eq!(api.only_row()["label"], "stubborn");

        project.synth(SECOND, json!({"title": "STUBBORN"}));
        assert_has(&terraform.apply(), &["0 added, 0 changed, 0 destroyed"]);
        assert_has(&project.read(STATE), &["\"title\":", "STUBBORN"]);
        project.synth(SECOND, json!({}));
        terraform.apply();
        assert!(api.rows().is_empty());
        assert_eq!(project.read(&format!("{FOLDER}/.terraform.lock.hcl")), lock_file);
    }
}

#[test]
fn a_failed_create_is_recorded_and_no_secret_reaches_a_log() {
    for engine in ENGINES {
        let project = Project::new(engine);
        project.synth(FIRST, json!({"label": "panics"}));
        let log = project.root.join("log").display().to_string();
        let terraform = project.terraform(FOLDER).init();
        let logged = terraform.clone().envs([("TF_LOG", "trace"), ("TF_LOG_PATH", &log)]);

        let panicked = logged.fail(&["apply", "-auto-approve"]);
        let parts = ["Cannot create acme_row", "with the key (sensitive)", "first-edition.rs:"];
        assert_has(&panicked, &parts);
        let first = project.api.only_row();
        let refused = logged.envs([("TF_VAR_token", "mistyped-token")]).fail(&["plan"]);
        assert_has(&refused, &["Cannot read acme_row", "(sensitive) is no valid token"]);
        let log = project.read("log");
        assert!(log.contains("POST /rows with (sensitive)") && log.contains("on standard error"));
        assert_lacks(&(log + &panicked + &refused), &[TOKEN, KEY, PASSWORD, "mistyped-token"]);

        // A terminal sends Ctrl-C to the provider too, and `cargo cdktf` only to the engine.
        for (target, earlier) in [("-", Some(first)), ("", None)] {
            let earlier = earlier.unwrap_or_else(|| project.api.only_row())["id"].clone();
            project.synth(FIRST, json!({"label": "hangs"}));
            let mut apply = terraform.command(&["apply", "-auto-approve"]);
            let apply =
                testkit::spawn(apply.process_group(0).stdout(Stdio::null()).stderr(Stdio::piped()));
            let id = testkit::wait_until("the tainted row is replaced", || {
                project.api.rows().keys().find(|id| earlier != **id).cloned()
            });
            let target = format!("{target}{}", apply.id());
            testkit::succeed(Command::new("bash").args(["-c", "kill -INT -- $0", &target]));
            assert_has(&testkit::printed(&apply.wait_with_output().unwrap()), &["interrupted"]);
            assert_has(&project.read(STATE), &["tainted", &format!("\"{id}\"")]);
        }
        terraform.run(&["destroy", "-auto-approve"]);
        assert!(project.api.rows().is_empty());
    }
}
