//! How the engine finds the providers that a program has written in Rust.
//!
//! The program itself serves them. It changes with every build, while the engine's lock file allows
//! one checksum for a provider. So each provider's package is a launcher whose bytes never change,
//! and that runs [`PROGRAM_FILE`] in the stack's folder.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::OnceLock;
use std::{fs, io};

use serde_derive::{Deserialize, Serialize};

use crate::{Error, Result, files, stack_folder};

/// How the source address of each such provider starts. No host of this name can exist. States hold
/// the address, so it never changes.
pub const SOURCE_PREFIX: &str = "cdktf.invalid/program/";

/// The provider of the types that name none. It has no settings.
pub const DEFAULT_PROVIDER: &str = "rust";

/// The one version of each launcher.
pub const VERSION: &str = "1.0.0";

/// The variable in which a launcher tells the program which provider to be.
pub const PROVIDER_VARIABLE: &str = "CDKTF_BE_THE_PROVIDER";

/// How the engine expects the name of a provider's program to start.
pub const FILE_PREFIX: &str = "terraform-provider-";

/// A compiled program has each of its providers' names between these two texts, so that a tool can
/// tell what it serves without running it.
pub const MARK: [&str; 2] = ["<cdktf provides ", ">"];

/// In the output folder, the program that last synthesized. Each stack's folder has a link to it,
/// so that a stack which has left the program is destroyed by today's code too.
pub const PROGRAM_FILE: &str = ".cdktf-program";

/// Beside the program, its [`Catalog`].
pub const CATALOG_FILE: &str = ".cdktf-program.json";

/// The folder of a stack in which the engine looks for providers.
pub const MIRROR: &str = "terraform.d/plugins";

/// The names of resource types, by the name of their provider.
pub type Types = BTreeMap<String, BTreeSet<String>>;

/// Lists the providers of the running program. `cdk-provider` sets this before `main`.
pub static LIST_TYPES: OnceLock<fn() -> Result<Types>> = OnceLock::new();

/// What the program in an output folder serves.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Catalog {
    /// What it has.
    pub present: Types,
    /// What earlier programs in this folder had besides. A state may still have these types.
    pub former: Types,
}

impl Catalog {
    /// Reads the catalog of `output_dir`, which is empty if no program there had a provider.
    pub fn read(output_dir: &Path) -> Result<Self> {
        let path = output_dir.join(CATALOG_FILE);
        if path.exists() { files::read_json(&path, 16) } else { Ok(Self::default()) }
    }

    /// The catalog of the running program, which is to replace the one in `output_dir`.
    pub fn of_running_program(output_dir: &Path) -> Result<Self> {
        let present = LIST_TYPES.get().map_or_else(|| Ok(Types::new()), |list| list())?;
        // The earlier catalog only improves a message, so a damaged one is replaced.
        let earlier = Self::read(output_dir).unwrap_or_default();
        let mut former = Types::new();
        for (provider, types) in earlier.present.iter().chain(&earlier.former) {
            let kept = present.get(provider);
            let is_gone = |name: &&String| kept.is_none_or(|kept| !kept.contains(*name));
            let gone = Vec::from_iter(types.iter().filter(is_gone).cloned());
            if kept.is_none() || !gone.is_empty() {
                former.entry(provider.clone()).or_default().extend(gone);
            }
        }
        Ok(Self { present, former })
    }

    /// The names of the present and the former providers.
    pub fn providers(&self) -> Vec<&str> {
        let all = self.present.keys().chain(self.former.keys());
        let mut names = Vec::from_iter(all.map(String::as_str));
        crate::ordered::sort_unique(&mut names);
        names
    }

    /// Puts the running program and this catalog into `output_dir`.
    pub fn save(&self, output_dir: &Path) -> Result<()> {
        if *self == Self::default() {
            return Ok(());
        }
        let program = output_dir.join(PROGRAM_FILE);
        if !self.present.is_empty() {
            std::env::current_exe()
                .and_then(|running| stack_folder::update_link(&running.canonicalize()?, &program))
                .map_err(Error::io("put the running program at", &program))?;
        } else if program.exists() {
            fs::remove_file(&program).map_err(Error::io("delete", &program))?;
        }
        let text = serde_json::to_string_pretty(self).expect("a catalog is plain data") + "\n";
        files::write_if_changed(&output_dir.join(CATALOG_FILE), text.as_bytes()).map(drop)
    }

