use cdk_core::prelude::*;

fn wrong(stack: &Stack, names: Expr<List<String>>) {
    TerraformData::builder().for_each(names, |data, _| data).add_to(stack, "by_index");
    TerraformData::builder().count(2, |data, _| data).add_to(stack, "counted").id();
}

fn main() {}
