//! The kinds of link. Each names a permission, and holds what a program needs to use it.
//!
//! None of them holds a secret. A program gets the ARN of one, and the permission to read it.

use crate::{Error, Kind, Variables, variable};

/// Declares kinds of link that have the same fields.
macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident),+ => $fields:tt $(; $($rest:tt)*)?) => {
        $(kinds!(@one $(#[$doc])* $kind $fields);)+
        $(kinds!($($rest)*);)?
    };
    (@one $(#[$doc:meta])* $kind:ident {
        $($(#[$field_doc:meta])* $field:ident: $ty:ty = $read:ident($ending:ident),)+
    }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Eq)]
        #[non_exhaustive]
        pub struct $kind {
            $($(#[$field_doc])* pub $field: $ty,)+
        }

        impl Kind for $kind {
            fn read(variables: &Variables<'_>) -> Result<Self, Error> {
                Ok(Self { $($field: kinds!(@$read variables $ending),)+ })
            }
        }
    };
    (@required $variables:ident $ending:ident) => { $variables.required(variable::$ending)? };
    (@or_empty $variables:ident $ending:ident) => {
        $variables.optional(variable::$ending).unwrap_or_default()
    };
}

kinds! {
    /// May get and list the objects of a bucket.
    ReadBucket,
    /// May put objects into a bucket.
    WriteBucket,
    /// May get, list, put and delete the objects of a bucket.
    ReadWriteBucket => {
        /// The bucket's name.
        name: String = required(NAME),
        /// What every key must start with. It is empty if the whole bucket is linked.
        prefix: String = or_empty(PREFIX),
    };

    /// May send messages to a queue.
    SendQueue,
    /// May receive and delete the messages of a queue.
    ReceiveQueue => {
        /// The queue's URL.
        url: String = required(URL),
    };

    /// May publish messages to a topic.
    PublishTopic,
    /// May read the value of a secret.
    ReadSecret,
    /// May invoke a function.
    InvokeFunction => {
        /// Its ARN.
        arn: String = required(ARN),
    };

    /// May get, query and scan the items of a table.
    ReadTable,
    /// May put, update and delete the items of a table.
    WriteTable,
    /// May read and write the items of a table.
    ReadWriteTable => {
        /// The table's name.
        name: String = required(NAME),
    };

    /// May send requests to a service, or to the URL of a function.
    CallUrl => {
        /// Where to send them.
        url: String = required(URL),
    };

    /// May reach a PostgreSQL database, and read its password.
    ConnectPostgres => {
        /// The server's host name.
        host: String = required(HOST),
        /// The server's port.
        port: u16 = required(PORT),
        /// The database's name.
        database: String = required(DATABASE),
        /// The user to log in as.
        user: String = required(USER),
        /// The secret whose JSON has the `password`. Read it again when a login fails, because
        /// it is rotated.
        secret_arn: String = required(SECRET_ARN),
    }
}
