//! The protocol between Terraform or OpenTofu and a provider, as client and as server.
//!
//! The engine starts a provider, reads one line that says where it listens, and then makes gRPC
//! calls. This crate has those layers. It knows nothing of stacks, and runs on any Tokio runtime.
//!
//! | Layer | Module |
//! |---|---|
//! | How the two sides find each other | [`handshake`] |
//! | Calls over any byte stream, with messages as bytes | [`grpc`] |
//! | The names of the calls in versions 5 and 6 | [`Protocol`] and [`Method`] |
//! | A provider's schema, as it is sent | [`schema`] |
//! | The fields of its types | [`outline`] |
//! | The requests and answers about one type | [`messages`] |
//! | Starting and stopping a provider, on Unix | `client`, with the feature of that name |
//! | Being a provider | `server`, with the feature of that name |
//!
//! Messages are declared with `prost`, with only the fields that are used, so that nobody needs
//! `protoc`.

#[cfg(all(unix, feature = "client"))]
pub mod client;
#[cfg(feature = "library")]
pub mod grpc;
#[cfg(feature = "library")]
pub mod handshake;
#[cfg(feature = "library")]
pub mod messages;
#[cfg(feature = "library")]
pub mod outline;
#[cfg(feature = "library")]
mod protocol;
#[cfg(feature = "library")]
pub mod schema;
#[cfg(feature = "server")]
pub mod server;

#[cfg(feature = "library")]
pub use {
    bytes::Bytes,
    protocol::{Method, Protocol},
};

/// Where this package was built from. `cargo-cdktf` embeds the sources there.
#[doc(hidden)]
pub const PACKAGE_DIR: &str = env!("CARGO_MANIFEST_DIR");
