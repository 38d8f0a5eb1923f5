//! Reading and writing states, in any backend, without touching a stack's folder.
//!
//! | File | Job |
//! |---|---|
//! | `store` | The states in one backend |
//! | `inventory` | All the backends that the project's stacks have or had |
//! | `notes` | Remembering which local states have held resources |
//! | `migration` | Moving a whole state to another backend |
//! | `transfer` | Moving some objects to another stack's state |
//! | `rescue` | Keeping a state that the engine could not save |

mod inventory;
pub mod migration;
mod notes;
pub mod rescue;
mod store;
pub mod transfer;

use std::fs;
use std::path::{Path, PathBuf};

pub use inventory::{Earlier, Inventory, holds_anything};
pub use store::Store;

use crate::Result;

/// The first of `FILE.LABEL-1`, `FILE.LABEL-2` and so on that does not exist.
pub fn free_name(file: &Path, label: &str) -> PathBuf {
    let mut names = (1..).map(|number| file.with_added_extension(format!("{label}-{number}")));
    names.find(|name| !name.exists()).expect("there is no end of names")
}

/// Renames `file` so that nothing uses it, and nothing is lost. Returns the new path.
pub fn set_aside(file: &Path, label: &str) -> Result<PathBuf> {
    let free = free_name(file, label);
    crate::private::restrict(file);
    fs::rename(file, &free).map_err(cdk_project::Error::io("rename", file))?;
    Ok(free)
}
