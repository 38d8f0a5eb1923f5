//! Secrets that the engine alone would show or store.

use cdk_core::prelude::*;
use cdk_project::SourceMap;
use e2e::{Project, app_faults, assert_mentions};
use serde_json::json;
use testkit::{ENGINES, Moto};

/// No line of a log, and no part of an address, is made of this by chance.
const MARK: &str = "s3cr3t-m4rk";

fn secret(stack: &Stack) -> Expr<String> {
    Variable::<String>::builder().sensitive(true).add_to(stack, "secret")
}

fn echo(value: impl IntoExpr<String>) -> LocalExec {
    LocalExec::command("echo $VALUE").environment(map! { "VALUE" => value.into_expr() })
}

/// `base` has a secret copied in each way, and both stacks pass every copy on.
fn copies(app: &App) {
    let [base, web] = ["base", "web"].map(|name| app.stack(name));
    random::Provider::builder().add_to(&base);
    let secret = secret(&base);
    let keep = |input: Expr<Dynamic>| TerraformData::builder().input(input);
    let plain = keep(secret.dynamic()).add_to(&base, "plain");
    let twice = keep(plain.output())
        .postcondition(|it| (it.output().ne(""), "It is empty."))
        .add_to(&base, "twice");
    let mixed = keep(object!({ "host": "db", "key": &secret })).add_to(&base, "mixed");
    let counted = keep(secret.dynamic()).count(1, |it, _| it).add_to(&base, "counted");
    let overridden = TerraformData::builder().add_override("input", &secret).add_to(&base, "over");
    let pet = random::Pet::builder().keepers(map! { "key" => &secret }).add_to(&base, "pet");
    let shuffle = random::Shuffle::builder().input([&secret]).add_to(&base, "shuffle");
    let copies = [
        plain.output(),
        twice.output(),
        mixed.output().attr("key"),
        base.local("behind", counted.at(0).output()),
        overridden.output(),
        pet.keepers().at("key").dynamic(),
        shuffle.result().at(0).dynamic(),
    ];
    for stack in [&base, &web] {
        stack.output("host", mixed.output().attr("host"));
        for (number, copy) in copies.iter().enumerate() {
            stack.output(format!("copy{number}"), copy);
            TerraformData::builder()
                .triggers_replace(object!({ "name": "shown", "key": copy }))
                .precondition(copy.ne(""), "It is empty.")
                .provisioner(|_| echo(copy.cast::<String>()))
                .add_to(stack, format!("user{number}"));
        }
    }
}

#[test]
fn copies_of_a_secret_are_hidden_in_outputs_plans_logs_and_other_stacks() {
    let projects = ENGINES.map(|engine| (engine, Project::default()));
    for (engine, project) in
        projects.into_iter().chain([("tofu", Project::default().with_hcl_output())])
    {
        project.synth_app(copies);
        for stack in ["base", "web"] {
            let terraform = project.engine(engine, stack).envs([("TF_VAR_secret", MARK)]);
            let applied = terraform.apply() + &terraform.run(&["output", "-no-color"]);
            assert_mentions(&applied, &["output suppressed", "host = \"db\"", "\"shown\""]);
            // Only now are the copies known while planning.
            let users = Vec::from_iter((0..7).map(|n| format!("-replace=terraform_data.user{n}")));
            let args = ["plan", "-no-color"].into_iter().chain(users.iter().map(String::as_str));
            let printed = applied + &terraform.run(&Vec::from_iter(args));
            assert!(!printed.contains(MARK), "{engine} shows it in {stack}:\n{printed}");
            let outputs = terraform.outputs();
            assert!((0..7).all(|number| outputs[format!("copy{number}")] == MARK), "{outputs}");
            terraform.assert_settled();
        }
    }
}

