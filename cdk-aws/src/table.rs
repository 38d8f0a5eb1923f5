//! DynamoDB tables.

use std::collections::BTreeMap;

use cdk_core::SameAs;
use cdk_core::prelude::*;
use cdk_link::variable;

use crate::action::{dynamodb, kms};
use crate::arn::Arn;
use crate::bindings::aws;
use crate::builder::{Given, HasPartitionKey, Missing, getters, refers_to, setters};
use crate::{Action, Link, Metric, Statement, Statistic, name};

/// A DynamoDB table that is encrypted, is billed by the request, and can be restored to any second
/// of the last 35 days.
#[derive(Clone)]
pub struct Table {
    reference: TableRef,
    scope: Scope,
    table: aws::DynamodbTable,
}

refers_to!(Table => TableRef);

/// An attribute that is a key of a table or of an index.
#[derive(Debug, Clone)]
pub struct Key {
    name: String,
    type_code: &'static str,
}

impl Key {
    /// A key whose values are strings.
    pub fn string(name: impl Into<String>) -> Self {
        Self { name: name.into(), type_code: "S" }
    }

    /// A key whose values are numbers.
    pub fn number(name: impl Into<String>) -> Self {
        Self { name: name.into(), type_code: "N" }
    }

    /// A key whose values are bytes.
    pub fn binary(name: impl Into<String>) -> Self {
        Self { name: name.into(), type_code: "B" }
    }
}

/// The builder of a [`Table`].
#[must_use = "call `add_to`"]
pub struct TableBuilder<P = Missing> {
    partition_key: P,
    options: Options,
}

#[derive(Default)]
struct Options {
    name: Option<Expr<String>>,
    allow_destroy: bool,
    kms_key: Option<Expr<String>>,
    sort_key: Option<Key>,
    expire_by: Option<String>,
    indexes: Vec<Index>,
}

struct Index {
    name: String,
    partition_key: Key,
    sort_key: Option<Key>,
}

impl Table {
    /// Starts a table. It needs a [`partition_key`](TableBuilder::partition_key).
    pub fn builder() -> TableBuilder {
        TableBuilder { partition_key: Missing, options: Options::default() }
    }

    /// A table that was made elsewhere. Name its indexes with [`TableRef::with_index`].
    pub fn existing(arn: impl IntoExpr<String>) -> TableRef {
        let arn = arn.into_expr();
        TableRef { name: Arn::of(&arn).name_after_slash(), arn, key: None, indexes: Vec::new() }
    }

    /// Like [`existing`](Self::existing), for an `aws_dynamodb_table` of any bindings.
    pub fn from_handle(table: &impl SameAs<aws::DynamodbTable>) -> TableRef {
        let table: aws::DynamodbTable = table.rebind();
        TableRef { name: table.name(), ..Self::existing(table.arn()) }
    }

    getters! {
        /// Holds all of the table's resources.
        scope: Scope;
        /// The `aws_dynamodb_table`.
        table: aws::DynamodbTable;
    }
}

impl<P> TableBuilder<P> {
    /// The key by which items are found.
    pub fn partition_key(self, key: Key) -> TableBuilder<Given<Key>> {
        TableBuilder { partition_key: Given(key), options: self.options }
    }

    setters! {
        /// The table's name, in place of a unique one.
        name(name: impl IntoExpr<String>) = Some(name.into_expr());
        /// Lets a deploy or a destroy delete the table with its items. It takes effect once it is
        /// deployed.
        allow_destroy(allow: bool) = allow;
        /// Encrypts with the KMS key that has this ARN, in place of DynamoDB's own keys.
        kms_key(arn: impl IntoExpr<String>) = Some(arn.into_expr());
        /// The key that orders the items of one partition.
        sort_key(key: Key) = Some(key);
        /// Deletes each item after the time in this attribute, in seconds since 1970.
        expire_by(attribute: impl Into<String>) = Some(attribute.into());
    }

    /// Adds a global index that holds whole items. Links that read can query it.
    pub fn index(
        mut self,
        name: impl Into<String>,
        partition_key: Key,
        sort_key: Option<Key>,
    ) -> Self {
        self.options.indexes.push(Index { name: name.into(), partition_key, sort_key });
        self
    }

    /// Adds the table to `scope`.
    #[track_caller]
    pub fn add_to(self, scope: &Scope, id: impl AsRef<str>) -> Table
    where
        P: HasPartitionKey<Key>,
    {
        self.options.add(scope.scope(id), &self.partition_key.value())
    }
}

