//! Modules that the engine fetches: from a Git repository on disk, and through a registry on
//! loopback.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use serde_json::{Value, json};
use testkit::{ENGINES, Terraform, succeed};
use tiny_http::{Header, Response, Server};

use crate::modules::{ask_for, project};
use crate::sandbox::Sandbox;

/// A repository with a module in `modules/greeter`.
struct Repository(PathBuf);

impl Repository {
    fn beside(sandbox: &Sandbox) -> Self {
        let repository = Self(sandbox.outside("repository"));
        fs::create_dir_all(repository.0.join("modules/greeter")).unwrap();
        repository.git(&["init", "--initial-branch=main"]);
        repository
    }

    fn git(&self, args: &[&str]) -> String {
        let settings = [
            "user.name=Test",
            "user.email=test@example.com",
            "commit.gpgSign=false",
            "tag.gpgSign=false",
        ];
        let mut git = Command::new("git");
        git.current_dir(&self.0)
            .args(settings.into_iter().flat_map(|setting| ["-c", setting]))
            .args(args);
        succeed(&mut git).trim().to_owned()
    }

    /// Tags a version whose one variable is named after it, as `in_1_0_0`. Returns the commit.
    fn release(&self, version: &str) -> String {
        let providers =
            "random = { source = \"hashicorp/random\", configuration_aliases = [random.spare] }";
        let variable = format!("variable \"in_{}\" {{}}", version.replace('.', "_"));
        let text =
            format!("terraform {{\nrequired_providers {{\n{providers}\n}}\n}}\n{variable}\n");
        fs::write(self.0.join("modules/greeter/main.tf"), text).unwrap();
        self.git(&["add", "."]);
        self.git(&["commit", "--message", version]);
        self.git(&["tag", version]);
        self.git(&["rev-parse", "HEAD"])
    }

    fn source(&self, reference: &str) -> String {
        format!("git::file://{}//modules/greeter?ref={reference}", self.0.display())
    }
}

/// Serves the tags of a repository as the versions of every module, until it is dropped.
struct Registry(Arc<Server>);

impl Registry {
    fn of(repository: Repository) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let registry = Self(server.clone());
        std::thread::spawn(move || {
            for request in server.incoming_requests() {
                let response = match Vec::from_iter(request.url().rsplit('/'))[..] {
                    ["download", version, ..] => {
                        Response::from_string("").with_status_code(204).with_header(
                            Header::from_bytes("X-Terraform-Get", repository.source(version))
                                .unwrap(),
                        )
                    }
                    _ => {
                        let tags = repository.git(&["tag"]);
                        let versions =
                            Value::from_iter(tags.lines().map(|tag| json!({ "version": tag })));
                        Response::from_string(
                            json!({ "modules": [{ "versions": versions }] }).to_string(),
                        )
                    }
                };
                request.respond(response).unwrap();
            }
        });
        registry
    }

    fn host(&self) -> String {
        self.0.server_addr().to_string()
    }

    /// The engine's settings, and what discovery would say of this registry if it had HTTPS.
    fn env(&self, sandbox: &Sandbox) -> [(&'static str, String); 1] {
        let (host, path) = (self.host(), sandbox.outside("settings.tfrc"));
        let usual =
            std::env::var("TF_CLI_CONFIG_FILE").map(|path| fs::read_to_string(path).unwrap());
        let services = format!("services = {{ \"modules.v1\" = \"http://{host}/modules/\" }}");
        fs::write(
            &path,
            format!("{}\nhost \"{host}\" {{\n  {services}\n}}\n", usual.unwrap_or_default()),
        )
        .unwrap();
        [("TF_CLI_CONFIG_FILE", path.display().to_string())]
    }

    fn get(&self, sandbox: &Sandbox, engine: &str) -> cdk_gen::Get {
        let mut get = sandbox.watched_get(engine);
        get.schemas.engine = get.schemas.engine.map(|engine| engine.envs(self.env(sandbox)));
        get
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        self.0.unblock();
    }
}

fn assert_generated(sandbox: &Sandbox, parts: &[&str]) {
    let code = sandbox.read("bindings/greeter/src/lib.rs");
    parts.iter().for_each(|part| assert!(code.contains(part), "no {part:?} in {code}"));
}

/// Whatever has been released since, `get` does nothing, and gives a fresh clone the same bindings.
fn assert_held(sandbox: &Sandbox, get: impl Fn() -> cdk_gen::Get) {
    assert!(sandbox.engine_ran());
    let before = sandbox.files();
    assert!(get().run().unwrap().changed.is_empty());
    assert!(!sandbox.engine_ran() && sandbox.files() == before);

    let code = sandbox.read("bindings/greeter/src/lib.rs");
    fs::remove_dir_all(sandbox.root.join("bindings")).unwrap();
    assert!(!get().check().unwrap().changed.is_empty() && !sandbox.engine_ran());
    get().run().unwrap();
    assert_eq!(sandbox.read("bindings/greeter/src/lib.rs"), code);
}