#[test]
fn a_provisioner_that_reads_a_secret_from_self_logs_nothing() {
    for engine in ENGINES {
        let project = Project::default();
        project.synth(|stack| {
            null::Provider::builder().add_to(stack);
            let secret = secret(stack);
            TerraformData::builder()
                .input(&secret)
                .provisioner(|this| echo(this.output().cast::<String>()))
                .provisioner(|this| echo(this.output().cast::<String>()).when_destroying())
                .provisioner(|_| echo("public"))
                .add_to(stack, "data");
            null::Resource::builder()
                .triggers(map! { "key" => &secret })
                .provisioner(|this| echo(this.triggers().at("key")).when_destroying())
                .count(1, |it, _| it)
                .add_to(stack, "null");
        });
        let terraform = project.engine(engine, "default").envs([("TF_VAR_secret", MARK)]);
        let printed =
            terraform.apply() + &terraform.run(&["destroy", "-auto-approve", "-no-color"]);
        let log = String::from_iter(printed.lines().filter(|line| line.contains("(local-exec)")));
        assert_mentions(&log, &["null_resource.null[0]", "output suppressed", "public"]);
        assert!(!log.contains(MARK), "{engine}:\n{printed}");
    }
}

#[test]
fn a_secret_in_a_set_marks_the_whole_set() {
    let (project, moto) = (Project::default(), Moto::start());
    project.synth(|stack| {
        aws::Provider::builder().add_to(stack);
        let broker = aws::MqBroker::builder()
            .broker_name("jobs")
            .engine_type("ActiveMQ")
            .engine_version("5.18")
            .host_instance_type("mq.t3.micro")
            .user(|user| user.username("admin").password("long-enough-password"))
            .add_to(stack, "broker");
        stack.output("users", broker.user().map(|user| user.username()));
        stack.output("name", broker.broker_name());
    });
    // The engine refuses to plan an output that lacks a mark which its value has.
    let outputs = &project.terraform().envs(moto.env()).plan()["planned_values"]["outputs"];
    assert_eq!([&outputs["users"]["sensitive"], &outputs["name"]["sensitive"]], [true, false]);
}

#[test]
fn the_source_map_lists_each_literal_that_becomes_a_secret() {
    let project = Project::default();
    let mut line = 0;
    project.synth(|stack| {
        local::Provider::builder().add_to(stack);
        let user = Variable::<String>::builder().add_to(stack, "user");
        (_, line) = (stack.output("direct", fns::sensitive("direct \"${x}\"\n")), line!());
        stack.backend(backend::Http::builder().address("http://127.0.0.1").password("of-backend"));
        stack.output("number", fns::sensitive(123_456));
        stack.output("part", fns::sensitive(template!("{user}:in-template")));
        let both = stack.local("both", map! { "host" => "public-host", "key" => "in-local" });
        stack.output("picked", fns::sensitive(both.at("key")));
        let read = user.eq("public-user").then_else(fns::file("/public/path"), "in-branch");
        stack.output("read", fns::sensitive(read));
        Variable::<String>::builder().sensitive(true).default("as-default").add_to(stack, "token");
        Output::builder("as-output").sensitive(true).add_to(stack, "declared");
        local::SensitiveFile::builder()
            .filename("public-name")
            .content(fns::base64encode(stack.local("text", "to-argument")))
            .connection(|_| Connection::host("public-address").password("to-connect"))
            .provisioner(|_| RemoteExec::inline(["public-command"]))
            .add_to(stack, "file");
    });
    let map = SourceMap::read(&project.folder("default")).unwrap();
    let expected = "123456|:in-template|as-default|as-output|direct \"${x}\"\n|in-branch|in-local|\
                    of-backend|to-argument|to-connect";
    assert_eq!(map.secret_literals.join("|"), expected);
    assert!(map.secrets.iter().any(|position| position.1 == line), "{:?}", map.secrets);
}

