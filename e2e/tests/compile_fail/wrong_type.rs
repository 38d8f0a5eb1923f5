use cdk_core::prelude::*;

fn define(stack: &Stack) {
    random::Pet::builder().length("two").add_to(stack, "pet");
    local::File::builder().filename(Some("x")).add_to(stack, "file");
}

fn main() {}
