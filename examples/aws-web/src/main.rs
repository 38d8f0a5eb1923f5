//! Web servers in two zones on AWS, which may read a bucket in a second region.

use aws::{
    IamInstanceProfile, IamRole, IamRolePolicy, Instance, InternetGateway, Route, S3Bucket,
    SecurityGroup, Subnet, Vpc,
};
use cdk_core::fns::jsonencode;
use cdk_core::prelude::*;

const REGION: &str = "us-east-1";
const ANYWHERE: &str = "0.0.0.0/0";

/// Each zone has its own range, so that removing one leaves the others' subnets alone.
const ZONES: [(&str, &str); 2] = [("a", "10.0.1.0/24"), ("b", "10.0.2.0/24")];

fn main() -> cdk_core::Result<()> {
    let app = App::new()?;
    let stack = app.default_stack();

    aws::Provider::builder().region(REGION).add_to(&stack);
    let west = aws::Provider::builder().region("us-west-2").alias("west").add_to(&stack);

    let bucket = S3Bucket::builder().bucket_prefix("site-").provider(&west).add_to(&stack, "site");
    let profile = reader_of(&stack.scope("reader"), &bucket);

    let image = aws::data::Ami::builder()
        .owners(["amazon"])
        .most_recent(true)
        .filter(|filter| filter.name("name").values(["al2023-ami-2023*"]))
        .filter(|filter| filter.name("architecture").values(["x86_64"]))
        .add_to(&stack, "linux");

    let vpc = public_vpc(&stack.scope("network"));
    let firewall = SecurityGroup::builder()
        .vpc_id(vpc.id())
        .ingress(|rule| {
            rule.repeat([80, 443], |rule, port| {
                rule.protocol("tcp").from_port(port).to_port(port).cidr_blocks([ANYWHERE])
            })
        })
        .egress(|rule| rule.protocol("-1").from_port(0).to_port(0).cidr_blocks([ANYWHERE]))
        .add_to(&stack, "web");

    for (zone, range) in ZONES {
        let subnet = Subnet::builder()
            .vpc_id(vpc.id())
            .availability_zone(format!("{REGION}{zone}"))
            .cidr_block(range)
            .map_public_ip_on_launch(true)
            .add_to(&stack, format!("public-{zone}"));
        let server = Instance::builder()
            .ami(image.id())
            .instance_type("t3.micro")
            .subnet_id(subnet.id())
            .vpc_security_group_ids([firewall.id()])
            .iam_instance_profile(profile.name())
            .tags(map! { "Name" => format!("web-{zone}"), "Site" => bucket.bucket() })
            // A newer image is no reason to replace a running server.
            .ignore_changes(|server| server.ami())
            .add_to(&stack, format!("web-{zone}"));
        stack.output(format!("url_{zone}"), template!("http://{}", server.public_ip()));
    }
    stack.output("bucket", bucket.bucket());

    app.synth()
}

/// A VPC whose subnets reach the internet.
fn public_vpc(scope: &Scope) -> Vpc {
    let vpc = Vpc::builder().cidr_block("10.0.0.0/16").add_to(scope, "vpc");
    let gateway = InternetGateway::builder().vpc_id(vpc.id()).add_to(scope, "gateway");
    Route::builder()
        .route_table_id(vpc.main_route_table_id())
        .destination_cidr_block(ANYWHERE)
        .gateway_id(gateway.id())
        .add_to(scope, "internet");
    vpc
}

/// An instance profile that may read the objects in `bucket`.
fn reader_of(scope: &Scope, bucket: &S3Bucket) -> IamInstanceProfile {
    let trust = object!({
        "Version": "2012-10-17",
        "Statement": [{ "Effect": "Allow", "Action": "sts:AssumeRole",
            "Principal": { "Service": "ec2.amazonaws.com" } }],
    });
    let role = IamRole::builder().assume_role_policy(jsonencode(trust)).add_to(scope, "role");
    let policy = object!({
        "Version": "2012-10-17",
        "Statement": [{ "Effect": "Allow", "Action": "s3:GetObject",
            "Resource": template!("{}/*", bucket.arn()) }],
    });
    IamRolePolicy::builder().role(role.name()).policy(jsonencode(policy)).add_to(scope, "policy");
    IamInstanceProfile::builder().role(role.name()).add_to(scope, "profile")
}
