//! The converter has lists of what `cdk-core` offers. These tests read the source of `cdk-core`,
//! and fail when the two differ.

use std::collections::BTreeSet;
use std::fs;

use heck::ToUpperCamelCase;
use regex::Regex;

use crate::names::{MAX_ID_LENGTH, PRELUDE_MODULES, TYPES, VALUES};
use crate::translate::core_api::*;

/// The code of the files of `cdk-core` at or below `path`, on one line and without comments.
fn core(path: &str) -> String {
    let root = testkit::repo_root().join("cdk-core/src").join(path);
    let files = walkdir::WalkDir::new(root).into_iter().map(Result::unwrap);
    let files = files.filter(|entry| entry.file_type().is_file());
    let text = String::from_iter(files.map(|file| fs::read_to_string(file.path()).unwrap()));
    let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
    Vec::from_iter(code.flat_map(str::split_whitespace)).join(" ")
}

/// The groups of each match of `pattern`, of which there must be one at least.
fn find<'a, const N: usize>(pattern: &str, text: &'a str) -> Vec<[&'a str; N]> {
    let pattern = Regex::new(pattern).unwrap();
    let found = Vec::from_iter(pattern.captures_iter(text).map(|groups| groups.extract().1));
    assert!(!found.is_empty(), "nothing matches {pattern}");
    found
}

fn words<'a>(lists: impl IntoIterator<Item = &'a str>) -> BTreeSet<&'a str> {
    lists.into_iter().flat_map(str::split_whitespace).collect()
}

/// The parameters and the result that the converter has for the function `fns::name`.
fn signature(name: &str) -> Option<(&'static str, &'static str)> {
    let has_name = |names: &str| names.split_whitespace().any(|it| rust_name(it) == name);
    SIGNATURES.iter().find(|row| has_name(row.0)).map(|row| (row.1, row.2))
}

/// The word in [`SIGNATURES`] for a Rust type, such as `list.string` for `List<String>`.
fn type_word(rust: &str) -> String {
    match rust.split_once(" as ") {
        Some((_, "path")) => "path".into(),
        Some((list, _)) => type_word(list).replacen("list.", "..", 1),
        None => rust.to_lowercase().replace('<', ".").replace('>', "").replace("dynamic", "any"),
    }
}

#[test]
fn the_functions_are_those_of_core() {
    let code = core("fns").replace(&core("fns/methods.rs"), "");
    let mut in_core = BTreeSet::new();
    for [name, parameters, result] in
        find(r"[{;] (\w+)\(([^()]*)\) -> ([\w<>]+)", &code.replace("; ", ";; "))
    {
        let types = parameters.split(',').filter_map(|it| Some(it.split_once(": ")?.1.trim()));
        let parameters = Vec::from_iter(types.map(type_word)).join(" ");
        assert_eq!(signature(name), Some((&*parameters, &*type_word(result))), "{name}");
        in_core.insert(name.to_owned());
    }
    // These are generic. Their types are checked by compiling `tests/golden/collections.tf`.
    for [name, parameters] in find(r"pub fn (\w+)[^(]*\(([^)]*)\)", &code) {
        if !["call", "convert", "range_by"].contains(&name) {
            let count = signature(name).map(|(words, _)| words.split_whitespace().count());
            assert_eq!(count, Some(parameters.matches(": impl").count()), "{name}");
            in_core.insert(name.to_owned());
        }
    }
    let listed = words(SIGNATURES.iter().map(|row| row.0));
    assert_eq!(BTreeSet::from_iter(listed.into_iter().map(|it| rust_name(it).to_owned())), in_core);

    let all_methods = core("");
    for (_, method) in METHODS {
        assert!(all_methods.contains(&format!(" {method}(")), "{method}");
    }
}

#[test]
fn the_backends_and_their_settings_are_those_of_core() {
    let code = core("");
    let typed = find(r#"\w+ "(\w+)" \{ String: ([\w ]+);"#, &code);
    assert_eq!(words(typed.iter().map(|[kind, _]| *kind)), words(BACKENDS.iter().map(|it| it.0)));
    for [kind, strings] in typed {
        let listed = words(BACKENDS.iter().filter(|row| row.0 == kind).map(|row| row.1));
        assert_eq!(&listed - &words([strings]), BTreeSet::new(), "{kind}");
    }
}

#[test]
fn the_settings_of_a_connection_are_those_of_core() {
    let code = core("");
    let [setters] = find(r"impl Connection \{.*?setters! \{(.*?)\}", &code)[0];
    let setters = find::<2>(r"([a-z_]+?)_?(?: [^:,]*)?: (\w+)", setters);
    let of_type = |ty| words(setters.iter().filter(|row| row[1] == ty).map(|row| row[0]));
    let listed = [CONNECTION_STRINGS, CONNECTION_NUMBERS, CONNECTION_FLAGS].map(|it| words([it]));
    assert_eq!(["String", "Number", "bool"].map(of_type), listed);
    assert_eq!(setters.len(), listed.iter().map(BTreeSet::len).sum::<usize>());
}

#[test]
fn the_events_are_those_of_core() {
    let code = core("");
    let [variants] = find(r"pub enum Event \{ (.*?), \}", &code)[0];
    let listed = Vec::from_iter(EVENTS.split(' ').map(|event| event.to_upper_camel_case()));
    assert_eq!(listed.join(", "), variants);
}

#[test]
fn every_name_of_the_prelude_is_reserved() {
    let code = core("lib.rs");
    let [prelude] = find(r"pub mod prelude \{.*?pub use crate::\{(.*?)\}", &code)[0];
    let macros = ["list", "map", "object", "template"];
    for name in prelude.split(',').map(str::trim).filter(|it| !it.is_empty() && !it.contains(' ')) {
        assert!([TYPES, VALUES, &macros].concat().contains(&name), "{name}");
        let is_module = code.contains(&format!("pub mod {name};"));
        assert!(!is_module || PRELUDE_MODULES.contains(&name), "{name}");
    }
}

#[test]
fn the_limits_are_those_of_core() {
    let code = core("");
    assert!(code.contains(&format!("const MAX_LENGTH: usize = {MAX_ID_LENGTH};")));
    let [tuples] = find(r"macro_rules! for_all_tuples \{(.*?)\};? \}", &code)[0];
    let indexes = find(r"\b(\d+)\b", tuples).into_iter().map(|[it]| it.parse::<usize>().unwrap());
    assert_eq!(indexes.max().unwrap() + 1, cdk_gen::model::LONGEST_TUPLE);
}
