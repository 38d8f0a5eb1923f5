//! All the backends that the project's stacks have or had, and what their states hold.
//!
//! The record is the main source. A stack's folder and the state files beside the project add what
//! was deployed before there was a record. A state is read when it is first needed, and only once.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

use cdk_engine::State;
use cdk_project::record::Entry;
use cdk_project::stack_folder::is_synthesized;
use cdk_project::state::{ANY_WORKSPACE, Backend, DEFAULT_WORKSPACE, StateId};
use cdk_project::{Record, manifest, source_map};
use serde_json::{Value, json};

use super::notes::Notes;
use super::{Store, migration};
use crate::context::{Context, lock};
use crate::{Result, Stack};

/// The states that hold anything, by workspace.
pub type Holdings = BTreeMap<String, State>;

/// A backend that a stack used and does not use now, because the stack has left the program or has
/// another backend.
pub struct Earlier<'a> {
    pub entry: Entry,
    /// The stack of that name. If it has left the program, its folder may not exist.
    pub stack: Stack,
    pub has_left: bool,
    pub store: Store<'a>,
    /// Judged once, because a deploy to the stack's new backend changes the signs that tell.
    pub was_never_used: OnceLock<bool>,
    holdings: OnceLock<std::result::Result<Holdings, String>>,
}

/// The backend of a stack in the program.
struct Present<'a> {
    store: Store<'a>,
    entry: Entry,
    /// Whether `terraform init -backend-config` was given a part of its location.
    is_completed_by_hand: bool,
    state: Mutex<Option<Option<Arc<State>>>>,
    earlier: OnceLock<Vec<Earlier<'a>>>,
}

pub struct Inventory<'a> {
    context: &'a Context<'a>,
    pub notes: Notes<'a>,
    present: BTreeMap<&'a str, OnceLock<Present<'a>>>,
    left: Vec<Earlier<'a>>,
}

impl<'a> Inventory<'a> {
    pub fn new(context: &'a Context<'a>) -> Result<Self> {
        let assembly = context.assembly;
        let present =
            assembly.stacks().iter().map(|stack| (&*stack.name, OnceLock::new())).collect();
        let mut inventory =
            Self { context, notes: Notes::new(context.root())?, present, left: Vec::new() };
        let mut stacks = assembly.dropped().to_vec();
        for name in stacks_with_state_files(context.root()) {
            if assembly.stack(&name).is_none() && stacks.iter().all(|stack| stack.name != name) {
                stacks.push(Stack::named(assembly.output_dir(), &name)?);
            }
        }
        for stack in &stacks {
            let found = inventory.find_earlier(stack, None)?;
            inventory.left.extend(found);
        }
        Ok(inventory)
    }

    /// The backends of the stacks that have left the program.
    pub fn left(&self) -> &[Earlier<'a>] {
        &self.left
    }

    /// The backends that a stack in the program had before, under its present name.
    pub fn earlier_backends(&self, stack: &Stack) -> Result<&[Earlier<'a>]> {
        let present = self.present(stack)?;
        if let Some(earlier) = present.earlier.get() {
            return Ok(earlier);
        }
        let found = if stack.intent.is_one_of_many {
            Vec::new()
        } else {
            self.find_earlier(stack, Some(present))?
        };
        Ok(present.earlier.get_or_init(|| found))
    }

