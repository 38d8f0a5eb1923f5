//! The record of stacks: a fresh clone knows all that the folder which deployed knows.

use std::fs;

use cdk_core::prelude::*;
use serde_json::json;
use testkit::{ENGINES, Postgres, git, succeed};

use crate::sandbox::*;
use crate::team::*;
use crate::workflow::main_rs;

const DEPLOY: &str = "deploy * --auto-approve";

fn site(storage: &Storage, app: &App, name: &str, key: &str) -> Stack {
    let stack = storage.stack(app, name, key);
    data(&stack, "site", "pages");
    stack
}

#[test]
fn a_fresh_clone_knows_of_a_renamed_stack() {
    for (storage, engine) in Storage::all().zip(ENGINES.into_iter().cycle()) {
        let first = Checkout::with(engine, &storage);
        first.edit_to(|app| _ = site(&storage, app, "old", "old")).commit().ok(DEPLOY);
        let clone = first.cloned();
        clone.edit_to(|app| _ = site(&storage, app, "new", "new"));
        let line = r#"add `app.stack("new").moved_from("old");`"#;
        for command in [DEPLOY, "diff", "output", "destroy new --auto-approve"] {
            assert_has(&clone.fails(command), &["1 resource like its own", "a second time", line]);
        }

        clone.edit_to(|app| _ = site(&storage, app, "new", "new").moved_from("old"));
        assert_has(
            &clone.exits(2, "diff --detailed-exitcode"),
            &["the state moves from", "no changes to resources"],
        );
        first.ok("diff --detailed-exitcode");
        assert_lacks(&clone.ok(DEPLOY), &["Created", "Deleted"]);
        assert_eq!(clone.resources("new"), ["terraform_data.site"]);
        assert_has(&clone.status(), &[" D cdktf.stacks/old."]);
        assert_lacks(&clone.ok("diff --detailed-exitcode"), &["warning"]);

        // A checkout from before the rename must not start again from the emptied state.
        assert_has(&first.fails(DEPLOY), &["the state of stack old has moved to", "new"]);
        // Nor does it matter that CI commits nothing.
        let next = first.cloned();
        next.edit_to(|app| _ = site(&storage, app, "new", "new").moved_from("old"));
        assert_lacks(&next.ok("diff --detailed-exitcode"), &["warning"]);
    }
}

#[test]
fn a_fresh_clone_knows_of_a_changed_backend_and_migrates_every_workspace() {
    for (storage, engine) in Storage::all().zip(ENGINES.into_iter().cycle().skip(1)) {
        let first = Checkout::with(engine, &storage);
        first.edit_to(|app| _ = site(&storage, app, "web", "one")).commit().ok(DEPLOY);
        first.ok("deploy --auto-approve -w prod");
        let clone = first.cloned();
        clone.edit_to(|app| _ = site(&storage, app, "web", "two"));
        for command in [DEPLOY, "destroy --auto-approve -w prod"] {
            assert_has(
                &clone.fails(command),
                &["has changed", "tracks 1 resource", "migrate_state()", "--migrate-state"],
            );
        }
        assert_lacks(&clone.ok("deploy --auto-approve --migrate-state"), &["Created"]);
        clone.ok("diff --detailed-exitcode -w prod");

        // The line does in CI what the flag does, here on the way back.
        let next = clone.commit().cloned();
        next.edit_to(|app| _ = site(&storage, app, "web", "one").migrate_state());
        assert_lacks(&next.ok(DEPLOY), &["Created"]);
        first.ok("diff --detailed-exitcode -w prod");
    }
}

