//! From the model to Rust.
//!
//! The code is written as text: building and printing a syntax tree for all of AWS would take
//! longer than everything else together. A schema's words reach it only as identifiers from
//! [`crate::model::names`], as escaped string literals, and through [`docs`].

mod code;
mod constants;
mod docs;
mod documents;
mod module;
mod objects;
pub(crate) mod parts;
mod provider;
mod tables;

pub(crate) use code::{BINDINGS_FORMAT, Place};
pub(crate) use documents::documents_code;
pub(crate) use module::module_code;
pub use provider::provider_code;
pub(crate) use provider::provider_code_in;
