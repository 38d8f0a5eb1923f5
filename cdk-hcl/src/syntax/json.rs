//! Terraform's JSON syntax, in which the place of a value says how it is read.

use jsonc_parser::ast::Value;
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};

use super::{Attribute, Block, Body, Entry, Expr, Kind, Lines, Parts, native};
use crate::{Checked, Location};

/// The same limit as in native syntax.
const MAX_DEPTH: usize = 64;

pub(super) fn parse(text: &str, lines: &Lines, parts: Parts) -> Checked<Body> {
    let strict = ParseOptions {
        allow_comments: false,
        allow_loose_object_property_names: false,
        allow_trailing_commas: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    let parsed = parse_to_ast(text, &CollectOptions::default(), &strict).map_err(|error| {
        lines.at(error.range().start..error.range().end).fault(error.kind().to_string())
    })?;
    let root = parsed.value.ok_or_else(|| lines.at(0..0).fault("expected a JSON object"))?;
    body("", &data(&root, lines, 0)?, parts, 0)
}

/// The value with all its strings as plain text.
fn data(value: &Value<'_>, lines: &Lines, depth: usize) -> Checked<Expr> {
    let at = lines.at(value.start()..value.end());
    if depth > MAX_DEPTH {
        return at.refuse(format!("the nesting depth is over the limit of {MAX_DEPTH} levels"));
    }
    let inner = |value| data(value, lines, depth + 1);
    let kind = match value {
        Value::NullKeyword(_) => Kind::Null,
        Value::BooleanLit(flag) => Kind::Bool(flag.value),
        Value::NumberLit(number) => Kind::Number(number.value.into()),
        Value::StringLit(text) => Kind::Text(text.value.to_string()),
        Value::Array(array) => {
            Kind::Tuple(array.elements.iter().map(inner).collect::<Checked<_>>()?)
        }
        Value::Object(object) => {
            let entries = object.properties.iter().map(|property| {
                let key =
                    Expr::text(property.name.as_str(), lines.at(property.start()..property.end()));
                Ok((key, inner(&property.value)?))
            });
            Kind::Object(entries.collect::<Checked<_>>()?)
        }
    };
    Ok(Expr { kind, at })
}

/// How many labels `name` has, if the language makes it a block inside `parent`.
fn labels(parent: &str, name: &str) -> Option<usize> {
    Some(match (parent, name) {
        ("", "resource" | "data" | "ephemeral" | "action") | ("check", "data") => 2,
        ("", "variable" | "output" | "module" | "provider" | "check") => 1,
        ("terraform", "backend" | "provider_meta") | ("resource" | "removed", "provisioner") => 1,
        ("", _)
        | ("terraform", "required_providers" | "cloud")
        | ("cloud" | "backend", "workspaces")
        | ("variable", "validation")
        | ("check", "assert")
        | ("action", "config")
        | ("output" | "lifecycle", "precondition")
        | ("lifecycle", "postcondition" | "action_trigger")
        | ("resource" | "data" | "ephemeral" | "removed", "lifecycle")
        | ("resource" | "removed" | "provisioner", "connection") => 0,
        _ => return None,
    })
}

/// How the strings in the value of an argument are read.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reading {
    Template,
    /// As an expression with no `${}` around it, such as a type or an address.
    Code,
    /// As a keyword, or the name of a provider configuration.
    Name,
    /// As they are.
    Data,
}

/// How the argument `name` is read in a block with this keyword.
pub(crate) fn reading(keyword: &str, name: &str) -> Reading {
    match (keyword, name) {
        ("variable" | "output", "type")
        | ("resource" | "data" | "ephemeral" | "module" | "output", "depends_on")
        | ("lifecycle", "ignore_changes" | "replace_triggered_by")
        | ("action_trigger", "events" | "actions")
        | ("moved" | "removed" | "import", "from" | "to") => Reading::Code,
        ("resource" | "data" | "ephemeral" | "action" | "import", "provider")
        | ("module", "providers")
        | ("provisioner", "when" | "on_failure") => Reading::Name,
        ("variable" | "terraform" | "required_providers", _)
        | ("backend" | "cloud" | "workspaces", _)
        | ("module", "source" | "version")
        | ("output", "description") => Reading::Data,
        _ => Reading::Template,
    }
}

