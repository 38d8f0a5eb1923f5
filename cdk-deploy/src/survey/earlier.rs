//! Comparing a stack with the backends that it had before, and dropping those that are empty.

use super::{Finding, FindingKind, Report, Survey};
use crate::context::lock;
use crate::states::Earlier;
use crate::states::migration::{self, Relation, relate};
use crate::{Error, Result, Stack};
use cdk_engine::State;
use cdk_project::state::DEFAULT_WORKSPACE;
use std::fs;

impl<'a> Survey<'a> {
    pub(super) fn compare_with_predecessor<'s>(
        &'s self,
        stack: &Stack,
        earlier: &'s Earlier<'a>,
        report: &mut Report<'s, 'a>,
    ) -> Result<()> {
        let (store, current) = (self.inventory.store(stack)?, self.context.workspace(stack));
        let (options, former_stack) = (&self.context.options, earlier.entry.stack.clone());
        let mut note = |stack: &str, workspace: &str, kind| {
            report.findings.push(Finding { stack: stack.into(), workspace: workspace.into(), kind })
        };
        let holdings = match self.inventory.holdings(earlier) {
            Ok(holdings) => holdings,
            Err(_) if self.was_never_used(earlier) => return Ok(()),
            Err(cause) if self.starts_empty(stack)? && !options.ignore_stray_state => {
                let from = earlier.store.describe(&current);
                note(
                    &stack.name,
                    &current,
                    FindingKind::UnreadableState { former_stack, from, cause: cause.into() },
                );
                return Ok(());
            }
            Err(cause) => {
                note(&former_stack, &current, unreadable(earlier, cause));
                return Ok(());
            }
        };
        if holdings.values().any(State::has_resources) {
            // The stack's folder may be all that knows of this backend, and `init` is about to
            // change that.
            let mut record = lock(&self.inventory.notes.record);
            if record.find(&earlier.entry).is_none() {
                record.put(earlier.entry.clone())?;
            }
        }
        if let Some(selected) = &earlier.entry.selected_workspace
            && !self.has_chosen_workspace(stack)
            && holdings.contains_key(selected)
            && !holdings.contains_key(DEFAULT_WORKSPACE)
            && self.starts_empty(stack)?
        {
            note(&stack.name, selected, FindingKind::LostSelection);
        }
        let is_asked_for = earlier.has_left || stack.intent.migrates_state || options.migrate_state;
        let mut has_work = false;
        for (workspace, state) in holdings {
            let is_current = *workspace == earlier.store.key(&current);
            let (from, to) = (earlier.store.describe(workspace), store.describe(workspace));
            let left_behind = |detail: &str| FindingKind::LeftBehind {
                from: from.clone(),
                detail: detail.into(),
            };
            if workspace != DEFAULT_WORKSPACE && !store.backend.has_workspaces() {
                let cause = format!(
                    "the new backend of stack {} has no workspaces, and {from} is in use",
                    stack.name
                );
                return Err(Error::refused(
                    cause,
                    "destroy that workspace first, or choose another backend",
                ));
            }
            match relate(state, store.read(workspace)?.as_ref()) {
                Relation::Identical => {}
                Relation::NotCopied | Relation::Copied if is_asked_for => has_work = true,
                _ if !state.has_resources() => {}
                Relation::Copied => {
                    note(&former_stack, workspace, left_behind("is a copy of the present one"))
                }
                Relation::Different
                    if is_asked_for || is_current && !options.ignore_stray_state =>
                {
                    let kind =
                        FindingKind::TwoStates { former_stack: former_stack.clone(), from, to };
                    note(&stack.name, workspace, kind);
                }
                Relation::NotCopied if is_current && !options.ignore_stray_state => {
                    note(
                        &stack.name,
                        workspace,
                        FindingKind::ChangedBackend { from, to, objects: state.objects().count() },
                    );
                }
                _ => note(&former_stack, workspace, left_behind("still tracks resources")),
            }
        }
        // Two earlier states cannot both move into one. Two backends may share a workspace, though.
        let mut rivals = report.migrations.iter().flat_map(|rival| {
            let held = self.inventory.holdings(rival).into_iter().flatten();
            held.filter(|(name, _)| holdings.contains_key(*name))
                .map(|(name, _)| [*rival, earlier].map(|each| each.store.describe(name)))
        });
        if let Some([one, other]) = rivals.find(|[one, other]| has_work && one != other) {
            let cause =
                format!("stack {} has two earlier states, in {one} and in {other}", stack.name);
            return Err(Error::refused(
                cause,
                "delete the file in cdktf.stacks that names the one which is out of date",
            ));
        }
        report.migrations.extend(has_work.then_some(earlier));
        Ok(())
    }

    /// Whether an unreadable backend was only ever a mistyped setting: its entry was made in this
    /// folder and never committed, and the folder was never initialized with it.
    pub fn was_never_used(&self, earlier: &Earlier<'a>) -> bool {
        *earlier.was_never_used.get_or_init(|| self.looks_unused(earlier))
    }

    fn looks_unused(&self, earlier: &Earlier<'a>) -> bool {
        let file = lock(&self.inventory.notes.record).file_of(&earlier.entry);
        let folder_made = fs::metadata(&earlier.stack.folder).and_then(|folder| folder.created());
        let entry_made = fs::metadata(&file).and_then(|file| file.modified());
        let is_initialized =
            self.context.initialized_backend(&earlier.stack).is_some_and(|backend| {
                cdk_project::record::Entry::of_backend(&earlier.entry.stack, &backend)
                    .is_same(&earlier.entry)
            });
        !earlier.entry.backend.is_local()
            && !is_initialized
            && matches!((folder_made, entry_made), (Ok(folder), Ok(entry)) if folder <= entry)
            && !self
                .context
                .data_dir(&earlier.stack)
                .join(crate::session::HOME)
                .join(crate::session::PATHS_FILE)
                .exists()
            && !self.inventory.notes.is_committed(&file)
    }

    /// Drops from the record each earlier backend that was seen to hold nothing: those of the
    /// `finished` stacks, and of stacks that have left.
    pub fn tidy(&self, finished: &[&Stack]) -> Result<()> {
        let mut all = Vec::from_iter(self.inventory.left());
        for stack in finished {
            all.extend(self.inventory.earlier_backends(stack)?);
        }
        for earlier in all {
            let heir = self.inventory.heir(earlier, DEFAULT_WORKSPACE)?;
            // Where the environment completes a backend, another environment may find resources.
            let is_known = heir.is_some()
                || self.is_being_destroyed(&earlier.entry.stack)
                || earlier.entry.backend.is_self_contained();
            let is_empty = match self.inventory.holdings(earlier) {
                Ok(holdings) => is_known && holdings.values().all(|state| !state.has_resources()),
                Err(_) => self.was_never_used(earlier),
            };
            if is_empty {
                heir.map(|heir| migration::take_over(self.context, &self.inventory, heir, earlier))
                    .transpose()?;
                if let Some(text) = self.inventory.retire(earlier)? {
                    self.context.emit(&earlier.stack, crate::Event::Log { text: &text });
                }
            }
        }
        Ok(())
    }
}

pub(super) fn unreadable(earlier: &Earlier<'_>, cause: &str) -> FindingKind {
    let from = earlier.store.describe(DEFAULT_WORKSPACE);
    FindingKind::LeftBehind { from, detail: format!("cannot be read: {cause}") }
}
