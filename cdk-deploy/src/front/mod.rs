//! The front, which stands between the engine and its providers.
//!
//! With a large provider, nearly all of a small plan is overhead: the engine hashes the program,
//! starts it several times, and decodes its whole schema. The front remembers the hash, has the
//! program started already, and gives the engine a schema with only the types in use. It passes
//! every other call on as bytes. Wherever it cannot serve, the engine is used as it is.
//!
//! | File | Job |
//! |---|---|
//! | `process` | Starting the front's own process, which can outlive this one |
//! | `request` | What we ask of it |
//! | `server` | What it does |
//! | `usage` | Which types a folder may use |

mod process;
mod request;
mod server;
mod usage;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::io::{Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use cdk_engine::{Engine, State};
use cdk_hcl::ProviderLocks;
use cdk_plugin::handshake::REATTACH;
use cdk_project::{env, own_providers};
use serde_json::json;

use self::process::Process;
use self::request::{Place, Reply, Request, Serve};
pub use self::usage::may_lack_a_type;
use crate::context::lock;
use crate::prepared::MOST_STACKS;
use crate::providers::{self, CliConfig, Package};
use crate::variables::PREVIEW_SECRET;

/// With one of these, the user wants what providers log, which only the engine collects.
const LOG_SWITCHES: [&str; 2] = ["TF_LOG", "TF_LOG_PROVIDER"];

/// Each engine is larger than this, and the programs that stand in for one are smaller.
const SMALLEST_ENGINE: u64 = 40 << 20;

/// The use of the front with one engine. Its process starts when it is first needed, and ends with
/// the last of these.
pub struct Front {
    /// For the applies that are to come.
    leases: Mutex<Vec<Lease>>,
    process: OnceLock<Option<Arc<Process>>>,
    cache: Option<PathBuf>,
    /// False with the engine's own cache, in which one stack's `init` may write over the program of
    /// another's provider. That fails while the program runs.
    may_start_early: bool,
    /// The providers that the user runs, from their own `TF_REATTACH_PROVIDERS`.
    users_own: Reply,
    /// The types in all the states that have been read.
    state_types: Mutex<BTreeSet<String>>,
}

/// Keeps started providers for the next command in their folder.
pub struct Lease {
    _connection: UnixStream,
    _process: Arc<Process>,
}

impl Front {
    /// `None` if the front is turned off, or could run a provider otherwise than `engine` would.
    pub fn new(engine: &Engine) -> Option<Self> {
        let config = CliConfig::read(engine);
        let is_set = |name| engine.var(name).is_some();
        let is_logging = |name| engine.var(name).is_some_and(|it| !it.eq_ignore_ascii_case("off"));
        if is_set(env::NO_FRONT)
            || LOG_SWITCHES.into_iter().any(is_logging)
            || !is_the_engine_itself(engine.path())
            || config.mentions("dev_overrides")
        {
            return None;
        }
        let users_own = serde_json::from_str(&engine.var(REATTACH).unwrap_or("{}".into())).ok()?;
        let (leases, process, state_types) = Default::default();
        Some(Self {
            leases,
            process,
            cache: providers::cache_folder(engine),
            may_start_early: !config.has_plugin_cache(engine),
            users_own,
            state_types,
        })
    }

    /// Starts the providers that a command like this one will need, without waiting for them.
    pub fn prepare(&self, command: &Command, data_dir: &Path) -> Option<Lease> {
        let connection = self.may_start_early.then(|| self.send(command, data_dir, None))??;
        Some(Lease { _connection: connection, _process: self.process()?.clone() })
    }

    /// Keeps the types of `state` in every schema from now on.
    pub fn note_state(&self, state: &State) {
        lock(&self.state_types).extend(state.types().map(str::to_owned));
    }

    /// Has `command` reach its providers through the front, and returns whether it will for any.
    /// If it is a plan and `is_apply_next`, providers are started for that apply too.
    ///
    /// The command's standard input tells the front when the engine has ended, so it must not be
    /// replaced, and the command should be dropped once it has run.
    pub fn attach(&self, command: &mut Command, data_dir: &Path, is_apply_next: bool) -> bool {
        let Some((connection, mut reply)) = self.ask_to_serve(command, data_dir, is_apply_next)
        else {
            return false;
        };
        reply.extend(self.users_own.clone());
        command.env(REATTACH, json!(reply).to_string()).stdin(OwnedFd::from(connection));
        true
    }

