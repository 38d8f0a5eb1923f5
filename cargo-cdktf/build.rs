//! Embeds the sources of the crates that a project can depend on, for `src/sdk.rs`.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    // Each entry is a path in the copy, and the file or folder that goes there.
    let mut pending: Vec<(String, PathBuf)> =
        ["LICENSE-APACHE", "LICENSE-MIT"].map(|name| (name.into(), name.into())).into();
    // In a checkout the paths are relative, so that it can be moved together with its build.
    let in_checkout = !Path::new("Cargo.toml.orig").exists() && Path::new("../cdk-core").exists();
    if in_checkout {
        pending.push(("Cargo.toml".into(), "../Cargo.toml".into()));
    }
    for (name, unpacked) in [
        ("cdk-aws", cdk_aws::PACKAGE_DIR),
        ("cdk-core", cdk_core::PACKAGE_DIR),
        ("cdk-link", cdk_link::PACKAGE_DIR),
        ("cdk-link-derive", cdk_link::DERIVE_PACKAGE_DIR),
        ("cdk-macros", cdk_macros::package_dir!()),
        ("cdk-plugin", cdk_plugin::PACKAGE_DIR),
        ("cdk-project", cdk_project::PACKAGE_DIR),
        ("cdk-provider", cdk_provider::PACKAGE_DIR),
        ("cdk-provider-macros", cdk_provider_macros::package_dir!()),
    ] {
        let package = if in_checkout { Path::new("..").join(name) } else { unpacked.into() };
        pending.extend(
            ["Cargo.toml", "src"].map(|part| (format!("{name}/{part}"), package.join(part))),
        );
    }
    pending.iter().for_each(|(_, path)| println!("cargo::rerun-if-changed={}", path.display()));

    let mut files = Vec::new();
    while let Some((name, path)) = pending.pop() {
        if !path.is_dir() {
            let content = format!("b\"{}\"", fs::read(path)?.escape_ascii());
            files.push(format!("({name:?}, {content}),\n"));
            continue;
        }
        for entry in fs::read_dir(path)? {
            let entry = entry?;
            pending.push((format!("{name}/{}", entry.file_name().display()), entry.path()));
        }
    }
    files.sort();
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo runs this script"));
    fs::write(out_dir.join("sdk.rs"), format!("&[\n{}]\n", files.concat()))
}
