//! Starting and stopping a provider, as the engine does.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use prost::Message;
use tokio::io::{AsyncBufReadExt, AsyncRead, BufReader};
use tokio::net::UnixStream;
use tokio::process::Child;
use tokio::sync::{Mutex, watch};
use tokio::time::timeout;

use crate::grpc::{Channel, Status};
use crate::handshake::{self, Handshake};
use crate::messages::{
    ClientCapabilities, Diagnostic, DiagnosticsResponse, DynamicValue, StateResponse,
    ValidateProviderRequest, ValidateResourceRequest,
};
use crate::outline::{Kind, Type};
use crate::{Method, Protocol};

/// How long a provider may take to start, and to stop. The engine allows the same.
const START_LIMIT: Duration = Duration::from_secs(60);
const STOP_LIMIT: Duration = Duration::from_secs(2);

/// How much of a crash report is kept. The cause and the innermost calls come first.
const REPORT_BYTES: usize = 4096;

/// The program in the package `folder` of the provider called `type_name`, such as `aws`. As for
/// the engine, that is the first file with a fitting name.
pub fn program_in(folder: &Path, type_name: &str) -> Option<PathBuf> {
    let prefix = format!("terraform-provider-{type_name}");
    let fits = |path: &PathBuf| {
        let rest = path.file_name().and_then(|name| name.to_str()?.strip_prefix(&prefix));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['_', '.']))
    };
    let paths = fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path());
    paths.filter(|path| fits(path) && !path.is_dir()).min()
}

/// A provider's process, which is killed when this is dropped.
///
/// A process holds one configuration. Once it is configured, it must serve no other.
#[derive(Debug)]
pub struct Provider {
    protocol: Protocol,
    channel: Channel,
    process: Process,
}

#[derive(Debug)]
struct Process {
    child: Mutex<Child>,
    /// What it printed as it crashed. The sender goes when its standard error ends.
    report: watch::Receiver<String>,
}

impl Provider {
    /// Runs `command` and connects to it, without TLS. Only this user may be able to enter
    /// `private_folder`, in which the socket is made.
    pub async fn start(mut command: Command, private_folder: &Path) -> Result<Self, Status> {
        command
            .envs([handshake::MAGIC_COOKIE, (handshake::PROTOCOL_VERSIONS, "5,6")])
            .env(handshake::SOCKET_FOLDER, private_folder)
            .env_remove(handshake::CLIENT_CERTIFICATE);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = tokio::process::Command::from(command)
            .kill_on_drop(true)
            .spawn()
            .map_err(|cause| Status::internal(format!("cannot start the provider: {cause}")))?;
        let mut stdout = BufReader::new(child.stdout.take().expect("it is piped"));
        let (sender, report) = watch::channel(String::new());
        tokio::spawn(collect_crash_report(child.stderr.take().expect("it is piped"), sender));
        let process = Process { child: Mutex::new(child), report };

        let mut line = String::new();
        let _ = timeout(START_LIMIT, stdout.read_line(&mut line)).await;
        let Some(Handshake { protocol, socket }) = Handshake::parse(&line) else {
            let unusable = format!("the provider's handshake is {:?}", line.trim());
            return Err(process.explain(Status::internal(unusable)).await);
        };
        tokio::spawn(async move { tokio::io::copy(&mut stdout, &mut tokio::io::sink()).await });
        let channel = Channel::open(connect(&socket, private_folder).await?).await?;

        // What a provider prints from now on goes to this call, and blocks it if nobody reads.
        let mut printed = channel.call("/plugin.GRPCStdio/StreamStdio", &[]).await?;
        tokio::spawn(async move { while let Ok(Some(_)) = printed.next().await {} });
        Ok(Self { protocol, channel, process })
    }

    /// The version that the provider chose.
    pub fn protocol(&self) -> Protocol {
        self.protocol
    }

    /// The connection to it.
    pub fn channel(&self) -> &Channel {
        &self.channel
    }

