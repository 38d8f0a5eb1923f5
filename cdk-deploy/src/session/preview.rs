//! Planning a stack against what will be: the values that its producers are going to export, and
//! the state that it is going to have.
//!
//! The plan is made in a temporary folder of links to the stack's files, so that nothing made up
//! ever lies where someone could apply it. A value that is not known yet is a real unknown.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use cdk_engine::{State, os};
use cdk_hcl::ProviderLocks;
use cdk_project::cross_stack::{EXPORT_PREFIX, NULL_EXPORT_PREFIX, import_name};
use cdk_project::json::entries;
use cdk_project::stack_folder::{DATA_DIR, SELECTED_WORKSPACE_FILE};
use cdk_project::state::{Backend, DEFAULT_WORKSPACE, ENGINE_STATE_FILE};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::init::Readiness;
use super::{Goal, Request, SavedPlan, Session};
use crate::context::lock;
use crate::front::Lease;
use crate::states::Store;
use crate::variables::PREVIEW_SECRET;
use crate::{Error, Result, Step, sibling};

/// A function whose result is unknown in a plan, and of no particular type.
pub const UNKNOWN: &str = "jsondecode(timestamp())";

/// The variable with the texts and numbers that are no secrets. Its default is data, so nothing in
/// it needs escaping.
const PUBLIC: &str = "cdktf_preview_values";

/// What a preview takes to be so.
#[derive(Default)]
pub struct Assumptions<'a> {
    /// Each producer's name, and the outputs that it will have, in the form of a plan.
    pub producers: Vec<(&'a str, Value)>,
    /// The state that the stack will have before it is applied.
    pub state: Option<&'a State>,
}

/// A folder for a preview, in which the providers are starting. It has no configuration yet.
pub(super) struct EarlyFolder {
    _providers: Lease,
    folder: TempDir,
    data_dir: PathBuf,
}

