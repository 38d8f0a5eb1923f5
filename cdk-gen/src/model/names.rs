//! Rust names for Terraform names. One that is a keyword, or is taken, gains trailing underscores.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::LazyLock;

use heck::{ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};
use regex::{Captures, Regex};

use super::Kind;

const KEYWORDS: &[&str] = &[
    "Self", "abstract", "as", "async", "await", "become", "box", "break", "const", "continue",
    "crate", "do", "dyn", "else", "enum", "extern", "false", "final", "fn", "for", "gen", "if",
    "impl", "in", "let", "loop", "macro", "match", "mod", "move", "mut", "override", "priv", "pub",
    "ref", "return", "self", "static", "struct", "super", "trait", "true", "try", "type", "typeof",
    "unsafe", "unsized", "use", "virtual", "where", "while", "yield",
];

/// The standard prelude, which `use random::*` must not shadow.
const PRELUDE: &[&str] = &[
    "AsMut",
    "AsRef",
    "AsyncFn",
    "AsyncFnMut",
    "AsyncFnOnce",
    "Box",
    "Clone",
    "Copy",
    "Default",
    "DoubleEndedIterator",
    "Drop",
    "Eq",
    "Err",
    "ExactSizeIterator",
    "Extend",
    "Fn",
    "FnMut",
    "FnOnce",
    "From",
    "FromIterator",
    "Future",
    "Into",
    "IntoFuture",
    "IntoIterator",
    "Iterator",
    "None",
    "Ok",
    "Option",
    "Ord",
    "PartialEq",
    "PartialOrd",
    "Result",
    "Send",
    "Sized",
    "Some",
    "String",
    "Sync",
    "ToOwned",
    "ToString",
    "TryFrom",
    "TryInto",
    "Unpin",
    "Vec",
];

/// Crates that are in scope everywhere, and `b`, the generated code's name for `cdk_core::binding`.
const CRATES: &[&str] = &["alloc", "b", "cdk_core", "core", "std"];

/// What the root of a provider's crate holds besides resources.
pub(crate) const ROOT_ITEMS: &[&str] = &[
    "PROVIDER",
    "Provider",
    "ProviderBuilder",
    "action",
    "data",
    "ephemeral",
    "functions",
    "missing",
    "provider",
];

/// The methods that `cdk-core` puts on a builder: that of an element of `kind`, or else of a nested
/// object. A generated method of the same name would silently hide one.
pub fn builder_methods(kind: Option<Kind>) -> Vec<&'static str> {
    let mut methods = vec!["when", "with_each", "set_argument", "set_block"];
    let Some(kind) = kind else {
        methods.extend(["repeat", "for_each", "only_if", "keyed", "none", "whole"]);
        return methods;
    };
    methods.extend(["add_to", "logical_id", "add_override", "remove_override"]);
    if kind == Kind::Provider {
        methods.push("alias");
    } else {
        methods.extend(["for_each", "only_if", "count", "depends_on", "provider", "pass_provider"]);
        methods.extend(["precondition", "postcondition", "moved_from"]);
    }
    if kind == Kind::Resource {
        methods.extend([
            "create_before_destroy",
            "prevent_destroy",
            "ignore_changes",
            "ignore_all_changes",
        ]);
        methods.extend([
            "replace_triggered_by",
            "provisioner",
            "connection",
            "import_from",
            "action_trigger",
        ]);
    }
    methods
}

/// Like [`builder_methods`], for a handle.
pub fn handle_methods(kind: Option<Kind>) -> Vec<&'static str> {
    let mut methods = vec!["builder", "clone", "attr", "to_expr", "to_term"];
    // These take `self`, so Rust would choose them over a getter, which takes `&self`.
    methods.extend(["into", "try_into", "into_expr"]);
    if kind.is_some() {
        methods.extend(["edit", "rebind", "info", "warn", "error"]);
    }
    methods
}

/// The Cargo package for the entry of `cdktf.json` called `name`: that name, unless Rust has a use
/// for it.
pub fn package(name: &str) -> String {
    let ident = name.replace('-', "_");
    let is_taken = [KEYWORDS, CRATES, &["proc_macro", "test"]]
        .iter()
        .any(|names| names.contains(&ident.as_str()));
    if is_taken { format!("{name}-bindings") } else { name.to_owned() }
}

