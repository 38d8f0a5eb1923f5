//! The states in one backend.
//!
//! A local state is read as a file. For anything else the engine is asked, in a temporary folder
//! whose configuration has only the backend. So no provider is needed, and a stack's own folder
//! stays initialized as it was.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, OnceLock};

use cdk_engine::{State, os, printed};
use cdk_project::stack_folder::{DATA_DIR, selected_workspace};
use cdk_project::state::{Backend, DEFAULT_WORKSPACE, ENGINE_STATE_FILE};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::context::{Context, lock};
use crate::private::Placeholder;
use crate::{Error, Result};

pub struct Store<'a> {
    context: &'a Context<'a>,
    pub backend: Backend,
    /// A configuration with the stack's `encryption` block, and the variables that it may use.
    encryption: Value,
    /// The folder of the stack, at whose depth relative paths in the settings lead to their files.
    stack_folder: PathBuf,
    folder: OnceLock<TempDir>,
    opening: Mutex<()>,
}

impl<'a> Store<'a> {
    /// The store of `backend`, for a stack that has `config` and runs in `stack_folder`.
    pub fn new(
        context: &'a Context<'a>,
        backend: Backend,
        config: &Value,
        stack_folder: &Path,
    ) -> Self {
        let mut encryption = json!({});
        if let block @ (Value::Object(_) | Value::Array(_)) = &config["terraform"]["encryption"] {
            encryption["terraform"]["encryption"] = block.clone();
            let text = block.to_string();
            let variables = cdk_project::json::entries(&config["variable"]);
            for (name, body) in variables.filter(|(name, _)| text.contains(&format!("var.{name}")))
            {
                encryption["variable"][name] = body.clone();
            }
        }
        let (folder, opening) = Default::default();
        Self {
            context,
            backend,
            encryption,
            stack_folder: stack_folder.to_owned(),
            folder,
            opening,
        }
    }

    /// The store of a single file, which is encrypted as this store's states are.
    pub fn of_file(&self, file: &Path) -> Self {
        let root = self.context.root();
        let backend = Backend::new("local", &json!({ "path": file.to_string_lossy() }), root, root);
        Self::new(self.context, backend, &self.encryption, &self.stack_folder)
    }