impl Session<'_> {
    /// Starts the providers for a preview that is likely to follow, and returns at once.
    pub fn prepare_preview(&self) {
        let prepare = || {
            let front = self.context.front.as_ref().filter(|_| !self.is_in_hcp())?;
            let folder = sibling::create(&self.stack.folder).ok()?;
            let data_dir = self.mirror(folder.path(), true).ok()?;
            let mut command = self.context.engine_command(self.stack);
            command.current_dir(&folder).env("TF_DATA_DIR", &data_dir);
            let providers = front.prepare(&command, &folder.path().join(&data_dir))?;
            Some(EarlyFolder { _providers: providers, folder, data_dir })
        };
        self.early_folder.replace(self.early_folder.take().or_else(prepare));
    }

    /// A plan under `assumptions`, which cannot be applied.
    pub fn preview(&self, goal: Goal, assumptions: &Assumptions<'_>) -> Result<SavedPlan> {
        if self.is_in_hcp() && assumptions.state.is_none() {
            return Err(Error::NoPreview);
        }
        let saved = match assumptions.state {
            None => {
                self.initialized(Readiness::Backend, || self.preview_once(goal, assumptions))?
            }
            Some(_) => self.preview_once(goal, assumptions)?,
        };
        self.stack.check_unchanged()?;
        Ok(SavedPlan { file: None, ..saved })
    }

    fn preview_once(&self, goal: Goal, assumptions: &Assumptions<'_>) -> Result<SavedPlan> {
        self.start(if goal == Goal::Check { Step::Check } else { Step::Preview })?;
        // `init` may have changed what an early folder has copies of.
        let is_usable = assumptions.state.is_none() && !self.has_run_init.get();
        let early = self.early_folder.take().filter(|_| is_usable);
        let late;
        let folder = match &early {
            Some(early) => early.folder.path(),
            None => {
                late = sibling::create(&self.stack.folder)?;
                late.path()
            }
        };
        let mut made_up = MadeUp::new(self.config.text.clone());
        for (producer, plan) in &assumptions.producers {
            self.context.gate.learn(|secrets| secrets.learn_marked(plan));
            made_up.add_producer(producer, plan, |name| self.config.reads_export(producer, name));
        }
        let (root, workspace) = (self.context.root(), self.context.workspace_name(self.stack));
        if let Some(state) = assumptions.state {
            // Under its default names, a state beside the configuration would be taken for one to
            // migrate.
            let backend = Backend::new(
                "local",
                &json!({"path": "preview.tfstate", "workspace_dir": "preview.tfstate.d"}),
                folder,
                root,
            );
            made_up.overrides["terraform"] = backend.to_block(root);
            Store::new(self.context, backend, &self.config.tree, &self.stack.folder)
                .push(&workspace, state)?;
            self.unlock_repinned_providers()?;
        }
        let data_dir = match &early {
            Some(early) => early.data_dir.clone(),
            None => self
                .mirror(folder, assumptions.state.is_none())
                .map_err(cdk_project::Error::io("write in", folder))?,
        };
        made_up.write(&folder.join(self.stack.config_file.file_name().unwrap_or_default()))?;

        let redirect = |command: &mut Command| {
            command.current_dir(folder).env("TF_DATA_DIR", &data_dir).envs(made_up.environment());
            command.envs(assumptions.state.map(|_| ("TF_WORKSPACE", &workspace)));
        };
        if assumptions.state.is_some() {
            let mut init = self.init_command(&[]);
            redirect(&mut init);
            init.env("TF_WORKSPACE", DEFAULT_WORKSPACE).env_remove("TF_CLI_ARGS_init");
            let _turn = lock(&self.context.init_turn);
            self.run_init(init)?;
        }
        self.plan_with(Request { goal, targets: &[] }, None, &redirect)
    }

    /// Fills `folder` with links to the stack's files, and a data folder that shares the providers
    /// and modules. Returns the data folder's name.
    pub(super) fn mirror(&self, folder: &Path, has_same_backend: bool) -> io::Result<PathBuf> {
        let own_data = self.context.data_dir(self.stack);
        // The engine lists modules by their path from the stack's folder.
        let name =
            own_data.strip_prefix(&self.stack.folder).unwrap_or(DATA_DIR.as_ref()).to_owned();
        for entry in fs::read_dir(&self.stack.folder)? {
            let (original, link) =
                entry.map(|entry| (entry.path(), folder.join(entry.file_name())))?;
            if original.ends_with(ProviderLocks::FILE_NAME) {
                fs::copy(&original, link)?;
            } else if original != self.stack.config_file
                && !own_data.starts_with(&original)
                && !link.exists()
            {
                os::link(&original, &link)?;
            }
        }
        let data = folder.join(&name);
        fs::create_dir_all(&data)?;
        for shared in ["providers", "modules"] {
            fs::create_dir_all(own_data.join(shared))?;
            os::link(&own_data.join(shared), &data.join(shared))?;
        }
        for memory in
            [ENGINE_STATE_FILE, SELECTED_WORKSPACE_FILE].into_iter().filter(|_| has_same_backend)
        {
            if own_data.join(memory).exists() {
                fs::copy(own_data.join(memory), data.join(memory))?;
            }
        }
        Ok(name)
    }
}

/// The configuration of a preview.
struct MadeUp {
    /// The stack's own configuration. Every edit keeps its length, so the source map still fits.
    text: String,
    additions: Value,
    overrides: Value,
    public: Vec<Value>,
    secrets: Vec<String>,
}

impl MadeUp {
    fn new(text: String) -> Self {
        let secrets = vec!["this folder is only for a preview".into()];
        Self { text, additions: json!({}), overrides: json!({}), public: Vec::new(), secrets }
    }

