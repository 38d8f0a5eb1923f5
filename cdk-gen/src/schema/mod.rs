//! Provider schemas: from Terraform, from the cache, or from a saved file.

pub(crate) mod allowed;
pub(crate) mod json;
mod overrides;
#[cfg(unix)]
mod probe;
pub(crate) mod raw;
mod source;
pub(crate) mod structure;
mod workspace;

use std::collections::BTreeMap;
use std::path::Path;

use cdk_project::providers::without_default_host;
use cdk_project::{Problem, files};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::{Error, Result};
use allowed::{Answers, Unasked};
pub use source::{Progress, Schemas};
pub(crate) use workspace::Workspace;

/// The largest schema file that is read. That of AWS has 19 MiB.
const LIMIT_MIB: u64 = 512;

/// What `terraform providers schema -json` says of one provider.
#[derive(Debug)]
pub struct Schema {
    /// The provider's version. A saved schema or a development build has none.
    pub version: Option<String>,
    pub(crate) raw: raw::Provider,
    /// What the provider said of the values that its arguments allow.
    pub(crate) answers: std::result::Result<Answers, Unasked>,
    origin: String,
}

impl Schema {
    /// Finds the provider at `source` in the output of `providers schema -json`. Errors name
    /// `origin`.
    pub fn parse(json: &str, source: &str, origin: &str) -> Result<Self> {
        #[derive(Deserialize)]
        #[serde(expecting = "an object with `format_version` and `provider_schemas`")]
        struct File {
            format_version: String,
            #[serde(default)]
            provider_schemas: BTreeMap<String, raw::Provider>,
        }
        let File { format_version, provider_schemas: mut providers } = serde_json::from_str(json)
            .map_err(|cause| {
            unusable(
                origin,
                if cause.is_eof() {
                    format!("it is cut short ({cause})")
                } else {
                    cause.to_string()
                },
            )
        })?;
        if !matches!(format_version.split('.').next(), Some("0" | "1")) {
            return Err(unusable(
                origin,
                format!("its format is {format_version}, and only format 1 is known"),
            ));
        }
        // A source without a host means the engine's own registry, whose name differs between
        // engines.
        let matching =
            |address: &&String| *address == source || without_default_host(address) == source;
        let Some(raw) =
            providers.keys().find(matching).cloned().and_then(|address| providers.remove(&address))
        else {
            let held = Vec::from_iter(providers.into_keys()).join(", ");
            return Err(unusable(origin, format!("it does not describe {source}, but [{held}]")));
        };
        Ok(Self {
            version: None,
            raw,
            answers: Err(Unasked::SavedSchema),
            origin: origin.to_owned(),
        })
    }

    /// Reads the provider at `source` from a saved `providers schema -json` file.
    pub fn read(path: &Path, source: &str) -> Result<Self> {
        Self::parse(&read_file(path)?, source, &path.display().to_string())
    }

    /// Parses one type, which [`Schema::parse`] left as text so that those outside `include` cost
    /// little.
    pub(crate) fn decode<T: DeserializeOwned>(&self, name: &str, json: &RawValue) -> Result<T> {
        serde_json::from_str(json.get()).map_err(|cause| {
            let cause = cause
                .to_string()
                .replace("recursion limit exceeded", "blocks nest deeper than the limit of 40");
            unusable(&self.origin, format!("in `{name}`, {cause}"))
        })
    }
}

pub(crate) fn read_file(path: &Path) -> Result<String> {
    Ok(files::read_text(path, LIMIT_MIB)?)
}

fn unusable(origin: &str, cause: String) -> Error {
    let fix = "save the whole output of `terraform providers schema -json`, run in a folder that \
               uses the provider";
    Error::Schema(Problem::new(format!("{origin} is not a usable provider schema: {cause}"), fix))
}
