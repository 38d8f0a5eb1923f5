//! Installing the providers that the program itself serves.
//!
//! The engine finds their launchers in a stack's folder only while its settings have no
//! `provider_installation`. So we install them, and tell `init` that they run already, which makes
//! it leave them alone. Every later command starts them as it would any provider.

use std::path::Path;
use std::process::Command;

use cdk_engine::Engine;
use cdk_hcl::ProviderLocks;
use cdk_plugin::Protocol;
use cdk_plugin::handshake::{Handshake, REATTACH};
use cdk_project::files;
use cdk_project::own_providers::{Catalog, SOURCE_PREFIX, VERSION, write_launcher};
use serde_json::{Map, Value};

use super::Package;
use super::cache::lock_entry;
use crate::Result;

/// Installs the providers of the program in `output_dir`, for an `init` that runs in `folder`.
///
/// The lock file gets an entry for each. `init` then drops those that neither the configuration nor
/// the state needs.
pub fn install_own(
    engine: &Engine,
    output_dir: &Path,
    (folder, data_dir): (&Path, &Path),
    init: &mut Command,
) -> Result<()> {
    let catalog = Catalog::read(output_dir)?;
    if catalog.providers().is_empty() {
        return Ok(());
    }
    // The engine explains what is wrong with a lock file or a variable that cannot be read.
    let Ok(locks) = ProviderLocks::read(folder) else { return Ok(()) };
    let running = engine.var(REATTACH).unwrap_or("{}".into());
    let Ok(mut running) = serde_json::from_str::<Map<_, _>>(&running) else { return Ok(()) };
    // A stack that has left the program may have a folder that synthesis never saw.
    catalog.equip(folder, output_dir)?;

    let (platform, mut entries) = (engine.version()?.platform, String::new());
    for provider in catalog.providers() {
        let address = format!("{SOURCE_PREFIX}{provider}");
        let package = data_dir.join("providers").join(&address).join(VERSION).join(&platform);
        // The engine's own `init` leaves a link with an absolute path, which a move breaks.
        if package.is_symlink() {
            std::fs::remove_file(&package).map_err(cdk_project::Error::io("delete", &package))?;
        }
        write_launcher(provider, &package)?;
        if locks.version_of(&address).is_none() {
            let package = Package { address: address.clone(), folder: package, allowed: vec![] };
            entries += &format!("\n{}", lock_entry(&address, VERSION, package.verify(None).iter()));
        }
        // `init` never connects.
        let unused = Handshake { protocol: Protocol::V6, socket: data_dir.join("unused") };
        running.entry(address).or_insert(unused.to_reattach());
    }
    let is_read_only = ["TF_CLI_ARGS", "TF_CLI_ARGS_init"]
        .iter()
        .any(|name| engine.var(name).is_some_and(|flags| flags.contains("-lockfile")));
    if !entries.is_empty() && !is_read_only {
        let path = folder.join(ProviderLocks::FILE_NAME);
        let text = if path.exists() { files::read_text(&path, 16)? } else { String::new() };
        files::write_if_changed(&path, (text + &entries).as_bytes())?;
    }
    init.env(REATTACH, Value::Object(running).to_string());
    Ok(())
}

/// Whether a diagnostic of `init` only repeats what [`install_own`] has told it.
pub fn is_about_own(diagnostic: &Value) -> bool {
    let detail = diagnostic["detail"].as_str().unwrap_or_default();
    let mut listed = detail.lines().filter_map(|line| line.trim().strip_prefix("- "));
    diagnostic["severity"] == "warning"
        && detail.contains(REATTACH)
        && listed.all(|address| address.starts_with(SOURCE_PREFIX))
}
