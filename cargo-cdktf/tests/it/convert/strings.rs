//! Awkward strings at every kind of position keep their values through `convert` and `cargo fmt`.

use std::fs;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::{engine_in, run};
use crate::sandbox::{Sandbox, assert_lacks};

const STRINGS_PER_POSITION: usize = 16;

/// What the strings are made of. The long one keeps a string from fitting on one line of Rust.
#[rustfmt::skip]
const PIECES: &[&str] = &[
    "\n", "\n", "\n  - ", "\n\n", "\n    ", " \n", "\r\n", "\t", " ", "\\", "\\\n", "\\n", "\"",
    "\"#", "'", "${", "%{", "$", "%", "{", "}", "{}", "<<EOT", "EOT", "//", "/*", "*/", "#", "r\"",
    "),", "é", "\u{202e}", "word",
    "a line that is long enough for the string around it never to fit into a hundred columns",
];

/// HCL in which `TEXT` stands for a string and `NAME` for a name. Each has an output, or something
/// else that a plan compares.
const POSITIONS: &[&str] = &[
    "output NAME { value = [TEXT][0] }",
    "output NAME { value = [TEXT, upper(var.word)] }",
    "output NAME { value = [TEXT, 1, [TEXT]] }",
    "output NAME { value = { a = (TEXT), b = var.word } }",
    "output NAME { value = { a = (TEXT), b = { c = [1, TEXT] } } }",
    "output NAME { value = { (TEXT) = 1 } }",
    "output NAME { value = { a = join(TEXT, [var.word, var.word]), b = \"b\" } }",
    "output NAME { value = { (TEXT) = 1 }[TEXT] }",
    "output NAME { value = \"<${TEXT}|${var.word}>\" }",
    "output NAME { value = (var.word == TEXT ? \"\" : TEXT) }",
    "output NAME { value = { for a in [var.word] : a => [a, TEXT] if a != TEXT } }",
    "output NAME { value = \"%{ for a in [1, 2] }%{ if a > 1 }${TEXT}%{ endif }%{ endfor }\" }",
    "output NAME { value = jsonencode({ a = try(var.word.b, TEXT), b = 1 }) }",
    "locals { NAME = (TEXT) }\noutput NAME { value = local.NAME }",
    "locals { NAME = { a = { b = (TEXT) }, c = { b = \"d\" } } }\n\
     output NAME { value = local.NAME }",
    "variable NAME { default = { a = [TEXT] } }\noutput NAME { value = var.NAME }",
    "variable NAME {\n type = object({ a = optional(string, TEXT) })\n default = {}\n}\n\
     output NAME { value = var.NAME }",
    "resource terraform_data NAME {\n count = 1\n input = { a = (TEXT), b = \"b\" }\n}",
    "resource terraform_data NAME {\n for_each = toset([TEXT])\n input = each.key\n}",
    "module NAME {\n source = \"./echo\"\n text = (TEXT)\n}\noutput NAME { value = module.NAME }",
];

/// Positions that a plan does not compare, each with the place of its string in the JSON plan.
const DESCRIPTIONS: [(&str, &str); 2] = [
    ("variable NAME {\n default = 1\n description = (TEXT)\n}", "variables"),
    ("output NAME {\n value = 1\n description = (TEXT)\n}", "outputs"),
];

/// The text as a template, with an interpolation in the middle if it `interpolates`.
fn template(pieces: &[&str], interpolates: bool) -> String {
    let escape = |pieces: &[&str]| pieces.concat().replace("${", "$${").replace("%{", "%%{");
    let (start, end) = pieces.split_at(pieces.len() / 2);
    if interpolates { format!("{} ${{1}}{}", escape(start), escape(end)) } else { escape(pieces) }
}

/// One of the ways to write a string in the native syntax.
fn spell(pieces: &[&str], style: usize) -> String {
    let text = template(pieces, style % 2 == 1);
    match style / 2 % 4 {
        0 => format!("<<END\n{text}\nEND\n"),
        1 => format!("<<-END\n    {}\n    END\n", text.replace('\n', "\n    ")),
        _ => Value::from(text).to_string(),
    }
}

#[test]
fn awkward_strings_keep_their_values_at_every_position() {
    let positions = Vec::from_iter(POSITIONS.iter().copied().chain(DESCRIPTIONS.map(|it| it.0)));
    let strings = prop::collection::vec(prop::sample::select(PIECES), 1..9);
    let strings = testkit::samples(strings, (positions.len() + 1) * STRINGS_PER_POSITION);
    let (mut hcl, mut outputs) = (r#"variable "word" { default = "w" }"#.to_owned(), json!({}));
    for (index, pieces) in strings.iter().enumerate() {
        let name = format!("s{index}");
        match positions.get(index / STRINGS_PER_POSITION) {
            Some(position) => {
                let block = position.replace("NAME", &name).replace("TEXT", &spell(pieces, index));
                hcl += &format!("\n{block}\n");
            }
            None => {
                let text = template(pieces, index % 2 == 1);
                outputs[name] = json!({ "value": { "a": text, &text: [text] } });
            }
        }
    }
    let sandbox = Sandbox::new("terraform");
    sandbox.write("old/main.tf", &hcl);
    sandbox.write("old/more.tf.json", &json!({ "output": outputs }).to_string());
    sandbox.write("old/echo/main.tf", "variable text {}\noutput text { value = var.text }");
    let old = engine_in(&sandbox, "old").init();
    old.apply();

    assert_lacks(&sandbox.ok("convert old --out converted-strings"), &["rustfmt"]);
    // Other settings move every line, as a user's own might.
    let project = sandbox.path("converted-strings");
    fs::write(project.join("rustfmt.toml"), "tab_spaces = 2\nmax_width = 140\n").unwrap();
    testkit::succeed(testkit::cargo(&project).arg("fmt"));
    let converted = run(&sandbox, "converted-strings");
    converted.assert_settled();

    let [before, after] = [old, converted].map(|engine| engine.plan()["configuration"].take());
    for (_, section) in DESCRIPTIONS {
        for (name, block) in before["root_module"][section].as_object().unwrap() {
            assert_eq!(after["root_module"][section][name]["description"], block["description"]);
        }
    }
}
