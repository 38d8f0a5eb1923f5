//! Keeping secrets out of everything that this crate hands on.
//!
//! The engine hides a value that is marked as sensitive, but not where a provider quotes it in an
//! error or copies it to an attribute with no mark.
//!
//! | File | Job |
//! |---|---|
//! | `gate` | The one way out for events, results and errors |
//! | `redact` | What the gate does to each type |
//! | `search` | The values of the secrets, and finding them in text |
//! | `spellings` | The ways in which a secret is quoted and encoded |

mod gate;
mod redact;
mod search;
mod spellings;

pub use self::gate::{Gate, Observer};
pub use self::redact::Redact;
pub use self::search::{MASK, Secrets};
