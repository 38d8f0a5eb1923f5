//! What the two editions of the program in `bin/` share: the provider `acme`, which speaks to the
//! tests' server, and a resource that holds every supported type.

#![forbid(unsafe_code)]
#![allow(missing_docs)]

pub mod echo;

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use cdk_core::prelude::*;
use cdk_provider::{DataSource, Lookup, PlainValue, Provider, Result, block_on, interrupt};
use serde_json::Value as Json;

/// An in-house API.
#[derive(Provider)]
pub struct Acme {
    /// Its host and port.
    pub endpoint: String,
    #[resource(sensitive)]
    pub token: String,
}

impl Acme {
    /// The answer to a request, or `None` for 404.
    pub fn send(&self, method: &str, path: &str, body: Json) -> Result<Option<Json>> {
        let (Self { endpoint, token }, body) = (self, body.to_string());
        let head = format!("Authorization: {token}\r\nContent-Length: {}", body.len());
        println!("{method} {path} with {token}: {body}");
        eprintln!("on standard error too: {token:?}");
        let (mut stream, mut answer) = (TcpStream::connect(endpoint)?, String::new());
        write!(stream, "{method} {path} HTTP/1.0\r\n{head}\r\n\r\n{body}")?;
        stream.read_to_string(&mut answer)?;
        let (head, body) = answer.split_once("\r\n\r\n").ok_or("the answer has no body")?;
        match head.split(' ').nth(1) {
            Some("200") => Ok(Some(serde_json::from_str(body)?)),
            Some("404") => Ok(None),
            _ => Err(format!("the server says: {body}"))?,
        }
    }
}

#[derive(PlainValue, Default)]
pub struct Limits {
    pub soft: u32,
    #[resource(default = 100)]
    pub hard: u32,
}

#[derive(PlainValue)]
pub struct Saved {
    pub id: String,
    pub revision: u64,
    #[resource(sensitive, stable)]
    pub key: String,
}

impl Saved {
    pub fn of(row: &Json) -> Self {
        let text = |name: &str| row[name].as_str().unwrap_or_default().to_owned();
        Self { id: text("id"), revision: row["revision"].as_u64().unwrap_or(0), key: text("key") }
    }
}

#[derive(DataSource)]
#[resource(provider = Acme)]
pub struct Quota {
    #[resource(default = "east")]
    zone: String,
}

#[derive(PlainValue)]
pub struct Allowed {
    rows: u64,
}

impl Lookup for Quota {
    type Output = Allowed;

    fn read(&self) -> Result<Allowed> {
        block_on(async {
            tokio::select! {
                () = tokio::time::sleep(Duration::from_millis(1)) => Ok(()),
                () = interrupt().raised() => Err("interrupted"),
            }
        })?;
        let quota = Self::provider().send("GET", &format!("/quota/{}", self.zone), Json::Null)?;
        Ok(Allowed { rows: quota.and_then(|it| it.as_u64()).ok_or("no such zone")? })
    }
}

/// The app in the working folder, and what the test wants in it.
pub fn start() -> (App, Json) {
    let wanted = std::env::args().nth(1).expect("the test passes JSON");
    (App::in_project(".").unwrap(), serde_json::from_str(&wanted).unwrap())
}

/// Adds the provider, whose settings come from variables.
pub fn configure(stack: &Stack) {
    let token = Variable::<String>::builder().add_to(stack, "token");
    Acme::builder().endpoint(stack.variable::<String>("endpoint")).token(token).add_to(stack);
}
