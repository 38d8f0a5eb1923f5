//! The generator against real engines, providers and the Rust compiler.

mod cargo_toml;
mod committed;
mod faults;
mod json_schemas;
mod modules;
mod regeneration;
mod remote_modules;
mod report;
mod sandbox;