#[test]
fn a_git_module_stays_at_its_commit_until_it_is_upgraded() {
    for engine in ENGINES {
        let sandbox = project(json!([]));
        let (repository, get) = (Repository::beside(&sandbox), || sandbox.watched_get(engine));
        let first = repository.release("1.0.0");
        ask_for(&sandbox, json!([repository.source("main&depth=1")]));
        get().run().unwrap();
        assert_generated(
            &sandbox,
            &["fn in_1_0_0", &format!("source: {:?}", repository.source(&first))],
        );
        assert!(sandbox.read("cdktf.lock").contains(&first));

        let second = repository.release("1.1.0");
        assert_held(&sandbox, get);
        get().upgrade_modules(&["greeter".into()]).unwrap();
        assert_generated(&sandbox, &["fn in_1_1_0", &second]);

        ask_for(&sandbox, json!([repository.source("1.0.0")]));
        get().run().unwrap();
        assert_generated(&sandbox, &["fn in_1_0_0", &first]);
        ask_for(&sandbox, json!([repository.source("no-such-tag")]));
        sandbox.assert_refused("cannot get the module git::file://", || get().run());
        ask_for(&sandbox, json!([repository.source("main").replace("greeter", "nothing")]));
        sandbox.assert_refused("cannot get the module git::file://", || get().run());
        ask_for(&sandbox, json!([repository.source("main").replace("/greeter", "")]));
        sandbox.assert_refused("//modules?ref=main: this folder has no `.tf`", || get().run());
    }
}

#[test]
fn a_registry_module_stays_at_its_version_until_it_is_upgraded() {
    for engine in ENGINES {
        let sandbox = project(json!([]));
        let repository = Repository::beside(&sandbox);
        let registry = Registry::of(Repository(repository.0.clone()));
        let (host, get) = (registry.host(), || registry.get(&sandbox, engine));

        repository.release("1.0.0");
        repository.release("2.0.0");
        ask_for(&sandbox, json!([format!("{host}/acme/greeter/random@~> 1.0")]));
        assert_eq!(
            get().run().unwrap().crates[0].origin,
            format!("{host}/acme/greeter/random 1.0.0")
        );
        assert_generated(&sandbox, &["fn in_1_0_0", "version: Some(\"1.0.0\")"]);

        repository.release("1.1.0");
        assert_held(&sandbox, get);
        get().upgrade_modules(&[]).unwrap();
        assert_generated(&sandbox, &["fn in_1_1_0", "version: Some(\"1.1.0\")"]);

        ask_for(&sandbox, json!([format!("{host}/acme/greeter/random@~> 3.0")]));
        sandbox.assert_refused("acme/greeter/random ~> 3.0", || get().run());
    }
}

#[test]
fn calls_run_the_recorded_module_and_notice_another_record() {
    let sandbox = project(json!([]));
    let repository = Repository::beside(&sandbox);
    let registry = Registry::of(Repository(repository.0.clone()));
    let first = repository.release("1.0.0");
    let from_git = json!({ "name": "cloned", "source": repository.source("main") });
    ask_for(&sandbox, json!([from_git, format!("{}/acme/greeter/random", registry.host())]));
    sandbox.write("Cargo.toml", &sandbox.read("Cargo.toml").replace("\"app\"", "\"remote-calls\""));
    sandbox.write(
        "src/main.rs",
        r#"use cdk_core::prelude::*;
        fn main() -> cdk_core::Result<()> {
            let app = App::new()?;
            let stack = app.default_stack();
            let random = cdk_core::untyped::provider("random", "hashicorp/random", "").add_to(&stack);
            cloned::Cloned::builder().in_1_0_0(1).pass_provider("random.spare", &random).add_to(&stack, "a");
            greeter::Greeter::builder().in_1_0_0(1).pass_provider("random.spare", &random).add_to(&stack, "b");
            app.synth()
        }"#,
    );
    registry.get(&sandbox, "terraform").run().unwrap();
    succeed(testkit::cargo(&sandbox.root).arg("run"));

    // This release has no `in_1_0_0`.
    let second = repository.release("2.0.0");
    Terraform::new("terraform", sandbox.root.join("cdktf.out"))
        .envs(registry.env(&sandbox))
        .init()
        .apply();

    // A teammate's upgrade arrives.
    sandbox.write(
        "cdktf.lock",
        &sandbox.read("cdktf.lock").replace(&first, &second).replace("\"1.0.0", "\"2.0.0"),
    );
    let faults = testkit::fail(testkit::cargo(&sandbox.root).arg("run"));
    for expected in [
        &format!("`cloned` are not those of {second}"),
        "`greeter` are not those of 2.0.0",
        "cdktf get",
    ] {
        assert!(faults.contains(expected), "no {expected:?} in {faults}");
    }
}
