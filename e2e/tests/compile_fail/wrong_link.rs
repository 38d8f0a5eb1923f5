use cdk_aws::prelude::*;
use cdk_link::{Links, link};

#[derive(Links)]
struct Worker {
    uploads: link::WriteBucket,
}

fn define(stack: &Stack, jobs: &Queue) {
    Function::rust("worker").links(Worker::links().uploads(jobs)).add_to(stack, "worker");
}

fn main() {}
