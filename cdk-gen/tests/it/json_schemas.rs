//! Bindings for JSON Schemas, Helm values and custom resources.

use proptest::prelude::*;
use serde_json::{Map, Value, json};
use testkit::Terraform;

use crate::sandbox::Sandbox;

/// A project that asks for the one file `path`.
fn project(path: &str, text: &str) -> Sandbox {
    let sandbox = Sandbox::new(json!([]));
    sandbox.write("cdktf.json", &json!({ "jsonSchemas": [path] }).to_string());
    sandbox.write(path, text);
    sandbox
}

fn generated(path: &str, text: &str) -> String {
    let sandbox = project(path, text);
    let outcome = sandbox.get().run().unwrap();
    std::fs::read_to_string(outcome.crates[0].folder.join("src/lib.rs")).unwrap()
}

fn definition(kind: &str, versions: &[(&str, bool)]) -> Value {
    let schema = json!({ "openAPIV3Schema": { "properties": {
        "spec": { "properties": { "on": { "type": "boolean" } } } } } });
    let versions = versions
        .iter()
        .map(|(name, served)| json!({ "name": name, "served": served, "schema": schema }));
    let spec = json!({ "group": "example.com", "names": { "kind": kind },
        "versions": Value::from_iter(versions) });
    json!({ "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "spec": spec })
}

/// Schemas of every sort, sound or not, that refer to one another through `#/$defs/a` and `b`.
fn any_schema() -> impl Strategy<Value = Value> {
    let leaf = prop::sample::select(vec![
        json!(true),
        json!(false),
        json!(5),
        json!({ "type": "string", "pattern": "(" }),
        json!({ "type": ["integer", "null"], "minimum": 5, "maximum": 1 }),
        json!({ "type": ["boolean", "array"] }),
        json!({ "type": "object", "required": ["self", "x"] }),
        json!({ "enum": ["a", "A", null], "default": {} }),
        json!({ "$ref": "#" }),
        json!({ "$ref": "#/$defs/a" }),
        json!({ "$ref": "#/$defs/a", "description": "[a]" }),
        json!({ "$ref": "#/$defs/b", "properties": { "x": { "type": "number" } } }),
    ]);
    let name = prop::sample::select(vec![
        "x", "X", "self", "b", "3d", "", "a b", "when", "String", "\"\\",
    ]);
    leaf.prop_recursive(4, 24, 3, move |inner| {
        let keyword = |keywords: &'static [&str]| prop::sample::select(keywords);
        prop_oneof![
            2 => prop::collection::btree_map(name.clone(), inner.clone(), 0..4)
                .prop_map(|all| json!({ "properties": all, "required": ["x"] })),
            1 => (keyword(&["items", "additionalProperties", "not"]), inner.clone())
                .prop_map(|(key, one)| json!({ key: one })),
            2 => (keyword(&["allOf", "allOf", "oneOf", "items"]), prop::collection::vec(inner, 0..4))
                .prop_map(|(key, all)| json!({ key: all })),
        ]
    })
}

#[test]
fn documents_compile_and_have_the_right_values() {
    let sandbox = project("awkward-document.json", include_str!("../data/awkward.schema.json"));
    // Each random schema is the one version of a custom resource, so that one crate holds them all.
    let random =
        testkit::samples((any_schema(), any_schema(), any_schema()), 150).into_iter().enumerate();
    let random = random.map(|(index, (spec, a, b))| {
        let mut definition = definition(&format!("Kind{index}"), &[("v1", true)]);
        definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"] =
            json!({ "properties": { "spec": spec }, "$defs": { "a": a, "b": b } });
        definition
    });
    sandbox.write(
        "random.json",
        &json!({ "apiVersion": "v1", "items": Value::from_iter(random) }).to_string(),
    );
    sandbox.write("cdktf.json", r#"{ "jsonSchemas": ["awkward-document.json", "random.json"] }"#);
    sandbox.write("Cargo.toml", &sandbox.read("Cargo.toml").replace("\"app\"", "\"documents\""));
    sandbox.write("src/main.rs", include_str!("../data/documents.rs"));
    sandbox.get().run().unwrap();
    let output = testkit::run(testkit::cargo(&sandbox.root).arg("run"));
    let printed = testkit::printed(&output);
    assert!(output.status.success() && !printed.contains("warning"), "{printed}");

    let terraform = Terraform::new("terraform", sandbox.root.join("cdktf.out")).init();
    assert!(!terraform.apply().contains("hush"));
    let most = json!({
        "type": "${text}", "retries": 7, "build": true, "foo_bar": "7", "fooBar": null,
        "example.com/${key}": "fixed",
        "port": "http", "free": { "a": [7] }, "elsewhere": 1, "maybe": { "name": "a" },
        "merged": { "name": "b", "size": 1.5 },
        "tree": { "label": "root", "children": [{ "label": "leaf" }] },
        "byName": { "k": { "name": "c" } }, "grid": [[{ "name": "d" }]], "ids": ["1", "2"],
        "undeclared": true,
        "same": { "label": "same" }, "open": { "tree": { "label": "inner" } },
    });
    assert_eq!(terraform.outputs(), json!({ "most": most, "least": { "type": "hush" } }));

    let call = "awkward_document::AwkwardDocument::builder().retries(\"3\").merged(|merged| \
        merged.name(\"a\")).build()";
    sandbox.write("src/main.rs", &format!("fn main() {{ {call}; }}"));
    let errors = testkit::fail(testkit::cargo(&sandbox.root).arg("build"));
    for expected in [
        "missing required argument `type_`",
        "missing required argument `size`",
        "expected a Terraform",
    ] {
        assert!(errors.contains(expected), "no {expected:?} in {errors}");
    }
}

#[test]
fn helm_values_are_required_only_where_the_chart_cannot_supply_them() {
    let object =
        |name: &str| json!({ "required": [name], "properties": { name: { "type": "string" } } });
    let schema = json!({ "properties": { "one": object("merged"),
        "many": { "items": object("replaced") } } });
    let required = |path| {
        let code = generated(path, &schema.to_string());
        ["merged", "replaced"].map(|name| code.contains(&format!("pub struct {name};")))
    };
    assert_eq!(required("chart/values.schema.json"), [false, true]);
    assert_eq!(required("chart/values.schema.yaml"), [false, true]);
    assert_eq!(required("other.schema.json"), [true, true]);
}

#[test]
fn a_manifest_gives_each_served_version_of_each_definition() {
    let (route, gate) = (
        definition("HTTPRoute", &[("v1", true), ("v1beta1", true), ("v0", false)]),
        definition("Gate", &[("v1", true)]),
    );
    let yaml = format!(
        "# Comment\n---\napiVersion: v1\nkind: Namespace\n---\n{route}\n---\n{gate}\n---\n"
    )
    .replace("\"on\":", "on: ");
    let code = generated("install.yaml", &yaml);
    let types = code.lines().filter_map(|line| {
        line.trim().strip_prefix("/// A `")?.strip_suffix("`, for `kubernetes_manifest`.")
    });
    let expected = [
        "HTTPRoute` of `example.com/v1",
        "Gate` of `example.com/v1",
        "HTTPRoute` of `example.com/v1beta1",
    ];
    assert_eq!(Vec::from_iter(types), expected);
    assert!(code.contains("pub fn on("));
    assert_eq!(generated("install.yaml", &format!("\u{feff}{}", yaml.replace('\n', "\r\n"))), code);
}

#[test]
fn two_files_of_one_api_group_get_a_crate_each() {
    let files = ["example.com_gates.yaml", "example.com_routes.yaml"];
    let sandbox = project(files[0], &definition("Gate", &[("v1", true)]).to_string());
    sandbox.write(files[1], &definition("Route", &[("v1", true)]).to_string());
    sandbox.write("cdktf.json", &json!({ "jsonSchemas": files }).to_string());
    sandbox.get().run().unwrap();
    assert!(sandbox.read("bindings/example-gates/src/lib.rs").contains("pub struct Gate("));
    assert!(sandbox.read("bindings/example-routes/src/lib.rs").contains("pub struct Route("));
}

#[test]
fn only_an_edited_schema_regenerates() {
    let schema = |name: &str| json!({ "properties": { name: {} } }).to_string();
    let sandbox = project("app.json", &schema("old"));
    sandbox.get().run().unwrap();
    let before = sandbox.files();
    assert!(sandbox.get().run().unwrap().changed.is_empty() && sandbox.files() == before);

    sandbox.write("app.json", &schema("new"));
    assert_eq!(
        sandbox.get().check().unwrap().changed,
        [sandbox.root.join("bindings/app/src/lib.rs")]
    );
    sandbox.get().run().unwrap();
    assert!(sandbox.read("bindings/app/src/lib.rs").contains("pub fn new("));

    sandbox.write("cdktf.json", "{}");
    assert_eq!(sandbox.get().run().unwrap().unused, [sandbox.root.join("bindings/app")]);
}

/// Definitions `0` to `length`, each but the last made by `link` from a reference to the next.
fn chain(length: usize, link: impl Fn(Value) -> Value) -> String {
    let reference = |index: usize| json!({ "$ref": format!("#/$defs/{index}") });
    let mut definitions =
        Map::from_iter((0..length).map(|index| (index.to_string(), link(reference(index + 1)))));
    definitions.insert(length.to_string(), json!({ "properties": { "end": {} } }));
    json!({ "properties": { "start": reference(0) }, "$defs": definitions }).to_string()
}

#[test]
fn a_definition_is_generated_once_however_many_paths_lead_to_it() {
    let code = generated(
        "paths.json",
        &chain(60, |next| json!({ "properties": { "a": next, "b": next } })),
    );
    assert_eq!(code.matches("(b::Term);").count(), 62);
}

#[test]
fn faults_in_a_schema_name_their_cause() {
    let mut old = definition("Old", &[]);
    old["spec"].as_object_mut().unwrap().remove("versions");
    let doubling =
        |next: Value| json!({ "allOf": [{ "properties": { "a": next, "b": next } }, next] });
    for (text, expected) in [
        ("{ \"properties\": ".into(), "EOF while parsing"),
        ("a: [".into(), "broken.yaml"),
        ("".into(), "neither a JSON Schema nor"),
        ("apiVersion: v1\nkind: Pod".into(), "neither a JSON Schema nor"),
        ("replicaCount: 1".into(), "does not describe an object with `properties`"),
        (old.to_string(), "use one of `apiextensions.k8s.io/v1`"),
        (
            json!({ "properties": { "a": { "$ref": "#/$defs/b" } } }).to_string(),
            "\"#/$defs/b\" leads nowhere",
        ),
        (chain(5000, |next| next), "deeper than the limit of 128"),
        (chain(30, doubling), "merges more than the limit"),
    ] {
        let sandbox = project("broken.yaml", &text);
        sandbox.assert_refused(expected, || sandbox.get().run());
    }
}