    /// Undoes [`attach`](Self::attach).
    pub fn detach(&self, command: &mut Command) {
        command.env(REATTACH, json!(self.users_own).to_string()).stdin(Stdio::null());
    }

    fn ask_to_serve(
        &self,
        command: &Command,
        data_dir: &Path,
        is_apply_next: bool,
    ) -> Option<(UnixStream, Reply)> {
        let subcommand = command.get_args().next()?.to_str()?;
        let calls_providers = match subcommand {
            "validate" | "plan" | "apply" => true,
            // These start no provider, yet the engine would hash them all.
            "output" | "state" => false,
            "show" => false,
            // Above all, `init` would not install a provider that the front serves.
            _ => return None,
        };
        let mut types = usage::words(command.get_current_dir()?, data_dir);
        // A provisioner inherits the engine's environment. If it ran another engine, that one would
        // get our providers, with this stack's folder and credentials.
        let has_provisioner = subcommand == "apply" && types.contains("local-exec");
        // A provider that stores the state is sent streams, which the front does not pass on.
        if has_provisioner || types.contains("state_store") {
            return None;
        }
        let has_successor = subcommand == "plan"
            && is_apply_next
            && !types.contains("local-exec")
            && self.prepare(command, data_dir).map(|lease| self.keep(lease)).is_some();
        types.extend(lock(&self.state_types).iter().cloned());
        let serve = Serve { types, calls_providers, has_successor };
        let (mut connection, mut reply) = (self.send(command, data_dir, Some(serve))?, Vec::new());
        connection.read_to_end(&mut reply).ok()?;
        let reply: Reply = serde_json::from_slice(&reply).ok()?;
        (!reply.is_empty()).then_some((connection, reply))
    }

    /// Holds the newest few leases.
    fn keep(&self, lease: Lease) {
        let mut leases = lock(&self.leases);
        if leases.len() == MOST_STACKS {
            leases.remove(0);
        }
        leases.push(lease);
    }

    fn send(&self, command: &Command, data_dir: &Path, serve: Option<Serve>) -> Option<UnixStream> {
        let folder = std::path::absolute(command.get_current_dir()?).ok()?;
        let data_dir = std::path::absolute(data_dir).ok()?;
        let locks = ProviderLocks::read(&folder).ok()?;
        let packages = Vec::from_iter(
            (locks.providers().iter())
                .filter(|lock| !self.users_own.keys().any(|source| lock.is_for(source)))
                // The program's own change with each build, while their checksums do not.
                .filter(|lock| own_providers::name_of(&lock.address).is_none())
                .filter_map(|lock| Package::installed(&data_dir, lock)),
        );
        if packages.is_empty() {
            return None;
        }
        let place = Place { folder, env: environment(command) };
        let request = Request { place, packages, cache: self.cache.clone(), serve };
        let mut line = serde_json::to_vec(&request).ok()?;
        line.push(b'\n');
        let mut connection = self.process()?.connect()?;
        connection.write_all(&line).ok()?;
        Some(connection)
    }

    /// All users in this process share one, so that what was prepared is found.
    fn process(&self) -> Option<&Arc<Process>> {
        static SHARED: Mutex<Weak<Process>> = Mutex::new(Weak::new());
        let start = || {
            let mut shared = lock(&SHARED);
            let process = shared.upgrade().or_else(|| Process::start().map(Arc::new))?;
            *shared = Arc::downgrade(&process);
            Some(process)
        };
        self.process.get_or_init(start).as_ref()
    }
}

/// Whether `program` is no wrapper. A script, or a version manager's shim, may give the engine
/// other credentials than ours, and so its providers.
fn is_the_engine_itself(program: &Path) -> bool {
    let Ok(program) = program.canonicalize() else { return false };
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    ["terraform", "tofu"].iter().any(|engine| name.contains(engine))
        && program.metadata().is_ok_and(|file| file.len() >= SMALLEST_ENGINE)
}

/// The variables that `command` will have, but for the secrets of a preview. A provider has no use
/// for those, and can so be started before they are known.
fn environment(command: &Command) -> Vec<(OsString, OsString)> {
    let mut env = BTreeMap::from_iter(std::env::vars_os());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => env.insert(name.into(), value.into()),
            None => env.remove(name),
        };
    }
    let of_preview = format!("TF_VAR_{PREVIEW_SECRET}");
    env.retain(|name, _| !name.as_encoded_bytes().starts_with(of_preview.as_bytes()));
    Vec::from_iter(env)
}
