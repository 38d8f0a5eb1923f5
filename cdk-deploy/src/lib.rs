//! Runs Terraform or OpenTofu on the stacks of a cdktf-rs app.

mod engine;
mod error;

pub use engine::{Engine, Version};
pub use error::{Error, Result};
