//! The one step that compares the program, the record of stacks and the states.
//!
//! Every command that uses a state starts here, and none plans a stack that has a blocking
//! [`Finding`]. The dangerous act is to start from an empty state, so most findings are about that.

mod finding;
mod folders;
mod lookalike;
mod workspaces;

use std::collections::BTreeSet;
use std::fs;
use std::sync::{Arc, OnceLock};

use cdk_engine::State;
use cdk_project::stack_folder::{KeptFiles, selected_workspace};
use cdk_project::state::DEFAULT_WORKSPACE;

pub(crate) use self::finding::resources;
pub use self::finding::{Finding, FindingKind};
pub use self::folders::{check_data_dirs, check_initialized_backend};
pub use self::lookalike::literals;
use crate::context::{Context, lock};
use crate::states::migration::{self, Relation, relate};
use crate::states::{Earlier, Inventory, holds_anything, rescue};
use crate::{Error, Result, Stack};

pub struct Survey<'a> {
    pub context: &'a Context<'a>,
    pub inventory: Inventory<'a>,
    /// The stacks that have left the program and that this command destroys.
    destroyed: OnceLock<Vec<String>>,
}

/// What the survey says of one stack in the program.
#[derive(Default)]
pub struct Report<'s, 'a> {
    pub findings: Vec<Finding>,
    /// The earlier backends whose states the program or the options ask to move here.
    pub migrations: Vec<&'s Earlier<'a>>,
}

impl<'a> Survey<'a> {
    /// Starts a survey of the `chosen` stacks, after the checks that need no state.
    pub fn new(context: &'a Context<'a>, chosen: &[&Stack]) -> Result<Self> {
        check_data_dirs(context)?;
        let survey =
            Self { context, inventory: Inventory::new(context)?, destroyed: OnceLock::new() };
        for stack in chosen {
            folders::check_workspace_name(context, &survey.inventory, stack)?;
            survey.inventory.record(stack)?;
            KeptFiles::new(context.root(), &stack.name, &stack.folder).update()?;
        }
        folders::check_distinct_states(context, &survey.inventory, chosen)?;
        for stack in chosen {
            crate::cloud::check_workspace(context, survey.inventory.store(stack)?, stack)?;
        }
        for stack in context.assembly.stacks().iter().chain(context.assembly.dropped()) {
            let selected = selected_workspace(&context.data_dir(stack));
            rescue::collect(
                context.root(),
                stack,
                selected.as_deref().unwrap_or(DEFAULT_WORKSPACE),
            )?;
        }
        Ok(survey)
    }

    /// Says that the command destroys these stacks, which have left the program. Nobody needs to be
    /// warned of them, and the user has vouched for the environment in which their states are
    /// found.
    pub fn expect_destruction_of(&self, names: &[&str]) {
        self.destroyed.get_or_init(|| names.iter().map(|name| (*name).to_owned()).collect());
    }

    fn is_being_destroyed(&self, name: &String) -> bool {
        self.destroyed.get().is_some_and(|names| names.contains(name))
    }

    /// The findings that are about no chosen stack in particular.
    pub fn of_project(&self) -> Vec<Finding> {
        let unsaved = rescue::unsaved(self.context.root()).into_iter().map(|unsaved| {
            let kind =
                FindingKind::UnsavedState { file: self.context.assembly.shorten(&unsaved.file) };
            Finding { stack: unsaved.stack, workspace: unsaved.workspace, kind }
        });
        let mut findings = Vec::from_iter(unsaved);
        let is_claimed = |name: &String| {
            self.is_being_destroyed(name)
                || self
                    .context
                    .assembly
                    .stacks()
                    .iter()
                    .any(|stack| stack.intent.former_names.contains(name))
        };
        for left in self.inventory.left().iter().filter(|left| !is_claimed(&left.entry.stack)) {
            let finding = |workspace: &str, kind| Finding {
                stack: left.entry.stack.clone(),
                workspace: workspace.into(),
                kind,
            };
            match self.inventory.holdings(left) {
                Ok(holdings) => {
                    findings.extend(holdings.iter().filter_map(|(workspace, state)| {
                        let objects = self.unclaimed_objects(&left.entry.stack, state);
                        let is_current =
                            workspace == left.store.key(&self.context.workspace(&left.stack));
                        let heir = (objects > 0 && is_current)
                            .then(|| self.stack_sharing(state).ok()?)
                            .flatten();
                        let kind = heir.map_or(FindingKind::LeftTheProgram { objects }, |heir| {
                            FindingKind::LeftBehind {
                                from: left.store.describe(workspace),
                                detail: format!(
                                    "tracks resources that are those of stack {} now",
                                    heir.name
                                ),
                            }
                        });
                        (objects > 0).then(|| finding(workspace, kind))
                    }))
                }
                Err(_) if self.was_never_used(left) => {}
                Err(cause) => findings.push(finding(DEFAULT_WORKSPACE, unreadable(left, cause))),
            }
        }
        findings
    }

