//! What the user's code prints. It goes to the engine's log, without the secrets.

use std::io;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use crate::{call, secrets};

/// How long the last lines may take. A process that the user's code has left running can keep the
/// pipe open for ever.
const DRAIN_LIMIT: Duration = Duration::from_millis(500);

pub struct Log {
    /// Closes when all lines are passed on.
    drained: Receiver<()>,
}

impl Log {
    /// Takes over standard output and standard error, those of child processes included.
    #[cfg(unix)]
    pub fn start() -> io::Result<Self> {
        use std::fs::File;
        use std::io::{BufRead, BufReader, Write};
        use std::os::fd::AsFd;

        let engine = File::from(io::stderr().as_fd().try_clone_to_owned()?);
        report_panics_to(engine.try_clone()?);
        // The engine takes the end of this stream for the end of the process.
        let handshake = io::stdout().as_fd().try_clone_to_owned()?;
        let ((reader, writer), (sender, drained)) = (io::pipe()?, mpsc::channel());
        rustix::stdio::dup2_stdout(&writer)?;
        rustix::stdio::dup2_stderr(&writer)?;
        std::thread::spawn(move || {
            for line in BufReader::new(reader).split(b'\n').map_while(Result::ok) {
                let line = format!("[INFO] {}\n", secrets::hide(&String::from_utf8_lossy(&line)));
                let _ = (&engine).write_all(line.as_bytes());
            }
            drop((sender, handshake));
        });
        Ok(Self { drained })
    }

    /// Here the engine drops standard output, and logs standard error as it is.
    #[cfg(not(unix))]
    pub fn start() -> io::Result<Self> {
        report_panics_to(io::stderr());
        Ok(Self { drained: mpsc::channel().1 })
    }

    /// Passes on the last lines.
    pub fn finish(self) {
        let _ = io::Write::flush(&mut io::stdout());
        #[cfg(unix)]
        if let Ok(nowhere) = std::fs::File::options().write(true).open("/dev/null") {
            let _ = (rustix::stdio::dup2_stdout(&nowhere), rustix::stdio::dup2_stderr(&nowhere));
        }
        let _ = self.drained.recv_timeout(DRAIN_LIMIT);
    }
}

fn report_panics_to(engine: impl io::Write + Send + 'static) {
    let engine = std::sync::Mutex::new(engine);
    std::panic::set_hook(Box::new(move |panic| {
        call::note_panic(panic.location().map(ToString::to_string));
        // If the process ends here, this prefix makes the engine show the text.
        let prefix = if cfg!(panic = "abort") { "panic:" } else { "[ERROR]" };
        let trace = std::backtrace::Backtrace::capture();
        let text = format!("{prefix} {}\n{trace}\n", secrets::hide(&panic.to_string()));
        let _ = engine.lock().map(|mut engine| engine.write_all(text.as_bytes()));
    }));
}
