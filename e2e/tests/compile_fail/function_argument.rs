use cdk_core::prelude::*;

fn wrong(name: Expr<String>, names: Expr<List<String>>, anything: Expr<Dynamic>) {
    fns::abs(&name);
    fns::upper(&names);
    fns::upper(anything);
    fns::keys(&names);
    fns::format("%s", &name);
}

fn main() {}
