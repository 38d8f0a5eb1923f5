//! Finds and runs Terraform or OpenTofu, which this project calls the engine.
//!
//! An [`Engine`] makes commands, and [`process::follow`] runs one that holds a state's lock. This
//! crate knows nothing of stacks.

mod engine;
mod error;
pub mod os;
pub mod process;

pub use engine::{Engine, Version};
pub use error::{Error, Result};
pub use process::Interrupt;
