//! `get` and `provider`, as they look from a terminal. The generator's own tests cover the rest.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, assert_has};

fn package() -> Sandbox {
    let sandbox = Sandbox::new("terraform");
    sandbox.write("cdktf.json", "{}");
    sandbox
        .write("Cargo.toml", "[package]\nname = \"app\"\n\n[dependencies]\ncdk-core = \"0.1\"\n");
    sandbox
}

#[test]
fn include_takes_several_names_and_widens() {
    let sandbox = package();
    sandbox.write("cdktf.json", "{\n  \"terraformProviders\": [\"null@3.3.0\"]\n}\n");
    assert!(
        sandbox
            .fails("provider add random@3.9.0 --include random_id,random_pet")
            .contains("with no commas")
    );
    sandbox.ok("provider add random@3.9.0 --include random_id random_pet");
    sandbox.ok("provider add random --include random_uuid");
    let text = sandbox.read("cdktf.json");
    assert!(
        text.contains("[\n    \"null@3.3.0\",\n    {\n") && text.ends_with("    }\n  ]\n}\n"),
        "{text}"
    );
    assert!(text.contains(r#"["random_id", "random_pet", "random_uuid"]"#), "{text}");
    let printed = sandbox.ok("provider add null --include null_resource");
    assert!(printed.contains("has all its types already"), "{printed}");
}

#[test]
fn add_check_upgrade_and_list() {
    let sandbox = package();
    let printed = sandbox.ok("provider add random@3.1.0 --name dice --include random_string");
    assert!(printed.contains("Generated bindings/dice from hashicorp/random 3.1.0"), "{printed}");
    assert!(sandbox.read("Cargo.toml").ends_with("dice = { path = \"bindings/dice\" }\n"));
    sandbox.ok("get --check");

    sandbox.edit("cdktf.json", "random_string", "random_s*");
    let printed = sandbox.fails("get --check");
    assert!(
        printed.contains("bindings/dice/src/lib.rs\n  fix: run `cargo cdktf get`"),
        "{printed}"
    );
    sandbox.ok("get");

    assert!(sandbox.ok("provider upgrade").contains("nothing newer fits"));
    let printed = sandbox.ok("provider upgrade dice@3.9.0");
    assert!(
        printed.starts_with(
            "dice 3.1.0 -> 3.9.0\n  deprecated: random_string.number\n  \
             new types: 0; new fields: 1\n"
        ),
        "{printed}"
    );

    let listed: Value = serde_json::from_str(&sandbox.ok("provider list --json")).unwrap();
    assert_eq!(
        listed,
        json!([{
            "name": "dice", "source": "hashicorp/random", "constraint": "3.9.0", "version": "3.9.0",
        }])
    );
    assert!(sandbox.ok("provider list").ends_with("dice  hashicorp/random  3.9.0       3.9.0\n"));
}

#[test]
fn a_missing_engine_is_named_but_only_when_it_is_needed() {
    let mut sandbox = package();
    sandbox.ok("provider add null@3.3.0");
    sandbox.env =
        vec![("PATH".into(), String::new()), ("TERRAFORM_BINARY_NAME".into(), String::new())];
    sandbox.ok("get");
    sandbox.ok("get --check");
    let printed = sandbox.fails("provider add time");
    assert!(printed.contains("`terraform` or `tofu`") && printed.contains("PATH"), "{printed}");
}

#[test]
fn a_misspelt_field_is_named() {
    let sandbox = package();
    sandbox.write("cdktf.json", r#"{ "terraformProvider": ["null"] }"#);
    let printed = sandbox.fails("get");
    assert!(printed.contains(
        "cdktf.json: unknown field `terraformProvider` at line 1\n  \
         fix: did you mean `terraformProviders`?"
    ));
}

#[test]
fn the_settings_that_cdktn_writes_are_read() {
    let sandbox = package();
    let config = json!({
        "language": "typescript", "app": "npx ts-node main.ts", "projectId": "1",
        "sendCrashReports": "false", "terraformProviders": ["null@*"], "terraformModules": [],
        "targetVersions": { "terraform": ">=1.5.7", "opentofu": ">=1.6.0" }, "context": {},
    });
    sandbox.write("cdktf.json", &config.to_string());
    assert_has(&sandbox.ok("get"), &["hashicorp/null 3."]);
    sandbox.ok("provider add random@3.1.0");
    assert_has(&sandbox.ok("provider upgrade random@*"), &["random 3.1.0 -> "]);
    assert_eq!(sandbox.read_json("cdktf.json")["terraformProviders"][1], "hashicorp/random");
}

#[test]
fn a_cache_that_cannot_be_written_names_the_variable_that_moves_it() {
    let mut sandbox = package();
    // Nothing can be made below a file, even by root.
    let home = sandbox.path("Cargo.toml").display().to_string();
    sandbox.env.extend(
        [("CDKTF_CACHE_DIR", ""), ("XDG_CACHE_HOME", ""), ("HOME", &home)]
            .map(|(name, value)| (name.into(), value.into())),
    );
    sandbox.write("old/main.tf", r#"resource "null_resource" "a" {}"#);
    for command in ["provider add null@3.3.0", "get", "convert old --out new"] {
        assert_has(&sandbox.fails(command), &["Cargo.toml", "fix: set CDKTF_CACHE_DIR"]);
    }
}
