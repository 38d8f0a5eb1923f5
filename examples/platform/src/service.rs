//! The Lambda function that takes orders, from the code in `handler/`.

use aws::{CloudwatchLogGroup, LambdaFunction, SecurityGroup};
use cdk_core::prelude::*;

use crate::Environment;
use crate::data::Data;
use crate::network::Network;
use crate::role::Role;

/// What Lambda needs to place a function in a VPC.
const JOIN_NETWORK: &[&str] = &[
    "ec2:AssignPrivateIpAddresses",
    "ec2:CreateNetworkInterface",
    "ec2:DeleteNetworkInterface",
    "ec2:DescribeNetworkInterfaces",
    "ec2:DescribeSubnets",
    "ec2:UnassignPrivateIpAddresses",
];

pub fn define(stack: &Stack, env: &Environment, network: &Network, data: &Data) {
    let scope = stack.scope("intake");
    let name = format!("shop-{}-intake", env.name);
    let logs = CloudwatchLogGroup::builder()
        .name(format!("/aws/lambda/{name}"))
        .retention_in_days(env.log_days)
        .add_to(&scope, "logs");

    let role = Role::new(&scope, "role", "lambda.amazonaws.com");
    role.allow("customers", &["dynamodb:GetItem"], data.customers.arn());
    role.allow("orders", &["dynamodb:PutItem"], data.orders.arn());
    role.allow(
        "logs",
        &["logs:CreateLogStream", "logs:PutLogEvents"],
        template!("{}:*", logs.arn()),
    );
    role.allow("network", JOIN_NETWORK, "*");

    let firewall = SecurityGroup::builder()
        .vpc_id(network.vpc.id())
        .egress(|rule| {
            rule.protocol("tcp")
                .from_port(443)
                .to_port(443)
                .prefix_list_ids([network.dynamodb.prefix_list_id()])
        })
        .add_to(&scope, "firewall");

    // The path holds a hash of the code, so the function is updated exactly when that changes.
    let code = Asset::zip("handler").exclude("__pycache__/").add_to(&scope, "code");
    let function = LambdaFunction::builder()
        .function_name(name)
        .role(role.arn())
        .runtime("python3.13")
        .handler("orders.create")
        .filename(code.path())
        .memory_size(env.memory_mb)
        .vpc_config(|vpc| vpc.subnet_ids(&network.subnet_ids).security_group_ids([firewall.id()]))
        .environment(|process| {
            process.variables(
                map! { "CUSTOMERS" => data.customers.name(), "ORDERS" => data.orders.name() },
            )
        })
        .depends_on(&role.scope)
        .add_to(&scope, "function");
    stack.output("function", function.function_name());
}
