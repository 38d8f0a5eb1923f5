//! A roster of the nodes of a cluster, written by a provisioner whenever the nodes change.

use cdk_core::prelude::*;

fn main() -> cdk_core::Result<()> {
    let app = App::new()?;
    let stack = app.default_stack();
    null::Provider::builder().add_to(&stack);
    random::Provider::builder().add_to(&stack);

    let size = Variable::<u8>::builder()
        .description("How many nodes there are.")
        .default(2)
        .add_to(&stack, "size");
    let nodes = random::Pet::builder()
        .count(size, |pet, index| pet.prefix(template!("node{index}")))
        .add_to(&stack, "node");
    let names = nodes.splat(|node| node.id());

    null::Resource::builder()
        .triggers(map! { "nodes" => names.join(" ") })
        .provisioner(|roster| record("joined", &roster))
        .provisioner(|roster| record("left", &roster).when_destroying())
        .add_to(&stack, "roster");

    stack.output("nodes", names);
    app.synth()
}

/// Adds a line to `roster.log`. It reads the names from the resource itself, which is all that a
/// provisioner can read when its resource is destroyed.
fn record(event: &str, roster: &null::Resource) -> LocalExec {
    LocalExec::command(r#"echo "$EVENT: $NODES" >> roster.log"#)
        .environment(map! { "EVENT" => event, "NODES" => roster.triggers().at("nodes") })
}