#[test]
fn a_fresh_clone_can_destroy_a_dropped_stack_which_blocks_nothing_else() {
    for storage in Storage::all() {
        let (first, objects) =
            (Checkout::with("terraform", &storage), tempfile::tempdir().unwrap());
        let object = objects.path().join("rows");
        first.edit_to(|app| {
            site(&storage, app, "web", "web");
            let gone = with_files(storage.stack(app, "gone", "gone"));
            local::File::builder()
                .filename(object.to_str().unwrap())
                .content("rows")
                .add_to(&gone, "rows");
        });
        first.commit().ok(DEPLOY);
        let clone = first.cloned();
        clone.edit_to(|app| {
            site(&storage, app, "web", "web");
            data(&storage.stack(app, "unrelated", "unrelated"), "queue", "jobs");
        });
        let warning = ["stack gone has left the program, and still has 1 resource", "destroy gone"];
        assert_has(&clone.ok(DEPLOY), &warning);
        assert_has(&clone.fails("destroy * --auto-approve"), &["stack gone still has resources"]);
        assert!(object.exists());
        assert_has(&clone.ok("destroy gone --auto-approve"), &["1 DELETED"]);
        assert!(!object.exists());
        assert_has(&clone.status(), &[" D cdktf.stacks/gone."]);
        assert_lacks(&[clone.ok("diff *"), clone.ok("list")].concat(), &["gone"]);
    }
}

#[test]
fn a_provider_that_may_hold_a_secret_is_not_recorded() {
    let first = Checkout::new("terraform");
    let provider = |app: &App| {
        tls::Provider::builder()
            .proxy(|proxy| proxy.url("http://127.0.0.1:9").username("s3cret"))
            .add_to(&app.stack("gone"))
    };
    first.edit_to(|app| {
        provider(app);
        tls::PrivateKey::builder().algorithm("ED25519").add_to(&app.stack("gone"), "key");
    });
    first.commit().ok(DEPLOY);
    assert_lacks(&succeed(git(&first.root).args(["log", "-p"])), &["s3cret"]);
    fs::remove_dir_all(first.path("cdktf.out")).unwrap();
    first.edit_to(|app| _ = data(&app.stack("web"), "site", "x"));
    assert_has(
        &first.fails("destroy gone --auto-approve"),
        &["its provider tls", "add `app.stack(\"gone\")` back"],
    );
    assert_has(
        &first.edit_to(|app| _ = provider(app)).ok("destroy gone --auto-approve"),
        &["1 DELETED"],
    );
}

#[test]
fn a_local_state_that_is_not_where_it_was_is_not_taken_for_a_new_one() {
    let program = |app: &App| _ = data(&app.stack("web"), "site", "x");
    let missing =
        ["stack web has had resources, but terraform.web.tfstate is missing", "state forget web"];
    let first = Checkout::new("terraform");
    // The commit comes first, so only git's own folder can tell another worktree of the deploy.
    first.edit_to(program).commit().ok(DEPLOY);
    assert_has(&first.worktree().edit_to(program).fails(DEPLOY), &missing);
    assert_has(&first.commit().cloned().edit_to(program).fails(DEPLOY), &missing);

    let state = first.read("terraform.web.tfstate");
    succeed(git(&first.root).args(["reset", "-q", "--hard", "HEAD~"]));
    succeed(git(&first.root).args(["clean", "-qfdx"]));
    for command in [DEPLOY, "destroy --auto-approve"] {
        assert_has(&first.edit_to(program).fails(command), &missing);
    }
    first.write("terraform.web.tfstate", &state);
    first.ok("diff --detailed-exitcode");

    // Plain Terraform leaves no note, but it leaves a backup.
    let plain = Checkout::new("terraform");
    plain.edit_to(program).write("terraform.web.tfstate.backup", &state);
    assert_has(&plain.fails(DEPLOY), &[missing[0], "terraform.web.tfstate.backup has the state"]);
    plain.write("terraform.web.tfstate", "");
    assert_has(&plain.fails(DEPLOY), &missing);
    plain.ok("state forget web");
    assert_has(&plain.ok(DEPLOY), &["1 created"]);
    assert_eq!(plain.read("terraform.web.tfstate.backup.forgotten-1"), state);
}

