//! Random schemas with awkward names and descriptions give crates that compile, and keep
//! Terraform's names.

use std::collections::BTreeSet;
use std::fs;

use cdk_gen::model::{Kind, names};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;
use regex::Regex;
use serde_json::{Value, json};

use crate::exercise::{call_functions, configure, exercise};
use crate::sandbox::{Sandbox, saved_schema};

const NAMES: &str = "type type_ self Self super crate match static gen try fn async 3d _3d _ __ a \
    A b r s0 R S0 foo_bar fooBar FooBar foo__bar foo-bar foobar foo_bar_builder foo1 foo_1 builder \
    clone attr into into_expr to_term edit when repeat none whole keyed add_to set_block build \
    value string option result vec some ok bool str u8 std core cdk_core data missing functions \
    action provider_builder é 名前";

/// Names that only the fields of an object can have.
const KEYS: [&str; 7] = ["x.io/y", "a b", "", "say \"hi\"", "back\\slash`", "${k}", "line\nbreak"];

const WORDS: [&str; 26] = [
    "\n",
    "\r",
    "\n\n    ",
    "\n\t",
    "\n- ",
    "\n1. ",
    "\n> ",
    "```",
    "```rust\n",
    "~~~",
    "`",
    "``",
    "[a]",
    "[`Vec`]",
    "[a](b)",
    "[^1]",
    "[a]: b",
    "<b>",
    "</p>",
    "https://example.com/a",
    "*/",
    "\"",
    "\\",
    "\u{202e}",
    "panic!()",
    " text ",
];

fn name() -> impl Strategy<Value = String> {
    select(Vec::from_iter(NAMES.split(' '))).prop_map(String::from)
}

fn description() -> impl Strategy<Value = String> {
    vec(select(&WORDS[..]), 0..8).prop_map(|words| words.concat())
}

fn nesting() -> impl Strategy<Value = &'static str> {
    select(&["single", "group", "list", "set", "map"][..])
}

fn plain_type() -> BoxedStrategy<Value> {
    let leaf = select(&["string", "number", "bool", "dynamic"][..]).prop_map(Value::from);
    let composite = |inner: BoxedStrategy<Value>| {
        let key = prop_oneof![4 => name(), 1 => select(&KEYS[..]).prop_map(String::from)];
        prop_oneof![
            3 => (select(&["list", "set", "map"][..]), inner.clone()).prop_map(|pair| json!(pair)),
            1 => vec(inner.clone(), 0..10).prop_map(|items| json!(["tuple", items])),
            2 => btree_map(key, inner, 0..4).prop_map(|fields| json!(["object", fields])),
        ]
    };
    leaf.prop_recursive(3, 8, 2, composite).boxed()
}

/// Adds presence, marks and words to what gives an attribute its type.
fn attribute(typed: impl Strategy<Value = Value>) -> impl Strategy<Value = Value> {
    let marks = select(&["computed", "sensitive", "write_only", "deprecated", "", "", ""][..]);
    let presence = select(&["required", "optional", "optional", "computed"][..]);
    (typed, presence, marks, description()).prop_map(
        |(mut attribute, presence, mark, description)| {
            (attribute[presence], attribute[mark]) = (true.into(), true.into());
            let is_deprecated = mark == "deprecated";
            attribute[if is_deprecated { "deprecation_message" } else { "description" }] =
                description.into();
            attribute
        },
    )
}

fn block() -> BoxedStrategy<Value> {
    let attributes = attribute(plain_type().prop_map(|ty| json!({ "type": ty }))).prop_recursive(
        2,
        4,
        2,
        |inner| {
            let nested = (nesting(), btree_map(name(), inner, 0..4));
            attribute(nested.prop_map(|(mode, fields)| {
                json!({ "nested_type": { "nesting_mode": mode, "attributes": fields } })
            }))
        },
    );
    let leaf = (btree_map(name(), attributes, 0..7), description());
    let leaf = leaf
        .prop_map(|(attributes, description)| {
            json!({ "attributes": attributes, "description": description })
        })
        .boxed();
    let with_blocks = |inner: BoxedStrategy<Value>, outer: BoxedStrategy<Value>| {
        let nested = (nesting(), 0..2, inner).prop_map(
            |(mode, min, block)| json!({ "nesting_mode": mode, "min_items": min, "block": block }),
        );
        let block = (outer, btree_map(name(), nested, 0..3)).prop_map(|(mut block, mut nested)| {
            nested.retain(|name, _| block["attributes"].get(name).is_none());
            block["block_types"] = json!(nested);
            block
        });
        block.boxed()
    };
    with_blocks(with_blocks(leaf.clone(), leaf.clone()), leaf)
}

