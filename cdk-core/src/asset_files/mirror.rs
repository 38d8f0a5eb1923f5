//! Copies of project files at the top of a stack's folder, where relative paths find them.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::rc::Rc;

use cdk_project::manifest::Manifest;
use cdk_project::{Error, Problem, Result, files, ordered, source_map};

use super::copy::{Ledger, Wanted, remove_below, save};
use super::data::{Content, Entry, Form};

const LEDGER: &str = ".copied.json";

/// What `Stack::copy_in` was given.
#[derive(Default, Clone)]
pub(crate) struct Mirror {
    /// The folders in the project, each with a final slash.
    folders: Vec<String>,
    /// By path in the stack's folder.
    contents: BTreeMap<String, Rc<Content>>,
}

/// Whether synthesis has a file of this name itself. Such a file is not copied, and is read where
/// it is.
fn is_reserved(name: &str) -> bool {
    [Manifest::FILE_NAME, Manifest::LOCK_FILE_NAME, source_map::FILE_NAME, LEDGER].contains(&name)
        || name.starts_with("cdk.tf")
}

impl Mirror {
    pub fn add(
        &mut self,
        path: &str,
        form: Form,
        entries: Vec<Entry>,
    ) -> std::result::Result<(), Problem> {
        self.folders.extend((form == Form::Folder).then(|| format!("{path}/")));
        for Entry { name, content } in entries.into_iter().filter(|entry| !is_reserved(&entry.name))
        {
            if self
                .contents
                .get(&name)
                .is_some_and(|first| first.fingerprint() != content.fingerprint())
            {
                let cause = format!(
                    "`{path}` and an earlier `copy_in` would copy different files to `{name}`"
                );
                return Err(Problem::new(cause, "rename one of them, or use an `Asset`"));
            }
            self.contents.insert(name, Rc::new(content));
        }
        Ok(())
    }

    /// The copy of a path in the project, as seen from the stack's folder, if it has one.
    pub fn copy_of(&self, in_project: &str) -> Option<String> {
        let mut inside = self
            .folders
            .iter()
            .filter_map(|folder| in_project.trim_start_matches("./").strip_prefix(folder));
        inside
            .find(|name| self.contents.contains_key(name.trim_end_matches('/')))
            .map(|name| format!("./{name}"))
    }

    /// The copies that the engine will read as a part of the configuration.
    pub fn configuration_files(&self) -> Vec<String> {
        let is_read = |name: &&String| {
            !name.contains('/') && cdk_project::stack_folder::is_read_by_engine(name)
        };
        self.contents.keys().filter(is_read).cloned().collect()
    }

    /// Copies what is missing or has changed, and deletes the copies whose originals have gone.
    pub fn update(&self, stack_dir: &Path) -> Result<()> {
        let ledger_path = stack_dir.join(LEDGER);
        if self.contents.is_empty() && !ledger_path.exists() {
            return Ok(());
        }
        let before: Ledger = files::read_json(&ledger_path, 1024).unwrap_or_default();
        let mut after: Ledger = ordered::collect(
            self.contents.iter().map(|(name, content)| (name.clone(), content.fingerprint())),
        );
        for (name, old) in before.iter().rev().filter(|(name, old)| after.get(*name) != Some(old)) {
            if !was_rewritten(&stack_dir.join(name), old) {
                remove_below(stack_dir, name.as_ref())?;
            }
        }
        let mut missing = Vec::new();
        for (name, content) in &self.contents {
            let target = stack_dir.join(name);
            match fs::symlink_metadata(&target) {
                Err(_) => missing.push((target, content)),
                Ok(_) if before.get(name) == after.get(name) => {}
                // The file has the right content, but synthesis did not write it and so must never
                // delete it. It may even be the original.
                Ok(_) if holds(&target, content) => drop(after.remove(name)),
                Ok(_) => {
                    let cause =
                        "synthesis did not write what this holds, so `copy_in` will not replace it";
                    return Err(Error::fixable(&target, cause, "delete it, or its original"));
                }
            }
        }
        // The ledger comes first, so that the copies of a run that is killed are still known to be
        // ours.
        save(&ledger_path, &after)?;
        let draft = ledger_path.with_extension("draft");
        missing.into_iter().try_for_each(|(target, content)| {
            Wanted::Copy(content).write(&target, None, &draft).map_err(Error::io("write", &target))
        })
    }
}

/// Whether Terraform has written to a copy, which may then be the only one of its content.
fn was_rewritten(copy: &Path, fingerprint: &str) -> bool {
    let Some(metadata) = copy.symlink_metadata().ok().filter(fs::Metadata::is_file) else {
        return false;
    };
    !super::hashes::read(copy, &metadata).is_ok_and(|digest| fingerprint.ends_with(&digest))
}

fn holds(path: &Path, content: &Content) -> bool {
    match content {
        Content::Folder => path.is_dir(),
        Content::Link(_) => path.is_symlink(),
        Content::File(file) => fs::read(path)
            .is_ok_and(|found| fs::read(&file.source).is_ok_and(|original| found == original)),
    }
}
