//! Each module tests one topic of `cdk-core`, wherever it can through a real engine.

mod assets;
mod services;
