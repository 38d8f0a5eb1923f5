use cdk_core::prelude::*;

fn mistakes(stack: &Stack, pet: random::Pet, from_module: Expr<Dynamic>) {
    let names = ["a", "b"].iter().map(|name| name.to_uppercase());
    random::Shuffle::builder().input(names).add_to(stack, "an_iterator_for_a_list");
    random::Pet::builder().prefix(pet).add_to(stack, "a_handle_for_a_string");
    let _ = template!("{from_module}.bak");
}

// Both crates have a required argument called `name`.
fn two_binding_crates(stack: &Stack) {
    let _ = helm::Release::builder();
    aws::DynamodbTable::builder().add_to(stack, "table");
}

fn only_a_single_block_has_getters(group: aws::SecurityGroup, server: aws::Instance) {
    let _ = server.root_block_device().volume_size();
    let _ = group.ingress().protocol();
}

fn main() {}
