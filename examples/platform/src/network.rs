//! Private subnets, from which only DynamoDB can be reached.

use aws::{RouteTable, RouteTableAssociation, Subnet, Vpc, VpcEndpoint};
use cdk_core::prelude::*;

use crate::{Environment, REGION};

pub struct Network {
    pub vpc: Vpc,
    pub subnet_ids: Vec<Expr<String>>,
    pub dynamodb: VpcEndpoint,
}

pub fn define(stack: &Stack, env: &Environment) -> Network {
    let vpc = Vpc::builder().cidr_block(env.range).add_to(stack, "vpc");
    let routes = RouteTable::builder().vpc_id(vpc.id()).add_to(stack, "routes");

    let mut subnet_ids = Vec::new();
    for (zone, number) in env.zones {
        let scope = stack.scope(format!("zone-{zone}"));
        let subnet = Subnet::builder()
            .vpc_id(vpc.id())
            .availability_zone(format!("{REGION}{zone}"))
            .cidr_block(fns::cidrsubnet(env.range, 8, number))
            .add_to(&scope, "subnet");
        RouteTableAssociation::builder()
            .subnet_id(subnet.id())
            .route_table_id(routes.id())
            .add_to(&scope, "routes");
        subnet_ids.push(subnet.id());
    }

    let dynamodb = VpcEndpoint::builder()
        .vpc_id(vpc.id())
        .service_name(format!("com.amazonaws.{REGION}.dynamodb"))
        .route_table_ids([routes.id()])
        .add_to(stack, "dynamodb");
    Network { vpc, subnet_ids, dynamodb }
}
