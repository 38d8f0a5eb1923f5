//! The queues of ../queues.rs, for terrars.

use std::collections::HashMap;

use aws::{BuildProviderAws, BuildSqsQueue, BuildSsmParameter};
use terrars::BuildStack;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let size: usize = std::env::var("SIZE")?.parse()?;
    let stack = &mut BuildStack {}.build();
    BuildProviderAws {}.build(stack).set_region("us-east-1");

    for n in 0..size / 2 {
        let tags = [("env", "prod".to_owned()), ("index", n.to_string()), ("team", "platform".to_owned())];
        let queue = BuildSqsQueue { tf_id: format!("queue{n}") }
            .build(stack)
            .set_name(format!("queue-{n}"))
            .set_visibility_timeout_seconds(3600.0)
            .set_tags(HashMap::from(tags.map(|(key, value)| (key.to_owned(), value.into()))));
        BuildSsmParameter { tf_id: format!("parameter{n}"), name: format!("/queues/{n}").into(), type_: "String".into() }
            .build(stack)
            .set_value(format!("url={}", queue.url()));
    }

    std::fs::create_dir_all("cdktf.out")?;
    Ok(std::fs::write("cdktf.out/cdk.tf.json", stack.serialize("terraform.tfstate".as_ref())?)?)
}
