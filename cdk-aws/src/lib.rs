//! Constructs for AWS with safe defaults, and one call to link them.
//!
//! ```
//! use cdk_aws::prelude::*;
//!
//! fn shop(network: &Stack, data: &Stack, app: &Stack) {
//!     let vpc = Vpc::builder().zones(["a", "b"]).add_to(network, "vpc");
//!     let db = Postgres::builder().vpc(&vpc).add_to(data, "db");
//!     let jobs = Queue::builder().attempts(5).add_to(data, "jobs");
//!
//!     let api = WebService::builder().vpc(&vpc).image("nginx:1.29").port(80).add_to(app, "api");
//!     api.link("DB", db.connect()); // firewall rules, the secret, the environment
//!     api.link("JOBS", jobs.send()); // one IAM statement, and the queue's URL
//!     jobs.queue().edit(|queue| queue.delay_seconds(5)); // every resource can be reached
//! }
//! ```
//!
//! | For | See |
//! |---|---|
//! | A network | [`Vpc`], [`Firewall`] |
//! | Data | [`Bucket`], [`Table`], [`Postgres`], [`Secret`] |
//! | Messages | [`Queue`], [`Topic`] |
//! | Code | [`WebService`], [`Container`], [`Function`] |
//! | Permissions | [`Link`], [`Role`], [`Statement`], [`action`] |
//! | Alarms | [`Metric`], and the `metric` methods of each construct |
//!
//! A construct such as [`Queue`] dereferences to a [`QueueRef`], which has its links and metrics.
//! [`Queue::existing`] gives one for a queue that was made elsewhere.
//!
//! The ids inside each construct make addresses that users have stored, so they never change.

mod alarm;
mod arn;
pub mod bindings;
mod bucket;
mod builder;
mod firewall;
mod function;
mod iam;
mod link;
mod logs;
mod name;
mod postgres;
mod queue;
mod secret;
mod service;
mod table;
mod topic;
mod vpc;
mod workload;

pub use alarm::{AlarmBuilder, Metric, Statistic};
pub use bucket::{Bucket, BucketBuilder, BucketRef};
pub use firewall::Firewall;
pub use function::{Architecture, Function, FunctionBuilder, FunctionRef, FunctionUrl, Schedule};
pub use iam::{
    Action, Condition, Policy, Principal, Role, RoleBuilder, RoleRef, Statement, action,
};
pub use link::Link;
pub use postgres::{Postgres, PostgresBuilder, PostgresRef};
pub use queue::{Queue, QueueBuilder, QueueRef};
pub use secret::{Secret, SecretBuilder, SecretRef};
pub use service::{Container, LoadBalancer, WebService, WebServiceBuilder, WebServiceRef};
pub use table::{Key, Table, TableBuilder, TableRef};
pub use topic::{Topic, TopicBuilder, TopicRef};
pub use vpc::{Nat, Subnet, Tier, Vpc, VpcBuilder, VpcRef};

/// All that most programs need, with the prelude of `cdk-core`: `use cdk_aws::prelude::*;`
pub mod prelude {
    #[doc(no_inline)]
    pub use cdk_core::prelude::*;

    #[doc(no_inline)]
    pub use crate::{
        Architecture, Bucket, BucketRef, Condition, Container, Function, FunctionRef, Key, Link,
        Metric, Nat, Policy, Postgres, PostgresRef, Principal, Queue, QueueRef, Role, RoleRef,
        Schedule, Secret, SecretRef, Statement, Statistic, Table, TableRef, Tier, Topic, TopicRef,
        Vpc, VpcRef, WebService, WebServiceRef, action,
    };
}

/// Where this package was built from. `cargo-cdktf` embeds the sources there.
#[doc(hidden)]
pub const PACKAGE_DIR: &str = env!("CARGO_MANIFEST_DIR");
