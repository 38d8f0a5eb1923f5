//! Checks that the tools did the same work.

use std::collections::HashSet;
use std::fs;

use anyhow::{Result, ensure};
use cdk_gen::model::{Kind, Provider};
use regex::bytes::Regex;
use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::project::Project;

/// Checks that the configuration has exactly the resources and arguments of the queues program,
/// with the latest edit in them.
pub fn queues(project: &Project, size: usize) -> Result<()> {
    let (mut config, folder) = (project.config()?, project.folder.display());
    let count = resource_count(&config);
    ensure!(count == size, "{folder} has {count} resources, not {size}");
    for n in 0..size / 2 {
        let queue = json!({
            "name": format!("queue-{n}"),
            "visibility_timeout_seconds": f64::from(project.timeout()),
            "tags": { "env": "prod", "index": n.to_string(), "team": "platform" },
        });
        let url = format!("url=${{aws_sqs_queue.queue{n}.url}}");
        let parameter = json!({ "name": format!("/queues/{n}"), "type": "String", "value": url });
        for (kind, id, expected) in
            [("aws_sqs_queue", "queue", queue), ("aws_ssm_parameter", "parameter", parameter)]
        {
            let mut found = config["resource"][kind][format!("{id}{n}")].take();
            if let Some(arguments) = found.as_object_mut() {
                // CDK Terrain adds a comment, and terrars writes `3600.0`.
                arguments.remove("//");
                arguments
                    .values_mut()
                    .filter(|value| value.is_number())
                    .for_each(|number| *number = json!(number.as_f64()));
            }
            ensure!(found == expected, "{kind}.{id}{n} in {folder} is {found}, not {expected}");
        }
    }
    Ok(())
}

pub fn resource_count(config: &Value) -> usize {
    let types = config["resource"].as_object().into_iter().flat_map(|types| types.values());
    types.filter_map(Value::as_object).map(|resources| resources.len()).sum()
}

/// Checks that the project's generated code names every resource and data source of `aws`.
pub fn bindings(project: &Project, aws: &Provider) -> Result<()> {
    let (quoted_name, folder) = (Regex::new(r#"["']aws_[a-z0-9_]+["']"#)?, project.generator().1);
    let mut names = HashSet::new();
    for entry in WalkDir::new(&folder) {
        let entry = entry?;
        if entry.file_type().is_file() {
            let code = fs::read(entry.path())?;
            names.extend(
                quoted_name
                    .find_iter(&code)
                    .map(|name| code[name.start() + 1..name.end() - 1].to_vec()),
            );
        }
    }
    for element in aws
        .elements
        .iter()
        .filter(|element| matches!(element.kind, Kind::Resource | Kind::DataSource))
    {
        ensure!(
            names.contains(element.type_name.as_bytes()),
            "{} lacks {}",
            folder.display(),
            element.type_name
        );
    }
    Ok(())
}
