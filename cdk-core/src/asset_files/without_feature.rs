//! Stands in for `libraries.rs` without the feature `assets`. An asset that needs it is a fault
//! when it is added.

use std::io;
use std::path::Path;

use cdk_project::Problem;

use super::data::Entry;

pub(super) fn excluder(_: &[String]) -> Result<impl Fn(&str, bool) -> bool, Problem> {
    Ok(|_: &str, _| false)
}

pub(super) fn write_zip(_: &[Entry], _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
