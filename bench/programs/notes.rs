//! 1,000 files, through a resource that is written in Rust.

#[path = "../../examples/custom-resource/src/note.rs"]
mod note;

use cdk_core::prelude::*;

fn main() -> cdk_core::Result<()> {
    let app = App::new()?;
    let stack = app.default_stack();
    for index in 0..1000 {
        note::Note::builder()
            .path(format!("../files/{index}"))
            .text(format!("file {index}"))
            .add_to(&stack, format!("file-{index}"));
    }
    app.synth()
}
