//! Writes each message of a queue to a bucket.
//!
//! The two modules stand in for the crates `lambda_runtime` and `aws-sdk-s3`, so that this example
//! builds in seconds. A real handler would use those.

mod runtime;
mod s3;

use archive_links::Archiver;
use serde_json::Value;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<()> {
    #[allow(deprecated, reason = "the other provider of cryptography takes minutes to build")]
    let cryptography = rustls::crypto::ring::default_provider();
    cryptography.install_default().map_err(|_| "TLS has been set up already")?;
    let links = Archiver::from_env()?;
    runtime::serve(|event| archive(&links, event))
}

fn archive(links: &Archiver, event: &Value) -> Result<()> {
    for message in event["Records"].as_array().ok_or("the event is not from a queue")? {
        let id = message["messageId"].as_str().ok_or("a message has no id")?;
        let body = message["body"].as_str().ok_or("a message has no body")?;
        s3::put_object(&links.archive.name, &format!("messages/{id}.txt"), body)?;
    }
    Ok(())
}
