//! The front needs Unix sockets. Without them, the engine is always used as it is.

use std::path::Path;
use std::process::Command;

use cdk_engine::{Engine, State};

pub enum Front {}

pub enum Lease {}

impl Front {
    pub fn new(_: &Engine) -> Option<Self> {
        None
    }

    pub fn note_state(&self, _: &State) {}

    pub fn prepare(&self, _: &Command, _: &Path) -> Option<Lease> {
        None
    }

    pub fn attach(&self, _: &mut Command, _: &Path, _: bool) -> bool {
        false
    }

    pub fn detach(&self, _: &mut Command) {}
}

pub fn may_lack_a_type(_: &str) -> bool {
    false
}
