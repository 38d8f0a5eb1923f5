use cdk_core::prelude::*;

fn main() -> cdk_core::Result<()> {
    let app = App::new()?;
    let stack = app.default_stack();

    // `cargo cdktf provider add NAME` generates a crate with a builder for each resource of a
    // provider. Configure the provider, as in `aws::Provider::builder().add_to(&stack)`, and add
    // resources in the same way.
    let name = stack.local("name", "world");
    stack.output("greeting", template!("Hello, {name}!"));

    app.synth()
}
