//! `terraform init`, only when it is needed, and never at the cost of a state.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::process::Command;
use std::sync::PoisonError;

use cdk_project::files;
use cdk_project::manifest::ENGINE_REQUIREMENTS;
use serde_json::Value;

use super::{Session, chosen_workspace, data_dir};
use crate::config::entries;
use crate::local_state::{self, LocalState};
use crate::{Deployer, Error, Event, Result, Stack, Step};

const LOCK_FILE: &str = ".terraform.lock.hcl";

/// How much of `init` a command needs.
#[derive(Clone, Copy, PartialEq, Hash)]
pub enum Readiness {
    /// Providers and modules.
    Plugins,
    /// The backend as well.
    Backend,
}

/// The local backend that a stack's folder was last initialized with.
pub fn former_local_state(deployer: &Deployer<'_>, stack: &Stack) -> Option<LocalState> {
    let backend = former_backend(deployer, stack)?;
    LocalState::new(&stack.folder, (backend["type"].as_str()?, &backend["config"]))
}

pub(super) fn former_backend(deployer: &Deployer<'_>, stack: &Stack) -> Option<Value> {
    let mut record: Value =
        files::read_json(&data_dir(deployer, stack).join("terraform.tfstate"), 16).ok()?;
    Some(record.get_mut("backend")?.take())
}

