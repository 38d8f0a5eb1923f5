//! An app's bindings, which are crates that its `Cargo.toml` depends on.

use std::path::PathBuf;

use super::cargo::CargoManifest;
use super::changes::Changes;
use super::generated::{self, Code, Folder, Generated, all_parts, part_package};
use super::{CrateOutcome, Get};
use crate::Result;
use crate::emit::parts::SHARED;

/// Above this size of code, a crate takes more than a second to build.
const LARGE_CRATE_BYTES: usize = 1 << 20;

/// Adds the files of `crates` to `changes`, and keeps `manifest` in step. Also returns the folders
/// of the `dropped` packages, which stay.
pub fn stage(
    get: &Get,
    crates: Vec<Generated>,
    dropped: &[String],
    manifest: &mut CargoManifest,
    changes: &mut Changes,
) -> Result<(Vec<CrateOutcome>, Vec<PathBuf>)> {
    for package in dropped {
        manifest.stop_depending_on(&get.folder(package).0)?;
        all_parts().for_each(|part| manifest.forget_profile(&part_package(package, part)));
    }
    let unused = dropped.iter().map(|package| get.folder(package).0).filter(|path| path.exists());
    let outcomes = crates.into_iter().map(|one| stage_one(get, one, manifest, changes));
    Ok((outcomes.collect::<Result<_>>()?, unused.collect()))
}

fn stage_one(
    get: &Get,
    Generated { package, origin, code, upgrade, warning }: Generated,
    manifest: &mut CargoManifest,
    changes: &mut Changes,
) -> Result<CrateOutcome> {
    let (folder, earlier_changes) = (get.folder(&package), changes.paths.len());
    folder.check_replaceable()?;
    let (text, is_split) = match code {
        Code::Current => (None, folder.is_split()),
        Code::Stale => {
            changes.paths.push(folder.code_path());
            (None, folder.is_split())
        }
        Code::New(text) => {
            if text.len() > LARGE_CRATE_BYTES {
                manifest.disable_incremental(&package);
            }
            (Some(text), false)
        }
        // The shared crate is the last of these. It names the provider's version, so synthesis
        // refuses what an interrupted run has left half new.
        Code::Split(text, parts) => {
            for (part, text) in parts {
                changes.write_if_different(&folder.part(part).code_path(), Some(text));
                manifest.disable_incremental(&part_package(&package, part));
            }
            (Some(text), true)
        }
    };
    let dependencies = match is_split {
        true => stage_part_manifests(&package, &folder, manifest, changes)?,
        false => {
            for part in all_parts() {
                changes.remove_if_generated(folder.part(part).code_path());
                changes.remove_if_generated(folder.part(part).manifest_path());
                manifest.forget_profile(&part_package(&package, part));
            }
            String::new()
        }
    };
    changes.write_if_different(&folder.code_path(), text);
    let cargo_toml =
        generated::manifest(&package, &manifest.cdk_core_from(&folder.0)?, &dependencies);
    changes.write_if_different(&folder.manifest_path(), Some(cargo_toml));
    let (dependency, changed) =
        (manifest.depend_on(&package, &folder.0)?, changes.paths.len() > earlier_changes);
    Ok(CrateOutcome { package, dependency, origin, folder: folder.0, changed, upgrade, warning })
}

/// Adds the `Cargo.toml` of each part of `package`. Returns the lines that depend on them all.
fn stage_part_manifests(
    package: &str,
    folder: &Folder,
    manifest: &CargoManifest,
    changes: &mut Changes,
) -> Result<String> {
    let dependency = |part: &str, parent: &str| {
        let package = part_package(package, part);
        format!("{part} = {{ package = \"{package}\", path = \"{parent}/{part}\" }}\n")
    };
    for part in all_parts() {
        let folder = folder.part(part);
        folder.check_replaceable()?;
        let shared = if part == SHARED { String::new() } else { dependency(SHARED, "..") };
        let core = manifest.cdk_core_from(&folder.0)?;
        let text = generated::manifest(&part_package(package, part), &core, &shared);
        changes.write_if_different(&folder.manifest_path(), Some(text));
    }
    Ok(all_parts().map(|part| dependency(part, "parts")).collect())
}
