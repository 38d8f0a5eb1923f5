//! A shop on AWS: two environments, each with a network, a data and an app stack.
//!
//! In `cdktf.json`, set `stateBucket` to a bucket of yours and `zoneId` to the Route 53 zone of the
//! hosts below. Then run `cargo cdktf deploy 'dev-*'`. While it exists, dev costs about $0.13 an
//! hour.

use cdk_aws::prelude::*;

const REGION: &str = "us-east-1";

fn main() -> cdk_core::Result<()> {
    let app = App::new()?;
    environment(&app, "dev", "dev.shop.example.com")?;
    environment(&app, "prod", "shop.example.com")?;
    app.synth()
}

fn environment(app: &App, name: &str, host: &str) -> cdk_core::Result<()> {
    let is_prod = name == "prod";
    let state_bucket: String = app.context("stateBucket")?;
    // Handing a construct from one stack to another is all that links and orders them.
    let [network, data, services] = ["network", "data", "app"].map(|layer| {
        let stack = app.stack(format!("{name}-{layer}"));
        let state = backend::S3::builder().bucket(&state_bucket).region(REGION).encrypt(true);
        stack.backend(state.key(format!("{name}/{layer}.tfstate")).use_lockfile(true));
        aws::Provider::builder().region(REGION).add_to(&stack);
        stack
    });

    let nat = if is_prod { Nat::PerZone } else { Nat::Shared };
    let vpc = Vpc::builder().zones(["a", "b"]).nat(nat).add_to(&network, "vpc");

    let db = Postgres::builder().vpc(&vpc).multi_az(is_prod);
    let db = db.allow_destroy(!is_prod).add_to(&data, "db");
    let orders = Table::builder().partition_key(Key::string("id"));
    let orders = orders.allow_destroy(!is_prod).add_to(&data, "orders");
    let receipts = Bucket::builder().allow_destroy(!is_prod).add_to(&data, "receipts");
    let jobs = Queue::builder().attempts(5).allow_destroy(!is_prod).add_to(&data, "jobs");

    let api = WebService::builder()
        .vpc(&vpc)
        .image("nginx:1.29")
        .port(80)
        .public(true)
        .domain(host, app.context::<String>("zoneId")?)
        .tasks(if is_prod { 2..=10 } else { 1..=1 })
        .add_to(&services, "api");
    api.link("DB", db.connect());
    api.link("ORDERS", orders.read_write());
    api.link("RECEIPTS", receipts.read());
    api.link("JOBS", jobs.send());
    services.tag_all(map! { "Environment" => name });
    services.output("url", api.url());

    let code = Asset::zip("handler/receipts.py");
    let worker = Function::asset(code, "python3.13", "receipts.write").add_to(&services, "worker");
    worker.link("ORDERS", orders.read());
    worker.link("RECEIPTS", receipts.write());
    worker.consume(&jobs);

    let alerts = Topic::builder().for_alarms(true).add_to(&services, "alerts");
    for (id, alarm) in [
        ("api-errors", api.metric_server_errors().above(10)),
        ("api-down", api.metric_healthy_tasks().below(1)),
        ("db-busy", db.metric_cpu().above(80).periods(3)),
        ("dead-jobs", jobs.metric_dead_letters().above(0)),
        ("worker-errors", worker.metric_errors().above(0)),
    ] {
        alarm.notify(&alerts).add_to(&services.scope("alarms"), id);
    }
    Ok(())
}
