//! Two programs that have every construct: with its defaults, and with its options.

use std::time::Duration;

use cdk_aws::bindings::aws;
use cdk_aws::prelude::*;

use crate::{function, stack};

pub const PLAIN: &str = "plain";
pub const TUNED: &str = "Tuned.stack-with_a-name-that-no-service-would-take-as-it-is";

const ECR: &str = "123456789012.dkr.ecr.us-east-1.amazonaws.com";

pub fn defaults(app: &App) {
    let stack = &stack(app, PLAIN);
    let vpc = Vpc::builder().add_to(stack, "vpc");
    let bucket = Bucket::builder().add_to(stack, "bucket");
    let queue = Queue::builder().add_to(stack, "queue");
    let topic = Topic::builder().add_to(stack, "topic");
    let table = Table::builder().partition_key(Key::string("id")).add_to(stack, "table");
    let secret = Secret::builder().add_to(stack, "secret");
    let db = Postgres::builder().vpc(&vpc).add_to(stack, "db");
    queue.subscribe("news", &topic);

    let function = function().add_to(stack, "function");
    function.consume(&queue);
    let url = function.serve_http();
    let links =
        crate::links::everything((&bucket, &queue, &topic, &secret, &function, &table, &db));
    WebService::builder().vpc(&vpc).image("nginx:1.29").port(80).links(links).add_to(stack, "web");

    let role = |id: &str| {
        Role::builder().assumed_by(Principal::service("ec2.amazonaws.com")).add_to(stack, id)
    };
    role("reader").link(bucket.read()).link(queue.receive()).link(table.read()).link(secret.read());
    role("writer")
        .link(bucket.write())
        .link(queue.send())
        .link(table.write())
        .link(topic.publish());
    role("editor").link(bucket.under("a*/").read_write()).link(table.read_write()).link(url.call());
    role("invoker").link(function.invoke());
    queue.metric_backlog().above(100).add_to(stack, "backlog");
}

