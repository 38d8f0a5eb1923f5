//! Starting providers before they are needed.

use crate::Deployer;
use crate::context::Context;
use crate::front::Lease;

/// How many stacks have their providers started beforehand. Each large one holds some 100 MB.
pub const MOST_STACKS: usize = 4;

/// Providers that wait for a command. Any [`Deployer`] with the same engine and workspace finds
/// them, and those that are left end when this is dropped.
#[must_use]
pub struct Prepared {
    _leases: Vec<Lease>,
}

impl Deployer<'_> {
    /// Starts the providers of the first few chosen stacks, and returns at once. To have them start
    /// while the app compiles, call this with the [`Assembly`](crate::Assembly) of the last run.
    ///
    /// They are used only if the folder, the environment and the lock file then still fit. Whatever
    /// is wrong here, the command that follows reports it.
    pub fn prepare(&self, patterns: &[impl AsRef<str>]) -> Prepared {
        let mut leases = Vec::new();
        let _ = Context::run(self, |context| {
            let prepare = |stack| {
                let front = context.front.as_ref()?;
                front.prepare(&context.engine_command(stack), &context.data_dir(stack))
            };
            let stacks = self.assembly.select(patterns)?.into_iter().take(MOST_STACKS);
            leases.extend(stacks.filter_map(prepare));
            Ok(())
        });
        Prepared { _leases: leases }
    }
}
