//! The names of a link's environment variables: the link's name, `_`, and one of these endings.
//!
//! Deployed programs read them, so they never change.

/// The name of a bucket or a table.
pub const NAME: &str = "NAME";
/// What the keys start with, if a link reaches only a part of a bucket.
pub const PREFIX: &str = "PREFIX";
/// The URL of a queue, a service or a function.
pub const URL: &str = "URL";
/// The ARN of a topic, a secret or a function.
pub const ARN: &str = "ARN";
/// The host name of a database server.
pub const HOST: &str = "HOST";
/// The port of a database server.
pub const PORT: &str = "PORT";
/// The name of a database on its server.
pub const DATABASE: &str = "DATABASE";
/// The user of a database.
pub const USER: &str = "USER";
/// The ARN of the secret that holds a database user's password.
pub const SECRET_ARN: &str = "SECRET_ARN";

/// The variable of `link` with this `ending`.
pub fn of(link: &str, ending: &str) -> String {
    format!("{link}_{ending}")
}
