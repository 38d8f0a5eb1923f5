//! Values that cross between stacks, on each kind of backend.

use std::collections::BTreeSet;

use cdk_core::prelude::*;
use cdk_project::Manifest;
use e2e::{Project, app_faults, assert_mentions};
use serde_json::json;
use testkit::{Moto, Postgres, Terraform};

#[derive(Value)]
struct Database {
    host: String,
    port: u16,
    password: Expr<String>,
}

/// `base` shares one value of each shape, and `web` uses them all.
fn linked(app: &App, configure: &dyn Fn(&Stack)) {
    let [base, web] = ["base", "web"].map(|name| app.stack(name));
    [&base, &web].into_iter().for_each(configure);
    random::Provider::builder().add_to(&base);
    let password = random::Password::builder().length(24).special(false).add_to(&base, "password");
    let spares = random::Password::builder()
        .count(2, |b, index| b.length(index + 8))
        .add_to(&base, "spares");
    // The spares cross whole, though only their lengths are used.
    web.accept_secrets_from(&base);
    let list = base.local("list", [1, 2]);
    let set = base.local("set", BTreeSet::from(["a", "b"]));
    let map = base.local("map", map! { "where" => workspace() });
    let nothing = base.local("nothing", Expr::<String>::null());
    let database = base
        .local("database", Database { host: "db".into(), port: 5432, password: password.result() });
    base.output("password", password.result());

    web.output(
        "plain",
        object!({
            "sum": list.at(0) + list.at(1), "map": map, "nothing": nothing, "port": database.port(),
            "lengths": spares.splat(|spare| spare.length()),
        }),
    );
    web.output("secret", template!("pw={}", password.result()));
    TerraformData::builder().triggers_replace(password.result()).add_to(&web, "direct");
    TerraformData::builder().triggers_replace(&database).add_to(&web, "inside");
    TerraformData::builder().for_each(set, |b, each| b.input(each.value)).add_to(&web, "by-set");
    TerraformData::builder()
        .for_each(list![database.host()].to_set(), |b, _| b)
        .add_to(&web, "by-host");
}

fn apply_linked(
    engine: &str,
    workspace: &str,
    env: &[(String, String)],
    configure: &dyn Fn(&Stack),
) -> Project {
    let project = Project::default();
    project.synth_app(|app| linked(app, configure));
    let [base, web] = ["base", "web"].map(|stack| {
        let terraform = Terraform::new(engine, project.folder(stack)).envs(env.to_vec()).init();
        terraform.run(&["workspace", "select", "-or-create", workspace]);
        terraform
    });
    base.apply();
    let password = base.outputs()["password"].as_str().unwrap().to_owned();
    let printed = web.apply() + &web.run(&["plan", "-destroy", "-no-color"]);
    assert_mentions(
        &printed,
        &["sensitive value", "terraform_data.by-set[\"b\"]", "terraform_data.by-host[\"db\"]"],
    );
    assert!(!printed.contains(&password), "the password is shown:\n{printed}");
    let plain = json!({ "sum": 3, "map": { "where": workspace }, "nothing": null, "port": 5432,
        "lengths": [8, 9] });
    assert_eq!(web.outputs(), json!({ "plain": plain, "secret": format!("pw={password}") }));
    web.assert_settled();
    project
}

#[test]
fn values_cross_with_local_state_in_any_workspace() {
    let project = apply_linked("terraform", "default", &[], &|_| {});
    let manifest = Manifest::read(&project.root().join("cdktf.out")).unwrap();
    assert_eq!(manifest.stacks["web"].dependencies, ["base"]);
    apply_linked("terraform", "blue", &[], &|_| {});
    apply_linked("tofu", "blue", &[], &|stack| {
        stack.backend(backend::Local::builder().workspace_dir(format!("state/{}", stack.name())));
    });
}

#[test]
fn values_cross_with_postgresql() {
    let server = Postgres::start();
    apply_linked("terraform", "default", &[], &|stack| {
        stack.backend(
            backend::Pg::builder().conn_str(server.connection_string()).schema_name(stack.name()),
        );
    });
    assert_eq!(server.query("select count(*) from web.states").trim(), "1");
}

#[test]
fn values_cross_with_s3_and_credentials_do_not() {
    let server = Moto::start();
    server.create_bucket("state");
    let project =
        apply_linked("terraform", "blue", &server.env(), &|stack| {
            let s3 = backend::S3::builder()
                .bucket("state")
                .key(stack.name())
                .region("us-east-1")
                .use_path_style(true);
            let s3 = s3
                .skip_metadata_api_check(true)
                .endpoints(|e| e.s3(server.endpoint()).sts(server.endpoint()));
            stack.backend(s3.when(stack.name() == "base", |s3| {
                s3.access_key("base-id").secret_key("base-secret")
            }));
        });
    let consumer = project.read("cdktf.out/stacks/web/cdk.tf.json");
    assert!(!consumer.contains("base-id") && !consumer.contains("base-secret"), "{consumer}");
    assert_mentions(
        &project.read("cdktf.out/manifest.json"),
        &["the backend's `secret_key` holds a credential"],
    );
}

