//! Resources written in Rust, on real engines and against an API on loopback.

#![cfg(unix)]

mod api;
mod deployer;
mod plain_engine;
mod project;
mod standalone;
mod values;
