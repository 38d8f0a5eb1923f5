//! Async code, and Ctrl-C.

use std::sync::LazyLock;
use std::time::Duration;

use tokio::runtime::Runtime;
use tokio::sync::watch;

use crate::{Error, Result};

/// Runs async code to its end, on a Tokio runtime that all calls share.
///
/// Ctrl-C does not cancel `future`, since that could lose an object which it has just made. To stop
/// early, select on [`Interrupt::raised`].
///
/// # Panics
/// If it is called from async code.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    static RUNTIME: LazyLock<Runtime> =
        LazyLock::new(|| Runtime::new().expect("the system can start threads"));
    RUNTIME.block_on(future)
}

/// The engine's request to stop, which follows Ctrl-C. The engine then waits for the calls that are
/// running, and saves what they return.
pub struct Interrupt(watch::Sender<bool>);

/// The interrupt of this process. Any thread can use it.
pub fn interrupt() -> &'static Interrupt {
    static INTERRUPT: LazyLock<Interrupt> = LazyLock::new(|| Interrupt(watch::Sender::new(false)));
    &INTERRUPT
}

impl Interrupt {
    /// Whether the code should stop.
    pub fn is_raised(&self) -> bool {
        *self.0.borrow()
    }

    /// Fails if the code should stop.
    #[track_caller]
    pub fn check(&self) -> Result<()> {
        if self.is_raised() { Err(Error::new("interrupted")) } else { Ok(()) }
    }

    /// Blocks for `duration`, but fails as soon as the code should stop. It is for a loop that
    /// waits for an object to be ready.
    #[track_caller]
    pub fn sleep(&self, duration: Duration) -> Result<()> {
        let _ = block_on(async { tokio::time::timeout(duration, self.raised()).await });
        self.check()
    }

    /// Ends when the code should stop.
    pub async fn raised(&self) {
        let _ = self.0.subscribe().wait_for(|is_raised| *is_raised).await;
    }

    pub(crate) fn raise(&self) {
        self.0.send_replace(true);
    }
}
