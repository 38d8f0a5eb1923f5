use cdk_core::prelude::*;

fn define(stack: &Stack) {
    local::File::builder().content("x").add_to(stack, "file");
    tls::CertRequest::builder().subject(|s| s.common_name("x")).add_to(stack, "request");
}

fn main() {}
