//! Links: all that a program needs to use a resource in one way.

use std::rc::Rc;

use cdk_core::prelude::*;
use cdk_link::{Provides, link};

use crate::firewall::Endpoint;
use crate::{
    Action, Bucket, BucketRef, Condition, Function, FunctionRef, FunctionUrl, Postgres,
    PostgresRef, Queue, QueueRef, Secret, SecretRef, Statement, Table, TableRef, Topic, TopicRef,
    WebService, WebServiceRef,
};

/// A permission, a way through the firewalls and environment variables, from a method such as
/// [`BucketRef::read`]. Pass it to the `link` of a service, a function or a role.
///
/// All that a link makes is in the stack of its user, so it never makes a cycle of stacks.
///
/// A construct of your own can offer links too:
///
/// ```
/// # use cdk_aws::prelude::*;
/// fn put_events(bus_arn: Expr<String>) -> Link {
///     let put = Statement::allow([action::events::PutEvents], [&bus_arn]);
///     Link::default().statement(put).variable("ARN", bus_arn)
/// }
/// ```
#[derive(Clone, Default)]
#[must_use = "pass it to the `link` of a service, a function or a role"]
pub struct Link {
    pub(crate) statements: Vec<Statement>,
    pub(crate) variables: Vec<(String, Expr<String>)>,
    pub(crate) endpoint: Option<Rc<Endpoint>>,
}

impl Link {
    /// Adds a statement for the user's policy.
    pub fn statement(mut self, statement: Statement) -> Self {
        self.statements.push(statement);
        self
    }

    /// Adds an environment variable, whose name is the link's name, `_` and `ending`.
    pub fn variable(mut self, ending: impl Into<String>, value: impl IntoExpr<String>) -> Self {
        self.variables.push((ending.into(), value.into_expr()));
        self
    }

    /// Lets the user reach a TCP port of whatever is in the security group with this id.
    pub fn port(self, security_group_id: impl IntoExpr<String>, port: u16) -> Self {
        self.through(Some(Endpoint::new(security_group_id.into_expr(), port)))
    }

    pub(crate) fn through(self, endpoint: Option<Rc<Endpoint>>) -> Self {
        Self { endpoint, ..self }
    }

    /// Lets the user have `service` apply `actions` to a resource's KMS key, if it has one.
    pub(crate) fn key(self, key: &Option<Expr<String>>, service: &str, actions: &[Action]) -> Self {
        let Some(key) = key else { return self };
        let through_service = Condition::string_like("kms:ViaService", [format!("{service}.*")]);
        self.statement(Statement::allow(actions.to_vec(), [key]).when(through_service))
    }
}

/// Says which method of which constructs gives each kind of link of `cdk-link`.
macro_rules! provides {
    ($($($construct:ident),+ => $kinds:tt)*) => { $($(provides!(@one $construct $kinds);)+)* };
    (@one $construct:ident { $($kind:ident: $method:ident),+ }) => {$(
        #[diagnostic::do_not_recommend]
        impl Provides<link::$kind> for $construct {
            type Link = Link;

            fn provide(&self) -> Link {
                self.$method()
            }
        }
    )+};
}

provides! {
    Bucket, BucketRef => { ReadBucket: read, WriteBucket: write, ReadWriteBucket: read_write }
    Table, TableRef => { ReadTable: read, WriteTable: write, ReadWriteTable: read_write }
    Queue, QueueRef => { SendQueue: send, ReceiveQueue: receive }
    Topic, TopicRef => { PublishTopic: publish }
    Secret, SecretRef => { ReadSecret: read }
    Postgres, PostgresRef => { ConnectPostgres: connect }
    Function, FunctionRef => { InvokeFunction: invoke }
    WebService, WebServiceRef, FunctionUrl => { CallUrl: call }
}
