//! The generator against real engines, providers and the Rust compiler.

mod allowed_values;
mod awkward;
mod cargo_toml;
mod committed;
mod exercise;
mod faults;
mod json_schemas;
mod modules;
mod programs;
mod real_providers;
mod regeneration;
mod remote_modules;
mod report;
mod sandbox;
