//! The files in a stack's folder that synthesis did not write.
//!
//! Terraform runs in that folder, so a relative path in a resource or a provisioner lands there.
//! Such a file may be the only copy of a key, and the output folder may be deleted. So each has a
//! second name beside the local state, from which it is brought back.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::manifest::{DEFAULT_STACK, ENGINE_REQUIREMENTS, HCL_CONFIG, JSON_CONFIG, METADATA};
use crate::{Error, Manifest, Result, files, ordered, own_providers, source_map};

/// The engine's own folder inside a stack's, unless `TF_DATA_DIR` names another.
pub const DATA_DIR: &str = ".terraform";

/// The file in that folder which names the selected workspace.
pub const SELECTED_WORKSPACE_FILE: &str = "environment";

/// The file in which the engine records the versions and hashes of a stack's providers.
pub const PROVIDER_LOCK_FILE: &str = ".terraform.lock.hcl";

/// The file in the output folder that the command line locks while the app runs.
pub const APP_LOCK_FILE: &str = ".app.lock";

/// The file in the output folder that remembers the hashes of large files.
pub const ASSET_HASHES_FILE: &str = ".asset-hashes.json";

/// While this is in a stack's folder, a file that is missing there was deleted on purpose.
const MARKER: &str = ".kept";

/// Whether synthesis writes a file of this name into a stack's folder.
pub fn is_synthesized(name: &str) -> bool {
    [JSON_CONFIG, HCL_CONFIG, METADATA, source_map::FILE_NAME, Manifest::FILE_NAME].contains(&name)
        || ENGINE_REQUIREMENTS.contains(&name)
}

/// Whether an engine takes a file of this name for a part of the configuration.
pub fn is_configuration_file(name: &str) -> bool {
    let stem = name.strip_suffix(".json").unwrap_or(name);
    !name.starts_with('.') && (stem.ends_with(".tf") || stem.ends_with(".tofu"))
}

/// Whether a file of this name holds values of variables.
pub fn is_variable_file(name: &str) -> bool {
    name.ends_with(".tfvars") || name.ends_with(".tfvars.json")
}

/// Whether an engine takes the values of variables from a file of this name without being asked.
pub fn is_automatic_variable_file(name: &str) -> bool {
    let stem = name.strip_suffix(".json").unwrap_or(name);
    stem == "terraform.tfvars" || stem.ends_with(".auto.tfvars")
}

/// Whether a file of this name in a stack's folder has a say in what is applied.
pub fn is_read_by_engine(name: &str) -> bool {
    is_configuration_file(name) || is_automatic_variable_file(name)
}

/// The workspace that was chosen with `terraform workspace select`, if any was.
pub fn selected_workspace(data_dir: &Path) -> Option<String> {
    let text = files::read_text(&data_dir.join(SELECTED_WORKSPACE_FILE), 1).ok()?;
    Some(text.trim().to_owned()).filter(|name| !name.is_empty())
}

/// The safe place for the files of one stack.
#[derive(Debug)]
pub struct KeptFiles {
    stack_folder: PathBuf,
    store: PathBuf,
    is_default_stack: bool,
    /// An output folder that holds the project is never deleted, and its files are the user's.
    is_needed: bool,
}

impl KeptFiles {
    /// The files of the stack that runs in `stack_folder`, in the project at `root`.
    pub fn new(root: &Path, stack: &str, stack_folder: &Path) -> Self {
        Self {
            stack_folder: stack_folder.to_owned(),
            // All that ignores a state by its name ignores this too: git, assets and `watch`.
            store: root.join(format!("terraform.{stack}.tfstate.files")),
            is_default_stack: stack == DEFAULT_STACK,
            is_needed: !root.starts_with(files::real_path(stack_folder)),
        }
    }

    /// Saves the files if the stack's folder is intact, and brings them back if it was deleted.
    pub fn update(&self) -> Result<()> {
        if !self.is_needed {
            return Ok(());
        }
        let has = |name| self.stack_folder.join(name).exists();
        let is_intact = has(MARKER) && (has(JSON_CONFIG) || has(HCL_CONFIG));
        let restored = if is_intact { Ok(()) } else { self.restore_from(&self.store) };
        let result = restored.and_then(|()| self.save());
        result.map_err(Error::io("keep the stack's files in", &self.store))
    }

    /// Gets the files of the same stack under an earlier name, which keeps them too.
    #[cfg(feature = "tools")]
    pub fn share_from(&self, former: &Self) -> Result<()> {
        former.update()?;
        self.restore_from(&former.store).map_err(Error::io("copy", &former.store))?;
        self.update()
    }

    /// Like [`share_from`](Self::share_from), and then the earlier name loses each file that is
    /// safe here.
    #[cfg(feature = "tools")]
    pub fn take_over(&self, former: &Self) -> Result<()> {
        self.share_from(former)?;
        if !self.is_needed || !former.is_needed || !former.store.exists() {
            return Ok(());
        }
        let release = || {
            for path in former.list(&former.store)? {
                let [here, there] =
                    [self, former].map(|files| stamp(&files.store.join(&path)).ok());
                if here.is_some() && here == there {
                    fs::remove_file(former.stack_folder.join(path))?;
                }
            }
            former.save()
        };
        release().map_err(Error::io("move the stack's files from", &former.store))
    }

