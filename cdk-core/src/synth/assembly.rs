//! What synthesis produces, before it is written.

use std::rc::Rc;

use cdk_project::manifest::{self, Manifest};
use cdk_project::ordered;
use cdk_project::record::Entry;

use crate::asset_files::data::AssetData;
use crate::asset_files::mirror::Mirror;
use crate::model::tree::Annotation;

pub(super) const VERSION: &str = env!("CARGO_PKG_VERSION");

/// All that synthesis produces.
#[derive(Default)]
pub(crate) struct Assembly {
    pub(super) stacks: Vec<StackFiles>,
    pub(super) annotations: Vec<Annotation>,
    pub(super) asset_hashes: Option<Vec<u8>>,
}

impl Assembly {
    pub(super) fn manifest(&self) -> Manifest {
        let deployed = self.stacks.iter().filter(|stack| !stack.is_module);
        let stacks = deployed.map(|stack| (stack.entry.name.clone(), stack.entry.clone()));
        Manifest { stacks: ordered::collect(stacks), version: VERSION.into() }
    }
}

/// The files of one stack.
pub(super) struct StackFiles {
    pub entry: manifest::Stack,
    /// What the record of stacks is to say of it.
    pub recorded: Entry,
    pub config: Vec<u8>,
    pub source_map: Vec<u8>,
    /// Whether a literal secret is in the configuration, and so in the source map.
    pub holds_secrets: bool,
    /// What JSON has under `"//"`, which goes beside HCL in a file of its own.
    pub metadata: Option<String>,
    /// The name and the text of each file of version gates. One with no text is deleted.
    pub requirements: [(&'static str, Option<String>); 2],
    pub assets: Vec<Rc<AssetData>>,
    pub mirror: Mirror,
    pub is_module: bool,
}
