//! The constructs, applied by the real aws provider to moto, and judged by a simulator of IAM.
//!
//! This is one program, so that the tests which mostly wait do so side by side.

mod access;
mod changes;
mod deployed;
mod frozen;
mod links;
mod mistakes;
mod programs;
mod simulator;

use cdk_aws::bindings::aws;
use cdk_aws::prelude::*;

/// The stack `name` of `app`, with the provider.
fn stack(app: &App, name: &str) -> Stack {
    let stack = app.stack(name);
    aws::Provider::builder().region("us-east-1").add_to(&stack);
    stack
}

/// A function whose code is of no interest.
fn function() -> cdk_aws::FunctionBuilder {
    let code = Asset::zip(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/handler.py"));
    Function::asset(code, "python3.13", "handler.handle")
}
