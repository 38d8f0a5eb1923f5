//! A library's bindings, which are modules of its own crate, so that it can be packaged.

use std::path::{Path, PathBuf};

use cdk_project::Config;
use path_clean::PathClean;

use super::changes::Changes;
use super::generated::{Code, Generated, is_marked, stamp};
use super::{CrateOutcome, Get};
use crate::{Error, Result};

/// The folder of the modules. Generated code names them by this path.
const FOLDER: &str = "src/bindings";

/// The module that stands in for the crate `package`.
pub fn module(package: &str) -> String {
    package.replace('-', "_")
}

/// The file of that module, in the project at `root`.
pub fn file(root: &Path, package: &str) -> PathBuf {
    root.join(FOLDER).join(format!("{}.rs", module(package)))
}

/// Adds the files of `modules` to `changes`, and removes those of the `dropped` packages.
pub fn stage(
    get: &Get,
    modules: Vec<Generated>,
    dropped: &[String],
    changes: &mut Changes,
) -> Result<Vec<CrateOutcome>> {
    let root = &get.schemas.root;
    if root.join(&get.output).clean() != root.join(Config::default().code_maker_output) {
        return Err(Error::request(
            format!("a library's bindings are always in {FOLDER}"),
            "leave out `codeMakerOutput` and `--output`",
        ));
    }
    let mut index =
        "//! This library's own bindings.\n#![cfg_attr(rustfmt, rustfmt::skip)]\n".to_owned();
    let mut outcomes = Vec::new();
    for Generated { package, origin, code, upgrade, warning } in modules {
        let (path, earlier_changes) = (file(root, &package), changes.paths.len());
        check_replaceable(&path)?;
        match code {
            Code::Current => {}
            Code::Stale => changes.paths.push(path.clone()),
            Code::New(text) => changes.write_if_different(&path, Some(text)),
            Code::Split(..) => unreachable!("a library's bindings are never split"),
        }
        index += &format!("pub mod {};\n", module(&package));
        let (dependency, changed) = (package.clone(), changes.paths.len() > earlier_changes);
        outcomes.push(CrateOutcome {
            package,
            dependency,
            origin,
            folder: path,
            changed,
            upgrade,
            warning,
        });
    }
    let index_file = root.join(FOLDER).join("mod.rs");
    check_replaceable(&index_file)?;
    changes.write_if_different(&index_file, Some(stamp("", &index)));
    dropped.iter().for_each(|package| changes.remove_if_generated(file(root, package)));
    Ok(outcomes)
}

fn check_replaceable(path: &Path) -> Result<()> {
    if path.symlink_metadata().is_err() || is_marked(path) {
        return Ok(());
    }
    let cause = format!("`cargo cdktf get` did not write {}, and would replace it", path.display());
    Err(Error::ForeignFolder(cdk_project::Problem::new(cause, "move the file away")))
}
