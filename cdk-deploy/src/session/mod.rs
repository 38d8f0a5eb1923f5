//! The engine's commands on one stack, whose folder we hold meanwhile.
//!
//! | File | Job |
//! |---|---|
//! | `commands`, `messages` | Starting the engine, and reading what it prints |
//! | `init` | `init`, when it is needed |
//! | `providers` | Reaching providers through the front |
//! | `plan`, `apply` | Those two commands |
//! | `direct` | Showing the state, and handing the engine to the user |
//! | `outputs` | The outputs and the secrets in the state |
//! | `trial` | A plan of blocks that the stack does not have |
//! | `preview` | A plan against values and states that do not exist yet |
//! | `remote_run` | A plan that HCP Terraform runs |

mod apply;
mod commands;
mod direct;
mod init;
mod messages;
mod outputs;
mod plan;
mod preview;
mod providers;
mod remote_run;
mod trial;

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::path::PathBuf;
use std::time::Duration;

use cdk_engine::{os, printed};
use serde_json::Value;

use self::init::Readiness;
pub use self::plan::{Goal, Request, SavedPlan};
use self::preview::EarlyFolder;
pub use self::preview::{Assumptions, UNKNOWN};
use self::providers::FrontUse;
pub use self::trial::{Trial, TrialPlan};
use crate::config::Config;
use crate::context::Context;
use crate::sources::Sources;
use crate::{Error, Event, Result, Stack, Step};

/// Our own folder inside the engine's `.terraform`.
pub const HOME: &str = "cdktf";

/// The file in [`HOME`] with the construct paths at the last deploy.
pub const PATHS_FILE: &str = "construct-paths.json";

/// What to do while another run holds the stack's folder.
#[derive(Clone, Copy, PartialEq)]
pub enum WhenBusy {
    Wait,
    /// For a stack that is opened out of order, where two runs could wait for each other.
    Fail,
}

pub struct Session<'a> {
    context: &'a Context<'a>,
    pub stack: &'a Stack,
    pub config: &'a Config,
    pub sources: Sources,
    /// Whether `init` must keep the backend that the folder has, since it knows more of the state's
    /// location than the program does.
    pub keeps_backend: bool,
    home: PathBuf,
    /// For plans and logs, which hold secrets.
    scratch: PathBuf,
    has_run_init: Cell<bool>,
    front_use: Cell<FrontUse>,
    early_folder: Cell<Option<EarlyFolder>>,
    warned: RefCell<HashSet<String>>,
    _lock: File,
}

impl<'a> Session<'a> {
    pub fn open(context: &'a Context<'a>, stack: &'a Stack, when_busy: WhenBusy) -> Result<Self> {
        context.check_interrupt()?;
        let home = context.data_dir(stack).join(HOME);
        let (scratch, lock_file) = (home.join("private"), home.join("lock"));
        let lock = fs::create_dir_all(&home).and_then(|()| File::create(&lock_file));
        let lock = lock.map_err(cdk_project::Error::io("write", &lock_file))?;
        for attempt in 0_u64.. {
            match lock.try_lock() {
                Ok(()) => break,
                Err(TryLockError::Error(cause)) => {
                    Err(cdk_project::Error::io("lock", &lock_file)(cause))?
                }
                Err(TryLockError::WouldBlock) if when_busy == WhenBusy::Fail => {
                    let cause = format!("another run is busy with stack {}", stack.name);
                    return Err(Error::refused(cause, "run the command again once that has ended"));
                }
                Err(TryLockError::WouldBlock) if attempt == 0 => {
                    context.emit(stack, Event::Started { step: Step::Wait })
                }
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(50)),
            }
            context.check_interrupt()?;
        }
        // A run that was killed may have left a plan behind.
        let _ = fs::remove_dir_all(&scratch);
        let private = fs::create_dir_all(&scratch).and_then(|()| os::make_private(&scratch));
        private.map_err(cdk_project::Error::io("create", &scratch))?;

        // The engine keeps the backend's credentials in here.
        let data_dir = context.data_dir(stack);
        if cfg!(unix) && !stack.folder.starts_with(&data_dir) {
            os::make_private(&data_dir).map_err(cdk_project::Error::io("protect", &data_dir))?;
        }

        let config = stack.config()?;
        let sources = Sources::new(context.root(), stack, config).recall(&home.join(PATHS_FILE));
        stack.check_unchanged()?;
        context.learn_program(stack, &sources)?;
        let (keeps_backend, has_run_init, warned) = Default::default();
        Ok(Self {
            context,
            stack,
            config,
            sources,
            keeps_backend,
            home,
            scratch,
            has_run_init,
            front_use: Cell::default(),
            early_folder: Cell::default(),
            warned,
            _lock: lock,
        })
    }

    pub fn validate(&self) -> Result<()> {
        self.initialized(Readiness::Plugins, || {
            self.start(Step::Validate)?;
            let mut run = self.follow(self.command(&["validate", "-json"]))?;
            // With `TF_LOG` set, there are other lines around the report.
            let report = printed::from_first_object(run.printed.as_bytes());
            if let Some(Ok(mut report)) =
                serde_json::Deserializer::from_slice(report).into_iter::<Value>().next()
            {
                run.diagnostics =
                    serde_json::from_value(report["diagnostics"].take()).unwrap_or_default();
            }
            self.conclude("validate", run)
        })
    }

    /// Runs `read` with what a plan of this stack is read against.
    pub fn with_plan_context<T>(&self, read: impl FnOnce(crate::plan::Context<'_>) -> T) -> T {
        let (stack, config, sources) = (self.stack, self.config, &self.sources);
        read(crate::plan::Context { stack, config, sources, secrets: &self.context.gate.secrets() })
    }

    fn start(&self, step: Step) -> Result<()> {
        self.context.check_interrupt()?;
        self.emit(Event::Started { step });
        Ok(())
    }

    fn emit(&self, event: Event<'_>) {
        self.context.emit(self.stack, event);
    }
}
