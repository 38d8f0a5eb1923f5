use cdk_core::prelude::*;

fn define(stack: &Stack) {
    let pet = random::Pet::builder().add_to(stack, "pet");
    stack.output("name", format!("pet-{}", pet.id()));
}

fn main() {}
