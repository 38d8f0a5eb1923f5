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
    /// Copy the state if a stack's backend has changed. State in the new backend is never
    /// overwritten.
    pub migrate_state: bool,
    /// Deploy stacks without those that they need, and destroy them without those that need them.
    pub ignore_missing_dependencies: bool,
    /// Deploy although a state with resources belongs to no stack.
    pub ignore_stray_state: bool,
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
            plan_args: Vec::new(),
        }
    }
}
