//! What synthesis adds to the project's record of stacks.

use std::path::Path;

use cdk_project::files::{self, real_path};
use cdk_project::json::entries;
use cdk_project::manifest::{self, JSON_CONFIG, Manifest};
use cdk_project::record::{Entry, Record};
use cdk_project::stack_folder::{DATA_DIR, selected_workspace};
use cdk_project::{Result, ordered, state};
use serde_json::Value;

use super::document::{TopBlock, Writer};
use super::json::JsonWriter;
use crate::settings::Settings;

/// The few blocks of a stack from which its entry is made, as JSON whatever the output format is.
#[derive(Default)]
pub(super) struct Excerpt(Value);

impl Excerpt {
    /// Takes a copy of `block` if the entry needs it.
    pub fn offer(&mut self, block: &TopBlock<'_>) {
        if !matches!(block.keyword, "provider" | "terraform" | "variable") {
            return;
        }
        let mut writer = Box::new(JsonWriter::new(&Value::Null));
        writer.block(block.clone(), None);
        // Only a value that is nested too deeply cannot be read. The text in its place is not
        // taken for harmless, so such a provider is withheld.
        let text = String::from_utf8(writer.finish().0).unwrap_or_default();
        let mut read: Value = text.parse().unwrap_or_default();
        let section = read[block.keyword].take();
        match (block.keyword, block.labels) {
            ("provider", [name]) => {
                let body = section[name].get(0).cloned().unwrap_or_else(|| "unreadable".into());
                match &mut self.0["provider"][name] {
                    Value::Array(blocks) => blocks.push(body),
                    none => *none = vec![body].into(),
                }
            }
            ("variable", [name]) => self.0["variable"][name] = section[name].clone(),
            ("terraform", []) => entries(&section)
                .for_each(|(name, value)| self.0["terraform"][name] = value.clone()),
            _ => {}
        }
    }

    pub fn into_entry(self, stack: &manifest::Stack, settings: &Settings) -> Entry {
        entry_of(stack, &self.0, settings)
    }
}

fn entry_of(stack: &manifest::Stack, config: &Value, settings: &Settings) -> Entry {
    let folder = real_path(&settings.output_dir.join(&stack.working_directory));
    Entry::new(&stack.name, config, &folder, &settings.project.root)
}

/// Records `stacks`. This comes before their configurations are written, so that nothing can be
/// applied that the record does not know.
pub(super) fn update<'a>(
    stacks: impl Iterator<Item = (&'a manifest::Stack, &'a Entry)>,
    settings: &Settings,
) -> Result<Record> {
    let mut record = Record::of_project(&settings.project.root)?;
    let stacks = Vec::from_iter(stacks.filter(|(stack, _)| !stack.intent.is_one_of_many));
    if record.entries().next().is_none() && !stacks.is_empty() {
        for entry in earlier_entries(&settings.output_dir, settings) {
            record.add(entry)?;
        }
    }
    for (stack, entry) in stacks {
        let data_dir = settings.output_dir.join(&stack.working_directory).join(DATA_DIR);
        record.add(Entry {
            dependencies: ordered::collect(stack.dependencies.clone()),
            former_names: ordered::collect(stack.intent.former_names.clone()),
            selected_workspace: selected_workspace(&data_dir),
            ..entry.clone()
        })?;
    }
    Ok(record)
}

/// The stacks that were initialized in the output folder before the project had a record.
fn earlier_entries(output_dir: &Path, settings: &Settings) -> Vec<Entry> {
    let read = |stack: manifest::Stack| {
        let folder = output_dir.join(&stack.working_directory);
        if !folder.join(DATA_DIR).join(state::ENGINE_STATE_FILE).exists() {
            return None;
        }
        // The deployer finds those that cannot be read here, such as a stack in HCL.
        let config = files::read_json(&folder.join(JSON_CONFIG), 1024).ok()?;
        let dependencies = ordered::collect(stack.dependencies.clone());
        Some(Entry { dependencies, ..entry_of(&stack, &config, settings) })
    };
    Manifest::earlier_stacks(output_dir).into_iter().filter_map(read).collect()
}
