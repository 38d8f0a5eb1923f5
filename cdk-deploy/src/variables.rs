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

/// The start of the names of a preview's variables that only the environment gives a value: one for
/// each secret, and one that keeps anyone else from planning in the folder.
pub const PREVIEW_SECRET: &str = "cdktf_preview_private";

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
    /// a plan. The engine runs in `folder`.
    pub fn teach(&self, config: &Value, folder: &Path, engine: &Engine, secrets: &mut Secrets) {
        let is_secret =
            |(_, body): &(&str, &Value)| body["sensitive"] == true || body["ephemeral"] == true;
        let variables = Vec::from_iter(entries(&config["variable"]).filter(is_secret));
        if variables.is_empty() {
            return;
        }
        // The engine also takes flags that we only pass on, and flags from the environment.
        let mut args = self.options.plan_args.clone();
        for name in ["TF_CLI_ARGS", "TF_CLI_ARGS_plan", "TF_CLI_ARGS_apply"] {
            args.extend(engine.var(name).and_then(|line| shlex::split(&line)).unwrap_or_default());
        }
        let mut files = self.read_files();
        let passed_files = flag_values(&args, "var-file").map(|file| folder.join(file));
        files.extend(passed_files.filter_map(|file| tfvars::read(&file).ok()));
        let own = self.options.vars.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let passed = flag_values(&args, "var").filter_map(|var| var.split_once('='));
        let typed = Vec::from_iter(own.chain(passed));

        for (name, body) in variables {
            secrets.learn_declared(&body["default"]);
            files.iter().for_each(|file| secrets.learn_declared(&file[name]));
            let from_env = engine.var(&format!("TF_VAR_{name}"));
            let texts = typed.iter().filter(|(given, _)| *given == name).map(|(_, text)| *text);
            for text in texts.chain(from_env.as_deref()) {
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

/// The value of each flag `name` in `args`, which follows a `=` or is the next argument.
fn flag_values<'a>(args: &'a [String], name: &'a str) -> impl Iterator<Item = &'a str> {
    args.iter().enumerate().filter_map(move |(index, arg)| {
        match arg.strip_prefix('-')?.trim_start_matches('-').strip_prefix(name)? {
            "" => args.get(index + 1).map(String::as_str),
            rest => rest.strip_prefix('='),
        }
    })
}

fn declared<'a>(stacks: impl Iterator<Item = &'a Stack>) -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    for stack in stacks {
        names.extend(stack.config()?.variables().map(|(name, _)| name.to_owned()));
    }
    Ok(names)
}
