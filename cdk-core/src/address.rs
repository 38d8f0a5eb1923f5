//! Names and addresses in Terraform's syntax.

/// Whether `name` is a name in Terraform's syntax. Terraform allows more letters; these are the
/// ones that every engine and version agrees on.
pub(crate) fn is_identifier(name: &str) -> bool {
    // Nearly every name is ASCII, and in a debug build bytes are much faster to check than letters.
    if let [b'a'..=b'z' | b'A'..=b'Z' | b'_', after @ ..] = name.as_bytes() {
        let mut rest = after;
        while let [b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'-', after @ ..] = rest {
            rest = after;
        }
        if rest.is_empty() {
            return true;
        }
    }
    name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && name.chars().all(|letter| {
            letter.is_alphabetic() || letter.is_ascii_digit() || letter == '_' || letter == '-'
        })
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
