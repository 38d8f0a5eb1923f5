//! Where the gate gets the secrets of a run from: the program, plans and states.

use std::collections::HashSet;

use cdk_engine::State;
use cdk_project::cross_stack::import_name;
use cdk_project::json::entries;
use serde_json::Value;

use super::readers::Readers;
use super::search::{for_each_leaf, for_each_marked, text_of};
use super::{copies, objects};
use crate::config::Config;
use crate::context::{Context, lock};
use crate::plan::has_mark;
use crate::sources::{Sources, split_block};
use crate::states::Store;
use crate::{Result, Stack, numbers};

/// How much is at stake in the states of a stack's producers.
#[derive(Clone, Copy, PartialEq)]
pub enum Exposure {
    /// Only values are shown, and the engine hides those that have a mark.
    Values,
    /// A message is shown, which may quote any value.
    Messages,
}

impl Context<'_> {
    /// Learns the secrets of `stack` that need no engine: variables, literals and credentials.
    pub fn learn_program(&self, stack: &Stack, sources: &Sources) -> Result<()> {
        let (config, backend) = (stack.config()?, stack.backend(self.root())?);
        self.gate.learn(|secrets| {
            self.variables.teach(&config.tree, &stack.folder, &self.engine, secrets);
            sources.teach(config, secrets);
            secrets.learn_credentials(&backend);
            // `-backend-config` may have given it more.
            self.initialized_backend(stack).iter().for_each(|it| secrets.learn_credentials(it));
            secrets.learn_passphrases(&config.tree);
        });
        Ok(())
    }

    /// The same for all stacks. A provisioner also sees the variables of those that were not
    /// chosen.
    pub fn learn_whole_program(&self) {
        self.gate.whole_program.call_once(|| {
            for stack in self.assembly.stacks() {
                // The engine cannot read such a configuration either, so none of it is quoted.
                let Ok(config) = stack.config() else { continue };
                let _ = self.learn_program(stack, &Sources::new(self.root(), stack, config));
            }
        });
    }

    /// Adds marks to the copies of secrets in a plan or a state of `stack`, as `show -json` prints
    /// it, and learns all that is marked.
    pub fn learn_document(&self, stack: &Stack, document: &mut Value) -> Result<()> {
        let config = stack.config()?;
        self.learn_producers(stack, Exposure::Values);
        let import = |producer: &String| {
            let block = format!("data.terraform_remote_state.{}", import_name(producer));
            (block, self.gate.carried_by(producer))
        };
        let producers = stack.dependencies.iter().filter(|name| config.reads_stack(name));
        let carried = copies::mark(document, config, &Vec::from_iter(producers.map(import)));
        self.gate.learn(|secrets| {
            secrets.learn_marked(document);
            for (name, _) in config.variables().filter(|(_, body)| body["sensitive"] == true) {
                secrets.learn_declared(&document["variables"][name]["value"]);
            }
        });
        self.gate.note_examined(&stack.name, carried);
        if lock(&self.gate.with_untraced_copies).contains(&stack.name) {
            let secrets = self.gate.secrets();
            let outputs = document.pointer_mut("/values/outputs").and_then(Value::as_object_mut);
            for output in outputs.into_iter().flat_map(|outputs| outputs.values_mut()) {
                let text = output["value"].to_string();
                if secrets.hide_in_plan(&text) != text {
                    output["sensitive"] = true.into();
                }
            }
        }
        Ok(())
    }

    /// Learns the secrets in the `state` of a stack that `reader` has read, and no longer does. The
    /// program cannot show where they went, so their text alone tells.
    pub fn learn_former_producer(
        &self,
        reader: &Stack,
        producer: &Stack,
        state: Option<&State>,
    ) -> Result<()> {
        self.learn_whole_program();
        state.map(|state| self.learn_state_file(producer, &state.to_text())).transpose()?;
        lock(&self.gate.with_untraced_copies).insert(reader.name.clone());
        Ok(())
    }

    /// The same for the text of a state file. Returns the document, or `None` if it is no state
    /// that can be read, such as an encrypted one.
    pub fn learn_state_file(&self, stack: &Stack, text: &[u8]) -> Result<Option<Value>> {
        let Some(state) = numbers::parse_first::<Value>(text) else { return Ok(None) };
        if !state["resources"].is_array() {
            return Ok(None);
        }
        let mut document = objects::from_state_file(state);
        self.learn_document(stack, &mut document).map(|()| Some(document))
    }

    /// Reads the state of each stack that `stack` reads, unless this run has seen it already.
    pub fn learn_producers(&self, stack: &Stack, exposure: Exposure) {
        let Ok(config) = stack.config() else { return };
        let is_unknown = |name: &&String| config.reads_stack(name) && !self.gate.has_examined(name);
        for name in stack.dependencies.iter().filter(is_unknown) {
            // The engine reads the same state for the plan, and reports what is wrong with it.
            if let Some(producer) = self.assembly.stack(name)
                && self.learn_producer(stack, producer, exposure).is_err()
            {
                self.gate.note_examined(name, copies::Carried::new());
            }
        }
    }

    fn learn_producer(&self, reader: &Stack, producer: &Stack, exposure: Exposure) -> Result<()> {
        let (config, backend) = (producer.config()?, producer.backend(self.root())?);
        let reader_config = reader.config()?;
        // CDKTF marks every export, and none of the places that read one.
        let marks_reads = reader.folder.join(cdk_project::source_map::FILE_NAME).exists();
        let is_read_unmarked = |(name, output): (&str, &Value)| {
            !(marks_reads && output["sensitive"] == true)
                && reader_config.reads_export(&producer.name, name)
        };
        // A remote state costs calls of the engine.
        if exposure == Exposure::Values
            && !backend.is_local()
            && !entries(&config.tree["output"]).any(is_read_unmarked)
        {
            return Ok(());
        }
        let store = Store::new(self, backend, &config.tree, &producer.folder);
        match store.read(&self.workspace(reader))? {
            Some(state) => drop(self.learn_state_file(producer, &state.to_text())?),
            None => self.gate.note_examined(&producer.name, copies::Carried::new()),
        }
        Ok(())
    }

    /// The blocks that may come to see a secret which cannot be hidden until the `plan` is applied.
    pub fn blocks_with_new_secrets(&self, config: &Config, plan: &Value) -> HashSet<String> {
        let secrets = self.gate.secrets();
        let makes_secret = |entry: &&Value| {
            let change = &entry["change"];
            let (marks, unknown) = (&change["after_sensitive"], &change["after_unknown"]);
            let mut is_hidden = !overlap(marks, unknown);
            if has_mark(unknown) {
                // A short part of a secret is searched for only once it is seen to be copied.
                for_each_marked(&change["after"], marks, &mut |part| {
                    for_each_leaf(part, &mut |leaf| {
                        let text = text_of(leaf);
                        is_hidden &= text.trim().is_empty() || secrets.hide(&text) != text;
                    });
                });
            }
            !is_hidden
        };
        let changes = plan["resource_changes"].as_array().into_iter().flatten();
        let addresses = changes.filter(makes_secret).filter_map(|entry| entry["address"].as_str());
        let mut blocks = addresses.map(|address| split_block(address).0).peekable();
        if blocks.peek().is_none() {
            HashSet::new()
        } else {
            Readers::of(config).downstream(blocks)
        }
    }
}

/// Whether two trees of marks have one on the same part.
fn overlap(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Bool(true), marks) | (marks, Value::Bool(true)) => has_mark(marks),
        (Value::Array(items), Value::Array(others)) => {
            items.iter().zip(others).any(|(item, other)| overlap(item, other))
        }
        (Value::Object(fields), _) => fields.iter().any(|(key, it)| overlap(it, &other[key])),
        _ => false,
    }
}