    /// Puts a local with the producer's planned outputs in the place of its remote state.
    fn add_producer(&mut self, producer: &str, plan: &Value, is_read: impl Fn(&str) -> bool) {
        let import = import_name(producer);
        let real = format!("data.terraform_remote_state.{import}.outputs");
        let local = format!("{import:_>width$}", width = real.len() - "local.".len());
        let mut fields = Vec::new();
        for (name, change) in entries(&plan["output_changes"]).filter(|(name, _)| is_read(name)) {
            // Terraform stores no null output.
            if change["after"].is_null() && change["after_unknown"] != true {
                continue;
            }
            let kind = &plan["planned_values"]["outputs"][name]["type"];
            let value = self.expression(
                &change["after"],
                &change["after_unknown"],
                kind,
                change["after_sensitive"] != false,
            );
            fields.push(format!("{name} = {value}"));
            // `try` makes a value wholly unknown if any part is, and this one is known to exist.
            let witness = name.replacen(EXPORT_PREFIX, NULL_EXPORT_PREFIX, 1);
            let guarded = format!("try({real}.{name}, [null][{real}.{witness}])");
            self.text = self.text.replace(
                &guarded,
                &format!("{:width$})", format!("({real}.{name}"), width = guarded.len() - 1),
            );
        }
        self.text = self.text.replace(&real, &format!("local.{local}"));
        self.additions["locals"][local] = format!("${{{{{}}}}}", fields.join(", ")).into();
        self.overrides["data"]["terraform_remote_state"][import] = json!({"count": 0});
    }

    /// Code for `value`, with its `unknown` parts, of the type `kind` if that is known.
    fn expression(
        &mut self,
        value: &Value,
        unknown: &Value,
        kind: &Value,
        is_secret: bool,
    ) -> String {
        let collection = kind[0].as_str().unwrap_or_default();
        let code = match value {
            _ if *unknown == true => return UNKNOWN.into(),
            Value::Null | Value::Bool(_) => value.to_string(),
            Value::String(text) if is_secret => self.secret(text.clone()),
            Value::Number(number) if is_secret => {
                format!("tonumber({})", self.secret(number.to_string()))
            }
            Value::String(_) | Value::Number(_) => {
                self.public.push(value.clone());
                format!("var.{PUBLIC}[{}]", self.public.len() - 1)
            }
            Value::Array(items) => {
                let item = |(index, item)| {
                    let kind = if collection == "tuple" { &kind[1][index] } else { &kind[1] };
                    self.expression(item, &unknown[index], kind, is_secret)
                };
                format!("[{}]", Vec::from_iter(items.iter().enumerate().map(item)).join(", "))
            }
            Value::Object(_) => {
                let keys = std::collections::BTreeSet::from_iter(
                    entries(value).chain(entries(unknown)).map(|(key, _)| key),
                );
                let field = |key: &str| {
                    let kind = if collection == "object" { &kind[1][key] } else { &kind[1] };
                    let name = self.expression(&key.into(), &Value::Null, &Value::Null, is_secret);
                    format!(
                        "({name}) = {}",
                        self.expression(&value[key], &unknown[key], kind, is_secret)
                    )
                };
                format!("{{{}}}", Vec::from_iter(keys.into_iter().map(field)).join(", "))
            }
        };
        if ["list", "set", "map"].contains(&collection) && !value.is_null() {
            format!("to{collection}({code})")
        } else {
            code
        }
    }

    fn secret(&mut self, text: String) -> String {
        let index = self.secrets.iter().position(|known| *known == text).unwrap_or_else(|| {
            self.secrets.push(text);
            self.secrets.len() - 1
        });
        format!("var.{PREVIEW_SECRET}_{index}")
    }

    fn environment(&self) -> impl Iterator<Item = (String, &String)> {
        self.secrets
            .iter()
            .enumerate()
            .map(|(index, text)| (format!("TF_VAR_{PREVIEW_SECRET}_{index}"), text))
    }

    /// Writes the configuration as `config_file`, and what is made up beside it.
    fn write(&self, config_file: &Path) -> Result<()> {
        let mut additions = self.additions.clone();
        additions["variable"][PUBLIC] = json!({ "default": self.public });
        for index in 0..self.secrets.len() {
            additions["variable"][format!("{PREVIEW_SECRET}_{index}")] = json!({"type": "string"});
        }
        for (file, text) in [
            (config_file.to_owned(), &self.text),
            (config_file.with_file_name("cdktf-preview.tf.json"), &additions.to_string()),
            (
                config_file.with_file_name("cdktf-preview_override.tf.json"),
                &self.overrides.to_string(),
            ),
        ] {
            fs::write(&file, text).map_err(cdk_project::Error::io("write", &file))?;
        }
        Ok(())
    }
}
