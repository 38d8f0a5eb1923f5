//! The processes of one provider in one place.
//!
//! A process holds one configuration, so a connection that configures one has it alone, and it ends
//! with that connection. Until then it is the pool's spare, and any connection may borrow it for a
//! call that needs no configuration and leaves none.

use std::cell::{Cell, RefCell};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;

use cdk_plugin::client::Provider;
use cdk_plugin::grpc::Status;
use cdk_plugin::{Bytes, Method};
use tokio::sync::{OnceCell, RwLock};
use tokio::task::{JoinSet, spawn_local};

use crate::front::request::Place;

thread_local! {
    /// The tasks that stop processes which nobody uses any more.
    static ENDING: RefCell<JoinSet<()>> = RefCell::default();
}

pub async fn wait_for_all_to_end() {
    ENDING.take().join_all().await;
}

/// Everything that decides how a process behaves.
#[derive(Clone, PartialEq)]
pub struct Launch {
    program: PathBuf,
    /// The package's `h1:` checksum.
    pub checksum: String,
    pub place: Place,
    /// A folder that was replaced under the same name is another place.
    folder_inode: u64,
    socket_folder: PathBuf,
}

impl Launch {
    pub fn new(program: PathBuf, checksum: String, place: Place, sockets: &Path) -> Option<Self> {
        let folder_inode = place.folder.metadata().ok()?.ino();
        Some(Self { program, checksum, place, folder_inode, socket_folder: sockets.into() })
    }
}

pub struct Pool {
    pub launch: Launch,
    spare: RefCell<Option<Rc<Instance>>>,
}

impl Pool {
    pub fn new(launch: Launch) -> Self {
        Self { launch, spare: RefCell::default() }
    }

    /// Starts the spare in the background, unless there is one.
    pub fn keep_one_ready(&self) {
        let spare = self.spare();
        spawn_local(async move { spare.provider().await.is_ok() });
    }

    /// Runs `job` with a process that is not configured, and stays so meanwhile.
    pub async fn borrow<T>(&self, job: impl AsyncFnOnce(&Instance) -> T) -> T {
        let spare = self.spare();
        let _loan = spare.loans.try_read().expect("only an instance that has left is locked");
        job(&spare).await
    }

    /// A process that no other connection will use.
    pub async fn take(&self) -> Rc<Instance> {
        let instance = self.spare();
        self.spare.take();
        drop(instance.loans.write().await);
        instance
    }

    fn spare(&self) -> Rc<Instance> {
        let mut spare = self.spare.borrow_mut();
        // It may have waited long, as for the user's approval, and been killed meanwhile.
        spare.take_if(|instance| instance.has_ended());
        spare.get_or_insert_with(|| Rc::new(Instance::new(self.launch.clone()))).clone()
    }
}

/// One process, which starts on first use and is stopped on drop.
pub struct Instance {
    launch: Launch,
    provider: OnceCell<Result<Provider, Status>>,
    loans: RwLock<()>,
    asked_for_schema: OnceCell<()>,
    /// The last settings that it was asked to validate.
    pub validated: RefCell<Option<Bytes>>,
    pub is_configured: Cell<bool>,
}

impl Instance {
    fn new(launch: Launch) -> Self {
        let (provider, loans, asked_for_schema, validated, is_configured) = Default::default();
        Self { launch, provider, loans, asked_for_schema, validated, is_configured }
    }

    pub async fn provider(&self) -> Result<&Provider, Status> {
        let Launch { program, place, socket_folder, .. } = &self.launch;
        let start = || {
            let mut command = Command::new(program);
            command.current_dir(&place.folder).env_clear().envs(place.env.iter().cloned());
            Provider::start(command, socket_folder)
        };
        self.provider.get_or_init(start).await.as_ref().map_err(Status::clone)
    }

    /// Asks for the schema, as some providers need before any other call.
    pub async fn ask_for_schema(&self) -> Result<(), Status> {
        let provider = self.provider().await?;
        let path = provider.protocol().path(Method::GetProviderSchema);
        let ask = async || provider.channel().ask(&path, &[]).await.map(drop);
        self.asked_for_schema.get_or_try_init(ask).await.copied()
    }

    fn has_ended(&self) -> bool {
        self.provider
            .get()
            .is_some_and(|started| started.as_ref().map_or(true, Provider::has_ended))
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        let Some(Ok(provider)) = self.provider.take() else { return };
        let is_configured = self.is_configured.get();
        ENDING.with_borrow_mut(|ending| {
            ending.spawn(async move {
                if is_configured { provider.stop().await } else { provider.kill().await }
            })
        });
    }
}
