//! Providers' source addresses, versions and version constraints, as the engines read them.

/// The source address of the provider that is part of the engine.
pub const BUILT_IN_SOURCE: &str = "terraform.io/builtin/terraform";

/// `namespace/type` for an address on Terraform's or OpenTofu's public registry; any other address
/// whole.
pub fn without_default_host(address: &str) -> &str {
    let hosts = ["registry.terraform.io/", "registry.opentofu.org/"];
    hosts.into_iter().find_map(|host| address.strip_prefix(host)).unwrap_or(address)
}

/// Whether two source addresses name the same provider.
pub fn is_same_source(a: &str, b: &str) -> bool {
    a == b || without_default_host(a).eq_ignore_ascii_case(without_default_host(b))
}

/// The one version that a constraint allows, as a lock file spells it: `3.3` is `3.3.0`.
pub fn exact_version(constraint: &str) -> Option<String> {
    let version = constraint.trim().trim_start_matches(['=', ' ', 'v']);
    let (numbers, suffix) = parse(version)?;
    let number = |index| numbers.get(index).copied().unwrap_or(0);
    Some(format!("{}.{}.{}{suffix}", number(0), number(1), number(2)))
}

/// Whether `version` meets a `constraint` such as `>= 5.80, < 7`, unless either cannot be read. A
/// pre-release counts as the release that it leads to.
pub fn allows(constraint: &str, version: &str) -> Option<bool> {
    let padded = |numbers: &[u64]| [0, 1, 2].map(|index| numbers.get(index).copied().unwrap_or(0));
    let version = padded(&parse(version)?.0);
    let mut is_allowed = true;
    for condition in constraint.split(',') {
        let (operator, bound) = condition.split_at(condition.find(|c: char| c.is_ascii_digit())?);
        let written = parse(bound.trim())?.0;
        let bound = padded(&written);
        is_allowed &= match operator.trim_matches([' ', 'v']) {
            "" | "=" => version == bound,
            "!=" => version != bound,
            ">" => version > bound,
            ">=" => version >= bound,
            "<" => version < bound,
            "<=" => version <= bound,
            // Only the last number that is written may grow, and never the first.
            "~>" => version >= bound && version.starts_with(&written[..(written.len() - 1).max(1)]),
            _ => return None,
        };
    }
    Some(is_allowed)
}

/// The one to three numbers of a version, and what follows them, such as `-beta1`.
fn parse(version: &str) -> Option<(Vec<u64>, &str)> {
    let (numbers, suffix) = version.split_at(version.find(['-', '+']).unwrap_or(version.len()));
    let numbers: Vec<u64> =
        numbers.split('.').map(|part| part.parse().ok()).collect::<Option<_>>()?;
    let is_plain = suffix.chars().all(|c| c.is_ascii_alphanumeric() || ".+-".contains(c));
    (numbers.len() <= 3 && is_plain).then_some((numbers, suffix))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_single_version_is_exact() {
        for (constraint, expected) in [
            ("= 3.3", Some("3.3.0")),
            (" v1.2.3-beta.1", Some("1.2.3-beta.1")),
            ("~> 3.3", None),
            ("1.0.0-rc1, < 2", None),
            ("", None),
        ] {
            assert_eq!(exact_version(constraint).as_deref(), expected, "{constraint}");
        }
    }

    #[test]
    fn a_constraint_allows_what_the_engine_would() {
        for (constraint, inside, outside) in [
            ("~> 6", "6.46.0", "7.0.0"),
            ("~> 6.10", "6.46.0", "6.9.0"),
            ("~>6.10", "6.10.0", "7.0.0-beta1"),
            ("~> 6.1.2", "6.1.10", "6.2.0"),
            (">= 5.80, < 7, != 6.1", "6.1.1", "6.1.0"),
            ("> 1, <= 2.0", "2.0.0", "1.0.0"),
            ("3.1", "3.1.0", "3.1.1"),
        ] {
            let found = [inside, outside].map(|version| allows(constraint, version));
            assert_eq!(found, [Some(true), Some(false)], "{constraint}");
        }
        assert_eq!(["^1", "", "1.x"].map(|odd| allows(odd, "1.0.0")), [None; 3]);
    }
}
