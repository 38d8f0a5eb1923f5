//! A construct library is an ordinary crate: functions and structs that take a [`Scope`]. It has
//! narrow bindings of its own, which work beside those of any app.

pub mod bindings;

use bindings::aws::{S3Bucket, SqsQueue};
use cdk_core::prelude::*;

/// The longest that SQS keeps a message.
const FOURTEEN_DAYS: u32 = 14 * 24 * 60 * 60;

/// A queue, and a second one for the messages that keep failing.
pub struct WorkQueue {
    /// Where work is sent.
    pub queue: SqsQueue,
    /// Where a message goes after its last attempt.
    pub failures: SqsQueue,
}

impl WorkQueue {
    /// Adds the queue `name`, which delivers a message up to `attempts` times.
    #[track_caller]
    pub fn new(scope: &Scope, name: &str, attempts: u16) -> Self {
        let scope = scope.scope(name);
        if attempts == 0 {
            scope.error("a work queue needs at least one attempt");
        }
        let failures = SqsQueue::builder()
            .name(format!("{name}-failures"))
            .message_retention_seconds(FOURTEEN_DAYS)
            .add_to(&scope, "failures");
        let redrive =
            object!({ "deadLetterTargetArn": failures.arn(), "maxReceiveCount": attempts });
        let queue = SqsQueue::builder()
            .name(name)
            .redrive_policy(fns::jsonencode(redrive))
            .add_to(&scope, "queue");
        scope.tag_all(map! { "Queue" => name });
        Self { queue, failures }
    }
}

/// Encrypts every queue of `app` and refuses public buckets, whoever added them.
pub fn enforce_policy(app: &App) {
    app.aspect(|queue: &mut Node<SqsQueue>| {
        // AWS takes one kind of encryption or the other.
        if queue.argument("kms_master_key_id") == Argument::Unset {
            queue.edit(|queue| queue.sqs_managed_sse_enabled(true));
        }
    });
    app.policy(|bucket: &Node<S3Bucket>| match bucket.argument("acl") {
        Argument::Unset => {}
        acl if acl == "private" => {}
        _ => bucket.error("a bucket's `acl` must be \"private\""),
    });
}
