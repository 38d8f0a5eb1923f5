//! The values that a stack's variables get.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use cdk_project::files;
use serde_json::Value;

use crate::config::{self, Config};
use crate::secrets::Secrets;
use crate::{Engine, Error, Options, Result, Stack};

/// Variable files and single variables, in rising order of precedence.
pub struct Variables<'a> {
    files: Vec<PathBuf>,
    options: &'a Options,
}

impl<'a> Variables<'a> {
    /// Finds the files that Terraform would load if it ran in the project's folder.
    pub fn new(project_root: &Path, options: &'a Options) -> Result<Self> {
        let listing = fs::read_dir(project_root).map_err(cdk_project::Error::io("read", project_root))?;
        let is_automatic = |path: &PathBuf| {
            path.to_str().is_some_and(|path| path.ends_with(".auto.tfvars") || path.ends_with(".auto.tfvars.json"))
        };
        let mut automatic: Vec<_> = listing.flatten().map(|entry| entry.path()).filter(is_automatic).collect();
        automatic.sort();
        let standard = ["terraform.tfvars", "terraform.tfvars.json"].map(|name| project_root.join(name));
        let mut files: Vec<_> = standard.into_iter().chain(automatic).filter(|path| path.is_file()).collect();
        for file in &options.var_files {
            fs::metadata(file).map_err(cdk_project::Error::io("read", file))?;
            files.push(std::path::absolute(file).map_err(cdk_project::Error::io("read", file))?);
        }
        Ok(Self { files, options })
    }

    /// Each stack gets only the variables that it declares, so the engine cannot notice a misspelt one.
    pub fn check_declared(&self, stacks: &[&Stack]) -> Result<()> {
        let mut declared = Vec::new();
        for stack in stacks.iter().filter(|_| !self.options.vars.is_empty()) {
            declared.extend(stack.config()?.variables().map(|(name, _)| name.to_owned()));
        }
        let Some((name, _)) = self.options.vars.iter().find(|(name, _)| !declared.contains(name)) else {
            return Ok(());
        };
        declared.sort();
        declared.dedup();
        let fix = if declared.is_empty() { "leave it out".into() } else { format!("use {}", declared.join(", ")) };
        Err(Error::refused(format_args!("no chosen stack has a variable `{name}`"), fix))
    }

    /// The arguments that pass the variables to a stack.
    pub fn args(&self, config: &Config) -> Vec<OsString> {
        let files = self.files.iter().flat_map(|file| ["-var-file".into(), file.into()]);
        let declared = self.options.vars.iter().filter(|(name, _)| config.variables().any(|(known, _)| known == name));
        files.chain(declared.flat_map(|(name, value)| ["-var".into(), format!("{name}={value}").into()])).collect()
    }

    /// Learns the values of sensitive and ephemeral variables, for errors that come before there is a plan.
    pub fn teach(&self, config: &Config, engine: &Engine, secrets: &mut Secrets) {
        let is_secret = |(_, body): &(&str, &Value)| body["sensitive"] == true || body["ephemeral"] == true;
        let variables: Vec<_> = config.variables().filter(is_secret).collect();
        if variables.is_empty() {
            return;
        }
        // The engine reports a file that cannot be read.
        let read = |file: &PathBuf| config::parse(file, &files::read_text(file, 64).ok()?).ok();
        let files: Vec<Value> = self.files.iter().filter_map(read).collect();
        let passed_on = self.options.plan_args.iter().map(|arg| arg.strip_prefix("-var=").unwrap_or(arg));
        let vars = self.options.vars.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let vars: Vec<_> = vars.chain(passed_on.filter_map(|arg| arg.split_once('='))).collect();
        for (name, body) in variables {
            files.iter().map(|file| &file[name]).chain([&body["default"]]).for_each(|value| secrets.learn(value));
            let from_env = engine.var(&format!("TF_VAR_{name}"));
            for text in vars.iter().filter(|var| var.0 == name).map(|var| var.1).chain(from_env.as_deref()) {
                secrets.learn_text(text);
                if text.trim_start().starts_with(['[', '{']) {
                    secrets.learn(&hcl::from_str(&format!("value = {text}")).unwrap_or_default());
                }
            }
        }
    }
}
