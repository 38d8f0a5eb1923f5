//! The Lambda Runtime API, from which a function takes its events.

use serde_json::{Value, json};

use crate::Result;

/// Calls `handle` with each event, until Lambda ends the process.
pub fn serve(handle: impl Fn(&Value) -> Result<()>) -> Result<()> {
    let host = std::env::var("AWS_LAMBDA_RUNTIME_API")?;
    let api = format!("http://{host}/2018-06-01/runtime/invocation");
    loop {
        let mut next = ureq::get(format!("{api}/next")).call()?;
        let event = serde_json::from_reader(next.body_mut().as_reader())?;
        let id = next.headers().get("lambda-runtime-aws-request-id").ok_or("an event has no id")?;
        let (outcome, answer) = match handle(&event) {
            Ok(()) => ("response", Value::Null),
            Err(error) => ("error", json!({ "errorMessage": error.to_string() })),
        };
        ureq::post(format!("{api}/{}/{outcome}", id.to_str()?)).send(answer.to_string())?;
    }
}
