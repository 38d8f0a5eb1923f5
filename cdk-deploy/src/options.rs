//! The choices that a user makes for one command.

use std::path::PathBuf;

/// How a [`Deployer`](crate::Deployer) runs the engine. Start from `Options::default()`.
#[derive(Clone)]
pub struct Options {
    /// Variables, as name and value. Each goes to the stacks that declare it.
    pub vars: Vec<(String, String)>,
    /// Files of variables. They override the project's `terraform.tfvars` and `*.auto.tfvars`.
    pub var_files: Vec<PathBuf>,
    /// The workspace, which is created if need be. By default, the one selected in each stack's
    /// folder.
    pub workspace: Option<String>,
    /// How long to wait for the state's lock, such as `30s`. Five minutes by default.
    pub lock_timeout: String,
    /// How many stacks may run at once. Eight by default.
    pub parallelism: usize,
    /// How many operations the engine may run at once in one stack.
    pub engine_parallelism: Option<usize>,
    /// Only bring the state up to date with the real resources.
    pub refresh_only: bool,
    /// Move the state if a stack's backend has changed. State in the new backend is never
    /// overwritten.
    pub migrate_state: bool,
    /// Change a stack although its dependencies are not up to date, or others still use what it
    /// deletes.
    pub ignore_missing_dependencies: bool,
    /// Start a stack from an empty state although an earlier state may have its resources.
    pub ignore_stray_state: bool,
    /// Apply configuration files in a stack's folder that the program did not put there.
    pub allow_extra_configuration: bool,
    /// More arguments for `plan`, such as `-target=local_file.a`.
    pub plan_args: Vec<String>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            vars: Vec::new(),
            var_files: Vec::new(),
            workspace: None,
            // Never none: the first applies of stacks that share a PostgreSQL database take one
            // lock.
            lock_timeout: "5m".into(),
            parallelism: 8,
            engine_parallelism: None,
            refresh_only: false,
            migrate_state: false,
            ignore_missing_dependencies: false,
            ignore_stray_state: false,
            allow_extra_configuration: false,
            plan_args: Vec::new(),
        }
    }
}

impl Options {
    /// Whether [`plan_args`](Self::plan_args) has a flag with one of these names.
    pub(crate) fn passes_flag(&self, names: &[&str]) -> bool {
        self.plan_args.iter().any(|arg| is_flag(arg, names))
    }

    /// Those of the arguments of `plan` that give variables.
    pub(crate) fn variable_flags(&self) -> Vec<&String> {
        self.flags_with_values(&["var", "var-file"])
    }

    /// Those of the arguments of `plan` that a saved plan does not carry to `apply`.
    pub(crate) fn flags_for_apply(&self) -> Vec<&String> {
        let locks = self.plan_args.iter().filter(|arg| is_flag(arg, &["lock"]));
        locks.chain(self.flags_with_values(&["lock-timeout", "parallelism"])).collect()
    }

    fn flags_with_values(&self, names: &[&str]) -> Vec<&String> {
        let (mut args, mut kept) = (self.plan_args.iter(), Vec::new());
        while let Some(flag) = args.find(|arg| is_flag(arg, names)) {
            kept.push(flag);
            kept.extend(args.by_ref().take(usize::from(!flag.contains('='))));
        }
        kept
    }
}

/// Whether `arg` is one of the engine's flags with these names, with or without a value.
fn is_flag(arg: &str, names: &[&str]) -> bool {
    let name = arg.trim_start_matches('-').split('=').next().unwrap_or_default();
    arg.starts_with('-') && names.contains(&name)
}
