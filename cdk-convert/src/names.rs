//! Rust names that stay clear of each other and of `cdk_core::prelude`.

use std::collections::{HashMap, HashSet};

use cdk_gen::model::names;
use heck::ToSnakeCase;

/// What every function uses, what the prelude has among values and modules, and what Cargo or
/// `object!` would misread.
const VALUES: &[&str] = &[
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

const TYPES: &[&str] = &[
    "App",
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

    /// The first of `wishes` that is free as the name of a variable, a function or a module.
    pub fn value(&mut self, wishes: &[&str]) -> String {
        // Snake case has no doubled underscores.
        let spell = |wish: &&str| names::methods(&[&wish.to_snake_case()], VALUES).remove(0);
        self.claim(wishes.iter().map(spell).collect(), "_", "")
    }

    /// The first of `wishes` that is free as the name of a struct, with its `…Ref` beside it.
    pub fn type_name(&mut self, wishes: &[&str]) -> String {
        let spell = |wish: &&str| {
            let name = names::types(&[wish], TYPES).remove(0).handle;
            let name =
                name.strip_prefix('_').map_or(name.clone(), |digits| format!("Type{digits}"));
            name.strip_suffix('_').map_or(name.clone(), |reserved| format!("{reserved}Spec"))
        };
        self.claim(wishes.iter().map(spell).collect(), "", "Ref")
    }

    fn claim(&mut self, mut wishes: Vec<String>, separator: &str, companion: &str) -> String {
        let is_free = |name: &String| {
            !self.taken.contains(name) && !self.taken.contains(&format!("{name}{companion}"))
        };
        wishes.sort_by_key(|wish| wish.ends_with('_'));
        let name = wishes.iter().find(|wish| is_free(wish)).cloned().unwrap_or_else(|| {
            let stem = wishes[0].trim_end_matches('_');
            let number = self.numbers.entry(stem.into()).or_insert(2);
            let next = || format!("{stem}{separator}{}", std::mem::replace(number, *number + 1));
            std::iter::repeat_with(next).find(is_free).unwrap_or_default()
        });
        self.taken.extend([name.clone(), format!("{name}{companion}")]);
        name
    }
}

/// One of what `name` has several of.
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
    let wishes = Vec::from_iter(attributes.iter().map(|name| name.to_snake_case()));
    let reserved = names::handle_methods(None);
    let mut taken = Names::default();
    wishes.iter().map(|wish| taken.claim(names::methods(&[wish], &reserved), "_", "")).collect()
}
