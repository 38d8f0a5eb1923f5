//! The engine's commands on one stack, whose folder we hold meanwhile.

mod guards;
mod init;
mod run;

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;
use tempfile::TempPath;

pub use self::guards::{check_cloud_workspaces, check_data_dirs};
use self::init::Readiness;
pub use self::init::former_local_state;
use crate::config::Config;
use crate::local_state;
use crate::plan::Context;
use crate::secrets::Secrets;
use crate::sources::Sources;
use crate::variables::Variables;
use crate::{
    Action, Deployer, Diagnostic, Error, Event, Outputs, Plan, Result, Stack, Step, Summary,
};
use cdk_engine::os;

/// The construct paths at the last deploy, in our folder.
const PATHS_FILE: &str = "construct-paths.json";

#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    Deploy,
    Destroy,
}

/// A plan, and its file if there is anything to apply. The file is deleted on drop.
pub struct SavedPlan {
    pub plan: Plan,
    file: Option<TempPath>,
}

pub struct Session<'a> {
    deployer: &'a Deployer<'a>,
    variables: &'a Variables<'a>,
    pub stack: &'a Stack,
    pub config: Config,
    sources: Sources,
    secrets: RefCell<Secrets>,
    /// Our own folder inside the engine's `.terraform`.
    home: PathBuf,
    /// For plans and logs, which hold secrets.
    scratch: PathBuf,
    has_run_init: Cell<bool>,
    warned: RefCell<HashSet<String>>,
    _lock: File,
}

impl<'a> Session<'a> {
    pub fn open(
        deployer: &'a Deployer<'a>,
        stack: &'a Stack,
        variables: &'a Variables<'a>,
    ) -> Result<Self> {
        crate::error::check_interrupt(&deployer.interrupt)?;
        let home = data_dir(deployer, stack).join("cdktf");
        let (scratch, lock_file) = (home.join("private"), home.join("lock"));
        let lock = fs::create_dir_all(&home).and_then(|()| File::create(&lock_file));
        let lock = lock.map_err(cdk_project::Error::io("write", &lock_file))?;
        for attempt in 0_u64.. {
            match lock.try_lock() {
                Ok(()) => break,
                Err(TryLockError::Error(cause)) => {
                    Err(cdk_project::Error::io("lock", &lock_file)(cause))?
                }
                Err(TryLockError::WouldBlock) if attempt == 0 => {
                    (deployer.observer)(stack, Event::Started { step: Step::Wait });
                }
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(50)),
            }
            crate::error::check_interrupt(&deployer.interrupt)?;
        }
        // A run that was killed may have left a plan behind.
        let _ = fs::remove_dir_all(&scratch);
        let private = fs::create_dir_all(&scratch).and_then(|()| os::make_private(&scratch));
        private.map_err(cdk_project::Error::io("create", &scratch))?;

