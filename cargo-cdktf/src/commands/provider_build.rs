//! `cargo cdktf provider build`: packaging a provider that is written in Rust.

use std::collections::BTreeSet;
use std::env::consts;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use cdk_project::own_providers::{FILE_PREFIX, MARK, platform};
use cdk_project::{Problem, files};
use serde_json::Value;

use crate::ui;

#[derive(clap::Args)]
pub struct Args {
    /// Its address and version, such as tf.example.com/acme/notes@1.0.0. The last part of the
    /// address is the provider's name in the program
    #[arg(value_name = "HOST/NAMESPACE/NAME@VERSION", value_parser = Release::parse)]
    release: Release,
    /// The folder of the filesystem mirror
    #[arg(long, value_name = "DIR", default_value = "mirror")]
    mirror: PathBuf,
    /// The system to build for, such as aarch64-apple-darwin [default: this one]
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// Package this program, which is built already
    #[arg(long, value_name = "FILE", conflicts_with = "cargo_args")]
    program: Option<PathBuf>,
    /// Replace another build of the same version
    #[arg(long)]
    force: bool,
    /// More arguments for `cargo build --release`, such as --bin NAME
    #[arg(last = true, value_name = "CARGO_ARGS")]
    cargo_args: Vec<String>,
}

#[derive(Clone)]
struct Release {
    source: String,
    version: String,
}

impl Release {
    fn parse(text: &str) -> Result<Self, &'static str> {
        let (source, version) = text.split_once('@').ok_or("add a version, as in `@1.0.0`")?;
        let is_word = |part: &str| {
            part.starts_with(|letter: char| letter.is_ascii_alphanumeric())
                && part.chars().all(|c| c.is_ascii_alphanumeric() || ".-".contains(c))
        };
        if source.split('/').count() != 3 || !source.split('/').all(is_word) {
            return Err("the address needs a host, a namespace and a name, between slashes");
        }
        let numbers = version.split('-').next().unwrap_or_default().split('.');
        if !is_word(version) || numbers.map(|it| it.parse::<u64>().is_ok()).ne([true; 3]) {
            return Err("the version needs three numbers, as in 1.0.0 or 1.0.0-beta");
        }
        Ok(Self { source: source.to_lowercase(), version: version.into() })
    }
}

pub fn run(args: Args) -> Result<()> {
    let Release { source, version } = &args.release;
    let name = source.rsplit('/').next().unwrap_or(source);
    let platform = args.target.as_deref().map_or_else(own_platform, platform_of)?;
    let program = args.program.clone().map_or_else(|| build(&args), Ok)?;
    let bytes = fs::read(&program).map_err(cdk_project::Error::io("read", &program))?;
    let providers = Vec::from_iter(providers_in(&bytes));
    if !providers.contains(&name) {
        let fix = match &providers[..] {
            [] => "choose a program that has a type of `cdk-provider`, with `-- --bin NAME`".into(),
            _ => format!("end the address with one that it has: {}", providers.join(", ")),
        };
        bail!(Problem::new(format_args!("{} has no provider `{name}`", program.display()), fix));
    }

    let extension = if platform.starts_with("windows") { ".exe" } else { "" };
    let folder = args.mirror.join(source).join(version).join(&platform);
    let path = folder.join(format!("{FILE_PREFIX}{name}_v{version}{extension}"));
    if !args.force && fs::read(&path).is_ok_and(|earlier| earlier != bytes) {
        bail!(Problem::new(
            format_args!(
                "{} is another build of {version}, whose checksum its users have in their lock \
                 files",
                path.display()
            ),
            "give this build a new version, or pass `--force` if nobody uses that one",
        ));
    }
    files::write_if_changed(&path, &bytes)?;
    files::make_executable(&path).map_err(cdk_project::Error::io("write", &path))?;
    ui::status("Packaged", format_args!("{source} {version} for {platform}"));
    ui::print(path.display());
    Ok(())
}

/// Has Cargo build the one program of the package, and returns its path.
fn build(args: &Args) -> Result<PathBuf> {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.args(["build", "--message-format=json-render-diagnostics"]);
    if !args.cargo_args.iter().any(|arg| arg.starts_with("--profile") || arg == "--release") {
        cargo.arg("--release");
    }
    ensure!(
        !args.cargo_args.iter().any(|arg| arg.split('=').next() == Some("--target")),
        "put `--target` before the `--`, because it also decides the folder in the mirror"
    );
    cargo.args(args.target.iter().flat_map(|target| ["--target", target])).args(&args.cargo_args);
    let output = cargo.stderr(Stdio::inherit()).output().context("cannot run Cargo")?;
    ensure!(output.status.success(), "`cargo build` failed ({})", output.status);
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    let programs = messages.flatten().filter_map(|it| it["executable"].as_str().map(PathBuf::from));
    match &Vec::from_iter(programs)[..] {
        [program] => Ok(program.clone()),
        others => bail!(Problem::new(
            format_args!("Cargo built {} programs, and a provider is one", others.len()),
            "name it, with `-- --bin NAME` or `-- --package NAME`",
        )),
    }
}

/// The providers that a compiled program serves. It is not run, as it may be for another system.
fn providers_in(program: &[u8]) -> BTreeSet<&str> {
    let [opening, closing] = MARK;
    let name_at = |start: usize| {
        let rest = &program[start + opening.len()..];
        let (name, rest) = rest.split_at(rest.iter().position(|it| !it.is_ascii_alphanumeric())?);
        str::from_utf8(name)
            .ok()
            .filter(|it| !it.is_empty() && rest.starts_with(closing.as_bytes()))
    };
    memchr::memmem::find_iter(program, opening).filter_map(name_at).collect()
}

fn own_platform() -> Result<String> {
    Ok(platform(consts::OS, consts::ARCH))
}

fn platform_of(triple: &str) -> Result<String> {
    let systems = ["linux", "darwin", "windows", "freebsd", "openbsd", "solaris"];
    let os = triple.split('-').find(|part| systems.contains(part));
    let os = os.with_context(|| format!("neither engine runs on the system of `{triple}`"))?;
    let arch = match triple.split('-').next().unwrap_or_default() {
        "i586" | "i686" => "x86",
        arm if arm.starts_with("arm") => "arm",
        other => other,
    };
    Ok(platform(os, arch))
}
