//! What must outlive any release, in a stack that releases do not change.

use aws::DynamodbTable;
use cdk_core::prelude::*;

use crate::Environment;

pub struct Data {
    pub customers: DynamodbTable,
    pub orders: DynamodbTable,
}

pub fn define(stack: &Stack, env: &Environment) -> Data {
    if env.keeps_data {
        stack.aspect(protect);
    }
    let table = |id: &str| {
        DynamodbTable::builder()
            .name(format!("shop-{}-{id}", env.name))
            .billing_mode("PAY_PER_REQUEST")
            .hash_key("id")
            .attribute(|attribute| attribute.name("id").type_("S"))
            .add_to(stack, id)
    };
    Data { customers: table("customers"), orders: table("orders") }
}

/// As an aspect, this reaches every table, whoever adds it and whenever.
fn protect(table: &mut Node<DynamodbTable>) {
    table.edit(|table| {
        table
            .deletion_protection_enabled(true)
            .point_in_time_recovery(|backup| backup.enabled(true))
    });
}
