//! `.terraform.lock.hcl`, in which the engine records the providers that it has chosen.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use cdk_project::{Result, files};

use crate::syntax::{self, Entry};

/// The lock file of one working folder.
#[derive(Debug)]
pub struct ProviderLocks {
    path: PathBuf,
    text: String,
    providers: Vec<ProviderLock>,
}

/// One provider's entry in a lock file.
#[derive(Debug)]
pub struct ProviderLock {
    /// `host/namespace/type`.
    pub address: String,
    /// The version that was chosen.
    pub version: String,
    /// The checksums of its packages, such as `h1:…`.
    pub hashes: Vec<String>,
    lines: RangeInclusive<usize>,
}

impl ProviderLock {
    /// Whether it is the provider at `source`, which is `[[host/]namespace/]type`.
    pub fn is_for(&self, source: &str) -> bool {
        let namespace = if source.contains('/') { "" } else { "hashicorp/" };
        format!("/{}", self.address).ends_with(&format!("/{namespace}{}", source.to_lowercase()))
    }
}

impl ProviderLocks {
    /// The file's name.
    pub const FILE_NAME: &str = cdk_project::stack_folder::PROVIDER_LOCK_FILE;

    /// Reads the lock file in `folder`. A missing one is empty.
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(Self::FILE_NAME);
        let text = if path.exists() { files::read_text(&path, 16)? } else { String::new() };
        Self::parse(path, text)
    }

    fn parse(path: PathBuf, text: String) -> Result<Self> {
        let provider = |entry: Entry| {
            let Entry::Block(block) = entry else { return None };
            let hashes = block.attribute("hashes").and_then(|hashes| hashes.items().ok());
            let hashes = hashes.into_iter().flatten().filter_map(|hash| hash.as_text());
            Some(ProviderLock {
                address: block.labels.first().filter(|_| block.keyword == "provider")?.clone(),
                version: block.attribute("version")?.as_text()?.into(),
                hashes: hashes.map(Into::into).collect(),
                lines: block.at.line..=block.at.last_line,
            })
        };
        let providers = syntax::parse_alone(&path, &text)?.into_iter().filter_map(provider);
        Ok(Self { providers: providers.collect(), path, text })
    }

    /// The entries, in the file's order.
    pub fn providers(&self) -> &[ProviderLock] {
        &self.providers
    }

    /// The locked version of the provider at `source`.
    pub fn version_of(&self, source: &str) -> Option<&str> {
        Some(&self.providers.iter().find(|provider| provider.is_for(source))?.version)
    }

    /// Rewrites the file without the entries that `is_stale` picks, so that `init` chooses their
    /// versions again. All other lines stay as they are. Returns whether the file changed.
    pub fn drop_providers(self, is_stale: impl Fn(&ProviderLock) -> bool) -> Result<bool> {
        let stale = Vec::from_iter(self.providers.iter().filter(|provider| is_stale(provider)));
        if stale.is_empty() {
            return Ok(false);
        }
        let lines = (1..).zip(self.text.split_inclusive('\n'));
        let kept = lines.filter(|(number, _)| stale.iter().all(|it| !it.lines.contains(number)));
        files::write_if_changed(&self.path, String::from_iter(kept.map(|(_, it)| it)).as_bytes())
    }

    /// Rewrites the file with versions only, so that the engine no longer checks the packages.
    pub fn drop_hashes(self) -> Result<bool> {
        let entry = |ProviderLock { address, version, .. }: &ProviderLock| {
            format!("provider {address:?} {{\n  version = {version:?}\n}}\n")
        };
        let text = String::from_iter(self.providers.iter().map(entry));
        files::write_if_changed(&self.path, text.as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dropping_one_provider_leaves_all_other_lines() {
        let entry = |name: &str| {
            format!(
                "provider \"example.com/{name}\" {{\r\n  version = \"1.0.0\"\r\n  \
                 hashes = [\r\n    \"h1:a\",\r\n  ]\r\n}}\r\n"
            )
        };
        let (one, two) = (entry("hashicorp/one"), entry("acme/two"));
        let folder = tempfile::tempdir().unwrap();
        let read = || ProviderLocks::read(folder.path()).unwrap();
        assert!(!read().drop_providers(|_| true).unwrap());

        let path = folder.path().join(ProviderLocks::FILE_NAME);
        std::fs::write(&path, format!("# Kept.\r\n{one}\r\n# Too.\r\n{two}")).unwrap();
        let versions = ["one", "Acme/two", "example.com/acme/two", "two", "me/two"]
            .map(|source| read().version_of(source).is_some());
        assert_eq!(versions, [true, true, true, false, false]);
        assert!(read().drop_providers(|provider| provider.is_for("one")).unwrap());
        let text = std::fs::read_to_string(path).unwrap();
        assert_eq!(text, format!("# Kept.\r\n\r\n# Too.\r\n{two}"));
        assert_eq!(read().providers()[0].hashes, ["h1:a"]);
    }
}
