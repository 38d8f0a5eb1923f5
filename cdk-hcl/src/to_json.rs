//! Either syntax as a `serde_json::Value`, in the shape of the JSON syntax.
//!
//! No error quotes the text, which may hold a secret. A number of the native syntax that
//! `serde_json` would round becomes a string of its digits, which Terraform converts exactly.

use std::path::Path;

use cdk_project::{Error, Result};
use serde_json::{Map, Number, Value};

use crate::syntax::json::{Reading, context_of, reading};
use crate::syntax::{self, Entry, Expr, Kind, native, number};
use crate::{Location, Module, constant};

/// A configuration file, which is JSON or HCL as the name in `path` says.
///
/// Each label of a block is one more level of objects, and blocks with the same labels are an
/// array. An expression is a template, such as `"${var.size}"`, except where the JSON syntax has
/// bare code (`depends_on`, `type`) or plain data (a backend, a variable's default).
pub fn configuration(path: &Path, text: &str) -> Result<Value> {
    file(path, text, "")
}

/// A file of arguments whose values are plain data, such as a `.tfvars` or `.tfvars.json` file.
pub fn data(path: &Path, text: &str) -> Result<Value> {
    file(path, text, PLAIN_DATA)
}

/// One expression of the native syntax as plain data, such as the `["a", "b"]` of `-var`. It is
/// `None` if `text` is no expression.
pub fn expression(text: &str) -> Option<Value> {
    Some(value(&native::parse_bare(text, Location::default()).ok()?, Reading::Data))
}

/// A context in which every argument is read as plain data.
const PLAIN_DATA: &str = "backend";

fn file(path: &Path, text: &str, context: &str) -> Result<Value> {
    if crate::file::is_json(path) {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        return serde_json::from_str(text).map_err(|cause| Error::invalid(path, cause));
    }
    Ok(body(&syntax::parse_alone(path, text)?, context))
}

fn body(entries: &[Entry], context: &str) -> Value {
    let mut object = Map::new();
    for entry in entries {
        match entry {
            Entry::Attribute(attribute) => {
                let json = value(&attribute.value, reading(context, &attribute.name));
                object.insert(attribute.name.clone(), json);
            }
            Entry::Block(block) => {
                let slot = object.entry(&block.keyword).or_insert(Value::Null);
                add_block(
                    slot,
                    &block.labels,
                    body(&block.body, context_of(context, &block.keyword)),
                );
            }
        }
    }
    object.into()
}

fn add_block(slot: &mut Value, labels: &[String], content: Value) {
    match (labels, slot) {
        ([], slot @ Value::Null) => *slot = content,
        ([label, rest @ ..], slot @ (Value::Null | Value::Object(_))) => {
            add_block(&mut slot[label], rest, content);
        }
        (_, Value::Array(blocks)) => {
            let mut block = Value::Null;
            add_block(&mut block, labels, content);
            blocks.push(block);
        }
        (_, slot) => {
            *slot = Value::Array(vec![slot.take()]);
            add_block(slot, labels, content);
        }
    }
}

fn value(expr: &Expr, reading: Reading) -> Value {
    match (&expr.kind, reading) {
        (Kind::Null, _) => Value::Null,
        (Kind::Bool(flag), _) => (*flag).into(),
        (Kind::Number(digits), _) => exact_number(digits),
        (Kind::Tuple(items), _) => items.iter().map(|item| value(item, reading)).collect(),
        (Kind::Object(entries), _) => {
            let entry = |(key, item): &(Expr, Expr)| match value(key, reading) {
                Value::String(key) => (key, value(item, reading)),
                key => (key.to_string(), value(item, reading)),
            };
            entries.iter().map(entry).collect()
        }
        (_, Reading::Template) => expr.to_template().into(),
        (Kind::Text(text), _) => text.as_str().into(),
        (_, Reading::Code | Reading::Name) => expr.to_string().into(),
        (_, Reading::Data) => match constant::evaluate(expr, &Module::default()) {
            Some(data) => value(&data, reading),
            None if expr.dotted().is_ok() => expr.to_string().into(),
            None => expr.to_template().into(),
        },
    }
}

fn exact_number(digits: &str) -> Value {
    let Some(text) = number::as_text(digits) else { return digits.into() };
    let is_exact = |parsed: &Number| number::as_text(&parsed.to_string()).as_ref() == Some(&text);
    text.parse().ok().filter(is_exact).map_or_else(|| text.as_str().into(), Value::Number)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn hcl_takes_the_shape_of_the_json_syntax() {
        let hcl = r#"
            terraform {
              backend "s3" { key = "$${a}" }
            }
            variable "a" {
              type    = list(string)
              default = ["$${a}", 1 + 1]
            }
            provider "aws" {}
            provider "aws" { alias = "west" }
            resource "b" "c" {
              provider   = aws.west
              depends_on = [b.d]
              text       = "$${a}-${var.a[0]}"
              sum        = { (local.k) = -(1 + 2) * 3 }
              variable { type = var.a }
            }"#;
        let expected = json!({
            "terraform": { "backend": { "s3": { "key": "${a}" } } },
            "variable": { "a": { "type": "list(string)", "default": ["${a}", 2] } },
            "provider": { "aws": [{}, { "alias": "west" }] },
            "resource": { "b": { "c": {
                "provider": "aws.west",
                "depends_on": ["b.d"],
                "text": "$${a}-${var.a[0]}",
                "sum": { "${local.k}": "${(-(1 + 2)) * 3}" },
                "variable": { "type": "${var.a}" },
            } } },
        });
        assert_eq!(configuration("cdk.tf".as_ref(), hcl).unwrap(), expected);
    }

    #[test]
    fn no_number_is_rounded() {
        let long = "123456789012345678901234567890";
        let values = data("a.tfvars".as_ref(), &format!("a = [{long}, 1.50, -3, 007]")).unwrap();
        assert_eq!(values["a"].to_string().replace('"', ""), format!("[{long},1.5,-3,7]"));
        assert_eq!(expression("{ a = [1], b = \"$${\" }"), Some(json!({ "a": [1], "b": "${" })));
    }

    #[test]
    fn an_error_has_the_line_but_not_its_text() {
        for (name, text) in [
            ("a.tfvars", "a = 1\npassword = \"hunter2\" hunter2\n"),
            ("a.tfvars", "a = 1\npassword = \"hunter2\\q\"\n"),
            ("a.tfvars", "a = 1\npassword = { hunter2 = 1, hunter2 = 2 } }\n"),
            ("a.tfvars.json", "{\n\"password\": hunter2 }"),
        ] {
            let message = data(name.as_ref(), text).unwrap_err().to_string();
            assert!(message.contains("line 2") && !message.contains("hunter2"), "{message}");
        }
    }
}