    /// The findings about one stack in the program. It fails if the stack's own state is needed and
    /// cannot be read.
    pub fn of_stack(&self, stack: &Stack) -> Result<Report<'_, 'a>> {
        let (mut report, workspace) = (Report::default(), self.context.workspace(stack));
        let mut kinds = Vec::from_iter(folders::extra_configuration(self.context, stack));
        if let Some(missing) = self.missing_state(stack, &workspace)? {
            kinds.push(missing);
        } else {
            self.inventory.note_local_state(stack)?;
            for earlier in self.inventory.predecessors(stack)? {
                self.compare_with_predecessor(stack, earlier, &mut report)?;
            }
            if report.migrations.is_empty() && !report.findings.iter().any(Finding::is_blocking) {
                kinds.extend(lookalike::find(self, stack, &workspace)?);
                report.findings.extend(self.lost_selection(stack)?);
            }
        }
        let finding =
            |kind| Finding { stack: stack.name.clone(), workspace: workspace.clone(), kind };
        report.findings.extend(kinds.into_iter().map(finding));
        Ok(report)
    }

    /// Fails on the blocking ones among `findings`, and otherwise warns of the others.
    pub fn obey(&self, stack: &Stack, findings: Vec<Finding>) -> Result<()> {
        let (blocking, others): (Vec<_>, Vec<_>) =
            findings.into_iter().partition(Finding::is_blocking);
        if !blocking.is_empty() {
            return Err(Error::AtRisk(blocking));
        }
        others.iter().for_each(|finding| self.context.warn(stack, finding.problem()));
        Ok(())
    }