impl Options {
    #[track_caller]
    fn add(self, scope: Scope, partition_key: &Key) -> Table {
        let attributes = self.attributes(&scope, partition_key);
        let table = aws::DynamodbTable::builder()
            .name(name::chosen_or_unique(self.name.clone(), &scope))
            .billing_mode("PAY_PER_REQUEST")
            .hash_key(&partition_key.name)
            .range_key(self.sort_key.as_ref().map(|key| &key.name))
            .attribute(|all| all.repeat(attributes, |one, (name, code)| one.name(name).type_(code)))
            .global_secondary_index(|all| {
                all.repeat(&self.indexes, |one, index| {
                    let sort_key = index.sort_key.as_ref().map(|key| (key, "RANGE"));
                    let keys = [(&index.partition_key, "HASH")].into_iter().chain(sort_key);
                    one.name(&index.name).projection_type("ALL").key_schema(|all| {
                        all.repeat(keys, |one, (key, role)| {
                            one.attribute_name(&key.name).key_type(role)
                        })
                    })
                })
            })
            .ttl(|ttl| self.expire_by.as_ref().map(|name| ttl.enabled(true).attribute_name(name)))
            .server_side_encryption(|encryption| {
                self.kms_key.as_ref().map(|key| encryption.enabled(true).kms_key_arn(key))
            })
            .point_in_time_recovery(|recovery| recovery.enabled(true))
            .deletion_protection_enabled(!self.allow_destroy)
            .prevent_destroy(!self.allow_destroy)
            .add_to(&scope, "table");
        let indexes = self.indexes.iter().map(|index| index.name.clone()).collect();
        let reference =
            TableRef { key: self.kms_key.clone(), indexes, ..Table::from_handle(&table) };
        Table { reference, scope, table }
    }

    /// The type of each attribute that is a key anywhere.
    #[track_caller]
    fn attributes(&self, scope: &Scope, partition_key: &Key) -> BTreeMap<String, &'static str> {
        let of_indexes = self
            .indexes
            .iter()
            .flat_map(|index| [&index.partition_key].into_iter().chain(&index.sort_key));
        let mut attributes = BTreeMap::new();
        for key in [partition_key].into_iter().chain(&self.sort_key).chain(of_indexes) {
            if *attributes.entry(key.name.clone()).or_insert(key.type_code) != key.type_code {
                let name = &key.name;
                scope.error(format!("the key `{name}` has two types; give it the same everywhere"));
            }
        }
        attributes
    }
}

/// A table that can be linked, wherever it was made. Its links set `<LINK>_NAME`.
#[derive(Clone)]
pub struct TableRef {
    name: Expr<String>,
    arn: Expr<String>,
    key: Option<Expr<String>>,
    indexes: Vec<String>,
}

const READS: [Action; 6] = [
    dynamodb::GetItem,
    dynamodb::BatchGetItem,
    dynamodb::Query,
    dynamodb::Scan,
    dynamodb::ConditionCheckItem,
    dynamodb::DescribeTable,
];

const WRITES: [Action; 4] =
    [dynamodb::PutItem, dynamodb::UpdateItem, dynamodb::DeleteItem, dynamodb::BatchWriteItem];

impl TableRef {
    getters! {
        /// The table's name.
        name: Expr<String>;
        /// The table's ARN.
        arn: Expr<String>;
    }

    /// Says that the table is encrypted with this KMS key, which links then allow too.
    #[must_use]
    pub fn encrypted_with(&self, key_arn: impl IntoExpr<String>) -> Self {
        Self { key: Some(key_arn.into_expr()), ..self.clone() }
    }

    /// Says that the table has this index, which links that read can then query.
    #[must_use]
    pub fn with_index(&self, name: impl Into<String>) -> Self {
        let mut table = self.clone();
        table.indexes.push(name.into());
        table
    }

    /// A link to get, query and scan items, also through the indexes.
    pub fn read(&self) -> Link {
        self.with_indexes(self.link(READS))
    }

    /// A link to put, update and delete items.
    pub fn write(&self) -> Link {
        self.link(WRITES)
    }

    /// A link that does what both [`read`](Self::read) and [`write`](Self::write) do.
    pub fn read_write(&self) -> Link {
        self.with_indexes(self.link(READS.into_iter().chain(WRITES)))
    }

    fn link(&self, actions: impl IntoIterator<Item = Action>) -> Link {
        Link::default()
            .statement(Statement::allow(actions, [&self.arn]))
            .variable(variable::NAME, &self.name)
            // Writing too only decrypts the table's own key.
            .key(&self.key, "dynamodb", &[kms::Decrypt])
    }

    fn with_indexes(&self, link: Link) -> Link {
        if self.indexes.is_empty() {
            return link;
        }
        let indexes = self.indexes.iter().map(|index| template!("{}/index/{index}", self.arn));
        link.statement(Statement::allow([dynamodb::Query, dynamodb::Scan], Expr::list(indexes)))
    }

    /// Any metric of the table in `AWS/DynamoDB`.
    pub fn metric(&self, name: &str, statistic: Statistic) -> Metric {
        Metric::new("AWS/DynamoDB", name, statistic).dimension("TableName", &self.name)
    }

    /// The number of reads that were throttled.
    pub fn metric_throttled_reads(&self) -> Metric {
        self.metric("ReadThrottleEvents", Statistic::Sum)
    }

    /// The number of writes that were throttled.
    pub fn metric_throttled_writes(&self) -> Metric {
        self.metric("WriteThrottleEvents", Statistic::Sum)
    }
}
