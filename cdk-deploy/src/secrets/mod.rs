//! Keeping secrets out of everything that this crate hands on.
//!
//! The engine hides a value that is marked as sensitive, but not where a provider quotes it in an
//! error or copies it to an attribute with no mark.
//!
//! | File | Job |
//! |---|---|
//! | `gate` | The one way out for events, results and errors |
//! | `redact` | What the gate does to each type |
//! | `learning` | Where the gate gets the secrets from: the program, plans and states |
//! | `copies` | Marking the copies of secrets in a plan or a state |
//! | `objects`, `readers` | What that needs of the plan or state, and of the configuration |
//! | `search` | The values of the secrets, and finding them in text |
//! | `spellings` | The ways in which a secret is quoted and encoded |

mod copies;
mod gate;
mod learning;
mod objects;
mod readers;
mod redact;
mod search;
mod spellings;

pub use self::gate::{Gate, Observer};
pub use self::learning::Exposure;
pub use self::redact::Redact;
pub use self::search::{MASK, Secrets};
