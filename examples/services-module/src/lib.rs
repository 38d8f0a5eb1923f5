//! The quick start's services, through the HCL module in `modules/service`.

use cdk_core::prelude::*;
use service::Service;

/// Calls the module once for each of `services`, and adds an output that maps their names to their
/// files.
///
/// Terraform does the repeating, so the files are at addresses like
/// `module.service["front"].local_file.config`.
pub fn define(stack: &Stack, services: &[(&str, u16)]) {
    local::Provider::builder().add_to(stack);

    let ports = Expr::from_entries(services.iter().copied());
    let services = Service::builder()
        .for_each(ports, |service, each| service.name(each.key).port(each.value))
        .add_to(stack, "service");
    stack.output("config_files", services.map_values(|service| service.config_file()));
}
