//! Values on their way between the engine and the user's structs.
//!
//! | File | Job |
//! |---|---|
//! | `data` | A value of any type, which may be unknown |
//! | `shape` | Types and fields, and what follows from them for a value |
//! | `plain` | Rust's own types as such values |

mod data;
mod plain;
mod shape;

pub use data::Data;
pub use plain::{Fields, Nested, Outputs, PlainValue};
pub use shape::{Field, Presence, Shape};
