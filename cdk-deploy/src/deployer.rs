//! The commands, each over a choice of stacks.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::Ordering;

use crate::context::Context;
use crate::rollout::{self, Approval, check_annotations};
use crate::schedule::{self, Order};
use crate::secrets::Observer;
use crate::session::{Session, WhenBusy};
use crate::survey::{self, Survey};
use crate::{
    Assembly, Engine, Error, Event, Finding, Interrupt, Options, Outputs, Plan, Result, Review,
    Stack, Summary, maintenance,
};

/// Runs an engine on the stacks of an assembly.
///
/// Each command takes glob patterns, as [`Assembly::select`] does, and returns a result for each
/// stack by name. One that uses a state first makes a [survey](Self::survey), and fails with
/// [`Error::AtRisk`] on a blocking finding. If a stack fails, those that depend on it are not
/// started, the others finish, and the error is [`Error::Unfinished`].
pub struct Deployer<'a> {
    pub(crate) assembly: &'a Assembly,
    pub(crate) engine: Engine,
    pub(crate) options: Options,
    pub(crate) interrupt: Interrupt,
    pub(crate) observer: Observer<'a>,
    /// Held during `init`: neither the plugin cache nor the `pg` backend's set-up is safe for two
    /// at once.
    pub(crate) init_turn: Mutex<()>,
}

impl<'a> Deployer<'a> {
    /// A deployer with default options, which prints nothing.
    pub fn new(assembly: &'a Assembly, engine: Engine) -> Self {
        let (options, interrupt, init_turn) = Default::default();
        Self { assembly, engine, options, interrupt, observer: Observer::new(|_, _| {}), init_turn }
    }

    /// Replaces the options.
    #[must_use]
    pub fn options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// Stops safely once `interrupt` is raised.
    #[must_use]
    pub fn interrupt(self, interrupt: Interrupt) -> Self {
        Self { interrupt, ..self }
    }

