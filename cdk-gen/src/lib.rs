//! Generates typed Rust crates from Terraform provider schemas.
//!
//! A [`Schema`](schema::Schema) is lowered to an ordered [`model`], which holds every Rust name,
//! and [`provider_code`] writes that model out. [`Get`] does all of it for a project, and keeps
//! `cdktf.json`, `cdktf.lock` and `Cargo.toml` in step:
//!
//! ```no_run
//! let project = cdk_project::Project::find(".".as_ref())?;
//! cdk_gen::Get::new(&project).add(&["hashicorp/random@~> 3.9".parse()?])?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod emit;
mod error;
mod get;
pub mod model;
pub mod report;
pub mod scaffold;
pub mod schema;

pub use emit::provider_code;
pub use error::{Error, Result};
pub use get::{CrateOutcome, Get, Outcome, Upgrade, cloned_commit};

/// A short digest that is the same on every machine.
fn digest(text: &str) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(text.as_bytes()))
}

/// The result of `work` for each of `items`, each on a thread of its own. It is for a few slow
/// jobs, such as one for each provider.
pub fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    std::thread::scope(|scope| {
        let workers = Vec::from_iter(items.iter().map(|item| scope.spawn(|| work(item))));
        let results = workers.into_iter().map(|worker| worker.join());
        results
            .map(|result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}