/// The three Rust names of an element, block or object.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct TypeNames {
    /// Such as `BootDisk`.
    pub handle: String,
    /// Such as `BootDiskBuilder`.
    pub builder: String,
    /// Such as `boot_disk`: the module that holds the types nested in this one.
    pub module: String,
}

/// Distinct method, function or parameter names for `names`, in the same order.
pub fn methods(names: &[&str], reserved: &[&str]) -> Vec<String> {
    Namespace::new(&[KEYWORDS, reserved]).claim(names, snake)
}

/// Distinct names for the types that one module holds, in the order of `names`.
pub fn types(names: &[&str], reserved: &[&str]) -> Vec<TypeNames> {
    let lists = [KEYWORDS, PRELUDE, CRATES, reserved];
    let mut namespace = Namespace::new(&lists);
    let handles = namespace.claim(names, camel);
    let builders = namespace.claim(names, |name| camel(name) + "Builder");
    let modules = namespace.claim(names, snake);
    let triples = handles.into_iter().zip(builders).zip(modules);
    triples.map(|((handle, builder), module)| TypeNames { handle, builder, module }).collect()
}

/// Distinct names for modules of constants, in the order of `names`.
pub(crate) fn modules(names: &[&str], reserved: &[&str]) -> Vec<String> {
    Namespace::new(&[KEYWORDS, CRATES, reserved]).claim(names, snake)
}

/// The constants for `values`, by name.
///
/// Where different values would have one name, only one that is spelt like the name gets it. A
/// trailing underscore would move from one value to another when a provider adds a third.
pub(crate) fn constants(values: &BTreeSet<String>) -> Vec<(String, &str)> {
    let mut candidates = BTreeMap::<String, Vec<&str>>::new();
    for value in values.iter().filter(|value| value.contains(|c: char| c.is_ascii_alphanumeric())) {
        let signed = value.strip_prefix('-').map_or(value.clone(), |rest| format!("minus_{rest}"));
        let words = ascii(&signed.replace('+', "_plus_"));
        let name = identifier(with_whole_acronyms(&words).to_shouty_snake_case(), "");
        candidates.entry(name).or_default().push(value);
    }
    let chosen = candidates.into_iter().filter_map(|(name, values)| {
        let are_alike = values.iter().all(|value| value.eq_ignore_ascii_case(values[0]));
        let value =
            *values.iter().find(|value| **value == name).or(are_alike.then(|| &values[0]))?;
        Some((name, value))
    });
    chosen.collect()
}

/// `type_name` without the provider's prefix, if it has it. The types of `google-beta` start with
/// `google_`.
pub(crate) fn without_prefix<'a>(type_name: &'a str, provider_type: &str) -> &'a str {
    let first_word = provider_type.split('-').next().unwrap_or(provider_type);
    let strip = |prefix: &str| {
        type_name.strip_prefix(prefix)?.strip_prefix('_').filter(|rest| !rest.is_empty())
    };
    [provider_type, &provider_type.replace('-', "_"), first_word]
        .into_iter()
        .find_map(strip)
        .unwrap_or(type_name)
}

struct Namespace<'a> {
    reserved: &'a [&'a [&'a str]],
    taken: HashSet<String>,
}

impl<'a> Namespace<'a> {
    fn new(reserved: &'a [&'a [&'a str]]) -> Self {
        Self { reserved, taken: HashSet::new() }
    }

    /// A name that needs no change chooses first, so that `fooBar` never takes the name of
    /// `foo_bar`.
    fn claim(&mut self, names: &[&str], spell: impl Fn(&str) -> String) -> Vec<String> {
        let mut idents = Vec::from_iter(names.iter().map(|name| spell(name)));
        let mut order = Vec::from_iter(0..names.len());
        order.sort_by_cached_key(|&index| {
            !is_plain(names[index]) || self.is_reserved(&idents[index])
        });
        for index in order {
            let ident = &mut idents[index];
            while self.is_reserved(ident) || !self.taken.insert(ident.clone()) {
                ident.push('_');
            }
        }
        idents
    }

    fn is_reserved(&self, ident: &str) -> bool {
        self.reserved.iter().any(|names| names.contains(&ident))
    }
}

fn is_plain(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_lowercase())
        && name
            .bytes()
            .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'_')
}

