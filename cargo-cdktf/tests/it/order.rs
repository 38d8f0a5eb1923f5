//! Nothing is deleted while it is wanted or in use, within a stack or between stacks.

use cdk_core::prelude::*;
use testkit::ENGINES;

use crate::sandbox::*;
use crate::team::*;

const DEPLOY: &str = "deploy * --auto-approve";

fn pages(app: &App, scope: &str) {
    let scope = with_files(app.default_stack()).scope(scope);
    for number in 0..20 {
        file(&scope, &format!("f{number}"), &format!("out/{number}.txt"), format!("page {number}"));
    }
}

#[test]
fn a_likely_rename_is_applied_only_once_the_program_says_what_it_is() {
    for engine in ENGINES {
        let checkout = Checkout::new(engine);
        let count = || std::fs::read_dir(checkout.path("out")).unwrap().count();
        checkout.edit_to(|app| pages(app, "site")).ok(DEPLOY);
        let state = checkout.read("terraform.default.tfstate");
        let refused = checkout.edit_to(|app| pages(app, "assets")).fails(DEPLOY);
        assert_has(
            &refused,
            &[
                "data would be lost",
                "seems to be default/assets/f0 now",
                r#"app.at("default/assets").moved_from("site");"#,
            ],
        );
        assert_eq!((count(), checkout.read("terraform.default.tfstate")), (20, state));

        let removals = refused.lines().filter(|line| line.contains("Removal::destroy()"));
        let addresses = Vec::from_iter(removals.map(|line| line.split('"').nth(3).unwrap()));
        checkout.edit_to(|app| {
            pages(app, "assets");
            addresses
                .iter()
                .for_each(|address| app.default_stack().removed(address, Removal::destroy()));
        });
        let replaced = checkout.ok(DEPLOY);
        assert_has(&replaced, &["20 created, 20 DELETED"]);
        assert!(replaced.rfind("Deleted ") < replaced.find("Creating "), "{replaced}");
        assert_lacks(&replaced, &["targeting"]);
        assert_eq!(count(), 20);
        checkout.ok("diff --detailed-exitcode");
    }
}

