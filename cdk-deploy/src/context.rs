//! What all the parts of one command share.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, MutexGuard, PoisonError};

use cdk_project::files;
use cdk_project::stack_folder::{DATA_DIR, KeptFiles, selected_workspace};
use cdk_project::state::{Backend, DEFAULT_WORKSPACE, ENGINE_STATE_FILE};
use serde_json::Value;

use crate::front::Front;
use crate::secrets::{Gate, Redact};
use crate::variables::Variables;
use crate::{Deployer, Diagnostic, Error, Event, Problem, Result, Stack};

/// A deployer, for the length of one command.
pub struct Context<'a> {
    deployer: &'a Deployer<'a>,
    pub variables: Variables<'a>,
    pub gate: Gate,
    pub front: Option<Front>,
    /// Set by a command that only shows its plans.
    pub applies_nothing: AtomicBool,
}

impl<'a> Deref for Context<'a> {
    type Target = Deployer<'a>;

    fn deref(&self) -> &Self::Target {
        self.deployer
    }
}

impl<'a> Context<'a> {
    /// Runs one command. Its result and its error come back without any secret of the run.
    pub fn run<T: Redact>(
        deployer: &'a Deployer<'a>,
        command: impl FnOnce(&Context<'_>) -> Result<T>,
    ) -> Result<T> {
        let context = Self::new(deployer)?;
        context.gate.pass(command(&context))
    }

    fn new(deployer: &'a Deployer<'a>) -> Result<Self> {
        if deployer.options.passes_flag(&["out"]) {
            return Err(Error::refused(
                "`-out` cannot be passed on, because the engine's plan holds secrets",
                "to keep a plan, run `cargo cdktf diff --save-plan FILE`",
            ));
        }
        let variables = Variables::new(deployer.assembly.root(), &deployer.options)?;
        let names = deployer.assembly.stacks().iter().map(|stack| stack.name.clone());
        let gate = Gate::new(names.chain(deployer.options.workspace.clone()));
        let front = Front::new(&deployer.engine);
        Ok(Self { deployer, variables, gate, front, applies_nothing: AtomicBool::new(false) })
    }

    /// The engine, in the folder and the workspace of `stack`.
    pub fn engine_command(&self, stack: &Stack) -> Command {
        let mut command = self.engine.command(&stack.folder);
        command.envs(self.chosen_workspace().map(|name| ("TF_WORKSPACE", name)));
        command
    }

    /// The project folder.
    pub fn root(&self) -> &'a Path {
        self.deployer.assembly.root()
    }

    pub fn emit(&self, stack: &Stack, event: Event<'_>) {
        self.gate.emit(&self.deployer.observer, stack, event);
    }

    pub fn warn(&self, stack: &Stack, Problem { cause, fix }: Problem) {
        self.emit(stack, Event::Warning(&Diagnostic::warning(cause, fix)));
    }

    /// Fails once someone has asked to stop.
    pub fn check_interrupt(&self) -> Result<()> {
        if self.interrupt.is_raised() { Err(Error::Interrupted) } else { Ok(()) }
    }

    /// The workspace that the options or the environment name for all stacks.
    pub fn chosen_workspace(&self) -> Option<String> {
        self.options.workspace.clone().or_else(|| self.engine.var("TF_WORKSPACE"))
    }

    /// The workspace of `stack` in this run. The one workspace of a backend that names it counts as
    /// the default, whose state it takes over from another backend.
    pub fn workspace(&self, stack: &Stack) -> String {
        let named = || self.chosen_workspace().or_else(|| self.selected_workspace(stack));
        let has_choice = self.fixed_workspace(stack).is_none();
        has_choice.then(named).flatten().unwrap_or(DEFAULT_WORKSPACE.into())
    }

    /// The name that the engine and its users have for that workspace.
    pub fn workspace_name(&self, stack: &Stack) -> String {
        self.fixed_workspace(stack).unwrap_or_else(|| self.workspace(stack))
    }

    /// The workspace that someone selected in the stack's folder. That leaves out the one which
    /// `init` selects because the backend names it.
    pub fn selected_workspace(&self, stack: &Stack) -> Option<String> {
        let selected = selected_workspace(&self.data_dir(stack))?;
        let backend = self.initialized_backend(stack);
        backend.is_none_or(|backend| backend.fixed_workspace().is_none()).then_some(selected)
    }

    /// The one workspace that the backend of `stack` names, if it names one.
    pub fn fixed_workspace(&self, stack: &Stack) -> Option<String> {
        Some(stack.backend(self.root()).ok()?.fixed_workspace()?.to_owned())
    }

    /// The safe place for the files that the stack's resources write.
    pub fn kept_files(&self, stack: &Stack) -> KeptFiles {
        KeptFiles::new(self.root(), &stack.name, &stack.folder)
    }

    /// The engine's `.terraform` folder.
    pub fn data_dir(&self, stack: &Stack) -> PathBuf {
        self.data_dir_in(&stack.folder)
    }

    /// The same, for the stack that runs in `folder`.
    pub fn data_dir_in(&self, folder: &Path) -> PathBuf {
        folder.join(self.engine.var("TF_DATA_DIR").as_deref().unwrap_or(DATA_DIR))
    }

    /// The file in which the engine remembers the backend of the last `init`.
    pub fn backend_memory(&self, stack: &Stack) -> PathBuf {
        self.data_dir(stack).join(ENGINE_STATE_FILE)
    }

    /// The backend that the stack's folder was last initialized with.
    pub fn initialized_backend(&self, stack: &Stack) -> Option<Backend> {
        let mut memory: Value = files::read_json(&self.backend_memory(stack), 16).ok()?;
        crate::cloud::unwrap_remembered_tags(&mut memory);
        let (kind, settings) = (memory["backend"]["type"].as_str()?, &memory["backend"]["config"]);
        Some(Backend::new(kind, settings, &stack.folder, self.root()))
    }

    /// Whether `-backend-config` in the environment can be meant for a backend of this kind.
    pub fn has_backend_of_kind(&self, kind: &str) -> bool {
        let is_of_kind =
            |stack: &Stack| stack.backend(self.root()).is_ok_and(|own| own.kind == kind);
        self.has_backend_flags() && self.assembly.stacks().iter().any(is_of_kind)
    }

    /// Whether the environment gives `init` a `-backend-config`.
    pub fn has_backend_flags(&self) -> bool {
        let has_flag =
            |name| self.engine.var(name).is_some_and(|args| args.contains("-backend-config"));
        ["TF_CLI_ARGS", "TF_CLI_ARGS_init"].into_iter().any(has_flag)
    }

    /// A command line for advice, in the same workspace as this run.
    pub fn command_line(&self, args: impl std::fmt::Display) -> String {
        match &self.options.workspace {
            Some(workspace) => format!("`cargo cdktf {args} --workspace {workspace}`"),
            None => format!("`cargo cdktf {args}`"),
        }
    }
}

/// Locks a mutex whose content a panic cannot leave half changed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