impl Session<'_> {
    /// Runs `command`, after `init` if anything that `init` reads has changed since the last one.
    pub(super) fn initialized<T>(
        &self,
        needed: Readiness,
        command: impl Fn() -> Result<T>,
    ) -> Result<T> {
        let last = fs::read_to_string(self.home.join("init")).unwrap_or_default();
        if ![needed, Readiness::Backend].iter().any(|done| self.fingerprint(*done) == last) {
            self.init(needed)?;
        }
        match command() {
            // The engine sees more than we do: a local module that gained a provider, or a deleted
            // plugin.
            Err(error) if !self.has_run_init.get() && asks_for_init(&error) => {
                self.init(needed).and_then(|()| command())
            }
            result => result,
        }
    }

    fn fingerprint(&self, readiness: Readiness) -> String {
        let (mut hasher, engine) = (DefaultHasher::new(), &self.deployer.engine);
        (readiness, engine.path(), engine.var("TF_CLI_ARGS_init"), &self.config.tree["terraform"])
            .hash(&mut hasher);
        for (name, module) in entries(&self.config.tree["module"]) {
            (name, &module["source"], &module["version"]).hash(&mut hasher);
        }
        for file in ENGINE_REQUIREMENTS.iter().chain([&LOCK_FILE]) {
            fs::read(self.stack.folder.join(file)).ok().hash(&mut hasher);
        }
        format!("{:x}", hasher.finish())
    }

    fn init(&self, readiness: Readiness) -> Result<()> {
        let _turn = self.deployer.init_turn.lock().unwrap_or_else(PoisonError::into_inner);
        self.start(Step::Init)?;
        self.has_run_init.set(true);
        files::write_if_changed(&self.home.join("init"), b"")?;
        self.unlock_repinned_providers()?;
        match readiness {
            Readiness::Plugins => {
                self.run_init(self.attached_command(&["init", "-json", "-backend=false"]))?
            }
            Readiness::Backend if self.is_same_state() => {
                self.run_init(self.attached_command(&["init", "-json", "-reconfigure"]))?;
            }
            Readiness::Backend => match self.run_init(self.attached_command(&["init", "-json"])) {
                Err(error) if asks_for_migration(&error) => self.migrate()?,
                result => result?,
            },
        }
        files::write_if_changed(&self.home.join("init"), self.fingerprint(readiness).as_bytes())?;
        Ok(())
    }

    fn run_init(&self, mut command: Command) -> Result<()> {
        command.arg(format!("-lock-timeout={}", self.deployer.options.lock_timeout));
        // `init` refuses a workspace that does not exist yet, and `plan` creates it. HCP Terraform
        // has no default.
        if chosen_workspace(self.deployer).is_some()
            && !matches!(self.config.backend().0, "cloud" | "remote")
        {
            command.env("TF_WORKSPACE", "default");
        }
        self.conclude("init", self.follow(command)?)
    }

    /// Whether the former backend and the present one are two spellings of the same local files, as
    /// after CDKTF.
    fn is_same_state(&self) -> bool {
        former_local_state(self.deployer, self.stack).zip(self.local_state()).is_some_and(
            |(former, present)| {
                let kept = present.files_with_resources();
                former.has_same_file(&present)
                    && former.files_with_resources().iter().all(|file| kept.contains(file))
            },
        )
    }

    fn migrate(&self) -> Result<()> {
        let (name, engine) = (&self.stack.name, self.deployer.engine.name());
        let by_hand = format!("`{engine} init -reconfigure` in {}", self.stack.folder.display());
        if !self.deployer.options.migrate_state {
            return Err(Error::refused(
                format_args!("the backend of stack {name} has changed"),
                format_args!(
                    "pass `--migrate-state` to copy the state; if it is there already, run {by_hand}"
                ),
            ));
        }
        // `-force-copy` is the only way to migrate without a prompt, and it overwrites whatever it
        // finds. So we look into the new backend first, through a second data folder, which leaves
        // the record of the old one alone.
        let data = tempfile::tempdir_in(&self.scratch)
            .map_err(cdk_project::Error::io("write in", &self.scratch))?;
        let in_new_backend = |args: &[&str]| {
            let mut command = self.command(args);
            command.env("TF_DATA_DIR", data.path());
            command
        };
        self.run_init(in_new_backend(&["init", "-json"]))?;
        if let Some(workspace) = self.occupied_workspaces(in_new_backend)?.first() {
            return Err(Error::refused(
                format_args!(
                    "the new backend of stack {name} already tracks resources, in workspace {workspace}"
                ),
                format_args!(
                    "to use that state, run {by_hand}; to overwrite it, run `{engine} init -migrate-state` there"
                ),
            ));
        }
        let former = former_local_state(self.deployer, self.stack);
        // The engine refuses `-json` here. Any fault in the configuration has just been reported.
        self.run_init(self.command(&["init", "-migrate-state", "-force-copy"]))?;

        // The engine leaves local files behind, where they would pass for states that no stack
        // uses.
        let Some(former) = former else { return Ok(()) };
        for workspace in self.occupied_workspaces(in_new_backend)? {
            if let Some(kept) = former.set_aside(&workspace)? {
                self.emit(Event::Log {
                    text: &format!("the former state is kept as {}", kept.display()),
                });
            }
        }
        Ok(())
    }

    fn occupied_workspaces(&self, command: impl Fn(&[&str]) -> Command) -> Result<Vec<String>> {
        // The `http` backend has no workspaces to list.
        let listing = match self.config.backend().0 {
            "http" => "default".into(),
            _ => self.capture(command(&["workspace", "list"]))?,
        };
        let listing = String::from_utf8_lossy(&listing);
        let mut occupied = Vec::new();
        // After a blank line may come a remark on `TF_WORKSPACE`.
        for workspace in listing
            .lines()
            .map(|line| line.trim_start_matches('*').trim())
            .take_while(|n| !n.is_empty())
        {
            let mut pull = command(&["state", "pull"]);
            pull.env("TF_WORKSPACE", workspace);
            if local_state::has_resources(&self.capture(pull)?[..]) {
                occupied.push(workspace.to_owned());
            }
        }
        Ok(occupied)
    }

    /// Drops from the lock file each provider that the program now pins at another version.
    /// `init -upgrade` would also move every module and provider that nobody asked to move.
    fn unlock_repinned_providers(&self) -> Result<()> {
        let path = self.stack.folder.join(LOCK_FILE);
        let Some(mut lock) = read_lock(&path) else { return Ok(()) };
        let is_repinned = |block: &hcl::edit::structure::Block| {
            let locked = block.body.get_attribute("version")?.value.as_str()?;
            let address = format!("/{}", block.labels.first()?.as_str());
            Some(entries(self.config.setting("required_providers")).any(|(name, required)| {
                let source = required["source"].as_str().unwrap_or(name).to_lowercase();
                let pinned =
                    required["version"].as_str().unwrap_or_default().trim_start_matches(['=', ' ']);
                let is_exact =
                    pinned.starts_with(|c: char| c.is_ascii_digit()) && !pinned.contains(',');
                address.ends_with(&format!("/{source}")) && is_exact && pinned != locked
            }))
        };
        let repinned = |index: &usize| {
            lock.get(*index).and_then(|item| is_repinned(item.as_block()?)) == Some(true)
        };
        let stale: Vec<usize> = (0..lock.len()).rev().filter(repinned).collect();
        for index in &stale {
            lock.remove(*index);
        }
        if !stale.is_empty() {
            files::write_if_changed(&path, lock.to_string().as_bytes())?;
        }
        Ok(())
    }
}

/// `None` for a lock file that is missing, or that the engine is going to complain of.
fn read_lock(path: &Path) -> Option<hcl::edit::structure::Body> {
    files::read_text(path, 16).ok()?.parse().ok()
}

fn asks_for_init(error: &Error) -> bool {
    let text = error.to_string();
    ["terraform init", "tofu init", "Required plugins are not installed"]
        .iter()
        .any(|sign| text.contains(sign))
}

fn asks_for_migration(error: &Error) -> bool {
    error.to_string().contains("-migrate-state")
}
