//! A resource written in Rust, in `note.rs`. The program is its own provider, so there is nothing
//! to download and no `get`.

mod note;

use cdk_core::prelude::*;
use note::Note;

fn main() -> cdk_core::Result<()> {
    let app = App::new()?;
    let stack = app.default_stack();
    let greeting = Variable::<String>::builder().default("Hello").add_to(&stack, "greeting");

    // Terraform runs in `cdktf.out`, so these files are beside `cdktf.json`.
    let motd = Note::builder()
        .path("../motd.txt")
        .text(template!("{greeting}, world!\n"))
        .add_to(&stack, "motd");
    Note::builder()
        .path("../index.txt")
        .text(template!("motd.txt has {} bytes\n", motd.bytes()))
        .add_to(&stack, "index");
    stack.output("size", motd.bytes());

    app.synth()
}

#[test]
fn a_note_converges() -> cdk_provider::Result<()> {
    let folder = tempfile::tempdir()?;
    let note = |name: &str, text: &str| Note {
        path: folder.path().join(name).display().to_string(),
        text: text.into(),
    };
    let editions = [note("a", "first"), note("a", "second"), note("b", "second")];
    cdk_provider::testing::Harness::new().check(editions)
}
