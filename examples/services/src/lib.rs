//! The constructs of the quick start.

use cdk_core::prelude::*;
use local::File;

/// Adds each of `services`, and an output that maps their names to their files.
pub fn define(stack: &Stack, services: &[(&str, u16)]) {
    local::Provider::builder().add_to(stack);

    let group = stack.scope("service");
    let mut paths = Vec::new();
    for &(name, port) in services {
        paths.push((name, service(&group, name, port).filename()));
    }
    stack.output("config_files", Expr::from_entries(paths));
}

/// A reusable construct. Its address comes from `name` alone, so the other services can come and
/// go.
pub fn service(scope: &Scope, name: &str, port: u16) -> File {
    let scope = scope.scope(name);
    File::builder()
        .filename(format!("{name}.conf"))
        .content(format!("name={name}\nport={port}\n"))
        .file_permission("0600")
        .add_to(&scope, "config")
}
