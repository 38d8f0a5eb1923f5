use cdk_link::{Links, link};

#[derive(Links)]
struct Unnamed(link::ReadTable);

#[derive(Links)]
struct Untyped {
    bucket: String,
}

fn main() {}
