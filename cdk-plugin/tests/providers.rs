//! The client, against real providers.
#![cfg(unix)]

use std::fs;
use std::path::Path;
use std::process::Command;

use cdk_plugin::Protocol;
use cdk_plugin::client::Provider;
use cdk_plugin::schema::Schema;
use testkit::Terraform;

/// Installs `hashicorp/<name>` in `folder`, and returns the command that runs it.
fn install(folder: &Path, name: &str) -> Command {
    fs::write(folder.join("main.tf"), format!("provider {name:?} {{}}")).unwrap();
    Terraform::new("terraform", folder).init();
    let mut path = folder.join(".terraform/providers");
    while path.is_dir() {
        let entries = fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path());
        let is_program = |path: &Path| path.to_string_lossy().contains("/terraform-provider-");
        path = entries.max_by_key(|path| path.is_dir() || is_program(path)).unwrap();
    }
    Command::new(path)
}

#[tokio::test]
async fn providers_of_both_protocols_give_their_schemas_and_leave_no_socket() {
    for (name, protocol, a_type) in
        [("null", Protocol::V5, "null_resource"), ("helm", Protocol::V6, "helm_release")]
    {
        let (folder, sockets) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let provider = Provider::start(install(folder.path(), name), sockets.path()).await.unwrap();
        assert_eq!(provider.protocol(), protocol);
        assert_eq!(fs::read_dir(sockets.path()).unwrap().count(), 0);

        let schema = Schema::ask(provider.channel(), protocol).await.unwrap();
        assert!(!schema.must_be_asked());
        let size = |keep: &dyn Fn(&str) -> bool| schema.cut_down(keep).unwrap().types.len();
        assert_eq!(size(&|_| true), schema.types.len());
        assert!(size(&|_| false) < size(&|name| name == a_type));

        assert!(!provider.has_ended());
        provider.stop().await;
        assert!(provider.has_ended());
    }
}

#[tokio::test]
async fn a_crash_is_reported_without_the_log() {
    let mut command = Command::new("sh");
    command.args(["-c", "{ echo '[DEBUG] a secret'; echo 'panic: no luck'; } >&2; exit 2"]);
    let sockets = tempfile::tempdir().unwrap();
    let status = Provider::start(command, sockets.path()).await.unwrap_err();
    assert_eq!(status.message, "the provider crashed (exit status: 2)\n\npanic: no luck");
}
