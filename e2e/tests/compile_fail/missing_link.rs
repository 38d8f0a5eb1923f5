use cdk_aws::prelude::*;
use cdk_link::{Links, link};

#[derive(Links)]
struct Worker {
    uploads: link::WriteBucket,
    orders: link::ReadTable,
}

fn define(stack: &Stack, uploads: &Bucket) {
    Function::rust("worker").links(Worker::links().uploads(uploads)).add_to(stack, "worker");
}

fn main() {}
