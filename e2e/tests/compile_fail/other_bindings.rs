use cdk_core::SameAs;
use cdk_core::prelude::*;

fn of_a_library(_pet: &impl SameAs<random::Pet>) {}

fn main() {
    let stack = cdk_core::testing::stack();
    let id = random::Id::builder().byte_length(4).add_to(&stack, "id");
    of_a_library(&id);
    let _: random::Pet = id.rebind();
}
