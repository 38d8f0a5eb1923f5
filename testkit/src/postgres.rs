//! A PostgreSQL server on loopback, for the `pg` backend.

use std::net::TcpListener;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::{run, succeed};

/// A server of its own, which stops when this is dropped.
#[derive(Debug)]
pub struct Postgres {
    folder: TempDir,
    port: u16,
}

impl Postgres {
    /// Starts a server on a free port, and waits until it accepts connections.
    #[track_caller]
    pub fn start() -> Self {
        let mut server = Self { folder: tempfile::tempdir().expect("a temporary folder"), port: 0 };
        succeed(server.tool("initdb").args([
            "--no-sync",
            "--auth=trust",
            "--username=postgres",
            "--locale=C",
        ]));
        // Another test may take a free port before the server does.
        for _ in 0..5 {
            server.port = TcpListener::bind("127.0.0.1:0")
                .and_then(|free| free.local_addr())
                .expect("a port")
                .port();
            let options = format!("-F -h 127.0.0.1 -p {} -c unix_socket_directories=", server.port);
            if run(server.tool("pg_ctl").args(["start", "--wait", "--log=log", "-o", &options]))
                .status
                .success()
            {
                return server;
            }
        }
        panic!(
            "PostgreSQL did not start: {:?}",
            std::fs::read_to_string(server.folder.path().join("log"))
        );
    }

    /// What the backend takes as `conn_str`, or in `PG_CONN_STR`.
    pub fn connection_string(&self) -> String {
        format!("postgres://postgres@127.0.0.1:{}/postgres?sslmode=disable", self.port)
    }

    /// Runs `sql`, and returns its rows, one a line.
    #[track_caller]
    pub fn query(&self, sql: &str) -> String {
        succeed(Command::new("psql").args(["-XAtc", sql, &self.connection_string()]))
            .trim_end()
            .to_owned()
    }

    fn tool(&self, name: &str) -> Command {
        let mut command = unprivileged(name, self.folder.path());
        command.current_dir(self.folder.path()).env("PGDATA", self.folder.path().join("data"));
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        let _ = self.tool("pg_ctl").args(["stop", "--wait", "--mode=immediate"]).output();
    }
}

/// PostgreSQL refuses to run as root. For root, this runs `program` as the user `nobody`, and gives
/// that user `folder`.
#[cfg(unix)]
fn unprivileged(program: &str, folder: &Path) -> Command {
    use std::os::unix::{fs, fs::MetadataExt, process::CommandExt};
    const NOBODY: u32 = 65534;

    if succeed(Command::new("id").arg("-u")).trim() != "0" {
        return Command::new(program);
    }
    // `nobody` cannot reach tools below a private folder, such as root's home, and a copy would
    // still look for its files there. In a user namespace, root appears to be `nobody` and can
    // still read its own files.
    let installed = std::env::var_os("CDKTF_TOOLS").map(|tools| Path::new(&tools).join("postgres"));
    let is_private =
        |folder: &Path| folder.metadata().is_ok_and(|metadata| metadata.mode() & 1 == 0);
    if installed.is_some_and(|path| path.exists() && path.ancestors().any(is_private)) {
        let mut command = Command::new("unshare");
        command.args([&format!("--map-user={NOBODY}"), &format!("--map-group={NOBODY}"), program]);
        return command;
    }
    fs::chown(folder, Some(NOBODY), Some(NOBODY)).expect("root may give a folder away");
    let mut command = Command::new(program);
    command.uid(NOBODY).gid(NOBODY);
    command
}

/// On Windows, `pg_ctl` gives up its privileges by itself.
#[cfg(not(unix))]
fn unprivileged(program: &str, _folder: &Path) -> Command {
    Command::new(program)
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};
    use std::net::TcpStream;

    use crate::{Moto, Postgres};

    #[test]
    fn servers_answer_until_they_are_dropped() {
        let (postgres, moto) = (Postgres::start(), Moto::start());
        assert_eq!(postgres.query("select 6 * 7"), "42");
        let addresses =
            [format!("127.0.0.1:{}", postgres.port), moto.endpoint().replace("http://", "")];
        let (mut connection, mut answer) =
            (TcpStream::connect(&addresses[1]).unwrap(), String::new());
        connection.write_all(b"GET /moto-api/data.json HTTP/1.0\r\n\r\n").unwrap();
        connection.read_to_string(&mut answer).unwrap();
        assert!(answer.contains("200 OK"), "{answer}");
        drop((postgres, moto));
        assert!(addresses.iter().all(|address| TcpStream::connect(address).is_err()));
    }
}