#[test]
fn a_selected_workspace_is_not_lost_with_the_output_folder() {
    for storage in [Storage::local(), Storage::postgres()] {
        let checkout = Checkout::with("terraform", &storage);
        let program = |app: &App| _ = site(&storage, app, "web", "web");
        let terraform = checkout.edit_to(program).terraform("web").init();
        terraform.run(&["workspace", "new", "prod"]);
        match storage {
            Storage::Local(_) => terraform.apply(),
            _ => checkout.ok(DEPLOY),
        };
        fs::remove_dir_all(checkout.path("cdktf.out")).unwrap();
        assert_has(
            &checkout.edit_to(program).fails(DEPLOY),
            &["had the workspace prod selected", "`--workspace prod`"],
        );
        checkout.ok("diff --detailed-exitcode --workspace prod");
        assert_has(&checkout.ok("deploy --auto-approve --workspace default"), &["1 created"]);
        checkout.ok("diff --detailed-exitcode");
    }
}

#[test]
fn destroy_refuses_a_workspace_that_was_never_deployed() {
    for (storage, engine) in Storage::all().zip(ENGINES.into_iter().cycle()) {
        let checkout = Checkout::with(engine, &storage);
        checkout
            .edit_to(|app| _ = site(&storage, app, "web", "web"))
            .ok("deploy --auto-approve -w prod");
        assert_has(
            &checkout.fails("destroy --auto-approve -w prdo"),
            &["nothing is deployed in the workspace prdo", "resources: prod"],
        );
        assert_has(&checkout.fails("output -w prdo"), &["nothing is deployed"]);
        assert_lacks(&checkout.terraform("web").run(&["workspace", "list"]), &["prdo"]);
        // A plan creates the workspace, and that must not make it pass for the right one.
        checkout.ok("diff -w prdo");
        for command in ["destroy --auto-approve -w prdo", "destroy --auto-approve"] {
            assert_has(&checkout.fails(command), &["resources: prod"]);
        }

        assert_has(&checkout.ok("destroy --auto-approve -w prod"), &["1 DELETED"]);
        let later = ["destroy --auto-approve -w prod", DEPLOY, "deploy --auto-approve -w prod"];
        assert_lacks(&later.map(|command| checkout.ok(command)).concat(), &["warning"]);
    }
}

#[test]
fn a_migration_never_overwrites_a_state_whatever_the_engine_prints() {
    let storage = Storage::s3();
    let Storage::S3(moto) = &storage else { unreachable!() };
    moto.create_lock_table("locks");
    // This setting is deprecated, so a warning comes before the engine's answers.
    let occupied = |app: &App, value: &str| {
        data(
            app.stack("web").backend(Storage::in_bucket("taken").dynamodb_table("locks")),
            "site",
            value,
        );
    };
    let owner = Checkout::with("terraform", &storage);
    owner.edit_to(|app| occupied(app, "theirs")).ok(DEPLOY);
    for flags in ["-no-color", ""] {
        let mut rival = Checkout::with("terraform", &storage);
        rival.0.env.push(("TF_CLI_ARGS".into(), flags.into()));
        rival.edit_to(|app| _ = data(&app.stack("web"), "site", "ours")).ok(DEPLOY);
        rival.edit_to(|app| occupied(app, "ours"));
        for command in ["deploy --auto-approve --migrate-state", DEPLOY] {
            assert_has(
                &rival.fails(command),
                &["its new backend already tracks resources in s3 key=taken"],
            );
        }
        assert_has(&rival.read("terraform.web.tfstate"), &["ours"]);
    }
    owner.ok("diff --detailed-exitcode");
}

#[test]
fn one_state_under_two_spellings_is_never_destroyed_as_a_dropped_stack() {
    let postgres = Postgres::start();
    let url = postgres.connection_string();
    let with_password = url.replace("postgres@", "postgres:new@");
    for (schema, other_spelling) in [("password", Some(&with_password)), ("environment", None)] {
        let mut checkout = Checkout::new("terraform");
        checkout.0.env.push(("PG_CONN_STR".into(), url.clone()));
        let program = |app: &App, name: &str, url: Option<&String>| {
            let pg = backend::Pg::builder().schema_name(schema);
            data(
                app.stack(name).backend(match url {
                    Some(url) => pg.conn_str(url),
                    None => pg,
                }),
                "site",
                "x",
            );
        };
        checkout.edit_to(|app| program(app, "old", Some(&url))).ok(DEPLOY);
        checkout.edit_to(|app| program(app, "new", other_spelling));
        assert_has(&checkout.fails("destroy old --auto-approve"), &["those of stack new now"]);
        let deployed = checkout.ok(DEPLOY);
        assert_has(&deployed, &["no changes"]);
        assert_lacks(&deployed, &["destroy old"]);
        assert_lacks(&succeed(git(&checkout.commit().root).args(["log", "-p"])), &[":new@"]);
    }
}