#[test]
fn a_value_that_the_producer_has_not_applied_is_an_error_and_not_null() {
    let project = Project::default();
    let program = |shared: bool| {
        project.synth_app(|app| {
            let value = app.stack("base").local("value", "x");
            app.stack("base").output("applied", true);
            if shared {
                app.stack("web").output("value", value);
            }
        })
    };
    program(false).engine("terraform", "base").apply();
    assert_mentions(
        &program(true).engine("terraform", "web").fail(&["plan", "-no-color"]),
        &["cross-stack-output-localvalue"],
    );
}

#[test]
fn remote_state_reads_a_stack_outside_the_app() {
    let project = Project::default();
    project
        .synth_app(|app| app.stack("other").output("ports", [80, 443]))
        .engine("terraform", "other")
        .apply();
    project.synth(|stack| {
        let other = backend::Local::builder().path("terraform.other.tfstate");
        let other = backend::RemoteState::builder(other)
            .defaults(object!({ "name": "none" }))
            .add_to(stack, "other");
        stack.output("port", other.output::<Vec<u16>>("ports").at(1));
        stack.output("name", other.sensitive_output::<String>("name"));
    });
    let terraform = project.terraform();
    assert_mentions(&terraform.apply(), &["name = <sensitive>", "port = 443"]);
}

/// `validate` checks a remote state's settings against the backend's own schema, and contacts
/// nothing.
#[test]
fn every_backend_can_be_read_by_another_stack() {
    use backend::*;
    let project = Project::default();
    project.synth_app(|app| {
        let share =
            |stack: &Stack| app.default_stack().output(stack.name(), stack.local("value", 1));
        let role = "arn:aws:iam::123456789012:role/state";
        share(
            app.stack("s3").backend(
                S3::builder()
                    .bucket("b")
                    .key("k")
                    .region("us-east-1")
                    .assume_role(|r| r.role_arn(role)),
            ),
        );
        share(app.stack("gcs").backend(Gcs::builder().bucket("b").access_token("hidden")));
        share(
            app.stack("azurerm").backend(
                Azurerm::builder()
                    .storage_account_name("a")
                    .container_name("c")
                    .key("k")
                    .sas_token("hidden"),
            ),
        );
        share(app.stack("pg").backend(Pg::builder().conn_str("postgres://me:hidden@127.0.0.1/db")));
        share(
            app.stack("http")
                .backend(Http::builder().address("http://127.0.0.1/state").password("hidden")),
        );
        share(app.stack("consul").backend(Consul::builder().path("p").access_token("hidden")));
        let exec = |e: KubernetesExec| {
            e.api_version("v1").command("login").env(map! { "KEY" => "hidden" })
        };
        share(app.stack("kubernetes").backend(Kubernetes::builder().secret_suffix("s").exec(exec)));
        share(app.stack("remote").backend(
            Remote::builder().organization("o").token("hidden").workspaces(|w| w.prefix("p-")),
        ));
        share(
            app.stack("cloud").backend(
                Cloud::builder().organization("o").workspaces(|w| w.name("n").project("p")),
            ),
        );
        share(
            app.stack("cos").backend(
                untyped("cos")
                    .set_argument("bucket", "b")
                    .set_argument("region", "r")
                    .set_argument("secret_key", "hidden"),
            ),
        );
    });
    assert!(!project.read("cdktf.out/cdk.tf.json").contains("hidden"));
    assert_eq!(
        project.config("cloud")["terraform"]["cloud"]["workspaces"],
        json!({ "name": "n", "project": "p" })
    );
    let states = &project.config("default")["data"]["terraform_remote_state"];
    let cloud = &states["cross-stack-reference-input-cloud"];
    assert_eq!(
        *cloud,
        json!({ "backend": "remote", "config": { "organization": "o",
            "workspaces": { "name": "n" } } })
    );
    for engine in testkit::ENGINES {
        Terraform::new(engine, project.folder("default")).run(&["validate", "-no-color"]);
    }
}

#[test]
fn depending_on_another_stack_orders_the_stacks() {
    let project = Project::default();
    project.synth_app(|app| {
        let first = TerraformData::builder().add_to(&app.stack("a"), "x");
        TerraformData::builder().depends_on(&first).add_to(&app.stack("b"), "x");
        app.stack("c").depends_on(&app.stack("b")).depends_on(&app.default_stack());
    });
    let stacks = Manifest::read(&project.root().join("cdktf.out")).unwrap().stacks;
    assert_eq!(["a", "b", "c"].map(|name| stacks[name].dependencies.join(",")), ["", "a", "b"]);
    assert_eq!(project.engine("terraform", "b").changes(), ["create terraform_data.x"]);
}

#[test]
fn what_cannot_cross_is_a_fault() {
    let message = app_faults(|app| {
        let [a, b] = ["a", "b"].map(|name| app.stack(name));
        let provider = local::Provider::builder().add_to(&a);
        local::File::builder().filename("x").provider(&provider).add_to(&b, "file");
        b.local("token", Variable::<String>::builder().ephemeral(true).add_to(&a, "token"));
        TerraformData::builder()
            .replace_triggered_by(TerraformData::builder().add_to(&a, "x"))
            .add_to(&b, "y");
    });
    assert_mentions(
        &message,
        &[
            "configuration belongs to another stack",
            "is ephemeral, so it cannot cross",
            "of the same stack",
        ],
    );
}
