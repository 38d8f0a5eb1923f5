//! A Rust string is data: whatever it holds, Terraform gets that text.

use std::collections::BTreeMap;

use cdk_core::prelude::*;
use e2e::{Project, applied_outputs_in};
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::json;

const TRAPS: [&str; 22] = [
    "${HOME}",
    "%{x}",
    "$${x}",
    "%%{x}",
    "${",
    "cost: $",
    "100%",
    "$$",
    "$$${",
    "%$${~",
    "a\rb",
    "\r",
    "\u{feff}a",
    "\"\\\n\t",
    "\\u0041",
    "fooBar",
    "x.io/y",
    "a:b",
    "for",
    "null",
    "//",
    "",
];

/// Mostly characters that mean something to Terraform. Combining marks are left out, because
/// Terraform composes them.
fn text() -> impl Strategy<Value = String> {
    let pieces = [
        "$", "%", "{", "}", "${", "%{", "~", "\"", "\\", "\n", "\r", "\t", "\0", "\u{7f}",
        "\u{85}", "\u{feff}", "\u{2028}",
    ];
    let piece = prop_oneof![3 => select(pieces.to_vec()).prop_map(String::from), 1 => "[ -~é日😀]"];
    prop::collection::vec(piece, 0..7).prop_map(|pieces| pieces.concat())
}

#[test]
fn any_text_comes_back_from_every_context() {
    let texts: Vec<String> =
        TRAPS.iter().map(|trap| trap.to_string()).chain(testkit::samples(text(), 400)).collect();
    let keyed: BTreeMap<&String, &String> = texts.iter().map(|text| (text, text)).collect();
    let in_both_formats =
        |engine| [(engine, Project::default()), (engine, Project::default().with_hcl_output())];
    for (engine, project) in testkit::ENGINES.into_iter().flat_map(in_both_formats) {
        let outputs = applied_outputs_in(&project, engine, |stack| {
            let five = stack.local("five", 5);
            let always = stack.local("always", true);
            let mixed =
                || Expr::list(texts.iter().map(|text| template!("{text}{five}{text}{five}{text}")));
            stack.output("alone", &texts);
            stack.output("keys", &keyed);
            stack.output("mixed", mixed());
            // Inside a conditional, everything is in native syntax.
            stack.output("native_alone", always.then_or_null(&texts));
            stack.output("native_keys", always.then_or_null(&keyed));
            stack.output("native_mixed", always.then_or_null(mixed()));
            stack.output(
                "computed_keys",
                Expr::from_entries(keyed.keys().map(|text| (template!("{text}{five}"), text))),
            );
            let map = stack.local("map", &keyed);
            stack.output("attributes", Expr::list(texts.iter().map(|text| map.attr(text))));
            stack.output(
                "argument",
                TerraformData::builder().input(&keyed).add_to(stack, "data").output(),
            );
            stack.output(
                "default",
                Variable::<Map<String>>::builder().default(&keyed).add_to(stack, "literal"),
            );
        });

        for (index, text) in texts.iter().enumerate() {
            let check = |found: &serde_json::Value, expected: &str, place: &str| {
                assert_eq!(*found, json!(expected), "{text:?} as {place} on {engine}");
            };
            ["alone", "native_alone", "attributes"]
                .iter()
                .for_each(|name| check(&outputs[name][index], text, name));
            ["keys", "native_keys", "argument", "default"]
                .iter()
                .for_each(|name| check(&outputs[name][text], text, name));
            for name in ["mixed", "native_mixed"] {
                check(&outputs[name][index], &format!("{text}5{text}5{text}"), name);
            }
            check(&outputs["computed_keys"][format!("{text}5")], text, "a computed key");
        }
    }
}
