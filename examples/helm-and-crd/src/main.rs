//! A Helm release and a custom resource, with builders generated from the chart's
//! `values.schema.json` and from the resource's definition. Any field takes an expression.

use backups::v1::Backup;
use cdk_core::prelude::*;
use shop_values::Values;

fn main() -> cdk_core::Result<()> {
    let app = App::new()?;
    let stack = app.default_stack();

    let kubeconfig = stack.variable::<String>("kubeconfig");
    helm::Provider::builder().kubernetes(|cluster| cluster.config_path(&kubeconfig)).add_to(&stack);
    kubernetes::Provider::builder().config_path(&kubeconfig).add_to(&stack);

    let version = stack.variable::<String>("shop_version");
    let zones = stack.variable::<Vec<String>>("zones");

    let values = Values::builder()
        .replica_count(fns::length(&zones) * 2)
        .image(|image| image.tag(&version))
        .env(|variable| variable.name("PORT").value(8080))
        .env(|variable| variable.name("GREETING").value(template!("Welcome to version {version}")))
        .pod_labels(map! { "app.kubernetes.io/version" => &version })
        .build();
    let release = helm::Release::builder()
        .name("shop")
        .chart(path::project("charts/shop"))
        .values([fns::yamlencode(values)])
        .add_to(&stack, "shop");

    let backup = Backup::builder()
        .metadata(|metadata| metadata.name("nightly").namespace("default"))
        .spec(|spec| {
            spec.release(release.name()).schedule("0 3 * * *").targets(|target| {
                target.for_each(&zones, |target, zone| {
                    target.url(template!("s3://shop-{}", zone.value)).encrypt(true)
                })
            })
        })
        .build();
    kubernetes::Manifest::builder().manifest(backup).add_to(&stack, "backup");

    app.synth()
}