    fn save(&self) -> io::Result<()> {
        let present = self.list(&self.stack_folder)?;
        let stored = self.list(&self.store)?;
        for gone in stored.iter().filter(|path| present.binary_search(path).is_err()) {
            fs::remove_file(self.store.join(gone))?;
            // This stops at the first folder that still holds something.
            gone.ancestors()
                .skip(1)
                .try_for_each(|folder| fs::remove_dir(self.store.join(folder)))
                .ok();
        }
        if !present.is_empty() {
            files::create_private_dir(&self.store)?;
            fs::File::options().create(true).append(true).open(self.stack_folder.join(MARKER))?;
        }
        for path in present {
            update_link(&self.stack_folder.join(&path), &self.store.join(&path))?;
        }
        Ok(())
    }

    fn restore_from(&self, store: &Path) -> io::Result<()> {
        for path in self.list(store)? {
            let target = self.stack_folder.join(&path);
            if target.symlink_metadata().is_err() {
                link(&store.join(&path), &target)?;
            }
        }
        Ok(())
    }

    /// The files below `top` that are worth keeping, as sorted relative paths.
    fn list(&self, top: &Path) -> io::Result<Vec<PathBuf>> {
        let (mut found, mut pending) = (Vec::new(), vec![PathBuf::new()]);
        let launchers = Path::new(own_providers::MIRROR).join(own_providers::SOURCE_PREFIX);
        while let Some(folder) = pending.pop() {
            let listing = match fs::read_dir(top.join(&folder)) {
                Err(cause) if cause.kind() == ErrorKind::NotFound => continue,
                listing => listing?,
            };
            for entry in listing {
                let entry = entry?;
                let is_top = folder.as_os_str().is_empty();
                if is_top
                    && self.is_replaceable(&entry.file_name().to_string_lossy(), &entry.path())
                {
                    continue;
                }
                let (path, kind) = (folder.join(entry.file_name()), entry.file_type()?);
                if kind.is_dir() && path != launchers {
                    pending.push(path);
                } else if kind.is_file() {
                    found.push(path);
                }
            }
        }
        ordered::sort(&mut found);
        Ok(found)
    }

    /// Whether synthesis or `init` makes the file or folder again.
    fn is_replaceable(&self, name: &str, path: &Path) -> bool {
        let of_output_folder =
            ["stacks", "modules", Manifest::LOCK_FILE_NAME, APP_LOCK_FILE, ASSET_HASHES_FILE];
        is_synthesized(name)
            || is_read_by_engine(name)
            || [DATA_DIR, PROVIDER_LOCK_FILE, MARKER, "assets"].contains(&name)
            || [own_providers::PROGRAM_FILE, own_providers::CATALOG_FILE].contains(&name)
            || name.ends_with(".draft")
            // A state in here is rescued by the deployer, and must not come back afterwards.
            || name == crate::state::ERRORED_STATE_FILE
            || self.is_default_stack && of_output_folder.contains(&name)
            // A folder that `TF_DATA_DIR` names.
            || path.join("cdktf/lock").exists()
    }
}

/// Atomically makes `copy` a second name or a copy of `original`, unless it is one already.
pub(crate) fn update_link(original: &Path, copy: &Path) -> io::Result<()> {
    if stamp(original).ok() == stamp(copy).ok() {
        return Ok(());
    }
    let draft = copy.with_added_extension("cdktf.draft");
    let _ = fs::remove_file(&draft);
    link(original, &draft).and_then(|()| fs::rename(&draft, copy))
}

fn stamp(file: &Path) -> io::Result<(u64, std::time::SystemTime)> {
    let metadata = fs::metadata(file)?;
    Ok((metadata.len(), metadata.modified()?))
}

/// A hard link costs no space, and follows later writes. Between two disks it has to be a copy.
fn link(original: &Path, target: &Path) -> io::Result<()> {
    fs::create_dir_all(target.parent().unwrap_or(target))?;
    fs::hard_link(original, target).or_else(|_| {
        let modified = stamp(original)?.1;
        fs::copy(original, target)?;
        // A read-only copy keeps its new time, and is only copied once more.
        let _ =
            fs::File::options().write(true).open(target).map(|copy| copy.set_modified(modified));
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_come_back_as_they_last_were_and_deleted_ones_do_not() {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path().join("cdktf.out");
        let write = |name: &str, text: &str| {
            files::write_if_changed(&folder.join(name), text.as_bytes()).unwrap()
        };
        let kept = KeptFiles::new(root.path(), DEFAULT_STACK, &folder);
        for name in [JSON_CONFIG, "keys/id", "deleted", "stray.tf", "stacks/web/file"] {
            write(name, "old");
        }
        kept.update().unwrap();
        write("keys/id", "newer");
        fs::remove_file(folder.join("deleted")).unwrap();
        kept.update().unwrap();

        fs::remove_dir_all(&folder).unwrap();
        kept.update().unwrap();
        assert_eq!(fs::read_to_string(folder.join("keys/id")).unwrap(), "newer");
        assert!(["deleted", "stray.tf", "stacks"].iter().all(|name| !folder.join(name).exists()));
    }
}