    /// What the provider says of a configuration of `ty`, given in MessagePack. It need not be
    /// configured for this.
    pub async fn validate(&self, ty: &Type, msgpack: Vec<u8>) -> Result<Vec<Diagnostic>, Status> {
        let ask = async |method, request: Vec<u8>| {
            self.channel.ask(&self.protocol.path(method), &request).await
        };
        let config = Some(DynamicValue { msgpack });
        let method = match ty.kind {
            Kind::Provider => {
                let request = ValidateProviderRequest { config }.encode_to_vec();
                let answer = ask(Method::ValidateProviderConfig, request).await?;
                return Ok(StateResponse::decode(answer).map_err(Status::internal)?.diagnostics);
            }
            Kind::Resource => Method::ValidateResourceConfig,
            Kind::DataSource => Method::ValidateDataResourceConfig,
            Kind::Ephemeral => Method::ValidateEphemeralResourceConfig,
            Kind::Action => Method::ValidateActionConfig,
        };
        let client_capabilities = (ty.kind == Kind::Resource)
            .then_some(ClientCapabilities { write_only_attributes_allowed: true });
        let request =
            ValidateResourceRequest { type_name: ty.name.clone(), config, client_capabilities };
        let answer = ask(method, request.encode_to_vec()).await?;
        Ok(DiagnosticsResponse::decode(answer).map_err(Status::internal)?.diagnostics)
    }

    /// Whether the process has ended, or is about to.
    pub fn has_ended(&self) -> bool {
        // The lock is held only by someone who waits for the end.
        !self.process.child.try_lock().is_ok_and(|mut child| matches!(child.try_wait(), Ok(None)))
    }

    /// Replaces the status of a call that lost its connection with how the provider crashed.
    pub async fn explain(&self, status: Status) -> Status {
        if status.code == Status::UNAVAILABLE { self.process.explain(status).await } else { status }
    }

    /// Asks the provider to end, kills it if it does not, and waits for it.
    pub async fn stop(&self) {
        let _ = timeout(STOP_LIMIT, async {
            // The provider often ends before it answers.
            let _ = self.channel.ask(handshake::SHUTDOWN, &[]).await;
            self.process.child.lock().await.wait().await
        })
        .await;
        self.kill().await;
    }

    /// Kills the provider, and waits for it.
    pub async fn kill(&self) {
        let _ = self.process.child.lock().await.kill().await;
    }
}

impl Process {
    async fn explain(&self, status: Status) -> Status {
        let ending = timeout(STOP_LIMIT, async { self.child.lock().await.wait().await });
        let Ok(Ok(exit)) = ending.await else { return status };
        let mut report = self.report.clone();
        let _ = timeout(STOP_LIMIT, report.wait_for(|_| false)).await;
        let text = format!("the provider crashed ({exit})\n\n{}", *report.borrow());
        Status::internal(text.trim_end())
    }
}

/// Connects, and removes the socket so that nobody else can.
async fn connect(socket: &Path, private_folder: &Path) -> Result<UnixStream, Status> {
    // An older provider listens in the temporary folder, guarded only by the socket's mode.
    let is_private = socket.starts_with(private_folder)
        || fs::metadata(socket).is_ok_and(|it| it.permissions().mode() & 0o022 == 0);
    let stream = UnixStream::connect(socket).await;
    let _ = fs::remove_file(socket);
    if !is_private {
        return Err(Status::internal("other users could connect to the provider's socket"));
    }
    stream.map_err(|cause| Status::internal(format!("cannot connect to the provider: {cause}")))
}

/// Reads a provider's standard error. Most of it is a log, which may hold secrets and is dropped.
async fn collect_crash_report(stderr: impl AsyncRead + Unpin, report: watch::Sender<String>) {
    let (mut stderr, mut line) = (BufReader::with_capacity(1 << 16, stderr), Vec::new());
    let mut is_crashing = false;
    while stderr.read_until(b'\n', &mut line).await.is_ok_and(|length| length > 0) {
        is_crashing |= line.starts_with(b"panic: ") || line.starts_with(b"fatal error: ");
        let is_log = line.starts_with(b"{\"@");
        if is_crashing && !is_log && report.borrow().len() < REPORT_BYTES {
            // Lines stay whole, so that a caller can still find a secret in one and hide it.
            report.send_modify(|report| report.push_str(&String::from_utf8_lossy(&line)));
        }
        line.clear();
    }
}
