//! Waiting for the one lock that all stacks in a PostgreSQL database share.
//!
//! The `pg` backend takes that lock to create a workspace, and every other stack holds it for a
//! moment while it locks its own state. The engine does not wait for it, whatever `-lock-timeout`
//! says.

use std::thread;
use std::time::Duration;

use crate::Result;

/// The engine says this before it has read or changed any state.
const BUSY: &str = "failed to lock state in Postgres";

const ATTEMPTS: u32 = 6;

/// Runs a `command` of the engine, and again if it could not create its workspace for that lock.
pub fn with_retries<T>(command: impl Fn() -> Result<T>) -> Result<T> {
    for attempt in 1..ATTEMPTS {
        match command() {
            Err(error) if error.to_string().contains(BUSY) => {
                thread::sleep(Duration::from_millis(50) * attempt)
            }
            result => return result,
        }
    }
    command()
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;
    use crate::Error;

    #[test]
    fn only_the_shared_lock_is_waited_for() {
        let calls_until = |success: u32, message: &str| {
            let calls = Cell::new(0);
            let result = with_retries(|| {
                calls.set(calls.get() + 1);
                if calls.get() == success { Ok(()) } else { Err(Error::refused(message, "")) }
            });
            (calls.get(), result.is_ok())
        };
        assert_eq!(calls_until(3, BUSY), (3, true));
        assert_eq!(calls_until(99, BUSY), (ATTEMPTS, false));
        assert_eq!(calls_until(3, "Error acquiring the state lock"), (1, false));
    }
}
