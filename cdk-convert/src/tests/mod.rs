//! Tests of the whole translation that need no engine.

mod core_contract;
mod golden;

use crate::{Options, Source};

fn convert(name: &str, text: &str) -> crate::Result<String> {
    let program = Source::from_text(name, text, Options::default())?.convert(&[])?;
    Ok(program.sources.into_values().collect())
}

#[test]
fn each_fault_names_its_file_and_line() {
    for (hcl, cause) in [
        ("output \"a\" { value = 1 + }", "invalid expression"),
        ("widget \"a\" {}", "no `widget` block"),
        ("a = 1", "outside any block"),
        ("resource \"a\" {}", "takes 2 labels"),
        ("variable \"a b\" {}", "not a name"),
        ("variable \"first\" {}", "declared twice; the first time is main.tf:1"),
        ("variable \"a\" { colour = 1 }", "no argument `colour`"),
        ("variable \"a\" { type = text }", "`text` is not a type constraint"),
        ("variable \"a\" { default = var.first }", "must be a constant"),
        ("output \"a\" {}", "needs `value`"),
        ("output \"a\" { value = var.frist }", "did you mean `var.first`"),
        ("output \"a\" { value = uper(1) }", "did you mean `upper`"),
        ("output \"a\" { value = upper() }", "takes 1 arguments, not 0"),
        ("output \"a\" { value = each.key }", "`each` has no meaning here"),
        ("output \"a\" { value = stray }", "`stray` is not"),
        ("output \"a\" { value = provider::aws::arn_parse(1) }", "not in `required_providers`"),
        ("locals { a = local.a }", "refers to itself"),
        ("locals { a = local.b }\nlocals { b = local.a }", "refer to each other: local.a, local.b"),
        ("terraform { experiments = [] }", "no argument `experiments`"),
        ("resource \"terraform_data\" \"a\" { output = 1 }", "set by the provider"),
        (
            "resource \"terraform_data\" \"a\" { depends_on = [terraform_data.b] }",
            "is not declared",
        ),
        ("moved { from = 1 }", "expected the address"),
        ("/* never closed", "this comment is never closed"),
    ] {
        let message = convert("main.tf", &format!("variable \"first\" {{}}\n{hcl}\n"))
            .unwrap_err()
            .to_string();
        assert!(message.starts_with("main.tf:2: ") && message.contains(cause), "{hcl}\n{message}");
    }
    for json in ["{\n\"output\": 1}", "{\n\"output\": {\"a\": {\"value\": \"${\"}}}", "{\n,}"] {
        let message = convert("main.tf.json", json).unwrap_err().to_string();
        assert!(message.starts_with("main.tf.json:2: "), "{json}\n{message}");
    }
}

#[test]
fn line_endings_and_a_byte_order_mark_change_only_heredocs() {
    let native = "# Größe 日本\nlocals {\n  größe = <<-EOT\n    é ${1} # text\n    EOT\n}\n/* 🦀 */\n\
                  output \"a\" {\n  value = local.größe // ünd\n}";
    let json = "{\n  \"output\": { \"a\": { \"value\": \"Größe ${1}\" } }\n}\n";
    for (name, clean) in [("main.tf", native), ("main.tf.json", json)] {
        let expected = convert(name, clean).unwrap();
        assert!(expected.contains("Größe"));
        let windows = convert(name, &format!("\u{feff}{}", clean.replace('\n', "\r\n"))).unwrap();
        assert_eq!(windows, expected.replace("# text\\n", "# text\\r\\n"));
    }
    let code = convert("main.tf", native).unwrap();
    assert!(
        ["// Größe 日本", "\"é {} # text\\n\"", "// 🦀", "// ünd"]
            .iter()
            .all(|part| code.contains(part)),
        "{code}"
    );
}

#[test]
fn absurd_nesting_is_refused() {
    let nested =
        |open: &str, close: &str| format!("{}1{}", open.repeat(100_000), close.repeat(100_000));
    let expressions =
        [("[", "]"), ("(", ")"), ("{a=", "}"), ("f(", ")"), ("\"${", "}\""), ("!", ""), ("-", "")];
    let chains = [("1+", ""), ("true?1:", ""), ("", "[0]"), ("[for a in ", ":a]")];
    let mut cases = Vec::from_iter(expressions.iter().chain(&chains).map(|(open, close)| {
        ("main.tf", format!("output \"a\" {{ value = {} }}", nested(open, close)))
    }));
    cases.push((
        "main.tf",
        format!("output \"a\" {{ value = \"{}\" }}", nested("%{if true}", "%{endif}")),
    ));
    cases.push(("main.tf", nested("a {\n", "}\n")));
    cases.push(("main.tf.json", nested("{\"a\":", "}")));
    cases.push(("main.tf.json", format!(r#"{{"locals": {{"a": "${{{}}}"}}}}"#, nested("[", "]"))));
    for (name, text) in cases {
        let message = convert(name, &text).unwrap_err().to_string();
        let names_limit = ["at most", "limit", "nesting"].iter().any(|word| message.contains(word));
        assert!(message.starts_with(name) && names_limit, "{}: {message}", &text[..40]);
    }
}

#[test]
fn the_deepest_expression_and_a_long_chain_convert() {
    let deep = format!("output \"a\" {{ value = {}1{} }}", "try([".repeat(30), "], 0)".repeat(30));
    assert_eq!(convert("main.tf", &deep).unwrap().matches("or_on_error").count(), 30);

    let chain =
        String::from_iter((0..5000).map(|index| format!("  l{index} = [local.l{}]\n", index + 1)));
    let code = convert("main.tf", &format!("locals {{\n{chain}  l5000 = 0\n}}\n")).unwrap();
    assert!(code.find("\"l5000\"") < code.find("\"l0\"") && code.matches("pub fn ").count() > 5);
}

#[test]
fn text_and_comments_stay_what_they_are() {
    let code = convert(
        "main.tf",
        "#/ one \u{202e}\n#! two\noutput \"a\" { value = \"\\\"# \\r {x} ${1}\" }",
    )
    .unwrap();
    assert!(code.contains("// / one \\u{202e}\n    // ! two"), "{code}");
    assert!(code.contains(r##"template!("\"# \r {{x}} {}", 1)"##), "{code}");
}

fn notes(text: &str) -> Vec<String> {
    let source = Source::from_text("main.tf", text, Options::default()).unwrap();
    source.convert(&[]).unwrap().notes
}

#[test]
fn a_heredoc_with_carriage_returns_is_named() {
    let notes = notes("locals {\r\n  a = \"\\r\\n\"\r\n  b = <<E\r\n${1}\r\n${2}\r\nE\r\n}\r\n");
    assert!(matches!(&notes[..], [only] if only.starts_with("main.tf:3: this heredoc has CRLF")));
}

#[test]
fn a_wrong_call_that_terraform_may_never_evaluate_is_a_warning() {
    for code in ["true ? 1 : uper(1)", "[for a in [] : upper(a, a)]", "try(1, uper(1))"] {
        let notes = notes(&format!("locals {{ a = {code} }}"));
        assert!(
            matches!(&notes[..], [only] if only.contains("once Terraform evaluates")),
            "{code}"
        );
    }
}
