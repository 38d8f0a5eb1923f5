//! The values that a stack's variables get.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use cdk_hcl::{tfvars, to_json};
use cdk_project::json::entries;
use serde_json::Value;

use crate::secrets::Secrets;
use crate::{Engine, Error, Options, Result, Stack};

/// Variable files and single variables, in rising order of precedence.
pub struct Variables<'a> {
    files: Vec<PathBuf>,
    options: &'a Options,
    are_files_used: OnceLock<bool>,
}

impl<'a> Variables<'a> {
    /// Finds the files that Terraform would load if it ran in the project's folder.
    pub fn new(project_root: &Path, options: &'a Options) -> Result<Self> {
        let mut files = tfvars::automatic_files(project_root)?;
        for file in &options.var_files {
            fs::metadata(file).map_err(cdk_project::Error::io("read", file))?;
            files.push(std::path::absolute(file).map_err(cdk_project::Error::io("read", file))?);
        }
        Ok(Self { files, options, are_files_used: OnceLock::new() })
    }

    /// Each stack gets only the variables that it declares, so the engine cannot notice a misspelt
    /// one.
    pub fn check_declared(&self, stacks: &[&Stack]) -> Result<()> {
        let declared = declared(stacks.iter().copied().filter(|_| !self.options.vars.is_empty()))?;
        let Some((name, _)) = self.options.vars.iter().find(|(name, _)| !declared.contains(name))
        else {
            return Ok(());
        };
        let names = Vec::from_iter(declared).join(", ");
        let fix = if names.is_empty() { "leave it out".into() } else { format!("use {names}") };
        Err(Error::refused(format_args!("no chosen stack has a variable `{name}`"), fix))
    }

    /// Whether one of `stacks` declares each variable in the files. The others then have no cause
    /// to warn of it.
    pub fn are_files_used(&self, stacks: &[Stack]) -> bool {
        *self.are_files_used.get_or_init(|| {
            let declared = declared(stacks.iter()).unwrap_or_default();
            self.read_files().iter().flat_map(entries).all(|(name, _)| declared.contains(name))
        })
    }

    /// The arguments that pass the variables to a stack.
    pub fn args(&self, config: &Value) -> Vec<OsString> {
        let files = self.files.iter().flat_map(|file| ["-var-file".into(), file.into()]);
        let declared = self
            .options
            .vars
            .iter()
            .filter(|(name, _)| entries(&config["variable"]).any(|(known, _)| known == name));
        files
            .chain(
                declared
                    .flat_map(|(name, value)| ["-var".into(), format!("{name}={value}").into()]),
            )
            .collect()
    }

    /// Learns the values of sensitive and ephemeral variables, for errors that come before there is
    /// a plan.
    pub fn teach(&self, config: &Value, engine: &Engine, secrets: &mut Secrets) {
        let is_secret =
            |(_, body): &(&str, &Value)| body["sensitive"] == true || body["ephemeral"] == true;
        let variables: Vec<_> = entries(&config["variable"]).filter(is_secret).collect();
        if variables.is_empty() {
            return;
        }
        let files = self.read_files();
        let passed_on =
            self.options.plan_args.iter().map(|arg| arg.strip_prefix("-var=").unwrap_or(arg));
        let vars = self.options.vars.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let vars: Vec<_> = vars.chain(passed_on.filter_map(|arg| arg.split_once('='))).collect();
        for (name, body) in variables {
            files
                .iter()
                .map(|file| &file[name])
                .chain([&body["default"]])
                .for_each(|value| secrets.learn_declared(value));
            let from_env = engine.var(&format!("TF_VAR_{name}"));
            for text in
                vars.iter().filter(|var| var.0 == name).map(|var| var.1).chain(from_env.as_deref())
            {
                secrets.learn_declared(&text.into());
                if text.trim_start().starts_with(['[', '{']) {
                    secrets.learn_declared(&to_json::expression(text).unwrap_or_default());
                }
            }
        }
    }

    /// The engine reports a file that cannot be read.
    fn read_files(&self) -> Vec<Value> {
        self.files.iter().filter_map(|file| tfvars::read(file).ok()).collect()
    }
}

fn declared<'a>(stacks: impl Iterator<Item = &'a Stack>) -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    for stack in stacks {
        names.extend(stack.config()?.variables().map(|(name, _)| name.to_owned()));
    }
    Ok(names)
}
