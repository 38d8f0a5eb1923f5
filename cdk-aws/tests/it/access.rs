//! What the deployed policies allow, and what they do not.

use serde_json::{Value, json};
use testkit::Moto;

use crate::deployed::Deployed;
use crate::simulator;

const ACCOUNT: &str = "123456789012";

/// Asks the simulator about requests, and compares its answers with the expected ones.
struct Requests<'a> {
    deployed: &'a Deployed,
    cases: Vec<(bool, Value)>,
}

impl Requests<'_> {
    /// Each of `actions` on `resource` by the role at `role`, which is allowed unless it starts
    /// with `!`.
    fn by_role(&mut self, role: &str, actions: &str, resource: &str, context: Value) {
        let policy = self.deployed.json(&format!("{role}/policy"), "policy");
        let name = self.deployed.text(&format!("{role}/policy"), "role");
        let principal = format!("arn:aws:iam::{ACCOUNT}:role/{name}");
        let policies = json!({ "identityPolicies": [{ "name": "links", "policy": policy }] });
        self.add(&principal, policies, actions, resource, context);
    }

    /// The same, against the policy of the resource at `path`, by a service or an administrator.
    fn on_resource(&mut self, path: &str, who: &str, actions: &str, arn: &str, context: Value) {
        let everything = json!({
            "Version": "2012-10-17",
            "Statement": [{ "Effect": "Allow", "Action": "*", "Resource": "*" }],
        });
        let own = who.starts_with("arn:").then_some(json!({ "name": "all", "policy": everything }));
        let policies = json!({
            "identityPolicies": Value::from_iter(own),
            "resourcePolicy": self.deployed.json(path, "policy"),
        });
        self.add(who, policies, actions, arn, context);
    }

    fn add(&mut self, principal: &str, policies: Value, actions: &str, arn: &str, context: Value) {
        for action in actions.split_whitespace() {
            let mut simulation = policies.clone();
            simulation["serviceControlPolicies"] = json!([]);
            simulation["resourceControlPolicies"] = json!([]);
            simulation["request"] = json!({
                "principal": principal,
                "action": action.trim_start_matches('!'),
                "resource": { "resource": arn, "accountId": ACCOUNT },
                "contextVariables": context,
            });
            self.cases.push((!action.starts_with('!'), simulation));
        }
    }

    #[track_caller]
    fn assert(self) {
        let answers = simulator::ask(self.cases.iter().map(|case| json!({ "simulate": case.1 })));
        let mut wrong = Vec::new();
        for ((is_allowed, simulation), answer) in self.cases.iter().zip(answers) {
            let is_denied = answer == "ImplicitlyDenied" || answer == "ExplicitlyDenied";
            if !(if *is_allowed { answer == "Allowed" } else { is_denied }) {
                wrong.push(format!("{answer} for {}", simulation["request"]));
            }
        }
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    }
}