#[test]
fn stacks_share_a_state_exactly_when_its_place_is_the_same() {
    let synthesize = |give_backend: &dyn Fn(&Stack, &str)| {
        let checkout = Checkout::new("terraform");
        let app = App::in_project(&checkout.root).unwrap();
        ["a", "b"].into_iter().for_each(|name| give_backend(&app.stack(name), name));
        app.synth().map_err(|error| error.to_string())
    };
    let in_namespace =
        |name: &str| backend::Kubernetes::builder().secret_suffix("state").namespace(name);
    synthesize(&|stack, name| _ = stack.backend(in_namespace(name))).unwrap();
    let in_project = |name: &str| {
        backend::Cloud::builder()
            .organization("acme")
            .workspaces(|one| one.name("web").project(name))
    };
    assert_has(
        &synthesize(&|stack, name| _ = stack.backend(in_project(name))).unwrap_err(),
        &["in the same place"],
    );
}

#[test]
fn a_mistyped_backend_that_was_never_used_is_no_obstacle() {
    let (storage, checkout) = (Storage::postgres(), Checkout::new("terraform"));
    let nowhere = backend::Pg::builder().conn_str("postgres://127.0.0.1:1/typo?sslmode=disable");
    checkout.edit_to(|app| _ = data(app.stack("web").backend(nowhere), "site", "x")).fails(DEPLOY);
    let with_typo = checkout.status();
    assert_has(
        &checkout.edit_to(|app| _ = site(&storage, app, "web", "web")).ok(DEPLOY),
        &["1 created"],
    );
    let mistyped = with_typo.lines().find(|line| line.contains("cdktf.stacks/")).unwrap();
    assert_lacks(&checkout.status(), &[mistyped]);

    // Once it is committed, someone else may have deployed it.
    checkout.commit();
    drop(storage);
    checkout.edit_to(|app| _ = data(&app.stack("web"), "site", "x"));
    assert_has(
        &checkout.fails(DEPLOY),
        &["may exist already", "cannot be read", "state forget web"],
    );
    checkout.ok("state forget web");
    assert_has(&checkout.ok(DEPLOY), &["1 created"]);
}

