//! Where a new project gets a `cdk-core` that matches this tool.

use std::fs;
use std::path::Path;

use anyhow::{Result, bail};
use cdk_gen::scaffold::Sdk;
use cdk_project::Problem;

/// The path and content of each file of `cdk-core`, `cdk-provider` and the crates that they need.
static SOURCES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/sdk.rs"));

/// The place that `--sdk` names; or the repository or checkout that this tool was installed from;
/// or else a copy.
pub fn locate(named: Option<&str>) -> Result<Sdk> {
    let Some(named) = named else {
        let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).parent();
        // A checkout that Cargo made has a `.cargo-ok`, and may be deleted at any time.
        let own_checkout = checkout
            .filter(|root| root.join("Cargo.toml").is_file() && !root.join(".cargo-ok").exists());
        return Ok(installed_from_git()
            .or_else(|| core_in(own_checkout?))
            .unwrap_or_else(embedded_copy));
    };
    if named.contains("://") {
        let (url, rev) =
            named.split_once('#').map_or((named, None), |(url, rev)| (url, Some(rev.to_owned())));
        return Ok(Sdk::Git { url: url.to_owned(), rev });
    }
    match core_in(named.as_ref())
        .or_else(|| core_in(Path::new(named).canonicalize().ok()?.parent()?))
    {
        Some(sdk) => Ok(sdk),
        None => bail!(Problem::new(
            format_args!("there is no cdk-core in {named}"),
            "give `--sdk` a checkout of cdktf-rs, or a URL such as \
             ssh://git@HOST/cdktf-rs.git#REVISION",
        )),
    }
}

fn core_in(checkout: &Path) -> Option<Sdk> {
    let core = checkout.join("cdk-core").canonicalize().ok()?;
    core.join("Cargo.toml").is_file().then_some(Sdk::Path(core))
}

/// Reads the record that `cargo install` keeps above its `bin` folder, whose keys look like
/// `cargo-cdktf 0.1.0 (git+URL?branch=main#REVISION)`.
fn installed_from_git() -> Option<Sdk> {
    let record = std::env::current_exe().ok()?.parent()?.with_file_name(".crates2.json");
    let record: serde_json::Value = serde_json::from_slice(&fs::read(record).ok()?).ok()?;
    let prefix = concat!(env!("CARGO_PKG_NAME"), " ", env!("CARGO_PKG_VERSION"), " (git+");
    let source = record["installs"]
        .as_object()?
        .keys()
        .find_map(|key| key.strip_prefix(prefix)?.strip_suffix(')'))?;
    let (url, rev) = source.rsplit_once('#')?;
    Some(Sdk::Git { url: url.split('?').next()?.to_owned(), rev: Some(rev.to_owned()) })
}

fn embedded_copy() -> Sdk {
    Sdk::Copy(SOURCES.iter().map(|(path, content)| (path.into(), content.to_vec())).collect())
}
