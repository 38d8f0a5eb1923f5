//! Applies the example with its state in a real PostgreSQL.

use std::fs;
use std::process::Command;

use testkit::{Postgres, Terraform};

#[test]
fn the_app_reads_the_network_from_shared_state() {
    let (project, server) = (tempfile::tempdir().unwrap(), Postgres::start());
    fs::write(project.path().join("cdktf.json"), r#"{ "context": { "sharedState": true } }"#)
        .unwrap();
    testkit::succeed(
        Command::new(env!("CARGO_BIN_EXE_network-and-app"))
            .env("CARGO_MANIFEST_DIR", project.path()),
    );

    let [_, app] = ["network", "app"].map(|stack| {
        let terraform =
            Terraform::new("terraform", project.path().join("cdktf.out/stacks").join(stack));
        let terraform = terraform.envs([("PG_CONN_STR", server.connection_string())]).init();
        terraform.apply();
        terraform
    });
    app.assert_settled();
    let gateway = app.outputs()["gateway"].as_str().unwrap().to_owned();
    let file = fs::read_to_string(project.path().join("cdktf.out/stacks/app/public.conf")).unwrap();
    assert!(
        file.starts_with(&format!("subnet={}0/24\ntoken=", gateway.strip_suffix('1').unwrap())),
        "{file}"
    );
    assert_eq!(server.query("select count(*) from network.states").trim(), "1");
}
