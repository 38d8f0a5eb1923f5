//! The engine's errors and warnings, moved from the configuration to the Rust that wrote it.

use std::collections::HashMap;
use std::fmt;

use cdk_project::manifest::{ENGINE_REQUIREMENTS, HCL_CONFIG, JSON_CONFIG};
use serde::Serialize;
use serde_json::Value;

use crate::Location;
use crate::secrets::Secrets;
use crate::sources::{Sources, split_block};

/// An error or a warning from the engine or a provider.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// How serious it is.
    pub severity: Severity,
    /// The headline.
    pub summary: String,
    /// The explanation, which may be empty.
    pub detail: String,
    /// The Terraform address of what it is about.
    pub address: Option<String>,
    /// The construct that it is about.
    pub construct_path: Option<String>,
    /// The Rust that caused it: the argument's setter if the engine names an argument, or else the
    /// element.
    pub location: Option<Location>,
    /// Further facts, such as `var.size is 3`, or a place in a module's own files.
    pub notes: Vec<String>,
}

/// How serious a [`Diagnostic`] is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// The command goes on.
    Warning,
    /// The command fails.
    Error,
}

impl Diagnostic {
    /// Translates a diagnostic of the engine. Its snippet is dropped: it is JSON, and may hold a
    /// secret.
    pub(crate) fn new(raw: &Value, sources: &Sources, secrets: &Secrets) -> Self {
        let text = |value: &Value| secrets.hide(value.as_str().unwrap_or_default().trim());
        let (file, start) = (raw["range"]["filename"].as_str(), &raw["range"]["start"]);
        let is_ours = file.is_some_and(|file| [JSON_CONFIG, HCL_CONFIG].contains(&file));
        let byte = start["byte"].as_u64().filter(|_| is_ours).and_then(|byte| byte.try_into().ok());
        let origin = sources.origin(byte, raw["address"].as_str());

        // An error about a provider or a variable can arise while the engine is busy with some
        // resource.
        let instance = raw["address"]
            .as_str()
            .filter(|at| origin.is_none_or(|o| o.address == split_block(at).0));
        let address = instance.or(origin.map(|origin| origin.address));
        let construct_path =
            origin.map(|origin| origin.construct_path).or_else(|| sources.construct_path(address?));

        let values = raw["snippet"]["values"].as_array().into_iter().flatten();
        let mut notes: Vec<_> = values
            .map(|value| format!("{} {}", text(&value["traversal"]), text(&value["statement"])))
            .collect();
        if file.is_some_and(|file| ENGINE_REQUIREMENTS.contains(&file)) {
            // The line's comment names the feature that the engine lacks.
            notes.push(text(&raw["snippet"]["code"]));
        } else if let Some(file) = file.filter(|_| !is_ours || origin.is_none()) {
            notes.push(format!("at {file}:{}", start["line"]));
        }
        let diagnostic = Self {
            severity: if raw["severity"] == "warning" {
                Severity::Warning
            } else {
                Severity::Error
            },
            summary: text(&raw["summary"]),
            detail: text(&raw["detail"]),
            address: address.map(str::to_owned),
            construct_path: construct_path.map(str::to_owned),
            location: origin
                .map(|origin| sources.locate(origin.file, origin.line, origin.column, secrets)),
            notes,
        };
        let Some(producer) = undeployed_producer(raw, sources) else { return diagnostic };
        // The engine's words are about the blocks that link the stacks, which the user did not
        // write.
        Self {
            summary: format!("this reads a value that stack {producer} has not deployed yet"),
            detail: format!("Deploy {producer} first, in the same workspace."),
            address: None,
            notes: Vec::new(),
            ..diagnostic
        }
    }

    /// Merges diagnostics that differ only in their construct, as those of a loop do.
    pub(crate) fn merge(all: impl Iterator<Item = Self>) -> Vec<Self> {
        const LISTED: usize = 5;
        let (mut groups, mut positions) = (Vec::<(Self, Vec<String>)>::new(), HashMap::new());
        for one in all {
            let place = one.location.as_ref().map(Location::to_string);
            let key = (one.summary.clone(), one.detail.clone(), one.notes.clone(), place);
            let position = *positions.entry(key).or_insert(groups.len());
            match groups.get_mut(position) {
                Some((first, others)) => {
                    others.extend(one.address.filter(|_| first.address.is_some()))
                }
                None => groups.push((one, Vec::new())),
            }
        }
        let finish = |(mut first, mut others): (Self, Vec<String>)| {
            others.retain(|other| Some(other) != first.address.as_ref());
            let more = others.len().saturating_sub(LISTED);
            others.truncate(LISTED);
            others.extend((more > 0).then(|| format!("and {more} more")));
            first
                .notes
                .extend((!others.is_empty()).then(|| format!("the same in {}", others.join(", "))));
            first
        };
        groups.into_iter().map(finish).collect()
    }

    pub(crate) fn warning(summary: String, detail: String) -> Self {
        let severity = Severity::Warning;
        Self {
            severity,
            summary,
            detail,
            address: None,
            construct_path: None,
            location: None,
            notes: Vec::new(),
        }
    }
}

/// The stack that a diagnostic finds to have no state, or to lack an output.
fn undeployed_producer<'a>(raw: &Value, sources: &'a Sources) -> Option<&'a str> {
    if raw["summary"] == "Unable to find remote state" {
        return sources.producer(raw["address"].as_str()?);
    }
    // The engine describes the longest part of a reference that exists.
    let mut described =
        raw["snippet"]["values"].as_array()?.iter().filter_map(|value| value["traversal"].as_str());
    described.find_map(|reference| {
        sources.producer(reference).filter(|_| split_block(reference).1 == ".outputs")
    })
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.summary)?;
        if let Some(location) = &self.location {
            write!(f, "\n  at {location}")?;
        }
        if let Some(subject) = self.construct_path.as_ref().or(self.address.as_ref()) {
            write!(f, "\n  in {subject}")?;
        }
        let notes = self.notes.iter().map(String::as_str);
        self.detail.lines().chain(notes).try_for_each(|line| write!(f, "\n  {line}"))
    }
}
