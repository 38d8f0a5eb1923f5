//! An edit of the program changes only what it is about.

use cdk_aws::prelude::*;
use cdk_core::testing;
use cdk_deploy::{Action, Options};
use serde_json::Value as Json;

use crate::deployed::Account;
use crate::{function, stack};

#[test]
fn a_zone_or_a_tier_comes_and_goes_without_touching_other_subnets() {
    let account = Account::new("terraform");
    let network = |zones: &'static [&str], tiers: &'static [Tier]| {
        move |app: &App| {
            let vpc = Vpc::builder().zones(zones.iter().copied()).tiers(tiers.iter().copied());
            vpc.add_to(&stack(app, "net"), "vpc");
        }
    };
    let (two_tiers, three_tiers) =
        (&[Tier::Public, Tier::Isolated], &[Tier::Public, Tier::Private, Tier::Isolated]);
    account.deploy(network(&["b", "d"], two_tiers));

    for (program, action, subnets) in [
        (network(&["a", "b", "d"], two_tiers), Action::Create, ["isolated-a", "public-a"]),
        (network(&["d"], two_tiers), Action::Delete, ["isolated-b", "public-b"]),
        (network(&["b", "d"], three_tiers), Action::Create, ["private-b", "private-d"]),
        (network(&["b", "d"], &[Tier::Isolated]), Action::Delete, ["public-b", "public-d"]),
    ] {
        let plans = account.with(program, |deployer| deployer.diff(&["net"]).unwrap());
        let changes = &plans["net"].as_ref().unwrap().changes;
        // The endpoints have a list of the route tables.
        let others = changes.iter().filter(|one| !one.address.starts_with("aws_vpc_endpoint."));
        assert!(others.clone().all(|change| change.action == action), "{changes:#?}");
        let changed = others.filter_map(|change| change.address.strip_prefix("aws_subnet.vpc_"));
        let mut changed = Vec::from_iter(changed.map(|name| name.split('_').next().unwrap()));
        changed.sort();
        assert_eq!(changed, subnets);
    }
}

#[test]
fn names_differ_between_workspaces_and_survive_a_move() {
    let account = Account::new("terraform");
    let program = |id: &'static str| {
        move |app: &App| {
            let stack = stack(app, "data");
            let table = Table::builder().partition_key(Key::string("id")).add_to(&stack, id);
            if id != "orders" {
                table.scope().moved_from("orders");
            }
            stack.output("name", table.name());
        }
    };
    let deploy = |id, workspace: &str| {
        let options = Options { workspace: Some(workspace.into()), ..Options::default() };
        let outputs = account.with_options(options, program(id), |deployer| {
            deployer.deploy(&["data"], |plan| !plan.summary.is_destructive()).unwrap()
        });
        outputs["data"].by_name(false)["name"].clone()
    };
    let first = deploy("orders", "default");
    assert_ne!(deploy("orders", "other"), first);
    assert_eq!(deploy("purchases", "default"), first);
}

#[test]
fn links_change_only_the_dependent_stack_apart_from_exports() {
    let configurations = |is_linked: bool| {
        let app = testing::app();
        let [network, data, users] = ["network", "data", "users"].map(|name| stack(&app, name));
        let vpc = Vpc::builder().add_to(&network, "vpc");
        let db = Postgres::builder().vpc(&vpc).add_to(&data, "db");
        let bucket = Bucket::builder().add_to(&data, "bucket");
        let queue = Queue::builder().add_to(&data, "queue");
        let topic = Topic::builder().for_alarms(true).add_to(&data, "topic");
        let table = Table::builder().partition_key(Key::string("id")).add_to(&data, "table");
        let secret = Secret::builder().random(32).add_to(&data, "secret");
        let role = Role::builder().assumed_by(Principal::service("lambda.amazonaws.com"));
        let role = role.add_to(&data, "role");
        let service = || WebService::builder().vpc(&vpc).image("nginx").port(80);
        let (inner, helper) =
            (service().add_to(&data, "inner"), function().add_to(&data, "helper"));
        let url = helper.serve_http();

        let web = service().add_to(&users, "web");
        let worker = function().vpc(&vpc).role(&role).add_to(&users, "worker");
        let inbox = Queue::builder().add_to(&users, "inbox");
        if is_linked {
            let links = [
                db.connect(),
                bucket.read_write(),
                queue.send(),
                topic.publish(),
                table.read_write(),
                secret.read(),
                inner.call(),
                helper.invoke(),
                url.call(),
            ];
            for (at, link) in links.into_iter().enumerate() {
                web.link(format!("L{at}"), link.clone());
                worker.link(format!("L{at}"), link);
            }
            worker.consume(&queue);
            inbox.subscribe("news", &topic);
            db.metric_cpu().above(80).notify(&topic).add_to(&users, "busy");
        }
        [network, data, users].map(|stack| {
            let mut config = testing::synth(&stack).json().clone();
            config["output"] = Json::Null;
            config["//"] = Json::Null;
            config
        })
    };
    let ([network, data, users], linked) = (configurations(false), configurations(true));
    assert_eq!([&network, &data], [&linked[0], &linked[1]]);
    assert_ne!(users, linked[2]);
}

#[test]
fn an_old_postgres_is_told_to_require_tls() {
    let stack = &stack(&testing::app(), "one");
    let vpc = Vpc::builder().add_to(stack, "vpc");
    Postgres::builder().vpc(&vpc).version(14).add_to(stack, "db");
    let parameter = object!({ "parameter": { "name": "rds.force_ssl", "value": "1" } });
    testing::synth(stack).at("db/parameters").assert_matches(parameter);
}

#[test]
fn code_waits_for_the_policy_and_the_rules_of_its_links() {
    let stack = &stack(&testing::app(), "one");
    let vpc = Vpc::builder().add_to(stack, "vpc");
    let db = Postgres::builder().vpc(&vpc).add_to(stack, "db");
    let web = WebService::builder().vpc(&vpc).image("nginx").port(80).add_to(stack, "web");
    web.link("DB", db.connect());
    function().vpc(&vpc).add_to(stack, "worker").link("DB", db.connect());

    let config = testing::synth(stack);
    for (owner, runner) in [("web", "service"), ("worker", "function")] {
        let runner = config.at(&format!("{owner}/{runner}"));
        for part in ["role/policy", "links/DB/in", "links/DB/out", "firewall/https"] {
            let address = config.at(&format!("{owner}/{part}")).address().to_owned();
            assert!(runner.json()["depends_on"].as_array().unwrap().contains(&address.into()));
        }
    }
}
