//! Leaves a note in Cargo's target folder that says which workspace compiled a crate there.
//!
//! Cargo knows a workspace's own package by its name, version and relative path, and takes it for
//! built if its files are older than the last build. So where two checkouts share a target folder,
//! one can get the other's program. `cdk-core` reads these notes to notice that; its `BuildNote`
//! describes their lines, and the tests in `cargo-cdktf/tests/it/target_folder.rs` fail if the two
//! sides differ.
//!
//! Nothing else records who compiled a program, and a program need not call any of our macros. But
//! the compiler loads this library for every crate that depends on `cdk-core`, so the note is
//! written while it is loaded.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::time::UNIX_EPOCH;

// SAFETY: these sections hold pointers to functions that the system's loader calls, and this is
// one.
#[cfg_attr(target_os = "linux", unsafe(link_section = ".init_array"))]
#[cfg_attr(target_os = "macos", unsafe(link_section = "__DATA,__mod_init_func"))]
#[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
#[used]
static ON_LOAD: extern "C" fn() = on_load;

extern "C" fn on_load() {
    write_note();
}

/// Does nothing unless Cargo is building a workspace's own crate for a program to run.
fn write_note() -> Option<()> {
    let args = Vec::from_iter(std::env::args_os().filter_map(|arg| arg.into_string().ok()));
    let links = args.iter().any(|arg| arg.starts_with("--emit=") && arg.contains("link"));
    if !links || args.iter().any(|arg| arg == "--test") {
        return None;
    }
    // Cargo compiles those crates in the workspace's root, and names only them by relative paths.
    let source = args.iter().find(|arg| arg.ends_with(".rs") && Path::new(arg).is_relative())?;
    let workspace = std::env::current_dir().ok()?.canonicalize().ok()?;
    let package = std::env::var("CARGO_PKG_NAME").ok()?;
    let out_dir = args.iter().skip_while(|arg| *arg != "--out-dir").nth(1)?;
    let out_dir = Path::new(out_dir).canonicalize().ok()?;
    let profile_dir = out_dir.ancestors().find(|folder| folder.join(".cargo-lock").exists())?;

    // A workspace that has the target folder inside it is copied and moved together with it.
    let place = match profile_dir.strip_prefix(&workspace) {
        Ok(inside) => inside.iter().map(|_| "..").collect(),
        Err(_) => workspace.clone(),
    };
    let created = workspace.metadata().and_then(|folder| folder.created()).ok();
    let created = created.and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    let created = created.map(|time| time.as_nanos().to_string()).unwrap_or_default();
    let header: String =
        BufReader::new(File::open(source).ok()?).lines().take(2).flatten().collect();

    let mut name = DefaultHasher::new();
    (&place, &package, source).hash(&mut name);
    let folder = profile_dir.join("cdktf-builds");
    fs::create_dir_all(&folder).ok()?;
    let note = format!("{package}\n{source}\n{header}\n{created}\n{}", place.display());
    fs::write(folder.join(format!("{:016x}", name.finish())), note).ok()
}