    /// Tells `observer` of progress, warnings and plans. It is called from several threads.
    #[must_use]
    pub fn on_event(self, observer: impl Fn(&Stack, Event<'_>) + Sync + 'a) -> Self {
        Self { observer: Observer::new(observer), ..self }
    }

    /// Has the engine check each stack. This needs neither state nor credentials.
    pub fn validate(&self, patterns: &[impl AsRef<str>]) -> Result<()> {
        let stacks = self.assembly.select(patterns)?;
        Context::run(self, |context| {
            check_annotations(&stacks)?;
            survey::check_data_dirs(context)?;
            let job = |stack| Session::open(context, stack, WhenBusy::Wait)?.validate();
            let ended = |stack: &Stack, result: &Result<()>| {
                context
                    .emit(stack, result.as_ref().map_or_else(Event::Failed, |()| Event::Finished))
            };
            schedule::run(&stacks, &Order::default(), self.options.parallelism, job, ended)
                .all()
                .map(drop)
        })
    }

    /// Compares the program, the record of stacks and the states, and plans nothing.
    pub fn survey(&self, patterns: &[impl AsRef<str>]) -> Result<Vec<Finding>> {
        let stacks = self.assembly.select(patterns)?;
        Context::run(self, |context| {
            let survey = Survey::new(context, &stacks)?;
            let mut findings = survey.of_project();
            for stack in stacks {
                findings.extend(survey.of_stack(stack)?.findings);
            }
            Ok(findings)
        })
    }

    /// Plans each stack, and changes nothing. A stack is planned against the values that the other
    /// chosen stacks will export. One that cannot be planned before they exist has no plan.
    pub fn diff(&self, patterns: &[impl AsRef<str>]) -> Result<BTreeMap<String, Option<Plan>>> {
        Ok(self.diff_for_review(patterns)?.0)
    }

    /// Like [`diff`](Self::diff), and also gives the plans in the form that
    /// [`deploy_reviewed`](Self::deploy_reviewed) takes. That leaves out a stack with no plan.
    pub fn diff_for_review(
        &self,
        patterns: &[impl AsRef<str>],
    ) -> Result<(BTreeMap<String, Option<Plan>>, Review)> {
        let stacks = self.assembly.select(patterns)?;
        Context::run(self, |context| {
            check_annotations(&stacks)?;
            stacks.iter().try_for_each(|stack| stack.check_assets())?;
            context.variables.check_declared(&stacks)?;
            context.applies_nothing.store(true, Ordering::Relaxed);
            rollout::diff(&Survey::new(context, &stacks)?, &stacks)
        })
    }

    /// Plans all the stacks, and then applies each after its dependencies, if `approve` accepts its
    /// plan. A plan with no changes needs no approval.
    ///
    /// A stack's deletes wait for the stacks that use them. `approve` sees its whole plan once, and
    /// again only if a later part goes beyond that.
    pub fn deploy(
        &self,
        patterns: &[impl AsRef<str>],
        approve: impl Fn(&Plan) -> bool + Sync,
    ) -> Result<BTreeMap<String, Outputs>> {
        self.deploy_with(self.assembly.select(patterns)?, Approval::Ask(&approve))
    }

    /// Deploys the stacks of `review`, and refuses any change that it does not have.
    pub fn deploy_reviewed(&self, review: &Review) -> Result<BTreeMap<String, Outputs>> {
        if let Some(name) = review.stacks().find(|name| self.assembly.stack(name).is_none()) {
            let cause =
                format!("the saved plan is for a stack {name}, which the program does not have");
            return Err(Error::refused(
                cause,
                "check out the version of the program that was reviewed",
            ));
        }
        let stacks =
            self.assembly.stacks().iter().filter(|stack| review.stacks.contains_key(&stack.name));
        self.deploy_with(stacks.collect(), Approval::Reviewed(review))
    }

    /// Destroys each stack after the deployed stacks that depend on it, if `approve` accepts the
    /// plan. A stack that has left the program is chosen only by its exact name.
    pub fn destroy(
        &self,
        patterns: &[impl AsRef<str>],
        approve: impl Fn(&Plan) -> bool + Sync,
    ) -> Result<BTreeMap<String, Summary>> {
        let patterns = Vec::from_iter(patterns.iter().map(AsRef::as_ref));
        Context::run(self, |context| {
            let approve = |plan: &Plan| approve(&context.gate.pass(plan.clone()));
            let known = Survey::new(context, &[])?;
            let has_left =
                |name: &&str| known.inventory.left().iter().any(|left| left.entry.stack == *name);
            let (left, others): (Vec<&str>, Vec<_>) = patterns.iter().copied().partition(has_left);
            let live = if left.is_empty() || !others.is_empty() {
                self.assembly.select(&others)?
            } else {
                Vec::new()
            };
            rollout::destroy(&Survey::new(context, &live)?, &live, &left, &patterns, &approve)
        })
    }

    /// Reads each stack's outputs from its state.
    pub fn outputs(&self, patterns: &[impl AsRef<str>]) -> Result<BTreeMap<String, Outputs>> {
        let stacks = self.assembly.select(patterns)?;
        Context::run(self, |context| rollout::outputs(&Survey::new(context, &stacks)?, &stacks))
    }

    /// Saves the state that an apply of `stack` could not save. Returns what was done, as lines.
    pub fn restore_state(&self, stack: &str) -> Result<Vec<String>> {
        Context::run(self, |context| maintenance::restore(&Survey::new(context, &[])?, stack))
    }

    /// Notes in the record that the earlier states of `stack` no longer matter, and that a local
    /// state that is missing may start empty. It deletes no state. Returns what was done, as lines.
    pub fn forget_state(&self, stack: &str) -> Result<Vec<String>> {
        Context::run(self, |context| {
            maintenance::forget(
                &Survey::new(context, self.assembly.stack(stack).as_slice())?,
                stack,
            )
        })
    }

    fn deploy_with(
        &self,
        stacks: Vec<&Stack>,
        approval: Approval<'_>,
    ) -> Result<BTreeMap<String, Outputs>> {
        Context::run(self, |context| {
            check_annotations(&stacks)?;
            stacks.iter().try_for_each(|stack| stack.check_assets())?;
            let survey = Survey::new(context, &stacks)?;
            let Approval::Ask(approve) = approval else {
                return rollout::deploy(&survey, &stacks, approval);
            };
            let approve = |plan: &Plan| approve(&context.gate.pass(plan.clone()));
            rollout::deploy(&survey, &stacks, Approval::Ask(&approve))
        })
    }
}
