//! A small stack that deploys with no cloud.

use cdk_core::prelude::*;

fn main() -> cdk_core::Result<()> {
    let app = App::new()?;
    let stack = app.default_stack();
    random::Provider::builder().add_to(&stack);
    for n in 0..10 {
        random::Pet::builder().prefix(format!("pet-{n}")).add_to(&stack, format!("pet{n}"));
    }
    app.synth()
}
