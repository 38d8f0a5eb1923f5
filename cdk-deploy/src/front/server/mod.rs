//! What runs in the front's process, all on one thread.
//!
//! | File | Job |
//! |---|---|
//! | `pool` | The processes of one provider in one place |
//! | `schemas` | Getting a provider's schema once |
//! | `connection` | Answering the engine, or passing its calls on |

mod connection;
mod pool;
mod schemas;

use std::cell::{Cell, RefCell};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::rc::{Rc, Weak};
use std::time::Duration;

use cdk_plugin::handshake::Handshake;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{UnixListener, UnixStream};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{Mutex, oneshot};
use tokio::task::{JoinSet, LocalSet, spawn_blocking, spawn_local};

use self::connection::Route;
use self::pool::{Launch, Pool};
use self::schemas::Schemas;
use super::process::Process;
use super::request::{CONTROL_SOCKET, Reply, Request};
use crate::providers::Package;

/// Serves until the process that started this one has let go, and so has every engine.
pub fn run() -> io::Result<()> {
    // `killall cargo-cdktf` is meant for the command line.
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::set_name(c"cdktf-front");
    // Terraform opens a connection for each call of a provider's function, and closes none.
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    for wanted in [10_240, 1 << 20].map(|count| count.min(maximum.unwrap_or(u64::MAX))) {
        if current.is_some_and(|current| current < wanted) {
            let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum });
        }
    }
    let private = std::fs::Permissions::from_mode(0o700);
    let folder = tempfile::Builder::new().prefix("cdktf-").permissions(private).tempdir()?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let server = Rc::new(Server { folder: folder.path().into(), ..Server::default() });
    let result = runtime.block_on(async {
        let result = LocalSet::new().run_until(server.serve()).await;
        pool::wait_for_all_to_end().await;
        result
    });
    // A checksum that nobody waits for need not be finished.
    runtime.shutdown_background();
    result
}

#[derive(Default)]
struct Server {
    folder: PathBuf,
    pools: RefCell<Vec<Weak<Pool>>>,
    schemas: Schemas,
    /// Held while a package is checked, so that stacks which share it have it read only once.
    checking: Mutex<()>,
    sockets: Cell<usize>,
}

impl Server {
    async fn serve(self: Rc<Self>) -> io::Result<()> {
        // The engine decides when to stop. Unlike ignored signals, handled ones are not inherited.
        let _handled = [
            signal(SignalKind::interrupt())?,
            signal(SignalKind::terminate())?,
            signal(SignalKind::hangup())?,
            signal(SignalKind::pipe())?,
        ];
        let listener = UnixListener::bind(self.folder.join(CONTROL_SOCKET))?;
        Process::announce(&self.folder);
        let (is_there, mut parent_gone) = oneshot::channel::<()>();
        std::thread::spawn(move || (io::copy(&mut io::stdin(), &mut io::sink()), drop(is_there)));

        let mut requests = JoinSet::new();
        loop {
            tokio::select! {
                stream = accept(&listener) => {
                    requests.spawn_local(self.clone().answer(stream));
                }
                _ = &mut parent_gone => break,
            }
        }
        while requests.join_next().await.is_some() {}
        Ok(())
    }

    /// Does what is asked on `stream`, until all its other ends are closed.
    async fn answer(self: Rc<Self>, stream: UnixStream) -> io::Result<()> {
        let (reader, mut writer) = stream.into_split();
        let (mut reader, mut line) = (BufReader::new(reader), String::new());
        reader.read_line(&mut line).await?;
        let request: Request = serde_json::from_str(&line)?;
        let mut closed = std::pin::pin!(reader.fill_buf());

        let request = Rc::new(request);
        let mut opening = JoinSet::new();
        for package in &request.packages {
            opening.spawn_local(self.clone().open(request.clone(), package.clone()));
        }
        let opened = tokio::select! {
            opened = opening.join_all() => Vec::from_iter(opened.into_iter().flatten()),
            _ = &mut closed => return Ok(()),
        };
        let (mut reply, mut listeners) = (Reply::new(), Vec::new());
        // A listener stops when its sender is dropped.
        let mut senders = Vec::new();
        for (address, _, route) in &opened {
            let Some(route) = route else { continue };
            let socket = self.folder.join(self.sockets.replace(self.sockets.get() + 1).to_string());
            let listener = UnixListener::bind(&socket)?;
            let handshake = Handshake { protocol: route.schema.protocol, socket };
            reply.insert(address.clone(), handshake.to_reattach());
            let (sender, stop) = oneshot::channel::<()>();
            senders.push(sender);
            listeners.push(spawn_local(listen(listener, route.clone(), stop)));
        }
        if request.serve.is_some() {
            writer.write_all(&serde_json::to_vec(&reply)?).await?;
        }
        // The other end becomes the engine's standard input, in which there is nothing more to
        // read.
        writer.shutdown().await?;
        let _ = closed.await;
        drop(senders);
        for listener in listeners {
            listener.await?;
        }
        Ok(())
    }

    /// Checks a package, starts it, and gets its schema if an engine is to be served.
    async fn open(
        self: Rc<Self>,
        request: Rc<Request>,
        package: Package,
    ) -> Option<(String, Rc<Pool>, Option<Rc<Route>>)> {
        let (address, program) = (package.address.clone(), package.program()?);
        let (turn, cache) = (self.checking.lock().await, request.cache.clone());
        let checksum = spawn_blocking(move || package.verify(cache.as_deref())).await.ok()??;
        drop(turn);

        let launch = Launch::new(program, checksum, request.place.clone(), &self.folder)?;
        let pool = self.pool(launch);
        let cache = request.cache.as_deref();
        if request.serve.as_ref().is_none_or(|serve| serve.calls_providers) {
            pool.keep_one_ready();
        }
        let Some(serve) = &request.serve else {
            self.schemas.get(&pool, cache).await;
            return Some((address, pool, None));
        };
        let schema = self.schemas.get(&pool, cache).await?;
        let schema = schema.cut_down(|name| serve.types.contains(name))?;
        let route = Route { pool: pool.clone(), schema, has_successor: serve.has_successor };
        Some((address, pool, Some(Rc::new(route))))
    }

    fn pool(&self, launch: Launch) -> Rc<Pool> {
        let mut pools = self.pools.borrow_mut();
        pools.retain(|pool| pool.strong_count() > 0);
        let same = pools.iter().filter_map(Weak::upgrade).find(|pool| pool.launch == launch);
        same.unwrap_or_else(|| {
            let pool = Rc::new(Pool::new(launch));
            pools.push(Rc::downgrade(&pool));
            pool
        })
    }
}

/// Accepts connections until `stop`, and then waits for the engine to close them.
async fn listen(listener: UnixListener, route: Rc<Route>, mut stop: oneshot::Receiver<()>) {
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            stream = accept(&listener) => {
                connections.spawn_local(route.clone().serve(stream));
            }
            _ = &mut stop => break,
        }
    }
    drop(listener);
    while connections.join_next().await.is_some() {}
}

async fn accept(listener: &UnixListener) -> UnixStream {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => return stream,
            // Most likely there are too many open files, and one may be closed soon.
            Err(_) => tokio::time::sleep(Duration::from_millis(20)).await,
        }
    }
}
