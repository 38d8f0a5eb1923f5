//! Each construct applies, has the settings that its documentation gives, and plans clean.

use std::fs;

use cdk_aws::prelude::App;
use cdk_deploy::{Assembly, Deployer, Engine, Options, Project};
use serde_json::{Value, json};
use tempfile::TempDir;
use testkit::{Moto, Resources};

use crate::{access, programs};

/// A project, and an AWS of its own.
pub struct Account {
    pub moto: Moto,
    engine: &'static str,
    project: TempDir,
}

impl Account {
    pub fn new(engine: &'static str) -> Self {
        let project = tempfile::tempdir().unwrap();
        fs::write(project.path().join("cdktf.json"), "{}").unwrap();
        Self { moto: Moto::start(), engine, project }
    }

    /// Synthesizes `program`, and gives `command` a deployer for it.
    pub fn with<T>(&self, program: impl FnOnce(&App), command: impl FnOnce(&Deployer) -> T) -> T {
        self.with_options(Options::default(), program, command)
    }

    pub fn with_options<T>(
        &self,
        options: Options,
        program: impl FnOnce(&App),
        command: impl FnOnce(&Deployer) -> T,
    ) -> T {
        let app = App::in_project(self.project.path()).unwrap();
        program(&app);
        app.synth().unwrap();
        let assembly = Assembly::read(&Project::open(self.project.path()).unwrap()).unwrap();
        let engine = Engine::named(self.engine).unwrap().envs(self.moto.env_without_waits());
        command(&Deployer::new(&assembly, engine).options(options))
    }

    /// Deploys a program of one stack, which must then plan clean. Returns its state.
    pub fn deploy(&self, program: impl FnOnce(&App)) -> Deployed {
        let (stack, plan) = self.with(program, |deployer| {
            deployer.deploy(&["*"], |_| true).unwrap();
            deployer.diff(&["*"]).unwrap().pop_first().unwrap()
        });
        assert!(
            plan.as_ref().is_some_and(|plan| !plan.has_changes),
            "{:#?}",
            plan.unwrap().changes
        );
        let root = self.project.path();
        let state = fs::read_to_string(root.join(format!("terraform.{stack}.tfstate"))).unwrap();
        let mut resources = Resources::default();
        resources.add(&root.join("cdktf.out/stacks").join(&stack), &state.parse().unwrap());
        Deployed { stack, state, resources }
    }
}

/// The state of a stack. Its methods take paths below the stack.
pub struct Deployed {
    stack: String,
    state: String,
    pub resources: Resources,
}

impl Deployed {
    pub fn at(&self, path: &str) -> &Value {
        &self.resources[&format!("{}/{path}", self.stack)]
    }

    pub fn text(&self, path: &str, attribute: &str) -> &str {
        self.resources.text(&format!("{}/{path}", self.stack), attribute)
    }

    pub fn json(&self, path: &str, attribute: &str) -> Value {
        self.resources.json(&format!("{}/{path}", self.stack), attribute)
    }

    /// Checks that the state has the one resource of the type `first` deleted before all those whose
    /// type starts with `rest`.
    #[track_caller]
    fn assert_deleted_first(&self, first: &str, rest: &str) {
        let state: Value = self.state.parse().unwrap();
        let resources = state["resources"].as_array().unwrap().iter();
        let (guards, others): (Vec<_>, Vec<_>) = resources
            .filter(|it| it["type"].as_str().unwrap().starts_with(rest))
            .partition(|it| it["type"] == first);
        assert!(guards.len() == 1 && others.len() > 1);
        let later = guards[0]["instances"][0]["dependencies"].as_array().unwrap();
        for other in others {
            let address = ["type", "name"].map(|key| other[key].as_str().unwrap()).join(".");
            assert!(later.contains(&json!(address)), "{address} is not among {later:?}");
        }
    }

