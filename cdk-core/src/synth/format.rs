//! The output formats, each of which writes the same document.

use cdk_project::manifest::{HCL_CONFIG, JSON_CONFIG};
use cdk_project::source_map;

use super::document::TopBlock;
use super::json::JsonWriter;
use crate::error::{Fault, Problem};
use crate::tree::element::ElementData;

/// The first line of the HCL, by which synthesis knows a file of its own.
pub(super) const HCL_OPENING: &str = "# Synthesized by cdktf-rs.";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Format {
    Json,
    Hcl,
}

/// Writes one stack.
pub(super) trait Writer {
    /// Takes the next block in order of keyword and labels, and returns what the format cannot
    /// express in it.
    fn block(&mut self, block: TopBlock<'_>, element: Option<&ElementData>) -> Vec<Fault>;

    fn finish(self: Box<Self>) -> (Vec<u8>, source_map::Writer);
}

impl Format {
    pub(super) fn file_name(self) -> &'static str {
        if self == Self::Json { JSON_CONFIG } else { HCL_CONFIG }
    }

    /// How a file in this format starts, if synthesis wrote it.
    pub(super) fn opening(self) -> &'static str {
        if self == Self::Json { "{\"//\"" } else { HCL_OPENING }
    }

    pub(super) fn other(self) -> Self {
        if self == Self::Json { Self::Hcl } else { Self::Json }
    }

    /// Why this build cannot write the format.
    pub(super) fn problem(self) -> Option<Problem> {
        (self == Self::Hcl && !cfg!(feature = "hcl")).then(|| {
            Problem::new(
                "HCL output needs the feature `hcl` of cdk-core",
                "add `features = [\"hcl\"]` to `cdk-core` in Cargo.toml, or run with `--features cdk-core/hcl`",
            )
        })
    }

    pub(super) fn writer(self, metadata: &serde_json::Value) -> Box<dyn Writer> {
        match self {
            #[cfg(feature = "hcl")]
            Self::Hcl => Box::new(super::hcl::HclWriter::default()),
            _ => Box::new(JsonWriter::new(metadata)),
        }
    }
}
