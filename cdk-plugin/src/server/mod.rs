//! Being a provider: listening, printing the handshake, and admitting the engine.
//!
//! The engine makes one connection to a provider. Once that stands, nobody else can connect.

mod socket;
mod tls;

use std::io;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::Notify;
use tokio::task::JoinSet;

use self::socket::Socket;
use self::tls::Tls;
use crate::Protocol;
use crate::grpc::{self, Call};
use crate::handshake::SHUTDOWN;
pub use crate::messages;

/// How long the engine may take to connect. Without a limit, a provider would outlive an engine
/// that was killed as it started.
const CONNECT_LIMIT: Duration = Duration::from_secs(300);

trait Stream: AsyncRead + AsyncWrite + Unpin + Send {}

impl<S: AsyncRead + AsyncWrite + Unpin + Send> Stream for S {}

/// A provider that waits for the engine.
pub struct Listener {
    socket: Socket,
    tls: Option<Tls>,
}

/// The engine's connection.
pub struct Connection(Box<dyn Stream>);

impl Listener {
    /// Starts to listen. `engine_certificate` is the value of
    /// [`CLIENT_CERTIFICATE`](crate::handshake::CLIENT_CERTIFICATE). Without one there is no TLS,
    /// which is allowed only where the socket is in a private folder.
    pub async fn bind(engine_certificate: Option<&str>) -> io::Result<Self> {
        let tls = engine_certificate.map(Tls::new).transpose().map_err(io::Error::other)?;
        if tls.is_none() && !Socket::IS_PRIVATE {
            return Err(io::Error::other("the engine passed no certificate, so anyone could call"));
        }
        Ok(Self { socket: Socket::bind().await?, tls })
    }

    /// The line to print, without its line break.
    pub fn handshake(&self, protocol: Protocol) -> String {
        let certificate = self.tls.as_ref().map_or("", |tls| &tls.certificate);
        let (network, address) = (Socket::NETWORK, &self.socket.address);
        format!("1|{}|{network}|{address}|grpc|{certificate}", protocol.number())
    }

    /// Waits for the engine, and turns every other caller away.
    pub async fn accept(self) -> io::Result<Connection> {
        // These run side by side, so that a caller who says nothing cannot keep the engine out.
        let mut callers = JoinSet::new();
        let limit = tokio::time::sleep(CONNECT_LIMIT);
        tokio::pin!(limit);
        loop {
            tokio::select! {
                stream = self.socket.accept() => match &self.tls {
                    Some(tls) => drop(callers.spawn(tls.acceptor.accept(stream?))),
                    None => return Ok(Connection(stream?)),
                },
                Some(caller) = callers.join_next() => if let Ok(Ok(stream)) = caller {
                    return Ok(Connection(Box::new(stream)));
                },
                () = &mut limit => return Err(io::Error::other("the engine did not connect")),
            }
        }
    }
}

impl Connection {
    /// Passes on each call, until the engine is done with the provider or has gone. `on_call` must
    /// return at once.
    pub async fn serve(self, mut on_call: impl FnMut(Call)) {
        let (shutdown, mut streams) = (Notify::new(), Vec::new());
        let serving = grpc::serve(self.0, |call| match call.path() {
            // The caller expects no answer to this, only the end of the process.
            SHUTDOWN => shutdown.notify_one(),
            // We have nothing to send on the streams of the engine's plugin library. While they are
            // open, the engine does not close the connection as idle.
            path if path.starts_with("/plugin.") => streams.push(call),
            _ => on_call(call),
        });
        tokio::select! {
            _ = serving => {}
            () = shutdown.notified() => {}
        }
    }
}

#[cfg(all(test, unix))]
mod tests;
