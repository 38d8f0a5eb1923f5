//! Earlier names, from which synthesis writes `moved` blocks.

use std::panic::Location;

use super::SharedTree;
use crate::expr::render::is_identifier;

/// What a scope, a resource or a module call was called before.
///
/// Plain text is an earlier id in the same scope, such as `"old"`; a path of ids from there,
/// `"old/config"`; or a path from the stack, `"/services/old"`. On a resource or a module call it
/// may also be a Terraform address that starts with the resource's own type or with `module.`, such
/// as `local_file.main["front"]`. For an address of another type, or an id that looks like an
/// address, say which it is.
#[derive(Debug, Clone)]
pub struct Former(pub(crate) FormerName);

#[derive(Debug, Clone)]
pub(crate) enum FormerName {
    Path(String),
    Address(String),
    PathOrAddress(String),
}

impl Former {
    /// An id, or a path of ids.
    pub fn path(path: impl Into<String>) -> Self {
        Self(FormerName::Path(path.into()))
    }

    /// A Terraform address.
    pub fn address(address: impl Into<String>) -> Self {
        Self(FormerName::Address(address.into()))
    }
}

impl<S: AsRef<str>> From<S> for Former {
    fn from(text: S) -> Self {
        Self(FormerName::PathOrAddress(text.as_ref().into()))
    }
}

/// Whatever is at a construct path when the app is synthesized, from [`App::at`](super::App::at).
#[must_use]
pub struct Construct {
    pub(super) tree: SharedTree,
    pub(super) path: String,
}

impl Construct {
    /// The same as `moved_from` on the scope, resource or module call at this path. It can be
    /// written outside the loop or the library that makes the construct.
    #[track_caller]
    pub fn moved_from(self, former: impl Into<Former>) {
        self.tree.borrow_mut().moves_by_path.push((self.path, former.into(), Location::caller()));
    }
}

/// The names in the address of a resource or module, such as `module`, `a`, `local_file` and `b` in
/// `module.a["x"].local_file.b[0]`, or `None` if `address` is anything else.
pub(crate) fn parse_address(address: &str) -> Option<Vec<&str>> {
    let mut names = Vec::new();
    let mut rest = address;
    loop {
        let (name, after) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
        names.push(is_identifier(name).then_some(name)?);
        let ends_pair = names.len() % 2 == 0;
        rest = match after.strip_prefix('[') {
            Some(key) if ends_pair => skip_key(key)?.strip_prefix(']')?,
            _ => after,
        };
        if rest.is_empty() {
            let modules = names.len().checked_sub(2)?;
            return (ends_pair && names[..modules].iter().step_by(2).all(|name| *name == "module"))
                .then_some(names);
        }
        rest = rest.strip_prefix('.')?;
    }
}

/// Skips a whole number, or a quoted string that interpolates nothing.
fn skip_key(text: &str) -> Option<&str> {
    let Some(quoted) = text.strip_prefix('"') else {
        let rest = text.trim_start_matches(|digit: char| digit.is_ascii_digit());
        return (rest.len() < text.len()).then_some(rest);
    };
    let mut rest = quoted;
    loop {
        let skipped = match rest.as_bytes() {
            [b'"', ..] => return Some(&rest[1..]),
            [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..] => 3,
            [] | [b'\n' | b'\r', ..] | [b'$' | b'%', b'{', ..] => return None,
            [b'\\', b'"' | b'\\', ..] => 2,
            _ => rest.chars().next()?.len_utf8(),
        };
        rest = &rest[skipped..];
    }
}

#[cfg(test)]
mod tests {
    use super::parse_address;

    #[test]
    fn only_addresses_parse() {
        assert_eq!(
            parse_address(r#"module.a["x.\"]é"].b_c.d[0]"#),
            Some(vec!["module", "a", "b_c", "d"])
        );
        assert_eq!(parse_address(r#"module.a["$${x}"]"#), Some(vec!["module", "a"]));
        for text in [
            "",
            "a",
            "a.b.c",
            "a.b.c.d",
            "a[0].b",
            "a.b[]",
            "a.b[x]",
            "a.b ",
            r#"a.b["${x}"]"#,
            r#"a.b["x"#,
        ] {
            assert_eq!(parse_address(text), None, "{text}");
        }
    }
}