    /// The name under which this backend has the workspace that a run calls `workspace`.
    pub fn key<'w>(&self, workspace: &'w str) -> &'w str {
        if self.backend.has_workspaces() { workspace } else { DEFAULT_WORKSPACE }
    }

    /// Where a workspace's state is, for people.
    pub fn describe(&self, workspace: &str) -> String {
        self.backend.describe(self.key(workspace))
    }

    /// The file of a workspace's state, if the backend is local.
    pub fn local_file(&self, workspace: &str) -> Option<PathBuf> {
        self.backend.local_file(self.context.root(), workspace)
    }

    /// The workspaces that exist.
    pub fn workspaces(&self) -> Result<Vec<String>> {
        let mut names = vec![DEFAULT_WORKSPACE.to_owned()];
        if let Some(folder) = self.backend.workspace_dir(self.context.root()) {
            let listing: std::io::Result<Vec<_>> = match fs::read_dir(&folder) {
                Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(Vec::new()),
                listing => listing.and_then(Iterator::collect),
            };
            let listing = listing.map_err(cdk_project::Error::io("read", &folder))?;
            let folders = listing.iter().filter(|entry| entry.path().is_dir());
            names.extend(folders.map(|entry| entry.file_name().to_string_lossy().into_owned()));
            names[1..].sort();
        } else if self.backend.has_workspaces() {
            let listed = self.run(&["workspace", "list"], None)?;
            let listed =
                printed::workspace_names(&String::from_utf8_lossy(&listed), !self.backend.is_hcp());
            let unclear =
                || self.context.engine.failure("workspace list", "its answer has no list");
            names = listed.ok_or_else(unclear)?;
        }
        Ok(names)
    }

    /// A workspace's state, if it has one. This creates no workspace.
    pub fn read(&self, workspace: &str) -> Result<Option<State>> {
        let workspace = self.key(workspace);
        let always_exists = workspace == DEFAULT_WORKSPACE
            && !(self.backend.is_hcp() && self.backend.has_workspaces());
        if self.backend.is_local()
            || always_exists
            || self.workspaces()?.iter().any(|name| name == workspace)
        {
            return self.read_existing(workspace);
        }
        Ok(None)
    }

    /// The state of a workspace that is known to exist.
    pub fn read_existing(&self, workspace: &str) -> Result<Option<State>> {
        let state = self.fetch(workspace)?;
        if let (Some(front), Some(state)) = (&self.context.front, &state) {
            front.note_state(state);
        }
        Ok(state)
    }

    fn fetch(&self, workspace: &str) -> Result<Option<State>> {
        if let Some(file) = self.local_file(workspace) {
            let text = match fs::read(&file) {
                Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
                text => text.map_err(cdk_project::Error::io("read", &file))?,
            };
            // Only the engine can read a state that is encrypted, or very old.
            if let Ok(state) = State::parse(&text) {
                return Ok(state);
            }
        }
        let answer = self.run(&["state", "pull"], Some(workspace))?;
        let unclear = |cause| {
            self.context.engine.failure("state pull", format!("its answer is unclear: {cause}"))
        };
        Ok(State::parse(printed::from_first_object(&answer)).map_err(unclear)?)
    }

    /// Saves `state` as the successor of `replaced`, which was read from the same place. The engine
    /// refuses if someone has saved another since.
    pub fn replace(
        &self,
        workspace: &str,
        replaced: Option<&State>,
        mut state: State,
    ) -> Result<()> {
        if let Some(replaced) = replaced {
            state.lineage.clone_from(&replaced.lineage);
            state.serial = state.serial.max(replaced.serial);
        }
        state.serial += 1;
        self.push(workspace, &state)
    }

    /// Saves `state` as it is, unless the engine finds it older than the present one, or unrelated.
    pub fn push(&self, workspace: &str, state: &State) -> Result<()> {
        let file = self.open()?.join("pushed");
        fs::write(&file, state.to_text()).map_err(cdk_project::Error::io("write", &file))?;
        let _backup =
            self.local_file(workspace).map(|it| Placeholder::for_state(&it)).transpose()?;
        let timeout = format!("-lock-timeout={}", self.context.options.lock_timeout);
        let mut pushed =
            self.run(&["state", "push", &timeout, "pushed"], Some(self.key(workspace)));
        if let Err(Error::Engine(cdk_engine::Error::Command { printed, .. })) = &mut pushed {
            crate::unlock::advise(
                printed,
                self.context,
                &self.stack_folder,
                (&self.backend, workspace),
            );
        }
        pushed.map(drop)
    }

    /// Releases a lock, unless it has another id.
    pub fn force_unlock(&self, workspace: &str, id: &str) -> Result<()> {
        self.run(&["force-unlock", "-force", "--", id], Some(self.key(workspace))).map(drop)
    }

    /// A configuration with the `encryption` block that opens these states, if they have one.
    pub fn encryption(&self) -> &Value {
        &self.encryption
    }

    fn run(&self, args: &[&str], workspace: Option<&str>) -> Result<Vec<u8>> {
        crate::postgres::with_retries(|| self.run_once(args, workspace))
    }

    fn run_once(&self, args: &[&str], workspace: Option<&str>) -> Result<Vec<u8>> {
        let mut command = self.command(self.open()?, args);
        command.envs(
            workspace.filter(|_| self.backend.has_workspaces()).map(|name| ("TF_WORKSPACE", name)),
        );
        let output = self.output(command)?;
        if output.status.success() {
            Ok(output.stdout)
        } else {
            Err(self.failure(&args[..2].join(" "), &output))
        }
    }

    fn command(&self, folder: &Path, args: &[&str]) -> Command {
        let mut command = self.context.engine.command(folder);
        let (subcommand, rest) = args.split_at(if args[0] == "init" { 1 } else { 2 });
        command.args(subcommand);
        if !self.encryption["variable"].is_null() {
            command.args(self.context.variables.args(&self.encryption));
        }
        // The user's flags are meant for a stack's own commands.
        for name in ["TF_CLI_ARGS", "TF_CLI_ARGS_state", "TF_DATA_DIR", "TF_WORKSPACE"] {
            command.env_remove(name);
        }
        command.args(rest);
        os::detach(&mut command);
        command
    }

    /// The temporary folder, which is initialized on first use.
    fn open(&self) -> Result<&Path> {
        let _opening = lock(&self.opening);
        if let Some(folder) = self.folder.get() {
            return Ok(folder.path());
        }
        self.context.check_interrupt()?;
        let folder = crate::sibling::create(&self.stack_folder)?;
        let mut config = self.encryption.clone();
        for (keyword, block) in
            cdk_project::json::entries(&self.backend.to_block(self.context.root()))
        {
            config["terraform"][keyword] = block.clone();
        }
        let file = folder.path().join("backend.tf.json");
        fs::write(&file, config.to_string()).map_err(cdk_project::Error::io("write", &file))?;

        // With this folder as the only source of providers, `init` fetches none of those that the
        // state names. It then fails, but only after it has set the backend up.
        let mut command = self.command(folder.path(), &["init", "-no-color", "-plugin-dir=."]);
        if !self.context.has_backend_of_kind(&self.backend.kind) {
            command.env_remove("TF_CLI_ARGS_init");
        }
        if self.backend.is_hcp() && self.backend.has_workspaces() {
            // Without one, `init` would ask which to select.
            let selected = || selected_workspace(&self.context.data_dir_in(&self.stack_folder));
            let workspace = self.context.chosen_workspace().or_else(selected);
            command.envs(workspace.map(|name| ("TF_WORKSPACE", name)));
        }
        let turn = lock(&self.context.init_turn);
        let output = self.output(command)?;
        drop(turn);
        if !folder.path().join(DATA_DIR).join(ENGINE_STATE_FILE).exists() {
            return Err(self.failure("init", &output));
        }
        Ok(self.folder.get_or_init(|| folder).path())
    }

    fn output(&self, mut command: Command) -> Result<std::process::Output> {
        Ok(command.output().map_err(cdk_project::Error::io("run", self.context.engine.path()))?)
    }

    fn failure(&self, subcommand: &str, output: &std::process::Output) -> Error {
        let message = printed::plain_message(&String::from_utf8_lossy(&output.stderr));
        let Context { gate, variables, .. } = self.context;
        gate.learn(|secrets| {
            secrets.learn_credentials(&self.backend);
            secrets.learn_passphrases(&self.encryption);
            variables.teach(&self.encryption, &self.stack_folder, &self.context.engine, secrets);
        });
        self.context.engine.failure(subcommand, gate.secrets().hide(&message)).into()
    }
}