    /// Lets the engine install and run the providers in the folder of a stack. Every stack gets all
    /// of them, since its state may need one that its configuration no longer names.
    pub fn equip(&self, stack_folder: &Path, output_dir: &Path) -> Result<()> {
        if *self == Self::default() {
            return Ok(());
        }
        // A Mac with an ARM processor also runs the engine for Intel's.
        let own = platform(std::env::consts::OS, std::env::consts::ARCH);
        let emulated = (own == "darwin_arm64").then_some("darwin_amd64");
        for provider in self.providers() {
            for platform in emulated.into_iter().chain([&*own]) {
                let package = format!("{MIRROR}/{SOURCE_PREFIX}{provider}/{VERSION}/{platform}");
                write_launcher(provider, &stack_folder.join(package))?;
            }
        }
        let (link, from) = (stack_folder.join(PROGRAM_FILE), files::real_path(stack_folder));
        let way = pathdiff::diff_paths(files::real_path(output_dir), from).unwrap_or_default();
        let target = way.join(PROGRAM_FILE);
        if !way.as_os_str().is_empty() && link.read_link().ok().as_ref() != Some(&target) {
            let _ = fs::remove_file(&link);
            symlink(&target, &link).map_err(Error::io("write", &link))?;
        }
        Ok(())
    }
}

/// The name of the provider at the address `source`, if a program serves it.
pub fn name_of(source: &str) -> Option<&str> {
    source.strip_prefix(SOURCE_PREFIX)
}

/// The engines' name for a system and a processor that Rust calls `os` and `arch`.
pub fn platform(os: &str, arch: &str) -> String {
    let arch = match arch {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        "x86" => "386",
        other => other,
    };
    format!("{}_{arch}", if os == "macos" { "darwin" } else { os })
}

/// Makes `folder` the package of `provider`.
///
/// Users' lock files have the checksum of this text, so it must never change.
pub fn write_launcher(provider: &str, folder: &Path) -> Result<()> {
    let text = format!(
        "#!/bin/sh\n\
         [ -x ./{PROGRAM_FILE} ] && {PROVIDER_VARIABLE}={provider} exec ./{PROGRAM_FILE}\n\
         echo 'No program here has the provider {provider}. Run the program again. If its last \
         type was removed, put that back until no state has it.'\n\
         exit 1\n"
    );
    let path = folder.join(format!("{FILE_PREFIX}{provider}"));
    files::write_if_changed(&path, text.as_bytes())?;
    files::make_executable(&path).map_err(Error::io("write", &path))
}

/// What to do about a state that has a type which the program lacks.
pub fn advice_on_missing_type(type_name: &str) -> String {
    let short = type_name.split_once('_').map_or(type_name, |(_, short)| short);
    format!(
        "put the type back into the program, deploy without its resources so that they are \
         deleted, and only then remove it\n\
         if its struct was renamed, give that `#[resource(name = {short:?})]`\n\
         to leave the objects as they are, run `cargo cdktf exec STACK -- state rm ADDRESS` for each"
    )
}

#[cfg(unix)]
fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

/// `cdk-provider` refuses to list any types on such a system.
#[cfg(not(unix))]
fn symlink(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// If this fails, every user's `init` would fail on the checksum in their lock file.
    #[test]
    fn the_launcher_is_frozen() {
        let folder = tempfile::tempdir().unwrap();
        write_launcher("rust", folder.path()).unwrap();
        let text = fs::read(folder.path().join("terraform-provider-rust")).unwrap();
        assert_eq!(format!("{:x}", md5::compute(text)), "1d22ef99409f734e5a5c6373fb0b5981");
    }

    #[test]
    fn a_program_without_providers_takes_the_earlier_one_away_and_remembers_its_types() {
        let folder = tempfile::tempdir().unwrap();
        let types = Types::from([("acme".into(), ["acme_row".into()].into())]);
        fs::write(folder.path().join(PROGRAM_FILE), "").unwrap();
        let earlier = serde_json::json!({"present": types, "former": {}});
        fs::write(folder.path().join(CATALOG_FILE), earlier.to_string()).unwrap();
        Catalog::of_running_program(folder.path()).unwrap().save(folder.path()).unwrap();
        let expected = Catalog { present: Types::new(), former: types };
        assert_eq!(Catalog::read(folder.path()).unwrap(), expected);
        assert!(!folder.path().join(PROGRAM_FILE).exists());
    }
}
