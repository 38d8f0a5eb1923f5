//! The queues: `SIZE` resources, half of them queues and half parameters that hold a queue's URL.

use aws::{SqsQueue, SsmParameter};
use cdk_core::prelude::*;

fn main() -> cdk_core::Result<()> {
    let size: usize =
        std::env::var("SIZE").ok().and_then(|size| size.parse().ok()).expect("SIZE is a number");
    let app = App::new()?;
    let stack = app.default_stack();
    aws::Provider::builder().region("us-east-1").add_to(&stack);

    for n in 0..size / 2 {
        let queue = SqsQueue::builder()
            .name(format!("queue-{n}"))
            .visibility_timeout_seconds(3600)
            .tags(map! { "env" => "prod", "index" => n.to_string(), "team" => "platform" })
            .add_to(&stack, format!("queue{n}"));
        SsmParameter::builder()
            .name(format!("/queues/{n}"))
            .type_("String")
            .value(template!("url={}", queue.url()))
            .add_to(&stack, format!("parameter{n}"));
    }

    app.synth()
}
