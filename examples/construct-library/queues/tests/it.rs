//! Unit tests of the library. They need no project, no Terraform and no AWS.

use cdk_core::prelude::*;
use cdk_core::testing;
use queues::WorkQueue;
use queues::bindings::aws::{self, S3Bucket, SqsQueue};

fn stack_with_policy() -> Stack {
    let app = testing::app();
    queues::enforce_policy(&app);
    let stack = app.default_stack();
    aws::Provider::builder().add_to(&stack);
    stack
}

#[test]
fn failures_go_to_the_second_queue() {
    let stack = stack_with_policy();
    let work = WorkQueue::new(&stack, "emails", 5);

    let config = testing::synth(&stack);
    assert_eq!(config.all::<SqsQueue>().len(), 2);
    let redrive = fns::jsonencode(
        object!({ "deadLetterTargetArn": work.failures.arn(), "maxReceiveCount": 5 }),
    );
    config.assert_has::<SqsQueue>(object!({ "name": "emails", "redrive_policy": redrive }));
    // A changed address would destroy a user's queue, so the snapshot guards those too.
    config.assert_snapshot("tests/emails.json");
}

#[test]
fn zero_attempts_are_refused() {
    let stack = stack_with_policy();
    WorkQueue::new(&stack, "emails", 0);
    assert_eq!(
        testing::try_synth(&stack).unwrap_err().faults()[0].cause,
        "a work queue needs at least one attempt"
    );
}

#[test]
fn every_queue_is_encrypted_one_way() {
    let stack = stack_with_policy();
    SqsQueue::builder().add_to(&stack, "plain");
    SqsQueue::builder().kms_master_key_id("alias/ours").add_to(&stack, "keyed");

    let config = testing::synth(&stack);
    config.at("plain").assert_matches(object!({ "sqs_managed_sse_enabled": true }));
    config.at("keyed").assert_matches(object!({ "sqs_managed_sse_enabled": null }));
}

#[test]
fn a_public_bucket_is_refused() {
    let stack = stack_with_policy();
    S3Bucket::builder().add_to(&stack, "closed");
    S3Bucket::builder().set_argument("acl", "public-read").add_to(&stack, "open");

    let error = testing::try_synth(&stack).unwrap_err();
    assert_eq!(
        Vec::from_iter(error.faults().iter().map(|fault| &fault.construct_path)),
        ["default/open"]
    );
}
