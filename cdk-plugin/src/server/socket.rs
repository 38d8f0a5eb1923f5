//! Where a provider listens: a Unix socket in a private folder, or on Windows a port on loopback.

use std::io;

use super::Stream;

#[cfg(unix)]
pub struct Socket {
    pub address: String,
    listener: tokio::net::UnixListener,
    _folder: tempfile::TempDir,
}

#[cfg(unix)]
impl Socket {
    pub const NETWORK: &str = "unix";
    pub const IS_PRIVATE: bool = true;

    pub async fn bind() -> io::Result<Self> {
        let named = std::env::var_os(crate::handshake::SOCKET_FOLDER).filter(|it| !it.is_empty());
        // A socket's path has about 100 bytes at most, which the temporary folder's may use up.
        Self::bind_in(&named.map_or_else(std::env::temp_dir, Into::into))
            .or_else(|_| Self::bind_in("/tmp".as_ref()))
    }

    fn bind_in(parent: &std::path::Path) -> io::Result<Self> {
        let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
        let folder = tempfile::Builder::new().permissions(private).tempdir_in(parent)?;
        let path = folder.path().join("s");
        let address = path.to_str().filter(|text| !text.contains(['|', '\n']));
        let address = address.ok_or(io::ErrorKind::InvalidFilename)?.to_owned();
        Ok(Self { listener: tokio::net::UnixListener::bind(path)?, address, _folder: folder })
    }
}

#[cfg(not(unix))]
pub struct Socket {
    pub address: String,
    listener: tokio::net::TcpListener,
}

#[cfg(not(unix))]
impl Socket {
    pub const NETWORK: &str = "tcp";
    pub const IS_PRIVATE: bool = false;

    pub async fn bind() -> io::Result<Self> {
        let listener = tokio::net::TcpListener::bind((std::net::Ipv4Addr::LOCALHOST, 0)).await?;
        Ok(Self { address: listener.local_addr()?.to_string(), listener })
    }
}

impl Socket {
    pub async fn accept(&self) -> io::Result<Box<dyn Stream>> {
        let (stream, _) = self.listener.accept().await?;
        // Otherwise each small answer would wait for an acknowledgement.
        #[cfg(not(unix))]
        stream.set_nodelay(true)?;
        Ok(Box::new(stream))
    }
}
