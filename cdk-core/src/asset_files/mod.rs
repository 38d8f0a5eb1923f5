//! The files of assets and of `copy_in`: listing and hashing their sources, and copying them into a
//! stack's folder.

pub(crate) mod copy;

pub(crate) mod data;
pub(crate) mod hashes;
#[cfg_attr(not(feature = "assets"), path = "without_feature.rs")]
mod libraries;
pub(crate) mod mirror;
mod os;
pub(crate) mod recipe;
pub(crate) mod scan;
