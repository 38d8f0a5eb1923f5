//! One request to S3, signed with the credentials that Lambda puts into the environment.

use std::env;
use std::time::SystemTime;

use ring::{digest, hmac};

use crate::Result;

/// Writes an object. Its `key` must need no escapes in a URL.
pub fn put_object(bucket: &str, key: &str, body: &str) -> Result<()> {
    let region = env::var("AWS_REGION")?;
    let endpoint = env::var("AWS_ENDPOINT_URL")
        .unwrap_or_else(|_| format!("https://s3.{region}.amazonaws.com"));
    let (_, host) = endpoint.split_once("://").ok_or("the endpoint is not a URL")?;
    let path = format!("/{bucket}/{key}");
    let now = humantime::format_rfc3339_seconds(SystemTime::now());
    let (time, body_hash) = (now.to_string().replace(['-', ':'], ""), sha256(body));
    let headers = [
        ("host", host),
        ("x-amz-content-sha256", &body_hash),
        ("x-amz-date", &time),
        ("x-amz-security-token", &env::var("AWS_SESSION_TOKEN")?),
    ];

    let names = headers.map(|(name, _)| name).join(";");
    let lines = headers.map(|(name, value)| format!("{name}:{value}\n")).concat();
    let summary = sha256(&format!("PUT\n{path}\n\n{lines}\n{names}\n{body_hash}"));
    let scope = format!("{}/{region}/s3/aws4_request", &time[..8]);
    let text = format!("AWS4-HMAC-SHA256\n{time}\n{scope}\n{summary}");
    let secret = format!("AWS4{}", env::var("AWS_SECRET_ACCESS_KEY")?).into_bytes();
    let signature = hex(&scope.split('/').chain([&*text]).fold(secret, sign));
    let authorization = format!(
        "AWS4-HMAC-SHA256 Credential={}/{scope}, SignedHeaders={names}, Signature={signature}",
        env::var("AWS_ACCESS_KEY_ID")?
    );

    let request = ureq::put(format!("{endpoint}{path}")).header("authorization", authorization);
    headers
        .iter()
        .fold(request, |request, (name, value)| request.header(*name, *value))
        .send(body)?;
    Ok(())
}

fn sign(key: Vec<u8>, text: &str) -> Vec<u8> {
    hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), text.as_bytes()).as_ref().into()
}

fn sha256(text: &str) -> String {
    hex(digest::digest(&digest::SHA256, text.as_bytes()).as_ref())
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