    /// The backends that a stack in the program had before, under any name that it claims.
    pub fn predecessors(&self, stack: &Stack) -> Result<Vec<&Earlier<'a>>> {
        let renamed =
            self.left.iter().filter(|left| stack.intent.former_names.contains(&left.entry.stack));
        Ok(self.earlier_backends(stack)?.iter().chain(renamed).collect())
    }

    /// The present backend of a stack in the program.
    pub fn store(&self, stack: &Stack) -> Result<&Store<'a>> {
        Ok(&self.present(stack)?.store)
    }

    /// What the record says of a stack in the program, or would say.
    pub fn entry(&self, stack: &Stack) -> Result<Entry> {
        let entry = &self.present(stack)?.entry;
        Ok(lock(&self.notes.record).find(entry).unwrap_or(entry).clone())
    }

    /// Whether someone gave `terraform init` a part of the state's location, which starting the
    /// folder afresh would lose.
    pub fn is_completed_by_hand(&self, stack: &Stack) -> Result<bool> {
        Ok(self.present(stack)?.is_completed_by_hand)
    }

    /// The state of a stack in the program, in this run's workspace.
    pub fn state(&self, stack: &Stack) -> Result<Option<Arc<State>>> {
        let present = self.present(stack)?;
        let mut known = lock(&present.state);
        if let Some(state) = &*known {
            return Ok(state.clone());
        }
        let state = present.store.read(&self.context.workspace(stack))?.map(Arc::new);
        Ok(known.insert(state).clone())
    }

    /// Reads a stack's state anew from now on, and notes whether a local one has resources.
    pub fn state_has_changed(&self, stack: &Stack) -> Result<()> {
        *lock(&self.present(stack)?.state) = None;
        self.note_local_state(stack)
    }

    /// Brings the record up to date with a stack in the program. An app in Rust has done most of
    /// that already.
    pub fn record(&self, stack: &Stack) -> Result<()> {
        if stack.intent.is_one_of_many {
            return Ok(());
        }
        let is_from_rust = stack.folder.join(source_map::FILE_NAME).exists();
        let mut entry =
            if is_from_rust { self.entry(stack)? } else { self.present(stack)?.entry.clone() };
        entry.dependencies.extend(stack.dependencies.iter().cloned());
        entry.selected_workspace = self.context.selected_workspace(stack);
        entry.forgotten = false;
        Ok(lock(&self.notes.record).add(entry)?)
    }

    /// Notes whether the stack's state has resources, if it is a local file that exists.
    pub fn note_local_state(&self, stack: &Stack) -> Result<()> {
        let Present { store, entry, .. } = self.present(stack)?;
        if !store.backend.is_local() || stack.intent.is_one_of_many {
            return Ok(());
        }
        let Some(state) = self.state(stack)? else { return Ok(()) };
        let lineage = state.has_resources().then_some(&*state.lineage);
        self.notes.set_deployed(entry, &self.context.workspace(stack), lineage)
    }

    /// What an earlier backend holds that no stack of the program uses, or why that is not known.
    pub fn holdings<'e>(
        &self,
        earlier: &'e Earlier<'a>,
    ) -> std::result::Result<&'e Holdings, &'e str> {
        let read = || self.read_holdings(earlier).map_err(|error| error.to_string());
        earlier.holdings.get_or_init(read).as_ref().map_err(String::as_str)
    }

    /// The state that an earlier backend holds for `workspace`.
    pub fn held_in<'e>(
        &self,
        earlier: &'e Earlier<'a>,
        workspace: &str,
    ) -> std::result::Result<Option<&'e State>, &'e str> {
        Ok(self.holdings(earlier)?.get(earlier.store.key(workspace)))
    }

    /// The stack in the program that keeps its state where `earlier` has that of `workspace`. A
    /// stack that is still in the program hands its state to no other: two backends may have been
    /// swapped.
    pub fn heir(&self, earlier: &Earlier<'a>, workspace: &str) -> Result<Option<&'a Stack>> {
        let identity = |store: &Store<'_>| -> StateId {
            store.backend.identity(self.context.root(), store.key(workspace))
        };
        let wanted = identity(&earlier.store);
        let may_inherit = |stack: &&Stack| earlier.has_left || stack.name == earlier.entry.stack;
        for stack in self.context.assembly.stacks().iter().filter(may_inherit) {
            if identity(self.store(stack)?) == wanted {
                return Ok(Some(stack));
            }
        }
        Ok(None)
    }

    /// Drops an earlier backend from the record, and the configuration that a stack which has left
    /// still has in the output folder. Returns what to tell the user.
    pub fn retire(&self, earlier: &Earlier<'a>) -> Result<Option<String>> {
        let is_its_own = || {
            earlier.stack.backend(self.context.root()).is_ok_and(|backend| {
                Entry::of_backend(&earlier.entry.stack, &backend).is_same(&earlier.entry)
            })
        };
        if earlier.has_left && is_its_own() {
            let files = fs::read_dir(&earlier.stack.folder).into_iter().flatten().flatten();
            let is_ours =
                |name: &str| is_synthesized(name) && name != manifest::Manifest::FILE_NAME;
            for file in files
                .filter(|file| is_ours(&file.file_name().to_string_lossy()))
                .map(|file| file.path())
            {
                fs::remove_file(&file).map_err(cdk_project::Error::io("delete", &file))?;
            }
        }
        // A line that moves resources from it may stay, and must not be taken for a typing error.
        let is_target = |stack: &&Stack| {
            earlier.has_left
                && !stack.intent.is_one_of_many
                && stack.intent.arrivals.iter().any(|one| one.from_stack == earlier.entry.stack)
        };
        for target in self.context.assembly.stacks().iter().filter(is_target) {
            let mut entry = self.entry(target)?;
            entry.former_names.insert(earlier.entry.stack.clone());
            lock(&self.notes.record).put(entry)?;
        }
        let removed = self.notes.remove(&earlier.entry)?;
        Ok(removed.map(|file| {
            format!(
                "deleted {}, which is no longer needed; commit that",
                self.context.assembly.shorten(&file).display()
            )
        }))
    }

    /// The record as it is now.
    pub fn snapshot(&self) -> Record {
        lock(&self.notes.record).clone()
    }

    fn present(&self, stack: &Stack) -> Result<&Present<'a>> {
        let cell = &self.present[&*stack.name];
        if let Some(present) = cell.get() {
            return Ok(present);
        }
        let (root, config) = (self.context.root(), &stack.config()?.tree);
        let (written, entry) =
            (stack.backend(root)?, Entry::new(&stack.name, config, &stack.folder, root));
        let by_hand = self.context.initialized_backend(stack).filter(|initialized| {
            let as_entry = Entry::of_backend(&stack.name, initialized);
            // If it is in the record, the program once had these settings, and has lost some.
            let is_overridden = self.context.has_backend_flags()
                && initialized.kind == written.kind
                && !as_entry.is_same(&entry);
            (is_overridden || initialized.completes(&written))
                && lock(&self.notes.record).find(&as_entry).is_none()
        });
        let is_completed_by_hand = by_hand.is_some();
        let store = Store::new(self.context, by_hand.unwrap_or(written), config, &stack.folder);
        let (state, earlier) = Default::default();
        Ok(cell.get_or_init(|| Present { store, entry, is_completed_by_hand, state, earlier }))
    }

    /// The backends that `stack` has had, but for the one that it has now.
    fn find_earlier(
        &self,
        stack: &Stack,
        present: Option<&Present<'a>>,
    ) -> Result<Vec<Earlier<'a>>> {
        let (root, name) = (self.context.root(), &stack.name);
        // Each source gives an entry and a backend. Those that may have credentials come first.
        let mut found: Vec<(Entry, Backend)> = Vec::new();
        let leftover = (present.is_none() && stack.config_file.exists())
            .then(|| stack.config())
            .transpose()?;
        if let Some(config) = leftover {
            found.push((Entry::new(name, &config.tree, &stack.folder, root), stack.backend(root)?));
        }
        let initialized = self.context.initialized_backend(stack).filter(|_| present.is_some());
        found.extend(initialized.map(|backend| (Entry::of_backend(name, &backend), backend)));
        let record = self.snapshot();
        for entry in record.entries().filter(|entry| entry.stack == *name) {
            found.push((entry.clone(), self.with_credentials(&entry.backend)));
        }

        // A local backend with a `path` of its own keeps its other workspaces in the usual folder.
        let usual = Backend::default_of(name);
        let has_usual_folder = |(_, backend): &(Entry, Backend)| {
            backend.identity(root, ANY_WORKSPACE) == usual.identity(root, ANY_WORKSPACE)
        };
        if usual.local_file(root, DEFAULT_WORKSPACE).is_some_and(|file| file.exists())
            || stacks_with_state_files(root).contains(name) && !found.iter().any(has_usual_folder)
        {
            found.push((Entry::of_backend(name, &usual), usual));
        }

        let mut earlier: Vec<Earlier<'a>> = Vec::new();
        for (entry, backend) in found {
            let entry = record.find(&entry).cloned().unwrap_or(entry);
            let is_present = present.is_some_and(|present| {
                present.entry.is_same(&entry)
                    || Entry::of_backend(name, &present.store.backend).is_same(&entry)
            });
            if is_present
                || entry.forgotten
                || earlier.iter().any(|known| known.entry.is_same(&entry))
            {
                continue;
            }
            let config = self.config_for_encryption(leftover.map(|config| &config.tree), &entry);
            let store = Store::new(self.context, backend, &config, &stack.folder);
            let (stack, has_left) = (stack.clone(), present.is_none());
            earlier.push(Earlier {
                entry,
                stack,
                has_left,
                store,
                was_never_used: OnceLock::new(),
                holdings: OnceLock::new(),
            });
        }
        Ok(earlier)
    }

    /// The record has no credential, but a stack in the program may have one for the same server.
    fn with_credentials(&self, backend: &Backend) -> Backend {
        let stacks = self.context.assembly.stacks().iter().filter(|_| !backend.is_local());
        let mut lenders = stacks.filter_map(|stack| stack.backend(self.context.root()).ok());
        lenders
            .find_map(|lender| backend.with_credentials_of(&lender))
            .unwrap_or_else(|| backend.clone())
    }

    /// Nor has it a passphrase, so a stack in the program may have to lend its `encryption` block.
    fn config_for_encryption(&self, leftover: Option<&Value>, entry: &Entry) -> Value {
        let recorded = json!(entry.config);
        // A local file that is not encrypted is read without the engine.
        let may_be_encrypted = entry.is_encrypted || entry.backend.is_local();
        let stacks = self.context.assembly.stacks().iter().filter(|_| may_be_encrypted);
        let lenders = stacks.filter_map(|stack| Some(&stack.config().ok()?.tree));
        let mut configs = leftover.into_iter().chain([&recorded]).chain(lenders);
        let config = configs.find(|config| !config["terraform"]["encryption"].is_null());
        config.map_or(
            Value::Null,
            |config| json!({"terraform": config["terraform"], "variable": config["variable"]}),
        )
    }

    fn read_holdings(&self, earlier: &Earlier<'a>) -> Result<Holdings> {
        let mut holdings = Holdings::new();
        if self.heir(earlier, DEFAULT_WORKSPACE)?.is_some()
            && self.heir(earlier, ANY_WORKSPACE)?.is_some()
        {
            return Ok(holdings);
        }
        let noted = self.notes.deployed(&earlier.entry);
        let workspaces: BTreeSet<_> =
            earlier.store.workspaces()?.into_iter().chain(noted.keys().cloned()).collect();
        for workspace in workspaces {
            if self.heir(earlier, &workspace)?.is_some() {
                continue;
            }
            match (earlier.store.read_existing(&workspace)?, noted.get(&workspace)) {
                (Some(state), _) if holds_anything(&state) => {
                    // An entry that was made for a project from before the record has no note yet.
                    if state.has_resources()
                        && lock(&self.notes.record).find(&earlier.entry).is_some()
                    {
                        self.notes.set_deployed(
                            &earlier.entry,
                            &workspace,
                            Some(&state.lineage),
                        )?;
                    }
                    holdings.insert(workspace, state);
                }
                (None, Some(lineage)) if !self.is_in_use(&workspace, lineage)? => {
                    return Err(crate::Error::refused(
                        "it had resources, and its file is not in this folder",
                        "",
                    ));
                }
                _ => {}
            }
        }
        Ok(holdings)
    }

    /// Whether a local state of this lineage belongs to a stack in the program, as it does after
    /// its file was renamed.
    fn is_in_use(&self, workspace: &str, lineage: &str) -> Result<bool> {
        for stack in self.context.assembly.stacks() {
            let store = self.store(stack)?;
            if store.backend.is_local()
                && store.read(workspace)?.is_some_and(|state| state.lineage == lineage)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Whether a state tracks a resource, or has an output that others may read.
pub fn holds_anything(state: &State) -> bool {
    state.has_resources() || state.output_names().any(|name| name != migration::MOVED_NOTE)
}

/// The stacks for which the project folder has a state under the usual name.
fn stacks_with_state_files(root: &Path) -> BTreeSet<String> {
    let stack_of = |file: fs::DirEntry| {
        let name = file.file_name().into_string().ok()?;
        let stack = name
            .strip_suffix(".d")
            .unwrap_or(&name)
            .strip_prefix("terraform.")?
            .strip_suffix(".tfstate")?;
        (!stack.is_empty() && !stack.starts_with('.')).then(|| stack.to_owned())
    };
    fs::read_dir(root).into_iter().flatten().flatten().filter_map(stack_of).collect()
}
