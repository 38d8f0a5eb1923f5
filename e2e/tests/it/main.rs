//! Each module tests one topic of `cdk-core`, wherever it can through a real engine.

mod addresses;
mod assets;
mod compile_fail;
mod moves;
mod output_folder;
mod modules;
mod services;
mod sharing;
mod stacks;
mod takeover;
mod text;
