//! Rust functions: the example, from its build to a call of the program that was uploaded.
//!
//! Moto cannot run a function without Docker, so the test does what Lambda would.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, SystemTime};

use rexpect::session::spawn_command;
use serde_json::{Value, json};
use testkit::{Moto, Resources, succeed};
use tiny_http::{Header, Response, Server};

use crate::sandbox::*;

/// A second function, in a stack of its own.
const SECOND_FUNCTION: &str = r#"
    let other = app.stack("other");
    aws::Provider::builder().region("us-east-1").add_to(&other);
    let second = Function::rust("second").add_to(&other, "second");
    let caller = app.stack("caller");
    caller.output("second", second.arn());
    app.synth()"#;

/// The example with [`SECOND_FUNCTION`], whose source the `watchPattern` leaves out.
fn checkout(moto: &Moto) -> Sandbox {
    let mut sandbox = Sandbox::new("terraform");
    testkit::copy_rust_function(&sandbox.root, "function-infra");
    sandbox.edit("src/main.rs", "app.synth()", SECOND_FUNCTION);
    sandbox.write("archiver/src/bin/second.rs", "fn main() {}");
    sandbox.write("cdktf.json", r#"{"watchPattern": ["src/**"]}"#);
    sandbox.use_shared_target_folder();
    sandbox.env.extend(moto.env_without_waits());
    // Optimizing the handler's dependencies twice would take a minute.
    sandbox.env.push(("CARGO_PROFILE_RELEASE_OPT_LEVEL".into(), "0".into()));
    sandbox
}

fn deployed(sandbox: &Sandbox) -> Resources {
    let mut resources = Resources::default();
    resources.add(&sandbox.path("cdktf.out"), &sandbox.read_json("terraform.default.tfstate"));
    resources
}

/// The archive that the default stack's function refers to.
fn archive(sandbox: &Sandbox) -> PathBuf {
    let config = sandbox.read_json("cdktf.out/cdk.tf.json");
    let functions = config["resource"]["aws_lambda_function"].as_object().unwrap();
    sandbox.path("cdktf.out").join(functions.values().next().unwrap()["filename"].as_str().unwrap())
}

/// The names of the resources that a `diff` would change, in all stacks.
fn changed(sandbox: &Sandbox) -> Vec<String> {
    let events = sandbox.events("diff *");
    let plans = events.iter().flat_map(|event| event["changes"].as_array()).flatten();
    plans.map(|change| change["name"].as_str().unwrap().to_owned()).collect()
}

/// One test, because each checkout builds the handler anew, and both infrastructures have one name.
#[test]
fn a_rust_function_is_built_when_needed_deployed_and_runs_with_its_links() {
    let moto = Moto::start();
    let sandbox = checkout(&moto);

    assert_lacks(&(sandbox.ok("list") + &sandbox.ok("validate")), &["release"]);
    assert_has(&sandbox.fails("deploy default --skip-synth --auto-approve"), &["archiver/code"]);

    let printed = sandbox.ok("deploy * --auto-approve");
    assert_eq!(printed.matches("Finished `release`").count(), 1, "{printed}");
    let uploaded = fetch_and_call(&sandbox, &moto);
    assert!(uploaded == fs::read(archive(&sandbox)).unwrap());

    run_has_the_deployed_environment(&sandbox);
    edits_change_only_what_they_are_about(&sandbox);
    a_broken_handler_stops_only_the_commands_that_need_it(&sandbox);

    let colleague = checkout(&moto);
    // The two share a target folder, in which Cargo would take the first one's program for this.
    let main = fs::File::options().append(true).open(colleague.path("src/main.rs")).unwrap();
    main.set_modified(SystemTime::now()).unwrap();
    // Here the other function is not even built.
    colleague.ok("exec default -- plan");
    assert!(fs::read(archive(&colleague)).unwrap() == uploaded);

    // The shared target folder would keep the build of each temporary checkout.
    fs::remove_dir_all(testkit::repo_root().join("target/nested/functions")).unwrap();
}

/// Runs the program that moto was given, as Lambda would. Returns its archive.
fn fetch_and_call(sandbox: &Sandbox, moto: &Moto) -> Vec<u8> {
    let resources = deployed(sandbox);
    let name = resources.text("default/archiver/function", "function_name");
    let bucket = resources.text("default/archive/bucket", "bucket");
    let answers = moto.call(json!([
        ["lambda", "get_function", { "FunctionName": name }],
        // Moto on loopback has no TLS, and the bucket takes nothing else.
        ["s3", "delete_bucket_policy", { "Bucket": bucket }],
        ["s3", "create_bucket", { "Bucket": "unlinked" }],
    ]));
    let function = &answers[0]["Configuration"];
    assert_eq!(function["Runtime"], "provided.al2023");
    let zip = moto.download_code(&answers[0]);
    let task = tempfile::tempdir().unwrap();
    let mut unpacked = zip::ZipArchive::new(std::io::Cursor::new(&zip)).unwrap();
    assert_eq!(unpacked.len(), 1);
    unpacked.extract(task.path()).unwrap();

    let credentials = moto.assume_role(function["Role"].as_str().unwrap());
    let variables: BTreeMap<String, String> =
        serde_json::from_value(function["Environment"]["Variables"].clone()).unwrap();
    let bootstrap = || {
        let mut bootstrap = Command::new(task.path().join("bootstrap"));
        bootstrap.env_clear().envs(&variables).envs(credentials.clone());
        bootstrap.envs([("AWS_REGION", "us-east-1"), ("AWS_ENDPOINT_URL", moto.endpoint())]);
        bootstrap
    };
    let event = json!({ "Records": [{ "messageId": "m-1", "body": "Grüße" }] });
    let object = json!({ "Bucket": bucket, "Key": "messages/m-1.txt" });

    moto.enforce_iam(true);
    assert_has(&invoke(&mut bootstrap(), &event), &["/invocation/one/response"]);
    let elsewhere = invoke(bootstrap().env("ARCHIVE_NAME", "unlinked"), &event);
    assert_has(&elsewhere, &["/invocation/one/error", "403"]);
    let reading = json!([["s3", "get_object", object]]);
    assert_eq!(moto.call_as(&credentials, reading.clone())[0]["refused"], 403);
    moto.enforce_iam(false);
    assert_eq!(moto.call(reading)[0]["Body"], "Grüße");
    let policy = resources.text("default/archive/policy", "policy");
    moto.call(json!([["s3", "put_bucket_policy", { "Bucket": bucket, "Policy": policy }]]));
    zip
}

/// Serves one `event` to `bootstrap` through the Runtime API. Returns the path and the body of its
/// answer.
fn invoke(bootstrap: &mut Command, event: &Value) -> String {
    let api = Server::http("127.0.0.1:0").unwrap();
    bootstrap.env("AWS_LAMBDA_RUNTIME_API", api.server_addr().to_string());
    // While another test forks, the file that was just written may still be open for writing.
    let mut program = testkit::wait_until("the program starts", || match bootstrap.spawn() {
        Err(cause) if cause.kind() == std::io::ErrorKind::ExecutableFileBusy => None,
        started => Some(started.unwrap()),
    });
    let receive = || api.recv_timeout(Duration::from_secs(120)).unwrap().expect("a request");

    let next = receive();
    assert_eq!(next.url(), "/2018-06-01/runtime/invocation/next");
    let id = Header::from_bytes("Lambda-Runtime-Aws-Request-Id", "one").unwrap();
    next.respond(Response::from_string(event.to_string()).with_header(id)).unwrap();
    let mut answer = receive();
    let body = std::io::read_to_string(answer.as_reader()).unwrap();
    program.kill().and_then(|()| program.wait()).unwrap();
    format!("{} {body}", answer.url())
}

fn run_has_the_deployed_environment(sandbox: &Sandbox) {
    let config = sandbox.read("cdktf.out/cdk.tf.json");
    let resources = deployed(sandbox);
    let bucket = resources.text("default/archive/bucket", "bucket");
    let printed = succeed(&mut sandbox.command("run default/archiver -- printenv ARCHIVE_NAME"));
    assert_eq!(printed, format!("{bucket}\n"));
    let mut failing = sandbox.command("run default/archiver -- sh -c");
    assert_eq!(testkit::run(failing.arg("exit 7")).status.code(), Some(7));
    let refusal = sandbox.fails("run default/inbox -- true");
    assert_has(&refusal, &["no function or service", "default/archiver/function"]);
    // A deploy that is running would stop if these had changed its configuration.
    assert_eq!(sandbox.read("cdktf.out/cdk.tf.json"), config);
    assert!(archive(sandbox).exists());
}

fn edits_change_only_what_they_are_about(sandbox: &Sandbox) {
    sandbox.edit("src/main.rs", "Queue::builder()", "Queue::builder().attempts(9)");
    let printed = sandbox.ok("synth");
    assert_has(&printed, &["Compiling function-infra", "Finished `release`"]);
    assert_lacks(&printed, &["Compiling archive"]);
    assert_eq!(changed(sandbox), ["default/inbox/queue"]);
    sandbox.edit("src/main.rs", ".attempts(9)", "");

    sandbox.edit("archiver/src/main.rs", "messages/", "letters/");
    assert_eq!(changed(sandbox), ["default/archiver/function"]);
}

fn a_broken_handler_stops_only_the_commands_that_need_it(sandbox: &Sandbox) {
    let second = "archiver/src/bin/second.rs";
    sandbox.write(second, "fn main() { let _: u8 = \"text\"; }");
    // As in a fresh clone, there is no earlier copy to refer to.
    fs::remove_dir_all(sandbox.path("cdktf.out/stacks/other/assets")).unwrap();
    sandbox.ok("deploy d* caller --auto-approve");

    let mut watch = sandbox.command("watch other --auto-approve --no-color");
    watch.env("CARGO_TERM_PROGRESS_WHEN", "never");
    let mut session = spawn_command(watch, Some(300_000)).unwrap();
    let shown = session.exp_string("Watching").unwrap();
    assert_has(&shown, &["error[E0308]: mismatched types", second, "could not build `second`"]);
    assert_eq!(shown.matches("could not build").count(), 1, "{shown}");
    sandbox.write(second, "fn main() { println!(\"mended\"); }");
    assert_has(&session.exp_string("Watching").unwrap(), &["second/function", "updated"]);
    drop(session);

    sandbox.edit("src/main.rs", r#"rust("second")"#, r#"rust("second").zigbuild(true)"#);
    let path = std::env::var_os("PATH").unwrap();
    let without = std::env::split_paths(&path).filter(|it| !it.join("cargo-zigbuild").exists());
    let mut diff = sandbox.command("diff other");
    let refusal = testkit::fail(diff.env("PATH", std::env::join_paths(without).unwrap()));
    assert_has(&refusal, &["needs cargo-zigbuild", "src/main.rs", "pip install cargo-zigbuild"]);

    // The same goes for any asset whose source is missing.
    let missing = r#"Asset::zip("unbuilt").add_to(&other, "site"); app.synth()"#;
    sandbox.edit("src/main.rs", "app.synth()", missing);
    assert_has(&sandbox.fails("validate o*"), &["cannot read the asset", "other/site"]);
    sandbox.ok("diff caller");
    assert_lacks(&sandbox.ok("destroy caller other --auto-approve"), &["release"]);
}
