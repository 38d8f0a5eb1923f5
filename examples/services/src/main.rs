//! The quick start: one configuration file for each service, from a Rust loop.

use cdk_core::prelude::*;

fn main() -> cdk_core::Result<()> {
    let app = App::new()?;
    services::define(&app.default_stack(), &[("front", 8080), ("admin", 9090)]);
    app.synth()
}
