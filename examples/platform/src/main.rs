//! A shop's order intake on AWS: two environments, each with a network, a data and an app stack.
//!
//! Set `stateBucket` in `cdktf.json` to a bucket of yours, and run `cargo cdktf deploy 'dev-*'`.

mod data;
mod network;
mod role;
mod service;

use cdk_core::prelude::*;

const REGION: &str = "us-east-1";

/// All that differs between the environments.
struct Environment {
    name: &'static str,
    range: &'static str,
    /// Each zone with the number of its subnet, so that removing one leaves the others' ranges
    /// alone.
    zones: &'static [(char, u8)],
    memory_mb: u32,
    /// `None` keeps logs for good.
    log_days: Option<u32>,
    /// Whether the data is backed up, and guarded against deletion.
    keeps_data: bool,
}

const DEV: Environment = Environment {
    name: "dev",
    range: "10.10.0.0/16",
    zones: &[('a', 1)],
    memory_mb: 128,
    log_days: Some(7),
    keeps_data: false,
};

const PROD: Environment = Environment {
    name: "prod",
    range: "10.20.0.0/16",
    zones: &[('a', 1), ('b', 2)],
    memory_mb: 512,
    log_days: None,
    keeps_data: true,
};

fn main() -> cdk_core::Result<()> {
    let app = App::new()?;
    let state_bucket: String = app.context("stateBucket")?;
    app.tag_all(map! { "Project" => "shop" });
    app.policy(role::forbid_wildcard_actions);

    for env in [&DEV, &PROD] {
        let stack = |layer: &str| {
            let stack = app.stack(format!("{}-{layer}", env.name));
            let state = backend::S3::builder()
                .bucket(&state_bucket)
                .key(format!("{}/{layer}.tfstate", env.name));
            stack.backend(state.region(REGION).encrypt(true).use_lockfile(true));
            aws::Provider::builder().region(REGION).add_to(&stack);
            stack.tag_all(map! { "Environment" => env.name, "Layer" => layer });
            stack
        };
        // Handing a value from one stack to another is all that links and orders them.
        let network = network::define(&stack("network"), env);
        let data = data::define(&stack("data"), env);
        service::define(&stack("app"), env, &network, &data);
    }

    app.synth()
}