        let config = stack.config()?;
        let sources =
            Sources::new(deployer.assembly.root(), stack, &config).recall(&home.join(PATHS_FILE));
        stack.check_unchanged()?;
        let mut secrets = Secrets::default();
        variables.teach(&config, &deployer.engine, &mut secrets);
        secrets.emphasize();
        sources.teach(&config, &mut secrets);
        let (secrets, (has_run_init, warned)) = (RefCell::new(secrets), Default::default());
        let session = Self {
            deployer,
            variables,
            stack,
            config,
            sources,
            secrets,
            home,
            scratch,
            has_run_init,
            warned,
            _lock: lock,
        };
        session.check_workspace().map(|()| session)
    }

    pub fn validate(&self) -> Result<()> {
        self.initialized(Readiness::Plugins, || {
            self.start(Step::Validate)?;
            let mut run = self.follow(self.command(&["validate", "-json"]))?;
            // With `TF_LOG` set, there are other lines around the report.
            let report = run.printed.find("{\n").map_or("", |start| &run.printed[start..]);
            if let Some(Ok(mut report)) =
                serde_json::Deserializer::from_str(report).into_iter::<Value>().next()
            {
                run.diagnostics =
                    serde_json::from_value(report["diagnostics"].take()).unwrap_or_default();
            }
            self.conclude("validate", run)
        })
    }

    /// Reports that the stack has to wait for `dependency`. Returns whether it can be planned,
    /// which it cannot.
    pub fn defer(&self, dependency: &str) -> bool {
        self.emit(Event::Deferred { dependency });
        false
    }

    /// Whether the stack can be planned while these changes to the outputs of `dependency` are not
    /// yet applied.
    pub fn can_plan_before(&self, dependency: &str, changes: &[(String, Action)]) -> bool {
        let read: Vec<_> =
            changes.iter().filter(|(name, _)| self.config.text.contains(name)).collect();
        if read.iter().any(|(_, action)| *action == Action::Create) {
            return self.defer(dependency);
        }
        if !read.is_empty() {
            let summary = format!(
                "stack {} reads values that {dependency} is about to change",
                self.stack.name
            );
            let detail =
                "This plan has the present values. `deploy` plans again once they have changed.";
            self.emit(Event::Warning(&Diagnostic::warning(summary, detail.into())));
        }
        true
    }

    pub fn plan(&self, goal: Goal) -> Result<SavedPlan> {
        self.learn_secrets_of_producers();
        let saved = self.initialized(Readiness::Backend, || self.plan_once(goal))?;
        self.stack.check_unchanged()?;
        self.emit(Event::Planned(&saved.plan));
        Ok(saved)
    }

    /// Plans, asks, and applies that plan.
    pub fn converge(&self, goal: Goal, approve: &dyn Fn(&Plan) -> bool) -> Result<Summary> {
        let SavedPlan { plan, file } = self.plan(goal)?;
        if file.is_some() && !approve(&plan) {
            return crate::error::check_interrupt(&self.deployer.interrupt)
                .and(Err(Error::Declined));
        }
        self.sources.remember(
            &self.home.join(PATHS_FILE),
            plan.changes.iter().map(|change| &*change.address),
        )?;
        let Some(file) = file else { return Ok(plan.summary) };

        self.check_room(&plan)?;
        self.start(Step::Apply)?;
        let mut command = self.locking_command(&["apply", "-json"]);
        // A saved plan holds every variable but the ephemeral ones, and older engines refuse to be
        // told again.
        let needs_variables = self.config.variables().any(|(_, body)| body["ephemeral"] == true);
        if needs_variables {
            command.args(self.variables.args(&self.config));
        }
        command.args(args_for_apply(&self.deployer.options.plan_args, needs_variables)).arg(&file);
        let run = self.follow(command)?;
        if !run.diagnostics.is_empty() {
            // The apply may have made new secrets.
            self.show(None).ok();
        }
        self.conclude("apply", run)?;
        self.emit(Event::Applied(&plan));
        Ok(plan.summary)
    }

    pub fn outputs(&self) -> Result<Outputs> {
        let printed = self
            .initialized(Readiness::Backend, || self.capture(self.command(&["output", "-json"])))?;
        let by_name = serde_json::from_slice(&printed)
            .map_err(|cause| self.deployer.engine.failure("output", cause))?;
        Ok(Outputs::new(
            &self.stack.name,
            by_name,
            self.config.tree["//"]["outputs"][&self.stack.name].clone(),
        ))
    }

    fn plan_once(&self, goal: Goal) -> Result<SavedPlan> {
        self.check_state()?;
        self.start(Step::Plan)?;
        let options = &self.deployer.options;
        // The engine keeps the mode of an existing file, and a temporary file is its owner's alone.
        let file = tempfile::Builder::new().prefix("plan-").tempfile_in(&self.scratch);
        let file =
            file.map_err(cdk_project::Error::io("write in", &self.scratch))?.into_temp_path();
        let mut command = self.locking_command(&["plan", "-json", "-detailed-exitcode"]);
        command
            .args((goal == Goal::Destroy).then_some("-destroy"))
            .args(options.refresh_only.then_some("-refresh-only"));
        command
            .args(self.variables.args(&self.config))
            .arg("-out")
            .arg(&file)
            .args(&options.plan_args);
        let mut run = self.follow(command)?;

        let has_changes = run.code == Some(2) && file.metadata().is_ok_and(|file| file.len() > 0);
        let document = if has_changes { self.show(Some(&file))? } else { Value::Null };
        if has_changes {
            run.code = Some(0);
        } else if !run.diagnostics.is_empty() {
            self.show(Some(&file)).or_else(|_| self.show(None)).ok();
        }
        // A stack cannot be planned once a stack that it reads is gone, but then it has usually
        // gone too.
        let is_gone = goal == Goal::Destroy
            && run.code != Some(0)
            && matches!(self.has_resources(), Ok(false));
        if !is_gone {
            self.conclude("plan", run)?;
        }
        let context = Context {
            config: &self.config,
            sources: &self.sources,
            secrets: &self.secrets.borrow(),
        };
        let plan = Plan::new(self.stack.name.clone(), self.workspace(), &document, context);
        Ok(SavedPlan { plan, file: has_changes.then_some(file) })
    }

    /// A saved plan or the state, as JSON. Its secrets are hidden from now on.
    fn show(&self, plan: Option<&TempPath>) -> Result<Value> {
        let mut command = self.command(&["show", "-json"]);
        command.args(plan);
        let document = serde_json::from_slice(&self.capture(command)?);
        let document: Value =
            document.map_err(|cause| self.deployer.engine.failure("show", cause))?;
        let mut secrets = self.secrets.borrow_mut();
        secrets.learn_marked(&document);
        for (name, _) in self.config.variables().filter(|(_, body)| body["sensitive"] == true) {
            secrets.learn(&document["variables"][name]["value"]);
        }
        Ok(document)
    }

    /// Whether the workspace's state tracks any resource.
    pub fn has_resources(&self) -> Result<bool> {
        let state = self
            .initialized(Readiness::Backend, || self.capture(self.command(&["state", "pull"])))?;
        Ok(local_state::has_resources(&state[..]))
    }

    /// A stack that CDKTF wrote does not mark the secrets that it reads from other stacks, so we
    /// ask those stacks.
    fn learn_secrets_of_producers(&self) {
        let Deployer { assembly, engine, options, .. } = self.deployer;
        let is_unmarked = |stack: &&Stack| {
            !self.sources.is_from_rust() && self.stack.dependencies.contains(&stack.name)
        };
        for producer in assembly.stacks().iter().filter(is_unmarked) {
            let engine =
                engine.clone().envs(options.workspace.iter().map(|name| ("TF_WORKSPACE", name)));
            let printed = engine.run(&producer.folder, &["output", "-json"]).unwrap_or_default();
            self.secrets
                .borrow_mut()
                .learn_marked(&serde_json::from_slice(&printed).unwrap_or_default());
        }
    }

    /// The workspace that the engine will use.
    fn workspace(&self) -> String {
        let fixed = self.config.backend().1["workspaces"]["name"].as_str().map(str::to_owned);
        let selected =
            || fs::read_to_string(data_dir(self.deployer, self.stack).join("environment")).ok();
        let name = chosen_workspace(self.deployer)
            .or(fixed)
            .or_else(selected)
            .filter(|name| !name.trim().is_empty());
        name.as_deref().map_or("default", str::trim).to_owned()
    }

    fn start(&self, step: Step) -> Result<()> {
        crate::error::check_interrupt(&self.deployer.interrupt)?;
        self.emit(Event::Started { step });
        Ok(())
    }

    fn emit(&self, event: Event<'_>) {
        (self.deployer.observer)(self.stack, event);
    }
}

