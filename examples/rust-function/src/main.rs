//! A queue feeds a Rust function, which writes each message to a bucket.
//!
//! `cargo cdktf deploy` builds the function from `archiver/`. What it may use is in `links/`.

use archive_links::Archiver;
use cdk_aws::bindings::aws;
use cdk_aws::prelude::*;

fn main() -> cdk_core::Result<()> {
    let app = App::new()?;
    let stack = app.default_stack();
    aws::Provider::builder().region("us-east-1").add_to(&stack);

    let inbox = Queue::builder().allow_destroy(true).add_to(&stack, "inbox");
    let archive = Bucket::builder().allow_destroy(true).add_to(&stack, "archive");

    let archiver = Function::rust("archiver").links(Archiver::links().archive(&archive));
    archiver.add_to(&stack, "archiver").consume(&inbox);

    stack.output("inbox", inbox.url());
    stack.output("archive", archive.name());
    app.synth()
}
