//! One copy of each provider, for all stacks and projects.
//!
//! The engine's own plugin cache is not safe for two runs at once, and a folder with no lock file
//! overwrites the program that another is running. So the engine never writes here. It installs
//! into a stack's folder as usual; we then move the package here, under its checksum, and leave a
//! link. A package never changes once it is here, and is checked before each use.

use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};

use cdk_engine::Engine;
use cdk_hcl::{ProviderLock, ProviderLocks};
use cdk_project::files;
use cdk_project::own_providers::name_of;

use super::{CliConfig, Memo, Package, digest};

/// A provider's source, and the one version that a configuration allows.
type Pin<'a> = (&'a str, String);

/// The cache, as one working folder uses it. Whatever fails here, the engine installs as usual.
pub struct ProviderCache<'a> {
    cache: PathBuf,
    folder: &'a Path,
    data_dir: &'a Path,
    /// The settings that decide where packages come from.
    origin: String,
}

impl<'a> ProviderCache<'a> {
    /// `None` if the user has a cache of their own, or tells `init` how to treat packages.
    pub fn new(engine: &Engine, folder: &'a Path, data_dir: &'a Path) -> Option<Self> {
        let config = CliConfig::read(engine);
        let flags = String::from_iter(
            ["TF_CLI_ARGS", "TF_CLI_ARGS_init"].iter().flat_map(|name| engine.var(name)),
        );
        let is_users = config.has_plugin_cache(engine)
            || flags.contains("-plugin-dir")
            || flags.contains("-lockfile");
        let cache = super::cache_folder(engine).filter(|_| !is_users)?;
        let origin = format!("{} {}", engine.name(), config.provider_sources());
        Some(Self { cache, folder, data_dir, origin })
    }

    /// Runs `init` with the cached packages in place, and then caches those that it has added.
    pub fn around<T, E>(
        &self,
        pins: &[Pin<'_>],
        init: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        self.remove_links();
        for pin in pins {
            self.restore_lock_entry(pin);
        }
        let before = ProviderLocks::read(self.folder);
        let before = before.as_ref().map_or(&[][..], ProviderLocks::providers);
        for lock in before {
            self.link(lock);
        }
        let result = init()?;
        let after = ProviderLocks::read(self.folder);
        let is_worth_keeping = |lock: &&ProviderLock| name_of(&lock.address).is_none();
        for lock in after.iter().flat_map(ProviderLocks::providers).filter(is_worth_keeping) {
            let is_new = before.iter().all(|earlier| earlier.address != lock.address);
            let pin = pins.iter().find(|(source, _)| lock.is_for(source));
            if let (Some(()), true, Some(pin)) = (self.adopt(lock), is_new, pin) {
                let entry = lock_entry(&lock.address, &lock.version, lock.hashes.iter());
                self.lock_entries().write(&self.key(pin), entry.as_bytes());
            }
        }
        Ok(result)
    }

    /// Removes our links. Through one that no longer fits the lock file, an engine would overwrite
    /// the cached package.
    fn remove_links(&self) {
        // Host, namespace, type, version and platform.
        let entries = walkdir::WalkDir::new(self.data_dir.join("providers")).max_depth(5);
        for entry in entries.into_iter().flatten() {
            if entry.path().read_link().is_ok_and(|target| target.starts_with(self.packages())) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }

    /// Adds the entry that the engine wrote when it first installed `pin` from the same origin.
    /// Without one, it downloads the package again, only to learn its checksums.
    fn restore_lock_entry(&self, pin: &Pin<'_>) -> Option<()> {
        if ProviderLocks::read(self.folder).ok()?.version_of(pin.0).is_some() {
            return None;
        }
        let entry = String::from_utf8(self.lock_entries().read(&self.key(pin))?).ok()?;
        let path = self.folder.join(ProviderLocks::FILE_NAME);
        let text = if path.exists() { files::read_text(&path, 16).ok()? } else { String::new() };
        files::write_if_changed(&path, format!("{text}\n{entry}").as_bytes()).ok().map(drop)
    }

    /// Links the cached package that `lock` allows, unless the folder has a package.
    fn link(&self, lock: &ProviderLock) -> Option<()> {
        if Package::installed(self.data_dir, lock).is_some() {
            return None;
        }
        let platforms = |checksum: &String| fs::read_dir(self.home(lock, checksum)?).ok();
        let cached = lock.hashes.iter().filter_map(platforms).flatten().flatten().next()?;
        let package = Package::at(cached.path(), lock);
        package.verify(Some(&self.cache))?;
        let parent = Package::version_folder(self.data_dir, lock);
        fs::create_dir_all(&parent).ok()?;
        symlink(package.folder, parent.join(cached.file_name())).ok()
    }

    /// Replaces a package that the engine has unpacked with a link to the cache.
    fn adopt(&self, lock: &ProviderLock) -> Option<()> {
        let own = Package::installed(self.data_dir, lock).filter(|it| !it.folder.is_symlink())?;
        let checksum = own.verify(Some(&self.cache))?;
        let home = self.home(lock, &checksum)?;
        let cached = Package::at(home.join(own.folder.file_name()?), lock);
        files::create_private_dir(&home).ok()?;
        let _turn = files::lock(&home.with_added_extension("lock")).ok()?;
        if cached.verify(Some(&self.cache)) != Some(checksum) {
            // Whatever is there is damaged.
            let _ = fs::remove_dir_all(&cached.folder);
            fs::rename(&own.folder, &cached.folder).or_else(|_| copy(&own, &cached.folder)).ok()?;
        }
        let _ = fs::remove_dir_all(&own.folder);
        symlink(&cached.folder, &own.folder).ok()
    }

    /// The folder for the package with this checksum.
    fn home(&self, lock: &ProviderLock, checksum: &str) -> Option<PathBuf> {
        let path = Path::new(&lock.address).join(&lock.version).join(&digest(checksum)[..16]);
        let stays_inside = path.components().all(|part| matches!(part, Component::Normal(_)));
        stays_inside.then(|| self.packages().join(path))
    }

    fn packages(&self) -> PathBuf {
        self.cache.join("providers")
    }

    fn lock_entries(&self) -> Memo {
        Memo::new(Some(&self.cache), "lock-entries", 500)
    }

    fn key(&self, (source, version): &Pin<'_>) -> String {
        format!("{source} {version} {}", self.origin)
    }
}

/// A provider's block in a lock file.
pub fn lock_entry<'a>(
    address: &str,
    version: &str,
    hashes: impl Iterator<Item = &'a String>,
) -> String {
    let hashes = String::from_iter(hashes.map(|hash| format!("    {hash:?},\n")));
    format!("provider {address:?} {{\n  version = {version:?}\n  hashes = [\n{hashes}  ]\n}}\n")
}

/// Copies a package to another file system, where it appears whole or not at all.
fn copy(package: &Package, to: &Path) -> io::Result<()> {
    let home = to.parent().unwrap_or(to);
    let partial = home.with_added_extension("partial");
    let _ = fs::remove_dir_all(&partial);
    let copy_file = |name: &String| {
        let target = partial.join(name);
        fs::create_dir_all(target.parent().unwrap_or(&partial))?;
        fs::copy(package.folder.join(name), target).map(drop)
    };
    let result =
        package.files()?.iter().try_for_each(copy_file).and_then(|()| fs::rename(&partial, to));
    let _ = fs::remove_dir_all(&partial);
    result
}
