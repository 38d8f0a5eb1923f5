//! The helpers in `cdk_core::testing` fail when they should, and say why.

use std::panic::{AssertUnwindSafe, catch_unwind};

use cdk_core::prelude::*;
use cdk_core::testing::{self, Synthesized};
use cdk_core::untyped;
use e2e::{Project, assert_mentions};

#[track_caller]
fn failure<R>(assertion: impl FnOnce() -> R) -> String {
    *catch_unwind(AssertUnwindSafe(assertion))
        .err()
        .expect("the assertion fails")
        .downcast()
        .unwrap()
}

fn requests() -> (Synthesized, tls::PrivateKey) {
    let stack = testing::app().stack("web");
    tls::Provider::builder().add_to(&stack);
    tls::Provider::builder().alias("other").add_to(&stack);
    let key = tls::PrivateKey::builder().algorithm("RSA").add_to(&stack, "key");
    for name in ["front", "${admin}"] {
        tls::CertRequest::builder()
            .private_key_pem(key.private_key_pem())
            .dns_names([name])
            .subject(|subject| subject.common_name(name).country("NZ"))
            .add_to(&stack.scope(name), "request");
    }
    stack.output("public", key.public_key_pem());
    stack.local("port", 80);
    (testing::synth(&stack), key)
}

#[test]
fn blocks_are_found_by_type_path_and_address() {
    let (config, key) = requests();
    assert_eq!(config.all::<tls::CertRequest>().len(), 2);
    assert_eq!(config.all::<untyped::Resource>().len(), 3);
    assert_eq!(config.all::<tls::Provider>()[1].json()["alias"], "other");
    assert_eq!(config.one::<tls::PrivateKey>().address(), "tls_private_key.key");
    assert_eq!(config.at("local.port").json(), 80);
    config
        .at("public")
        .assert_matches(object!({ "value": key.public_key_pem(), "sensitive": null }));
    let expected = object!({ "private_key_pem": key.private_key_pem(),
        "subject": { "common_name": "${admin}" } });
    assert_eq!(config.assert_has::<tls::CertRequest>(&expected).path(), "web/${admin}/request");
    assert!(!config.at("front/request").matches(expected));

    assert_mentions(
        &failure(|| config.one::<tls::CertRequest>()),
        &["there are 2 blocks", "web/front/request"],
    );
    assert_mentions(
        &failure(|| config.at("back")),
        &["no block at `back`", "web/key (tls_private_key.key)"],
    );
    assert_mentions(
        &failure(|| config.assert_has::<TerraformData>(object!({}))),
        &["no block of the type"],
    );
}

#[test]
fn a_mismatch_shows_the_differences_of_the_nearest_block() {
    let (config, _) = requests();
    let expected = object!({ "dns_names": ["front"], "subject": { "country": "AU" }, "uris": [] });
    let message = failure(|| config.assert_has::<tls::CertRequest>(expected));
    let differences = "\n  subject.country\n    expected \"AU\"\n    found    \"NZ\"\n  uris\n    \
                       expected []\n    found    nothing";
    assert!(
        message.contains("the nearest is web/front/request") && message.ends_with(differences),
        "{message}"
    );
}

#[test]
fn a_snapshot_must_exist_and_be_equal() {
    let ((config, _), folder) = (requests(), Project::default());
    let path = folder.root().join("web.json");
    assert_mentions(
        &failure(|| config.assert_snapshot(&path)),
        &["web.json", "UPDATE_SNAPSHOTS=1"],
    );

    let mut json = config.json().clone();
    json.as_object_mut().unwrap().remove("//");
    folder.write("web.json", format!("\u{feff}{json:#}").replace('\n', "\r\n"));
    config.assert_snapshot(&path);
    json["resource"]["tls_private_key"]["key"].as_object_mut().unwrap().remove("algorithm");
    folder.write("web.json", json.to_string());
    assert_mentions(
        &failure(|| config.assert_snapshot(&path)),
        &["resource.tls_private_key.key.algorithm\n    expected nothing"],
    );
}

#[test]
fn faults_are_those_of_real_synthesis_and_nothing_is_written() {
    let app = testing::app();
    let stack = app.stack("unit-test");
    stack.output("manifest", Asset::file("Cargo.toml").add_to(&stack, "manifest").path());
    app.synth().unwrap();
    assert!(!std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("cdktf.out").exists());

    random::Pet::builder().add_to(&stack, "pet");
    assert_mentions(&failure(|| testing::synth(&stack)), &["needs the provider `random`"]);
}