#[cfg(unix)]
#[test]
fn only_the_owner_can_read_a_configuration_with_a_literal_secret() {
    use std::os::unix::fs::PermissionsExt;
    let project = Project::default();
    let files = ["cdk.tf.json", "source-map.json"].map(|name| project.folder("default").join(name));
    project.synth(|stack| stack.output("it", "public"));
    // The second time, the content is the same.
    for _ in 0..2 {
        let readable = || std::fs::Permissions::from_mode(0o644);
        files.iter().for_each(|file| std::fs::set_permissions(file, readable()).unwrap());
        project.synth(|stack| stack.output("it", fns::sensitive(MARK)));
        let mode =
            |file: &std::path::PathBuf| file.metadata().unwrap().permissions().mode() & 0o777;
        assert_eq!(files.each_ref().map(mode), [0o600; 2]);
    }
}

/// `db` uses a password of `base`, and `web` only a name.
fn three_stacks(app: &App, passwords: &str) {
    let [base, db, web] = ["base", "db", "web"].map(|name| app.stack(name));
    let passwords = app.stack(passwords);
    random::Provider::builder().add_to(&passwords);
    let password =
        random::Password::builder().length(24).special(false).add_to(&passwords, "admin");
    passwords.output("password", password.result());
    let name = TerraformData::builder().add_to(&base, "name");
    TerraformData::builder().input(password.result()).add_to(&db, "use");
    TerraformData::builder().input(name.id()).add_to(&web, "use");
}

#[test]
fn a_state_holds_a_secret_that_its_stack_does_not_use_only_if_that_is_accepted() {
    let message = app_faults(|app| three_stacks(app, "base"));
    let accept = r#"app.stack("web").accept_secrets_from(&app.stack("base"));"#;
    assert_mentions(&message, &["found 1 fault", "`web` does not use", "base/admin", accept]);

    for (passwords, is_accepted) in [("passwords", false), ("base", true)] {
        let project = Project::default();
        project.synth_app(|app| {
            three_stacks(app, passwords);
            if is_accepted {
                app.stack("web").accept_secrets_from(&app.stack("base"));
            }
        });
        let [producer, ..] = [passwords, "base", "db", "web"].map(|stack| {
            let terraform = project.engine("terraform", stack);
            terraform.apply();
            terraform.outputs()
        });
        let holds = |stack| {
            let state = project.read(&format!("terraform.{stack}.tfstate"));
            state.contains(producer["password"].as_str().unwrap())
        };
        assert_eq!(json!([holds("db"), holds("web")]), json!([true, is_accepted]));
    }
}

#[test]
fn the_unused_secrets_inside_a_value_that_crosses_whole_count_too() {
    type Passwords = Expr<Map<random::Password>>;
    let is_allowed = |read: fn(&Stack, &Stack, Passwords)| {
        let program = |app: &App| {
            let base = app.stack("base");
            random::Provider::builder().add_to(&base);
            let each =
                random::Password::builder().for_each(map! { "a" => 8 }, |it, _| it.length(8));
            read(&base, &app.stack("web"), each.add_to(&base, "each"));
        };
        let error = Project::default().try_synth(program).err();
        error.inspect(|error| assert_mentions(&error.to_string(), &["does not use"])).is_none()
    };
    assert!(!is_allowed(|_, web, all| web.output("it", all.at("a").length())));
    assert!(!is_allowed(|_, web, all| web.output("it", all.map_values(|one| one.length()))));
    assert!(!is_allowed(|_, web, all| {
        let copy = TerraformData::builder();
        copy.for_each(all, |it, each| it.input(each.value.length())).add_to(web, "it");
    }));
    assert!(!is_allowed(|base, web, _| {
        Output::builder("hush").sensitive(true).add_to(base, "declared");
        web.output("it", base.local("name", "a"));
    }));

    assert!(is_allowed(|base, web, all| web.output("it", base.local("n", all.at("a").length()))));
    assert!(is_allowed(|_, web, all| web.output("it", all.at("a").result())));
    assert!(is_allowed(|_, web, all| {
        web.output("it", fns::nonsensitive(fns::sha256(all.at("a").result())).upper());
    }));
    assert!(is_allowed(|_, web, all| {
        let copy = TerraformData::builder();
        copy.for_each(all, |it, each| it.input(each.value.result())).add_to(web, "it");
    }));
}