pub fn options(app: &App, zone_id: &str) {
    let stack = &stack(app, TUNED);
    let key = aws::KmsKey::builder().add_to(stack, "key").arn();
    let vpc = Vpc::builder()
        .range("10.4.16.0/20")
        .zones(["c", "a"])
        .tiers([Tier::Public, Tier::Private])
        .nat(Nat::Shared)
        .add_to(stack, "vpc");
    let bucket = Bucket::builder()
        .kms_key(&key)
        .versioned(false)
        .expire_after_days(90)
        .old_version_days(1)
        .allow_destroy(true)
        .add_to(stack, "bucket");
    let logs = Statement::allow([action::s3::PutObject], [template!("{}/logs/*", bucket.arn())]);
    bucket.add_statement(logs.by(Principal::service("logging.s3.amazonaws.com")));
    let queue = Queue::builder()
        .fifo(true)
        .kms_key(&key)
        .attempts(2)
        .visibility_timeout(Duration::from_mins(12))
        .retention(Duration::from_hours(24))
        .allow_destroy(true)
        .add_to(stack, "queue");
    queue.queue().edit(|queue| queue.delay_seconds(5));
    let topic = Topic::builder().name("events").fifo(true).kms_key(&key).add_to(stack, "topic");
    queue.subscribe("events", &topic);
    let alerts = Topic::builder().for_alarms(true).add_to(stack, "alerts");
    alerts.email("team", "team@example.com");
    let table = Table::builder()
        .partition_key(Key::string("id"))
        .sort_key(Key::number("at"))
        .index("by-owner", Key::binary("owner"), Some(Key::number("at")))
        .expire_by("until")
        .kms_key(&key)
        .allow_destroy(true)
        .add_to(stack, "table");
    let secret = Secret::builder().random(40).kms_key(&key).allow_destroy(true);
    let secret = secret.add_to(stack, "secret");
    let db = Postgres::builder()
        .vpc(&vpc)
        .tier(Tier::Private)
        .version(14)
        .instance_class("db.m7g.large")
        .multi_az(true)
        .storage_gb(50, 500)
        .backup_days(14)
        .database("shop")
        .parameter("log_min_duration_statement", 500)
        .kms_key(&key)
        .allow_destroy(true)
        .add_to(stack, "db");

    // Moto forgets that parameters were set by the user.
    db.parameter_group().edit(|group| group.ignore_changes(|group| group.parameter()));

    let token = secret.clone();
    let web = WebService::builder()
        .vpc(&vpc)
        .image(format!("{ECR}/team/web:1.2"))
        .port(8080)
        .tier(Tier::Public)
        .domain("web.example.com", zone_id)
        .health_check("/health")
        .architecture(Architecture::Arm64)
        .size(1024, 2048)
        .tasks(1..=8)
        .target_requests_per_minute(600)
        .container(move |app| {
            app.command(["serve"]).read_only_root(true).user("1000").secret_env("TOKEN", &token)
        })
        .sidecar(Container::new("agent", "example/agent:2").health_command(["true"]).port(4317))
        .add_to(stack, "web");
    web.env("MODE", "${literal}").link("BUCKET", bucket.write()).link("TABLE", table.read());

    let worker = function()
        .vpc(&vpc)
        .architecture(Architecture::Arm64)
        .memory_mb(1024)
        .timeout(Duration::from_mins(2))
        .concurrency(5)
        .log_days(7)
        .add_to(stack, "worker");
    worker.link("DB", db.connect()).link("REPORTS", db.with_database("reports").connect());
    worker.link("WEB", web.call()).link("EVENTS", topic.publish()).env("MODE", "fast");
    worker.consume(&queue);
    worker.schedule("nightly", Schedule::cron("0 3 * * ? *"));
    worker.schedule("often", Schedule::every(Duration::from_mins(5)));

    // Each of these stands for something that was made elsewhere.
    let ci = Principal::web_identity("arn:aws:iam::123456789012:oidc-provider/ci.example.com");
    let role = Role::builder().assumed_by(ci).name("ci");
    let role = role.only_when(Condition::string_equals("ci.example.com:sub", ["main"]));
    let role = Role::existing(stack, "outside", role.add_to(stack, "ci").arn());
    role.link(Bucket::from_handle(&bucket.bucket()).encrypted_with(&key).read());
    let shared = Role::builder().assumed_by(Principal::service("lambda.amazonaws.com"));
    let image = Function::image(format!("{ECR}/image:1"))
        .name("image")
        .role(&shared.add_to(stack, "shared"))
        .vpc(
            &Vpc::existing(vpc.id())
                .with_subnets(Tier::Private, vpc.subnet_ids(Tier::Private).unwrap()),
        )
        .add_to(stack, "image");
    let arn =
        |service: &str, name: &str| format!("arn:aws:{service}:eu-west-1:210987654321:{name}");
    let login = Secret::existing(arn("secretsmanager", "secret:login-AbCdEf"));
    let old_db = Postgres::existing("old.example.com", &login);
    image
        .link("BUCKET", Bucket::existing("arn:aws:s3:::old").under("in/").read())
        .link("QUEUE", Queue::existing(arn("sqs", "old")).send())
        .link("TOPIC", Topic::existing(arn("sns", "old")).publish())
        .link("TABLE", Table::existing(arn("dynamodb", "table/old")).with_index("one").read())
        .link("FUNCTION", Function::existing(arn("lambda", "function:old")).invoke())
        .link("WEB", WebService::existing("https://old.example.com").call())
        .link("DB", old_db.behind(db.firewall().group().id(), 6432).connect());
    image.serve_public_http();
    // Moto reports an empty block where AWS reports none.
    image.function().edit(|image| image.ignore_changes(|image| image.image_config()));

    let slow = web.metric_latency().period(Duration::from_mins(1)).above(0.5).periods(3);
    slow.description("Slow answers").notify(&alerts).add_to(stack, "slow");
    db.metric_free_bytes().below(1e9).notify(&alerts).add_to(stack, "full");
}