pub fn assert_plain_links_in_the_simulator(deployed: &Deployed) {
    let mut may = Requests { deployed, cases: Vec::new() };
    let arn = |path| deployed.text(path, "arn");
    let (bucket, table, queue) = (arn("bucket/bucket"), arn("table/table"), arn("queue/queue"));
    let (topic, secret) = (arn("topic/topic"), arn("secret/secret"));
    let (function, object) = (arn("function/function"), &format!("{bucket}/a*/key"));
    let db_secret =
        deployed.at("db/instance")["master_user_secret"][0]["secret_arn"].as_str().unwrap();
    let stream = |path| format!("{}:log-stream:one", arn(path));
    for (role, actions, resource) in [
        ("reader", "dynamodb:GetItem dynamodb:Query !dynamodb:PutItem !dynamodb:DeleteItem", table),
        ("reader", "!dynamodb:GetItem", &format!("{table}2")),
        ("reader", "secretsmanager:GetSecretValue !secretsmanager:PutSecretValue", secret),
        ("reader", "!secretsmanager:GetSecretValue", db_secret),
        ("reader", "!sns:Publish", topic),
        (
            "writer",
            "dynamodb:PutItem dynamodb:DeleteItem !dynamodb:Scan !dynamodb:DeleteTable",
            table,
        ),
        ("writer", "sns:Publish !sns:Subscribe", topic),
        ("writer", "!sns:Publish", &format!("{topic}2")),
        ("editor", "dynamodb:Scan dynamodb:UpdateItem !dynamodb:UpdateTable", table),
        ("editor", "s3:GetObject s3:PutObject s3:DeleteObject !s3:DeleteObjectVersion", object),
        ("editor", "!s3:GetObject", &format!("{bucket}/ab/key")),
        ("editor", "lambda:InvokeFunctionUrl !lambda:InvokeFunction", function),
        ("invoker", "lambda:InvokeFunction !lambda:UpdateFunctionCode", function),
        ("invoker", "!lambda:InvokeFunction", &format!("{function}2")),
        ("function/role", "sqs:ReceiveMessage sqs:DeleteMessage !sqs:SendMessage", queue),
        ("function/role", "logs:PutLogEvents !logs:GetLogEvents", &stream("function/logs")),
        ("function/role", "!logs:PutLogEvents", &stream("web/logs")),
        ("web/role", "secretsmanager:GetSecretValue", db_secret),
        ("web/execution", "!secretsmanager:GetSecretValue", db_secret),
        ("web/execution", "logs:CreateLogStream", &stream("web/logs")),
        ("web/execution", "!ecr:GetAuthorizationToken", "*"),
    ] {
        may.by_role(role, actions, resource, json!({}));
    }
    may.by_role(
        "editor",
        "lambda:InvokeFunction",
        function,
        json!({ "lambda:InvokedViaFunctionUrl": "true" }),
    );
    may.by_role("editor", "s3:ListBucket", bucket, json!({ "s3:prefix": "a*/2027" }));
    may.by_role("editor", "!s3:ListBucket", bucket, json!({ "s3:prefix": "b/" }));

    let administrator = &format!("arn:aws:iam::{ACCOUNT}:role/administrator");
    let tls = |is_used: bool| json!({ "aws:SecureTransport": is_used.to_string() });
    for (path, action, resource) in [
        ("bucket/policy", "s3:GetObject", object.as_str()),
        ("queue/queue", "sqs:SendMessage", queue),
        ("queue/dead-letters", "sqs:ReceiveMessage", arn("queue/dead-letters")),
        ("topic/policy", "sns:Publish", topic),
    ] {
        may.on_resource(path, administrator, action, resource, tls(true));
        may.on_resource(path, administrator, &format!("!{action}"), resource, tls(false));
    }
    for (path, deletes, resource) in [
        ("queue/queue", "!sqs:DeleteQueue", queue),
        ("bucket/policy", "!s3:DeleteBucket !s3:DeleteBucketPolicy s3:PutBucketPolicy", bucket),
        (
            "secret/policy",
            "!secretsmanager:DeleteSecret !secretsmanager:DeleteResourcePolicy \
             secretsmanager:PutResourcePolicy",
            secret,
        ),
    ] {
        may.on_resource(path, administrator, deletes, resource, tls(true));
    }
    for (action, source) in [("sqs:SendMessage", topic), ("!sqs:SendMessage", &format!("{topic}2"))]
    {
        let context = json!({ "aws:SourceArn": source });
        may.on_resource("queue/queue", "sns.amazonaws.com", action, queue, context);
    }
    may.assert();
}

pub fn assert_tuned_links_in_the_simulator(deployed: &Deployed) {
    let mut may = Requests { deployed, cases: Vec::new() };
    let arn = |path| deployed.text(path, "arn");
    let repository = |name: &str| format!("arn:aws:ecr:us-east-1:{ACCOUNT}:repository/{name}");
    let index = |name: &str| format!("{}/index/{name}", arn("table/table"));
    let interface = &format!("arn:aws:ec2:us-east-1:{ACCOUNT}:network-interface/eni-1");
    for (role, actions, resource) in [
        ("web/execution", "ecr:GetAuthorizationToken", "*"),
        ("web/execution", "ecr:BatchGetImage !ecr:PutImage", &repository("team/web")),
        ("web/execution", "!ecr:BatchGetImage", &repository("team/other")),
        ("web/execution", "secretsmanager:GetSecretValue", arn("secret/secret")),
        ("web/role", "!secretsmanager:GetSecretValue", arn("secret/secret")),
        ("web/role", "dynamodb:Query", &index("by-owner")),
        ("web/role", "!dynamodb:Query", &index("other")),
        ("worker/role", "ec2:DeleteNetworkInterface", interface),
    ] {
        may.by_role(role, actions, resource, json!({}));
    }
    let from_code = json!({ "lambda:SourceFunctionArn": arn("worker/function") });
    may.by_role("worker/role", "!ec2:DeleteNetworkInterface", interface, from_code);

    // A key's own policy must leave the decision to IAM, as its default one does.
    let key = arn("key");
    let account = json!({ "Version": "2012-10-17", "Statement": [{
        "Effect": "Allow",
        "Principal": { "AWS": format!("arn:aws:iam::{ACCOUNT}:root") },
        "Action": "kms:*",
        "Resource": "*",
    }] });
    let first = may.cases.len();
    let via =
        |service: &str| json!({ "kms:ViaService": format!("{service}.us-east-1.amazonaws.com") });
    may.by_role("web/role", "kms:GenerateDataKey !kms:ScheduleKeyDeletion", key, via("s3"));
    may.by_role("web/role", "!kms:Decrypt", key, via("secretsmanager"));
    may.by_role("web/role", "!kms:Decrypt", key, json!({}));
    may.by_role("worker/role", "kms:Decrypt !kms:GenerateDataKey", key, via("sqs"));
    may.by_role("outside", "kms:Decrypt !kms:GenerateDataKey", key, via("s3"));
    may.cases[first..].iter_mut().for_each(|case| case.1["resourcePolicy"] = account.clone());

    for (not, source) in [("", ACCOUNT), ("!", "210987654321")] {
        let (alarms, context) =
            ("cloudwatch.amazonaws.com", json!({ "aws:SourceAccount": source }));
        let (publish, encrypt) = (format!("{not}sns:Publish"), format!("{not}kms:GenerateDataKey"));
        may.on_resource("alerts/policy", alarms, &publish, arn("alerts/topic"), context.clone());
        may.on_resource("alerts/key", alarms, &encrypt, arn("alerts/key"), context);
    }
    may.assert();
}

