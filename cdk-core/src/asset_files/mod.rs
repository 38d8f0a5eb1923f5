//! The files of assets and of `copy_in`: listing and hashing their sources, and copying them into a
//! stack's folder.

mod archive;
pub(crate) mod copy;
pub(crate) mod data;
mod excludes;
pub(crate) mod hashes;
pub(crate) mod mirror;
mod os;
pub(crate) mod recipe;
pub(crate) mod scan;