#[test]
fn a_changed_key_can_be_a_real_replacement_too() {
    let checkout = Checkout::new("terraform");
    let program = |app: &App, key: &str| {
        let stack = with_files(app.default_stack());
        let page = local::File::builder().filename(path::project("page")).content("x");
        page.for_each(map! { key => 1 }, |page, _| page).add_to(&stack, "page");
    };
    checkout.edit_to(|app| program(app, "a")).ok(DEPLOY);
    assert_has(
        &checkout.edit_to(|app| program(app, "b")).fails(DEPLOY),
        &[r#"removed("local_file.page[\"a\"]", Removal::destroy())"#],
    );
    checkout.edit_to(|app| {
        program(app, "b");
        app.default_stack().removed(r#"local_file.page["a"]"#, Removal::destroy());
    });
    assert_has(&checkout.ok(DEPLOY), &["1 created, 1 DELETED", "Deleted ", "Creating "]);
    assert!(checkout.path("page").exists());
}

#[test]
fn equal_settings_alone_make_no_certain_pair() {
    let checkout = Checkout::new("terraform");
    let password = |app: &App, scope: &str| {
        random::Provider::builder().add_to(&app.default_stack());
        random::Password::builder()
            .length(20)
            .add_to(&app.default_stack().scope(scope), "password");
    };
    checkout.edit_to(|app| password(app, "billing")).ok(DEPLOY);
    let planned = checkout.edit_to(|app| password(app, "chat")).ok("diff");
    assert_has(
        &planned,
        &["but may be unrelated", "if it is the same", "if the old one is really to be deleted"],
    );
    assert_lacks(&planned, &["seems to be"]);
}

/// Step 2 swaps the producer's file for another, and step 3 deletes that along with its user.
fn swap(app: &App, step: u8) {
    let (base, web, other) =
        (with_files(app.stack("base")), with_files(app.stack("web")), app.stack("other"));
    data(&other, "reader", data(&base, "stays", "x").id());
    if step < 3 {
        let name = if step == 1 { "a" } else { "b" };
        file(&web, "web", "web.txt", file(&base, name, &format!("{name}.txt"), name).content_md5());
    }
}

#[test]
fn consumers_let_go_before_a_producer_deletes() {
    for engine in ENGINES {
        let first = Checkout::new(engine);
        first.edit_to(|app| swap(app, 1)).ok(DEPLOY);
        first.edit_to(|app| swap(app, 2));
        assert_has(&first.ok("diff base"), &["DELETE   base/a (local_file.a, used by web)"]);
        assert_has(
            &first.fails("deploy base --auto-approve"),
            &["may still be in use in web", "`cargo cdktf deploy base web`"],
        );
        assert!(!first.path("b.txt").exists());
        // A consumer whose state is elsewhere has not let go.
        std::fs::rename(first.path("terraform.web.tfstate"), first.path("elsewhere")).unwrap();
        assert_has(
            &first.fails("deploy base --auto-approve"),
            &["terraform.web.tfstate is missing"],
        );
        std::fs::rename(first.path("elsewhere"), first.path("terraform.web.tfstate")).unwrap();
        let swapped = first.ok("deploy base web --auto-approve");
        assert_has(
            &swapped,
            &["Created base/b", "the deletes wait for web", "Created web/web", "Deleted base/a"],
        );
        assert_has(&swapped, &["Stack base, workspace default: 1 created, 1 DELETED"]);
        assert_lacks(&swapped, &["targeting", "incomplete"]);

        // The program no longer links the two, and nothing but the record and the states remains.
        std::fs::remove_dir_all(first.path("cdktf.out")).unwrap();
        first.edit_to(|app| swap(app, 3));
        assert_has(&first.fails("destroy base other --auto-approve"), &["are needed by web"]);
        assert_has(&first.ok(DEPLOY), &["Deleted web", "Deleted base"]);
        first.ok("diff * --detailed-exitcode");
    }
}

#[test]
fn an_instance_that_is_in_use_outlives_a_consumer_that_fails() {
    for engine in ENGINES {
        let checkout = Checkout::new(engine);
        let program = |app: &App, key: &str, command: &str| {
            let (base, web) = (with_files(app.stack("base")), app.stack("web"));
            let files = local::File::builder()
                .for_each(map! { key => 1, "kept" => 2 }, |file, each| {
                    file.filename(path::project(&each.key)).content(&each.key)
                })
                .add_to(&base, "file");
            data(&base, "summary", &files);
            web.accept_secrets_from(&base);
            TerraformData::builder().for_each(&files, |it, _| it).add_to(&web, "each");
            data(&web, "constant", base.local("constant", key));
            data(&web, "late", data(&base, "count", files.keys()).output());
            let user = TerraformData::builder().triggers_replace(files.at(key).id());
            user.provisioner(|_| LocalExec::command(command)).add_to(&web, "user");
        };
        checkout.edit_to(|app| program(app, "old", "true")).ok(DEPLOY);
        let failed = checkout.edit_to(|app| program(app, "new", "false")).fails(DEPLOY);
        assert_has(&failed, &["nothing was deleted, because web did not finish"]);
        assert!(checkout.path("old").exists() && checkout.path("new").exists());
        assert_lacks(&checkout.resources("web").concat(), &["old"]);
        checkout.edit_to(|app| program(app, "new", "true")).ok(DEPLOY);
        assert!(!checkout.path("old").exists());
        checkout.ok("diff * --detailed-exitcode");
    }
}

#[test]
fn a_stack_that_has_left_keeps_what_it_uses_until_it_is_destroyed() {
    let checkout = Checkout::new("terraform");
    let program = |app: &App, stacks: &[&str], name: &str| {
        let mut value = file(&with_files(app.stack("base")), name, name, name).id();
        for stack in stacks {
            value = data(&app.stack(stack), stack, value).id();
        }
    };
    checkout.edit_to(|app| program(app, &["middle", "web"], "old")).ok(DEPLOY);
    // `middle` can go only after `web` has let go of it, and `web` needs the new file for that.
    assert_has(
        &checkout.edit_to(|app| program(app, &["web"], "new")).ok(DEPLOY),
        &["has not deleted what stack middle may still use"],
    );
    assert_has(&checkout.fails(DEPLOY), &["first run `cargo cdktf destroy middle`"]);
    assert!(checkout.path("old").exists());
    checkout.ok("destroy middle --auto-approve");
    assert_has(&checkout.ok(DEPLOY), &["Deleted base/old"]);
}

#[test]
fn a_stack_that_has_left_keeps_the_stack_that_it_was_ordered_after() {
    let checkout = Checkout::new("terraform");
    let base = |app: &App| _ = data(&app.stack("base"), "table", "rows");
    checkout.edit_to(|app| {
        base(app);
        data(app.stack("job").depends_on(&app.stack("base")), "task", "reads the rows");
    });
    checkout.ok(DEPLOY);
    let refusal = checkout.edit_to(base).fails("destroy base --auto-approve");
    assert_has(&refusal, &["needed by job", "`cargo cdktf destroy job base`"]);
    let printed = checkout.ok("destroy job base --auto-approve");
    assert_has(&printed, &["Deleted job/task", "Deleted base/table"]);
}

#[test]
fn one_stack_needs_no_flag_while_its_dependencies_are_up_to_date() {
    let checkout = Checkout::new("terraform");
    let program = |app: &App, theirs: &str, own: &str| {
        let base =
            TerraformData::builder().triggers_replace(theirs).add_to(&app.stack("base"), "it");
        data(&app.stack("web"), "it", template!("{} {}", own, base.id()));
    };
    let behind = ["depend on base", "`cargo cdktf deploy base web`"];
    assert_has(
        &checkout.edit_to(|app| program(app, "1", "1")).fails("deploy web --auto-approve"),
        &behind,
    );
    checkout.ok("deploy base --auto-approve");
    checkout.ok("deploy web --auto-approve");
    assert_has(
        &checkout.edit_to(|app| program(app, "1", "2")).ok("deploy web --auto-approve"),
        &["1 updated"],
    );
    assert_has(
        &checkout.edit_to(|app| program(app, "2", "3")).fails("deploy web --auto-approve"),
        &behind,
    );
    assert_has(&checkout.ok("diff base"), &["REPLACE  base/it", "used by web"]);
    checkout.ok("deploy web --auto-approve --ignore-missing-stack-dependencies");
}

#[test]
fn a_new_depends_on_is_saved_and_an_idle_deploy_applies_nothing() {
    for engine in ENGINES {
        let checkout = Checkout::new(engine);
        let program = |app: &App, is_ordered: bool| {
            let first = data(&app.stack("web"), "first", "x");
            TerraformData::builder()
                .when(is_ordered, |it| it.depends_on(&first))
                .add_to(&app.stack("web"), "second");
        };
        checkout.edit_to(|app| program(app, false)).ok(DEPLOY);
        assert_lacks(&checkout.ok(DEPLOY), &["Applying"]);
        assert_has(&checkout.edit_to(|app| program(app, true)).ok(DEPLOY), &["no changes"]);
        let second = &checkout.read_json("terraform.web.tfstate")["resources"][1]["instances"][0];
        assert_eq!(second["dependencies"], serde_json::json!(["terraform_data.first"]));
    }
}