    /// Checks `{ path: { JSON pointer: value } }`, and reports every difference.
    #[track_caller]
    fn assert_has(&self, expected: Value) {
        let mut differences = Vec::new();
        for (path, attributes) in expected.as_object().unwrap() {
            for (pointer, value) in attributes.as_object().unwrap() {
                let found = self.at(path).pointer(&format!("/{pointer}"));
                if found != Some(value) {
                    differences.push(format!("{path} {pointer}: {found:?} is not {value}"));
                }
            }
        }
        assert!(differences.is_empty(), "{differences:#?}");
    }
}

#[test]
fn the_defaults_are_safe() {
    let account = Account::new("terraform");
    let deployed = account.deploy(programs::defaults);
    deployed.assert_has(json!({
        "vpc/public-a/subnet": { "cidr_block": "10.0.0.0/21", "map_public_ip_on_launch": false },
        "vpc/private-b/subnet": { "cidr_block": "10.0.72.0/21", "availability_zone": "us-east-1b" },
        "vpc/private-b/default-route": { "nat_gateway_id": deployed.at("vpc/public-b/nat")["id"] },
        "vpc/default-firewall": { "ingress": [], "egress": [] },
        "bucket/bucket": { "force_destroy": false },
        "bucket/public-access-block": { "block_public_policy": true, "ignore_public_acls": true },
        "bucket/versioning": { "versioning_configuration/0/status": "Enabled" },
        "queue/queue": { "sqs_managed_sse_enabled": true, "visibility_timeout_seconds": 180 },
        "queue/dead-letters": { "message_retention_seconds": 1_209_600 },
        "topic/topic": { "kms_master_key_id": "alias/aws/sns" },
        "table/table": {
            "deletion_protection_enabled": true,
            "point_in_time_recovery/0/enabled": true,
        },
        "secret/secret": { "recovery_window_in_days": 30 },
        "db/instance": {
            "storage_encrypted": true,
            "publicly_accessible": false,
            "deletion_protection": true,
            "skip_final_snapshot": false,
            "backup_retention_period": 7,
            "password": null,
        },
        "db/parameters": { "family": "postgres17" },
        "db/logs": { "retention_in_days": 30 },
        "web/front/lb": { "internal": true },
        "web/service": { "network_configuration/0/assign_public_ip": false },
        "web/logs": { "retention_in_days": 30 },
        "function/logs": { "retention_in_days": 30 },
        "function/url": { "authorization_type": "AWS_IAM" },
    }));
    let redrive = deployed.json("queue/queue", "redrive_policy");
    assert_eq!(redrive["deadLetterTargetArn"], deployed.at("queue/dead-letters")["arn"]);

    let name = deployed.text("queue/queue", "name");
    let random = name.strip_prefix("plain-queue-").unwrap();
    assert!(random.len() == 8 && random.chars().all(|digit| digit.is_ascii_hexdigit()), "{name}");
    assert_eq!(deployed.text("queue/dead-letters", "name"), format!("{name}-dead"));

    let refusal = account.with(programs::defaults, |deployer| {
        deployer.destroy(&["*"], |_| panic!("the plan must fail")).unwrap_err()
    });
    assert!(format!("{refusal:?}").contains("prevent_destroy"), "{refusal:?}");

    access::assert_no_needless_wildcard(&deployed);
    crate::links::assert_the_service_reads_its_links(&deployed);
    access::assert_plain_links_in_the_simulator(&deployed);
    access::assert_links_under_enforcement(&account.moto, &deployed);
}

