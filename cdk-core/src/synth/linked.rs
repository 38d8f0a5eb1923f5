//! What the steps of synthesis work out before any stack is written.

use std::collections::HashMap;

use super::analysis::Analysis;
use super::graph::Graph;
use super::literal_secrets::LiteralSecrets;
use super::ordering::Ordering;
use super::program::Program;
use super::providers::Providers;
use crate::error::At;
use crate::model::body::Body;
use crate::model::ids::{ElementId, IdVec, StackId};
use crate::settings::Settings;

/// The program with all that is known about how its elements relate.
pub(super) struct Linked<'a> {
    pub program: &'a Program<'a>,
    pub settings: &'a Settings,
    pub providers: &'a Providers,
    pub ordering: &'a Ordering,
    pub graph: &'a Graph<'a>,
    pub secrets: &'a Analysis<'a>,
    /// The data source inside each `check` that has one.
    pub check_data: HashMap<ElementId, ElementId>,
    /// What is written in place of an element's body, where a secret in it needed a mark.
    pub marked_bodies: HashMap<ElementId, Body>,
    pub literal_secrets: IdVec<StackId, LiteralSecrets>,
    pub synth_at: At,
}
