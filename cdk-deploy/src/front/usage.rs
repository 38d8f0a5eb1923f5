//! Which of a provider's types a folder may use.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use crate::modules;

/// No type has a longer name.
const LONGEST_NAME: usize = 200;

/// Every word in the configuration, its modules and its tests that could be a name. This finds a
/// type in any syntax and in any kind of block, and a word too many costs next to nothing.
pub fn words(folder: &Path, data_dir: &Path) -> BTreeSet<String> {
    let folders = modules::folders(folder, data_dir).into_iter();
    let folders = folders.chain([folder.to_owned(), folder.join("tests")]);
    let files = Vec::from_iter(folders.flat_map(|folder| modules::files_in(&folder)));
    let is_gap = |letter: char| !letter.is_alphanumeric() && letter != '_' && letter != '-';
    let words = files.iter().flat_map(|file| file.text.split(is_gap));
    let names = words.filter(|word| (1..=LONGEST_NAME).contains(&word.len()));
    HashSet::<&str>::from_iter(names).into_iter().map(str::to_owned).collect()
}

/// Whether an engine's error may mean that a type is missing from a schema that was cut down. The
/// engine has no code for this. A wrong guess costs only a slower run.
pub fn may_lack_a_type(error: &str) -> bool {
    let signs = [
        "no schema",
        "missing schema",
        "resource schema",
        "does not support",
        "unknown resource type",
        "unknown data source",
        "unsupported resource type",
    ];
    let error = error.to_lowercase();
    signs.iter().any(|sign| error.contains(sign))
}
