use cdk_aws::prelude::*;

fn define(stack: &Stack, vpc: &Vpc) {
    let _ = Statement::allow([action::s3::GetObjekt], ["arn:aws:s3:::reports/*"]);
    WebService::builder().vpc(vpc).port(80).add_to(stack, "web");
}

fn main() {}