/// The keyword that [`reading`] goes by in the block `keyword` inside `parent`. A provider's own
/// block may be called `variable` or `lifecycle` too, and is not the language's.
pub(crate) fn context_of<'a>(parent: &'a str, keyword: &'a str) -> &'a str {
    match labels(parent, keyword) {
        Some(_) => keyword,
        None if parent == "backend" => parent,
        None => "content",
    }
}

/// The entries of a block with this keyword, inside `depth` blocks.
fn body(keyword: &str, object: &Expr, parts: Parts, depth: usize) -> Checked<Body> {
    let mut entries = Vec::new();
    for (key, value) in object.entries()? {
        let name = key.constant_text()?;
        if name == "//" || !parts.include(name, depth) {
            continue;
        }
        if let Some(count) = labels(keyword, name) {
            entries.extend(
                unfold(name, count, value, &|object| body(name, object, parts, depth + 1))?
                    .into_iter()
                    .map(Entry::Block),
            );
            continue;
        }
        let value = match reading(keyword, name) {
            Reading::Template => evaluated(value, native::parse_template)?,
            Reading::Code => evaluated(value, native::parse_bare)?,
            Reading::Name | Reading::Data => value.clone(),
        };
        let has_schema =
            matches!(keyword, "resource" | "data" | "ephemeral" | "provider" | "config");
        entries.extend(entry(name, value, has_schema, key)?);
    }
    Ok(entries)
}

/// What a property stands for in a body whose strings have been read.
fn entry(name: &str, value: Expr, may_be_block: bool, key: &Expr) -> Checked<Vec<Entry>> {
    if name != "dynamic" || !may_be_block {
        return Ok(vec![Entry::Attribute(Attribute {
            name: name.into(),
            value,
            may_be_block,
            at: key.at,
        })]);
    }
    let dynamic = |object: &Expr| {
        let mut entries = Vec::new();
        for entry in fields(object, true)? {
            match entry {
                Entry::Attribute(content) if content.name == "content" => {
                    entries.extend(blocks(&content, 0)?.into_iter().map(Entry::Block));
                }
                other => entries.push(other),
            }
        }
        Ok(entries)
    };
    Ok(unfold(name, 1, &value, &dynamic)?.into_iter().map(Entry::Block).collect())
}

/// An object's entries as those of a block. Only in JSON can they be comments and blocks.
pub fn fields(object: &Expr, is_json: bool) -> Checked<Body> {
    let mut entries = Vec::new();
    for (key, value) in object.entries()? {
        match key.constant_text()? {
            "//" if is_json => {}
            name => entries.extend(entry(name, value.clone(), is_json, key)?),
        }
    }
    Ok(entries)
}

/// The blocks that an attribute from JSON stands for, once the schema has said so.
pub fn blocks(attribute: &Attribute, labels: usize) -> Checked<Vec<Block>> {
    unfold(&attribute.name, labels, &attribute.value, &|object| fields(object, true))
}

/// Each level of objects is a label, and an array at any level is several blocks.
fn unfold(
    keyword: &str,
    labels: usize,
    value: &Expr,
    read: &dyn Fn(&Expr) -> Checked<Body>,
) -> Checked<Vec<Block>> {
    let mut blocks = Vec::new();
    match &value.kind {
        Kind::Null => {}
        Kind::Tuple(items) => {
            for item in items {
                blocks.extend(unfold(keyword, labels, item, read)?);
            }
        }
        _ if labels == 0 => {
            blocks.push(Block {
                keyword: keyword.into(),
                labels: Vec::new(),
                body: read(value)?,
                at: value.at,
            });
        }
        _ => {
            for (label, inner) in value.entries()? {
                for mut block in unfold(keyword, labels - 1, inner, read)? {
                    block.labels.insert(0, label.constant_text()?.into());
                    blocks.push(block);
                }
            }
        }
    }
    Ok(blocks)
}

/// `value` with each of its strings parsed.
fn evaluated(value: &Expr, parse: fn(&str, Location) -> Checked<Expr>) -> Checked<Expr> {
    let kind = match &value.kind {
        Kind::Text(text) => return parse(text, value.at),
        Kind::Tuple(items) => {
            Kind::Tuple(items.iter().map(|item| evaluated(item, parse)).collect::<Checked<_>>()?)
        }
        Kind::Object(entries) => {
            let entries = entries
                .iter()
                .map(|(key, value)| Ok((evaluated(key, parse)?, evaluated(value, parse)?)));
            Kind::Object(entries.collect::<Checked<_>>()?)
        }
        other => other.clone(),
    };
    Ok(Expr { kind, at: value.at })
}