fn snake(name: &str) -> String {
    if is_plain(name) {
        name.to_owned()
    } else {
        identifier(with_whole_acronyms(&ascii(name)).to_snake_case(), "unnamed")
    }
}

/// Rewrites `IPs` and `IPv6` so that a change of case does not split them into `I` and a word.
fn with_whole_acronyms(name: &str) -> Cow<'_, str> {
    static ACRONYM: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("([A-Z]{2,})(v[0-9]+|[a-z]+)").expect("the pattern is valid"));
    ACRONYM.replace_all(name, |found: &Captures<'_>| {
        let (capitals, ending) = (&found[1], &found[2]);
        // In `useTLSAsDefault` and `DNSIsReady`, the last capital does start a word.
        let is_as_or_is = capitals.ends_with(['A', 'I'])
            && found.get_match().end() < name.len()
            && !["AMI", "API", "CA", "URI"].iter().any(|acronym| capitals.ends_with(acronym));
        if (ending == "s" && !is_as_or_is) || ending.ends_with(|c: char| c.is_ascii_digit()) {
            found[0].to_uppercase() + "_"
        } else {
            found[0].to_owned()
        }
    })
}

fn camel(name: &str) -> String {
    identifier(ascii(name).to_upper_camel_case(), "Unnamed")
}

fn ascii(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

fn identifier(words: String, if_empty: &str) -> String {
    match words.bytes().next() {
        None => if_empty.to_owned(),
        Some(b'0'..=b'9') => format!("_{words}"),
        Some(_) => words,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn awkward_method_names() {
        let (names, expected): (Vec<_>, Vec<_>) = [
            ("fooBar", "foo_bar_"),
            ("foo_bar", "foo_bar"),
            ("type", "type__"),
            ("type_", "type_"),
            ("self", "self_"),
            ("3des", "_3des"),
            ("x.io/y", "x_io_y"),
            ("trustedIPs", "trusted_ips"),
            ("podCIDRsByZone", "pod_cidrs_by_zone"),
            ("rootCAsFile", "root_cas_file"),
            ("enableIPv6DNS", "enable_ipv6_dns"),
            ("useTLSAsDefault", "use_tls_as_default"),
            ("HTTPServer", "http_server"),
            ("when", "when_"),
            ("_", "unnamed"),
            ("é", "unnamed_"),
        ]
        .into_iter()
        .unzip();
        assert_eq!(methods(&names, &["when"]), expected);
    }

    #[test]
    fn awkward_type_names() {
        let spelt =
            types(&["image", "image_builder", "string", "provider", "3d", "s3_bucket"], ROOT_ITEMS);
        assert_eq!(
            Vec::from_iter(
                spelt
                    .iter()
                    .map(|names| format!("{} {} {}", names.handle, names.builder, names.module))
            ),
            [
                "Image ImageBuilder_ image",
                "ImageBuilder ImageBuilderBuilder image_builder",
                "String_ StringBuilder string",
                "Provider_ ProviderBuilder_ provider_",
                "_3d _3dBuilder _3d_",
                "S3Bucket S3BucketBuilder s3_bucket",
            ]
        );
    }

    #[test]
    fn awkward_constant_names() {
        let values = "* -1 1.2 C# C++ C~ Enabled IPv4 TLS1.2 TLS1_2 enabled gp3 m5.large readOnly";
        let values = values.split(' ').map(Into::into).collect();
        let all = constants(&values).into_iter().map(|(name, value)| format!("{name}={value}"));
        assert_eq!(
            Vec::from_iter(all).join(" "),
            "C_PLUS_PLUS=C++ ENABLED=Enabled GP3=gp3 IPV4=IPv4 M5_LARGE=m5.large MINUS_1=-1 \
             READ_ONLY=readOnly TLS1_2=TLS1_2 _1_2=1.2"
        );
    }

    #[test]
    fn prefixes_and_packages() {
        assert_eq!(without_prefix("google_compute_disk", "google-beta"), "compute_disk");
        assert_eq!(without_prefix("in_house_thing", "in-house"), "thing");
        assert_eq!(without_prefix("local_file", "in-house"), "local_file");
        assert_eq!(without_prefix("http", "http"), "http");
        assert_eq!(
            [package("box"), package("cdk-core"), package("aws")],
            ["box-bindings", "cdk-core-bindings", "aws"]
        );
    }
}
