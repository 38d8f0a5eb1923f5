//! The contract between the archiver and its infrastructure. Add a field, and the infrastructure
//! does not compile until it provides that too.

use cdk_link::{Links, link};

/// All that the archiver may use.
#[derive(Links)]
pub struct Archiver {
    /// Where messages are kept.
    pub archive: link::WriteBucket,
}
