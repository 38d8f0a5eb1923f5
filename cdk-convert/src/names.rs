//! Rust names that stay clear of each other and of `cdk_core::prelude`.

use std::collections::{HashMap, HashSet};

use cdk_gen::model::names;
use cdk_hcl::Item;
use heck::ToSnakeCase;

/// Names that a variable cannot have: those that every function uses, the values and modules of the
/// prelude, and those that Cargo or `object!` would misread.
pub const VALUES: &[&str] = &[
    "app",
    "b",
    "backend",
    "check",
    "fns",
    "lib",
    "main",
    "null",
    "path",
    "stack",
    "this",
    "types",
    "workspace",
];

/// The types of the prelude, and those that the program imports.
pub const TYPES: &[&str] = &[
    "App",
    "Argument",
    "Asset",
    "BTreeMap",
    "BTreeSet",
    "Block",
    "Connection",
    "Dynamic",
    "Each",
    "Event",
    "Expr",
    "FileUpload",
    "Former",
    "Import",
    "IntoExpr",
    "List",
    "LocalExec",
    "Map",
    "Node",
    "Null",
    "Number",
    "OnFailure",
    "Output",
    "RemoteExec",
    "Removal",
    "Scope",
    "Set",
    "Stack",
    "TerraformData",
    "Value",
    "Variable",
];

/// The modules of the prelude and of the program, which a generated crate must not be named after.
pub const PRELUDE_MODULES: &[&str] = &["backend", "fns", "path", "types"];

/// The longest construct id that `cdk-core` keeps whole in an address.
pub const MAX_ID_LENGTH: usize = 255;

/// Whether the construct id `name` gives the same name in the address.
pub fn is_kept_as_id(name: &str) -> bool {
    name.is_ascii() && name.len() <= MAX_ID_LENGTH && name != "Default"
}

/// The names that are taken in one namespace.
#[derive(Default, Clone)]
pub struct Names {
    taken: HashSet<String>,
    /// The number to try next after each name.
    numbers: HashMap<String, usize>,
}

impl Names {
    pub fn reserve(&mut self, name: &str) {
        self.taken.insert(name.into());
    }

    pub fn release(&mut self, name: &str) {
        self.taken.remove(name);
        self.numbers.remove(name);
    }

    /// The first of `candidates` that is free as the name of a variable, a function or a module.
    pub fn value(&mut self, candidates: &[&str]) -> String {
        // Snake case has no doubled underscores.
        let spell =
            |candidate: &&str| names::methods(&[&candidate.to_snake_case()], VALUES).remove(0);
        self.claim(candidates.iter().map(spell).collect(), "_", "")
    }

    /// The first of `candidates` that is free as the name of a struct, with its `…Ref` beside it.
    pub fn type_name(&mut self, candidates: &[&str]) -> String {
        let spell = |candidate: &&str| {
            let name = names::types(&[candidate], TYPES).remove(0).handle;
            let name =
                name.strip_prefix('_').map_or(name.clone(), |digits| format!("Type{digits}"));
            name.strip_suffix('_').map_or(name.clone(), |reserved| format!("{reserved}Spec"))
        };
        self.claim(candidates.iter().map(spell).collect(), "", "Ref")
    }

    fn claim(&mut self, mut candidates: Vec<String>, separator: &str, companion: &str) -> String {
        let is_free = |name: &String| {
            !self.taken.contains(name) && !self.taken.contains(&format!("{name}{companion}"))
        };
        candidates.sort_by_key(|candidate| candidate.ends_with('_'));
        let name =
            candidates.iter().find(|candidate| is_free(candidate)).cloned().unwrap_or_else(|| {
                let stem = candidates[0].trim_end_matches('_');
                let number = self.numbers.entry(stem.into()).or_insert(2);
                let next =
                    || format!("{stem}{separator}{}", std::mem::replace(number, *number + 1));
                std::iter::repeat_with(next).find(is_free).unwrap_or_default()
            });
        self.taken.extend([name.clone(), format!("{name}{companion}")]);
        name
    }
}

/// What `item` is, in a word: the last of its type's name, such as `rule`, or else its own name.
pub fn noun(item: &Item) -> &str {
    match &item.labels[..] {
        [type_name, _] => type_name.rsplit('_').next().unwrap_or(type_name),
        _ => item.name(),
    }
}

/// The singular of `name`, such as `server` for `servers`.
pub fn singular(name: &str) -> String {
    let endings = [
        ("ies", "y"),
        ("sses", "ss"),
        ("xes", "x"),
        ("ss", "ss"),
        ("us", "us"),
        ("s", ""),
        ("_list", ""),
        ("_map", ""),
    ];
    let shortened = endings
        .iter()
        .find_map(|(plural, one)| Some(format!("{}{one}", name.strip_suffix(plural)?)));
    shortened.filter(|one| one.len() > 1).unwrap_or_else(|| name.into())
}

/// Distinct names for the fields of a struct that derives `Value`.
pub fn fields(attributes: &[&str]) -> Vec<String> {
    let candidates = Vec::from_iter(attributes.iter().map(|name| name.to_snake_case()));
    let reserved = names::handle_methods(None);
    let mut taken = Names::default();
    candidates
        .iter()
        .map(|candidate| taken.claim(names::methods(&[candidate], &reserved), "_", ""))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_taken_or_reserved_name_gives_way() {
        let mut names = Names::default();
        let values = [["stack", "stack_local"], ["Web-App", "x"], ["web_app"; 2], ["type"; 2]];
        assert_eq!(
            values.map(|it| names.value(&it)),
            ["stack_local", "web_app", "web_app_2", "type_"]
        );
        let types = ["server", "server_ref", "map", "3d"].map(|it| names.type_name(&[it]));
        assert_eq!(types, ["Server", "ServerRef2", "MapSpec", "Type3d"]);
    }

    #[test]
    fn singulars() {
        let plurals = ["policies", "addresses", "status", "subnet_list", "os"];
        assert_eq!(plurals.map(singular), ["policy", "address", "status", "subnet", "os"]);
    }
}
