//! How the engine and a provider find each other.
//!
//! Usually the engine starts the provider with [`MAGIC_COOKIE`] and [`PROTOCOL_VERSIONS`] in its
//! environment, and the provider prints a [`Handshake`]. The engine then also passes a certificate,
//! and insists on TLS. A provider that runs already is named in [`REATTACH`] instead, and is spoken
//! to without TLS, so its socket must be private.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::Protocol;

/// The variable, with its value, without which a provider refuses to start.
pub const MAGIC_COOKIE: (&str, &str) =
    ("TF_PLUGIN_MAGIC_COOKIE", "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2");

/// The variable that lists the versions which the caller speaks, such as `5,6`.
pub const PROTOCOL_VERSIONS: &str = "PLUGIN_PROTOCOL_VERSIONS";

/// The variable that holds the caller's certificate, if it wants TLS.
pub const CLIENT_CERTIFICATE: &str = "PLUGIN_CLIENT_CERT";

/// The variable that names the folder for the provider's socket. Older providers ignore it.
pub const SOCKET_FOLDER: &str = "PLUGIN_UNIX_SOCKET_DIR";

/// The variable that tells the engine of running providers: a JSON object with a
/// [`Handshake::to_reattach`] for each provider's address. The engine then neither installs those
/// providers, nor checks them against the lock file or a version constraint.
pub const REATTACH: &str = "TF_REATTACH_PROVIDERS";

/// The call with which the engine asks a provider's process to end.
pub const SHUTDOWN: &str = "/plugin.GRPCController/Shutdown";

/// Where a provider listens, and what it speaks.
#[derive(Debug, Clone, PartialEq)]
pub struct Handshake {
    /// The version that the provider chose.
    pub protocol: Protocol,
    /// Its Unix socket.
    pub socket: PathBuf,
}

impl Handshake {
    /// Reads a provider's first line, such as `1|5|unix|/tmp/plugin1|grpc|`. Returns `None` unless
    /// it offers gRPC without TLS on a Unix socket.
    pub fn parse(line: &str) -> Option<Self> {
        match Vec::from_iter(line.trim().split('|'))[..] {
            ["1", version, "unix", socket, "grpc"] | ["1", version, "unix", socket, "grpc", ""] => {
                let protocol = Protocol::from_number(version.parse().ok()?)?;
                Some(Self { protocol, socket: Path::new(socket).into() })
            }
            _ => None,
        }
    }

    /// The entry of [`REATTACH`] for a provider that this process serves.
    ///
    /// The engine opens a connection for each instance of the provider that it wants, and closes
    /// none of them before it exits.
    pub fn to_reattach(&self) -> Value {
        json!({
            "Protocol": "grpc",
            "ProtocolVersion": self.protocol.number(),
            "Pid": std::process::id(),
            // Without this, the engine assumes version 5 and kills the process after one use.
            "Test": true,
            "Addr": { "Network": "unix", "String": self.socket.to_string_lossy() },
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_grpc_on_a_unix_socket_is_accepted() {
        let expected = Handshake { protocol: Protocol::V6, socket: "/tmp/a b".into() };
        assert_eq!(Handshake::parse("1|6|unix|/tmp/a b|grpc|\n"), Some(expected));
        for line in [
            "1|4|unix|/tmp/a|grpc|",
            "1|5|tcp|127.0.0.1:1|grpc|",
            "1|5|unix|/tmp/a|netrpc|",
            "1|5|unix|/tmp/a|grpc|MIIC",
            "This binary is a plugin.",
        ] {
            assert_eq!(Handshake::parse(line), None, "{line}");
        }
    }
}
