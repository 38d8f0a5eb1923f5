//! The generator against real engines, providers and the Rust compiler.

mod cargo_toml;
mod committed;
mod faults;
mod regeneration;
mod report;
mod sandbox;
