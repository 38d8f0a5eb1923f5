//! Each fault is named, and leaves the project as it was.

use serde_json::json;

use crate::sandbox::{Sandbox, saved_schema, schema_of};

#[test]
fn a_truncated_or_wrong_schema_file() {
    let sandbox = Sandbox::with_resources(json!({ "acme_a": {} }));
    sandbox.get().run().unwrap();
    let good = sandbox.read("schema.json");
    let nested = |depth| {
        (0..depth).fold(json!({}), |block, _| {
            json!({ "block_types": { "b": { "nesting_mode": "list", "block": block } } })
        })
    };
    let typed =
        |ty| schema_of(json!({ "acme_a": { "attributes": { "x": { "type": ty } } } })).to_string();
    for (text, expected) in [
        (good[..good.len() / 2].to_owned(), "it is cut short"),
        (String::new(), "it is cut short"),
        ("resource \"a\" \"b\" {}".into(), "expected value at line 1"),
        (json!({ "version": 4, "resources": [] }).to_string(), "missing field `format_version`"),
        (json!({ "format_version": "2.0" }).to_string(), "its format is 2.0"),
        (
            saved_schema("acme/other", json!({})).to_string(),
            "does not describe acme/acme, but [registry.terraform.io/acme/other]",
        ),
        (typed(json!("text")), "in `acme_a`, unknown variant `text`"),
        (typed(json!(["list"])), "a type is incomplete"),
        (schema_of(json!({ "acme_a": nested(45) })).to_string(), "deeper than the limit of 40"),
    ] {
        sandbox.write("schema.json", &text);
        sandbox.assert_refused(expected, || sandbox.get().run());
        sandbox
            .assert_refused("schema.json is not a usable provider schema", || sandbox.get().run());
    }
    sandbox.write("schema.json", &schema_of(json!({ "acme_a": nested(40) })).to_string());
    sandbox.get().run().unwrap();
}

#[test]
fn an_include_that_matches_nothing_stops_every_provider() {
    let sandbox = Sandbox::new(json!(["null@3.3.0"]));
    sandbox.get().run().unwrap();
    for (glob, expected) in
        [("random_pasword", "did you mean `random_password`?"), ("random_[", "is not a glob")]
    {
        sandbox.ask_for(json!([
            { "name": "null", "docs": false },
            { "name": "random", "version": "3.9.0", "include": [glob] },
        ]));
        sandbox.assert_refused(expected, || sandbox.get().run());
    }
}

#[test]
fn an_unknown_provider_or_version() {
    let sandbox = Sandbox::new(json!(["null@3.3.0"]));
    sandbox.get().run().unwrap();
    let add = |provider: &str| sandbox.get().add(&[provider.parse().unwrap()]);
    sandbox.assert_refused("cannot get the provider hashicorp/no-such-thing\n", || {
        add("no-such-thing")
    });
    sandbox.assert_refused("Invalid version constraint", || add("random@newest"));
    sandbox.assert_refused("the name `null` is taken by hashicorp/null", || add("acme/null"));
    let upgrade = |target: &str| sandbox.get().upgrade(&[target.into()]);
    sandbox.assert_refused("cannot get the provider hashicorp/null 99.0.0\n", || {
        upgrade("null@99.0.0")
    });
    sandbox.assert_refused("did you mean `null`?", || upgrade("nul"));
}

#[test]
fn a_folder_that_get_did_not_write() {
    for file in ["Cargo.toml", "src/lib.rs", "notes.txt", "src/deep/er.rs"] {
        let sandbox = Sandbox::with_resources(json!({}));
        sandbox.write(&format!("bindings/acme/{file}"), "mine");
        sandbox.assert_refused("did not write", || {
            cdk_gen::Get { force: true, ..sandbox.get() }.run()
        });
    }
}

#[test]
fn files_beside_generated_ones_stay() {
    let sandbox = Sandbox::with_resources(json!({}));
    sandbox.get().run().unwrap();
    sandbox.write("bindings/acme/src/notes.txt", "mine");
    sandbox.write("schema.json", &schema_of(json!({ "acme_a": {} })).to_string());
    assert!(sandbox.get().run().unwrap().crates[0].changed);
    assert_eq!(sandbox.read("bindings/acme/src/notes.txt"), "mine");
}

#[test]
fn a_write_that_fails_replaces_nothing() {
    let sandbox = Sandbox::with_resources(json!({ "acme_a": {} }));
    sandbox.get().run().unwrap();
    sandbox
        .ask_for(json!([{ "source": "acme/acme", "schema": "schema.json", "version": "2.0.0" }]));
    // The lock file is written last, and its draft cannot be created.
    sandbox.write("cdktf.lock.cdktf.draft/obstacle", "");
    sandbox.assert_refused("cannot write", || sandbox.get().run());
}

#[test]
fn a_package_that_cannot_use_bindings() {
    let sandbox = Sandbox::with_resources(json!({}));
    for (text, expected) in [
        ("[package]\n", "does not depend on cdk-core"),
        ("[package\n", "Cargo.toml: TOML parse error"),
    ] {
        sandbox.write("Cargo.toml", text);
        sandbox.assert_refused(expected, || sandbox.get().run());
    }
}
