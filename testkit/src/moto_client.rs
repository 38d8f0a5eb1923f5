//! Calls to moto with real signatures, as its enforcement of IAM needs.

use std::process::Command;

use serde_json::{Value, json};

use crate::{Moto, succeed};

impl Moto {
    /// Like [`env`](Self::env), and the AWS provider does not sleep between its polls.
    ///
    /// It would wait for minutes on what moto has done at once. These are the variables with which
    /// the provider's own tests turn that off, and its requests still go to moto.
    pub fn env_without_waits(&self) -> Vec<(String, String)> {
        let more = [("VCR_MODE", "REPLAY_ONLY"), ("VCR_PATH", "unused")];
        [self.env(), more.map(|(name, value)| (name.into(), value.into())).into()].concat()
    }

    /// Makes `calls`, each a `[service, operation, parameters]` in boto's terms, and returns their
    /// answers. That of a call which fails is `{"refused": <HTTP status>}`.
    #[track_caller]
    pub fn call(&self, calls: Value) -> Vec<Value> {
        self.call_as(&[], calls)
    }

    /// Like [`call`](Self::call), with the `credentials` from [`assume_role`](Self::assume_role).
    #[track_caller]
    pub fn call_as(&self, credentials: &[(String, String)], calls: Value) -> Vec<Value> {
        let tools = std::env::var("CDKTF_TOOLS").expect("scripts/tools.sh sets it");
        let mut python = Command::new(format!("{tools}/moto/bin/python"));
        python.args(["-c", include_str!("moto_client.py"), &calls.to_string()]);
        python.envs(self.env()).envs(credentials.iter().cloned());
        python.env("AWS_DEFAULT_REGION", "us-east-1").env("no_proxy", "127.0.0.1");
        serde_json::from_str(&succeed(&mut python)).expect("the script prints a list")
    }

    /// The environment variables with the credentials of the role that has this ARN.
    #[track_caller]
    pub fn assume_role(&self, arn: &str) -> Vec<(String, String)> {
        let request = json!({ "RoleArn": arn, "RoleSessionName": "test" });
        let answer = self.call(json!([["sts", "assume_role", request]])).remove(0);
        let value = |field: &str| answer["Credentials"][field].as_str().expect("a role").to_owned();
        vec![
            ("AWS_ACCESS_KEY_ID".into(), value("AccessKeyId")),
            ("AWS_SECRET_ACCESS_KEY".into(), value("SecretAccessKey")),
            ("AWS_SESSION_TOKEN".into(), value("SessionToken")),
        ]
    }

    /// Says whether moto checks the signature of each request, and the policies of its sender.
    #[track_caller]
    pub fn enforce_iam(&self, is_enforced: bool) {
        let unchecked_requests = if is_enforced { "0" } else { "inf" };
        let url = format!("{}/moto-api/reset-auth", self.endpoint());
        let mut curl = Command::new("curl");
        curl.args(["-fsS", "--noproxy", "*", "-H", "Content-Type: text/plain"]);
        succeed(curl.args(["--data", unchecked_requests, &url]));
    }

    /// The archive of a function, from the answer to `get_function`.
    #[track_caller]
    pub fn download_code(&self, function: &Value) -> Vec<u8> {
        let location = function["Code"]["Location"].as_str().expect("a function with an archive");
        let (host, key) = location.trim_start_matches("https://").split_once('/').expect("a key");
        let bucket = host.split('.').next().expect("a bucket");
        let file = tempfile::NamedTempFile::new().expect("a temporary file");
        let mut curl = Command::new("curl");
        curl.args(["-fsS", "--noproxy", "*", "--user", "test:test"]);
        curl.args(["--aws-sigv4", "aws:amz:us-east-1:s3", "--output"]).arg(file.path());
        succeed(curl.arg(format!("{}/{bucket}/{key}", self.endpoint())));
        std::fs::read(file).expect("curl has written it")
    }

    /// Creates a public zone in Route 53, and returns its id.
    #[track_caller]
    pub fn create_zone(&self, name: &str) -> String {
        let request = json!({ "Name": name, "CallerReference": name });
        let answer = self.call(json!([["route53", "create_hosted_zone", request]])).remove(0);
        answer["HostedZone"]["Id"].as_str().expect("a zone").replace("/hostedzone/", "")
    }
}