fn chosen_workspace(deployer: &Deployer<'_>) -> Option<String> {
    deployer.options.workspace.clone().or_else(|| deployer.engine.var("TF_WORKSPACE"))
}

/// The engine's `.terraform` folder.
fn data_dir(deployer: &Deployer<'_>, stack: &Stack) -> PathBuf {
    stack.folder.join(deployer.engine.var("TF_DATA_DIR").as_deref().unwrap_or(".terraform"))
}

/// Whether `arg` is one of the engine's flags with these names, with or without a value.
pub fn is_flag(arg: &str, names: &[&str]) -> bool {
    arg.starts_with('-')
        && arg.trim_start_matches('-').split('=').next().is_some_and(|name| names.contains(&name))
}

/// Those arguments of `plan` that a saved plan does not carry to `apply`.
fn args_for_apply(plan_args: &[String], with_variables: bool) -> Vec<&String> {
    let (mut args, mut kept) = (plan_args.iter(), Vec::new());
    while let Some(arg) = args.next() {
        if is_flag(arg, &["lock"]) {
            kept.push(arg);
        } else if is_flag(arg, &["lock-timeout", "parallelism"])
            || with_variables && is_flag(arg, &["var", "var-file"])
        {
            kept.push(arg);
            kept.extend(args.by_ref().take(usize::from(!arg.contains('='))));
        }
    }
    kept
}
