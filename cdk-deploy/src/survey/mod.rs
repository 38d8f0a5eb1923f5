//! The one step that compares the program, the record of stacks and the states.
//!
//! Every command that uses a state starts here, and none plans a stack that has a blocking
//! [`Finding`]. The dangerous act is to start from an empty state, so most findings are about that.
//!
//! | File | Job |
//! |---|---|
//! | `finding` | What can be found, and its wording |
//! | `earlier` | A backend that has changed |
//! | `lookalike` | A stack that seems to be renamed, or to have taken another's state |
//! | `missing` | A local state, or a selected workspace, that is lost |
//! | `own_types` | A type written in Rust that has left the program before its resources |
//! | `folders`, `workspaces` | Checks of a stack's folder and workspace |

mod earlier;
mod finding;
mod folders;
mod lookalike;
mod missing;
mod own_types;
mod workspaces;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use cdk_engine::State;
use cdk_project::stack_folder::selected_workspace;
use cdk_project::state::DEFAULT_WORKSPACE;

use self::earlier::unreadable;
pub(crate) use self::finding::resources;
pub use self::finding::{Finding, FindingKind};
pub use self::folders::{check_data_dirs, check_initialized_backend};
pub use self::lookalike::literals;
use crate::context::Context;
use crate::rollout::readers::{Link, link};
use crate::sources::split_block;
use crate::states::{Earlier, Inventory, holds_anything, rescue};
use crate::{Error, Result, Stack};

pub struct Survey<'a> {
    pub context: &'a Context<'a>,
    pub inventory: Inventory<'a>,
    /// The stacks that have left the program and that this command destroys.
    destroyed: OnceLock<Vec<String>>,
    /// Set by the command with which such a type's objects are taken out of a state.
    pub tolerates_missing_types: bool,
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
        lookalike::check_one_successor(context.assembly.stacks())?;
        let (inventory, destroyed) = (Inventory::new(context)?, OnceLock::new());
        let survey = Self { context, inventory, destroyed, tolerates_missing_types: false };
        survey.carry_selections()?;
        for stack in chosen {
            folders::check_workspace_name(context, &survey.inventory, stack)?;
            survey.inventory.record(stack)?;
            context.kept_files(stack).update()?;
        }
        for stack in context.assembly.dropped().iter().filter(|it| it.config_file.exists()) {
            context.kept_files(stack).update()?;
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
                        let objects =
                            state.objects().count() - self.claims(&left.entry.stack, state).count();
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
            self.learn_former_producers(stack)?;
            kinds.extend(self.missing_types(stack)?);
            for earlier in self.inventory.predecessors(stack)? {
                self.compare_with_predecessor(stack, earlier, &mut report)?;
            }
            if report.migrations.is_empty() && !report.findings.iter().any(Finding::is_blocking) {
                kinds.extend(lookalike::find(self, stack, &workspace)?);
                kinds.extend(self.taken_state(stack, &workspace)?);
                report.findings.extend(self.lost_selection(stack)?);
            }
        }
        let finding =
            |kind| Finding { stack: stack.name.clone(), workspace: workspace.clone(), kind };
        report.findings.extend(kinds.into_iter().map(finding));
        if !report.findings.iter().any(Finding::is_blocking) {
            self.bring_files(stack, &workspace, &report)?;
        }
        Ok(report)
    }

    /// Gives a renamed stack the files that it wrote under its earlier name, which a plan would
    /// otherwise take for deleted. That name keeps them until the state has moved.
    fn bring_files(&self, stack: &Stack, workspace: &str, report: &Report<'_, 'a>) -> Result<()> {
        let files = self.context.kept_files(stack);
        for left in self.inventory.left() {
            let former = self.context.kept_files(&left.stack);
            if report.migrations.iter().any(|earlier| std::ptr::eq(*earlier, left)) {
                files.share_from(&former)?;
            } else if self.inventory.heir(left, workspace)?.is_some_and(|it| it.name == stack.name)
            {
                files.take_over(&former)?;
            }
        }
        Ok(())
    }

    /// Fails on the blocking ones among `findings`, and otherwise warns of the others.
    pub fn obey(&self, stack: &Stack, findings: Vec<Finding>) -> Result<()> {
        let (mut blocking, others): (Vec<_>, Vec<_>) =
            findings.into_iter().partition(Finding::is_blocking);
        if !blocking.is_empty() {
            self.keep_one_successor(&mut blocking);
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

    /// For each object in the `state` of the stack `name` that the program moves to another stack,
    /// that stack.
    pub fn claims(&self, name: &str, state: &State) -> impl Iterator<Item = &'a Stack> {
        let mut targets = BTreeMap::new();
        for stack in self.context.assembly.stacks() {
            let arrivals = stack.intent.arrivals.iter().filter(|one| one.from_stack == name);
            targets.extend(arrivals.map(|one| (&*one.from, stack)));
        }
        state
            .objects()
            .filter_map(move |object| targets.get(split_block(&object.address).0).copied())
    }

    /// The state with the resources of a stack in the program: its own or, while that holds
    /// nothing, one in an earlier backend. It fails if a state that may have them is missing or
    /// cannot be read.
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

    /// Learns the secrets of the stacks that `stack` no longer reads. Until it is deployed again,
    /// its state may have copies of them.
    fn learn_former_producers(&self, stack: &Stack) -> Result<()> {
        let (config, recorded) = (stack.config()?, self.inventory.entry(stack)?.dependencies);
        let former = recorded.iter().filter(|name| !config.reads_stack(name));
        for producer in former.filter_map(|name| self.context.assembly.stack(name)) {
            // The engine reads the same state, and reports what is wrong with it.
            let Ok(Some(own)) = self.inventory.state(stack) else { break };
            if !matches!(link(&own, &[producer.name.clone()].into()), Link::OrderOnly) {
                let state = self.inventory.store(producer)?.read(&self.context.workspace(stack));
                self.context.learn_former_producer(
                    stack,
                    producer,
                    state.ok().flatten().as_ref(),
                )?;
            }
        }
        Ok(())
    }

    fn starts_empty(&self, stack: &Stack) -> Result<bool> {
        Ok(!self.inventory.state(stack)?.is_some_and(|state| state.has_resources()))
    }
}
