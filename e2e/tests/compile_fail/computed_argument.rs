use cdk_core::prelude::*;

fn define(stack: &Stack) {
    local::File::builder().filename("x").content_sha1("y").add_to(stack, "file");
}

fn main() {}
