//! Builds binaries of the project's Cargo workspace for Lambda.

mod cargo;
mod check;
mod workspace;

use std::collections::BTreeSet;
use std::path::PathBuf;

use cdk_core::{BuildFailure, Recipe, Work};

use self::cargo::Toolchain;
use self::workspace::Workspace;
use crate::Architecture;

/// Lambda's runtime for programs that bring their own.
pub(super) const RUNTIME: &str = "provided.al2023";

/// The file that it starts.
pub(super) const BOOTSTRAP: &str = "bootstrap";

/// The version of glibc that it has.
const GLIBC: (u32, u32) = (2, 34);

/// A binary, and how to build it.
pub(super) struct Binary {
    name: String,
    target: Target,
}

/// Binaries with the same target are built in one run of Cargo.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Target {
    architecture: Architecture,
    /// Whether cargo-zigbuild links it against the runtime's glibc. Otherwise it is static.
    uses_zig: bool,
}

impl Binary {
    pub fn new(name: String, architecture: Architecture, always_uses_zig: bool) -> Self {
        // What is installed has no say in this, or two colleagues would deploy different bytes.
        let is_native = cfg!(all(target_os = "linux", target_env = "gnu"))
            && std::env::consts::ARCH == architecture.rust_name();
        Self { name, target: Target { architecture, uses_zig: always_uses_zig || !is_native } }
    }
}

impl Architecture {
    fn rust_name(self) -> &'static str {
        match self {
            Self::X86_64 => "x86_64",
            Self::Arm64 => "aarch64",
        }
    }
}

/// A cause and its fix.
struct Failure(String, String);

impl Failure {
    fn new(cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self(cause.into(), fix.into())
    }

    fn of(self, recipe: usize) -> BuildFailure {
        BuildFailure { recipe, cause: self.0, fix: self.1 }
    }
}

impl Recipe for Binary {
    fn build(work: &Work<'_, Self>) -> Result<Vec<PathBuf>, BuildFailure> {
        let workspace = Workspace::around(work.project_dir).map_err(|failure| failure.of(0))?;
        let owners = Vec::from_iter(work.wanted.iter().map(|binary| workspace.owner(&binary.name)));
        work.reads(&workspace.sources(owners.iter().flatten().copied()));
        for (at, owner) in owners.into_iter().enumerate() {
            owner.map_err(|failure| failure.of(at))?;
        }

        let toolchain = Toolchain::of(&workspace).map_err(|failure| failure.of(0))?;
        let mut built = BTreeSet::new();
        for (at, Binary { target, .. }) in work.wanted.iter().enumerate() {
            if !built.insert(target) {
                continue;
            }
            let has_target = |binary: &&&Binary| binary.target == *target;
            let names = work.wanted.iter().filter(has_target).map(|binary| &*binary.name).collect();
            // Cargo joins the features of the packages that it is given. So it is always given
            // those of all functions, and a binary is the same whichever stacks are deployed.
            let owners = work.all.iter().filter(has_target).map(|it| workspace.owner(&it.name));
            let packages = owners.flatten().map(|package| &*package.id).collect();
            toolchain.build(*target, &packages, &names).map_err(|failure| failure.of(at))?;
        }

        let checked = work.wanted.iter().enumerate().map(|(at, binary)| {
            let file = toolchain.file_of(binary);
            check::runs_on_lambda(binary, &file).map(|()| file).map_err(|failure| failure.of(at))
        });
        checked.collect()
    }
}
