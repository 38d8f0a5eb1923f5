//! What AWS would refuse, or accept and get wrong, is found at synthesis and shown at the user's
//! line.

use std::time::Duration;

use cdk_aws::prelude::*;
use cdk_core::testing;

use crate::{function, stack};

#[track_caller]
fn assert_refused(expected: &str, program: impl FnOnce(&Stack, &Vpc)) {
    let stack = stack(&testing::app(), "one");
    program(&stack, &Vpc::builder().add_to(&stack, "vpc"));
    let error = testing::try_synth(&stack).map(drop).unwrap_err();
    let message = error.to_string();
    assert_eq!(error.faults().len(), 1, "{message}");
    assert!(message.contains(expected) && message.contains("mistakes.rs"), "{message}");
}

#[test]
fn a_network_that_cannot_work_is_refused() {
    for (expected, vpc) in [
        ("length from 16 to 22", Vpc::builder().range("10.0.0.0/24")),
        ("give its first address", Vpc::builder().range("10.0.1.0/16")),
        ("without the region", Vpc::builder().zones(["eu-west-1a"])),
        ("at least one zone", Vpc::builder().zones([""; 0])),
        ("the zone `a` is listed twice", Vpc::builder().zones(["a", "a"])),
        ("add `Tier::Public`", Vpc::builder().tiers([Tier::Private])),
    ] {
        assert_refused(expected, |stack, _| drop(vpc.add_to(stack, "bad")));
    }
    for (expected, vpc) in [
        ("needs subnets in two zones", Vpc::builder().zones(["a"])),
        ("needs subnets of `Tier::Isolated`", Vpc::builder().tiers([Tier::Public])),
    ] {
        assert_refused(expected, |stack, _| {
            Postgres::builder().vpc(&vpc.add_to(stack, "small")).add_to(stack, "db");
        });
    }
}

#[test]
fn a_service_that_cannot_work_is_refused() {
    let web = || WebService::builder().image("nginx").port(80);
    for (expected, web) in [
        ("takes only TLS", web().public(true)),
        ("give one of 256, 512", web().size(300, 512)),
        ("give 2048 to 8192 MB", web().size(1024, 1024)),
        ("two containers are called `app`", web().sidecar(Container::new("app", "other"))),
    ] {
        assert_refused(expected, |stack, vpc| drop(web.vpc(vpc).add_to(stack, "web")));
    }
    assert_refused("`JOBS_URL` is set twice", |stack, vpc| {
        let web = web().container(|app| app.env("JOBS_URL", "x")).vpc(vpc).add_to(stack, "web");
        web.link("JOBS", Queue::builder().add_to(stack, "jobs").send());
    });
}

#[test]
fn a_function_that_cannot_work_is_refused() {
    assert_refused("Lambda sets the environment variable `AWS_REGION` itself", |stack, _| {
        function().add_to(stack, "worker").env("AWS_REGION", "eu-west-1");
    });
    assert_refused("call `.vpc(&vpc)`", |stack, vpc| {
        let db = Postgres::builder().vpc(vpc).add_to(stack, "db");
        function().add_to(stack, "worker").link("DB", db.connect());
    });
    assert_refused("no public address", |stack, vpc| {
        function().vpc(vpc).tier(Tier::Public).add_to(stack, "worker");
    });
    assert_refused("a `visibility_timeout` of 1800s", |stack, _| {
        let worker = function().timeout(Duration::from_mins(5)).add_to(stack, "worker");
        worker.consume(&Queue::builder().add_to(stack, "jobs"));
    });
    assert_refused("`my-name` cannot name an environment variable", |stack, _| {
        function().add_to(stack, "worker").env("my-name", "x");
    });
    for (expected, schedule) in [
        ("whole number of minutes", Schedule::every(Duration::from_secs(90))),
        ("give six fields", Schedule::cron("0 3 * * *")),
    ] {
        assert_refused(expected, |stack, _| {
            function().add_to(stack, "worker").schedule("tick", schedule);
        });
    }
}

#[test]
fn messages_that_would_not_arrive_are_refused() {
    assert_refused("call `.for_alarms(true)`", |stack, _| {
        let alarm = Queue::builder().add_to(stack, "jobs").metric_backlog().above(1);
        alarm.notify(&Topic::builder().add_to(stack, "alerts")).add_to(stack, "backlog");
    });
    assert_refused("only to a FIFO topic", |stack, _| {
        let topic = Topic::builder().add_to(stack, "news");
        Queue::builder().fifo(true).add_to(stack, "jobs").subscribe("news", &topic);
    });
    assert_refused("the key `id` has two types", |stack, _| {
        let table = Table::builder().partition_key(Key::string("id"));
        table.index("other", Key::number("id"), None).add_to(stack, "table");
    });
}
