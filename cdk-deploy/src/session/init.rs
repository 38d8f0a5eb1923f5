//! `terraform init`, only when it is needed. It never moves a state: by now the survey has decided
//! that the stack may use the backend that the program names.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::process::Command;

use cdk_hcl::{ProviderLock, ProviderLocks};
use cdk_project::files;
use cdk_project::json::entries;
use cdk_project::manifest::ENGINE_REQUIREMENTS;
use cdk_project::providers::exact_version;
use cdk_project::state::DEFAULT_WORKSPACE;
use serde_json::Value;

use super::Session;
use crate::context::lock;
#[cfg(unix)]
use crate::providers::{self, ProviderCache};
use crate::{Error, Result, Step, modules, postgres};

/// How much of `init` a command needs.
#[derive(Clone, Copy, PartialEq, Hash)]
pub enum Readiness {
    /// Providers and modules.
    Plugins,
    /// The backend as well.
    Backend,
}

impl<'a> Session<'a> {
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
        loop {
            let before = self.front_use.get();
            match postgres::with_retries(&command) {
                // The engine sees more than we do: a module's new module, or a deleted plugin.
                Err(error) if !self.has_run_init.get() && asks_for_init(&error) => {
                    self.init(needed)?
                }
                Err(error) if self.give_up_front_after(before, &error.to_string()) => {}
                result => return result,
            }
        }
    }

    fn fingerprint(&self, readiness: Readiness) -> String {
        let (mut hasher, engine) = (DefaultHasher::new(), &self.context.engine);
        (readiness, engine.path(), engine.var("TF_CLI_ARGS_init"), &self.config.tree["terraform"])
            .hash(&mut hasher);
        for (name, module) in entries(&self.config.tree["module"]) {
            (name, &module["source"], &module["version"]).hash(&mut hasher);
        }
        for file in ENGINE_REQUIREMENTS.iter().chain([&ProviderLocks::FILE_NAME]) {
            fs::read(self.stack.folder.join(file)).ok().hash(&mut hasher);
        }
        // The engine does not compare these with a provider that it reaches through the front.
        let data_dir = self.context.data_dir(self.stack);
        modules::provider_requirements(&self.stack.config_file, &data_dir).hash(&mut hasher);
        for (name, blocks) in entries(&self.config.tree["provider"]) {
            let blocks = blocks.as_array().map_or(std::slice::from_ref(blocks), Vec::as_slice);
            let versions = blocks.iter().filter_map(|block| block.get("version"));
            versions.for_each(|version| (name, version).hash(&mut hasher));
        }
        fs::read(self.context.backend_memory(self.stack)).ok().hash(&mut hasher);
        format!("{:x}", hasher.finish())
    }

    fn init(&self, readiness: Readiness) -> Result<()> {
        let _turn = lock(&self.context.init_turn);
        self.start(Step::Init)?;
        self.has_run_init.set(true);
        files::write_if_changed(&self.home.join("init"), b"")?;
        self.unlock_repinned_providers()?;
        match readiness {
            Readiness::Plugins => self.run_init(self.init_command(&["-backend=false"]))?,
            Readiness::Backend => postgres::with_retries(|| self.init_backend())?,
        }
        files::write_if_changed(&self.home.join("init"), self.fingerprint(readiness).as_bytes())?;
        Ok(())
    }

    /// The engine refuses a backend whose settings differ from those that it remembers. Hiding that
    /// memory is `-reconfigure` in a form that a `cloud` block accepts too.
    fn init_backend(&self) -> Result<()> {
        let memory = self.context.backend_memory(self.stack);
        crate::cloud::forget_named_workspace(self.context, self.stack)?;
        let first = self.run_init(self.init_command(&[]));
        if first.is_ok()
            || self.keeps_backend
            || !memory.exists()
            || self.context.interrupt.is_raised()
        {
            return first;
        }
        let hidden = self.scratch.join("backend");
        fs::rename(&memory, &hidden).map_err(cdk_project::Error::io("rename", &memory))?;
        let second = self.run_init(self.init_command(&[]));
        let _ =
            if memory.exists() { fs::remove_file(&hidden) } else { fs::rename(&hidden, &memory) };
        second
    }

    pub(super) fn init_command(&self, flags: &[&str]) -> Command {
        let mut command = self.attached_command(&["init", "-json"]);
        command.args(flags).arg(format!("-lock-timeout={}", self.context.options.lock_timeout));
        // `init` refuses a workspace that does not exist yet, and `plan` creates it. HCP Terraform
        // has no default.
        if self.context.chosen_workspace().is_some() && !self.is_in_hcp() {
            command.env("TF_WORKSPACE", DEFAULT_WORKSPACE);
        }
        // It creates a workspace that the backend names, but only if the variable does not.
        if self.context.fixed_workspace(self.stack).is_some() {
            command.env_remove("TF_WORKSPACE");
        }
        command
    }

    #[cfg(unix)]
    pub(super) fn run_init(&self, mut command: Command) -> Result<()> {
        let (folder, data_dir) = self.folders_of(&command);
        self.install_own_providers(&mut command)?;
        let init = || {
            let mut run = self.follow(command)?;
            run.diagnostics.retain(|diagnostic| !providers::is_about_own(diagnostic));
            self.conclude("init", run)
        };
        match ProviderCache::new(&self.context.engine, &folder, &data_dir) {
            Some(cache) => cache.around(&self.pins(), init),
            None => init(),
        }
    }

    #[cfg(not(unix))]
    pub(super) fn run_init(&self, command: Command) -> Result<()> {
        self.conclude("init", self.follow(command)?)
    }

    /// Installs the providers that are written in Rust, for an `init` that is about to run.
    #[cfg(unix)]
    pub(super) fn install_own_providers(&self, init: &mut Command) -> Result<()> {
        let ((folder, data_dir), context) = (self.folders_of(init), self.context);
        let output_dir = context.assembly.output_dir();
        providers::install_own(&context.engine, output_dir, (&folder, &data_dir), init)
    }

    /// The source and the version of each provider that the program pins.
    fn pins(&self) -> Vec<(&str, String)> {
        let pin = |(name, required): (_, &'a Value)| {
            let version = exact_version(required["version"].as_str()?)?;
            Some((required["source"].as_str().unwrap_or(name), version))
        };
        entries(self.config.setting("required_providers")).filter_map(pin).collect()
    }

    pub(super) fn is_in_hcp(&self) -> bool {
        self.stack.backend(self.context.root()).is_ok_and(|backend| backend.is_hcp())
    }

    /// Drops from the lock file each provider that the program now pins at another version.
    /// `init -upgrade` would also move every module and provider that nobody asked to move.
    pub(super) fn unlock_repinned_providers(&self) -> Result<()> {
        // The engine explains what is wrong with a file that cannot be read.
        let Ok(locks) = ProviderLocks::read(&self.stack.folder) else { return Ok(()) };
        let pins = self.pins();
        let is_repinned = |locked: &ProviderLock| {
            pins.iter().any(|(source, version)| locked.is_for(source) && *version != locked.version)
        };
        Ok(locks.drop_providers(is_repinned).map(drop)?)
    }
}

/// The engine has no code for this. A wrong guess costs only an `init`, or shows its own advice.
fn asks_for_init(error: &Error) -> bool {
    let text = error.to_string();
    ["terraform init", "tofu init", "Required plugins are not installed", "fork/exec .terraform"]
        .iter()
        .any(|sign| text.contains(sign))
}