    /// Fails if the stack's state has moved to a place that this checkout does not know. `note` is
    /// the output that says so. A plan shows it for nothing, so no remote state is read just for
    /// this.
    pub fn check_not_moved_away(&self, stack: &Stack, note: &serde_json::Value) -> Result<()> {
        let Some(to) = note.as_str() else { return Ok(()) };
        if self
            .inventory
            .snapshot()
            .entries()
            .any(|entry| entry.backend.describe(DEFAULT_WORKSPACE) == to)
        {
            return Ok(());
        }
        let (workspace, kind) =
            (self.context.workspace(stack), FindingKind::MovedAway { to: to.into() });
        Err(Error::AtRisk(vec![Finding { stack: stack.name.clone(), workspace, kind }]))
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

    /// How many objects in the state of the stack `name` the program does not move to another.
    fn unclaimed_objects(&self, name: &str, state: &State) -> usize {
        let arrivals =
            self.context.assembly.stacks().iter().flat_map(|stack| &stack.intent.arrivals);
        let claimed = BTreeSet::from_iter(
            arrivals.filter(|one| one.from_stack == name).map(|one| &*one.from),
        );
        state
            .objects()
            .filter(|object| !claimed.contains(crate::sources::split_block(&object.address).0))
            .count()
    }

    /// The state with the resources of a stack in the program: its own or, while that holds nothing, one
    /// in an earlier backend. It fails if a state that may have them is missing or cannot be read.
    pub fn deployed_state(&self, stack: &Stack) -> Result<Option<Arc<State>>> {
        let workspace = self.context.workspace(stack);
        let at_risk = |kind| {
            Error::AtRisk(vec![Finding {
                stack: stack.name.clone(),
                workspace: workspace.clone(),
                kind,
            }])
        };
        if let Some(missing) = self.missing_state(stack, &workspace)? {
            return Err(at_risk(missing));
        }
        let present = self.inventory.state(stack)?;
        if present.as_deref().is_some_and(holds_anything) {
            return Ok(present);
        }
        for earlier in self.inventory.predecessors(stack)? {
            match self.inventory.held_in(earlier, &workspace) {
                Ok(Some(state)) => return Ok(Some(Arc::new(state.clone()))),
                Err(cause) if !self.was_never_used(earlier) => {
                    let (former_stack, from) =
                        (earlier.entry.stack.clone(), earlier.store.describe(&workspace));
                    return Err(at_risk(FindingKind::UnreadableState {
                        former_stack,
                        from,
                        cause: cause.into(),
                    }));
                }
                _ => {}
            }
        }
        Ok(present)
    }

    fn starts_empty(&self, stack: &Stack) -> Result<bool> {
        Ok(!self.inventory.state(stack)?.is_some_and(|state| state.has_resources()))
    }

    pub fn missing_state(&self, stack: &Stack, workspace: &str) -> Result<Option<FindingKind>> {
        let store = self.inventory.store(stack)?;
        let Some(file) = store.local_file(workspace) else { return Ok(None) };
        let noted = self.inventory.notes.deployed(&self.inventory.entry(stack)?).remove(workspace);
        let backup = file.with_added_extension("backup");
        let backup_has_resources = || {
            // One that cannot be understood may have some.
            let has_any = |text: Vec<u8>| {
                State::parse(&text)
                    .map_or(true, |state| state.is_some_and(|state| state.has_resources()))
            };
            fs::read(&backup).is_ok_and(has_any)
        };
        let is_missing = match self.inventory.state(stack)? {
            None => noted.is_some() || backup_has_resources(),
            // The engine has started a new state where the real one belongs.
            Some(state) => {
                !state.was_applied() && noted.is_some_and(|noted| noted != state.lineage)
            }
        };
        let shorten = |path| self.context.assembly.shorten(path);
        Ok(is_missing.then(|| FindingKind::MissingState {
            file: shorten(&file),
            backup: backup_has_resources().then(|| shorten(&backup)),
        }))
    }

    fn lost_selection(&self, stack: &Stack) -> Result<Option<Finding>> {
        let is_chosen = self.context.chosen_workspace().is_some()
            || self.context.selected_workspace(stack).is_some();
        if is_chosen {
            return Ok(None);
        }
        let (entry, store) = (self.inventory.entry(stack)?, self.inventory.store(stack)?);
        let mut suspects = BTreeSet::from_iter(entry.selected_workspace.clone());
        if store.backend.is_local() && !stack.intent.is_one_of_many {
            // These were deployed by plain Terraform, most likely after `workspace select`.
            let noted = self.inventory.notes.deployed(&entry);
            suspects.extend(
                store.workspaces()?.into_iter().skip(1).filter(|name| !noted.contains_key(name)),
            );
        }
        if suspects.is_empty()
            || self.inventory.state(stack)?.is_some_and(|state| state.was_applied())
        {
            return Ok(None);
        }
        for workspace in suspects {
            if store.read(&workspace)?.is_some_and(|state| state.has_resources()) {
                return Ok(Some(Finding {
                    stack: stack.name.clone(),
                    workspace,
                    kind: FindingKind::LostSelection,
                }));
            }
        }
        Ok(None)
    }

    fn compare_with_predecessor<'s>(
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
        // Two earlier backends cannot both move into one.
        let rival = report.migrations.iter().find(|rival| {
            self.inventory.holdings(rival).is_ok_and(|held| {
                held.iter()
                    .any(|(name, state)| holdings.contains_key(name) && holds_anything(state))
            })
        });
        if let Some(rival) = rival.filter(|_| has_work) {
            let [one, other] = [rival, &earlier].map(|each| each.store.describe(&current));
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
}

fn unreadable(earlier: &Earlier<'_>, cause: &str) -> FindingKind {
    let from = earlier.store.describe(DEFAULT_WORKSPACE);
    FindingKind::LeftBehind { from, detail: format!("cannot be read: {cause}") }
}
