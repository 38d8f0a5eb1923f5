//! Finds and runs Terraform or OpenTofu, which this project calls the engine.
//!
//! An [`Engine`] makes commands, and [`process::follow`] runs one that holds a state's lock. This
//! crate knows nothing of stacks.

mod engine;
mod error;
mod log;
pub mod os;
pub mod printed;
pub mod process;
pub mod state;
mod user_files;

pub use engine::{Engine, Version};
pub use error::{Error, Result};
pub use log::Log;
pub use process::Interrupt;
pub use state::State;
pub use user_files::cache_folder;
