//! Ten resources of the provider that `CLOUD` names, to be validated.

use cdk_core::prelude::*;
use cdk_core::untyped;

fn main() -> cdk_core::Result<()> {
    let cloud = std::env::var("CLOUD").expect("CLOUD is set");
    let (version, kind) = match &*cloud {
        "aws" => ("6.46.0", "aws_cloudwatch_log_group"),
        "google" => ("7.33.0", "google_pubsub_topic"),
        _ => ("4.74.0", "azurerm_resource_group"),
    };
    let app = App::new()?;
    let stack = app.stack("stack0");
    let mut provider = untyped::provider(&cloud, &format!("hashicorp/{cloud}"), version);
    if cloud == "azurerm" {
        provider = provider.set_block("features", |features| features);
    }
    provider.add_to(&stack);
    for name in (0..10).map(|n| format!("thing{n}")) {
        let mut resource = untyped::resource(kind).set_argument("name", &name);
        if cloud == "azurerm" {
            resource = resource.set_argument("location", "westeurope");
        }
        resource.add_to(&stack, &name);
    }
    app.synth()
}
