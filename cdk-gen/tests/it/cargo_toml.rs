//! The user's `Cargo.toml`, and the generated crate's way to `cdk-core`.

use serde_json::json;

use crate::sandbox::Sandbox;

const PACKAGE: &str = "[package]\nname = \"app\"\n\n[dependencies]\n";

#[test]
fn generated_crates_use_the_users_own_cdk_core() {
    for (written, expected) in [
        (r#"cdk-core = "0.1""#, r#"version = "0.1""#),
        (
            r#"cdk-core = { version = "0.1", registry = "own", features = ["x"] }"#,
            r#"version = "0.1", registry = "own""#,
        ),
        (
            r#"cdk-core = { git = "file:///repo", tag = "v1" }"#,
            r#"git = "file:///repo", tag = "v1""#,
        ),
        (
            r#"cdk = { package = "cdk-core", path = "../sdk/core" }"#,
            r#"path = "../../../sdk/core""#,
        ),
        ("[dependencies.cdk-core]\npath = \"vendor/core\"", r#"path = "../../vendor/core""#),
        ("cdk-core.workspace = true", r#"path = "../../../shared/core""#),
    ] {
        let sandbox = Sandbox::with_resources(json!({}));
        sandbox.write(
            "../Cargo.toml",
            "[workspace.dependencies]\ncdk-core = { path = \"shared/core\" }\n",
        );
        sandbox.write("Cargo.toml", &format!("{PACKAGE}{written}\n"));
        sandbox.get().run().unwrap();
        let manifest = sandbox.read("bindings/acme/Cargo.toml");
        assert!(
            manifest.ends_with(&format!("cdk-core = {{ {expected}, default-features = false }}\n")),
            "{manifest}"
        );
    }
}

#[test]
fn a_dependency_is_added_moved_and_removed_and_nothing_else_changes() {
    for newline in ["\n", "\r\n"] {
        let text = |line: &str| {
            format!(
                "# Ours\n{PACKAGE}zebra    = '1' # first\ncdk-core = \"0.1\"\n{line}\n[features]\n"
            )
            .replace('\n', newline)
        };
        let sandbox = Sandbox::with_resources(json!({}));
        sandbox.write("Cargo.toml", &text(""));
        sandbox.get().run().unwrap();
        assert_eq!(sandbox.read("Cargo.toml"), text("acme = { path = \"bindings/acme\" }\n"));

        let elsewhere = || cdk_gen::Get { output: "gen".into(), ..sandbox.get() };
        elsewhere().run().unwrap();
        assert_eq!(sandbox.read("Cargo.toml"), text("acme = { path = \"gen/acme\" }\n"));

        sandbox.ask_for(json!([]));
        assert_eq!(elsewhere().run().unwrap().unused, [sandbox.root.join("gen/acme")]);
        assert_eq!(sandbox.read("Cargo.toml"), text(""));
    }
}

#[test]
fn a_namesake_from_elsewhere_is_kept() {
    let sandbox = Sandbox::with_resources(json!({}));
    let before = format!("{PACKAGE}cdk-core = \"0.1\"\nacme = \"3\"\n");
    sandbox.write("Cargo.toml", &before);
    assert_eq!(sandbox.get().run().unwrap().crates[0].dependency, "acme-bindings");
    assert_eq!(
        sandbox.read("Cargo.toml"),
        before + "acme-bindings = { package = \"acme\", path = \"bindings/acme\" }\n"
    );
    assert!(sandbox.get().run().unwrap().changed.is_empty());
}

#[test]
fn a_workspace_offers_the_crates_to_its_members() {
    let sandbox = Sandbox::with_resources(json!({}));
    let before =
        "[workspace]\nmembers = [\"app\"]\n\n[workspace.dependencies]\ncdk-core = \"0.1\"\n";
    sandbox.write("Cargo.toml", before);
    sandbox.get().run().unwrap();
    assert_eq!(
        sandbox.read("Cargo.toml"),
        format!("{before}acme = {{ path = \"bindings/acme\" }}\n")
    );
}

#[test]
fn a_large_provider_is_split_into_crates_that_are_not_built_incrementally() {
    let resources =
        serde_json::Value::from_iter((0..3000).map(|index| (format!("acme_r{index}"), json!({}))));
    let sandbox = Sandbox::with_resources(resources);
    let text = |dependency: &str| {
        format!("{PACKAGE}cdk-core = \"0.1\"\n{dependency}\n[profile.dev]\ndebug = false\n")
    };
    let changed = || sandbox.get().check().unwrap().changed;
    sandbox.write("Cargo.toml", &text(""));
    sandbox.get().run().unwrap();
    let with_acme = text("acme = { path = \"bindings/acme\" }\n");
    let profiles = sandbox.read("Cargo.toml").strip_prefix(&with_acme).unwrap().to_owned();
    assert!(profiles.starts_with("\n[profile.dev.package.acme-part-1]\nincremental = false\n"));
    assert_eq!(profiles.matches("incremental = false").count(), 9);
    assert!(changed().is_empty());

    let part = "bindings/acme/parts/part_3/src/lib.rs";
    let code = sandbox.read(part);
    sandbox.write(part, &code.replace("acme_r", "acme_x"));
    assert!(!changed().is_empty());
    sandbox.get().run().unwrap();
    assert_eq!(sandbox.read(part), code);

    // Narrow bindings need no parts, and only what was generated goes.
    sandbox.write("bindings/acme/parts/shared/notes.txt", "mine");
    sandbox.ask_for(
        json!([{ "source": "acme/acme", "schema": "schema.json", "include": ["acme_r1"] }]),
    );
    sandbox.get().run().unwrap();
    assert_eq!(sandbox.read("Cargo.toml"), with_acme);
    let parts = sandbox.root.join("bindings/acme/parts");
    let left = sandbox.files().into_keys().filter(|path| path.starts_with(&parts));
    assert_eq!(Vec::from_iter(left), [parts.join("shared/notes.txt")]);

    sandbox.ask_for(json!([]));
    sandbox.get().run().unwrap();
    assert_eq!(sandbox.read("Cargo.toml"), text(""));
}
