//! The output formats, each of which writes the same document.

use cdk_project::Problem;
use cdk_project::manifest::{HCL_CONFIG, JSON_CONFIG};

use super::document::{HCL_OPENING, Writer};
use super::json::JsonWriter;
use crate::settings::Format;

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

    /// The reason why this build cannot write the format, if it cannot.
    pub(super) fn problem(self) -> Option<Problem> {
        (self == Self::Hcl && !cfg!(feature = "hcl")).then(|| {
            Problem::new(
                "HCL output needs the feature `hcl` of cdk-core",
                "add `features = [\"hcl\"]` to `cdk-core` in Cargo.toml, or run with \
                 `--features cdk-core/hcl`",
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
