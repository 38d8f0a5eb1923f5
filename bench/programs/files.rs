//! The files of `notes.rs`, through the provider `local`.

use cdk_core::prelude::*;

fn main() -> cdk_core::Result<()> {
    let app = App::new()?;
    let stack = app.default_stack();
    local::Provider::builder().add_to(&stack);
    for index in 0..1000 {
        local::File::builder()
            .filename(format!("../files/{index}"))
            .content(format!("file {index}"))
            .add_to(&stack, format!("file-{index}"));
    }
    app.synth()
}