/// No statement that allows has a wildcard action, or a wildcard resource that could be narrower.
pub fn assert_no_needless_wildcard(deployed: &Deployed) {
    let items = |value: &Value| value.as_array().cloned().unwrap_or_else(|| vec![value.clone()]);
    let (mut checked, mut on_everything) = (0, Vec::new());
    // These two have the policy that AWS gives them, and a topic's is also in its own resource.
    let is_ours = |path: &str, address: &str| {
        !(address.starts_with("aws_vpc_endpoint.") || address.starts_with("aws_sns_topic."))
            && path.split_once('/').is_some_and(|(_, below)| below != "key")
    };
    for (path, resource) in
        deployed.resources.iter().filter(|(path, one)| is_ours(path, &one.address))
    {
        let Some(Ok(policy)) = resource.attributes["policy"].as_str().map(str::parse::<Value>)
        else {
            continue;
        };
        for statement in items(&policy["Statement"]).iter().filter(|one| one["Effect"] == "Allow") {
            for (action, arn) in items(&statement["Action"]).iter().flat_map(|action| {
                items(&statement["Resource"]).into_iter().map(move |arn| (action, arn))
            }) {
                let (action, arn) = (action.as_str().unwrap(), arn.as_str().unwrap());
                assert!(!action.contains(['*', '?']), "{path}: {action}");
                checked += 1;
                if arn == "*" {
                    // In a key's policy, this means the key. Lambda requires it of EC2's actions.
                    if !(resource.address.starts_with("aws_kms_key.") || action.starts_with("ec2:"))
                    {
                        on_everything.push(json!({ "describe": action }));
                    }
                    continue;
                }
                // The names of objects and of log streams are chosen at run time.
                let is_open_ended = arn.starts_with("arn:aws:s3:::") && arn.ends_with("/*")
                    || arn.ends_with(":log-stream:*");
                let fixed = if is_open_ended { &arn[..arn.len() - 1] } else { arn };
                assert!(!fixed.replace("${*}", "").contains(['*', '?']), "{path}: {arn}");
            }
        }
    }
    assert!(checked > 30);
    for action in simulator::ask(on_everything) {
        assert_eq!(action["resources"], 0, "{action} takes a resource");
    }
}

pub fn assert_links_under_enforcement(moto: &Moto, deployed: &Deployed) {
    let bucket = deployed.text("bucket/bucket", "bucket");
    let (queue, other_queue) =
        (deployed.text("queue/queue", "url"), deployed.text("queue/dead-letters", "url"));
    let object = |bucket: &str| json!({ "Bucket": bucket, "Key": "one" });
    let mapping = deployed.text("function/queues/queue", "uuid");
    // Moto on loopback has no TLS, so the bucket refuses everybody until its policy is gone. The
    // function would take the queue's messages.
    let prepared = moto.call(json!([
        ["s3", "put_object", object(bucket)],
        ["s3", "delete_bucket_policy", { "Bucket": bucket }],
        ["s3", "create_bucket", { "Bucket": "other" }],
        ["s3", "put_object", object("other")],
        ["lambda", "delete_event_source_mapping", { "UUID": mapping }],
    ]));
    assert_eq!(prepared[0]["refused"], 403);
    assert!(prepared[1..].iter().all(|answer| answer["refused"].is_null()), "{prepared:?}");
    let [writer, reader] =
        ["writer/role", "reader/role"].map(|role| moto.assume_role(deployed.text(role, "arn")));
    moto.enforce_iam(true);

    let calls = json!([
        ["s3", "put_object", object(bucket)],
        ["sqs", "send_message", { "QueueUrl": queue, "MessageBody": "one" }],
        ["s3", "get_object", object(bucket)],
        ["s3", "list_objects_v2", { "Bucket": bucket }],
        ["sqs", "receive_message", { "QueueUrl": queue }],
        // No link allows the rest.
        ["s3", "delete_object", object(bucket)],
        ["s3", "put_bucket_policy", { "Bucket": bucket, "Policy": "{}" }],
        ["s3", "put_object", object("other")],
        ["s3", "get_object", object("other")],
        ["sqs", "purge_queue", { "QueueUrl": queue }],
        ["sqs", "send_message", { "QueueUrl": other_queue, "MessageBody": "one" }],
        ["sqs", "receive_message", { "QueueUrl": other_queue }],
    ]);
    for (role, allowed) in [(&writer, 0..2), (&reader, 2..5)] {
        let answers = moto.call_as(role, calls.clone());
        for (at, answer) in answers.iter().enumerate() {
            let refusal = if allowed.contains(&at) { Value::Null } else { json!(403) };
            assert_eq!(answer["refused"], refusal, "{}", calls[at]);
        }
        assert!(!allowed.contains(&4) || answers[4]["Messages"][0]["Body"] == "one");
    }
}
