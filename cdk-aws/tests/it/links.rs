//! What the infrastructure sets for a struct of links is what the program reads from it.

use cdk_aws::prelude::*;
use cdk_link::{Links, link};

use crate::deployed::Deployed;

/// A field of every kind.
#[derive(Debug, Links)]
pub struct Everything {
    reads: link::ReadBucket,
    writes: link::WriteBucket,
    /// Attributes, visibility and raw names do not confuse the macro.
    pub(crate) r#type: link::ReadWriteBucket,
    sends: link::SendQueue,
    receives: link::ReceiveQueue,
    topic: link::PublishTopic,
    token: link::ReadSecret,
    helper: link::InvokeFunction,
    gets: link::ReadTable,
    puts: link::WriteTable,
    table: cdk_link::link::ReadWriteTable,
    web: link::CallUrl,
    db: link::ConnectPostgres,
}

/// The resources of the program with the defaults.
pub type Resources<'a> =
    (&'a Bucket, &'a Queue, &'a Topic, &'a Secret, &'a Function, &'a Table, &'a Postgres);

pub fn everything(
    (bucket, queue, topic, secret, function, table, db): Resources<'_>,
) -> impl cdk_link::LinkSet<Link> + use<> {
    Everything::links()
        .db(db)
        .reads(bucket)
        .writes(&bucket.under("out/"))
        .r#type(&bucket.under("own/"))
        .sends(queue)
        .receives(&queue.dead_letters())
        .topic(topic)
        .token(secret)
        .helper(function)
        .gets(table)
        .puts(table)
        .table(table)
        .web(&WebService::existing("https://example.com"))
}

pub fn assert_the_service_reads_its_links(deployed: &Deployed) {
    let container = &deployed.json("web/task", "container_definitions")[0];
    let lookup = |name: &str| {
        let variables = container["environment"].as_array()?;
        Some(variables.iter().find(|one| one["name"] == name)?["value"].as_str()?.to_owned())
    };
    let links = Everything::from_variables(lookup).unwrap();
    for (read, path, attribute) in [
        (&links.reads.name, "bucket/bucket", "bucket"),
        (&links.writes.name, "bucket/bucket", "bucket"),
        (&links.sends.url, "queue/queue", "url"),
        (&links.receives.url, "queue/dead-letters", "url"),
        (&links.topic.arn, "topic/topic", "arn"),
        (&links.token.arn, "secret/secret", "arn"),
        (&links.helper.arn, "function/function", "arn"),
        (&links.gets.name, "table/table", "name"),
        (&links.puts.name, "table/table", "name"),
        (&links.table.name, "table/table", "name"),
        (&links.db.host, "db/instance", "address"),
        (&links.db.user, "db/instance", "username"),
        (&links.db.database, "db/instance", "db_name"),
    ] {
        assert_eq!(read, deployed.text(path, attribute));
    }
    assert_eq!(
        [links.reads.prefix, links.writes.prefix, links.r#type.prefix],
        ["", "out/", "own/"]
    );
    assert_eq!((links.db.port, &*links.web.url), (5432, "https://example.com"));

    let without_port = |name: &str| lookup(name).filter(|_| name != "DB_PORT");
    let error = Everything::from_variables(without_port).unwrap_err().to_string();
    assert!(error.contains("DB_PORT is not set") && error.contains("cargo cdktf run"), "{error}");
}

/// Each field's type stands for the link of the same name.
#[test]
fn a_kind_of_link_allows_what_its_method_does() {
    use cdk_link::Provides;
    let stack = &crate::stack(&cdk_core::testing::app(), "one");
    let bucket = &Bucket::existing("arn:aws:s3:::one");
    let table = &Table::existing("arn:aws:dynamodb:us-east-1:123456789012:table/one");
    let queue = &Queue::existing("arn:aws:sqs:us-east-1:123456789012:one");
    let pairs = [
        (Provides::<link::ReadBucket>::provide(bucket), bucket.read()),
        (Provides::<link::WriteBucket>::provide(bucket), bucket.write()),
        (Provides::<link::ReadWriteBucket>::provide(bucket), bucket.read_write()),
        (Provides::<link::ReadTable>::provide(table), table.read()),
        (Provides::<link::WriteTable>::provide(table), table.write()),
        (Provides::<link::ReadWriteTable>::provide(table), table.read_write()),
        (Provides::<link::SendQueue>::provide(queue), queue.send()),
        (Provides::<link::ReceiveQueue>::provide(queue), queue.receive()),
    ];
    let count = pairs.len();
    for (at, (by_type, by_method)) in pairs.into_iter().enumerate() {
        let role = |id: &str| Role::existing(stack, format!("{id}{at}"), "arn:aws:iam::1:role/one");
        role("type").link(by_type);
        role("method").link(by_method);
    }
    let config = cdk_core::testing::synth(stack);
    for at in 0..count {
        let policy = |id: &str| config.at(&format!("{id}{at}/policy")).json()["policy"].clone();
        assert_eq!(policy("type"), policy("method"));
    }
}
