//! Running a command that holds the state's lock, so that nothing can stop it half way.
//!
//! The engine saves state and releases its lock after one interrupt. After a second it exits at
//! once, even in the middle of writing state, and a closed pipe kills it outright. So it is
//! detached from the terminal, writes to a file, is signalled at most once and is never killed. If
//! this process dies, the engine finishes alone.

use std::io;
use std::process::{Child, Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::{Log, os};

/// A request to stop, which a signal handler or another thread can raise. Clones share the request.
///
/// Running stacks finish the operations under way, save their state and release their locks. No
/// others start.
#[derive(Debug, Clone, Default)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// Asks to stop. Asking again does nothing more.
    pub fn raise(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether anyone has asked to stop.
    pub fn is_raised(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// Runs `command` to its end, handing each line that it prints to `on_line`.
pub fn follow(
    mut command: Command,
    mut log: Log,
    interrupt: &Interrupt,
    mut on_line: impl FnMut(&str),
) -> io::Result<ExitStatus> {
    let child = command.stdout(log.writer()?).stderr(log.writer()?).spawn()?;
    wait(child, interrupt, |has_ended| log.read_lines(has_ended, &mut on_line))
}

/// Waits for `child`, and passes `interrupt` on to it once. `poll` is called all along, and is told
/// whether the child has ended.
pub fn wait(
    mut child: Child,
    interrupt: &Interrupt,
    mut poll: impl FnMut(bool),
) -> io::Result<ExitStatus> {
    let (start, mut signalled) = (Instant::now(), false);
    loop {
        let status = child.try_wait()?;
        if status.is_none() && !signalled && interrupt.is_raised() {
            os::interrupt(&child);
            signalled = true;
        }
        poll(status.is_some());
        if let Some(status) = status {
            return Ok(status);
        }
        // A quick command is not kept waiting, and a slow one costs no processor time.
        std::thread::sleep(
            (start.elapsed() / 50).clamp(Duration::from_millis(2), Duration::from_millis(40)),
        );
    }
}
