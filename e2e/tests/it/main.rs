//! Each module tests one topic of `cdk-core`, wherever it can through a real engine.

mod addresses;
mod aspects;
mod assets;
mod aws_blocks;
mod cases;
mod compile_fail;
mod engine_features;
mod examples;
mod expression_trees;
mod expressions;
mod functions;
mod hcl;
mod lifecycle;
mod module_export;
mod modules;
mod moves;
mod output_folder;
mod repetition;
mod services;
mod sharing;
mod stacks;
mod takeover;
mod test_helpers;
mod text;
mod variables;
mod ways_out;
