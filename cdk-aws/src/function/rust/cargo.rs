//! Runs Cargo so that the same source gives the same bytes in any folder.

use std::collections::BTreeSet;
use std::env;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::workspace::Workspace;
use super::{Binary, Failure, GLIBC, Target};

const ZIGBUILD: &str = "cargo-zigbuild";

/// The Rust that builds a workspace's functions, and where it puts them.
pub(super) struct Toolchain<'a> {
    workspace: &'a Workspace,
    sysroot: PathBuf,
    target_dir: PathBuf,
    /// The folders of this machine that the compiler would write into a program, each with what to
    /// write instead. The last one that matches counts.
    renamed_folders: Vec<(PathBuf, String)>,
}

impl<'a> Toolchain<'a> {
    pub fn of(workspace: &'a Workspace) -> Result<Self, Failure> {
        let rustc = |arguments: &[&str]| {
            let program = env::var_os("RUSTC").unwrap_or("rustc".into());
            let mut rustc = tool(Command::new(program), &workspace.project_dir);
            output_of(rustc.args(arguments), "install Rust with rustup")
        };
        let sysroot = PathBuf::from(rustc(&["--print", "sysroot"])?.trim_end());
        // Cargo would take one checkout's packages for another's if they shared a folder.
        let mut checkout = DefaultHasher::new();
        workspace.root.hash(&mut checkout);
        let target_dir = workspace.target_directory.join("functions");
        let target_dir = target_dir.join(format!("{:016x}", checkout.finish()));

        let home = env::var_os("CARGO_HOME").map(PathBuf::from);
        let home = home.or_else(|| Some(env::home_dir()?.join(".cargo")));
        let mut renamed_folders = vec![(workspace.root.clone(), "/workspace".into())];
        renamed_folders.extend(home.map(|home| (home, "/cargo".into())));
        renamed_folders.push((target_dir.clone(), "/target".into()));
        // Where the standard library's sources are installed, their real paths are used.
        let library = sysroot.join("lib/rustlib/src/rust");
        if library.exists() {
            let version = rustc(&["--version", "--verbose"])?;
            let commit = version.lines().find_map(|line| line.strip_prefix("commit-hash: "));
            renamed_folders.extend(commit.map(|commit| (library, format!("/rustc/{commit}"))));
        }
        Ok(Self { workspace, sysroot, target_dir, renamed_folders })
    }

    /// Builds the `binaries` of `packages`. Cargo's own messages go to standard error.
    pub fn build(
        &self,
        target: Target,
        packages: &BTreeSet<&str>,
        binaries: &BTreeSet<&str>,
    ) -> Result<(), Failure> {
        let (triple, folder) = (target.triple(), &self.workspace.project_dir);
        let names = Vec::from_iter(binaries.iter().map(|name| format!("`{name}`"))).join(", ");
        let mut command = match target.uses_zig {
            true => tool(Command::new(ZIGBUILD), folder),
            false => cargo(folder),
        };
        self.check_tools(target, &names)?;
        match target.uses_zig {
            true => {
                command.args(["zigbuild", &format!("--target={triple}.{}.{}", GLIBC.0, GLIBC.1)])
            }
            false => command.args(["build", &format!("--target={triple}")]),
        };
        // Unlike `RUSTFLAGS`, this adds to the flags that the project has set for the target.
        let flags = serde_json::Value::from(self.flags(target));
        command.args(["--release", "--config", &format!("target.{triple}.rustflags={flags}")]);
        command.args(packages.iter().map(|package| format!("--package={package}")));
        command.args(binaries.iter().map(|binary| format!("--bin={binary}")));
        let target_dir = self.folder_of(target);
        command.env("CARGO_TARGET_DIR", &target_dir).env("CARGO_BUILD_BUILD_DIR", &target_dir);
        command.env("CARGO_INCREMENTAL", "0").stdout(io::stderr());

        if command.status().is_ok_and(|status| status.success()) {
            return Ok(());
        }
        let fix = match target.uses_zig {
            true => "mend the error that it shows above; if it finds no Zig, `pip install ziglang`",
            false => "mend the error that it shows above",
        };
        Err(Failure::new(format!("Cargo could not build {names}"), fix))
    }

    /// Where [`build`](Self::build) puts `binary`.
    pub fn file_of(&self, Binary { name, target }: &Binary) -> PathBuf {
        self.folder_of(*target).join(target.triple()).join("release").join(name)
    }

    fn folder_of(&self, target: Target) -> PathBuf {
        self.target_dir.join(if target.uses_zig { "zig" } else { "static" })
    }

    fn flags(&self, target: Target) -> Vec<String> {
        let renames = self.renamed_folders.iter();
        let renames =
            renames.map(|(from, to)| format!("--remap-path-prefix={}={to}", from.display()));
        let linking = (!target.uses_zig).then_some("-Ctarget-feature=+crt-static");
        ["-Cstrip=symbols"].into_iter().chain(linking).map(Into::into).chain(renames).collect()
    }

    /// Names all that has to be installed to build `names`.
    fn check_tools(&self, target: Target, names: &str) -> Result<(), Failure> {
        let (triple, mut missing) = (target.triple(), Vec::new());
        if !self.sysroot.join("lib/rustlib").join(&triple).exists() {
            let name = format!("Rust's standard library for {triple}");
            missing.push((name, format!("`rustup target add {triple}`")));
        }
        let is_absent = |cause: io::Error| cause.kind() == ErrorKind::NotFound;
        if target.uses_zig && Command::new(ZIGBUILD).arg("--version").output().is_err_and(is_absent)
        {
            missing
                .push((ZIGBUILD.into(), format!("`pip install {ZIGBUILD}`, which brings Zig too")));
        }
        if missing.is_empty() {
            return Ok(());
        }
        let (tools, commands): (Vec<_>, Vec<_>) = missing.into_iter().unzip();
        Err(Failure::new(
            format!("building {names} for Lambda on this machine needs {}", tools.join(" and ")),
            format!("run {}", commands.join(" and ")),
        ))
    }
}

impl Target {
    fn triple(self) -> String {
        format!("{}-unknown-linux-gnu", self.architecture.rust_name())
    }
}

/// The Cargo that is running the app, if one is.
pub(super) fn cargo(folder: &Path) -> Command {
    tool(Command::new(env::var_os("CARGO").unwrap_or("cargo".into())), folder)
}

/// `command` in `folder`, without the variables that are meant for the app or for this machine.
fn tool(mut command: Command, folder: &Path) -> Command {
    // `cargo run` sets these for the app. Some build scripts run again whenever they differ.
    let is_for_app = |name: &str| {
        name == "OUT_DIR" || name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")
    };
    for (name, _) in env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_for_app)) {
        command.env_remove(name);
    }
    // These would replace our flags, and often name this machine's processor.
    command.env_remove("RUSTFLAGS").env_remove("CARGO_ENCODED_RUSTFLAGS");
    command.current_dir(folder).stdin(Stdio::null());
    command
}

/// What `command` prints, if it succeeds.
pub(super) fn output_of(command: &mut Command, fix: &str) -> Result<String, Failure> {
    let program = command.get_program().display().to_string();
    let cause = match command.output() {
        Ok(output) if output.status.success() => {
            return Ok(String::from_utf8_lossy(&output.stdout).into());
        }
        Ok(output) => format!("{program} says: {}", String::from_utf8_lossy(&output.stderr).trim()),
        Err(cause) => format!("cannot start {program}: {cause}"),
    };
    Err(Failure::new(cause, fix))
}
