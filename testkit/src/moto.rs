//! An imitation of AWS on loopback.

use std::fs::{self, File};
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use crate::{spawn, succeed, wait_until};

const SERVER: &str = concat!(include_str!("moto_gaps.py"), include_str!("moto_server.py"));

/// A moto server of its own, which stops when this is dropped.
///
/// Give Terraform [`Moto::env`], and the provider `s3_use_path_style = true` if it manages buckets.
#[derive(Debug)]
pub struct Moto {
    server: Child,
    endpoint: String,
    _folder: TempDir,
}

impl Moto {
    /// Starts a server on a free port, and waits until it listens.
    #[track_caller]
    pub fn start() -> Self {
        let folder = tempfile::tempdir().expect("a temporary folder");
        let log = folder.path().join("log");
        let tools = std::env::var("CDKTF_TOOLS").expect("scripts/tools.sh sets it");
        let mut command = Command::new(format!("{tools}/moto/bin/python"));
        command
            .args(["-c", SERVER, "--host", "127.0.0.1", "--port", "0"])
            .stdin(Stdio::null())
            .stdout(Stdio::null());
        let server = spawn(command.stderr(File::create(&log).expect("a log file")));
        let mut moto = Self { server, endpoint: String::new(), _folder: folder };
        moto.endpoint = wait_until("moto listens", || {
            let log = fs::read_to_string(&log).ok()?;
            assert!(matches!(moto.server.try_wait(), Ok(None)), "moto stopped:\n{log}");
            Some(log.split_once("Running on ")?.1.split_once('\n')?.0.trim().to_owned())
        });
        moto
    }

    /// The server's address, such as `http://127.0.0.1:41234`.
    pub fn endpoint(&self) -> &str {
        &self.endpoint
    }

    /// Creates an S3 bucket, as a backend needs one.
    #[track_caller]
    pub fn create_bucket(&self, name: &str) {
        succeed(Command::new("curl").args([
            "-fsS",
            "--noproxy",
            "*",
            "-XPUT",
            &format!("{}/{name}", self.endpoint),
        ]));
    }

    /// Calls a `service` whose API takes a form, such as EC2, and returns the answer.
    #[track_caller]
    pub fn call_form(&self, service: &str, fields: &[(&str, &str)]) -> String {
        let mut curl = self.request(service);
        for (name, value) in fields {
            curl.args(["--data-urlencode", &format!("{name}={value}")]);
        }
        succeed(&mut curl)
    }

    /// Calls the operation `target` of a `service` whose API takes JSON, and returns the answer.
    #[track_caller]
    pub fn call_json(&self, service: &str, target: &str, body: &str) -> String {
        let mut curl = self.request(service);
        curl.args(["-H", "Content-Type: application/x-amz-json-1.0", "-H"]);
        succeed(curl.args([&format!("X-Amz-Target: {target}"), "--data-raw", body]))
    }

    /// Moto finds the service in the credential's scope, and checks no signature.
    fn request(&self, service: &str) -> Command {
        let scope = format!("test/20200101/us-east-1/{service}/aws4_request");
        let header = format!("Authorization: AWS4-HMAC-SHA256 Credential={scope}");
        let mut curl = Command::new("curl");
        curl.args(["-sS", "--fail-with-body", "--noproxy", "*", "-H", &header, &self.endpoint]);
        curl
    }

    /// Calls an action of DynamoDB, such as `Scan`, and returns its answer.
    #[track_caller]
    pub fn dynamodb(&self, action: &str, request: &str) -> String {
        self.call_json("dynamodb", &format!("DynamoDB_20120810.{action}"), request)
    }

    /// Creates a table for the `dynamodb_table` of a backend.
    #[track_caller]
    pub fn create_lock_table(&self, name: &str) {
        let request = serde_json::json!({
            "TableName": name,
            "BillingMode": "PAY_PER_REQUEST",
            "KeySchema": [{"AttributeName": "LockID", "KeyType": "HASH"}],
            "AttributeDefinitions": [{"AttributeName": "LockID", "AttributeType": "S"}],
        });
        self.dynamodb("CreateTable", &request.to_string());
    }

    /// The variables that send the AWS provider and the `s3` backend here, and nowhere else.
    pub fn env(&self) -> Vec<(String, String)> {
        let env = [
            ("AWS_ENDPOINT_URL", self.endpoint()),
            ("AWS_ACCESS_KEY_ID", "test"),
            ("AWS_SECRET_ACCESS_KEY", "test"),
            ("AWS_REGION", "us-east-1"),
            ("AWS_EC2_METADATA_DISABLED", "true"),
            // S3 Control puts the account id before the host name, so only a proxy can send its
            // requests here.
            ("HTTP_PROXY", self.endpoint()),
            ("HTTPS_PROXY", self.endpoint()),
            ("NO_PROXY", "localhost"),
            ("no_proxy", "localhost"),
        ];
        env.map(|(name, value)| (name.to_owned(), value.to_owned())).into()
    }
}

impl Drop for Moto {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