#[test]
fn the_options_apply() {
    let account = Account::new("tofu");
    let zone_id = account.moto.create_zone("example.com");
    let deployed = account.deploy(|app| programs::options(app, &zone_id));
    let (key, alerts) = (&deployed.at("key")["arn"], &deployed.at("alerts/topic")["arn"]);
    let foreign =
        |service: &str, name: &str| format!("arn:aws:{service}:eu-west-1:210987654321:{name}");
    deployed.assert_has(json!({
        "vpc/private-c/subnet": { "cidr_block": "10.4.21.0/25" },
        "vpc/private-a/default-route": { "nat_gateway_id": deployed.at("vpc/public-c/nat")["id"] },
        "bucket/encryption": {
            "rule/0/apply_server_side_encryption_by_default/0/kms_master_key_id": key,
        },
        "bucket/lifecycle": { "rule/0/expiration/0/days": 90 },
        "queue/queue": { "fifo_queue": true, "kms_master_key_id": key, "delay_seconds": 5 },
        "topic/topic": { "name": "events.fifo" },
        "table/table": { "range_key": "at", "global_secondary_index/0/name": "by-owner" },
        "db/instance": { "multi_az": true, "db_name": "shop", "deletion_protection": false },
        "web/front/https": {
            "protocol": "HTTPS",
            "certificate_arn": deployed.at("web/front/certificate")["arn"],
        },
        "web/front/targets": { "health_check/0/path": "/health" },
        "web/scaling/target": { "min_capacity": 1, "max_capacity": 8 },
        "worker/function": {
            "environment/0/variables/WEB_URL": "https://web.example.com",
            "environment/0/variables/REPORTS_DATABASE": "reports",
            "environment/0/variables/MODE": "fast",
        },
        "worker/links/WEB/in": {
            "security_group_id": deployed.at("web/front/firewall/group")["id"],
            "from_port": 443,
        },
        "worker/schedules/often/rule": { "schedule_expression": "rate(5 minutes)" },
        "image/function": { "environment/0/variables": {
            "BUCKET_NAME": "old",
            "BUCKET_PREFIX": "in/",
            "QUEUE_URL": "https://sqs.eu-west-1.amazonaws.com/210987654321/old",
            "TOPIC_ARN": foreign("sns", "old"),
            "TABLE_NAME": "old",
            "FUNCTION_ARN": foreign("lambda", "function:old"),
            "WEB_URL": "https://old.example.com",
            "DB_HOST": "old.example.com",
            "DB_PORT": "6432",
            "DB_DATABASE": "postgres",
            "DB_USER": "postgres",
            "DB_SECRET_ARN": foreign("secretsmanager", "secret:login-AbCdEf"),
        } },
        "outside/policy": { "role": "ci" },
        "slow/alarm": { "extended_statistic": "p99", "alarm_actions": [alerts] },
        "full/alarm": { "treat_missing_data": "breaching" },
    }));
    let containers = deployed.json("web/task", "container_definitions");
    let main = containers.as_array().unwrap().iter().find(|one| one["name"] == "app").unwrap();
    let secret = &deployed.at("secret/secret")["arn"];
    assert_eq!(main["secrets"], json!([{ "name": "TOKEN", "valueFrom": secret }]));
    assert_eq!(main["environment"][1], json!({ "name": "MODE", "value": "${literal}" }));

    // When a construct leaves the program, AWS refuses to delete its policy, which keeps the rest.
    deployed.assert_deleted_first("aws_s3_bucket_policy", "aws_s3_bucket");
    deployed.assert_deleted_first("aws_secretsmanager_secret_policy", "aws_secretsmanager_secret");

    let read = json!([["secretsmanager", "get_secret_value", { "SecretId": secret }]]);
    let answer = account.moto.call(read).remove(0);
    let value = answer["SecretString"].as_str().unwrap();
    assert!(value.len() == 40 && !deployed.state.contains(value));

    // The stack's name is longer than any of these.
    for (path, attribute, limit) in [
        ("bucket/bucket", "bucket", 63),
        ("queue/dead-letters", "name", 80),
        ("db/instance", "identifier", 63),
        ("web/front/lb", "name", 32),
        ("web/execution/role", "name", 64),
        ("worker/function", "function_name", 64),
        ("worker/schedules/nightly/rule", "name", 64),
    ] {
        assert!(deployed.text(path, attribute).len() <= limit, "{path}");
    }

    access::assert_no_needless_wildcard(&deployed);
    access::assert_tuned_links_in_the_simulator(&deployed);
}