fn provider() -> impl Strategy<Value = Value> {
    let type_name = || {
        (select(&["acme_", "acme_", ""][..]), name())
            .prop_map(|(prefix, name)| format!("{prefix}{name}"))
    };
    let types =
        |count| btree_map(type_name(), block().prop_map(|block| json!({ "block": block })), count);
    let parameter = || {
        (name(), plain_type(), description())
            .prop_map(|(name, ty, text)| json!({ "name": name, "type": ty, "description": text }))
    };
    let function =
        (vec(parameter(), 0..3), proptest::option::of(parameter()), plain_type(), description())
            .prop_map(|(fixed, rest, returns, text)| {
                json!({
                    "parameters": fixed, "variadic_parameter": rest,
                    "return_type": returns, "summary": text,
                })
            });
    (block(), types(15), types(4), types(2), types(2),
        btree_map(name(), function, 10)).prop_map(|all| {
        json!({
            "provider": { "block": all.0 }, "resource_schemas": all.1, "data_source_schemas": all.2,
            "ephemeral_resource_schemas": all.3, "action_schemas": all.4, "functions": all.5,
        })
    })
}

#[test]
fn random_schemas_compile_and_keep_their_wire_names() {
    let entries = ["box", "acme-beta", "std"].map(|name| {
        json!({ "name": name, "source": format!("{name}/acme"), "schema": format!("{name}.json") })
    });
    let sandbox = Sandbox::new(json!(entries));
    let (mut program, mut expected) = (String::new(), Vec::new());
    for (entry, mut schema) in entries.iter().zip(testkit::samples(provider(), entries.len())) {
        let many = (0..20).map(|index| {
            (format!("required_{index}"), json!({ "type": "string", "required": true }))
        });
        schema["resource_schemas"]["acme_many"] =
            json!({ "block": { "attributes": Value::from_iter(many) } });
        let text = saved_schema(entry["source"].as_str().unwrap(), schema.clone()).to_string();
        sandbox.write(entry["schema"].as_str().unwrap(), &text);

        let provider = sandbox.model(entry["name"].as_str().unwrap());
        program += &(configure(&provider) + &call_functions(&provider));
        for (index, element) in provider.elements.iter().enumerate() {
            let id = format!("{}_{index}", provider.crate_ident());
            program += &exercise(&provider, element, &id);
            if element.kind == Kind::Resource {
                let block = &schema["resource_schemas"][&element.type_name]["block"];
                expected.push((element.type_name.clone(), id, settable_names(block)));
            }
        }
    }
    let packages = sandbox.get().run().unwrap().crates;
    sandbox.set_program("awkward-names", &program);
    sandbox.cargo(&["run"]);

    let config: Value = serde_json::from_str(&sandbox.read("cdktf.out/cdk.tf.json")).unwrap();
    for (type_name, id, names) in expected {
        let written = config["resource"][&type_name][&id].as_object().unwrap().keys().cloned();
        assert_eq!(
            BTreeSet::from_iter(written.filter(|key| key != "//" && key != "provider")),
            names,
            "{type_name}.{id}"
        );
    }

    let packages = Vec::from_iter(packages.iter().map(|one| one.package.as_str()));
    sandbox.lint(&packages);
    // Asked for by name, doctests run in spite of the manifest's `doctest = false`.
    assert!(
        sandbox.cargo(&["test", "--doc", "--package", packages[0]]).contains("running 0 tests")
    );
}

fn settable_names(block: &Value) -> BTreeSet<String> {
    let attributes = block["attributes"].as_object().into_iter().flatten();
    let settable = attributes
        .filter(|(_, attribute)| attribute["required"] == true || attribute["optional"] == true);
    settable
        .chain(block["block_types"].as_object().into_iter().flatten())
        .map(|(name, _)| name.clone())
        .collect()
}

#[test]
fn no_generated_method_can_hide_one_of_cdk_core() {
    let traits = Regex::new(r"(?ms)^pub trait (\w*Builder|Handle|Ref|Value)\b.*?^\}").unwrap();
    let methods = Regex::new(r"\n    fn (\w+)[^;{]*?\(\s*&?self\b").unwrap();
    let on_builders =
        [None, Some(Kind::Provider), Some(Kind::Resource)].map(names::builder_methods).concat();
    let on_handles = names::handle_methods(Some(Kind::Resource));

    let (mut paths, mut checked) = (vec![testkit::repo_root().join("cdk-core/src")], 0);
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
            continue;
        }
        for found in traits.captures_iter(&fs::read_to_string(&path).unwrap()) {
            let reserved = if found[1].ends_with("Builder") { &on_builders } else { &on_handles };
            for method in methods.captures_iter(&found[0]) {
                assert!(
                    reserved.contains(&&method[1]),
                    "add `{}::{}` to cdk_gen::model::names",
                    &found[1],
                    &method[1]
                );
                checked += 1;
            }
        }
    }
    assert!(checked > 25, "the patterns no longer find cdk-core's traits");
}
