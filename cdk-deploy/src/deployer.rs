//! The commands, each over a choice of stacks.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use cdk_project::manifest::Level;

use crate::schedule::{self, Order};
use crate::session::{self, Goal, Session};
use crate::variables::Variables;
use crate::{
    Action, Assembly, Diagnostic, Engine, Error, Event, Interrupt, Options, Outputs, Plan, Result,
    Stack,
};
use crate::{Summary, local_state};

type Observer<'a> = Box<dyn Fn(&Stack, Event<'_>) + Sync + 'a>;

/// Runs an engine on the stacks of an assembly.
///
/// Each command takes glob patterns, as [`Assembly::select`] does, and returns a result for each
/// stack by name. If a stack fails, those that depend on it are not started, the others finish, and
/// the error is [`Error::Unfinished`].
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
        Self { assembly, engine, options, interrupt, observer: Box::new(|_, _| {}), init_turn }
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
        Self { observer: Box::new(observer), ..self }
    }

    /// Has the engine check each stack. This needs neither state nor credentials.
    pub fn validate(&self, patterns: &[impl AsRef<str>]) -> Result<()> {
        let stacks = self.assembly.select(patterns)?;
        check_annotations(&stacks)?;
        self.each(&stacks, Order::Any, |session| session.validate()).map(drop)
    }

    /// Plans each stack, and changes nothing. A stack that reads a value that is still to be
    /// deployed has no plan.
    pub fn diff(&self, patterns: &[impl AsRef<str>]) -> Result<BTreeMap<String, Option<Plan>>> {
        let stacks = self.assembly.select(patterns)?;
        check_annotations(&stacks)?;
        if let (Err(Error::Refused(crate::Problem { cause, fix })), [first, ..]) =
            (self.check_no_stray_state(&stacks), &stacks[..])
        {
            (self.observer)(first, Event::Warning(&Diagnostic::warning(cause, fix)));
        }
        let exports = Mutex::new(BTreeMap::<String, Option<Vec<(String, Action)>>>::new());
        let exports = || exports.lock().unwrap_or_else(PoisonError::into_inner);
        self.each(&stacks, Order::DependenciesFirst, |session| {
            let producers = session.config.producers(&session.stack.dependencies);
            let producers: Vec<_> =
                producers.map(|name| (name, exports().get(name).cloned())).collect();
            let mut is_plannable = true;
            for (dependency, changed) in producers {
                match changed {
                    None => {}
                    Some(None) => is_plannable = session.defer(dependency),
                    Some(Some(changed)) => {
                        is_plannable &= session.can_plan_before(dependency, &changed)
                    }
                }
            }
            let plan = is_plannable
                .then(|| session.plan(Goal::Deploy))
                .transpose()?
                .map(|saved| saved.plan);
            let changed = |plan: &Plan| {
                let exported = plan.outputs.iter().filter(|output| output.is_export);
                exported.map(|output| (output.name.clone(), output.action)).collect()
            };
            exports().insert(session.stack.name.clone(), plan.as_ref().map(changed));
            Ok(plan)
        })
    }

    /// Plans each stack once its dependencies are deployed, and applies exactly that plan if
    /// `approve` accepts it. A plan with no changes needs no approval.
    pub fn deploy(
        &self,
        patterns: &[impl AsRef<str>],
        approve: impl Fn(&Plan) -> bool + Sync,
    ) -> Result<BTreeMap<String, Outputs>> {
        let stacks = self.assembly.select(patterns)?;
        check_annotations(&stacks)?;
        self.check_complete(&stacks, Order::DependenciesFirst)?;
        session::check_cloud_workspaces(self, &stacks)?;
        self.check_no_stray_state(&stacks)?;
        self.check_dropped_stacks_are_empty()?;
        self.each(&stacks, Order::DependenciesFirst, |session| {
            session.converge(Goal::Deploy, &approve)?;
            session.outputs()
        })
    }

    /// Destroys each stack after those that depend on it, if `approve` accepts the plan.
    /// A stack in [`Assembly::dropped`] is chosen only by its exact name.
    pub fn destroy(
        &self,
        patterns: &[impl AsRef<str>],
        approve: impl Fn(&Plan) -> bool + Sync,
    ) -> Result<BTreeMap<String, Summary>> {
        let mut live: Vec<&str> = patterns.iter().map(AsRef::as_ref).collect();
        let mut stacks: Vec<_> =
            self.assembly.dropped().iter().filter(|stack| live.contains(&&*stack.name)).collect();
        live.retain(|pattern| stacks.iter().all(|dropped| dropped.name != *pattern));
        if stacks.is_empty() || !live.is_empty() {
            stacks.extend(self.assembly.select(&live)?);
        }
        self.check_complete(&stacks, Order::DependantsFirst)?;
        session::check_cloud_workspaces(self, &stacks)?;
        self.each(&stacks, Order::DependantsFirst, |session| {
            session.converge(Goal::Destroy, &approve)
        })
    }

    /// Reads each stack's outputs from its state.
    pub fn outputs(&self, patterns: &[impl AsRef<str>]) -> Result<BTreeMap<String, Outputs>> {
        self.each(&self.assembly.select(patterns)?, Order::Any, |session| session.outputs())
    }

    fn each<T: Send>(
        &self,
        stacks: &[&Stack],
        order: Order,
        job: impl Fn(&Session<'_>) -> Result<T> + Sync,
    ) -> Result<BTreeMap<String, T>> {
        if self.options.plan_args.iter().any(|arg| session::is_flag(arg, &["out"])) {
            return Err(Error::refused(
                "`-out` cannot be passed on, because each stack's plan is kept private and applied by this tool",
                "to keep a plan file, run the engine yourself in the stack's folder",
            ));
        }
        session::check_data_dirs(self)?;
        let variables = Variables::new(self.assembly.root(), &self.options)?;
        variables.check_declared(stacks)?;
        let run = |stack: &Stack| job(&Session::open(self, stack, &variables)?);
        schedule::run(stacks, order, self.options.parallelism, run, |stack, result| {
            (self.observer)(stack, result.as_ref().map_or_else(Event::Failed, |_| Event::Finished));
        })
    }

    /// Fails if a chosen stack has to wait for one that was not chosen.
    fn check_complete(&self, chosen: &[&Stack], order: Order) -> Result<()> {
        let all = self.assembly.stacks().iter().chain(self.assembly.dropped());
        let others = all.filter(|other| chosen.iter().all(|stack| stack.name != other.name));
        let missing = others.filter(|other| chosen.iter().any(|stack| order.waits(stack, other)));
        let missing: Vec<_> = missing.map(|stack| stack.name.as_str()).collect();
        if missing.is_empty() || self.options.ignore_missing_dependencies {
            return Ok(());
        }
        let relation =
            if let Order::DependantsFirst = order { "are needed by" } else { "depend on" };
        Err(Error::refused(
            format_args!("the chosen stacks {relation} {}", missing.join(", ")),
            "choose those too, or pass `--ignore-missing-stack-dependencies`",
        ))
    }

    /// A state that no stack uses is the sign of a renamed stack or a changed backend, which would
    /// start from nothing.
    fn check_no_stray_state(&self, chosen: &[&Stack]) -> Result<()> {
        if self.options.ignore_stray_state {
            return Ok(());
        }
        let migrating = chosen.iter().filter(|_| self.options.migrate_state);
        let strays = local_state::strays(
            self.assembly,
            migrating.filter_map(|s| session::former_local_state(self, s)),
        )?;
        if strays.is_empty() {
            return Ok(());
        }
        let shown = strays
            .iter()
            .map(|file| file.strip_prefix(self.assembly.root()).unwrap_or(file).display());
        Err(Error::refused(
            format_args!(
                "no stack uses the state in {}, so deploying could create its resources a second time",
                shown.map(|file| file.to_string()).collect::<Vec<_>>().join(", ")
            ),
            "if the stack was renamed, rename its state to match\n\
             if its backend changed, pass `--migrate-state`, or `terraform state push` the file and move it away\n\
             if it left the program, run `cargo cdktf destroy STACK`, after adding it back if that is unknown\n\
             if all is as it should be, pass `--ignore-stray-state`",
        ))
    }

    /// The same for a remote backend, whose key may have changed along with the stack's name.
    fn check_dropped_stacks_are_empty(&self) -> Result<()> {
        let variables = Variables::new(self.assembly.root(), &self.options)?;
        for stack in self.assembly.dropped().iter().filter(|_| !self.options.ignore_stray_state) {
            let answer =
                Session::open(self, stack, &variables).and_then(|session| session.has_resources());
            (self.observer)(stack, answer.as_ref().map_or_else(Event::Failed, |_| Event::Finished));
            crate::error::check_interrupt(&self.interrupt)?;
            let state = match answer {
                Ok(false) => continue,
                Ok(true) => "still tracks resources",
                Err(_) => "cannot be read",
            };
            return Err(Error::refused(
                format_args!(
                    "stack {} has left the program and its state {state}, so deploying could create its resources a second time",
                    stack.name
                ),
                format_args!(
                    "if the stack was renamed, give it its former backend settings\n\
                     if it is to go, run `cargo cdktf destroy {}`\n\
                     if all is as it should be, delete {} or pass `--ignore-stray-state`",
                    stack.name,
                    stack.config_file.display()
                ),
            ));
        }
        Ok(())
    }
}

fn check_annotations(stacks: &[&Stack]) -> Result<()> {
    match stacks
        .iter()
        .flat_map(|stack| &stack.annotations)
        .find(|annotation| annotation.level == Level::Error)
    {
        Some(error) => Err(Error::refused(
            format_args!("{} has an error: {}", error.construct_path, error.message),
            "mend it, and synthesize again",
        )),
        None => Ok(()),
    }
}
