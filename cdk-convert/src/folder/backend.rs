//! The settings that a backend got from `init -backend-config`, which the configuration lacks.

use std::path::Path;

use cdk_hcl::syntax::{Attribute, Entry, Expr, Kind};
use cdk_hcl::{Location, Module};
use cdk_project::Error;
use cdk_project::state::Backend;
use serde_json::{Map, Value};

use super::data_folder;
use super::state::{backend_kind, read_json};
use crate::Result;
use crate::rewrite::set_backend;

/// Adds what `init` was given to the backend of `module`, without any credential. Returns the names
/// of the settings that lose one.
pub fn complete(module: &mut Module, folder: &Path) -> Result<Vec<String>> {
    let record_path = data_folder(folder).join(cdk_project::state::ENGINE_STATE_FILE);
    let record = read_json(&record_path)?;
    let Some(recorded) = record["backend"]["type"].as_str().filter(|kind| !kind.is_empty()) else {
        return Ok(Vec::new());
    };
    let block = module.settings("backend").chain(module.settings("cloud")).next();
    if block.map_or("local", backend_kind) != recorded {
        let cause = format!(
            "this folder was last used with a `{recorded}` backend, which its configuration does \
             not name, so the project would not find that state"
        );
        let fix = "put the backend back, or run `terraform init -migrate-state` there";
        return Err(Error::fixable(folder, cause, fix).into());
    }
    let Some(mut block) = block.filter(|block| block.keyword == "backend").cloned() else {
        return Ok(Vec::new());
    };
    let given =
        Backend { kind: recorded.into(), settings: without_nulls(&record["backend"]["config"]) };
    let (public, mut withheld) = (given.without_credentials().settings, Vec::new());
    for (name, value) in &given.settings {
        // The command line overrides the file, but only plain values can be compared.
        let is_written = match (block.attribute(name), value) {
            (Some(written), Value::String(text)) => written.as_text() == Some(text),
            _ => block.body.iter().any(|entry| entry.name() == name),
        };
        if is_written {
            continue;
        }
        if public.get(name) != Some(value) {
            withheld.push(name.clone());
        }
        if let Some(value) = public.get(name) {
            let at = Location { file: block.at.file, ..Location::default() };
            block.body.retain(|entry| entry.name() != name);
            block.body.push(Entry::Attribute(Attribute::new(name, expr(value, at), at)));
        }
    }
    set_backend(module, Some(block));
    Ok(withheld)
}

/// The record has every setting of the backend. One that was not given is null, or an empty list
/// of blocks.
fn without_nulls(settings: &Value) -> Map<String, Value> {
    let given = |(name, value): (&String, &Value)| match value {
        Value::Null => None,
        Value::Array(items) if items.is_empty() => None,
        Value::Object(_) => Some((name.clone(), without_nulls(value).into())),
        _ => Some((name.clone(), value.clone())),
    };
    settings.as_object().into_iter().flatten().filter_map(given).collect()
}

fn expr(value: &Value, at: Location) -> Expr {
    let kind = match value {
        Value::Null => Kind::Null,
        Value::Bool(flag) => Kind::Bool(*flag),
        Value::Number(number) => Kind::Number(number.to_string()),
        Value::String(text) => Kind::Text(text.clone()),
        Value::Array(items) => Kind::Tuple(items.iter().map(|item| expr(item, at)).collect()),
        Value::Object(fields) => Kind::Object(
            fields.iter().map(|(name, field)| (Expr::text(name, at), expr(field, at))).collect(),
        ),
    };
    Expr { kind, at }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use serde_json::{Value, json};

    use crate::{Options, Source};

    /// The program and the notes for a folder that was initialised with the backend `recorded`.
    fn convert(settings: &str, recorded: Value) -> crate::Result<String> {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        fs::create_dir(path(".terraform")).unwrap();
        let record = json!({ "backend": recorded }).to_string();
        fs::write(path(".terraform/terraform.tfstate"), record).unwrap();
        fs::write(path("main.tf"), format!("terraform {{\n{settings}\n}}")).unwrap();
        let source = Source::from_folder(folder.path(), &path("new"), Options::default())?;
        let program = source.convert(&[])?;
        Ok(program.sources.into_values().chain(program.notes).collect())
    }

    #[test]
    fn all_that_init_was_given_is_kept_but_credentials() {
        let config = json!({
            "key": "given", "use_lockfile": true, "secret_key": "hunter2", "acl": null,
            "endpoints": { "s3": "http://127.0.0.1:9000", "iam": null },
        });
        let recorded = json!({ "type": "s3", "config": config });
        let text = convert(r#"backend "s3" { key = "written" }"#, recorded).unwrap();
        for part in [r#".key("given")"#, r#""use_lockfile", true"#, ":9000", "`secret_key`"] {
            assert!(text.contains(part), "{part}: {text}");
        }
        assert!(["hunter2", "written", "acl", "iam"].iter().all(|it| !text.contains(it)), "{text}");

        let recorded =
            json!({ "type": "pg", "config": { "conn_str": "postgres://me:hunter2@db" } });
        let text = convert(r#"backend "pg" {}"#, recorded).unwrap();
        assert!(text.contains("postgres://me@db") && text.contains("`conn_str`"), "{text}");
    }

    #[test]
    fn a_backend_that_the_configuration_no_longer_names_is_refused() {
        for settings in ["", r#"backend "pg" {}"#] {
            let error = convert(settings, json!({ "type": "s3", "config": {} })).unwrap_err();
            assert!(error.to_string().contains("last used with a `s3` backend"), "{error}");
        }
    }
}
