//! One configuration file for each service, from a Terraform module with `for_each`.

use cdk_core::prelude::*;

fn main() -> cdk_core::Result<()> {
    let app = App::new()?;
    services_module::define(&app.default_stack(), &[("front", 8080), ("admin", 9090)]);
    app.synth()
}
