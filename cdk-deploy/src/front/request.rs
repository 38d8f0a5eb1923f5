//! What this process asks of the front's: one line of JSON on a new connection to its socket.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::providers::Package;

/// The name of the socket for requests, in the front's private folder.
pub const CONTROL_SOCKET: &str = "control";

/// Providers for one folder. They stay available until the connection is closed.
#[derive(Serialize, Deserialize)]
pub struct Request {
    pub place: Place,
    pub packages: Vec<Package>,
    /// The folder that all projects share.
    pub cache: Option<PathBuf>,
    /// `None` only starts the providers, and gets no reply.
    pub serve: Option<Serve>,
}

/// Where the engine runs, and so where it would run a provider.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub folder: PathBuf,
    /// Sorted by name.
    pub env: Vec<(OsString, OsString)>,
}

/// How to serve one run of the engine.
#[derive(Serialize, Deserialize)]
pub struct Serve {
    /// The schema has only the types that are named here.
    pub types: BTreeSet<String>,
    /// Whether the engine will want more than schemas, so that providers should start at once.
    pub calls_providers: bool,
    /// Whether to start providers for another run meanwhile.
    pub has_successor: bool,
}

/// The entries for `TF_REATTACH_PROVIDERS`, by address. A provider that cannot be served is left
/// out, and the engine runs or refuses it as usual.
pub type Reply = BTreeMap<String, serde_json::Value>;