#[test]
fn a_stack_for_each_branch_needs_no_flag_but_a_rename_is_still_caught() {
    let mut sandbox = Sandbox::rust("terraform", "--local");
    let program = r#"
        let branch = std::env::var("BRANCH").map(|name| format!("preview-{name}"));
        for name in branch.into_iter().chain(["prod".into()]) {
            TerraformData::builder().input(&name).add_to(&app.stack(&name), "site");
        }"#;
    sandbox.write("src/main.rs", &main_rs(program));
    sandbox.ok(DEPLOY);
    for branch in ["login", "search"] {
        sandbox.env.push(("BRANCH".into(), branch.into()));
        assert_has(&sandbox.ok(&format!("deploy preview-{branch} --auto-approve")), &["1 created"]);
    }
    sandbox.ok("destroy preview-login --auto-approve");
    assert_lacks(&sandbox.ok("diff * --detailed-exitcode"), &["login"]);

    sandbox.edit("src/main.rs", "\"prod\"", "\"production\"");
    assert_has(&sandbox.fails(DEPLOY), &[r#"app.stack("production").moved_from("prod")"#]);
}

#[test]
fn one_of_many_may_have_a_backend_for_each_environment() {
    let (storage, checkout) = (Storage::local(), Checkout::new("terraform"));
    for (key, expected) in [("dev", "1 created"), ("prod", "1 created"), ("dev", "no changes")] {
        checkout.edit_to(|app| _ = site(&storage, app, "web", key).one_of_many());
        assert_has(&checkout.ok(DEPLOY), &[expected]);
    }
    assert!(!checkout.path("cdktf.stacks").exists());
}

#[test]
fn the_engine_is_asked_about_an_encrypted_state() {
    let checkout = Checkout::new("tofu");
    let encrypted = |app: &App, name: &str| {
        let (stack, phrase) = (app.stack(name), "correct horse battery staple");
        let encryption = json!({
            "key_provider": {"pbkdf2": {"it": {"passphrase": phrase, "iterations": 200000}}},
            "method": {"aes_gcm": {"it": {"keys": "key_provider.pbkdf2.it"}}},
            "state": {"method": "method.aes_gcm.it"},
        });
        stack.add_override("terraform.encryption", Expr::from_serialize(&encryption));
        data(&stack, name, "x");
    };
    checkout
        .edit_to(|app| ["kept", "gone", "later"].into_iter().for_each(|name| encrypted(app, name)))
        .ok(DEPLOY);
    assert_has(&checkout.read("terraform.gone.tfstate"), &["encrypted_data"]);
    checkout.ok("destroy gone --auto-approve");
    fs::remove_dir_all(checkout.path("cdktf.out")).unwrap();
    let printed = checkout.edit_to(|app| encrypted(app, "kept")).ok(DEPLOY);
    assert_has(&printed, &["stack later has left the program, and still has 1 resource"]);
    assert_lacks(&printed, &["stack gone"]);
    assert_has(&checkout.ok("destroy later --auto-approve"), &["1 DELETED"]);
    assert_lacks(&checkout.ok("diff"), &["warning"]);
    assert_lacks(&succeed(git(&checkout.commit().root).args(["log", "-p"])), &["horse"]);
}

/// The data is the output folder and the states that version 1 of the formats left behind.
#[test]
fn a_project_from_before_the_record_plans_no_change_and_is_protected_at_once() {
    let program = |app: &App, web: &str| {
        let name = data(&app.stack("base").scope("names"), "site", "a name");
        let web = app.stack(web);
        web.output("site", data(&web, "site", name.id()).output());
    };
    let released = || {
        let checkout = Checkout::new("terraform");
        let files: serde_json::Map<_, _> =
            serde_json::from_str(include_str!("../data/format-1.json")).unwrap();
        files.iter().for_each(|(path, content)| checkout.write(path, &json!(content).to_string()));
        checkout
    };
    let checkout = released();
    checkout.edit_to(|app| program(app, "web"));
    for workspace in ["default", "prod"] {
        assert_lacks(
            &checkout.ok(&format!("diff * --detailed-exitcode -w {workspace}")),
            &["warning"],
        );
    }
    let renamed = released();
    assert_has(
        &renamed.edit_to(|app| program(app, "site")).fails(DEPLOY),
        &["moved_from(\"web\")"],
    );

    // A clone must not take a stack that left with the upgrade for one that was never deployed.
    let dropped = released();
    dropped.edit_to(|app| _ = data(&app.stack("base").scope("names"), "site", "a name"));
    dropped.ok("diff *");
    let clone = dropped.commit().cloned();
    clone.edit_to(|app| _ = data(&app.stack("base").scope("names"), "site", "a name"));
    for state in ["terraform.web.tfstate", "terraform.web.tfstate.d/prod/terraform.tfstate"] {
        assert!(dropped.path(state).exists() && !clone.path(state).exists());
    }
    assert_has(&clone.fails("destroy web --auto-approve"), &["its file is not in this folder"]);
}

#[test]
fn the_files_of_a_renamed_stack_are_there_for_its_first_plan() {
    // With the first key the state moves, and with the second it stays where it is.
    for key in ["site", "web"] {
        let storage = Storage::postgres();
        let checkout = Checkout::with("terraform", &storage);
        let stack = |app: &App, name, key| {
            let stack = with_files(storage.stack(app, name, key));
            local::File::builder().filename("db.conf").content("key").add_to(&stack, "conf");
            stack
        };
        checkout.edit_to(|app| _ = stack(app, "web", "web")).ok(DEPLOY);
        checkout.edit_to(|app| _ = stack(app, "site", key).moved_from("web"));
        assert_lacks(&[checkout.ok("diff *"), checkout.ok(DEPLOY)].concat(), &["create"]);
        for (name, is_there) in [("site", true), ("web", false)] {
            let copies = [
                format!("cdktf.out/stacks/{name}/db.conf"),
                format!("terraform.{name}.tfstate.files/db.conf"),
            ];
            assert_eq!(copies.map(|copy| checkout.path(&copy).exists()), [is_there; 2], "{name}");
        }
    }
}

#[test]
fn a_state_goes_to_another_stack_only_by_a_rename() {
    let (storage, checkout) = (Storage::local(), Checkout::new("terraform"));
    let program = |app: &App, keys: &[(&str, &str)]| {
        keys.iter().for_each(|(name, key)| _ = site(&storage, app, name, key));
    };
    checkout.edit_to(|app| program(app, &[("dev", "1"), ("prod", "2")])).ok(DEPLOY);
    let clone = checkout.commit().cloned();
    clone.edit_to(|app| program(app, &[("dev", "2"), ("prod", "1")]));
    assert_has(&clone.fails("deploy dev --auto-approve"), &["already tracks resources"]);

    let clone = checkout.cloned();
    clone.edit_to(|app| program(app, &[("test", "1"), ("dev", "2"), ("prod", "3")]));
    assert_has(&clone.fails("deploy test --auto-approve"), &["the resources of stack dev"]);
    assert_has(&clone.fails("deploy prod --auto-approve"), &["backend of stack prod has changed"]);

    checkout.edit_to(|app| {
        program(app, &[("prod", "2")]);
        data(&storage.stack(app, "fresh", "1"), "other", "x");
    });
    assert_has(&checkout.fails(DEPLOY), &["the resources of stack dev", r#"moved_from("dev")"#]);

    checkout.edit_to(|app| {
        ["a", "b"]
            .into_iter()
            .for_each(|name| _ = site(&storage, app, name, name).moved_from("dev"));
    });
    assert_has(&checkout.fails(DEPLOY), &["a and b both say that they were stack dev"]);
}

#[test]
fn a_selected_workspace_follows_a_renamed_stack() {
    for (storage, key) in [(Storage::local(), "web"), (Storage::postgres(), "site")] {
        let checkout = Checkout::with("terraform", &storage);
        checkout.edit_to(|app| _ = site(&storage, app, "web", "web"));
        checkout.terraform("web").init().run(&["workspace", "new", "prod"]);
        checkout.ok(DEPLOY);
        let renamed = |app: &App| _ = site(&storage, app, "site", key).moved_from("web");
        let clone = checkout.commit().cloned();
        assert_has(&clone.edit_to(renamed).fails(DEPLOY), &["had the workspace prod selected"]);
        for _ in 0..2 {
            let printed = checkout.edit_to(renamed).ok(DEPLOY);
            assert_has(&printed, &["workspace prod"]);
            assert_lacks(&printed, &["Creating"]);
        }
    }
}

#[test]
fn a_local_path_with_workspaces_is_one_backend() {
    let (checkout, folder) = (Checkout::new("terraform"), tempfile::tempdir().unwrap());
    let program = |app: &App, name: &str| {
        let stack = app.stack(name);
        stack.backend(backend::Local::builder().path(folder.path().join(name).to_str().unwrap()));
        data(&stack, "site", "pages");
        stack
    };
    checkout.edit_to(|app| _ = program(app, "web")).ok(DEPLOY);
    checkout.ok("deploy --auto-approve --workspace prod");
    checkout.edit_to(|app| _ = program(app, "site").moved_from("web"));
    assert_lacks(&checkout.ok(DEPLOY), &["Creating"]);
    checkout.ok("diff --detailed-exitcode --workspace prod");
}
